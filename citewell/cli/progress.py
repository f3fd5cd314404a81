"""Following uploads to their end, with progress bars."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from rich import progress as bars

from citewell.cli import show
from citewell.cli.console import err, note, plain
from citewell.client import Client
from citewell.core.documents import FileOutcome
from citewell.core.errors import CitewellError
from citewell.core.runs import ENDED, Run, result_of

_FOLLOWED_AT_ONCE = 6


def follow(
    client: Client,
    uploads: Iterable[FileOutcome],
    total: int,
    *,
    uploaded: Callable[[list[FileOutcome]], None] | None = None,
) -> list[FileOutcome]:
    """Sends the files and waits for their runs. Errors and warnings are printed as they come."""
    with _display() as display:
        files = display.add_task("Sending", total=total, unit="files")
        outcomes = [_reported(outcome) for outcome in display.track(uploads, total, task_id=files)]
        if uploaded:
            uploaded(outcomes)
        pending = {at: outcome.upload for at, outcome in enumerate(outcomes) if outcome.upload}
        display.reset(files, description="Building", total=len(pending), unit="files")
        tasks: dict[int, bars.TaskID] = {}
        while pending:
            waiting = len(pending)
            for at in list(pending)[:_FOLLOWED_AT_ONCE]:
                run = client.run(pending[at].run_id)
                if at not in tasks:
                    tasks[at] = display.add_task("", unit="", visible=False)
                if run.status in ENDED:
                    outcomes[at] = _finished(client, outcomes[at], run)
                    del pending[at]
                    display.remove_task(tasks.pop(at))
                    display.advance(files)
                elif step := run.progress:
                    name = f"{plain(outcomes[at].key[-40:]).plain}: {step.stage}"
                    display.update(
                        tasks[at], description=name, completed=step.done, total=step.total, unit=step.unit, visible=True
                    )
            time.sleep(0.15 if len(pending) == waiting else 0)
    return outcomes


def follow_run(client: Client, run: Run) -> Run:
    with _display() as display:
        task = display.add_task(run.kind, total=None, unit="")
        while run.status not in ENDED:
            if step := run.progress:
                display.update(task, description=step.stage, completed=step.done, total=step.total, unit=step.unit)
            time.sleep(0.15)
            run = client.run(run.id)
    return run


@contextmanager
def counting() -> Iterator[Callable[[str, int, int], None]]:
    """One bar, and the function that tells it what is being done, how much of it is, and of how much."""
    with _display() as display:
        task = display.add_task("Starting", total=None, unit="")
        yield lambda what, done, total: display.update(task, description=what, completed=done, total=total or None)


def _display() -> bars.Progress:
    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn("{task.fields[unit]}", markup=False),
        bars.TimeElapsedColumn(),
        console=err,
        transient=True,
        disable=not err.is_terminal,
        redirect_stdout=False,
    )


def _finished(client: Client, outcome: FileOutcome, run: Run) -> FileOutcome:
    assert outcome.upload
    try:
        upload = outcome.upload.after(result_of(run))
        version = client.document(outcome.upload.document_id).versions[outcome.upload.version - 1]
    except CitewellError as error:
        return _reported(replace(outcome, error=error.problem()))
    show.warnings(f"{outcome.key}: ", version.warnings)
    return replace(outcome, upload=upload)


def _reported(outcome: FileOutcome) -> FileOutcome:
    if problem := outcome.error:
        named = outcome.path.rpartition("/")[2] in problem.detail
        note(f"error: {'' if named else outcome.path + ': '}{problem.detail} {problem.hint}", "red")
    return outcome
