"""The person's own MCP servers. Only `config` may be imported before one is asked for: the SDK is slow to load."""
