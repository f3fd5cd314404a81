"""The rules for renaming, moving, handing over and sharing a document."""

from dataclasses import replace

from citewell.access.collections import collection_name, require_writer, writable_collection
from citewell.access.names import checked_name, checked_readers
from citewell.access.policy import require_admin
from citewell.core import limits
from citewell.core.connectors import CONNECTOR_PREFIX
from citewell.core.documents import DocumentEdit, is_attachment
from citewell.core.errors import InvalidInput, StateConflict
from citewell.core.principal import ADMIN, Principal, fold
from citewell.store.catalog import Transaction
from citewell.store.queries.documents import DocumentRow

_MAX_AUTHORITY = 1_000_000


def checked_key(key: str) -> str:
    return checked_name(key, "a document's key", longest=limits.MAX_KEY_CHARS, slashes=True)


def check_authority(principal: Principal, authority: int | None) -> None:
    if authority is not None:
        require_admin(principal, "set a document's authority")
        if abs(authority) > _MAX_AUTHORITY:
            raise InvalidInput("The authority is out of range.", f"Use a number within ±{_MAX_AUTHORITY:,}.")


def checked_edit(principal: Principal, edit: DocumentEdit) -> DocumentEdit:
    """The edit with its names in their standard spelling."""
    check_authority(principal, edit.authority)
    title = edit.title and edit.title.strip()
    return replace(
        edit,
        key=None if edit.key is None else checked_key(edit.key),
        title=title and checked_name(title, "a title", slashes=True),
        collection=None if edit.collection is None else collection_name(edit.collection),
        owner=None if edit.owner is None else checked_name(edit.owner, "an owner"),
        readers=None if edit.readers is None else checked_readers(edit.readers),
        add_readers=checked_readers(edit.add_readers),
        remove_readers=checked_readers(edit.remove_readers),
    )


def new_readers(edit: DocumentEdit) -> list[str]:
    """Everyone who may gain the document by this edit. A move gives it to nobody."""
    return [*(edit.readers or ()), *edit.add_readers, *([f"user:{edit.owner}"] if edit.owner else ())]


def edited(tx: Transaction, principal: Principal, before: DocumentRow, edit: DocumentEdit) -> DocumentRow:
    """The document as a checked edit leaves it, for the caller to save. If this raises, it has written nothing."""
    after = replace(
        before,
        key=edit.key or before.key,
        title=before.title if edit.title is None else edit.title or None,
        collection=edit.collection or before.collection,
        authority=before.authority if edit.authority is None else edit.authority,
    )
    if edit.owner and fold(edit.owner) != fold(before.owner):
        after = replace(after, owner=checked_owner(tx, principal.tenant, edit.owner))
    if edit.readers is not None or edit.add_readers or edit.remove_readers:
        named = [*(before.readers if edit.readers is None else edit.readers), *edit.add_readers]
        removed = set(map(fold, edit.remove_readers))
        after = replace(after, readers=checked_readers([each for each in named if fold(each) not in removed]))
    if edit.readers is not None:
        after = replace(after, readers_pending=False)
    is_shared_anew = (after.readers, after.owner) != (before.readers, before.owner)
    if is_shared_anew and (before.origin or "").startswith(f"{CONNECTOR_PREFIX}_") and edit.origin != before.origin:
        raise StateConflict(
            "A connector decides who reads this document, and its next sync would undo this.",
            "Change the permissions at the source, or the connector's readers.",
            "synced_document",
        )
    if (after.collection, after.key) == (before.collection, before.key):
        return after
    if is_attachment(before.key):
        after = replace(after, origin=None)  # It no longer goes with its conversation.
    else:
        require_not_synced(before, edit.origin)
    # An owner who could choose any key could take that of a colleague's next upload, which would become their version.
    require_writer(tx, principal, after.collection)
    if tx.documents.keyed(principal.tenant, after.collection, after.key):
        raise StateConflict(
            f"The collection {after.collection!r} already has a document with this key.",
            "Choose another name or, if they are versions of one document, merge them.",
            "key_taken",
        )
    return replace(after, writers=writable_collection(tx, principal, after.collection).writers)


def require_not_synced(document: DocumentRow, unless_from: str | None = None) -> None:
    """A sync finds its documents by their keys, so it would delete one that had moved and add its file again."""
    if document.origin not in (None, unless_from):
        raise StateConflict(
            "A synced document keeps its place, since the next sync would undo this.",
            "Rename, move or replace the file at its source. Its title can be changed here.",
            "synced_document",
        )


def checked_owner(tx: Transaction, tenant: str, name: str) -> str:
    """A misspelt name is refused, except where a program brings its own principals and so stores no users."""
    user = tx.accounts.user_named(tenant, name)
    if user and not user.disabled:
        return user.name
    if user or (fold(name) != ADMIN.name and tx.accounts.users(tenant, "", "", 1)):
        raise InvalidInput(f"{name[:60]!r} cannot be the owner.", "Name a user who is not disabled.", "bad_owner")
    return name
