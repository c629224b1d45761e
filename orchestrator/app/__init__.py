"""What commands share: settings, wiring, and finding an effort."""
