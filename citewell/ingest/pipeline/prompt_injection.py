"""Warnings about sentences in a document that speak to a model."""

from collections.abc import Iterable, Iterator
from itertools import islice

from citewell.core.blocks import Block, ParseWarning
from citewell.language.instructions import is_instruction, may_hold_instructions
from citewell.language.sentences import sentences

MOST_WARNINGS = 5
_LONGEST_QUOTE = 160


def instruction_warnings(blocks: Iterable[Block]) -> list[ParseWarning]:
    return list(islice(_warnings(blocks), MOST_WARNINGS))


def _warnings(blocks: Iterable[Block]) -> Iterator[ParseWarning]:
    seen: set[str] = set()
    for block in blocks:
        # A table's caption stands outside its text.
        text = f"{block.text}\n{block.caption}" if block.cells else block.text
        for start, end in sentences(text) if may_hold_instructions(text) else ():
            if (sentence := text[start:end]) not in seen and is_instruction(sentence):
                seen.add(sentence)
                locator = next((line.locator for line in block.lines if line.start <= start < line.end), None)
                place = locator or block.locator or f"page {block.page}"
                quote = sentence if len(sentence) <= _LONGEST_QUOTE else f"{sentence[:_LONGEST_QUOTE]}…"
                message = f"A sentence reads like an instruction to an AI model ({place}): “{quote}”"
                yield ParseWarning("instructions", message, block.page)
