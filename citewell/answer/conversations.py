"""Conversations as their owners list, search, read, rename and delete them. To anyone else they do not exist."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice

from citewell.core import limits
from citewell.core.conversations import Conversation, Match, Message, Options
from citewell.core.documents import Dependents, Document
from citewell.core.errors import InvalidInput, NotFound, Problem
from citewell.core.lines import one_line
from citewell.core.principal import Principal
from citewell.core.query import scope_of
from citewell.core.records import load, new_id
from citewell.core.results import Answer
from citewell.core.runs import ENDED
from citewell.ingest.documents.library import Library
from citewell.runs.service import Runs, owned_conversation
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.conversations import TurnRow, TurnText

_BATCH = 200
_BEFORE, _AFTER = 30, 130
_MARKS = re.compile(r" ?\[(?:\d+|\?)\]|\*\*|\|? ?:?-{3,}:? ?\|?|^#+ ", re.MULTILINE)

_WITHHELD = "This reply is withheld, because you can no longer read all the documents that it drew on."


class Conversations:
    """Each user's own conversations. The functions below it search them by the words that they hold."""

    def __init__(self, catalog: Catalog, runs: Runs, library: Library) -> None:
        self._catalog = catalog
        self._library = library
        self._runs = runs

    def latest(
        self, principal: Principal, cursor: str, limit: int, search: str = ""
    ) -> tuple[list[Conversation], str | None]:
        """A page, the last used first, and the cursor of the next."""
        time, _, last = cursor.partition("Z")
        try:
            before = (datetime.fromisoformat(f"{time}Z"), last) if cursor else None
        except ValueError:
            raise InvalidInput("The cursor is not one of this list's.", "Pass `next_cursor` as it came.") from None
        with self._catalog.read() as tx:
            if search.strip():
                page = list(islice(_matching(tx, principal, search, before), limit + 1))
            else:
                page = tx.conversations.latest(principal, before, limit + 1)
        following = f"{page[limit - 1].updated_at:%Y%m%dT%H%M%S.%f}Z{page[limit - 1].id}" if len(page) > limit else None
        return page[:limit], following

    def get(self, principal: Principal, conversation_id: str) -> Conversation:
        with self._catalog.read() as tx:
            return owned_conversation(tx, principal, conversation_id)

    def messages(
        self,
        principal: Principal,
        conversation_id: str,
        after: int = 0,
        limit: int | None = None,
        *,
        replaced: bool = False,
    ) -> tuple[list[Message], int | None]:
        """Up to `limit` questions, each followed by its reply, and where the next page starts.

        With `replaced`, a turn's earlier attempts come before it.
        """
        with self._catalog.read() as tx:
            owned_conversation(tx, principal, conversation_id)
            page = tx.conversations.exchanges(conversation_id, after, limit and limit + 1)
            present = page[:limit]
            earlier = (
                tx.conversations.replaced(conversation_id, [each.sequence for each in present]) if replaced else []
            )
            standing = {each.id for each in present}
            messages = [
                replace(message, replaced=exchange.id not in standing)
                for exchange in sorted([*earlier, *present], key=lambda each: each.sequence)
                for message in _messages(tx, principal, exchange)
            ]
        return messages, page[limit - 1].sequence if limit and len(page) > limit else None

    def rename(self, principal: Principal, conversation_id: str, title: str) -> Conversation:
        title = " ".join("".join(char if char.isprintable() else " " for char in title).split())
        if not 0 < len(title) <= limits.MAX_NAME_CHARS:
            raise InvalidInput("The title is empty or too long.", f"Use 1 to {limits.MAX_NAME_CHARS} characters.")
        with self._catalog.write() as tx:
            tx.conversations.rename(owned_conversation(tx, principal, conversation_id).id, title)
            return owned_conversation(tx, principal, conversation_id)

    def attachments(self, principal: Principal, conversation_id: str) -> tuple[list[Document], Dependents]:
        """The attached files that deleting the conversation would delete, and what was made from them elsewhere."""
        with self._catalog.read() as tx:
            attached = tx.conversations.attachments(owned_conversation(tx, principal, conversation_id).id)
            dependents = tx.reports.dependents(principal, attached, outside=conversation_id)
        return [self._library.get(principal, document_id) for document_id in attached], dependents

    def delete(self, principal: Principal, conversation_id: str) -> Conversation:
        """Stops its runs, and removes them with their traces and its attachments."""
        with self._catalog.read() as tx:
            conversation = owned_conversation(tx, principal, conversation_id)
            unfinished = [each.id for each in tx.conversations.exchanges(conversation_id) if each.status not in ENDED]
            attached = tx.conversations.attachments(conversation_id)
        for run_id in reversed(unfinished):
            self._runs.stop(run_id)
        # These go first, since nothing else would lead to them if this were cut short.
        for document_id in attached:
            with suppress(NotFound):
                self._library.delete(principal, document_id)
        with self._catalog.write() as tx:
            tx.conversations.delete(conversation_id)
            tx.marks.add("erase", new_id("del"))
        return conversation


