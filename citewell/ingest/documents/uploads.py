"""Accepting a file: it becomes a version and a run in one transaction, or nothing at all."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import PureWindowsPath
from typing import IO

from citewell.access.collections import collection_name, require_writer, writable_collection
from citewell.access.names import checked_name, checked_readers
from citewell.access.policy import default_collection, may_change
from citewell.access.quotas import Quotas
from citewell.core import keys, limits
from citewell.core.dates import Dated, in_force_on
from citewell.core.documents import Upload, UploadFields, UploadPreview
from citewell.core.errors import Forbidden, InvalidInput
from citewell.core.keys import Key
from citewell.core.limiter import QueueLimit
from citewell.core.principal import Principal, is_among, own_label
from citewell.core.query import scope_of
from citewell.core.records import dump
from citewell.core.runs import ACTIVE
from citewell.ingest.default_readers import limited_readers, readable_namesakes, restricted_copies, usual_readers
from citewell.ingest.documents.audit import audit_changes, audit_dates, audit_upload
from citewell.ingest.documents.edits import check_authority, checked_key
from citewell.ingest.formats import Format, detect, naming
from citewell.ingest.indexing.publisher import Publisher
from citewell.ingest.pipeline import jobs
from citewell.ingest.pipeline.state import SMALL_FILE_BYTES, IngestTarget
from citewell.ingest.pipeline.workflow import IngestWorkflow
from citewell.processes.workers import Workers
from citewell.runs.admission import require_room
from citewell.runs.service import new_run
from citewell.store.catalog import Catalog, Transaction
from citewell.store.files import FileStore, Incoming
from citewell.store.queries.documents import DocumentRow
from citewell.store.queries.versions import VersionRow

STOPPED = ("failed", "cancelled")


@dataclass(frozen=True)
class _File:
    name: str
    format: Format
    original: Incoming
    unlocked: Incoming | None


class Uploads:
    def __init__(
        self,
        catalog: Catalog,
        files: FileStore,
        workers: Workers,
        publisher: Publisher,
        quotas: Quotas,
        queue: QueueLimit,
    ) -> None:
        self._quotas = quotas
        self._queue = queue
        self._catalog = catalog
        self._files = files
        self._workers = workers
        self._publisher = publisher

    def require_room(self, tenant: str) -> None:
        """For an upload that is going to be dispatched. It is asked before the file is read."""
        with self._catalog.read() as tx:
            require_room(tx, self._queue, tenant, IngestWorkflow.kind, ACTIVE)

    def preview(
        self,
        principal: Principal,
        given_keys: Sequence[str],
        collection: str | None,
        default_readers: Sequence[str],
        hashes: Mapping[str, str] | None = None,
    ) -> list[UploadPreview]:
        """What `accept` would make of files with these keys, if it were given no readers but the default ones.

        `hashes` has the SHA-256 of some of the files, by key, by which a renamed copy is known.
        """
        if len(given_keys) > limits.MAX_PREVIEWED_FILES:
            raise InvalidInput(f"There are more than {limits.MAX_PREVIEWED_FILES} keys.", "Ask for fewer at a time.")
        previews = []
        with self._catalog.read() as tx:
            chosen = require_writer(tx, principal, collection or default_collection(principal))
            place, default = chosen.name, usual_readers(chosen, checked_readers(default_readers))
            # A key that would be refused is left for its upload to report, so that it stops no other file.
            for given in given_keys:
                key, sha256 = unicodedata.normalize("NFC", given.strip().replace("\0", "")), (hashes or {}).get(given)
                name = key.rpartition("/")[2]
                merged = _merged_file(tx, principal, place, name, sha256) if sha256 else None
                if known := tx.documents.keyed(principal.tenant, place, key) or (merged and merged[0]):
                    shown = known.readers if is_among(principal, known.labels()) else None
                    previews.append(UploadPreview(key=key, is_new=False, readers=shown))
                else:
                    copies = restricted_copies(tx, principal, place, [name], sha256)
                    readers = limited_readers(principal, default, copies)
                    others = readable_namesakes(tx, principal, place, name)
                    previews.append(
                        UploadPreview(
                            key=key, is_new=True, readers=readers, readers_limited=readers != default, namesakes=others
                        )
                    )
        return previews

    def accept(
        self,
        principal: Principal,
        stream: IO[bytes],
        filename: str,
        fields: UploadFields,
        *,
        default_readers: Sequence[str] = (),
        password: str | None = None,
        by: Key | None = None,
    ) -> Upload:
        """Stores the file and queues its run. `default_readers` are for a new document that was given none.

        A key `by` which it comes, and that may only upload, changes no field of a document that it did not make.
        """
        if fields.authority is not None:
            keys.require(by, "write")
        filename = _file_name(filename)
        key = checked_key(fields.key or filename)
        collection = collection_name(fields.collection or default_collection(principal))
        fields, default_readers = _checked(principal, fields), checked_readers(default_readers)
        with (
            self._received(stream, filename, password) as file,
            self._publisher.lock((principal.tenant, collection, key)),
        ):
            with self._catalog.read() as tx:
                known = tx.documents.keyed(principal.tenant, collection, key)
                merged = _merged_file(tx, principal, collection, filename, file.original.sha256)
            # Adding a folder again after a merge must not bring back the rival, nor make the older file the newest.
            if merged and (known.id == merged[0].id if known else key.endswith(filename) and not fields.origin):
                known, key = merged[0], merged[0].key
            else:
                merged = None
            dates = bool(fields.effective_from or fields.effective_to)
            widens = known and may_change(principal, known) and (fields.readers is not None or dates)
            changing = (
                self._publisher.changing(known.id, readers=fields.readers or (), dates=dates)
                if known and widens
                else nullcontext()
            )
            with changing, self._catalog.write() as tx:
                document, is_limited = tx.documents.keyed(principal.tenant, collection, key), False
                if document is None or not may_change(principal, document):
                    place = writable_collection(tx, principal, collection)
                    readers = usual = usual_readers(place, default_readers) if fields.readers is None else []
                    if usual:
                        names, sha256 = (filename, key.rpartition("/")[2]), file.original.sha256
                        readers = limited_readers(
                            principal, usual, restricted_copies(tx, principal, collection, names, sha256)
                        )
                    is_limited = readers != usual
                    document = tx.documents.add(
                        principal.tenant, place, key, principal.name, readers, pending=bool(readers)
                    )
                else:
                    _check_sharing(tx, principal, document, fields)
                version = self._add(tx, principal, by, document, file, fields, merged[1].number if merged else None)
                for incoming in filter(None, (file.original, file.unlocked)):
                    if incoming.sha256 in (version.sha256, version.working_sha256):
                        self._files.keep(incoming)
        return _upload(version, fields, readers_limited=is_limited)

    def _add(
        self,
        tx: Transaction,
        principal: Principal,
        by: Key | None,
        was: DocumentRow,
        file: _File,
        fields: UploadFields,
        number: int | None,
    ) -> VersionRow:
        """`number` is of the version that the file is known to be."""
        document, known = with_fields(was, fields), tx.versions.of(was.id)
        tx.documents.save(document)
        same = tx.versions.get(was.id, number) if number else None
        version = same or _version(tx, principal, document, file, fields)
        before = known[version.number - 1] if version.number <= len(known) else None
        is_dated = before is not None and before.days != version.days
        if known:
            audit_changes(tx, principal, was, document)
        if before is None:
            self._quotas.require_storage(tx, principal)
            tx.usage.add(principal.tenant, own_label(principal), uploads=1)
            audit_upload(tx, principal, document, version)
        elif is_dated:
            audit_dates(tx, principal, document, version)
        if by:
            is_changed = is_dated or (document.labels(), document.origin) != (was.labels(), was.origin)
            if known and is_changed and not tx.keys.uploaded(by, known[0].run_id, started=True):
                keys.require(by, "write")
            tx.keys.note_upload(by, version.run_id, started=before is None or before.run_id != version.run_id)
        return version

    @contextmanager
    def _received(self, stream: IO[bytes], filename: str, password: str | None) -> Iterator[_File]:
        with ExitStack() as held:
            original = held.enter_context(self._files.receive(stream, filename))
            kind, unlocked = detect(original.path, filename), None
            if password and kind.name == "pdf":
                target = held.enter_context(self._files.spare_path())
                with naming(filename):
                    was_locked = self._workers.run(partial(jobs.unlock, kind, original.path, password, target))
                if was_locked:
                    with target.open("rb") as copy:
                        unlocked = held.enter_context(self._files.receive(copy, filename))
            for sha256, incoming in sorted({each.sha256: each for each in (original, unlocked) if each}.items()):
                # No removal of the same bytes may come between this and the commit.
                held.enter_context(self._publisher.lock(sha256, if_lost=partial(self._files.send_ahead, incoming)))
                self._files.send_ahead(incoming)
            yield _File(filename, kind, original, unlocked)


def _upload(version: VersionRow, fields: UploadFields, *, readers_limited: bool = False) -> Upload:
    given = fields.effective_from or version.effective_from, fields.effective_to or version.effective_to
    return Upload(
        document_id=version.document_id,
        version=version.number,
        run_id=version.run_id,
        dates_kept=version.days != given,
        readers_limited=readers_limited,
    )


def _merged_file(
    tx: Transaction, principal: Principal, collection: str, filename: str, sha256: str
) -> tuple[DocumentRow, VersionRow] | None:
    """The version that this very file already is, in a document that was merged with another."""
    for document in tx.documents.merged_with_file(principal.tenant, collection, sha256):
        if may_change(principal, document) and is_among(principal, document.labels()):
            for version in tx.versions.of(document.id):
                if (version.sha256, version.filename, version.status) == (sha256, filename, "ready"):
                    return document, version
    return None


def with_fields(document: DocumentRow, fields: UploadFields) -> DocumentRow:
    return replace(
        document,
        readers=document.readers if fields.readers is None else list(fields.readers),
        readers_pending=document.readers_pending and fields.readers is None,
        authority=document.authority if fields.authority is None else fields.authority,
        origin=fields.origin or document.origin,
    )


def check_dates(version: VersionRow) -> None:
    if version.effective_to and version.effective_to <= (version.effective_from or date.min):
        raise InvalidInput(
            f"effective_to ({version.effective_to}) is not after effective_from ({version.effective_from}).",
            "It is the first day on which the version no longer holds. For a past version, give both dates.",
            "bad_date",
        )


def in_force_today(versions: Sequence[VersionRow], changed: VersionRow | None = None) -> int | None:
    """The number of the version that answers today, once those under way are built, and if one of them is `changed`."""
    rows = (changed if changed and changed.number == each.number else each for each in versions)
    standing = (each for each in rows if each.status not in (*STOPPED, "withdrawn"))
    return in_force_on(date.today(), (Dated(each.number, *each.days) for each in standing))


def queue_build(tx: Transaction, principal: Principal, version: VersionRow) -> VersionRow:
    """The version with a new run, which the caller has to save."""
    is_small = version.size <= SMALL_FILE_BYTES
    target = IngestTarget(document_id=version.document_id, version=version.number, is_small=is_small)
    run = new_run(tx, principal, IngestWorkflow.kind, dump(target))
    return replace(version, run_id=run.id, status="processing", error=None)


def _file_name(filename: str) -> str:
    # Some browsers send the whole path, and names on disk need not be valid Unicode.
    name = PureWindowsPath("/" + filename.encode(errors="replace").decode()).name
    return checked_name("".join(char for char in name if char >= " "), "a file's name", longest=limits.MAX_KEY_CHARS)


def _checked(principal: Principal, fields: UploadFields) -> UploadFields:
    check_authority(principal, fields.authority)
    if fields.origin:
        checked_name(fields.origin, "an origin")
    return fields if fields.readers is None else replace(fields, readers=checked_readers(fields.readers))


def _check_sharing(tx: Transaction, principal: Principal, document: DocumentRow, fields: UploadFields) -> None:
    """New readers get the earlier versions too, so a writer who may not read those cannot name any."""
    added = with_fields(document, fields).labels() - document.labels()
    if added and tx.documents.readable(scope_of(principal), document.id) is None:
        raise Forbidden(
            f"The key {document.key!r} belongs to a document that you may not read, so you cannot add readers to it.",
            "Choose another key, or leave `readers` out to add a version for its present readers.",
        )


def _redated(standing: Sequence[VersionRow], fields: UploadFields) -> VersionRow:
    """The newest version, whose file came again. It takes no dates that would put today's version out of force."""
    was = standing[-1]
    if fields.keep_dates and was.status not in STOPPED:
        return was
    version = replace(
        was,
        effective_from=fields.effective_from or was.effective_from,
        date_stated=was.date_stated or fields.effective_from is not None,
        effective_to=fields.effective_to or was.effective_to,
    )
    check_dates(version)
    before, after = in_force_today(standing), in_force_today(standing, version)
    return version if before is None or after in (before, version.number) else was


