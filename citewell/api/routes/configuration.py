"""Routes for the chat model, the glossary and the company instructions."""

from dataclasses import dataclass

from fastapi import APIRouter

from citewell.api.bodies import RequestBody, sent
from citewell.api.dependencies import (
    AccessDep,
    AdminDep,
    Caller,
    SearchDep,
)
from citewell.core.limits import MAX_INSTRUCTIONS_CHARS
from citewell.llm.model_settings import ConnectedModels, ModelConnection, ModelScope, ModelTrial

router = APIRouter(prefix="/v1")

# Routes for the connection to a chat model.


class NewModelConnection(RequestBody):
    """Without `api_key`, the stored key is kept for the same server."""

    url: str = ""
    model: str = ""
    api_key: str | None = None


@dataclass(frozen=True)
class TrialList:
    trials: list[ModelTrial]


@router.get("/chat-model")
def get_connection(admin: AdminDep, caller: Caller) -> ConnectedModels:
    """For admins: the models in use, without their keys."""
    return admin.model_settings.connected(caller)


@router.put("/chat-model")
def connect(
    body: NewModelConnection, admin: AdminDep, caller: Caller, scope: ModelScope | None = None
) -> ConnectedModels:
    """Tests the model, and saves it only if it replies. It holds from the next question on.

    An admin sets their tenant's own model. The admin key sets the server's, unless it acts in another tenant.
    """
    return admin.model_settings.connect(caller, ModelConnection(**dict(body)), scope)


@router.delete("/chat-model")
def disconnect(admin: AdminDep, caller: Caller, scope: ModelScope | None = None) -> ConnectedModels:
    """Forgets the stored connection. A tenant goes back to the server's model, and without one answers are quoted."""
    return admin.model_settings.connect(caller, None, scope)


@router.post("/chat-model/test")
def try_out(
    admin: AdminDep, caller: Caller, body: NewModelConnection | None = None, scope: ModelScope | None = None
) -> TrialList:
    """Asks the given model to call a tool, or without a body each connected one."""
    return TrialList(admin.model_settings.try_out(caller, ModelConnection(**dict(body)) if body else None, scope))


# Routes for a tenant's glossary.


class GlossaryText(RequestBody):
    text: str


class NewGlossary(GlossaryText):
    """`expected` has fields as you last read them. If one has changed since, nothing is saved."""

    expected: GlossaryText | None = None


@router.get("/glossary")
def get_glossary(search: SearchDep, caller: Caller) -> GlossaryText:
    """For admins: the tenant's own terms."""
    return GlossaryText(text=search.glossary.get(caller))


@router.put("/glossary")
def put_glossary(body: NewGlossary, search: SearchDep, caller: Caller) -> GlossaryText:
    """Replaces the glossary. It holds from the next question on."""
    search.glossary.replace(caller, body.text, sent(body.expected))
    return GlossaryText(text=body.text)


# Routes for the company's instructions to the chat model.


class _Text(RequestBody):
    text: str


class InstructionText(_Text):
    collection: str | None = None


class NewInstructions(InstructionText):
    """`expected` has the text as you last read it. If it has changed since, nothing is saved."""

    expected: _Text | None = None


@dataclass(frozen=True)
class InstructionList:
    instructions: list[InstructionText]
    max_characters: int = MAX_INSTRUCTIONS_CHARS
    next_cursor: str | None = None


@router.get("/instructions")
def list_instructions(access: AccessDep, caller: Caller) -> InstructionList:
    """For admins: the tenant's text, whose `collection` is null, and then each collection's."""
    texts = access.instructions.listed(caller).items()
    return InstructionList([InstructionText(text=text, collection=name or None) for name, text in texts])


@router.put("/instructions")
def put_instructions(body: NewInstructions, access: AccessDep, caller: Caller) -> InstructionList:
    """Replaces the tenant's text, or a collection's, from the next question on. An empty text removes it."""
    access.instructions.replace(caller, body.text, body.collection, sent(body.expected))
    return list_instructions(access, caller)
