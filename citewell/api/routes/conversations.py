"""Routes for the caller's own conversations."""

from dataclasses import dataclass

from fastapi import APIRouter

from citewell.api.bodies import Limit, RequestBody, Serial
from citewell.api.dependencies import (
    Caller,
    QuestionsDep,
)
from citewell.core.conversations import Conversation, Message
from citewell.core.documents import Dependents, Document

router = APIRouter(prefix="/v1/conversations")


class Title(RequestBody):
    title: str


@dataclass(frozen=True)
class ConversationList:
    conversations: list[Conversation]
    next_cursor: str | None


@dataclass(frozen=True)
class MessageList:
    messages: list[Message]
    next_cursor: str | None


@dataclass(frozen=True)
class AttachmentList:
    documents: list[Document]
    dependents: Dependents
    """What was made from them outside the conversation, and is erased with them."""
    next_cursor: str | None = None


@router.get("")
def list_conversations(
    questions: QuestionsDep, caller: Caller, cursor: str = "", limit: Limit = 100, search: str = ""
) -> ConversationList:
    """The last used first. With `search`, those whose title, questions and answers hold all its words."""
    return ConversationList(*questions.conversations.latest(caller, cursor, limit, search))


@router.get("/{conversation_id}")
def get_conversation(conversation_id: str, questions: QuestionsDep, caller: Caller) -> Conversation:
    """To anyone but its owner, it does not exist."""
    return questions.conversations.get(caller, conversation_id)


@router.get("/{conversation_id}/messages")
def list_messages(
    conversation_id: str,
    questions: QuestionsDep,
    caller: Caller,
    cursor: Serial = 0,
    limit: Limit = 100,
    replaced: bool = False,
) -> MessageList:
    """Up to `limit` questions in order, each followed by its reply. `replaced` adds each turn's earlier attempts."""
    messages, following = questions.conversations.messages(caller, conversation_id, cursor, limit, replaced=replaced)
    return MessageList(messages, str(following) if following else None)


@router.get("/{conversation_id}/attachments")
def list_attachments(conversation_id: str, questions: QuestionsDep, caller: Caller) -> AttachmentList:
    """The attached files that go with it: those that are still private, and that no other conversation asks about."""
    return AttachmentList(*questions.conversations.attachments(caller, conversation_id))


@router.patch("/{conversation_id}")
def rename_conversation(conversation_id: str, body: Title, questions: QuestionsDep, caller: Caller) -> Conversation:
    """Gives it another title than its first question."""
    return questions.conversations.rename(caller, conversation_id, body.title)


@router.delete("/{conversation_id}")
def delete_conversation(conversation_id: str, questions: QuestionsDep, caller: Caller) -> Conversation:
    """Removes it with its runs, their traces and its attachments."""
    return questions.conversations.delete(caller, conversation_id)
