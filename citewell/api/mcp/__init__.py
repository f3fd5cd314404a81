"""The Model Context Protocol. Its SDK is slow to import, so nothing here is loaded before its first use."""
