"""Listing a document's versions, and comparing two."""

from dataclasses import replace
from datetime import date
from itertools import takewhile

from pydantic import Field

from citewell.agent.answers.changes import Changes
from citewell.agent.tools.base import Arguments, Builtin, Call, Intent, Observation
from citewell.agent.tools.read import DOCUMENT, document_named
from citewell.context import computed
from citewell.context.evidence import evidence_of
from citewell.core.dates import Window
from citewell.core.errors import NotFound
from citewell.store.catalog import Catalog

_MOST_PASSAGES = 12


class _Arguments(Arguments):
    document: str = DOCUMENT
    old: int | None = None
    new: int | None = None
    about: str = Field("", max_length=500)


class Versions(Builtin):
    name = "versions"
    description = "Lists a document's versions. With old and new, gives what differs, on `about` first."
    Arguments = _Arguments
    takes_evidence = True
    only_for_agents = True

    def __init__(self, catalog: Catalog, changes: Changes) -> None:
        self._catalog = catalog
        self._changes = changes

    def intent(self, arguments: _Arguments, call: Call) -> Intent:
        document_named(self._catalog, call, arguments.document)
        return Intent(size=_MOST_PASSAGES)

    def observe(self, arguments: _Arguments, call: Call) -> Observation:
        document_id, old, new = document_named(self._catalog, call, arguments.document), arguments.old, arguments.new
        with self._catalog.read() as tx:
            standings = tx.versions.standings([document_id])
            [first] = tx.passages.of_version(call.any_day, document_id, max(standings)[1], range(1))
        if old is None or new is None:
            lines = (
                f"Version {at[1]} of {first.title} is in force {_days(each.in_force)}."
                for at, each in sorted(standings.items())
            )
            source = replace(first.source(()), section=(), page=None)
            return Observation(
                evidence=[computed.of_words(self.name, "\n".join(lines), source)], sources=frozenset(standings)
            )
        if not {(document_id, old), (document_id, new)} <= standings.keys():
            raise NotFound(
                "The document does not have both versions.", "Leave out old and new to list them.", "no_such_version"
            )
        changed = self._changes.between(call.principal, call.request.query, document_id, (old, new), arguments.about)
        passages = list({excerpt.passage.id: excerpt.passage for excerpt in changed.excerpts}.values())[:_MOST_PASSAGES]
        citable = list(takewhile(lambda said: all(each.passage in passages for each in said.excerpts), changed.said))
        more = "\nMore differs. Give `about` to see another subject first." * (len(citable) < len(changed.said))
        return Observation(
            evidence=[evidence_of([passage]) for passage in passages],
            text="".join(said.lead + said.text for said in citable).strip() + more or changed.reason,
            sources=changed.compared,
            size=len(passages),
        )


def _days(window: Window) -> str:
    start = f"from {window.start}" if window.start > date.min else "from the start"
    return f"{start} until {window.end}" if window.end < date.max else start
