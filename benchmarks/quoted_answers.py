"""Quoted answers on `squad2`: how often they hold the gold answer, and when they abstain.

The corpus is every second article, so that questions about the others have no answer in it. The questions come from
the set's test half, which thresholds were not chosen on.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path

from measuring import read_jsonl, report

from citewell.core.settings import load_settings
from citewell.eval.running import evaluate
from citewell.eval.sets import Question


def write_jsonl(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds squad2/")
    parser.add_argument("--sample", type=int, default=200, help="the most questions of each kind")
    arguments = parser.parse_args()
    paragraphs = read_jsonl(arguments.data / "squad2" / "corpus.jsonl")
    articles = sorted({row["title"] for row in paragraphs})[::2]
    corpus, kinds = {row["id"]: row for row in paragraphs if row["title"] in articles}, defaultdict(list)
    for row in read_jsonl(arguments.data / "squad2" / "questions.jsonl"):
        if Question(**row).half == "dev":
            continue
        if (row["evidence"][0]["doc"] if row["answers"] else row["written_for"]) in corpus:
            kinds["answerable" if row["answers"] else "near miss"].append(row)
        elif row["answers"]:
            kinds["off the corpus"].append(row | {"answers": [], "evidence": []})
    questions = [
        row | {"type": kind}
        for kind, rows in kinds.items()
        for row in random.Random(7).sample(rows, min(arguments.sample, len(rows)))
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_jsonl(Path(folder, "corpus.jsonl"), corpus.values())
        write_jsonl(Path(folder, "questions.jsonl"), questions)
        run = evaluate(Path(folder), load_settings(home=Path(folder, "home")))
    report(
        {
            kind: {name: vars(found) for name, found in measures.items() if name.startswith("answer.")}
            for kind, measures in run.by_type.items()
        }
    )


if __name__ == "__main__":
    main()