def _version(
    tx: Transaction, principal: Principal, document: DocumentRow, file: _File, fields: UploadFields
) -> VersionRow:
    every = tx.versions.of(document.id)
    standing = [version for version in every if version.status != "withdrawn"]
    working = (file.unlocked or file.original).sha256
    if standing and standing[-1].sha256 == file.original.sha256:
        version = _redated(standing, fields)
        if version.status in STOPPED or (file.unlocked and version.working_sha256 == version.sha256):
            # The name may be what was wrong, or the password what was missing.
            working = working if file.unlocked else version.working_sha256
            tx.marks.add("file", version.working_sha256)
            version = replace(version, filename=file.name, format=file.format.name, working_sha256=working)
            version = queue_build(tx, principal, version) if version.status in STOPPED else version
        tx.versions.save(version)
        return version
    follows_one = any(version.status not in STOPPED for version in standing)
    version = VersionRow(
        document_id=document.id,
        number=len(every) + 1,
        sha256=file.original.sha256,
        working_sha256=working,
        filename=file.name,
        format=file.format.name,
        size=file.original.size,
        effective_from=fields.effective_from or (date.today() if follows_one else None),
        date_stated=fields.effective_from is not None,
        effective_to=fields.effective_to,
        status="processing",
        run_id="",
        uploader=own_label(principal),
    )
    check_dates(version)
    version = queue_build(tx, principal, version)
    tx.versions.add(version)
    return version
