"""Reading a question before searching: what it asks, of which documents, and in what other words."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from citewell.core.metadata import LONG_WORDS, ORGANISATION_WORDS, years_in
from citewell.core.query import Scope
from citewell.language.language import ENGLISH, lexicon_of
from citewell.language.phrases import WORD, key_of, phrases, replaced
from citewell.language.sentences import sentences
from citewell.models.analyzer import terms
from citewell.retrieval.document_filter import DocumentClues, DocumentFilter, by_short_name
from citewell.retrieval.file_names import NamedFile, files_named
from citewell.retrieval.glossary import Expansion, Glossary, GlossaryEntry, parse_glossary
from citewell.retrieval.query_parts import QueryPart, sides_of
from citewell.store.catalog import Transaction

_READ_CHARS = 1_000
"""Names and terms are looked for this far into a question."""
_PARTICULAR = re.compile(r"(?<=[a-z,] )[A-Z][a-z]\w*|\b\d\w*")
_FISCAL_YEAR = re.compile(r"\bFY ?(?=\d{4})", re.IGNORECASE)
_PERIOD = re.compile(
    r",? ?(?:\b(?:as of|at the end of|in|for|during|of|by|between|from|to|and) )?(?:the |its )?(?:fiscal (?:year )?)?"
    r"(?:(?<![\w$€£.,/-])(?:19|20)\d\d|\bFY ?['’]?\d\d)(?![\w%/-]|[.,]\d)",
    re.IGNORECASE,
)
_SHORT_NAME = re.compile(r"(?<![\w&])([A-Z][A-Za-z&]{0,3}[A-Z])(?![\w&])(['’]s\b)?")
_MOST_SHORT_NAMES = 3
_NOT_A_WORD = 3.4
"""On the Zipf scale. `API` and `USD` are above it."""
_STANDS_ALONE = 3
_DETAIL_CHARS, _CONTEXT_CHARS = 60, 200
"""How much of the text around a question joins it, if it stands alone and if not. More drowns it."""


@dataclass(frozen=True, kw_only=True)
class QueryPlan:
    """A question as the search reads it: its wordings, the documents that it names, and its terms' synonyms."""

    core: str
    """The sentences of the message that ask."""
    aside: str
    """What stood around the core, such as "Answer in one sentence." """
    inner: str
    """The core without the names that chose its documents, since within those a name distinguishes no passage."""
    topic: str
    """The inner question without the chosen reports' own years, which would favour tables over prose."""
    focus: DocumentFilter
    expansions: tuple[Expansion, ...]
    files: tuple[NamedFile, ...] = ()
    parts: tuple[QueryPart, ...] = ()
    """What the question needs evidence from, if that is several things or a particular table."""
    corrected: str = ""
    """The whole question with its typos corrected, as they are in `core`, `aside` and `inner`. Empty if it had none."""

    @property
    def synonyms(self) -> list[str]:
        return [synonym for expansion in self.expansions for synonym in expansion.synonyms]

    @property
    def sources(self) -> list[tuple[str, ...]]:
        """What the question's derived terms are worked out from, each by all its names."""
        return list(dict.fromkeys(source for expansion in self.expansions for source in expansion.sources))

    @property
    def source_names(self) -> str:
        return ", ".join(names[0] for names in self.sources)

    @property
    def reranked_for(self) -> str:
        """The question as the reranker reads it."""
        return f"{self.topic} {self.source_names}".strip()

    def expansions_in(self, document_id: str) -> list[Expansion]:
        """Those that hold for this document."""
        return [found for found in self.expansions if found.documents is None or document_id in found.documents]

    def within(self, documents: Collection[str] | None) -> "QueryPlan":
        """With only the expansions that hold for all these documents or, given None, for any at all."""
        holding = (
            found
            for found in self.expansions
            if found.documents is None or (documents is not None and found.documents.issuperset(documents))
        )
        return replace(self, expansions=tuple(holding))

    def summary(self) -> str:
        """For the trace, which may hold no document's words."""
        return f"documents chosen: {len(self.focus.documents)}; terms expanded: {len(self.expansions)}"


