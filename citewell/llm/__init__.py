"""Chat models: any OpenAI-compatible server, and OpenAI, Anthropic and Gemini by name.

pydantic-ai and a provider's SDK take seconds to import, so only `session` and what it imports may name them.
"""

from citewell.llm.messages import (
    ChatFailure,
    ChatReply,
    ChatRequest,
    ChatTurn,
    FailureKind,
    Prompt,
    Tier,
    TokenUsage,
    ToolReply,
    ToolRequest,
    ToolSpec,
)
from citewell.llm.model import ChatModel, ChatModels

__all__ = [
    "ChatFailure",
    "ChatModel",
    "ChatModels",
    "ChatReply",
    "ChatRequest",
    "ChatTurn",
    "FailureKind",
    "Prompt",
    "Tier",
    "TokenUsage",
    "ToolReply",
    "ToolRequest",
    "ToolSpec",
]
