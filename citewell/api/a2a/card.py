"""The agent's card. Anyone may read it, so it says nothing of any tenant."""

from importlib.metadata import version

from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    HTTPAuthSecurityScheme,
    SecurityRequirement,
    SecurityScheme,
    StringList,
)
from a2a.utils.constants import PROTOCOL_VERSION_1_0, TransportProtocol

SKILLS = {
    "answer": "Answers a question from the documents that the key's user may read, with citations.",
    "agent": "Carries out a request with tools. What changes or sends something waits for a person's approval.",
    "task": "Plans a request of several steps, and carries it out.",
}
"""Each is a kind of run."""
_MODES = ["text/plain", "application/json"]


def card_at(url: str) -> AgentCard:
    binding = TransportProtocol.JSONRPC.value
    return AgentCard(
        name="Citewell",
        description="Cited answers from a company's documents. A message's metadata names a skill as its `kind`.",
        version=version("citewell"),
        supported_interfaces=[AgentInterface(url=url, protocol_binding=binding, protocol_version=PROTOCOL_VERSION_1_0)],
        capabilities=AgentCapabilities(streaming=True, push_notifications=False),
        security_schemes={"key": SecurityScheme(http_auth_security_scheme=HTTPAuthSecurityScheme(scheme="Bearer"))},
        security_requirements=[SecurityRequirement(schemes={"key": StringList()})],
        default_input_modes=_MODES,
        default_output_modes=_MODES,
        skills=[
            AgentSkill(id=kind, name=kind.title(), description=said, tags=["documents"])
            for kind, said in SKILLS.items()
        ],
    )
