"""How well tables are read from PDFs: F1 on the ICDAR 2013 table competition's documents.

Each cell that holds text is paired with the next such cell to its right and below it. The pairs' texts are compared
without case or white space, and F1 is averaged over the documents.

    python benchmarks/tables.py DATA_FOLDER [--quick]
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import mean

from citewell.core.blocks import Block, Cell
from citewell.ingest.parsers import pdf

Pairs = Counter[tuple[str, str, str]]


def neighbours(tables: Iterable[Sequence[Cell]]) -> Pairs:
    pairs: Pairs = Counter()
    for cells in tables:
        lines = defaultdict(list)
        for cell in sorted((cell for cell in cells if cell.text.strip()), key=lambda cell: (cell.row, cell.col)):
            for row in range(cell.row, cell.row + cell.row_span):
                lines["right", row].append(cell)
            for col in range(cell.col, cell.col + cell.col_span):
                lines["below", col].append(cell)
        found = {
            (direction, *pair)
            for (direction, _), line in lines.items()
            for pair in pairwise(sorted(line, key=lambda cell: cell.col if direction == "right" else cell.row))
        }
        pairs.update((direction, plain(one), plain(other)) for direction, one, other in found)
    return pairs


def plain(cell: Cell) -> str:
    return "".join(cell.text.split()).casefold()


def printed(table: Block) -> list[Cell]:
    """Without the headings that a continued table takes over from an earlier page."""
    return [cell for cell in table.cells if table.lines[cell.row].box]


def f1(found: Pairs, expected: Pairs) -> float:
    return 2 * (found & expected).total() / (found.total() + expected.total())


def labelled_tables(folder: Path) -> dict[str, list[list[Cell]]]:
    tables = defaultdict(list)
    for line in (folder / "tables.jsonl").read_text(encoding="utf-8").splitlines():
        table = json.loads(line)
        tables[table["doc"]].append([Cell(**cell) for cell in table["cells"]])
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds icdar2013-tables")
    parser.add_argument("--quick", action="store_true", help="read as a quick build does, without the layout model")
    arguments = parser.parse_args()
    folder = arguments.data / "icdar2013-tables"
    scores, pages, modelled, started = [], 0, 0, time.process_time()
    for name, tables in labelled_tables(folder).items():
        path = folder / "docs" / name
        drafts = list(pdf.read_pages(path, 1, thorough=not arguments.quick))
        found = [printed(block) for block in pdf.assemble(path, drafts).blocks if block.kind == "table"]
        scores.append(f1(neighbours(found), neighbours(tables)))
        pages += len(drafts)
        modelled += sum(draft.modelled for draft in drafts)
        print(f"{name}  F1 {scores[-1]:.3f}  tables {len(found)} of {len(tables)}")
    print(f"F1 {mean(scores):.3f} over {len(scores)} documents")
    print(f"{1000 * (time.process_time() - started) / pages:.0f} CPU ms a page; layout model on {modelled} of {pages}")


if __name__ == "__main__":
    main()
