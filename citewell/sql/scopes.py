"""The scope of a query that comes without a question."""

from collections.abc import Sequence
from datetime import date

from citewell.core.principal import Principal
from citewell.core.query import Scope, make_query, scope_of


def filtered(
    principal: Principal,
    as_of: date | str | None,
    collection: str | Sequence[str] | None,
    documents: Sequence[str] | None,
) -> Scope:
    """The filters are checked as a search's are."""
    return scope_of(principal, make_query("tables", as_of, collection, documents))
