"""Who may change what. Who may read what is a query: see `store.rows.may_read`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from citewell.core.errors import Forbidden, NotFound
from citewell.core.principal import ADMIN, DEFAULT_TENANT, Principal, fold, is_among
from citewell.core.query import scope_of

if TYPE_CHECKING:
    from citewell.store.catalog import Transaction
    from citewell.store.queries.documents import DocumentRow

SHARED = "shared"
PERSONAL = "personal:"


def is_operator(principal: Principal) -> bool:
    """Whether this is the holder of `ADMIN_KEY`, who alone creates or crosses tenants."""
    return principal.is_admin and principal.user_id is None and principal.name == ADMIN.name


def is_host_admin(principal: Principal) -> bool:
    """Whether this is an admin of the installation: one of the default tenant, or the admin key in any."""
    return principal.is_admin and (principal.user_id is None or principal.tenant == DEFAULT_TENANT)


def personal_collection(principal: Principal) -> str:
    return PERSONAL + fold(principal.name)


def default_collection(principal: Principal) -> str:
    return SHARED if principal.is_admin else personal_collection(principal)


def may_change(principal: Principal, document: DocumentRow) -> bool:
    owns = fold(document.owner) == fold(principal.name)
    return document.tenant == principal.tenant and (owns or is_among(principal, document.writers))


def require_admin(principal: Principal, action: str) -> None:
    if not principal.is_admin:
        raise Forbidden(f"Only an admin may {action}.", "Ask an admin.")


def require_operator(principal: Principal) -> None:
    if not is_operator(principal):
        raise Forbidden("Only the admin key may do this, since it touches every tenant.", "Use CITEWELL_ADMIN_KEY.")


def require_host_admin(principal: Principal, action: str) -> None:
    """For what makes the server open a path or an address, which another tenant's admin must not choose."""
    require_admin(principal, action)
    if not is_host_admin(principal):
        raise Forbidden(
            f"Only the server's own admins may {action}.", "Ask the holder of the admin key to do it for your tenant."
        )


def readable_document(tx: Transaction, principal: Principal, document_id: str) -> DocumentRow:
    return _found(tx.documents.readable(scope_of(principal), document_id))


def changeable_document(tx: Transaction, principal: Principal, document_id: str) -> DocumentRow:
    return require_changeable(principal, readable_document(tx, principal, document_id))


def require_changeable(principal: Principal, readable: DocumentRow | None) -> DocumentRow:
    """For a document that was looked up among those that the principal may read."""
    document = _found(readable)
    if not may_change(principal, document):
        raise Forbidden(
            "You may read this document but not change it.", "Ask its owner, a writer of its collection or an admin."
        )
    return document


def _found(document: DocumentRow | None) -> DocumentRow:
    if document is None:
        raise NotFound("There is no such document.", "Check its id, or ask its owner to share it with you.")
    return document
