"""Git, through plumbing only: HEAD, the index and the working files are never touched."""

from orchestrator.adapters.git.branches import GitBranches, OurBranch

__all__ = ["GitBranches", "OurBranch"]
