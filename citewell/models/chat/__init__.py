"""Chat models: any OpenAI-compatible server, and OpenAI, Anthropic and Gemini by name.

pydantic-ai and a provider's SDK take seconds to import, so only `session` and what it imports may name them.
"""

from citewell.models.chat.messages import (
    ChatFailure,
    ChatRequest,
    FailureKind,
    Reply,
    Tier,
    ToolCall,
    ToolReply,
    ToolSpec,
    Turn,
    Usage,
)
from citewell.models.chat.model import ChatModel
from citewell.models.chat.registry import ChatModels

__all__ = [
    "ChatFailure",
    "ChatModel",
    "ChatModels",
    "ChatRequest",
    "FailureKind",
    "Reply",
    "Tier",
    "ToolCall",
    "ToolReply",
    "ToolSpec",
    "Turn",
    "Usage",
]
