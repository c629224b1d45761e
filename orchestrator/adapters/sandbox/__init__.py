"""Confines what a model runs: a task's commands in the project, and experiments in a copy of it."""
