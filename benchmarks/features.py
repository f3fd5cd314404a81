"""Times each feature through each way in, on a small and a large library, in CPU seconds of all processes involved.

The pages and questions are Python's manual and its FAQ. The CSV and the library's other documents are synthetic. A
scripted chat model quotes its first source, so that only Citewell's own cost is timed. Each way starts on its own copy
of the library, with empty caches.
"""

import argparse
import compileall
import multiprocessing
import re
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import psutil
from interfaces import WAYS
from measuring import serve

sys.path.append(str(Path(__file__).parent.parent))
from tests.chat_server import ChatServer


@dataclass(frozen=True)
class Size:
    pages: str
    csv_rows: int
    documents: int
    """Synthetic, of five passages each, in ten folders."""
    upload: str
    notes: int
    """Files of one paragraph, to sync."""


SIZES = {
    "small": Size("faq/general.html", 100, 10, "howto/sorting.html", 5),
    "large": Size("faq/*.html", 20_000, 10_000, "howto/regex.html", 50),
}
QUESTIONS = ["How stable is Python?", "Why is it called Python?", "How do I submit bug reports and patches for Python?"]
SUMS = [f"SELECT region, {function}(amount) FROM sales GROUP BY region" for function in ("sum", "avg", "max")]
FILTERS = [{}, {"sort": "key"}, {"search": "0004"}, {"folder": "team 3"}, {"reader": "group:sales"}]
# A feature is a method of the ways that offer it, and the argument of each call. A path is in the scratch folder.
FEATURES = {
    "search": ("search", QUESTIONS),
    "quoted answer": ("ask", [f"{question[:-1]} today?" for question in QUESTIONS]),
    "SQL": ("sql", SUMS),
    "report": ("report", ["What is Python good for? Are there any books on Python? Where is python.org located?"]),
    "list a page": ("browse", FILTERS),
    "list a page as a member": ("browse_as_member", [*FILTERS, {"in_force": False}]),
    "list all": ("list_all", [None]),
    "backup": ("backup", [Path("backup.zip")]),
    "upload": ("upload", [Path("upload.html")]),
    "sync": ("sync", [Path("notes")]),
    "sync, unchanged": ("sync", [Path("notes")]),
    "share a tenth": ("share", ["team 3"]),
    "move a tenth": ("move", ["team 3"]),
    "date a tenth": ("date", ["team 3"]),
    "delete a tenth": ("delete", ["team 3"]),
    "written answer": ("ask", QUESTIONS),
}
START, WRITTEN = "start-up", "written answer"


def fill(home, size, manual):
    """Makes the library, or else opens it once, so that no way has to migrate it."""
    from synthetic import add_documents

    from citewell import Citewell

    if home.exists():
        Citewell(home).close()
        return
    with tempfile.TemporaryDirectory() as scratch, Citewell(home) as kb:
        rows = (f"{n},region {n % 20},{n % 997}.25\n" for n in range(size.csv_rows))
        (sales := Path(scratch, "sales.csv")).write_text("id,region,amount\n" + "".join(rows))
        for file in (*sorted(manual.glob(size.pages)), sales):
            kb.add(file)
    add_documents(home, size.documents)
    with serve(home) as server:
        server.http.post("/v1/users", json={"name": "member", "groups": ["sales"]}).raise_for_status()


def write_inputs(folder, size, manual):
    shutil.copy(manual / size.upload, folder / "upload.html")
    paragraphs = (manual / "_sources/tutorial/classes.rst.txt").read_text(encoding="utf-8").split("\n\n")
    (folder / "notes").mkdir()
    for number, paragraph in enumerate([each for each in paragraphs if len(each) > 200][: size.notes]):
        (folder / "notes" / f"{number}.txt").write_text(paragraph, encoding="utf-8")


def scripted_reply(request):
    prompt = request["messages"][-1]["content"]
    if "<sentence n=" in prompt:
        return '{"verdicts": [], "sentences": []}'
    source, sentence = re.search(r'<document id="(\d+)".*?\n([A-Z][^\n#<]{30,300}?\.)\s', prompt, re.DOTALL).groups()
    return f"In short: {sentence} [{source}]"


def cpu_seconds(with_own):
    own = psutil.Process().cpu_times()
    children = (sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))
    return own.children_user + own.children_system + sum(children) + with_own * time.process_time()


def measure(way, folder, features, **settings):
    """Gives each call's CPU and wall-clock seconds, by feature."""

    def timed(call, *arguments):
        cpu, started = cpu_seconds(way.is_in_process), time.perf_counter()
        call(*arguments)
        wall = time.perf_counter() - started
        return cpu_seconds(way.is_in_process) - cpu, wall

    with ExitStack() as opened:
        session = way(folder / "home", opened, settings)
        times = {START: [timed(session.start)]} if hasattr(way, "start") else {}
        for feature in features:
            method, arguments = FEATURES[feature]
            given = [folder / each if isinstance(each, Path) else each for each in arguments[: way.most_calls]]
            times[feature] = [timed(getattr(session, method), each) for each in given]
    return times


def in_new_process(function, *arguments, **named):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **named).result()


def column(way, library, size, manual, wanted, model):
    offered = [name for name, (method, _) in FEATURES.items() if name in wanted and hasattr(way, method)]
    times = {}
    for features, settings in (
        ([name for name in offered if name != WRITTEN], {}),
        ([name for name in offered if name == WRITTEN], {"llm_url": model.url}),
    ):
        if features or (START in wanted and not settings):
            with tempfile.TemporaryDirectory() as scratch:
                shutil.copytree(library, Path(scratch, "home"))
                write_inputs(Path(scratch), size, manual)
                times = in_new_process(measure, way, Path(scratch), features, **settings) | times
    return times


def cell(seconds):
    """The first call, and after an arrow the mean of the others."""
    return " → ".join(f"{statistics.mean(part):.2f}" for part in (seconds[:1], seconds[1:]) if part)


def print_table(title, columns, clock):
    print(f"\n| {title} | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for feature in (START, *FEATURES):
        cells = [cell([call[clock] for call in times.get(feature, ())]) for times in columns.values()]
        if any(cells):
            print(f"| {feature} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manual", type=Path, default=Path("/usr/share/doc/python3/html"), help="Python's, as HTML")
    parser.add_argument("--keep", type=Path, help="a folder in which the libraries are kept between runs")
    for name, choices in {"size": SIZES, "way": WAYS, "feature": (START, *FEATURES)}.items():
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=list(choices))
    asked = parser.parse_args()
    if not (asked.manual / "faq").is_dir():
        parser.error("Install Debian's python3-doc, or give --manual.")
    # Otherwise, where Python may not write bytecode, each process would compile the package again.
    compileall.compile_dir(Path(find_spec("citewell").origin).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch, ChatServer() as model:
        model.script(scripted_reply)
        for name in asked.size:
            library, size = (asked.keep or Path(scratch)) / name, SIZES[name]
            in_new_process(fill, library, size, asked.manual)
            columns = {}
            for way in asked.way:
                columns[way] = column(WAYS[way], library, size, asked.manual, asked.feature, model)
                print(f"{name}, {way}: done", file=sys.stderr)
            print_table(f"CPU seconds, {name}", columns, 0)
            print_table(f"Seconds, {name}", columns, 1)


if __name__ == "__main__":
    main()
