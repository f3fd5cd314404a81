"""Other tools and agents: connections, MCP servers' tools, and handoffs to people and over A2A."""

import os

# The A2A SDK's spans would hold errors' messages, and so a peer's or a user's words.
os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
