"""The loop, and the conversations that it runs."""
