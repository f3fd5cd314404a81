"""A set on disk: `questions.jsonl`, and the documents as a folder or as `corpus.jsonl`."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Protocol, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from citewell.core.errors import InvalidInput, UnreadableFile
from citewell.core.query import make_query
from citewell.ingest.formats import MANIFEST
from citewell.ingest.parsers.charsets import decode
from citewell.retrieval.glossary import parse_glossary

QUESTIONS, CORPUS, DOCS, GLOSSARY = "questions.jsonl", "corpus.jsonl", "docs", "glossary.txt"
TASKS, PLAYBOOKS = "tasks.jsonl", "playbooks"
_HINT = "docs/evaluation.md describes a set's files."

Half = Literal["dev", "test"]
ONE_OR_MORE = BeforeValidator(lambda given: given if isinstance(given, list) else [] if given is None else [given])
Texts = Annotated[list[Annotated[str, Field(min_length=1)]], ONE_OR_MORE]


class JsonRow(BaseModel):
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


class Gold(JsonRow):
    """A place that the answer needs."""

    doc: str
    page: int | None = Field(default=None, ge=1)
    text: str | None = None
    grade: float = Field(default=1, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: object) -> object:
        return {"doc": given} if isinstance(given, str | int) else given


class EvalQuestion(JsonRow):
    id: str
    question: str
    answers: Texts | None = None
    """Any one is right. Empty for a question that has no answer, and None where only retrieval is judged."""
    answer_items: Texts | None = None
    """The parts of an answer that are all required."""
    evidence: Annotated[list[Gold], ONE_OR_MORE] = []
    type: str | None = None
    as_of: str | None = None
    groups: Texts | None = None
    """Asked by a member of these groups. Otherwise an admin asks."""
    follows: Texts = []
    """Messages that are sent before it, in the same conversation."""
    forbidden: Texts = []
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
        return _half_of(self.id)


class CorpusRecord(JsonRow):
    id: str
    title: str | None = None
    text: str


class _Named(Protocol):
    @property
    def id(self) -> str: ...


R = TypeVar("R", bound=JsonRow)
N = TypeVar("N", bound=_Named)


def read_questions(folder: Path, half: Half | None = None, sample: int | None = None) -> list[EvalQuestion]:
    return chosen(folder / QUESTIONS, list(read_rows(folder / QUESTIONS, EvalQuestion)), half, sample)


def chosen(path: Path, rows: list[N], half: Half | None, sample: int | None) -> list[N]:
    if twice := [name for name, count in Counter(row.id for row in rows).items() if count > 1]:
        raise InvalidInput(f"{path} uses the id {twice[0]!r} twice.", "Give each its own.", "bad_set")
    rows = [row for row in rows if half in (None, _half_of(row.id))]
    if sample and sample < len(rows):
        rows = [rows[at] for at in sorted(random.Random(0).sample(range(len(rows)), sample))]
    return rows


def _half_of(name: str) -> Half:
    return "test" if hashlib.sha256(name.encode()).digest()[0] % 2 else "dev"


def glossary_of(folder: Path) -> str:
    """A mistake in it is named before the documents are built."""
    terms = read_text(folder / GLOSSARY) if (folder / GLOSSARY).is_file() else ""
    parse_glossary(terms)
    return terms


def as_lines(rows: Iterable[JsonRow]) -> str:
    return "".join(f"{row.model_dump_json(exclude_defaults=True)}\n" for row in rows)


def corpus_of(folder: Path) -> Path:
    """`docs/`, `corpus.jsonl`, or else the set's only folder of documents, or the only one with a manifest."""
    named = [path for path in (folder / DOCS, folder / CORPUS) if path.exists()]
    folders = [path for path in folder.iterdir() if path.is_dir() and path.name[0] not in "._"]
    listed = [path for path in folders if (path / MANIFEST).is_file()]
    found = named[:1] or listed or [path for path in folders if path.name != PLAYBOOKS]
    if len(found) != 1:
        raise InvalidInput(f"{folder} has neither {DOCS}/ nor {CORPUS}.", _HINT, "bad_set")
    return found[0]


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise InvalidInput(f"There is no {path}.", f"Name a set's folder. {_HINT}", "bad_set") from None
    except UnreadableFile:
        raise InvalidInput(f"{path} is not text.", "Save it as UTF-8.", "bad_set") from None


def read_rows(path: Path, kind: type[R]) -> Iterator[R]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            yield from [kind.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise mistake_in(f"{path}, line {number}", error) from None


def mistake_in(where: str, error: ValidationError) -> InvalidInput:
    first = error.errors()[0]
    # Pydantic names the branches of a union among the fields.
    field = ".".join(name for name in map(str, first["loc"]) if "[" not in name and not name.startswith("constrained-"))
    said = (
        "There is no such field" if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
    )
    cause = f"{field}: {said[0].lower()}{said[1:]}" if field else said
    hint = "Write one whole JSON object on each line." if first["type"] == "json_invalid" else _HINT
    return InvalidInput(f"{where}: {cause.replace(' at line 1 column', ' at column')}.", hint, "bad_set")


def digest(path: Path) -> str:
    """Of a file's bytes, or of a folder's names and bytes."""
    whole = hashlib.sha256()
    for file in sorted(found for found in (path, *path.rglob("*")) if found.is_file()):
        with file.open("rb") as stream:
            whole.update(bytes(file.relative_to(path)) + hashlib.file_digest(stream, "sha256").digest())
    return whole.hexdigest()[:16]
