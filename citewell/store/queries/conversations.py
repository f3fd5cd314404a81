"""Conversations. Their messages are their runs."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from citewell.core.conversations import Conversation
from citewell.core.documents import is_attachment
from citewell.core.principal import Principal, own_label
from citewell.core.records import new_id
from citewell.core.runs import Json, RunStatus
from citewell.store.queries.base import Rows, now, utc
from citewell.store.schema.agent import operations
from citewell.store.schema.documents import collections, documents, grants
from citewell.store.schema.runs import chat_threads, conversations, runs, traces


@dataclass(frozen=True, kw_only=True)
class TurnRow:
    """A question and what came of it."""

    sequence: int
    """Its turn's place in the conversation, which every attempt at that turn shares."""
    id: str
    kind: str
    status: RunStatus
    input: Json
    result: Json | None
    error: Json | None
    created_at: datetime


@dataclass(frozen=True)
class TurnText:
    run_id: str
    question: str
    answer: str


_PLACE = sa.func.coalesce(runs.c.turn, runs.c.sequence)
_EXCHANGES = sa.select(
    _PLACE.label("sequence"), *runs.c["id", "kind", "status", "input", "result", "error", "created_at"]
).order_by(_PLACE, runs.c.sequence)
_CONVERSATIONS = sa.select(*conversations.c["id", "title", "created_at", "updated_at"])


