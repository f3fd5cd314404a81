"""From ranked passages to evidence, and from evidence to what a chat model is shown."""
