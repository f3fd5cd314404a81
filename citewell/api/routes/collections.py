"""Routes for collections."""

from dataclasses import dataclass

from fastapi import APIRouter

from citewell.access.policy import default_collection
from citewell.api.bodies import RequestBody, sent
from citewell.api.dependencies import AccessDep, Caller, DocumentsDep
from citewell.core.documents import Collection

router = APIRouter(prefix="/v1/collections")


class CollectionFields(RequestBody):
    writers: list[str] | None = None
    strict: bool | None = None
    readers: list[str] | None = None


class CollectionSettings(CollectionFields):
    """`readers` go to new documents that are given none, and null removes them. `expected` is as for a document."""

    expected: CollectionFields | None = None


class CollectionName(RequestBody):
    name: str


@dataclass(frozen=True)
class CollectionList:
    collections: list[Collection]
    default: str
    next_cursor: str | None = None


@router.get("")
def list_collections(access: AccessDep, caller: Caller) -> CollectionList:
    """The collections that the caller reads or writes, and the one their uploads go to by default."""
    return CollectionList(access.collections.visible(caller), default_collection(caller))


@router.put("/{name}")
def set_collection(name: str, body: CollectionSettings, access: AccessDep, caller: Caller) -> Collection:
    """Makes the collection if need be, and sets its writers, its strictness or its new documents' readers."""
    readers = sent(body).get("readers", ...)
    return access.collections.change(caller, name, body.writers, body.strict, sent(body.expected), readers=readers)


@router.patch("/{name}")
def rename_collection(name: str, body: CollectionName, documents: DocumentsDep, caller: Caller) -> Collection:
    """It keeps its documents and its settings."""
    return documents.collections.rename(caller, name, body.name)


@router.delete("/{name}")
def delete_collection(name: str, documents: DocumentsDep, caller: Caller) -> Collection:
    """Removes a collection that has no documents."""
    return documents.collections.delete(caller, name)
