"""Written answers from the chat model in the CITEWELL_LLM_* settings: what its drafts said, and what the checks did."""

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from measuring import report

from citewell import Principal
from citewell.core.settings import load_settings
from citewell.eval.corpus import open_corpus
from citewell.eval.sets import corpus_of, read_questions


def show(question, answer, calls):
    print(f"\n{question.question}  {question.accepted}", file=sys.stderr)
    for call in calls:
        print(f"  {call.prompt} {call.failure} {call.milliseconds / 1000:.0f} s: {call.draft!r}", file=sys.stderr)
        for verdict in (verdict for verdict in call.verdicts if not verdict.supported):
            print(f"    {verdict.reason}: {verdict.sentence} ({verdict.detail})", file=sys.stderr)
    print(f"  {answer.status}: {answer.text!r}", file=sys.stderr, flush=True)


def holds(question, text):
    return any(accepted.casefold() in text.casefold() for accepted in question.accepted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a question set's folder, such as examples")
    parser.add_argument("--sample", type=int)
    arguments = parser.parse_args()
    questions = [
        each
        for each in read_questions(arguments.set, None, arguments.sample)
        if each.accepted is not None and not each.follows
    ]
    counts, reasons, seconds = Counter(), Counter(), []
    with (
        tempfile.TemporaryDirectory() as home,
        open_corpus(corpus_of(arguments.set), "written", load_settings(home=home), lambda *_: None) as corpus,
    ):
        for question in questions:
            principal = None if question.groups is None else Principal("asker", question.groups)
            started = time.perf_counter()
            answer = corpus.kb.ask(question.question, as_of=question.as_of, principal=principal)
            seconds.append(time.perf_counter() - started)
            calls = corpus.kb.trace(answer.trace_id).drafts.calls
            show(question, answer, calls)
            kind = "answerable" if question.accepted else "unanswerable"
            counts.update(
                [kind, f"{kind}, {'written' if answer.model else 'quoted' if answer.citations else answer.status}"]
            )
            counts["answerable, holds the gold text"] += holds(question, answer.text)
            counts["answerable, first draft holds the gold text"] += bool(calls) and holds(question, calls[0].draft)
            counts.update(f"degraded: {fallback.code}" for fallback in answer.degraded)
            for call in calls:
                for verdict in call.verdicts:
                    outcome = verdict.reason or ("kept, citation repaired" if verdict.repaired else "kept")
                    reasons[f"{'rewrite' if call.prompt.startswith('rewrite') else 'draft'}: {outcome}"] += 1
    report(
        {
            "questions": dict(sorted(counts.items())),
            "sentences": dict(sorted(reasons.items())),
            "median seconds": round(statistics.median(seconds), 1),
        }
    )


if __name__ == "__main__":
    main()