class ConversationRows(Rows):
    def start(self, principal: Principal, title: str) -> str:
        owner = {"tenant": principal.tenant, "owner": own_label(principal)}
        return str(self._insert(conversations, id=new_id("con"), title=title, updated_at=now(), **owner))

    def owned(self, principal: Principal, conversation_id: str) -> Conversation | None:
        row = self._db.execute(_CONVERSATIONS.where(conversations.c.id == conversation_id, _of(principal))).first()
        return _conversation(row) if row else None

    def latest(self, principal: Principal, before: tuple[datetime, str] | None, limit: int) -> list[Conversation]:
        """The principal's own, the last used first."""
        order = conversations.c["updated_at", "id"]
        query = _CONVERSATIONS.where(_of(principal)).order_by(*(column.desc() for column in order)).limit(limit)
        return list(map(_conversation, self._db.execute(query.where(sa.tuple_(*order) < before) if before else query)))

    def in_thread(self, principal: Principal, thread: str) -> str | None:
        """The id of the principal's conversation in a chat program's thread."""
        query = sa.select(conversations.c.id).join(chat_threads).where(chat_threads.c.thread == thread, _of(principal))
        found: str | None = self._db.scalar(query.order_by(conversations.c.created_at).limit(1))
        return found

    def set_thread(self, conversation_id: str, thread: str) -> None:
        self._db.execute(chat_threads.delete().where(chat_threads.c.conversation_id == conversation_id))
        self._insert(chat_threads, conversation_id=conversation_id, thread=thread)

    def touch(self, conversation_id: str) -> None:
        self._update(conversation_id, updated_at=now())

    def rename(self, conversation_id: str, title: str) -> None:
        self._update(conversation_id, title=title)

    def imported(self, conversation_id: str) -> list[str]:
        """The user's earlier messages, for a conversation that began in a client's own transcript."""
        query = sa.select(conversations.c.imported).where(conversations.c.id == conversation_id)
        return list(self._db.scalar(query) or ())

    def set_imported(self, conversation_id: str, messages: list[str]) -> None:
        self._update(conversation_id, imported=messages)

    def exchanges(self, conversation_id: str, after: int = 0, limit: int | None = None) -> list[TurnRow]:
        """The present attempt at each turn, in order, from the one after a sequence number."""
        return self._exchanges(_present(conversation_id) & (after < _PLACE), limit)

    def before(self, conversation_id: str, run_id: str) -> list[TurnRow]:
        """The turns before that of a run, also of one that has been replaced."""
        return self._exchanges(_present(conversation_id) & (self._place(run_id) > _PLACE))

    def replaced(self, conversation_id: str, places: Collection[int]) -> list[TurnRow]:
        """The earlier attempts at these turns, the oldest first."""
        return self._exchanges((runs.c.conversation_id == conversation_id) & runs.c.replaced & _PLACE.in_(places))

    def standing_for(self, conversation_id: str, run_id: str) -> TurnRow:
        """The present attempt at a run's turn."""
        return self._exchanges(_present(conversation_id) & (self._place(run_id) == _PLACE))[0]

    def supersede(self, exchange: TurnRow, run_id: str) -> None:
        """Puts a new run in this exchange's place."""
        self._db.execute(runs.update().where(runs.c.id == exchange.id).values(replaced=True))
        self._db.execute(runs.update().where(runs.c.id == run_id).values(turn=exchange.sequence))

    def texts(self, conversation_ids: Collection[str]) -> dict[str, list[TurnText]]:
        """The words of each one's present turns, with no permission check."""
        words = (runs.c.input["text"].as_string(), runs.c.result["text"].as_string())
        query = sa.select(runs.c.conversation_id, runs.c.id, *words).order_by(_PLACE)
        found: dict[str, list[TurnText]] = {}
        rows = self._db.execute(query.where(runs.c.conversation_id.in_(conversation_ids), ~runs.c.replaced))
        for conversation_id, run_id, question, answer in rows:
            found.setdefault(conversation_id, []).append(TurnText(run_id, question, answer or ""))
        return found

    def attachments(self, conversation_id: str) -> list[str]:
        """The ids of its attached files, less those that are now shared or that another conversation asks about."""
        whose = sa.select(*conversations.c["tenant", "owner"]).where(conversations.c.id == conversation_id)
        if (row := self._db.execute(whose).first()) is None:
            return []
        private = sa.select(*documents.c["id", "key", "origin"]).join_from(documents, collections)
        private = private.where(
            collections.c.tenant == row.tenant,
            collections.c.owner == row.owner.removeprefix("user:"),
            documents.c.key.startswith("attached/"),
            ~sa.exists().where(grants.c.document_id == documents.c.id, grants.c.label != row.owner),
        )
        attached = [each for each in self._db.execute(private) if is_attachment(each.key)]
        asked = sa.select(runs.c.conversation_id, runs.c.input["documents"]).join_from(runs, conversations)
        asked = asked.where(conversations.c.tenant == row.tenant, conversations.c.owner == row.owner)
        here = {each.id for each in attached if each.origin == conversation_id}
        elsewhere: set[str] = set()
        for asked_in, named in self._db.execute(asked) if attached else ():
            (here if asked_in == conversation_id else elsewhere).update(named or ())
        return sorted({each.id for each in attached} & here - elsewhere)

    def delete(self, conversation_id: str) -> None:
        """With its runs, their events and their traces. What they did stays on record, without its arguments."""
        its_runs = sa.select(runs.c.id).where(runs.c.conversation_id == conversation_id)
        self._db.execute(traces.delete().where(traces.c.run_id.in_(its_runs)))
        self._db.execute(operations.update().where(operations.c.run_id.in_(its_runs)).values(arguments={}, detail=""))
        self._db.execute(conversations.delete().where(conversations.c.id == conversation_id))

    def _exchanges(self, condition: sa.ColumnElement[bool], limit: int | None = None) -> list[TurnRow]:
        rows = self._db.execute(_EXCHANGES.where(condition).limit(limit))
        return [replace(TurnRow(**row._asdict()), created_at=utc(row.created_at)) for row in rows]

    def _place(self, run_id: str) -> int:
        return int(self._db.scalar(sa.select(_PLACE).where(runs.c.id == run_id)) or 0)

    def _update(self, conversation_id: str, **values: Any) -> None:
        self._db.execute(conversations.update().where(conversations.c.id == conversation_id).values(values))


def _present(conversation_id: str) -> sa.ColumnElement[bool]:
    return (runs.c.conversation_id == conversation_id) & ~runs.c.replaced


def _of(principal: Principal) -> sa.ColumnElement[bool]:
    return (conversations.c.tenant == principal.tenant) & (conversations.c.owner == own_label(principal))


def _conversation(row: sa.Row[Any]) -> Conversation:
    return Conversation(id=row.id, title=row.title, created_at=utc(row.created_at), updated_at=utc(row.updated_at))
