"""Quoted answers on public sets: how often they hold the gold answer or cite a gold passage, and when they abstain.

For `squad2` the corpus is every second article, so that questions about the others have no answer in it. Each of
`mtrag-conversations`' last turns is asked after its history, as the OpenAI endpoint would have it.
"""

import argparse
import json
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from measuring import read_jsonl, report

from citewell.core.principal import ADMIN
from citewell.core.settings import load_settings
from citewell.eval.corpus import open_corpus
from citewell.eval.sets import EvalQuestion, corpus_of


def some(rows, most):
    return random.Random(7).sample(rows, min(most, len(rows)))


def opened(folder, home):
    return open_corpus(corpus_of(folder), "benchmark", load_settings(home=home), lambda *_: None)


def outcome(answer, golds, longest):
    text = answer.text.replace("**", "")
    if answer.status not in ("answered", "conflict"):
        return "abstains"
    return "holds the answer" if len(text) <= longest and any(gold in text for gold in golds) else "quotes, without it"


def squad2(data, most, home):
    paragraphs = read_jsonl(data / "squad2" / "corpus.jsonl")
    articles = sorted({row["title"] for row in paragraphs})[::2]
    corpus, kinds = {row["id"]: row for row in paragraphs if row["title"] in articles}, defaultdict(list)
    for row in (row for row in read_jsonl(data / "squad2" / "questions.jsonl") if EvalQuestion(**row).half != "dev"):
        if (row["evidence"][0]["doc"] if row["answers"] else row["written_for"]) in corpus:
            kinds["answerable" if row["answers"] else "near miss"].append(row)
        elif row["answers"]:
            kinds["off the corpus"].append(row | {"answers": []})
    (folder := home / "squad2").mkdir(parents=True, exist_ok=True)
    (folder / "corpus.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in corpus.values()), encoding="utf-8")
    with opened(folder, home) as built:
        for kind, rows in kinds.items():
            yield kind, Counter(outcome(built.kb.ask(r["question"]), r["answers"], 400) for r in some(rows, most))


def xquad(data, most, home):
    for folder in sorted((data / "xquad").iterdir()):
        with opened(folder, home) as built:
            rows = some(read_jsonl(folder / "questions.jsonl"), most)
            yield folder.name, Counter(outcome(built.kb.ask(row["question"]), row["answers"], 600) for row in rows)


def conversations(data, most, home):
    folder, kinds = data / "mtrag-conversations", defaultdict(list)
    for row in read_jsonl(folder / "questions.jsonl"):
        kinds[row["type"]].append(row)
    with opened(folder, home) as built:

        def result(row):
            earlier = [turn["text"] for turn in row["history"] if turn["role"] == "user"]
            conversation = (
                built.kb._services.questions.transcripts.conversation_of(ADMIN, earlier, "") if earlier else None
            )
            answer = built.kb.ask(row["question"], conversation_id=conversation)
            if answer.status not in ("answered", "conflict"):
                return "abstains"
            cited = {citation.source.key for citation in answer.citations}
            return "cites a gold passage" if cited & {place["doc"] for place in row["evidence"]} else "cites another"

        for kind, rows in kinds.items():
            yield kind, Counter(map(result, some(rows, most)))


def main():
    sets = {"squad2": squad2, "xquad": xquad, "mtrag-conversations": conversations}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=list(sets), choices=sets)
    parser.add_argument("--sample", type=int, default=100, help="the most questions of each kind")
    parser.add_argument("--home", type=Path, help="where the built documents are kept between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = arguments.home or Path(folder)
        report({name: dict(sets[name](arguments.data, arguments.sample, home)) for name in arguments.sets})


if __name__ == "__main__":
    main()
