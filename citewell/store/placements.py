"""What the index should say about the catalog's builds."""

from citewell.core.dates import Window
from citewell.store.catalog import Transaction
from citewell.store.index import Placement
from citewell.store.queries.documents import DocumentRow


def placements(tx: Transaction, document_id: str) -> list[Placement]:
    """One for each of the document's builds. None, if the document is gone."""
    document = tx.documents.get(document_id)
    return [_placement(document, *each) for each in tx.builds.windows(document_id).items()] if document else []


def all_placements(tx: Transaction) -> list[Placement]:
    documents = {document.id: document for document in tx.documents.every()}
    return [_placement(documents[at], build_id, window) for at, build_id, window in tx.builds.all_windows()]


def _placement(document: DocumentRow, build_id: int, window: Window) -> Placement:
    return Placement(
        tenant=document.tenant,
        collection=document.collection,
        document=document.id,
        build=build_id,
        readers=frozenset(document.labels()),
        window=window,
    )
