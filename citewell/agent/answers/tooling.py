"""Whether a question goes to the tool loop, and what the loop starts with."""

from collections.abc import Sequence
from dataclasses import replace

from citewell.agent.answers.arithmetic import adds_up, needs_calculating, table_to_query
from citewell.agent.answers.composing import Said
from citewell.agent.answers.gathering import Finding
from citewell.agent.answers.notices import Notices
from citewell.agent.loop.work import Work
from citewell.agent.tools.search import observed
from citewell.agent.tools.tables import SHOWN, described
from citewell.context.statements import Excerpt
from citewell.core.chunks import Passage
from citewell.core.query import Scope
from citewell.sql import TableInfo, Tables
from citewell.store.catalog import Catalog


class Tooling:
    def __init__(self, catalog: Catalog, tables: Tables, may_query: bool) -> None:
        self._may_query = may_query
        self._catalog = catalog
        self._tables = tables

    def work_for(
        self, scope: Scope, findings: Sequence[Finding], notices: Notices, acts: bool, has_model: bool
    ) -> tuple[Work | None, str]:
        """The loop's first state and the reason for it, or None for a question that passages answer."""
        question = " ".join(finding.question for finding in findings)
        rows = next(filter(None, map(table_to_query, findings)), None)
        table = self._tables.holding(scope, rows) if rows else None
        unanswered = not any(finding.quoted.said or finding.choices for finding in findings)
        if table is None and unanswered and (has_model or adds_up(question)):
            table, rows = self._likeliest(scope, question, findings), None
        if acts and has_model and not self._may_query:
            table = None
        reasons = {
            "the request is for an agent": acts and has_model,
            "it takes a query over a whole table": table is not None,
            "it takes a calculation": has_model and any(map(needs_calculating, findings)),
        }
        why = next((reason for reason, holds in reasons.items() if holds), "")
        if not why:
            return None, ""
        work = Work(
            needs_tool=table is not None and self._may_query and (rows is not None or adds_up(question)),
            pointer=_pointer(table, rows, notices) if table else [],
        )
        # Some of a table's rows would only tempt a model to add them up.
        kept = [
            replace(f, evidence=[e for e in f.evidence if not (table and rows and _same_table(e.passages[0], rows))])
            for f in findings
        ]
        work.shelf.has_tables = has_model and self._tables.any_in(scope)
        work.opening = len(work.shelf.take(observed(kept)))
        leading = [piece.passages[0] for finding in findings for piece in finding.evidence[:2]]
        tables = (
            self._tables.relevant(scope, question, SHOWN, [rows] if rows else leading)
            if has_model and self._may_query
            else []
        )
        schemas = described(tables)
        work.shelf.take(schemas)
        work.shelf.sources |= {(table.source.document_id, table.source.version)} if table else set()
        work.schemas = schemas.text if schemas.sources else ""
        return work, why

    def _likeliest(self, scope: Scope, question: str, findings: Sequence[Finding]) -> TableInfo | None:
        """A database's table, or a sheet if no prose bears on the question."""
        best = (finding.evidence[0].passages[0] for finding in findings if finding.evidence)
        has_prose = any(not passage.chunk.columns for passage in best)
        if has_prose:
            with self._catalog.read() as tx:
                if not tx.databases.of(scope.tenant):
                    return None
        tables = self._tables.relevant(scope, question, SHOWN)
        return next((table for table in tables if table.database or not (has_prose or table.source.page)), None)


def _same_table(one: Passage, other: Passage) -> bool:
    return one.origin == other.origin and any(part.kind == "row" for part in one.chunk.parts)


def _pointer(table: TableInfo, rows: Passage | None, notices: Notices) -> list[Said]:
    headings = (Excerpt(rows, rows.chunk.parts[:1]),) if rows else ()
    return [Said(notices("needs_query", table=table.name), headings), Said(notices("how_to_query"), lead=" ")]
