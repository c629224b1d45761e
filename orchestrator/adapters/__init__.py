"""What stands behind the ports: models, git, the project's files, journals, MCP servers and commands."""
