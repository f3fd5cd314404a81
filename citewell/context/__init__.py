"""From ranked passages to evidence within a token budget."""
