"""The OpenAI protocol, for the chat front ends and libraries that speak it."""

from citewell.api.openai.routes import router

__all__ = ["router"]
