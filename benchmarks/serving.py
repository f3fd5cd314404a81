"""Start-up, ingest cost, answer time and memory, with all of `financebench` in a real server."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import read_jsonl, report, serve


def timed(action):
    started = time.perf_counter()
    result = action()
    return time.perf_counter() - started, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds financebench/")
    parser.add_argument("--home", type=Path, help="keep the data folder here; ingest is measured only if it is new")
    arguments = parser.parse_args()
    folder = arguments.data / "financebench"
    questions = read_jsonl(folder / "questions.jsonl")
    command = [Path(sys.executable).with_name("citewell"), "--help"]
    figures = {"help_s": statistics.median(timed(lambda: subprocess.check_output(command))[0] for _ in range(9))}

    with tempfile.TemporaryDirectory() as scratch, serve(arguments.home or scratch) as server:
        if not server.http.get("/v1/documents").json()["documents"]:
            cpu, started = server.cpu_seconds(), time.perf_counter()
            uploads = [server.upload(path) for path in sorted((folder / "docs").iterdir())]
            for upload in uploads:
                server.wait(upload, "searchable")
            figures["all_searchable_s"] = time.perf_counter() - started
            for upload in uploads:
                server.wait(upload)
            figures |= {"ingest_s": time.perf_counter() - started, "ingest_cpu_s": server.cpu_seconds() - cpu}

        def post(path, **body):
            return server.http.post(path, json=body).raise_for_status().json()

        post("/v1/answers", question="Warm up.")
        cpu = server.cpu_seconds()
        seconds = [timed(lambda q=q: post("/v1/answers", question=q["question"]))[0] for q in questions]
        figures |= {
            "answer_p50_s": statistics.median(seconds),
            "answer_p95_s": statistics.quantiles(seconds, n=20)[-1],
            "answer_cpu_s": (server.cpu_seconds() - cpu) / len(questions),
            "questions": len(questions),
        }
        figures |= {"server_peak_mb": server.peak_mb, "peak_with_parsers_mb": server.peak_with_children_mb}
    report({name: round(value, 2) for name, value in figures.items()})


if __name__ == "__main__":
    main()