class QueryPlanner:
    """Makes a `QueryPlan` from glossaries, documents' metadata and file names, with no chat model."""

    def __init__(self, built_in: Sequence[GlossaryEntry]) -> None:
        self.built_in = Glossary(built_in) if built_in else None
        self._own = lru_cache(maxsize=64)(lambda own: Glossary(parse_glossary(own)))
        self._both = lru_cache(maxsize=64)(lambda own: Glossary([*parse_glossary(own), *built_in]))

    def explained(self, tx: Transaction, question: str, scope: Scope) -> list[str]:
        """The question's terms that a glossary or a file's name has."""
        question = question[:_READ_CHARS]
        known = self._both(tx.vocabulary.glossary(scope.tenant)).expand(question)
        return [*(found.term for found in known), *(file.written for file in files_named(tx, question, scope))]

    def plan(self, tx: Transaction, question: str, scope: Scope) -> QueryPlan:
        """The built-in glossary's expansions hold for no document yet."""
        core, aside = _core_and_aside(question)
        opening, glossary = f"{core} {aside}"[:_READ_CHARS], tx.vocabulary.glossary(scope.tenant)
        own = self._own(glossary).expand(opening)
        built_in = [replace(e, documents=frozenset()) for e in self._both(glossary).expand(opening) if e not in own]
        explained = {key_of(expansion.term) for expansion in own if expansion.synonyms}
        learned = [found for found in _learned(tx, opening, scope) if key_of(found.term) not in explained]
        expansions = (*own, *built_in, *learned)
        focus = _focus(tx, opening, scope, {found.term for found in expansions})
        files = tuple(files_named(tx, question[:_READ_CHARS], scope))
        inner = _inner(core, focus)
        return QueryPlan(
            core=core,
            aside=aside,
            inner=inner,
            topic=_topic(inner, focus),
            focus=focus,
            expansions=expansions,
            files=files,
            parts=sides_of(focus),
        )


def _focus(tx: Transaction, question: str, scope: Scope, explained: Collection[str]) -> DocumentFilter:
    clues = DocumentClues(question)
    metas = tx.vocabulary.metadata_matching(scope, clues.lookups())
    names, english = {name for meta in metas.values() for name in meta.names}, lexicon_of(ENGLISH)
    assert english
    shorts = [
        short
        for short, possessive in _SHORT_NAME.findall(question)
        if (possessive or years_in(question)) and short not in explained and key_of(short) not in names
        if english.zipf(short) < _NOT_A_WORD
    ][:_MOST_SHORT_NAMES]
    if shorts and not any(meta.is_report for meta in metas.values() if clues.names(meta)):
        files = tx.vocabulary.metadata_by_initial(scope, {short[0].lower() for short in shorts})
        for short in shorts:
            metas |= by_short_name(short, files)
    return clues.choose(metas)


def _core_and_aside(question: str) -> tuple[str, str]:
    """The core is the sentences that ask, and a few of the nearest others.

    If the asking ones say enough by themselves, another joins them only if it names or numbers something new.
    """
    said = list(dict.fromkeys(question[start:end] for start, end in sentences(question)))
    kept = [at for at, sentence in enumerate(said) if sentence[-1] in "?？"]
    if not kept:
        return question, ""
    asking, last = " ".join(said[at] for at in kept), kept[-1]
    stands_alone = len(set(terms(asking))) >= _STANDS_ALONE
    room = _DETAIL_CHARS if stands_alone else _CONTEXT_CHARS
    for at in sorted(set(range(len(said))).difference(kept), key=lambda at: abs(at - last)):
        room -= len(said[at])
        if room >= 0 and (not stands_alone or any(name not in asking for name in _PARTICULAR.findall(said[at]))):
            kept.append(at)
    return " ".join(said[at] for at in sorted(kept)), " ".join(s for at, s in enumerate(said) if at not in kept)


def _inner(core: str, focus: DocumentFilter) -> str:
    if not focus.of_a_company:
        return core
    # A stand-in keeps the question a sentence, which the models need. It is also how a report speaks of its author.
    inner = _FISCAL_YEAR.sub("", replaced(core, focus.names, ORGANISATION_WORDS, "the company"))
    return re.sub(r"(?:[Tt]he )?the company(?:(?:['’]s)?(?:,| and| or) the company)*", "the company", inner)


def _topic(inner: str, focus: DocumentFilter) -> str:
    def unless_own(period: re.Match[str]) -> str:
        return "" if focus.years.issuperset(years_in(period[0])) else period[0]

    topic = _PERIOD.sub(unless_own, inner).strip(" ,") if focus.of_a_company else inner
    return topic if set(terms(topic)) - set(terms("company")) else inner


def _learned(tx: Transaction, question: str, scope: Scope) -> list[Expansion]:
    """Abbreviations that readable documents define, where most of those documents agree."""
    shorts = {word for word in (*WORD.findall(question), *question.split()) if sum(map(str.isupper, word)) >= 2}
    longs = {phrase.key: question[phrase.start : phrase.end] for phrase in phrases(question, LONG_WORDS)}
    votes: defaultdict[str, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
    for key, meaning, documents in tx.vocabulary.meanings(scope, shorts, longs):
        votes[key if key in shorts else longs[key]][meaning if key not in shorts else meaning.lower()] += documents
    found = []
    for term, meanings in votes.items():
        meaning = max(meanings, key=meanings.__getitem__)
        if meanings[meaning] * 2 > sum(meanings.values()) and key_of(meaning) not in longs:
            found.append(Expansion(term, (meaning,)))
    return found
