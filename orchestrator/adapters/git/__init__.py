"""Git, through plumbing only: HEAD, the index and the working files are never touched."""
