"""The agent's tools, one a file."""
