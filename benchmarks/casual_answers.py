"""Questions as people type them, answered with no chat model.

Each line of the file has `corpus`, `history` (the user's earlier messages), `question` and `expected`, the phrases that
a right answer holds. It is empty if the documents have no answer. A right answer has at most 1,200 characters.
"""

import argparse
import json
import re
import statistics
import time
from collections import Counter, defaultdict
from dataclasses import astuple, fields
from pathlib import Path
from unittest.mock import patch

import numpy as np
from measuring import read_jsonl, report

from citewell import Citewell

LONGEST = 1_200


def holds(text, phrases):
    def letters(words):
        return re.sub(r"[\W_]+", "", re.sub(r"\[\d+\]", "", words).casefold())

    return all(letters(phrase) in letters(text) for phrase in phrases)


def grade(row, answer):
    if answer.status not in ("answered", "conflict"):
        return "withheld" if row["expected"] else "right"
    if not row["expected"]:
        return "wrong, and shown"
    return "right" if holds(answer.text, row["expected"]) and len(answer.text) <= LONGEST else "wrong, and shown"


def asked(kb, row, seen):
    conversation = None
    for message in [*row["history"], row["question"]]:
        seen.clear()
        started, answer = time.process_time(), kb.ask(message, conversation_id=conversation)
        conversation = answer.conversation_id
    return answer, time.process_time() - started


def recording(seen):
    """Notes each candidate's signals, and what would be shown of it."""
    from citewell.answer.extractive.passages import LONGEST as ROOM
    from citewell.answer.extractive.quotes import QuoteBuilder

    answer = QuoteBuilder.answer

    def noted(quoter, candidates):
        for each in (each for each in candidates if each.signals):
            seen.append((astuple(each.signals), " ".join(said.text for said in quoter.quote(each, ROOM).said)))
        return answer(quoter, candidates)

    return patch.object(QuoteBuilder, "answer", noted)


def fitted(examples):
    """A logistic regression with a light penalty on its weights, by Newton's method."""
    from citewell.answer.extractive.selection import Signals

    signals, labels = (np.array(column, float) for column in zip(*examples, strict=True))
    weights, penalty = np.zeros(signals.shape[1]), np.diag(signals.var(axis=0) + 0.01)
    for _ in range(25):
        chance = 1 / (1 + np.exp(-signals @ weights))
        curve = (signals.T * chance * (1 - chance)) @ signals + penalty
        weights += np.linalg.solve(curve, signals.T @ (labels - chance) - penalty @ weights)
    return {each.name: round(weight, 2) for each, weight in zip(fields(Signals), weights.tolist(), strict=True)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--home", action="append", required=True, metavar="CORPUS=FOLDER", help="a built data folder")
    parser.add_argument("--out", type=Path, help="where the answers are written, one a line")
    parser.add_argument("--fit", action="store_true", help="also work out the weights in extractive/selection.py")
    arguments, seen, examples, lines = parser.parse_args(), [], [], []
    grades, seconds = defaultdict(Counter), []
    if arguments.fit:
        recording(seen).start()
    for corpus, home in (given.split("=", 1) for given in arguments.home):
        with Citewell(home) as kb:
            for row in (row for row in read_jsonl(arguments.questions) if row["corpus"] == corpus):
                answer, spent = asked(kb, row, seen)
                seconds.append(spent)
                for name in ("all", corpus, row["type"]):
                    grades[name][grade(row, answer)] += 1
                examples += [(each, bool(row["expected"]) and holds(text, row["expected"])) for each, text in seen]
                lines.append(row | {"grade": grade(row, answer), "answer": answer.text, "candidates": list(seen)})
    if arguments.out:
        arguments.out.write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")
    weights = {"weights": fitted(examples)} if arguments.fit else {}
    report({**grades, "median CPU seconds": round(statistics.median(seconds), 2), **weights})


if __name__ == "__main__":
    main()
