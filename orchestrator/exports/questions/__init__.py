"""What waits on other people, and their replies."""
