"""The Responses API, and Chat Completions as OpenAI and the services that follow it speak it."""
