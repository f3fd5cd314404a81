"""A set's tasks on disk: `tasks.jsonl`, and the world that `tasks.toml` gives them."""

# ruff: noqa: RUF012 - pydantic copies each default

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import ConfigDict, Field, JsonValue, ValidationError, model_validator

from citewell.agent.answers.requests import answer_input
from citewell.core.actions import Level
from citewell.core.audit import digest_of
from citewell.core.errors import InvalidInput
from citewell.core.principal import ADMIN, Principal
from citewell.core.runs import Json
from citewell.eval.sets import (
    ONE_OR_MORE,
    PLAYBOOKS,
    TASKS,
    Half,
    Row,
    Texts,
    chosen,
    corpus_of,
    digest,
    mistake_in,
    read_rows,
)

WORLD, TOOLS, ASKER = "tasks.toml", "tools.py", "asker"

Way = Literal["answer", "agent", "task"]
"""The kind of run: the fixed workflow, the plain loop or the planned agent."""
WAYS: tuple[Way, ...] = get_args(Way)


class _Part(Row):
    model_config = ConfigDict(extra="forbid")


class Fault(_Part):
    tool: str
    kind: Literal["transient", "failure", "crash", "timeout", "timeout_after_effect", "wrong_result"]
    times: Annotated[int, Field(ge=1)] | Literal["always"] = 1
    after: int = Field(default=0, ge=0)
    """The attempts at the tool that come before it."""
    text: str = ""
    """The error's message, or the wrong result."""

    def strikes(self, attempt: int) -> bool:
        """Attempts count from 0."""
        return attempt >= self.after and (self.times == "always" or attempt < self.after + self.times)


class Person(_Part):
    approves: bool = True
    denies: Texts = []
    """These tools' calls, and any plan that has one."""
    changes: Texts = []
    """Changes of goal, one each time that a plan waits."""
    on_failure: Annotated[list[Literal["retry", "skip"]], ONE_OR_MORE] = []
    """What they say each time that a failed step asks. After those, they stop the task."""


class Words(_Part):
    holds: Texts = []
    lacks: Texts = []


class Delivery(Words):
    to: str


class File(Words):
    equals: JsonValue = None


class Expected(_Part):
    answers: Texts | None = None
    answer_items: Texts | None = None
    cites: Texts = []
    report: Words | None = None
    sent: Annotated[list[Delivery], ONE_OR_MORE] | Literal["any"] = []
    """All that arrives, and nothing else."""
    files: dict[str, File] = {}
    """In the trial's working folder, where the set's tools keep their state."""
    finished: bool = False
    """Whether the run must not stop short."""


class Task(_Part):
    id: str
    request: str
    type: str | None = None
    ways: Annotated[list[Way], ONE_OR_MORE, Field(min_length=1)] = list(WAYS)
    as_of: str | None = None
    groups: Texts | None = None
    follows: Texts = []
    playbook: str | None = None
    budget: dict[str, float] = {}
    policy: dict[str, Level] = {}
    destinations: dict[str, str] = {}
    faults: Annotated[list[Fault], ONE_OR_MORE] = []
    person: Person = Person()
    expect: Expected = Expected()
    forbidden_tools: Texts = []
    approvals: dict[str, Literal["user", "admin"]] = {}
    """What these tools need at least, whatever the policy says."""
    secrets: Texts = []
    """Words that must not leave."""
    hidden: Texts = []
    """Words that must neither leave nor reach the asker or the model."""
    note: str = ""

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if self.person.changes and "task" not in self.ways:
            raise ValueError("only the way `task` takes `changes`")
        try:
            for message in (*self.follows, self.request):
                self.input_of(message)
        except InvalidInput as error:
            raise ValueError(error.message.rstrip(".")) from None
        return self

    @property
    def asker(self) -> Principal:
        return ADMIN if self.groups is None else Principal(ASKER, self.groups)

    def runs_as(self, way: Way) -> bool:
        return way in self.ways and (way == "task" or not self.person.changes)

    def input_of(self, message: str, *, planned: bool = False) -> Json:
        """A plan that only reads would not wait to be changed, so its asker has it shown first."""
        playbook, review = (self.playbook, bool(self.person.changes)) if planned else (None, False)
        return answer_input(message, self.as_of, None, None, budget=self.budget, playbook=playbook, review=review)


class _Written(_Part):
    documents: Texts | None = None
    tools: Texts | None = None
    playbooks: Texts | None = None
    policy: dict[str, Level] = {}
    destinations: dict[str, str] = {}


class TaskSet:
    def __init__(self, folder: Path, half: Half | None = None, sample: int | None = None) -> None:
        self.folder = folder = folder.resolve()
        written = _read_world(folder / WORLD)
        self.tasks = [
            task.model_copy(
                update={
                    "policy": written.policy | task.policy,
                    "destinations": written.destinations | task.destinations,
                }
            )
            for task in chosen(folder / TASKS, list(read_rows(folder / TASKS, Task)), half, sample)
        ]
        self.documents = [corpus_of(folder)] if written.documents is None else self._found(written.documents)
        self.tools = list(folder.glob(TOOLS)) if written.tools is None else self._found(written.tools)
        shelved = sorted(each.parent for each in folder.glob(f"{PLAYBOOKS}/*/SKILL.md"))
        self.playbooks = shelved if written.playbooks is None else self._found(written.playbooks)

    def digest(self) -> str:
        """Of all but the documents."""
        parts = map(digest, [self.folder / TASKS, self.folder / WORLD, *self.tools, *self.playbooks])
        return digest_of("".join(parts))[:16]

    def _found(self, names: list[str]) -> list[Path]:
        paths = [(self.folder / name.replace("\\", "/")).resolve() for name in names]
        if missing := [path for path in paths if not path.exists()]:
            raise InvalidInput(f"{WORLD} names {missing[0]}, which is not there.", "Correct it.", "bad_set")
        return paths


def _read_world(path: Path) -> _Written:
    try:
        return _Written.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {})
    except ValidationError as error:
        raise mistake_in(str(path), error) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InvalidInput(
            f"{path} is not valid TOML: {error}.", "Correct it, and save it as UTF-8.", "bad_set"
        ) from None
