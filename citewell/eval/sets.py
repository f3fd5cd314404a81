"""A question set on disk: `questions.jsonl`, and the documents as a folder or as `corpus.jsonl`."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from citewell.core.errors import InvalidInput
from citewell.core.query import make_query

QUESTIONS, CORPUS, DOCS, GLOSSARY = "questions.jsonl", "corpus.jsonl", "docs", "glossary.txt"
_HINT = "docs/evaluation.md describes a set's files."

Half = Literal["dev", "test"]
_ONE_OR_MORE = BeforeValidator(lambda given: given if isinstance(given, list) else [] if given is None else [given])
_Texts = Annotated[list[Annotated[str, Field(min_length=1)]], _ONE_OR_MORE]


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _spelled_right(cls, given: object) -> object:
        """Fields of a set's own are ignored. One that is nearly ours would silently leave something unjudged."""
        if isinstance(given, dict):
            for name in given.keys() - cls.model_fields.keys():
                if meant := get_close_matches(name.lower(), cls.model_fields.keys() - given.keys(), cutoff=0.8):
                    raise ValueError(f"write {meant[0]!r}, not {name!r}")
        return given


class Gold(_Row):
    """A place that the answer needs."""

    doc: str
    page: int | None = Field(default=None, ge=1)
    text: str | None = None
    grade: float = Field(default=1, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: object) -> object:
        return {"doc": given} if isinstance(given, str | int) else given


class Question(_Row):
    id: str
    question: str
    answers: _Texts | None = None
    """Any one is right. Empty for a question that has no answer, and None where only retrieval is judged."""
    answer_items: _Texts | None = None
    """The parts of an answer that are all required."""
    evidence: Annotated[list[Gold], _ONE_OR_MORE] = []
    type: str | None = None
    as_of: str | None = None
    groups: _Texts | None = None
    """Asked by a member of these groups. Otherwise an admin asks."""
    follows: _Texts = []
    """Messages that are sent before it, in the same conversation."""
    forbidden: _Texts = []
    """Documents that the asker may not read, and that no stage may hold."""

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        """Checked on reading, since building the documents can take an hour."""
        if self.forbidden and self.groups is None:
            raise ValueError('`forbidden` needs `groups`, such as "groups": [], because an admin reads everything')
        try:
            for message in (*self.follows, self.question):
                make_query(message, self.as_of)
        except InvalidInput as error:
            raise ValueError(error.message.rstrip(".")) from None
        return self

    @property
    def accepted(self) -> list[str] | None:
        """The answers, or failing those their parts."""
        return self.answer_items if self.answers is None else self.answers

    @property
    def half(self) -> Half:
        return "test" if hashlib.sha256(self.id.encode()).digest()[0] % 2 else "dev"


class Record(_Row):
    id: str
    title: str | None = None
    text: str


R = TypeVar("R", bound=_Row)


def read_questions(folder: Path, half: Half | None = None, sample: int | None = None) -> list[Question]:
    questions = list(read_rows(folder / QUESTIONS, Question))
    if twice := [name for name, count in Counter(question.id for question in questions).items() if count > 1]:
        raise InvalidInput(f"{folder / QUESTIONS} uses the id {twice[0]!r} twice.", "Give each its own.", "bad_set")
    questions = [question for question in questions if half in (None, question.half)]
    if not questions:
        raise InvalidInput(f"{folder / QUESTIONS} has no questions{f' in its {half} part' if half else ''}.", _HINT)
    if sample and sample < len(questions):
        questions = [questions[at] for at in sorted(random.Random(0).sample(range(len(questions)), sample))]
    return questions


def as_lines(questions: Iterable[Question]) -> str:
    return "".join(f"{question.model_dump_json(exclude_defaults=True)}\n" for question in questions)


def corpus_of(folder: Path) -> Path:
    """`docs/`, `corpus.jsonl`, or else the set's only folder."""
    named = [path for path in (folder / DOCS, folder / CORPUS) if path.exists()]
    found = named[:1] or [path for path in folder.iterdir() if path.is_dir() and path.name[0] not in "._"]
    if len(found) != 1:
        raise InvalidInput(f"{folder} has neither {DOCS}/ nor {CORPUS}.", _HINT, "bad_set")
    return found[0]


def read_rows(path: Path, kind: type[R]) -> Iterator[R]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (FileNotFoundError, NotADirectoryError):
        raise InvalidInput(f"There is no {path}.", f"Name a set's folder. {_HINT}", "bad_set") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8.", "Save it as UTF-8.", "bad_set") from None
    for number, line in enumerate(lines, 1):
        try:
            yield from [kind.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            said = first["msg"].removeprefix("Value error, ")
            cause = f"{field}: {said[0].lower()}{said[1:]}" if field else said
            hint = "Write one whole JSON object on each line." if first["type"] == "json_invalid" else _HINT
            cause = cause.replace(" at line 1 column", " at column")
            raise InvalidInput(f"{path}, line {number}: {cause}.", hint, "bad_set") from None


def digest(path: Path) -> str:
    """Of a file's bytes, or of a folder's names and bytes."""
    whole = hashlib.sha256()
    for file in sorted(found for found in (path, *path.rglob("*")) if found.is_file()):
        with file.open("rb") as stream:
            whole.update(bytes(file.relative_to(path)) + hashlib.file_digest(stream, "sha256").digest())
    return whole.hexdigest()[:16]
