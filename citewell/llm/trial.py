"""The short exchange that shows whether a model answers, and whether it calls tools."""

from dataclasses import replace

from citewell.llm.messages import ChatRequest, ChatTurn, ToolReply, ToolRequest, ToolSpec

GREETING = ChatRequest(rules="Reply with one word.", turns=(ChatTurn("user", "Say hello."),), max_tokens=16)
"""For a model that is known to have no tools."""
_QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
CALL_A_TOOL = ChatRequest(
    rules="Call the search tool before you answer. Then answer in one short sentence.",
    turns=(ChatTurn("user", "Search the documents: when does the office open?"),),
    max_tokens=200,
    tools=(ToolSpec("search", "Searches the company's documents.", _QUERY),),
)


def with_results(calls: tuple[ToolRequest, ...]) -> ChatRequest:
    """The second step, at which a server refuses a call that has lost what it needs back."""
    replies = tuple(ToolReply(call, "The office opens at 9:00.") for call in calls)
    step = (ChatTurn("assistant", "", calls=calls), ChatTurn("user", "", replies=replies))
    return replace(CALL_A_TOOL, turns=CALL_A_TOOL.turns + step)
