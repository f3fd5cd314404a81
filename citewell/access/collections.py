"""Collections and their writers."""

from collections.abc import Sequence
from dataclasses import replace
from types import EllipsisType

from citewell.access.names import checked_name, checked_readers
from citewell.access.policy import PERSONAL, require_admin
from citewell.core.documents import Collection
from citewell.core.edits import Expected, require_unchanged
from citewell.core.errors import Forbidden, InvalidInput, StateConflict
from citewell.core.principal import Principal, fold, is_among
from citewell.core.query import scope_of
from citewell.store.catalog import Catalog, Transaction


class Collections:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def visible(self, principal: Principal) -> list[Collection]:
        """Those the principal writes to or reads something in. Only writers see its writers and readers."""
        with self._catalog.read() as tx:
            read = tx.documents.collections_read(scope_of(principal))
            every = tx.documents.collections(principal.tenant)
        return [
            collection if is_among(principal, collection.writers) else replace(collection, writers=[], readers=None)
            for collection in every
            if collection.name in read or is_among(principal, collection.writers)
        ]

    def change(
        self,
        principal: Principal,
        name: str,
        writers: Sequence[str] | None = None,
        strict: bool | None = None,
        expected: Expected | None = None,
        *,
        readers: Sequence[str] | EllipsisType | None = ...,
    ) -> Collection:
        """What is left out stays. `readers` are for documents that are added later, and None removes them."""
        require_admin(principal, "change a collection")
        with self._catalog.write() as tx:
            tx.preferences.put(_former(principal, name), None)
            collection = writable_collection(tx, principal, name)
            require_unchanged(expected, vars(collection))
            collection = replace(
                collection,
                writers=collection.writers if writers is None else checked_readers(writers),
                strict=collection.strict if strict is None else strict,
            )
            if not isinstance(readers, EllipsisType):
                if collection.owner and readers is not None:
                    raise InvalidInput("A personal collection cannot have readers.", "Share its documents one by one.")
                collection = replace(collection, readers=None if readers is None else checked_readers(readers))
            tx.documents.save_collection(principal.tenant, collection)
            said = f"written by {', '.join(collection.writers) or 'admins'}{', strict' * collection.strict}"
            if collection.readers is not None:
                said += f", new documents for {', '.join(collection.readers) or 'their owners'}"
            tx.audit.note(principal, "collection", collection.name, "set", said)
        return collection


def collection_name(name: str) -> str:
    return fold(checked_name(name, "a collection's name"))


def require_writer(tx: Transaction, principal: Principal, name: str) -> Collection:
    """The collection, as it is or as it would be made."""
    name = collection_name(name)
    owner = name.removeprefix(PERSONAL) if name.startswith(PERSONAL) else None
    known = tx.documents.collection(principal.tenant, name)
    collection = known or Collection(name=name, writers=[f"user:{owner}"] if owner else [], owner=owner)
    if not is_among(principal, collection.writers):
        raise Forbidden(
            f"You may not add to the collection {name!r}.",
            "Leave `collection` out to use your own, or ask an admin to make you a writer.",
        )
    return collection


def writable_collection(tx: Transaction, principal: Principal, name: str) -> Collection:
    """The collection, made now if this is an admin's first use of the name or a member's of their own."""
    collection = require_writer(tx, principal, name)
    if tx.documents.collection(principal.tenant, collection.name) is None:
        # Made again by a program that still uses the old name, it would lack the readers that restricted it.
        if renamed := tx.preferences.get(_former(principal, name)):
            raise StateConflict(
                f"The collection {collection.name!r} was renamed to {renamed['name']!r}.",
                f"Use the new name, or create the old one again with `citewell collections set {collection.name}`.",
                "collection_renamed",
            )
        tx.accounts.ensure_tenant(principal.tenant)
        tx.documents.save_collection(principal.tenant, collection)
    return collection


def note_renamed(tx: Transaction, principal: Principal, name: str, new_name: str) -> None:
    """From now on, an upload does not create a collection of the old name."""
    tx.preferences.put(_former(principal, name), {"name": new_name})


def _former(principal: Principal, name: str) -> str:
    return f"former_collection/{principal.tenant}/{collection_name(name)}"
