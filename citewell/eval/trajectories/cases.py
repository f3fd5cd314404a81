"""Live runs as a set's regression tasks."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from citewell.core.feedback import Case
from citewell.eval.set_builder import from_case
from citewell.eval.sets import QUESTIONS, TASKS, EvalQuestion, as_lines, read_rows, read_text
from citewell.eval.trajectories.tasks import EvalTask, Expected, Person


def tasks_from(cases: Iterable[Case]) -> Iterator[EvalTask]:
    """Nothing that the run did is taken to be right. It only has to finish, unless a person said no."""
    for case in cases:
        if path := case.path:
            yield EvalTask(
                id=case.id,
                request=case.question,
                type="case" if case.answers is not None else "case-unchecked",
                ways=[path.way],
                as_of=case.as_of.isoformat() if case.as_of else None,
                groups=case.groups,
                follows=case.follows,
                playbook=path.playbook if path.way == "task" else None,
                budget=path.budget,
                destinations=path.destinations,
                person=Person(denies=path.denied, changes=path.changes, on_failure=path.on_failure),
                expect=Expected(answers=case.answers, sent="any", finished=not path.denied),
                note="; ".join(filter(None, [case.note, *path.went])),
            )


def add_cases(folder: Path, cases: Sequence[Case]) -> dict[str, int]:
    """Gives how many were new. A row that is there already may have been edited, and stays."""
    return {
        "questions": _append(folder / QUESTIONS, [from_case(case) for case in cases if case.path is None]),
        "tasks": _append(folder / TASKS, list(tasks_from(cases))),
    }


def _append(path: Path, rows: Sequence[EvalQuestion] | Sequence[EvalTask]) -> int:
    known = {row.id for row in read_rows(path, type(rows[0]))} if rows and path.exists() else set()
    if new := {row.id: row for row in rows if row.id not in known}:
        path.touch(mode=0o600)
        # It may have been saved as UTF-16. A write that fails must not cost the rows that were there.
        draft = Path(shutil.copy(path, f"{path.resolve()}.part"))
        draft.write_text(f"{read_text(path).rstrip()}\n{as_lines(new.values())}".lstrip(), encoding="utf-8")
        draft.replace(path.resolve())
    return len(new)
