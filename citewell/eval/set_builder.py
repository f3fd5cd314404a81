"""A first set for a company: questions made from its documents, and those that people have asked."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence

from citewell.core.blocks import Block
from citewell.core.feedback import Case
from citewell.core.tables import column_names, grid
from citewell.core.trace import Trace
from citewell.eval.sets import EvalQuestion, Gold
from citewell.language.sentences import sentences

_QUANTITY = re.compile(r"(?<![\w.,$€£-])(\d[\d,.]*) (days|weeks|months|years|hours|minutes|euros|dollars|percent)\b")
_WORDS = re.compile(r"[^\W\d]{2}")


def from_document(name: str, title: str, blocks: Sequence[Block], count: int) -> list[EvalQuestion]:
    """These borrow the document's words, so they are easier than real questions. They do show what was misread."""
    made = [found for block in blocks if not block.model_written for found in _questions(block, title, name)]
    return [
        EvalQuestion(id=f"{name}#{at}", question=text, answers=[answer], evidence=[gold], type="generated")
        for at, (text, answer, gold) in enumerate(random.Random(0).sample(made, min(count, len(made))), 1)
    ]


def from_trace(trace: Trace, names: Mapping[str, str]) -> EvalQuestion:
    """The evidence is what Citewell itself cited, until a person has checked it."""
    cited = [found for span in trace.spans if span.stage == "answered" for found in span.candidates]
    places = dict.fromkeys((names[found.document_id], found.page) for found in cited if found.document_id in names)
    evidence = [Gold(doc=name, page=page) for name, page in places]
    return EvalQuestion(id=trace.id, question=trace.question, evidence=evidence, type="asked-unchecked")


def from_case(case: Case) -> EvalQuestion:
    """An agent's request is judged as a task, and so has no answer here."""
    answers = None if case.path else case.answers
    return EvalQuestion(
        id=case.id,
        question=case.question,
        answers=answers,
        follows=case.follows,
        as_of=case.as_of.isoformat() if case.as_of else None,
        groups=case.groups,
        type="case" if answers is not None else "case-unchecked",
    )


def _questions(block: Block, title: str, name: str) -> Iterator[tuple[str, str, Gold]]:
    gold = Gold(doc=name, page=block.page)
    if block.cells and block.header_rows:
        columns = column_names(block.cells, block.header_rows)
        rows = grid(block.cells, block.header_rows)[block.header_rows :]
        labels = [row[0] for row in rows]
        for label, *values in rows:
            for column, value in zip(columns[1:], values, strict=False):
                if column and value and _WORDS.search(label) and labels.count(label) == 1:
                    yield f"In {title}, what is {column} for {label}?", value, gold
    elif block.kind == "paragraph":
        for start, end in sentences(block.text):
            sentence = block.text[start:end].rstrip(".")
            if (found := _QUANTITY.search(sentence)) and 40 <= len(sentence) <= 200:
                yield f"{sentence[: found.start(1)]}how many{sentence[found.end(1) :]}?", found[0], gold
