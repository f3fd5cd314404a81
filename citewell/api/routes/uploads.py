"""Routes that take files."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import StringConstraints

from citewell.api.bodies import RequestBody
from citewell.api.dependencies import (
    Caller,
    DocumentsDep,
    RunsDep,
    ScopedKey,
)
from citewell.core.dates import to_date
from citewell.core.documents import FileOutcome, Upload, UploadFields, UploadPreview
from citewell.core.errors import InvalidInput, OverLimit, Unavailable
from citewell.core.keys import Key
from citewell.core.principal import Principal

router = APIRouter(prefix="/v1/documents")


class _Fields(RequestBody):
    collection: str | None = None
    readers: list[str] | None = None
    default_readers: list[str] = []  # noqa: RUF012
    effective_from: str | None = None
    effective_to: str | None = None
    authority: int | None = None
    password: str | None = None
    origin: str | None = None


class OneFile(_Fields):
    file: UploadFile
    key: str | None = None
    keep_dates: bool = False


class SeveralFiles(_Fields):
    files: list[UploadFile]


class PreviewedFiles(RequestBody):
    """`sha256` may have a file's hash by its key, so that a renamed copy of a restricted file is known."""

    keys: list[str]
    sha256: dict[str, Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]] = {}  # noqa: RUF012
    collection: str | None = None
    default_readers: list[str] = []  # noqa: RUF012


@dataclass(frozen=True)
class Previews:
    files: list[UploadPreview]


@dataclass(frozen=True)
class Batch:
    files: list[FileOutcome]


@router.post("", status_code=202)
def upload(
    form: Annotated[OneFile, Form(media_type="multipart/form-data")],
    documents: DocumentsDep,
    runs: RunsDep,
    caller: Caller,
    by: ScopedKey,
) -> Upload:
    """Adds a file, or a new version under the same key. Its run succeeds when the full build is live."""
    return _accept(documents, runs, caller, by, form.file, form.key, form)


@router.post("/batch", status_code=202)
def upload_batch(
    form: Annotated[SeveralFiles, Form(media_type="multipart/form-data")],
    documents: DocumentsDep,
    runs: RunsDep,
    caller: Caller,
    by: ScopedKey,
) -> Batch:
    """Adds several files, each keyed by its name as sent. A refused file has an `error`, and stops no other."""
    outcomes: list[FileOutcome] = []
    for file in form.files:
        name = file.filename or ""
        try:
            if any(earlier.key == name and earlier.upload for earlier in outcomes):
                raise InvalidInput(f"The batch has two files named {name}.", "Send each with its folder in its name.")
            documents.uploads.require_room(caller.tenant)
            outcomes.append(
                FileOutcome(path=name, key=name, upload=_accept(documents, runs, caller, by, file, name, form))
            )
        except (InvalidInput, OverLimit, Unavailable) as error:
            outcomes.append(FileOutcome(path=name, key=name, error=error.problem()))
    return Batch(outcomes)


@router.post("/preview")
def preview_upload(body: PreviewedFiles, documents: DocumentsDep, caller: Caller) -> Previews:
    """Says for each key whether its file would be a new document or a version, and who would read it."""
    return Previews(documents.uploads.preview(caller, body.keys, body.collection, body.default_readers, body.sha256))


@router.post("/{document_id}/versions/{number}/retry", status_code=202)
def retry(
    document_id: str, number: int, documents: DocumentsDep, runs: RunsDep, caller: Caller, by: ScopedKey
) -> Upload:
    """Builds a failed or cancelled version again, from the stored file."""
    accepted = documents.library.retry(caller, document_id, number, by)
    runs.dispatch(accepted.run_id)
    return accepted


def _accept(
    documents: DocumentsDep,
    runs: RunsDep,
    caller: Principal,
    by: Key | None,
    file: UploadFile,
    key: str | None,
    form: _Fields,
) -> Upload:
    fields = UploadFields(
        key=key,
        collection=form.collection,
        readers=form.readers,
        effective_from=to_date(form.effective_from, "effective_from"),
        effective_to=to_date(form.effective_to, "effective_to"),
        authority=form.authority,
        origin=form.origin,
        keep_dates=form.keep_dates if isinstance(form, OneFile) else True,
    )
    accepted = documents.uploads.accept(
        caller,
        file.file,
        file.filename or "",
        fields,
        default_readers=form.default_readers,
        password=form.password,
        by=by,
    )
    runs.dispatch(accepted.run_id)
    return accepted
