"""Glossaries, which expand a query with other names for its terms."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import resources

from citewell.access.policy import require_admin
from citewell.core.edits import Expected, require_unchanged
from citewell.core.errors import InvalidInput, TooLarge
from citewell.core.limits import MAX_GLOSSARY_CHARS
from citewell.core.lines import one_line
from citewell.core.principal import Principal
from citewell.core.settings import OFF
from citewell.language.phrases import Phrase, key_of, phrases
from citewell.models.analyzer import terms
from citewell.store.catalog import Catalog

_LONGEST = 8
_ENDING = re.compile(r"(?<=\w\w)(?:s|[은는이가을를의에도와과로만]|에서|으로|에는|부터|까지|이?란)$")
"""A plural's or a Korean particle's."""
_COMMENT = re.compile(r"(?:^\s*#|\s#\s+(?![=;]|->)).*")
_BUILT_IN = resources.files("citewell.retrieval") / "glossaries"


@dataclass(frozen=True)
class GlossaryEntry:
    names: tuple[str, ...]
    sources: tuple[str, ...] = ()


@dataclass(frozen=True)
class Expansion:
    """What a glossary adds to one term of a question."""

    term: str
    synonyms: tuple[str, ...]
    sources: tuple[tuple[str, ...], ...] = ()
    """Each with its own other names."""
    documents: frozenset[str] | None = None
    """If set, it holds only for these."""
    is_spelling: bool = False
    """Whether the synonyms are only other spellings of an ordinary word."""


def glossed(text: str, expansions: Iterable[Expansion]) -> str:
    """The text with the question's own term after the first synonym of it, for models that know no glossary."""
    for found in expansions:
        if match := _synonym_in(text, found):
            text = f"{text[: match.end()]} ({found.term}){text[match.end() :]}"
    return text


def in_words_of(text: str, question: str, expansions: Iterable[Expansion]) -> str:
    """The question with the text's synonyms in place of its own terms."""
    for found in expansions:
        if match := _synonym_in(text, found):
            question = question.replace(found.term, match[0])
    return question


def _synonym_in(text: str, found: Expansion) -> re.Match[str] | None:
    """None too if the text has the term itself."""
    names = (name if name.isupper() else f"(?i:{name})" for name in map(re.escape, found.synonyms))
    if not found.synonyms or re.search(rf"\b{re.escape(found.term)}", text, re.IGNORECASE):
        return None
    return re.search(rf"\b(?:{'|'.join(names)})s?\b", text, re.ASCII)


class Glossary:
    """Finds a question's terms, and gives their synonyms and the figures that they are calculated from."""

    def __init__(self, entries: Iterable[GlossaryEntry]) -> None:
        self._entries: defaultdict[str, list[tuple[str, GlossaryEntry]]] = defaultdict(list)
        for entry in entries:
            for name in entry.names:
                self._entries[_singular(key_of(name))].append((name, entry))

    def expand(self, question: str) -> list[Expansion]:
        """The terms in the question. Of two that overlap, such as "margin" and "gross margin", the longer counts."""
        if not self._entries:
            return []
        taken: list[Phrase] = []
        found: dict[str, Expansion] = {}
        for phrase in sorted(phrases(question, _LONGEST), key=lambda phrase: (phrase.start - phrase.end, phrase.start)):
            written = question[phrase.start : phrase.end]
            bare = _ENDING.sub("", written)
            entries = self._named(written) or (self._named(bare) if bare != written else [])
            if entries and not any(phrase.start < other.end and other.start < phrase.end for other in taken):
                taken.append(phrase)
                names = (name for entry in entries for name in entry.names if terms(name) != terms(written))
                sources = (self.names(source) for entry in entries for source in entry.sources)
                found[phrase.key] = Expansion(written, tuple(dict.fromkeys(names)), tuple(dict.fromkeys(sources)))
        return list(found.values())

    def _named(self, written: str) -> list[GlossaryEntry]:
        return [entry for name, entry in self._entries.get(_singular(key_of(written)), ()) if _fits(name, written)]

    def names(self, term: str) -> tuple[str, ...]:
        """The term, and then its other names."""
        entries = self._entries.get(_singular(key_of(term)), ())
        return tuple(
            dict.fromkeys([term, *(name for _, entry in entries if not entry.sources for name in entry.names)])
        )


def parse_glossary(text: str) -> list[GlossaryEntry]:
    """Lines of `a = b = c`, which are names of one thing, and `a -> b; c`, where a comes from b and c."""
    entries = []
    for number, line in enumerate(text.splitlines(), 1):
        if line := _COMMENT.sub("", line).strip():
            names, _, sources = line.replace("=>", "->").replace("→", "->").partition("->")
            entry = GlossaryEntry(_listed(names, "="), _listed(sources, ";"))
            if not entry.names or len(entry.names) + len(entry.sources) < 2:
                raise InvalidInput(
                    f"Line {number} of the glossary does not explain a term: {line[:60]!r}.",
                    "Write `PTO = paid time off`, or `gross margin -> net sales; cost of sales`.",
                    "bad_glossary",
                )
            entries.append(entry)
    return entries


def built_in(names: str) -> list[GlossaryEntry]:
    """The entries of the glossaries that come with Citewell, named between commas."""
    files = {file.name.removesuffix(".txt"): file for file in _BUILT_IN.iterdir()}
    wanted = [name for name in map(str.strip, names.split(",")) if name not in ("", OFF)]
    if unknown := [name for name in wanted if name not in files]:
        raise InvalidInput(
            f"There is no glossary named {unknown[0]!r}.",
            f"Set CITEWELL_GLOSSARIES to none, or to some of: {', '.join(sorted(files))}.",
            "bad_setting",
        )
    return [entry for name in wanted for entry in parse_glossary(files[name].read_text(encoding="utf-8"))]


def _listed(text: str, separator: str) -> tuple[str, ...]:
    return tuple(one_line(name) for name in text.split(separator) if key_of(name))


def _singular(key: str) -> str:
    return key.removesuffix("s") if len(key) > 4 else key


def _fits(name: str, written: str) -> bool:
    """A short abbreviation has to be in capitals, or `IT` would be found in every "it"."""
    return not (name.isupper() and len(key_of(name)) <= 3) or written.isupper()


class TenantGlossary:
    """A tenant's own glossary, which admins edit and every question uses."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def get(self, principal: Principal) -> str:
        require_admin(principal, "read the glossary")
        with self._catalog.read() as tx:
            return tx.vocabulary.glossary(principal.tenant)

    def replace(self, principal: Principal, text: str, expected: Expected | None = None) -> None:
        require_admin(principal, "change the glossary")
        if len(text) > MAX_GLOSSARY_CHARS:
            raise TooLarge(f"The glossary has more than {MAX_GLOSSARY_CHARS:,} characters.", "Shorten it.")
        parse_glossary(text)
        with self._catalog.write() as tx:
            tx.accounts.ensure_tenant(principal.tenant)
            require_unchanged(expected, {"text": (before := tx.vocabulary.glossary(principal.tenant))})
            tx.vocabulary.set_glossary(principal.tenant, text)
            old, new = (set(filter(None, map(str.strip, each.splitlines()))) for each in (before, text))
            changed = f"lines added: {len(new - old)}, removed: {len(old - new)}"
            tx.audit.note(principal, "glossary", principal.tenant, "set", changed)
