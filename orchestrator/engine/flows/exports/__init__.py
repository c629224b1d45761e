"""The ways out of a map. Their conversations never reach the disk."""
