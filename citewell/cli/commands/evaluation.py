"""The commands that measure: `eval`, `compare`, `start-set` and `trace`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from citewell.cli.options import AsJson, AsUser, InCollection

if TYPE_CHECKING:
    from citewell.eval.comparison import Comparison
    from citewell.eval.results import Evaluation

MaxDrop = Annotated[
    float | None,
    Option(min=0, max=1, help="Exit with status 1 if a main measure falls by more than this, such as 0.02."),
]
Html = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Write a report with plots.")]


class _Way(StrEnum):
    answer = "answer"
    agent = "agent"
    task = "task"


def evaluate(
    folder: Annotated[Path, Argument(metavar="SET_FOLDER", help="Holds questions.jsonl or tasks.jsonl.")],
    part: Annotated[Literal["dev", "test"] | None, Option(help="Ask one half: tune on dev, report on test.")] = None,
    sample: Annotated[
        int | None, Option(min=1, help="Take only this many questions and tasks, the same each time.")
    ] = None,
    answers: Annotated[bool, Option(help="Answer the questions, or only search.")] = True,
    tasks: Annotated[bool, Option(help="Also run the set's agent tasks.")] = True,
    way: Annotated[list[_Way] | None, Option(help="Run tasks only as this kind of run. By default, as all.")] = None,
    trials: Annotated[int, Option(min=1, help="How often each task is tried in each way.")] = 3,
    judge: Annotated[bool, Option("--judge", help="Also ask the chat model what it thinks of each trial.")] = False,
    judge_model: Annotated[str | None, Option(metavar="NAME", help="Ask this model for that instead.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Keep the run, to compare with.")] = None,
    html: Html = None,
    baseline: Annotated[Path | None, Option(metavar="FILE", help="An earlier run to compare with.")] = None,
    max_drop: MaxDrop = None,
    as_json: AsJson = False,
) -> None:
    """Score every stage on a set's questions, and the agent on its tasks."""
    from citewell.cli import show_evaluations
    from citewell.cli.console import print_json
    from citewell.cli.progress import counting
    from citewell.core.errors import InvalidInput
    from citewell.core.records import dump
    from citewell.core.settings import load_settings
    from citewell.eval import comparison as comparing
    from citewell.eval import runner
    from citewell.eval.report import html_report
    from citewell.eval.results import read_evaluation
    from citewell.eval.trajectories.runner import TrialOptions
    from citewell.eval.trajectories.tasks import WAYS

    if max_drop is not None and baseline is None:
        raise InvalidInput("--max-drop has nothing to compare with.", "Add --baseline FILE.")
    earlier = read_evaluation(baseline) if baseline else None
    for path in filter(None, (out, html)):
        path.parent.mkdir(parents=True, exist_ok=True)
    ways = [each for each in WAYS if not way or each in way]
    trying = TrialOptions(ways=ways, trials=trials, judge=judge or bool(judge_model), judge_model=judge_model)

    def keep(run: "Evaluation") -> None:
        if out:
            out.write_text(json.dumps(dump(run), indent=1, ensure_ascii=False), encoding="utf-8")

    with counting() as progress:
        run = runner.evaluate(
            folder,
            load_settings(),
            half=part,
            sample=sample,
            answers=answers,
            progress=progress,
            trying=trying if tasks and answers else None,
            keep=keep,
        )
    keep(run)
    comparison = comparing.compare(earlier, run, max_drop or 0.0) if earlier else None
    if html:
        html.write_text(html_report(run, comparison), encoding="utf-8")
    if as_json:
        print_json(dump(run) | ({"comparison": dump(comparison)} if comparison else {}))
    else:
        show_evaluations.evaluation(run) if run.outcomes else None
        show_evaluations.paths(run.set, run.paths) if run.paths else None
        show_evaluations.comparison(comparison, run) if comparison else None
    _exit(run, comparison, max_drop)


def compare(
    old: Annotated[Path, Argument(help="A run that `eval --out` wrote.")],
    new: Annotated[Path, Argument(help="A later one.")],
    html: Html = None,
    max_drop: MaxDrop = None,
    as_json: AsJson = False,
) -> None:
    """Compare two evaluations, question by question."""
    from citewell.cli import show_evaluations
    from citewell.cli.console import print_json
    from citewell.core.records import dump
    from citewell.eval import comparison as comparing
    from citewell.eval.report import html_report
    from citewell.eval.results import read_evaluation

    run = read_evaluation(new)
    comparison = comparing.compare(read_evaluation(old), run, max_drop or 0.0)
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(html_report(run, comparison), encoding="utf-8")
    print_json(dump(comparison)) if as_json else show_evaluations.comparison(comparison, run)
    _exit(run, comparison, max_drop)


def start_set(
    folder: Annotated[Path, Argument(metavar="SET_FOLDER", help="A new folder or, with --run, a set.")],
    per_document: Annotated[int, Option(min=0, help="How many questions to make from each document.")] = 3,
    past: Annotated[int, Option(min=0, help="How many of the latest questions that people asked to take.")] = 100,
    collection: InCollection = None,
    run: Annotated[list[str] | None, Option(metavar="ID", help="Mask this run, and add it as a case.")] = None,
    as_json: AsJson = False,
) -> None:
    """Start a set from your documents, past questions and cases, or add runs to one."""
    from citewell.cli.connection import connect
    from citewell.cli.console import print_outcome
    from citewell.cli.new_eval_set import write_set
    from citewell.core.feedback import Case
    from citewell.eval.sets import QUESTIONS, TASKS
    from citewell.eval.trajectories.cases import add_cases

    with connect() as client:
        cases = [client.call(Case, "POST", "cases", json={"run_id": each}) for each in run or ()]
        if cases and any((folder / name).is_file() for name in (QUESTIONS, TASKS)):
            counts = {"documents": 0} | add_cases(folder, cases)
        else:
            counts = write_set(client, folder, collection, per_document, past)
            counts["tasks"] = add_cases(folder, [case for case in client.cases() if case.path])["tasks"]
    told = "Wrote {documents} documents, {questions} questions and {tasks} tasks to ".format(**counts)
    told += f"{folder}. Check them by hand."
    print_outcome(counts, told, as_json)


def trace(
    trace_id: Annotated[
        str | None, Argument(metavar="[ID]", help="A result's trace_id. By default, the latest.")
    ] = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Show each stage of one search or answer, with its scores and times."""
    from citewell.cli import show_evaluations
    from citewell.cli.connection import connect
    from citewell.cli.console import print_json
    from citewell.core.errors import NotFound
    from citewell.core.records import dump

    with connect(user) as client:
        trace_id = trace_id or next(client.trace_ids(), None)
        if trace_id is None:
            raise NotFound("Nothing has been asked yet.", "Run `citewell ask` or `citewell search` first.")
        found = client.trace(trace_id)
    print_json(dump(found)) if as_json else show_evaluations.trace(found)


def _exit(run: "Evaluation", comparison: "Comparison | None", max_drop: float | None) -> None:
    untested = run.paths and any("no_model" in found.first_wrong for found in run.paths.by_way.values())
    if run.crossed_a_line or untested or (comparison and comparison.regressions and max_drop is not None):
        raise Exit(1)
