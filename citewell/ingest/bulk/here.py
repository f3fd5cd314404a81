"""The data folder that this process holds, as a destination for files."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import IO

from citewell.access.policy import default_collection
from citewell.core.documents import Document, Listing, Upload, UploadFields, Version
from citewell.core.principal import EVERYONE, Principal
from citewell.ingest.keeping.library import Library
from citewell.ingest.keeping.uploads import Uploads

_PAGE = 200


class Here:
    def __init__(self, uploads: Uploads, library: Library, principal: Principal) -> None:
        self._uploads = uploads
        self._library = library
        self._principal = principal

    def upload(self, stream: IO[bytes], filename: str, fields: UploadFields, password: str | None) -> Upload:
        return self._uploads.accept(
            self._principal, stream, filename, fields, default_readers=[EVERYONE], password=password
        )

    def documents(self, collection: str | None = None, key: str | None = None) -> Iterator[Document]:
        after = ""
        while page := self._library.listed(
            self._principal, Listing(collection=collection, key=key), after=after, limit=_PAGE
        ):
            yield from page
            after = page[-1].id

    def default_collection(self) -> str:
        return default_collection(self._principal)

    def share(self, document_id: str, readers: Sequence[str]) -> Document:
        return self._library.change(self._principal, document_id, readers=readers)

    def set_dates(self, document_id: str, version: int, dates: Mapping[str, date]) -> Version:
        return self._library.set_dates(self._principal, document_id, version, dates)

    def retry(self, document_id: str, version: int) -> Upload:
        return self._library.retry(self._principal, document_id, version)

    def delete(self, document_id: str) -> Document:
        return self._library.delete(self._principal, document_id)
