"""How often the check of meaning is right about a rewording."""
