"""The document that a request to summarise, or to say what changed, is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from citewell.context.history import PastTurn
from citewell.core.chunks import Passage
from citewell.core.principal import Principal
from citewell.core.query import Query, scope_of
from citewell.core.trace import Trace
from citewell.language.quantities import dates
from citewell.models.analyzer import terms
from citewell.retrieval.retriever import Retriever
from citewell.store.catalog import Catalog

VERSION_NUMBERS = re.compile(r"(?i)(?:\bv(?:ersions?)? ?|버전 ?)(\d{1,6})(?:(?: and| to| vs\.?|,) (\d{1,3})\b)?")
_OF_THE_REQUEST = re.compile(
    r"(?i)\b(?:summar\w+|overview|tl;?dr|brief(?:ly)?|short|give|write|make|provide|list|show|chang\w+|new(?:est)?"
    r"|updated?|diff\w*|between|since|after|made|versions?|latest|last|previous(?:ly)?|before|current|old|recent(?:ly)?|exactly"
    r"|anything|documents?|files?|whole|entire|full|main|key|points|year|month|ago"
    r"|(?:요약|바뀌|바뀐|변경|달라|버전|문서|내용|사항|전체|무엇|뭐|어떻게|이전|최근|알려|작년|올해|이후)\w*|[것점게][은이]?\w*|해?\s?(?:줘|주세요)|[이그])\b"
)
_PARTICLE = re.compile(r"(?<=[가-힣]{2})(?:에서|[은는이가을를의에])\b")
_OF_A_REPORT = re.compile(r"(?i)\b(?:company|annual|quarterly|interim|report|10-?[KQ]|Q[1-4]|(?:FY)?\d{4})\b")
MOST_CHOICES = 6
_LEADING = 10


@dataclass(frozen=True, kw_only=True)
class NamedDocuments:
    documents: dict[str, str] = field(default_factory=dict)
    """Ids and titles. Several if the request could mean any of them."""
    topic: frozenset[str] = frozenset()
    """The request's terms that are not the document's name."""
    passages: Sequence[Passage] = ()
    """Those that fit the request best, if it says what it is about."""


class DocumentResolver:
    def __init__(self, catalog: Catalog, retriever: Retriever) -> None:
        self._catalog = catalog
        self._retriever = retriever

    def named(
        self, principal: Principal, query: Query, last: PastTurn | None, trace: Trace, *, revised: bool
    ) -> NamedDocuments:
        """By its name, or else as the one that the conversation is about, or else as the only one there is."""
        text = VERSION_NUMBERS.sub(" ", query.text)
        for written in reversed(dates(text) if revised else []):
            text = f"{text[: written.start]} {text[written.end :]}"
        text = " ".join(_PARTICLE.sub("", _OF_THE_REQUEST.sub(" ", text)).split())
        topic, scope = frozenset(terms(text)), scope_of(principal, query)
        if not topic:
            answer = last.answer if last else None
            if answer and answer.citations and query.documents is None:
                cited = answer.citations[0].source
                return NamedDocuments(documents={cited.document_id: cited.title})
            with self._catalog.read() as tx:
                return NamedDocuments(documents=tx.passages.documents_in(scope, MOST_CHOICES + 1, revised=revised))
        ranking = self._retriever.rank(principal, replace(query, text=text), trace)
        passages = [found.passage for found in ranking.passages[:_LEADING]]
        chosen = () if terms(_OF_A_REPORT.sub(" ", ranking.plan.inner)) else ranking.plan.focus.documents
        names = {
            passage.document_id: set(terms(f"{passage.title} {PurePosixPath(passage.key).name}"))
            for passage in passages
        }
        whole = {p.document_id: p.title for p in passages if topic <= names[p.document_id] or p.document_id in chosen}
        if whole:
            exact = {at: title for at, title in whole.items() if topic == set(terms(title))}
            return NamedDocuments(documents=exact or whole, passages=passages)
        return NamedDocuments(topic=topic - names[passages[0].document_id] if passages else topic, passages=passages)