def _matching(
    tx: Transaction, principal: Principal, search: str, before: tuple[datetime, str] | None
) -> Iterator[Conversation]:
    """Those that hold every word of the search, as a word or a part of one, the last used first."""
    if len(search) > limits.MAX_NAME_CHARS:
        raise InvalidInput("The search is too long.", f"Use up to {limits.MAX_NAME_CHARS} characters.")
    words = [word.strip('"“”') for word in _folded(search).split()]
    while batch := tx.conversations.latest(principal, before, _BATCH):
        turns = tx.conversations.texts([each.id for each in batch])
        for conversation in batch:
            if found := _matched(tx, principal, conversation, turns.get(conversation.id, []), words):
                yield found
        before = batch[-1].updated_at, batch[-1].id


def _matched(
    tx: Transaction, principal: Principal, conversation: Conversation, turns: Sequence[TurnText], words: Sequence[str]
) -> Conversation | None:
    def held(text: str) -> set[str]:
        folded = _folded(text)
        return {word for word in words if word in folded}

    in_title = held(conversation.title)
    texts = [(turn.run_id, turn.question, False) for turn in turns] + [
        (turn.run_id, turn.answer, True) for turn in turns
    ]
    hits = [(found, *each) for each in texts if (found := held(each[1]))]
    if in_title.union(*(found for found, *_ in hits)) != set(words):
        return None
    readable = [
        (found, run_id, text)
        for found, run_id, text, is_answer in hits
        if not is_answer or tx.versions.all_readable(scope_of(principal), tx.runs.sources(run_id))
    ]
    if in_title.union(*(found for found, *_ in readable)) != set(words):
        return None
    if in_title == set(words):
        return conversation
    found, run_id, text = max(readable, key=lambda hit: len(hit[0] - in_title))
    return replace(conversation, match=Match(run_id=run_id, excerpt=_excerpt(text, found - in_title)))


def _excerpt(text: str, words: set[str]) -> str:
    text = one_line(_MARKS.sub("", text))
    at = min((max(_folded(text).find(word), 0) for word in words), default=0)
    start = text.rfind(" ", 0, max(at - _BEFORE, 0)) + 1 or max(at - _BEFORE, 0)
    return "…" * (start > 0) + text[start : at + _AFTER] + "…" * (at + _AFTER < len(text))


def _folded(text: str) -> str:
    """Without case or accents. Hangul is put together again, so that a syllable matches only itself."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold().replace("’", "'")


def _messages(tx: Transaction, principal: Principal, exchange: TurnRow) -> Iterator[Message]:
    asked = Message(
        role="user",
        text=exchange.input["text"],
        run_id=exchange.id,
        status=exchange.status,
        created_at=exchange.created_at,
    )
    yield replace(asked, options=load(Options, exchange.input | {"kind": exchange.kind}))
    reply = replace(asked, role="assistant", text="")
    if exchange.status != "succeeded":
        yield replace(reply, error=load(Problem, exchange.error) if exchange.error else None)
    elif exchange.result and tx.versions.all_readable(scope_of(principal), tx.runs.sources(exchange.id)):
        answer = load(Answer, exchange.result)
        yield replace(reply, text=answer.text, answer=answer, feedback=tx.feedback.of(exchange.id))
    else:
        yield replace(reply, text=_WITHHELD, withheld=True)
