"""`ask --docs`: files that are built in a data folder of their own, which the shared index never sees."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from citewell.cli.connection import connect
from citewell.cli.progress import follow
from citewell.client import Client
from citewell.connectors.folders import PlannedFile, plan
from citewell.connectors.uploader import BulkUploader, sha256
from citewell.core.documents import UploadFields
from citewell.core.errors import InvalidInput
from citewell.core.settings import load_settings
from citewell.ingest.formats import PARSER_VERSION
from citewell.models.analyzer import VERSION as ANALYZER_VERSION

FOLDER = "asked"


@contextmanager
def private_copy(paths: Sequence[Path], password: str | None) -> Iterator[tuple[Client, list[str]]]:
    """A client, and the ids of those of the files that could be read."""
    settings = load_settings()
    files = plan(paths, UploadFields())
    if not files:
        raise InvalidInput("There are no files to ask.", "Give --docs a file, or a folder that holds some.")
    embedder = f"{settings.embedding_model}{' by URL' * bool(settings.embedding_url)}"
    made_with = (embedder, PARSER_VERSION, ANALYZER_VERSION, settings.vision_llm_model or "")
    files = [
        file
        for _, versions in groupby(files, lambda f: f.fields.key)
        for file in _by_content(list(versions), made_with)
    ]
    with connect(models=True, settings=settings.apart(settings.home / FOLDER)) as client:
        outcomes = follow(client, BulkUploader(client, password).add(files), len(files))
        yield client, sorted({done.upload.document_id for done in outcomes if done.upload and not done.error})


def _by_content(versions: list[PlannedFile], made_with: tuple[str, ...]) -> list[PlannedFile]:
    """Puts a document in a collection named by its content: the same files are found again, and changed ones not."""
    digest = hashlib.sha256(repr((made_with, [file.fields for file in versions])).encode())
    for file in versions:
        with suppress(InvalidInput):  # Adding the file reports it.
            digest.update(sha256(file).encode())
    return [replace(file, fields=replace(file.fields, collection=digest.hexdigest()[:24])) for file in versions]
