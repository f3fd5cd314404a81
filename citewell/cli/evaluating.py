"""The commands that measure: `eval`, `compare`, `start-set` and `trace`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from citewell.cli.options import AsJson, AsUser, InCollection

if TYPE_CHECKING:
    from citewell.eval.comparing import Comparison
    from citewell.eval.results import Evaluation

MaxDrop = Annotated[
    float | None,
    Option(min=0, max=1, help="Exit with status 1 if a main measure falls by more than this, such as 0.02."),
]
Html = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Write a report with plots.")]


def evaluate(
    folder: Annotated[Path, Argument(metavar="SET_FOLDER", help="Holds questions.jsonl, and docs/ or corpus.jsonl.")],
    part: Annotated[Literal["dev", "test"] | None, Option(help="Ask one half: tune on dev, report on test.")] = None,
    sample: Annotated[int | None, Option(min=1, help="Ask only this many questions, the same each time.")] = None,
    answers: Annotated[bool, Option(help="Answer the questions, or only search.")] = True,
    out: Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Keep the run, to compare with.")] = None,
    html: Html = None,
    baseline: Annotated[Path | None, Option(metavar="FILE", help="An earlier run to compare with.")] = None,
    max_drop: MaxDrop = None,
    as_json: AsJson = False,
) -> None:
    """Score every stage on a set of questions with known evidence."""
    from citewell.cli import show_measures
    from citewell.cli.console import print_json
    from citewell.cli.loading import counting
    from citewell.core.errors import InvalidInput
    from citewell.core.records import dump
    from citewell.core.settings import load_settings
    from citewell.eval import comparing, running
    from citewell.eval.report import html_report
    from citewell.eval.results import read_evaluation

    if max_drop is not None and baseline is None:
        raise InvalidInput("--max-drop has nothing to compare with.", "Add --baseline FILE.")
    earlier = read_evaluation(baseline) if baseline else None
    for path in filter(None, (out, html)):
        path.parent.mkdir(parents=True, exist_ok=True)
    with counting() as progress:
        run = running.evaluate(folder, load_settings(), half=part, sample=sample, answers=answers, progress=progress)
    if out:
        out.write_text(json.dumps(dump(run), indent=1, ensure_ascii=False), encoding="utf-8")
    comparison = comparing.compare(earlier, run, max_drop or 0.0) if earlier else None
    if html:
        html.write_text(html_report(run, comparison), encoding="utf-8")
    if as_json:
        print_json(dump(run) | ({"comparison": dump(comparison)} if comparison else {}))
    else:
        show_measures.evaluation(run)
        show_measures.comparison(comparison, run) if comparison else None
    _exit(run, comparison, max_drop)


def compare(
    old: Annotated[Path, Argument(help="A run that `eval --out` wrote.")],
    new: Annotated[Path, Argument(help="A later one.")],
    html: Html = None,
    max_drop: MaxDrop = None,
    as_json: AsJson = False,
) -> None:
    """Compare two evaluations, question by question."""
    from citewell.cli import show_measures
    from citewell.cli.console import print_json
    from citewell.core.records import dump
    from citewell.eval import comparing
    from citewell.eval.report import html_report
    from citewell.eval.results import read_evaluation

    run = read_evaluation(new)
    comparison = comparing.compare(read_evaluation(old), run, max_drop or 0.0)
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(html_report(run, comparison), encoding="utf-8")
    print_json(dump(comparison)) if as_json else show_measures.comparison(comparison, run)
    _exit(run, comparison, max_drop)


def start_set(
    folder: Annotated[Path, Argument(metavar="SET_FOLDER", help="A new folder.")],
    per_document: Annotated[int, Option(min=0, help="How many questions to make from each document.")] = 3,
    past: Annotated[int, Option(min=0, help="How many of the latest questions that people asked to take.")] = 100,
    collection: InCollection = None,
    as_json: AsJson = False,
) -> None:
    """Start a question set from your documents and past questions."""
    from citewell.cli.connection import connect
    from citewell.cli.console import out, plain, print_json
    from citewell.cli.starting import write_set

    with connect() as client:
        counts = write_set(client, folder, collection, per_document, past)
    told = f"Wrote {counts['documents']} documents and {counts['questions']} questions to {folder}. Check them by hand."
    print_json(counts) if as_json else out.print(plain(told))


def trace(
    trace_id: Annotated[
        str | None, Argument(metavar="[ID]", help="A result's trace_id. By default, the latest.")
    ] = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Show each stage of one search or answer, with its scores and times."""
    from citewell.cli import show_measures
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.core.errors import NotFound
    from citewell.core.records import dump

    with connect(user) as client:
        trace_id = trace_id or next(client.trace_ids(), None)
        if trace_id is None:
            raise NotFound("Nothing has been asked yet.", "Run `citewell ask` or `citewell search` first.")
        found = client.trace(trace_id)
    print_json(dump(found)) if as_json else show_measures.trace(found)


def _exit(run: "Evaluation", comparison: "Comparison | None", max_drop: float | None) -> None:
    if "permissions" in run.lost_at or (comparison and comparison.regressions and max_drop is not None):
        raise Exit(1)
