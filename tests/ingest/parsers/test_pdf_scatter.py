"""Pages that no person would lay out still keep every word, in blocks that agree with themselves."""

import random
from collections import Counter

import pytest

from tests.ingest.parsers.pdf_samples import new_pdf, parse, write

CELLS = ["1,200", "(95)", "$", "%", "2024", "2025", "—", "Total", "net of tax", "Item", "•", "(1)", "At June 30,", "12"]
CELLS += ["a line that is long enough to be prose", "(in millions)", "Table 1", "Costs:"]


def scatter(page, chance):
    """Text and rules on a loose grid. Gives the text."""
    written, y = [], 120
    edges = sorted(chance.sample(range(40, 480, 20), chance.randint(2, 7)))
    filled, ruled = chance.uniform(0.3, 1), chance.random()
    shape = page.new_shape()
    for _ in range(chance.randint(2, 18)):
        pitch = chance.choice([7, 11, 12, 18, 30])
        for x, right in zip(edges, [*edges[1:], 560], strict=True):
            if chance.random() < filled:
                written.append(chance.choice(CELLS))
                size, font = chance.choice([(9, "helv"), (9, "helv"), (9, "hebo"), (6, "helv"), (9, "cour")])
                shape.insert_text((x + chance.choice([2, 2, 2, 15]), y), written[-1], fontsize=size, fontname=font)
            if chance.random() < ruled:
                shape.draw_rect((x, y - 9, right, y - 9 + pitch))
                shape.finish(width=0.4)
        y += pitch
    shape.commit()
    return " ".join(written)


def letters(text):
    return Counter(filter(str.isalnum, text))


@pytest.mark.parametrize(("thorough", "count"), [(False, 150), (True, 4)])
def test_scattered_text_is_all_kept_and_cells_never_overlap(tmp_path, thorough, count):
    chance = random.Random(7)
    document, *pages = new_pdf(count)
    written = [scatter(page, chance) for page in pages]
    for number, page in enumerate(pages, 1):
        write(page, 40, 90, f"Opening line {number * number}.")
        write(page, 40, 720, f"Closing line {number * number}.")
    parsed = parse(document, tmp_path, thorough=thorough)
    assert not parsed.warnings
    for number, text in enumerate(written, 1):
        assert not letters(text) - letters(" ".join(block.text for block in parsed.blocks if block.page == number))
    for block in parsed.blocks:
        assert all(0 <= line.start <= line.end <= len(block.text) for line in block.lines)
        taken = [
            (cell.row + down, cell.col + across)
            for cell in block.cells
            for down in range(cell.row_span)
            for across in range(cell.col_span)
        ]
        assert len(taken) == len(set(taken))
        assert all(cell.col_span > 0 and 0 < cell.row_span <= len(block.lines) - cell.row for cell in block.cells)
