"""Quoted answers on `squad2`: how often they hold the gold answer, and when they abstain.

Half of the articles are added, so that questions about the other half have no answer in the corpus.
"""

import argparse
import random
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from measuring import read_jsonl, report

from citewell import Citewell


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds squad2/")
    parser.add_argument("--sample", type=int, default=100, help="questions of each kind")
    arguments = parser.parse_args()
    articles, titles = defaultdict(list), {}
    for row in read_jsonl(arguments.data / "squad2" / "corpus.jsonl"):
        articles[row["title"]].append(row["text"])
        titles[row["id"]] = row["title"]
    added, kinds = sorted(articles)[::2], defaultdict(list)
    for question in read_jsonl(arguments.data / "squad2" / "questions.jsonl"):
        inside = titles[question["evidence"][0]["doc"] if question["answers"] else question["written_for"]] in added
        kinds[inside, bool(question["answers"])].append(question)

    with tempfile.TemporaryDirectory() as folder, Citewell(Path(folder, "home")) as kb:
        for title in added:
            path = Path(folder, f"{title}.txt")
            path.write_text("\n\n".join(articles[title]), encoding="utf-8")
            kb.add(path)
        answerable, off_corpus, near_misses = (
            [
                (question, kb.ask(question["question"]))
                for question in random.Random(7).sample(kinds[kind], arguments.sample)
            ]
            for kind in ((True, True), (False, True), (True, False))
        )

    def abstains(asked):
        return statistics.mean(answer.status == "abstained" for _, answer in asked)

    quotes = [(question, " ".join(cited.quote for cited in answer.citations)) for question, answer in answerable]
    report(
        {
            "questions_of_each_kind": arguments.sample,
            "holds_gold_answer": statistics.mean(any(gold in text for gold in q["answers"]) for q, text in quotes),
            "mean_characters": round(statistics.mean(len(text) for _, text in quotes if text)),
            "abstains_on_answerable": abstains(answerable),
            "abstains_off_corpus": abstains(off_corpus),
            "abstains_on_near_misses": abstains(near_misses),
        }
    )


if __name__ == "__main__":
    main()
