"""CPU for each reranked query on `financebench`, caches cold: Citewell and then the peer, on the same questions.

The peer is a Haystack hybrid pipeline, as a script that takes a set's folder and `--limit` and prints JSON.
"""

import argparse
import json
import statistics
import subprocess
from pathlib import Path

from measuring import read_jsonl, report, serve


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds financebench/")
    parser.add_argument("--home", type=Path, required=True, help="the data folder that serving.py --home filled")
    parser.add_argument("--limit", type=int, default=45, help="questions, evenly spaced")
    parser.add_argument("--peer", nargs="+", required=True, metavar="WORD", help="the command that runs the peer")
    arguments = parser.parse_args()
    folder, limit = arguments.data / "financebench", arguments.limit
    questions, costs = read_jsonl(folder / "questions.jsonl"), []
    with serve(arguments.home) as server:
        for text in ["Warm up.", *(questions[at * len(questions) // limit]["question"] for at in range(limit))]:
            before = server.cpu_seconds()
            server.http.post("/v1/search", json={"query": text}).raise_for_status()
            costs.append(server.cpu_seconds() - before)
    peer = json.loads(subprocess.check_output([*arguments.peer, folder, "--limit", str(limit)]))
    ours, theirs = statistics.median(costs[1:]), sum(stage["cpu_p50_s"] for stage in peer["stages"].values())
    figures = {"citewell_cpu_s": ours, "peer_cpu_s": theirs, "peer_over_citewell": theirs / ours}
    report({name: round(value, 2) for name, value in figures.items()} | {"peer": peer})


if __name__ == "__main__":
    main()
