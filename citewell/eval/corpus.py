"""A set's documents in a data folder of their own, built once and kept for the next run."""

import hashlib
import html
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from citewell.app.api import Citewell
from citewell.core.documents import Document, Upload
from citewell.core.errors import CitewellError, InvalidInput
from citewell.core.settings import Settings
from citewell.eval.sets import CORPUS, CorpusRecord, Gold, digest, read_rows
from citewell.ingest.formats import PARSER_VERSION
from citewell.language.phrases import key_of
from citewell.models import analyzer
from citewell.models.analyzer import terms
from citewell.models.registry import Models

FOLDER = "evaluated"
_PARSED_SHARE = 0.7
"""The share of an evidence text's terms that must be on its page. Parsers differ in spacing and hyphens."""

Progress = Callable[[str, int, int], None]
"""What is being done, how much of it is, and of how much."""


class Corpus:
    def __init__(self, kb: Citewell, home: Path, unread: list[str]) -> None:
        self.kb, self.home = kb, home
        self.unread = unread
        """One message for each file that could not be built."""
        self.documents = {document.id: document for document in kb.documents()}
        self._named: defaultdict[str, set[str]] = defaultdict(set)
        for document in self.documents.values():
            for name in {document.key, document.key.partition("/")[2], *(v.filename for v in document.versions)}:
                self._named[name.casefold()].add(document.id)
        self._terms = lru_cache(maxsize=8)(self._terms_by_page)

    def id_of(self, name: str) -> str | None:
        """The document with this key, path in the set or file name. None if it could not be built."""
        found = self._named.get(name.replace("\\", "/").casefold(), set())
        found = {at for at in found if self.documents[at].key == name} or found
        if len(found) > 1:
            raise InvalidInput(f"Several of the set's documents are named {name!r}.", "Give its path.", "bad_set")
        if not found and not any(key_of(Path(name).name) in key_of(message) for message in self.unread):
            raise InvalidInput(
                f"A question or task names {name!r}, which the set does not hold.", "Correct it.", "bad_set"
            )
        return next(iter(found), None)

    def placed(self, gold: Gold) -> Gold:
        """Without its page if the document's format has none, as people give one for a Word file too."""
        document_id = self.id_of(gold.doc)
        pageless = gold.page and document_id and self._terms(document_id).keys() == {None}
        return gold.model_copy(update={"page": None}) if pageless else gold

    def was_parsed(self, gold: Gold) -> bool:
        document_id = self.id_of(gold.doc)
        read = self._terms(document_id).get(gold.page, set()) if document_id else set()
        wanted = set(terms(gold.text or ""))
        return bool(read) and len(wanted & read) >= _PARSED_SHARE * len(wanted)

    def _terms_by_page(self, document_id: str) -> dict[int | None, set[str]]:
        """None stands for the whole document."""
        pages: defaultdict[int | None, set[str]] = defaultdict(set)
        for version in _built(self.documents[document_id]):
            for block in self.kb.blocks(document_id, version):
                for page in (block.page, None):
                    pages[page].update(terms(block.text))
        return pages


def built_by(sources: Sequence[Path], settings: Settings) -> dict[str, str]:
    return {
        "corpus": "+".join(map(digest, sources)),
        "parser": PARSER_VERSION,
        "analyzer": analyzer.VERSION,
        "embedding_model": Models(settings).embedding_stamp() or "none",
    }


def version_of(sources: Sequence[Path], settings: Settings) -> str:
    return hashlib.sha256(repr(built_by(sources, settings)).encode()).hexdigest()[:16]


@contextmanager
def open_corpus(given: Path | Sequence[Path], version: str, settings: Settings, progress: Progress) -> Iterator[Corpus]:
    """`version` names the documents and what builds them. A folder that was made for another is made again."""
    sources = [given] if isinstance(given, Path) else given
    places = b"\0".join(bytes(source.resolve()) for source in sources)
    home = settings.home / FOLDER / hashlib.sha256(places).hexdigest()[:16]
    begun, built = home / f"{version}.begun", home / f"{version}.built"
    options: dict[str, Any] = dict(settings.apart(home))
    if home.exists() and not begun.exists():
        Citewell(**options).close()  # Refuses a folder that another run is using.
        shutil.rmtree(home)
    with Citewell(**options) as kb:
        begun.touch()
        if not built.exists():
            unread = [message for source in sources for message in _add(kb, source, progress)]
            built.write_text("\n".join(unread), encoding="utf-8")
        yield Corpus(kb, home, built.read_text(encoding="utf-8").splitlines())


def _built(document: Document) -> list[int]:
    return [version.version for version in document.versions if version.status == "ready"]


def _add(kb: Citewell, source: Path, progress: Progress) -> list[str]:
    if source.name == CORPUS:
        return _add_records(kb, source, progress)
    progress("Building the documents", 0, 0)
    # A single file is planned as a folder's are.
    return [f"{outcome.key}: {outcome.error.detail}" for outcome in kb.add_folder(source) if outcome.error]


def _add_records(kb: Citewell, path: Path, progress: Progress) -> list[str]:
    """Each row is a document, sent as a web page so that nothing in its text can pass for markup."""
    records, uploads, unread = list(read_rows(path, CorpusRecord)), dict[str, Upload](), []
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "_.html")
        for record in records:
            body = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in record.text.split("\n\n"))
            page.write_text(f"<meta charset=utf-8><title>{html.escape(record.title or '')}</title>{body}", "utf-8")
            uploads[record.id] = kb.add(page, key=record.id, wait=False)
            progress("Adding the documents", len(uploads), len(records))
    for done, (key, upload) in enumerate(uploads.items(), 1):
        try:
            kb.wait(upload.run_id)
        except CitewellError as error:
            unread.append(f"{key}: {error.message}")
        progress("Building the documents", done, len(uploads))
    return unread
