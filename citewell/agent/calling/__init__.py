"""Calls to chat models: connecting one, the ladder of fallbacks, and the account of each call."""
