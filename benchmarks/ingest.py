"""How time and memory grow with pages and rows, and the disk that text takes."""

import argparse
import csv
import tempfile
import time
from pathlib import Path

import pymupdf
from measuring import read_jsonl, report, serve, upload_abstracts

from citewell import Citewell


def pages_file(folder, count):
    document = pymupdf.open()
    for page in range(count):
        text = " ".join(f"Pump {page}-{n} in hall {page % 17} is inspected every {n + 2} weeks." for n in range(12))
        document.new_page().insert_textbox(pymupdf.Rect(72, 100, 520, 760), text, fontsize=11)
    document.save(folder / f"{count}.pdf")
    return folder / f"{count}.pdf"


def rows_file(folder, count):
    with (folder / f"{count}.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Order", "Region", "Units", "Amount (EUR)"])
        writer.writerows(
            [f"A{n}", ("North", "South", "East")[n % 3], n % 40, f"{n * 7 % 9973}.50"] for n in range(count)
        )
    return folder / f"{count}.csv"


def measure(path):
    """One file in a new server."""
    with tempfile.TemporaryDirectory() as home, serve(home) as server:
        cpu, started = server.cpu_seconds(), time.perf_counter()
        upload = server.upload(path)
        server.wait(upload, "searchable")
        figures = {"searchable_s": round(time.perf_counter() - started, 1)}
        server.wait(upload)
        figures |= {"ready_s": round(time.perf_counter() - started, 1), "cpu_s": round(server.cpu_seconds() - cpu, 1)}
        return figures | {"server_peak_mb": server.peak_mb, "peak_with_parsers_mb": server.peak_with_children_mb}


def disk(upload):
    """The data folder's megabytes for each megabyte of text in its blocks, once the server has stopped."""
    with tempfile.TemporaryDirectory() as home:
        with serve(home) as server:
            for each in upload(server):
                server.wait(each)
        used = {
            part: sum(path.stat().st_blocks * 512 for path in Path(home).glob(paths))
            for part, paths in (("catalog", "catalog.db*"), ("index", "index/**/*"), ("files", "files/**/*"))
        }
        with Citewell(home) as kb:
            text = sum(len(block.text.encode()) for each in kb.documents() for block in kb.blocks(each.id, 1))
    return {"text_mb": round(text / 1e6, 1)} | {part: round(size / text, 1) for part, size in used.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds financebench/ and scifact/")
    parser.add_argument("--only", choices=["pages", "rows", "markdown-disk", "pdf-disk"])
    arguments = parser.parse_args()
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for unit, make, counts in (("pages", pages_file, (200, 2_000)), ("rows", rows_file, (10_000, 100_000))):
            for count in counts if arguments.only in (None, unit) else ():
                figures[f"{count} generated {unit}"] = measure(make(Path(folder), count))
    if arguments.only == "markdown-disk":
        abstracts = read_jsonl(arguments.data / "scifact" / "corpus.jsonl")
        figures["MB for a MB of text"] = disk(lambda server: upload_abstracts(server, abstracts, "shared"))
    if arguments.only == "pdf-disk":
        reports = sorted((arguments.data / "financebench" / "docs").iterdir())
        figures["MB for a MB of text"] = disk(lambda server: [server.upload(path) for path in reports])
    report(figures)


if __name__ == "__main__":
    main()
