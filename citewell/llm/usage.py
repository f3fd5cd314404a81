"""What a request took, in tokens and in dollars. Prices are those that come with genai-prices."""

from dataclasses import replace

from genai_prices import calc_price
from pydantic_ai.usage import RequestUsage

from citewell.llm.endpoints import Endpoint, maker_of
from citewell.llm.messages import ChatRequest, TokenUsage
from citewell.models.tokens import TokenCounter

_TOKENS_A_TURN, _TOKENS_A_PICTURE = 8, 1_600
_count = TokenCounter(None).count


def prompt_tokens(request: ChatRequest) -> int:
    """An estimate that errs high."""
    texts = [request.rules, *(f"{tool.name} {tool.description} {tool.parameters}" for tool in request.tools)]
    for turn in request.turns:
        texts += [turn.text, *(call.name + call.arguments for call in turn.calls)]
        texts += [reply.text for reply in turn.replies]
    pictures = sum(len(turn.pictures) for turn in request.turns)
    return sum(_count(text) + _TOKENS_A_TURN for text in texts) + _TOKENS_A_PICTURE * pictures


def thought_tokens(request: ChatRequest) -> int:
    """Those of the reasoning that its calls carry."""
    thoughts = (each for turn in request.turns for call in turn.calls for each in call.carried.get("thoughts", ()))
    return sum(_count(thought["content"]) + _TOKENS_A_TURN for thought in thoughts)


def usage_of(reported: RequestUsage, request: ChatRequest, written: str, ended: bool, at: Endpoint) -> TokenUsage:
    """`written` is all that the model wrote, thoughts included. A stream has its true count only once it has ended."""
    estimate = _count(written) if written else 0
    output = reported.output_tokens if ended and reported.output_tokens else max(reported.output_tokens, estimate)
    tokens = replace(reported, input_tokens=reported.input_tokens or prompt_tokens(request), output_tokens=output)
    return TokenUsage(
        input_tokens=tokens.input_tokens,
        output_tokens=tokens.output_tokens,
        cached_tokens=tokens.cache_read_tokens,
        dollars=_dollars(tokens, at),
    )


def _dollars(tokens: RequestUsage, at: Endpoint) -> float:
    """Open models are priced only at the hosts that sell them, since on one's own server they are free."""
    maker = maker_of(at.model) if at.provider == "compatible" else at.provider
    try:
        if maker:
            return float(calc_price(tokens, at.model, provider_id=maker).total_price)
        return float(calc_price(tokens, at.model, provider_api_url=at.address.openai_base).total_price)
    except (LookupError, ValueError):
        return 0.0
