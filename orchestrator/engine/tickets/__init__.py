"""One thread graph per ticket type."""
