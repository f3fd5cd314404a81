"""Adding many files, in this process or through a server."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import IO, TYPE_CHECKING, Protocol

from citewell.access.names import checked_readers
from citewell.access.policy import default_collection
from citewell.connectors.folders import PlannedFile
from citewell.core.documents import Document, DocumentEdit, DocumentQuery, FileOutcome, Upload, UploadFields, Version
from citewell.core.errors import Forbidden, InvalidInput, unopened
from citewell.core.principal import EVERYONE, Principal

if TYPE_CHECKING:  # A command that sends files to a server has no use for the catalog, which is slow to import.
    from citewell.ingest.documents.library import Library
    from citewell.ingest.documents.uploads import Uploads

# Adding many files, here or through a server. One bad file does not stop the others.


class UploadTarget(Protocol):
    """Where files go, on behalf of one principal."""

    def upload_stream(self, stream: IO[bytes], filename: str, fields: UploadFields, password: str | None) -> Upload:
        """A new document that is given no readers is for everyone."""

    def documents(self, collection: str | None = None, key: str | None = None) -> Iterator[Document]: ...

    def default_collection(self) -> str: ...

    def share(self, document_id: str, readers: Sequence[str]) -> Document: ...

    def set_dates(self, document_id: str, version: int, dates: Mapping[str, date]) -> Version: ...

    def retry(self, document_id: str, version: int) -> Upload: ...

    def delete(self, document_id: str) -> Document: ...


@dataclass(frozen=True)
class BulkUploader:
    destination: UploadTarget
    password: str | None = None

    def add(self, files: Sequence[PlannedFile]) -> Iterator[FileOutcome]:
        """Uploads each file in turn, without waiting for its run."""
        keys = Counter((file.fields.collection, file.fields.key) for file in files)
        for file in files:
            outcome = FileOutcome(path=file.path, key=file.fields.key or file.filename)
            try:
                earlier = self._earlier(file) if keys[file.fields.collection, file.fields.key] > 1 else None
                with opened(file) as stream:
                    upload = earlier or self.destination.upload_stream(
                        stream, file.filename, file.fields, self.password
                    )
                if upload.dates_kept and file.own_dates:
                    self.destination.set_dates(upload.document_id, upload.version, file.own_dates)
                    upload = replace(upload, dates_kept=False)
            except (InvalidInput, Forbidden) as error:
                yield replace(outcome, error=error.problem())
            else:
                yield replace(outcome, upload=upload)

    def _earlier(self, file: PlannedFile) -> Upload | None:
        """The older version that this file already is. A folder may hold several, and be added more than once."""
        collection, digest = file.fields.collection or self.destination.default_collection(), sha256(file)
        for document in self.destination.documents(collection, file.fields.key):
            for version in document.versions[:-1]:
                if version.sha256 == digest and version.status != "withdrawn":
                    return self._apply(document, version, file)
        return None

    def _apply(self, document: Document, version: Version, file: PlannedFile) -> Upload:
        """Does for an older version what uploading the same bytes does for the newest."""
        fields = file.fields
        if dates := {name: day for name, day in file.own_dates.items() if day != getattr(version, name)}:
            self.destination.set_dates(document.id, version.version, dates)
        upload = Upload(document_id=document.id, version=version.version, run_id=version.run_id)
        if version.status in ("failed", "cancelled"):
            upload = self.destination.retry(document.id, version.version)
        if fields.readers is not None and checked_readers(fields.readers) != document.readers:
            self.destination.share(document.id, fields.readers)
        return upload


def opened(file: PlannedFile) -> IO[bytes]:
    try:
        return file.open()
    except OSError as error:
        raise unopened(file.path, error) from None


def sha256(file: PlannedFile) -> str:
    digest = hashlib.sha256()
    with opened(file) as stream:
        while piece := stream.read(1 << 20):
            digest.update(piece)
    return digest.hexdigest()


# The data folder that this process holds, as a destination for files.

_PAGE = 200


class LocalTarget:
    def __init__(self, uploads: "Uploads", library: "Library", principal: Principal) -> None:
        self._uploads = uploads
        self._library = library
        self._principal = principal

    def upload_stream(self, stream: IO[bytes], filename: str, fields: UploadFields, password: str | None) -> Upload:
        return self._uploads.accept(
            self._principal, stream, filename, fields, default_readers=[EVERYONE], password=password
        )

    def documents(self, collection: str | None = None, key: str | None = None) -> Iterator[Document]:
        after = ""
        while page := self._library.listed(
            self._principal, DocumentQuery(collection=collection, key=key), after=after, limit=_PAGE
        ):
            yield from page
            after = page[-1].id

    def default_collection(self) -> str:
        return default_collection(self._principal)

    def share(self, document_id: str, readers: Sequence[str]) -> Document:
        return self._library.change(self._principal, document_id, DocumentEdit(readers=readers))

    def set_dates(self, document_id: str, version: int, dates: Mapping[str, date]) -> Version:
        return self._library.set_dates(self._principal, document_id, version, dates)

    def retry(self, document_id: str, version: int) -> Upload:
        return self._library.retry(self._principal, document_id, version)

    def delete(self, document_id: str) -> Document:
        return self._library.delete(self._principal, document_id)
