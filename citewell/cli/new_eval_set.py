"""Writing a new question set from what the data folder holds."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import islice
from pathlib import Path, PurePath

from citewell.client import Client
from citewell.core.documents import Document, Version
from citewell.core.errors import InvalidInput
from citewell.core.principal import fold
from citewell.core.runs import Json
from citewell.eval.set_builder import from_case, from_document, from_trace
from citewell.eval.sets import DOCS, GLOSSARY, QUESTIONS, EvalQuestion, as_lines


def write_set(client: Client, folder: Path, collection: str | None, per_document: int, past: int) -> dict[str, int]:
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        raise InvalidInput(f"{folder} is not an empty folder.", "Name a new folder.")
    current = [(document, version) for document in client.documents(collection) if (version := _in_force(document))]
    if not current:
        raise InvalidInput("There are no documents to start from.", "Add some with `citewell add PATH`.")
    # The copies carry no readers, so only their owner may open the folder.
    folder.mkdir(parents=True, exist_ok=True)
    (folder / DOCS).mkdir(mode=0o700)
    names: dict[str, str] = {}
    questions: list[EvalQuestion] = []
    for document, version in sorted(current, key=lambda pair: pair[0].key):
        name = names[document.id] = _unused(folder / DOCS, version.filename)
        (folder / DOCS / name).write_bytes(client.original(document.id, version.version))
        questions += from_document(name, document.title, client.blocks(document.id, version.version), per_document)
    questions += islice(_asked(client, names), past)
    copied = {fold(document.collection) for document, _ in current}
    questions += (
        from_case(case)
        for case in client.cases()
        if not case.path and copied.issuperset(case.collections) and names.keys() >= set(case.documents)
    )
    for name, text in ((QUESTIONS, as_lines(questions)), (GLOSSARY, client.call(Json, "GET", "glossary")["text"])):
        (folder / name).touch(mode=0o600)
        (folder / name).write_text(text, encoding="utf-8")
    return {"documents": len(names), "questions": len(questions)}


def _in_force(document: Document) -> Version | None:
    begun = [v for v in document.versions if v.status == "ready" and (v.effective_from or date.min) <= date.today()]
    latest = max(begun, key=lambda version: (version.effective_from or date.min, version.version), default=None)
    return latest if latest and (latest.effective_to or date.max) > date.today() else None


def _unused(folder: Path, filename: str) -> str:
    """Anyone who uploads chooses a file's name, so it is made safe as a path."""
    safe = PurePath(re.sub(r"[^\w .()-]", "_", filename).lstrip(". ")[-60:] or "document")
    name, number = safe.name, 1
    while (folder / name).exists():
        number += 1
        name = f"{safe.stem}-{number}{safe.suffix}"
    return name


def _asked(client: Client, names: dict[str, str]) -> Iterator[EvalQuestion]:
    seen: set[str] = set()
    for trace in map(client.trace, client.trace_ids()):
        if trace.question.casefold() not in seen and any(span.stage == "answered" for span in trace.spans):
            seen.add(trace.question.casefold())
            yield from_trace(trace, names)
