"""Maps kept in GitHub Issues."""
