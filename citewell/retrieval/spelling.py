"""Correcting a question's typos to words of the documents that the asker may read.

There is no list of the corpus's words. Each guess is looked up in the index, under the asker's filter, and counts only
if a passage that the catalog confirms has it. So a correction tells the asker nothing that a search would not.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from citewell.core.query import Scope
from citewell.core.trace import Trace
from citewell.language import typos
from citewell.language.language import COMMON, ENGLISH, Lexicon, language_of, lexicon_of
from citewell.models import analyzer
from citewell.retrieval.glossary import Expansion
from citewell.retrieval.lookup import KeywordLookup

_LETTERS = re.compile(r"[^\W\d_]+")
_TOKEN = re.compile(r"""(?P<quoted>"[^"]{1,1000}"|“[^”]{1,1000}”|`[^`]{1,1000}`)|[^\s"“`]+""")
_CODE_OR_ADDRESS = re.compile(r"[\d_@/\\#&]|\w\.\w|n['’]t\b")
_REST_OF_A_NAME = re.compile(r"['’]s\b| [A-Z]")
_LETTERS_IN_A_WORD = range(4, 31)
_READ_CHARS = 1_000
_MOST_WORDS, _MOST_GUESSES, _PASSAGES = 10, 6, 8
_SHORT, _LONG = 4, 8
"""A word of up to four letters is one edit from many others. One of eight or more may have two mistakes."""
# The rest are powers of ten.
_EVERYDAY = 4.5
_OBSCURE = 2.0
_RARER, _MUCH_RARER, _FAR_RARER = 1.3, 2.4, 3.0
"""A misspelling that many people make is still this much rarer than its word, the more so the less it sounds alike."""
_IN_CONTEXT = 1.5
_REGIONAL = 1.2


@dataclass(frozen=True)
class Spelling:
    corrections: Mapping[str, str] = field(default_factory=dict)
    """By the word as it was typed."""
    variants: tuple[Expansion, ...] = ()
    """Other right spellings of the question's words, which are searched for beside them."""

    def corrected(self, text: str) -> str:
        if not self.corrections:
            return text
        text = unicodedata.normalize("NFC", text)
        for word in reversed([word for word in _words(text) if word.text in self.corrections]):
            text = text[: word.start] + self.corrections[word.text] + text[word.start + len(word.text) :]
        return text


@dataclass(frozen=True)
class _Word:
    text: str
    start: int
    is_name: bool


class Speller:
    """Finds a question's typos, and the other spellings of its words."""

    def __init__(self, lookup: KeywordLookup) -> None:
        self._lookup = lookup

    def check(self, question: str, scope: Scope, explained: Callable[[], Iterable[str]], trace: Trace) -> Spelling:
        """`explained` gives the terms that a glossary or a file's name has, which are right as they are."""
        question, english = unicodedata.normalize("NFC", question[:_READ_CHARS]), lexicon_of(ENGLISH)
        assert english
        words = {word.text: word for word in _words(question)}
        variants = [Expansion(word, others, is_spelling=True) for word in words if (others := _regional(word, english))]
        doubted = [word for word in words.values() if _is_doubted(word.text, english)]
        kept = {word for term in explained() for word in _LETTERS.findall(term)} if doubted else ()
        if not (doubted := [word for word in doubted if word.text not in kept][:_MOST_WORDS]):
            return Spelling(variants=tuple(variants))
        with trace.span("spelling") as span:
            corpus, corrections = _Corpus(self._lookup, scope), {}
            for word in doubted:
                variant = _variant(word.text, corpus)
                if corpus.has(word.text):
                    variants += [Expansion(word.text, (variant,), is_spelling=True)] if variant else []
                elif meant := variant or _meant(word, question, corpus, english):
                    corrections[word.text] = _cased(meant, word.text)
            # A trace outlasts the documents and the asker's right to them, so it names none of their words.
            span.note = f"words corrected: {len(corrections)}"
        return Spelling(corrections, tuple(variants))


class _Corpus:
    """The words of the documents in one scope."""

    def __init__(self, lookup: KeywordLookup, scope: Scope) -> None:
        self._lookup = lookup
        self._scope = scope
        self._texts: dict[frozenset[str], list[str]] = {}

    def has(self, word: str) -> bool:
        return any(word.lower() in _LETTERS.findall(text.lower()) for text in self.texts(analyzer.terms(word)))

    def words(self, terms: Iterable[str]) -> dict[str, str]:
        """The words with one of these terms in the passages that match best, as written, by their lower case."""
        wanted = set(terms)
        written = sorted({word for text in self.texts(wanted) for word in _LETTERS.findall(text)})
        # Lower case sorts last, so a word keeps its capital only if it always has one.
        return {word.lower(): word for word in written if not wanted.isdisjoint(analyzer.terms(word))}

    def texts(self, terms: Iterable[str]) -> list[str]:
        if (key := frozenset(terms)) not in self._texts:
            passages = self._lookup.passages(dict.fromkeys(key, 1.0), self._scope, _PASSAGES)
            self._texts[key] = [unicodedata.normalize("NFC", passage.chunk.searched) for passage in passages]
        return self._texts[key]


def _words(text: str) -> Iterator[_Word]:
    """Those that may have a typo. Quotations, codes, addresses, abbreviations and `iPhone` are meant as typed."""
    for token in _TOKEN.finditer(text):
        if token["quoted"] or _CODE_OR_ADDRESS.search(token[0]):
            continue
        for match in _LETTERS.finditer(text, token.start(), token.end()):
            word, start = match[0], match.start()
            is_shouted = word.isupper() and len(word) > _SHORT + 1 and " " in text and text.isupper()
            if len(word) in _LETTERS_IN_A_WORD and (word[1:].islower() or is_shouted):
                opens = text[max(start - 2, 0) : start].strip() in ("", ".", "?", "!", ":")
                yield _Word(
                    word, start, word.istitle() and (not opens or bool(_REST_OF_A_NAME.match(text, match.end())))
                )


def _is_doubted(word: str, english: Lexicon) -> bool:
    """A common word costs no look-up, unless its other spelling is one that people write too."""
    zipf = english.zipf(word)
    if not COMMON <= zipf < _EVERYDAY:
        return zipf < COMMON
    return any(english.zipf(other) and other.casefold() != word.casefold() for other in typos.other_spellings(word))


def _variant(word: str, corpus: _Corpus) -> str | None:
    """The same word with its umlauts written the other way, if a document has it so."""
    others = typos.other_spellings(word)
    found = corpus.words(term for other in others for term in analyzer.terms(other)) if others else {}
    return next((found[other] for other in others if other in found), None)


def _regional(word: str, english: Lexicon) -> tuple[str, ...]:
    """Its British or American spellings that people write about as often."""
    least = max(english.zipf(word) - _REGIONAL, 1.5)
    return tuple(other for other in typos.regional_spellings(word) if english.zipf(other) >= least)


def _meant(word: _Word, question: str, corpus: _Corpus, english: Lexicon) -> str | None:
    """The likeliest word of the documents, for one that they lack."""
    typed = word.text
    if (lexicon := lexicon_of(language_of(question))) is None:
        return None
    zipf = max(lexicon.zipf(typed), english.zipf(typed))
    if zipf >= COMMON or (word.is_name and zipf) or lexicon.is_word(typed):
        return None

    def likelihood(meant: str) -> float:
        return max(lexicon.zipf(meant), COMMON) - typos.unlikelihood(typed, meant)

    found = list(corpus.words(analyzer.terms(typed)).values())
    if not found:
        near = [other for other in lexicon.near(typed, 1 + (len(typed) >= _LONG)) if _may_mean(typed, other, lexicon)]
        guesses = sorted(near, key=likelihood, reverse=True)[:_MOST_GUESSES]
        found = [written for guess in guesses if (written := _as_written(guess, corpus))]
        slips = {other for other in guesses if typos.unlikelihood(typed, other) <= typos.SLIP}
        if slips and slips.isdisjoint(map(str.lower, found)):
            # "comuter" is "commuter", also where the documents have only "computer".
            return None
        if not zipf and len(typed) > _SHORT:
            # The company's own words, which no lexicon has.
            edited = {
                other for form in {typed, *typos.other_spellings(typed)[:1]} for other in typos.one_edit_from(form)
            }
            terms = set(analyzer.terms(" ".join(edited))).difference(analyzer.terms(" ".join(guesses)))
            found += corpus.words(terms).values()
    found = [meant for meant in found if _may_mean(typed, meant, lexicon) and _may_name(word, meant)]
    if len(set(found)) < 2:
        return next(iter(found), None)
    context = set(analyzer.terms(" ".join(corpus.texts(analyzer.terms(question.replace(typed, ""))))))
    return max(found, key=lambda m: likelihood(m) + _IN_CONTEXT * (not context.isdisjoint(analyzer.terms(m))))


def _as_written(guess: str, corpus: _Corpus) -> str | None:
    """The guess, if the documents have it in some form. The index has no stop words, and they give nothing away."""
    if not (terms := analyzer.terms(guess)):
        return guess
    forms = corpus.words(terms)
    return forms.get(guess, guess) if forms else None


def _may_mean(typed: str, meant: str, lexicon: Lexicon) -> bool:
    """The less that is known of either word, the smaller the mistake has to be."""
    edits, unlikelihood = typos.edits(typed, meant), typos.unlikelihood(typed, meant)
    is_slip, is_common = unlikelihood <= typos.SLIP, lexicon.zipf(meant) >= COMMON
    if zipf := lexicon.zipf(typed):
        rarer = lexicon.zipf(meant) - zipf
        if not edits or is_slip or analyzer.terms(typed) == analyzer.terms(meant):
            return not edits or ((edits == 1 or is_slip) and rarer >= (_RARER if len(typed) > _SHORT else _FAR_RARER))
        if edits > 1 or len(typed) <= _SHORT:
            return False
        if len(typed) < _LONG - 1 and unlikelihood != typos.VOWEL:
            return unlikelihood == typos.OMISSION and rarer >= _FAR_RARER
        # Without this, "statins" would be taken for "stations".
        needed = _RARER if zipf < _OBSCURE or unlikelihood == typos.VOWEL else _MUCH_RARER
        return unlikelihood <= typos.OTHER and rarer >= needed
    if is_slip:
        return True
    if not is_common:
        # Rare words that differ in one letter, such as two surnames or two drugs, are as a rule different things.
        return edits == 1 and len(typed) > _SHORT and len(typed) != len(meant)
    if len(typed) <= _SHORT:
        return unlikelihood == typos.OMISSION and len(typed) == _SHORT
    return edits == 1 or (edits == 2 and len(typed) >= _LONG and unlikelihood <= typos.OMISSION + typos.OTHER)


def _may_name(word: _Word, meant: str) -> bool:
    """A name becomes only a name that starts and ends alike: Plannr is no planner, and Zephyra is not Zephyr."""
    if not word.is_name or typos.unlikelihood(word.text, meant) <= typos.SLIP:
        return True
    ends_alike = meant[0] == word.text[0] and meant[-1].lower() == word.text[-1]
    return ends_alike and len(word.text) > _SHORT and typos.edits(word.text, meant) == 1


def _cased(meant: str, typed: str) -> str:
    return meant.upper() if typed.isupper() else meant.capitalize() if typed.istitle() else meant.lower()
