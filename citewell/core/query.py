"""A checked question, and the part of the corpus it may see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from citewell.core import limits
from citewell.core.dates import to_date
from citewell.core.errors import InvalidInput
from citewell.core.lines import one_line
from citewell.core.principal import Principal, fold, labels


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str
    as_of: date
    collections: tuple[str, ...] = ()
    documents: tuple[str, ...] | None = None
    top_k: int | None = None


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The filter that both subqueries and the catalog apply."""

    tenant: str
    readers: tuple[str, ...] | None
    """None for an admin, who reads everything in the tenant."""
    day: date
    shared_with: tuple[str, ...] | None = None
    """If set, one of these has to be among a source's readers too."""
    reviewer: tuple[str, ...] | None = None
    """If set, a document in a personal collection has to have one of these among its readers too."""
    last_day: date | None = None
    """If set, a version counts that is in force on any day from `day` to this one."""
    collections: tuple[str, ...] = ()
    documents: tuple[str, ...] | None = None
    personal_readers: tuple[str, ...] | None = None
    """For an admin who names no collection or document: who they count as in personal collections.

    They may still open anything. This only keeps colleagues' private files out of what is found for them.
    """
    personal_collections: tuple[str, ...] = ()
    """The collections in which the index applies `personal_readers`. The catalog knows them by itself."""

    def for_index(self) -> "Scope":
        """The index filters by one list of readers. An audience's is the narrower, and the catalog checks both."""
        return replace(self, readers=self.shared_with) if self.shared_with else self


def tidied(question: str) -> str:
    return "".join(char for char in one_line(question) if char.isprintable()).strip()


def make_query(
    text: str,
    as_of: date | str | None = None,
    collection: str | Sequence[str] | None = None,
    documents: Sequence[str] | None = None,
    top_k: int | None = None,
) -> Query:
    if top_k is not None and not 1 <= top_k <= limits.MAX_TOP_K:
        raise InvalidInput(f"top_k is {top_k}.", f"Ask for 1 to {limits.MAX_TOP_K} hits.")
    if len(text) > limits.MAX_QUESTION_CHARS:
        raise InvalidInput(
            f"The question is too long: {len(text):,} characters, and the limit is {limits.MAX_QUESTION_CHARS:,}.",
            "Shorten it. To ask about a long text, add it as a document.",
            "question_too_long",
        )
    text = tidied(text)
    if not text:
        raise InvalidInput("The question is empty.", "Write what you want to know.", "empty_question")
    if isinstance(documents, str):
        documents = [documents]
    if documents is not None and len(documents) > limits.MAX_DOCUMENT_FILTER:
        raise InvalidInput(
            f"The filter names more than {limits.MAX_DOCUMENT_FILTER:,} documents.", "Filter by collection instead."
        )
    names = [collection] if isinstance(collection, str) else collection or []
    if len(names) > limits.MAX_COLLECTION_FILTER:
        raise InvalidInput(f"The filter names more than {limits.MAX_COLLECTION_FILTER} collections.", "Name fewer.")
    return Query(
        text=text,
        as_of=to_date(as_of, "as_of") or date.today(),
        collections=tuple(sorted({fold(name) for name in names if name.strip()})),
        documents=None if documents is None else tuple(documents),
        top_k=top_k,
    )


def scope_ever(principal: Principal, *, with_private: bool = True) -> Scope:
    """The versions of any day that this principal may see. `with_private` takes in colleagues' files for an admin."""
    scope = replace(scope_of(principal), day=date.min, last_day=date.max)
    return replace(scope, personal_readers=None) if with_private else scope


def scope_of(principal: Principal, query: Query | None = None) -> Scope:
    """What this principal may see, narrowed by the query's filters."""
    query = query or Query(text="", as_of=date.today())
    is_wide_search = principal.is_admin and not query.collections and query.documents is None
    return Scope(
        tenant=principal.tenant,
        readers=None if principal.is_admin else labels(principal),
        shared_with=principal.shared_with,
        reviewer=principal.reviewer,
        day=query.as_of,
        collections=query.collections,
        documents=query.documents,
        personal_readers=principal.reviewer or (labels(principal) if is_wide_search else None),
    )
