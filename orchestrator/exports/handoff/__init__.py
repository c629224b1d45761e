"""One file for whoever takes the effort over."""
