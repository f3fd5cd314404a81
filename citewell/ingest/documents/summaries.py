"""The catalog's rows as the documents and versions that callers see, with a fixed number of queries for a page."""

from collections.abc import Sequence
from datetime import date

from citewell.access.policy import may_change
from citewell.core.blocks import ParseWarning
from citewell.core.documents import Document, FormerVersion, Version
from citewell.core.errors import Problem
from citewell.core.principal import Principal
from citewell.core.records import load
from citewell.core.runs import Progress
from citewell.store.catalog import Transaction
from citewell.store.queries.documents import DocumentRow
from citewell.store.queries.versions import VersionDetails, VersionRow


def summaries(tx: Transaction, principal: Principal, rows: Sequence[DocumentRow]) -> list[Document]:
    details = tx.versions.details([row.id for row in rows])
    return [_document(principal, row, details.get(row.id, [])) for row in rows]


def summary(tx: Transaction, principal: Principal, row: DocumentRow) -> Document:
    return summaries(tx, principal, [row])[0]


def version_summary(tx: Transaction, row: VersionRow) -> Version:
    return _version(tx.versions.details([row.document_id])[row.document_id][row.number - 1])


def _document(principal: Principal, row: DocumentRow, details: Sequence[VersionDetails]) -> Document:
    versions = [_version(each) for each in details]
    in_force = (each.title for each, version in zip(details, versions, strict=True) if version.in_force)
    titles = (row.title, *in_force, *(each.title for each in reversed(details)))
    return Document(
        id=row.id,
        key=row.key,
        title=next(filter(None, titles), row.key),
        custom_title=row.title,
        collection=row.collection,
        owner=row.owner,
        readers=row.readers,
        authority=row.authority,
        origin=row.origin,
        source_url=row.source_url,
        versions=versions,
        may_change=may_change(principal, row),
    )


def _version(details: VersionDetails) -> Version:
    row, window = details.row, details.window
    return Version(
        version=row.number,
        status=row.status,
        filename=row.filename,
        sha256=row.sha256,
        size=row.size,
        pages=details.pages,
        effective_from=row.effective_from,
        effective_to=row.effective_to,
        warnings=[load(ParseWarning, warning) for warning in details.warnings],
        error=load(Problem, row.error) if row.error else None,
        run_id=row.run_id,
        uploaded_at=details.uploaded_at,
        in_force=window is not None and window.start <= date.today() < window.end,
        in_force_until=window.end if window and window.end != date.max else None,
        progress=load(Progress, details.progress) if details.progress else None,
        formerly=[FormerVersion(each.id, each.version) for each in details.formerly],
    )
