"""The readers that a new document gets when it is given none.

A restricted file that is added again under another key must not become a document for everyone. So the default is
narrowed to the readers of any restricted document with the same name or bytes, when the file is accepted, and of any
with much of its wording, once it has been read. Until then only its owner is granted it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from citewell.access.policy import PERSONAL, may_change
from citewell.core.audit import digest_of
from citewell.core.documents import Collection, Namesake, is_attachment
from citewell.core.principal import ADMIN, EVERYONE, Principal, fold, is_among, own_label
from citewell.core.query import scope_ever
from citewell.ingest.similarity import candidates, compare
from citewell.store.catalog import Transaction
from citewell.store.index import Index
from citewell.store.queries.documents import DocumentRow

Lookalikes = Callable[[Transaction, Principal, DocumentRow, int], list[DocumentRow]]
"""`restricted_lookalikes`, with its index."""

_MOST_SHOWN = 10
_CONTAINED = 0.4
"""Lower than what makes a likely version: a file that is kept from readers by mistake is easily shared afterwards."""
_AS_ALIKE = 0.05


def usual_readers(collection: Collection, default: Sequence[str]) -> list[str]:
    """The collection's, unless it has none or the caller's default names particular people."""
    return list(default if collection.readers is None or set(default) - {EVERYONE} else collection.readers)


def limited_readers(principal: Principal, default: Sequence[str], restricted: Iterable[DocumentRow]) -> list[str]:
    """The default readers, less any to whom one of these documents is closed."""
    readers = list(default)
    for other in restricted:
        # Who reads a document is not told to someone who does not.
        allowed = other.readers if is_among(principal, other.labels()) else []
        readers = allowed if EVERYONE in readers else [each for each in readers if fold(each) in map(fold, allowed)]
    return readers


def restricted_copies(
    tx: Transaction, principal: Principal, collection: str, names: Sequence[str], sha256: str | None
) -> list[DocumentRow]:
    """The restricted documents that have a file of one of these names, or of these bytes."""
    found = tx.documents.with_file(principal.tenant, names, sha256, restricted=True)
    return [each for each in found if _has_a_say(each, principal, collection)]


def readable_namesakes(tx: Transaction, principal: Principal, collection: str, name: str) -> list[Namesake]:
    """The first few, with the restricted ones first."""
    return [
        Namesake(document_id=each.id, key=each.key, collection=each.collection, may_change=may_change(principal, each))
        for restricted in (True, False)
        for each in tx.documents.with_file(principal.tenant, [name], None, restricted=restricted)
        if is_among(principal, each.labels()) and _has_a_say(each, principal, collection)
    ][:_MOST_SHOWN]


def release_readers(tx: Transaction, by: Principal, document: DocumentRow, lookalikes: Sequence[DocumentRow]) -> None:
    """Grants a document to its pending readers, less those to whom one of its restricted lookalikes is closed."""
    if document.readers_pending:
        readers = limited_readers(by, document.readers, lookalikes)
        tx.documents.save(replace(document, readers=readers, readers_pending=False))
        if readers != document.readers:
            said = f"for {', '.join(readers) or 'its owner'}, since a restricted document has much of its text"
            tx.audit.note(by, "document", document.id, "shared", said, digest_of(document.key))


def restricted_lookalikes(
    index: Index, tx: Transaction, principal: Principal, document: DocumentRow, build_id: int
) -> list[DocumentRow]:
    """The restricted documents whose wording the build has much of, unless an open one is clearly more like it."""
    build = tx.builds.owner(build_id)
    if build is None or not tx.documents.any_restricted(document.tenant):
        return []
    others = candidates(tx, index, scope_ever(replace(ADMIN, tenant=document.tenant)), build)
    rows = {each.id: each for other in others if (each := tx.documents.get(other.document_id))}
    closed = {at for at, row in rows.items() if EVERYONE not in row.readers}
    deciding = {at for at in closed if _has_a_say(rows[at], principal, document.collection)}
    ranked = compare(tx, build, others) if deciding else []
    # One that still waits for this very check is not known to be open.
    opened = {at for at, row in rows.items() if at not in closed and not row.readers_pending}
    best_open = max((each.overlap for each in ranked if each.document_id in opened), default=0)
    return [
        rows[each.document_id]
        for each in ranked
        if each.document_id in deciding and each.contained >= _CONTAINED and each.overlap >= best_open - _AS_ALIKE
    ]


def _has_a_say(other: DocumentRow, principal: Principal, collection: str) -> bool:
    """Those in the collection that is added to have, and those elsewhere that the uploader may read.

    What a colleague keeps to themselves, or anyone attached to a chat, has no say in who reads another file.
    """
    is_private = other.collection.startswith(PERSONAL) and other.labels() == {f"user:{fold(other.owner)}"}
    if is_private and (is_attachment(other.key) or own_label(principal) not in other.labels()):
        return False
    return other.collection == collection or is_among(principal, other.labels())
