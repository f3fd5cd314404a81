"""A question set on disk: `questions.jsonl`, and the documents as a folder or as `corpus.jsonl`."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from citewell.core.errors import InvalidInput

QUESTIONS, CORPUS, DOCS = "questions.jsonl", "corpus.jsonl", "docs"
_HINT = "docs/evaluation.md describes a set's files."

Half = Literal["dev", "test"]
_Texts = Annotated[list[str], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)


class Gold(_Row):
    """A place that the answer needs."""

    doc: str
    page: int | None = Field(default=None, ge=1)
    text: str | None = None
    grade: float = Field(default=1, gt=0)


class Question(_Row):
    id: str
    question: str = Field(min_length=1)
    answers: _Texts | None = None
    """Any one is right. Empty for a question that has no answer, and None where only retrieval is judged."""
    answer_items: list[str] | None = None
    """The parts of an answer that are all required."""
    evidence: list[Gold] = []
    type: str | None = None
    as_of: str | None = None
    groups: _Texts | None = None
    """Asked by a member of these groups. Otherwise an admin asks."""
    forbidden: _Texts = []
    """Documents that the asker may not read, and that no stage may hold."""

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
            cause = f"{field}: {first['msg'].lower()}" if field else first["msg"]
            raise InvalidInput(f"{path}, line {number}: {cause}.", _HINT, "bad_set") from None


def digest(path: Path) -> str:
    """Of a file's bytes, or of a folder's names and bytes."""
    whole = hashlib.sha256()
    for file in sorted(found for found in (path, *path.rglob("*")) if found.is_file()):
        with file.open("rb") as stream:
            whole.update(bytes(file.relative_to(path)) + hashlib.file_digest(stream, "sha256").digest())
    return whole.hexdigest()[:16]
