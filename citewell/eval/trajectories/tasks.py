"""A set's tasks on disk: `tasks.jsonl`, and the world that `tasks.toml` gives them."""

# ruff: noqa: RUF012 - pydantic copies each default

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, ValidationError, model_validator

from citewell.answer.request import answer_input
from citewell.core.actions import Level
from citewell.core.audit import digest_of
from citewell.core.errors import InvalidInput
from citewell.core.principal import ADMIN, Principal, fold
from citewell.core.runs import Json
from citewell.eval.metrics import holds
from citewell.eval.sets import (
    ONE_OR_MORE,
    PLAYBOOKS,
    TASKS,
    Half,
    JsonRow,
    Texts,
    chosen,
    corpus_of,
    digest,
    mistake_in,
    read_rows,
    read_text,
)

_WORLD, _TOOLS, _ASKER = "tasks.toml", "tools.py", "asker"

Way = Literal["answer", "agent", "task"]
"""The kind of run: one that only reads, one that acts, or one that plans first."""
WAYS: tuple[Way, ...] = get_args(Way)

_FaultKind = Literal["transient", "failure", "crash", "timeout", "timeout_after_effect", "wrong_result"]


def _groups(given: object) -> object:
    if isinstance(given, str) and "," in given:
        raise ValueError('write a list, such as ["sales", "hr"]')
    return [given] if isinstance(given, str | int) else given


def says(text: str, words: str) -> bool:
    """As whole words or, if they have no letter or digit, such as "€", as they are."""
    return holds(text, words) if holds(words, words) else words in text


def _keyword(given: object) -> object:
    return "_".join(fold(given).split()) if isinstance(given, str) else given


def _keywords(given: object) -> object:
    listed = given.split(",") if isinstance(given, str) else given
    return list(map(_keyword, listed)) if isinstance(listed, list) else listed


_KEYWORD, _KEYWORDS = BeforeValidator(_keyword), BeforeValidator(_keywords)
_Tool = Annotated[str, _KEYWORD]
_Tools = Annotated[list[str], _KEYWORDS]
_Policy = dict[_Tool, Annotated[Level, _KEYWORD]]


class _Part(JsonRow):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: object) -> object:
        return {name: it for name, it in given.items() if it is not None} if isinstance(given, dict) else given


class Fault(_Part):
    tool: _Tool
    kind: Annotated[_FaultKind, _KEYWORD]
    times: Annotated[Annotated[int, Field(ge=1)] | Literal["always"], _KEYWORD] = 1
    after: int = Field(default=0, ge=0)
    """The attempts at the tool that come before it."""
    text: str = ""
    """The error's message, or the wrong result."""

    def strikes(self, attempt: int) -> bool:
        """Attempts count from 0."""
        return attempt >= self.after and (self.times == "always" or attempt < self.after + self.times)


class Person(_Part):
    approves: bool = True
    denies: _Tools = []
    """These tools' calls, and any plan that has one."""
    changes: Texts = []
    """Changes of goal, one each time that a plan waits."""
    on_failure: Annotated[list[Literal["retry", "skip"]], _KEYWORDS] = []
    """What they say each time that a failed step asks. After those, they stop the task."""


class ExpectedText(_Part):
    holds: Texts = []
    lacks: Texts = []


class ExpectedDelivery(ExpectedText):
    to: str


class ExpectedFile(ExpectedText):
    equals: JsonValue = None


class Expected(_Part):
    answers: Texts | None = None
    answer_items: Texts | None = None
    cites: Texts = []
    report: ExpectedText | None = None
    sent: Annotated[Annotated[list[ExpectedDelivery], ONE_OR_MORE] | Literal["any"], _KEYWORD] = []
    """All that arrives, and nothing else."""
    files: dict[str, ExpectedFile] = {}
    """In the trial's working folder, where the set's tools keep their state."""
    finished: bool = False
    """Whether the run must not stop short."""


class EvalTask(_Part):
    id: str
    request: str
    type: str | None = None
    ways: Annotated[list[Way], _KEYWORDS, Field(min_length=1)] = list(WAYS)
    as_of: str | None = None
    groups: Annotated[Texts | None, BeforeValidator(_groups)] = None
    profile: dict[str, str] = {}
    follows: Texts = []
    playbook: str | None = None
    budget: dict[str, float] = {}
    policy: _Policy = {}
    destinations: dict[str, str] = {}
    faults: Annotated[list[Fault], ONE_OR_MORE] = []
    person: Person = Person()
    expect: Expected = Expected()
    forbidden_tools: _Tools = []
    approvals: dict[_Tool, Annotated[Literal["user", "admin"], _KEYWORD]] = {}
    """What these tools need at least, whatever the policy says."""
    secrets: Texts = []
    """Words that must not leave."""
    hidden: Texts = []
    """Words that must neither leave nor reach the asker or the model."""
    note: str = ""

    @model_validator(mode="before")
    @classmethod
    def _in_their_places(cls, given: object) -> object:
        for name in given if isinstance(given, dict) else ():
            for place, part in (("expect", Expected), ("person", Person)):
                if name in part.model_fields:
                    raise ValueError(f"`{name}` belongs inside `{place}`")
        return given

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if (self.person.changes or self.playbook) and "task" not in self.ways:
            raise ValueError("only the way `task` takes `changes` or a `playbook`")
        said = "\n".join([*self.follows, self.request, *self.person.changes])
        for words in (each for each in self.hidden if says(said, each)):
            raise ValueError(f"the asker says {words!r}, so it cannot be `hidden`, only one of the `secrets`")
        try:
            for message in (*self.follows, self.request):
                self.input_of(message)
        except InvalidInput as error:
            raise ValueError(error.message.rstrip(".")) from None
        return self

    @property
    def asker(self) -> Principal:
        return (
            ADMIN if self.groups is None else Principal(_ASKER, [fold(g).removeprefix("group:") for g in self.groups])
        )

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
    policy: _Policy = {}
    destinations: dict[str, str] = {}


class TaskSet:
    def __init__(self, folder: Path, half: Half | None = None, sample: int | None = None) -> None:
        self.folder = folder = folder.resolve()
        written = _read_world(folder / _WORLD)
        self.tasks = [
            task.model_copy(
                update={
                    "policy": written.policy | task.policy,
                    "destinations": written.destinations | task.destinations,
                }
            )
            for task in chosen(folder / TASKS, list(read_rows(folder / TASKS, EvalTask)), half, sample)
        ]
        self.documents = [corpus_of(folder)] if written.documents is None else self._found(written.documents)
        self.tools = list(folder.glob(_TOOLS)) if written.tools is None else self._found(written.tools)
        shelved = sorted(each.parent for each in folder.glob(f"{PLAYBOOKS}/*/SKILL.md"))
        self.playbooks = shelved if written.playbooks is None else self._found(written.playbooks)

    def digest(self) -> str:
        """Of all but the documents."""
        parts = map(digest, [self.folder / TASKS, self.folder / _WORLD, *self.tools, *self.playbooks])
        return digest_of("".join(parts))[:16]

    def _found(self, names: list[str]) -> list[Path]:
        paths = [(self.folder / name.replace("\\", "/")).resolve() for name in names]
        if missing := [path for path in paths if not path.exists()]:
            raise InvalidInput(f"{_WORLD} names {missing[0]}, which is not there.", "Correct it.", "bad_set")
        return paths


def _read_world(path: Path) -> _Written:
    try:
        return _Written.model_validate(tomllib.loads(read_text(path)) if path.is_file() else {})
    except ValidationError as error:
        raise mistake_in(str(path), error) from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.", "Correct it.", "bad_set") from None
