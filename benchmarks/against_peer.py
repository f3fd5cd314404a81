"""Ingest and reranked search on `financebench`, in a new server and then in the peer, on the same files and questions.

The peer is a Haystack hybrid pipeline, as a script that takes a set's folder, `--limit` and `--cache`, and prints JSON.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measuring import percentile, read_jsonl, report, serve


def ingest(server, files):
    cpu, started = server.cpu_seconds(), time.perf_counter()
    uploads = [server.upload(path) for path in files]
    for upload in uploads:
        server.wait(upload, "searchable")
    searchable = time.perf_counter() - started
    for upload in uploads:
        server.wait(upload)
    return {
        "searchable_s": searchable,
        "ready_s": time.perf_counter() - started,
        "ingest_cpu_s": server.cpu_seconds() - cpu,
        "ingest_peak_mb": server.peak_with_children_mb,
    }


def search(server, questions):
    """Each question is new to the server. The peer's models are loaded before it is timed, and so are these."""
    costs = []
    for text in ["Warm up.", *questions]:
        before = server.cpu_seconds()
        server.http.post("/v1/search", json={"query": text}).raise_for_status()
        costs.append(server.cpu_seconds() - before)
    return {"search_cpu_s": statistics.median(costs[1:]), "search_mean_cpu_s": statistics.mean(costs[1:])}


def answer(server, questions):
    seconds = []
    for text in ["Warm up.", *questions]:
        started = time.perf_counter()
        server.http.post("/v1/answers", json={"question": text}).raise_for_status()
        seconds.append(time.perf_counter() - started)
    times = {f"answer_p{at}_s": percentile(seconds[1:], at) for at in (50, 95)}
    return times | {"answering_peak_mb": server.peak_with_children_mb}


def beside(ours, peer):
    theirs = {
        "searchable_s": sum(step["wall"] for step in peer["ingest_s"].values()),
        "ingest_cpu_s": sum(step["cpu"] for step in peer["ingest_s"].values()),
        "search_cpu_s": sum(stage["cpu_p50_s"] for stage in peer["stages"].values()),
    }
    return {"peer": rounded(theirs), "peer_over_citewell": rounded({at: theirs[at] / ours[at] for at in theirs})}


def rounded(figures):
    return {name: round(value, 2) for name, value in figures.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds financebench/")
    parser.add_argument("--only", default="*.pdf", metavar="PATTERN", help="the files to ingest")
    parser.add_argument("--home", type=Path, help="a new folder, in which Citewell's data is kept")
    parser.add_argument("--limit", type=int, default=45, help="questions, evenly spaced")
    parser.add_argument("--peer", nargs="+", metavar="WORD", help="the command that runs the peer")
    arguments = parser.parse_args()
    source, limit = arguments.data / "financebench", arguments.limit
    files, rows = sorted((source / "docs").glob(arguments.only)), read_jsonl(source / "questions.jsonl")
    questions = [rows[at * len(rows) // limit]["question"] for at in range(limit)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with serve(home := arguments.home or folder / "home") as server:
            ours = ingest(server, files) | search(server, questions)
        with serve(home) as server:
            ours |= answer(server, questions)
        figures = {"citewell": rounded(ours)}
        if arguments.peer:
            (folder / "docs").mkdir()
            for path in [*files, source / "questions.jsonl"]:
                shutil.copy(path, folder / path.relative_to(source))
            command = [*arguments.peer, folder, "--limit", str(limit), "--cache", folder / "cache"]
            figures |= beside(ours, json.loads(subprocess.check_output(command)))
    report(figures)


if __name__ == "__main__":
    main()
