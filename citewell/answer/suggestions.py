"""Questions to start with, in the words of documents that the asker may read. No model is asked."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from citewell.access.policy import PERSONAL
from citewell.core.chunks import Passage
from citewell.core.principal import Principal, labels
from citewell.core.query import Scope
from citewell.language.instructions import is_instruction
from citewell.language.language import is_korean
from citewell.store.catalog import Catalog

_MOST, _DOCUMENTS_READ, _CHUNKS_READ, _LONGEST = 4, 8, 40, 110
_NUMBERING = re.compile(
    r"(?i)^(?:(?:part|item|chapter|section|article)\s+)?[\d.]*\d[a-c]?[.):]?\s+|^제\s?\d+\s?[장조절]\s*"
)
_A_NAME = re.compile(r"[^\W\d]{2}[^.:;!?/|*]{0,45}")
_OF_ANY_TEXT = re.compile(
    r"(?i)abstract|introduction|overview|summary|background|conclusions?|(?:table of )?contents|references|notes"
    r"|들어가며|나가며|개요|서론|결론|요약|목차"
)
_A_PLURAL = re.compile(r"[^\W\dsui]s(?: (?:of|per|in|for|by) |$)")
_FORMS = {
    "changes": ("What changed in {title}?", "{title}에서 무엇이 바뀌었나요?"),
    "cell": ("What is the {column} for {label}?", "{label}의 {column} 알려 주세요."),
    "cells": ("What are the {column} for {label}?", "{label}의 {column} 알려 주세요."),
    # Korean is matched by its words, and a title's would outweigh a heading's.
    "section": ("What does {title} say about {heading}?", "{heading}에 대해 알려 주세요."),
    "summary": ("Summarise {title}", "{title} 요약해 주세요."),
}


class Suggestions:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def of(self, principal: Principal, scope: Scope) -> list[str]:
        """From the newest documents: one from each before a second from any."""
        names_a_person = scope.collections and all(name.startswith(PERSONAL) for name in scope.collections)
        if scope.documents is None and not names_a_person:
            # An admin may read what colleagues keep to themselves, but is not shown it unasked.
            scope = replace(scope, readers=labels(principal))
        with self._catalog.read() as tx:
            revised = tx.passages.documents_in(scope, 1, revised=True)
            titles = revised | tx.passages.documents_in(scope, _DOCUMENTS_READ)
            openings = {at: tx.passages.of_version(scope, at, None, range(_CHUNKS_READ)) for at in titles}
        each = [
            chain(
                [_worded("changes", title=titles[at])] * (at in revised),
                _asked_there(passages),
                _of_cells(passages),
                _of_sections(passages),
            )
            for at, passages in openings.items()
        ]
        in_turn = filter(None, chain.from_iterable(zip_longest(*each)))
        summaries = (
            _worded("summary", title=titles[at]) for at, passages in openings.items() if _has(passages, "sentence")
        )
        fit = (
            question
            for question in chain(in_turn, summaries)
            if len(question) <= _LONGEST and not is_instruction(question)
        )
        return list(dict.fromkeys(fit))[:_MOST]


def _asked_there(passages: Sequence[Passage]) -> Iterator[str]:
    """The headings of a FAQ."""
    headings = (heading for passage in passages for heading in passage.chunk.section[-1:])
    return (_NUMBERING.sub("", heading) for heading in headings if heading.endswith("?"))


def _of_sections(passages: Sequence[Passage]) -> Iterator[str]:
    for passage in passages:
        heading = _NUMBERING.sub("", "".join(passage.chunk.section[-1:]))
        # What a section with a table says is in its rows, which a question about the whole does not bring up.
        whole = [each for each in passages if each.chunk.section == passage.chunk.section]
        is_prose = _has(whole, "sentence") and not _has(whole, "row")
        is_a_subject = _A_NAME.fullmatch(heading) and not _OF_ANY_TEXT.fullmatch(heading)
        if is_prose and is_a_subject and heading.casefold() not in passage.title.casefold():
            yield _worded("section", title=passage.title, heading=_in_a_sentence(heading))


def _of_cells(passages: Sequence[Passage]) -> Iterator[str]:
    chunks = [passage.chunk for passage in passages if not passage.chunk.summarises]
    labelled = Counter(part.cells[0] for chunk in chunks for part in chunk.parts if part.kind == "row" and part.cells)
    for chunk in chunks:
        rows = [part.cells for part in chunk.parts if part.kind == "row" and part.cells]
        for label, *values in rows[:1]:
            for column, value in zip(chunk.columns[1:], values, strict=False):
                column = column.partition("(")[0].strip()
                is_named = _A_NAME.fullmatch(label) and _A_NAME.fullmatch(column)
                if labelled[label] == 1 and any(map(str.isdecimal, value)) and is_named:
                    form = "cells" if _A_PLURAL.search(column) else "cell"
                    yield _worded(form, column=_in_a_sentence(column), label=label)


def _has(passages: Sequence[Passage], kind: str) -> bool:
    return any(
        part.kind == kind for passage in passages if not passage.chunk.summarises for part in passage.chunk.parts
    )


def _in_a_sentence(heading: str) -> str:
    return heading[0].lower() + heading[1:] if heading[1:].islower() else heading


def _worded(form: str, **words: str) -> str:
    return _FORMS[form][is_korean(" ".join(words.values()))].format(**words)
