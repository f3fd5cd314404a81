"""The agent's built-in tools, grouped by what they work on."""
