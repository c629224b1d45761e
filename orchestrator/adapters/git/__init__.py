"""Throwaway branches, claims and tasks' working copies. The person's HEAD, index and files are never touched."""
