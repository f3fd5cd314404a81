"""`Citewell`, the class that Python programs use."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from types import EllipsisType, TracebackType
from typing import Any, Literal, Self

from citewell.agent.integrations.handoff_package import SenderNotes
from citewell.agent.learning.skills import read_folder
from citewell.agent.run_starter import REPORT, RunRequest
from citewell.answer.request import AGENT, TASK, Mode
from citewell.app.services import Services
from citewell.connectors.folders import plan
from citewell.connectors.sync import OneOffSync
from citewell.connectors.uploader import BulkUploader, LocalTarget, opened
from citewell.core.actions import Approval, Delivery, Destination, Operation, ReportSend
from citewell.core.audit import AuditSearch, NamedAuditEntry
from citewell.core.blocks import Block
from citewell.core.connectors import ConnectorInfo, ConnectorKind, FailedItem
from citewell.core.conversations import Conversation, Message
from citewell.core.dates import to_date
from citewell.core.documents import (
    BulkChange,
    BulkResult,
    Dependents,
    Diff,
    Document,
    DocumentEdit,
    DocumentQuery,
    FileOutcome,
    Synced,
    Upload,
    UploadFields,
    Version,
    VersionHints,
)
from citewell.core.errors import CitewellError, InvalidInput, Unavailable
from citewell.core.feedback import RatedAnswer, Unanswered
from citewell.core.handoffs import Handoff
from citewell.core.learning import Playbook
from citewell.core.plans import Order, OrderAction, Plan
from citewell.core.principal import ADMIN, Principal, fold
from citewell.core.query import make_query
from citewell.core.records import load
from citewell.core.reports import Report, ReportFormat, Template, UnavailableReport
from citewell.core.results import Answer, QueryResult, SearchResult
from citewell.core.review import Checklist, Flag, Overview, RecurringConflict, ReviewFilter, ReviewList, ReviewState
from citewell.core.runs import Json, Run, RunSummary, result_of
from citewell.core.schedules import Schedule
from citewell.core.settings import load_settings
from citewell.core.tools import Tool
from citewell.core.trace import Trace
from citewell.ingest.maintenance import CompactWorkflow, ReindexWorkflow
from citewell.llm.model_settings import ConnectedModels, ModelConnection, ModelScope
from citewell.reports.templates import starters
from citewell.sql.databases import ByTable, Readers
from citewell.sql.info import Database, TableInfo
from citewell.sql.scopes import filtered
from citewell.store.queries.accounts import User
from citewell.store.queries.connectors import SyncRequest

PathLike = str | os.PathLike[str]
Day = date | str | None
_PAGE = 200


class Citewell:
    """A data folder, open until `close` or the end of a `with` block. It may be shared between threads.

    Keyword arguments are settings, such as `embedding_model`. Every method acts as the default tenant's admin unless
    it is given a `principal`, which is trusted as given.
    """

    def __init__(self, home: PathLike | None = None, *, tools: Sequence[Tool] = (), **settings: Any) -> None:
        self._open: Services | None = Services(
            load_settings(**settings, **({} if home is None else {"home": home})), tools
        )
        self._services.resume()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        """Unfinished runs stop where they are, and resume when the folder is next opened."""
        services, self._open = self._open, None
        if services:
            services.close()

    def run(self, run_id: str, *, principal: Principal | None = None) -> Run:
        return self._services.runs.get(self._acting(principal), run_id)

    def wait(self, run_id: str, *, principal: Principal | None = None) -> Run:
        """Advances a run until it ends, and raises its error if it does not succeed."""
        run = self._services.runs.drive(self._acting(principal), run_id)
        result_of(run)
        return run

    def cancel(self, run_id: str, *, principal: Principal | None = None) -> Run:
        return self._services.runs.cancel(self._acting(principal), run_id)

    @property
    def _services(self) -> Services:
        if self._open is None:
            raise Unavailable("This Citewell is closed.", "Open the folder again.", "closed")
        return self._open

    def _acting(self, principal: Principal | None) -> Principal:
        """With the groups that connectors' sources give it now."""
        return self._services.access.accounts.current(principal or ADMIN)

    def _run(self, request: RunRequest, principal: Principal | None) -> Run:
        """Starts a run, and advances it in this thread until it ends or waits."""
        run_id = self._services.questions.starter.create(self._acting(principal), request)
        return self._services.runs.drive(self._acting(principal), run_id)

    # Adding documents, and keeping them.

    def add(
        self,
        path: PathLike,
        *,
        key: str | None = None,
        readers: Sequence[str] | None = None,
        collection: str | None = None,
        effective_from: Day = None,
        effective_to: Day = None,
        authority: int | None = None,
        password: str | None = None,
        wait: bool = True,
        principal: Principal | None = None,
    ) -> Upload:
        """Adds a file, or a new version under the same key (by default the file's name), and builds it.

        A new document that is given no `readers` gets its collection's, or else is for everyone. If a restricted
        document has its name or much of its text, it is for no more people than that one.
        With `wait=False` it is built in the background.
        """
        if Path(path).is_dir():
            raise InvalidInput(f"{path} is a folder.", "Use add_folder().")
        fields = UploadFields(
            key=key,
            collection=collection,
            readers=readers,
            effective_from=to_date(effective_from, "effective_from"),
            effective_to=to_date(effective_to, "effective_to"),
            authority=authority,
        )
        [file] = plan([Path(path)], fields)
        with opened(file) as stream:
            upload = self._here(principal).upload_stream(stream, file.filename, file.fields, password)
        if wait:
            return upload.after(result_of(self.wait(upload.run_id, principal=principal)))
        self._services.runs.dispatch(upload.run_id)
        return upload

    def add_folder(
        self,
        path: PathLike,
        *,
        readers: Sequence[str] | None = None,
        collection: str | None = None,
        principal: Principal | None = None,
    ) -> list[FileOutcome]:
        """Adds and builds every file under a folder. A bad file has an `error` in its outcome, and stops nothing."""
        files = plan([Path(path)], UploadFields(readers=readers, collection=collection))
        return self._built(list(BulkUploader(self._here(principal)).add(files)), principal)

    def sync(
        self,
        source: PathLike,
        *,
        readers: Sequence[str] | None = None,
        collection: str | None = None,
        force: bool = False,
        principal: Principal | None = None,
    ) -> Synced:
        """Adds, versions and removes documents to match a folder or fsspec URL. An empty one needs `force`."""
        synced = self._services.documents.connectors.sync_folder(
            self._acting(principal),
            os.fspath(source),
            OneOffSync(),
            readers=readers,
            collection=collection,
            force=force,
        )
        return replace(synced, files=self._built(synced.files, principal))

    def set_collection(
        self,
        name: str,
        *,
        writers: Sequence[str] | None = None,
        strict: bool | None = None,
        readers: Sequence[str] | EllipsisType | None = ...,
        principal: Principal | None = None,
    ) -> None:
        """Makes the collection if need be. What is left out stays. `readers` are for its future documents."""
        self._services.access.collections.change(self._acting(principal), name, writers, strict, readers=readers)

    def rename_collection(self, name: str, new_name: str, *, principal: Principal | None = None) -> None:
        """It keeps its documents and its settings."""
        self._services.documents.collections.rename(self._acting(principal), name, new_name)

    def delete_collection(self, name: str, *, principal: Principal | None = None) -> None:
        """Removes a collection that has no documents."""
        self._services.documents.collections.delete(self._acting(principal), name)

    def documents(
        self,
        *,
        collection: str | None = None,
        folder: str = "",
        search: str = "",
        reader: str | None = None,
        owner: str | None = None,
        in_force: bool | None = None,
        principal: Principal | None = None,
    ) -> list[Document]:
        """Those that the principal may read and that match every filter. `reader` is one such as `group:hr`."""
        wanted = DocumentQuery(
            collection=collection, folder=folder, search=search, reader=reader, owner=owner, in_force=in_force
        )
        library, found = self._services.documents.library, list[Document]()
        while page := library.listed(self._acting(principal), wanted, after=found[-1].id if found else "", limit=_PAGE):
            found += page
        return found

    def document(self, document_id: str, *, principal: Principal | None = None) -> Document:
        return self._services.documents.library.get(self._acting(principal), document_id)

    def blocks(self, document_id: str, version: int, *, principal: Principal | None = None) -> list[Block]:
        """What the parser read."""
        return self._services.documents.contents.blocks(self._acting(principal), document_id, version)

    def diff(self, document_id: str, old: int, new: int, *, principal: Principal | None = None) -> Diff:
        """What changed from one version to another, section by section."""
        return self._services.documents.contents.diff(self._acting(principal), document_id, old, new)

    def share(self, document_id: str, readers: Sequence[str], *, principal: Principal | None = None) -> Document:
        """Replaces the document's readers."""
        return self._services.documents.library.change(
            self._acting(principal), document_id, DocumentEdit(readers=readers)
        )

    def change_document(
        self,
        document_id: str,
        *,
        key: str | None = None,
        title: str | None = None,
        collection: str | None = None,
        owner: str | None = None,
        principal: Principal | None = None,
    ) -> Document:
        """Renames, moves or hands over a document. It keeps its id, its versions, its readers and what cites it."""
        edit = DocumentEdit(key=key, title=title, collection=collection, owner=owner)
        return self._services.documents.library.change(self._acting(principal), document_id, edit)

    def version_hints(self, document_id: str, *, principal: Principal | None = None) -> VersionHints:
        """The document that this one looks like a new version of, and the start date that its text states."""
        return self._services.documents.adviser.hints(self._acting(principal), document_id)

    def merge(
        self,
        document_id: str,
        into: str,
        *,
        effective_from: Day = None,
        confirm: bool = False,
        principal: Principal | None = None,
    ) -> Document:
        """Makes its versions the newest of the document `into`. If more people could then read them, `confirm` it."""
        start = to_date(effective_from, "effective_from")
        return self._services.documents.merger.merge(
            self._acting(principal), document_id, into, effective_from=start, confirm=confirm
        )

    def change_documents(
        self,
        document_ids: Sequence[str],
        *,
        readers: Sequence[str] | None = None,
        add_readers: Sequence[str] = (),
        remove_readers: Sequence[str] = (),
        collection: str | None = None,
        owner: str | None = None,
        principal: Principal | None = None,
    ) -> BulkResult:
        """Shares, moves or hands over many documents. One that is refused stops no other."""
        edit = DocumentEdit(
            readers=readers, add_readers=add_readers, remove_readers=remove_readers, collection=collection, owner=owner
        )
        return self._bulk(document_ids, BulkChange(edit=edit), principal)

    def date_documents(
        self,
        document_ids: Sequence[str],
        *,
        effective_from: Day | EllipsisType = ...,
        effective_to: Day | EllipsisType = ...,
        principal: Principal | None = None,
    ) -> BulkResult:
        """Like `set_dates`, for the newest version of each."""
        given: dict[Any, Any] = {"effective_from": effective_from, "effective_to": effective_to}
        dates = {name: to_date(day, name) for name, day in given.items() if day is not ...}
        return self._bulk(document_ids, BulkChange(dates=dates), principal)

    def delete_documents(self, document_ids: Sequence[str], *, principal: Principal | None = None) -> BulkResult:
        return self._bulk(document_ids, BulkChange(delete=True), principal)

    def _bulk(self, document_ids: Sequence[str], change: BulkChange, principal: Principal | None) -> BulkResult:
        if not document_ids:
            return BulkResult()
        chosen = DocumentQuery(ids=[document_ids] if isinstance(document_ids, str) else document_ids)
        run_id = self._services.documents.bulk.start(self._acting(principal), chosen, change)
        return load(BulkResult, result_of(self.wait(run_id, principal=principal)))

    def set_dates(
        self,
        document_id: str,
        version: int,
        *,
        effective_from: Day | EllipsisType = ...,
        effective_to: Day | EllipsisType = ...,
        confirm: bool = False,
        principal: Principal | None = None,
    ) -> Version:
        """Corrects a version's dates. None clears a date, and one that is left out stays.

        Clearing the start needs `confirm` if it changes which version is in force today.
        """
        given = {"effective_from": effective_from, "effective_to": effective_to}
        dates = {name: day for name, day in given.items() if not isinstance(day, EllipsisType)}
        return self._services.documents.library.set_dates(
            self._acting(principal), document_id, version, dates, confirm=confirm
        )

    def dependents(
        self, document_id: str, version: int | None = None, *, principal: Principal | None = None
    ) -> Dependents:
        """The reports, answers, lessons and handoffs that `delete`, or `withdraw` of a version, would erase."""
        return self._services.documents.library.dependents(self._acting(principal), document_id, version)

    def withdraw(self, document_id: str, version: int, *, principal: Principal | None = None) -> Version:
        """Removes one version, as if it had never been in force."""
        return self._services.documents.library.withdraw(self._acting(principal), document_id, version)

    def delete(self, document_id: str, *, principal: Principal | None = None) -> None:
        """Removes a document with all its versions."""
        self._services.documents.library.delete(self._acting(principal), document_id)

    def reindex(self) -> Run:
        """Rebuilds what another parser, analyzer or embedding model made, and then the index. Searches go on."""
        return self.wait(self._services.documents.maintenance.start(ADMIN, ReindexWorkflow.kind))

    def compact(self) -> None:
        """Removes the bytes of deleted documents from the data folder now."""
        self.wait(self._services.documents.maintenance.start(ADMIN, CompactWorkflow.kind))

    def _here(self, principal: Principal | None) -> LocalTarget:
        return LocalTarget(self._services.documents.uploads, self._services.documents.library, self._acting(principal))

    def _built(self, outcomes: list[FileOutcome], principal: Principal | None) -> list[FileOutcome]:
        for outcome in outcomes:
            if outcome.upload:
                self._services.runs.dispatch(outcome.upload.run_id)
        for at, outcome in enumerate(outcomes):
            try:
                if outcome.upload:
                    result = result_of(self.wait(outcome.upload.run_id, principal=principal))
                    outcomes[at] = replace(outcome, upload=outcome.upload.after(result))
            except CitewellError as error:
                outcomes[at] = replace(outcome, error=error.problem())
        return outcomes

    # Connectors.

    def put_connector(
        self, name: str, kind: str, url: PathLike, *, principal: Principal | None = None, **fields: Any
    ) -> ConnectorInfo:
        """Adds or replaces a connector, which is synced on its schedule for as long as this is open.

        `fields` are `readers`, `collection` and the others of every connector, and the kind's own.
        """
        given = {"kind": kind, "url": os.fspath(url), **fields}
        return self._services.documents.connectors.put(self._acting(principal), name, given)

    def change_connector(self, name: str, *, principal: Principal | None = None, **fields: Any) -> ConnectorInfo:
        """Changes only these fields, as in `paused=True`."""
        return self._services.documents.connectors.change(self._acting(principal), name, fields)

    def connector_kinds(self, *, principal: Principal | None = None) -> list[ConnectorKind]:
        return self._services.documents.connectors.kinds(self._acting(principal))

    def connectors(self, *, principal: Principal | None = None) -> list[ConnectorInfo]:
        return self._services.documents.connectors.listed(self._acting(principal))

    def connector(self, name: str, *, principal: Principal | None = None) -> ConnectorInfo:
        return self._services.documents.connectors.get(self._acting(principal), name)

    def test_connector(self, name: str, *, principal: Principal | None = None, **fields: Any) -> None:
        """Raises unless its source can be read. Given `kind`, `url` and other fields, it tests those instead."""
        self._services.documents.connectors.test(self._acting(principal), name, fields)

    def sync_connector(
        self,
        name: str,
        *,
        permissions_only: bool = False,
        full: bool = False,
        force: bool = False,
        principal: Principal | None = None,
    ) -> Run:
        """Syncs it now, and waits for its documents to be built. The run's `result` has the counts."""
        request = SyncRequest(content=not permissions_only, full=full, force=force)
        return self.wait(
            self._services.documents.connectors.sync(self._acting(principal), name, request), principal=principal
        )

    def failed_items(self, name: str, *, principal: Principal | None = None) -> list[FailedItem]:
        return self._services.documents.connectors.failures(self._acting(principal), name, "", sys.maxsize)

    def remove_connector(self, name: str, *, principal: Principal | None = None) -> None:
        """Removes it with its documents."""
        self._services.documents.connectors.remove(self._acting(principal), name)

    # Searches, answers and conversations.

    def search(
        self,
        query: str,
        *,
        top_k: int = 10,
        as_of: Day = None,
        collection: str | Sequence[str] | None = None,
        documents: Sequence[str] | None = None,
        principal: Principal | None = None,
    ) -> SearchResult:
        """The best passages among the versions in force today, or on `as_of`. `documents` are ids."""
        return self._services.search.retriever.search(
            self._acting(principal), make_query(query, as_of, collection, documents, top_k)
        )

    def ask(
        self,
        question: str,
        *,
        conversation_id: str | None = None,
        replaces: str | None = None,
        as_of: Day = None,
        collection: str | Sequence[str] | None = None,
        documents: Sequence[str] | None = None,
        mode: Mode = "auto",
        strict: bool = False,
        principal: Principal | None = None,
    ) -> Answer:
        """A cited answer, or one whose status and text say why there is none.

        A chat model writes it, if one is configured and `mode` is not `quote`. With `strict`, what would be a fallback
        raises Unavailable. `replaces` is the `run_id` of a message, whose turn this question takes.
        """
        wanted = RunRequest(
            question=question,
            conversation_id=conversation_id,
            replaces=replaces,
            as_of=as_of,
            collection=collection,
            documents=documents,
            mode=mode,
            strict=strict,
        )
        return load(Answer, result_of(self._run(wanted, principal)))

    def conversations(self, *, search: str = "", principal: Principal | None = None) -> list[Conversation]:
        """The principal's own, the last used first. With `search`, those that hold all its words."""
        found: list[Conversation] = []
        cursor: str | None = ""
        while cursor is not None:
            page, cursor = self._services.questions.conversations.latest(self._acting(principal), cursor, _PAGE, search)
            found += page
        return found

    def messages(
        self, conversation_id: str, *, replaced: bool = False, principal: Principal | None = None
    ) -> list[Message]:
        """Each question and its reply. With `replaced`, a turn's earlier attempts come before it."""
        return self._services.questions.conversations.messages(
            self._acting(principal), conversation_id, replaced=replaced
        )[0]

    def rename_conversation(
        self, conversation_id: str, title: str, *, principal: Principal | None = None
    ) -> Conversation:
        return self._services.questions.conversations.rename(self._acting(principal), conversation_id, title)

    def delete_conversation(self, conversation_id: str, *, principal: Principal | None = None) -> None:
        """Removes it with its answers and their traces."""
        self._services.questions.conversations.delete(self._acting(principal), conversation_id)

    def trace(self, trace_id: str, *, principal: Principal | None = None) -> Trace:
        """Each stage of a search or answer, with its time and its candidates."""
        return self._services.search.traces.get(self._acting(principal), trace_id)

    def glossary(self, *, principal: Principal | None = None) -> str:
        return self._services.search.glossary.get(self._acting(principal))

    def set_glossary(self, text: str, *, principal: Principal | None = None) -> None:
        """Replaces the tenant's glossary with lines such as `PTO = paid time off`."""
        self._services.search.glossary.replace(self._acting(principal), text)

    def instructions(self, collection: str | None = None, *, principal: Principal | None = None) -> str:
        """For admins: what the chat model is told for every question of the tenant, or for one collection."""
        return self._services.access.instructions.listed(self._acting(principal)).get(fold(collection or ""), "")

    def set_instructions(self, text: str, collection: str | None = None, *, principal: Principal | None = None) -> None:
        """Replaces them. An empty text removes them."""
        self._services.access.instructions.replace(self._acting(principal), text, collection)

    def user_profile(self, *, principal: Principal | None = None) -> dict[str, str]:
        """What the chat model is told about the principal, such as their name and country. It grants nothing."""
        return self._services.access.profiles.get(self._acting(principal)).fields

    def set_user_profile(self, fields: Mapping[str, str], *, principal: Principal | None = None) -> None:
        """Replaces the fields of the stored user who has the principal's name."""
        self._services.access.profiles.replace(self._acting(principal), fields)

    # Users, the chat model, and the lists that admins review.

    def users(self, search: str = "", *, principal: Principal | None = None) -> list[User]:
        """For admins: by name. `search` is part of a name or of a group."""
        return self._services.access.accounts.listed(self._acting(principal), search, "", sys.maxsize)

    def link_user(self, name: str, subject: str | None = None, *, principal: Principal | None = None) -> User:
        """Hands a user over to sign-on: to the person with this id there, or the next to sign on under the name."""
        return self._services.access.accounts.link(self._acting(principal), name, subject)

    def unlink_user(self, name: str, *, principal: Principal | None = None) -> User:
        """Forgets who the user is to the sign-on provider. Their groups can then be edited."""
        return self._services.access.accounts.unlink(self._acting(principal), name)

    def chat_models(self, *, principal: Principal | None = None) -> ConnectedModels:
        """For admins: the models in use, without their keys."""
        return self._services.admin.model_settings.connected(self._acting(principal))

    def connect_model(
        self,
        model: str = "",
        *,
        url: str = "",
        api_key: str | None = None,
        scope: ModelScope | None = None,
        principal: Principal | None = None,
    ) -> ConnectedModels:
        """Tests a chat model and stores it: as the server's or, for any other admin, as their tenant's own."""
        wanted = ModelConnection(url=url, model=model, api_key=api_key)
        return self._services.admin.model_settings.connect(self._acting(principal), wanted, scope)

    def disconnect_model(self, *, scope: ModelScope | None = None, principal: Principal | None = None) -> None:
        self._services.admin.model_settings.connect(self._acting(principal), None, scope)

    def checklist(self, *, principal: Principal | None = None) -> Checklist:
        """For admins: which steps of setting the tenant up have been done."""
        return self._services.admin.overviews.checklist(self._acting(principal))

    def dismiss_checklist(self, *, dismissed: bool = True, principal: Principal | None = None) -> Checklist:
        """Hides it in the web app, or shows it again."""
        return self._services.admin.overviews.dismiss_checklist(self._acting(principal), dismissed=dismissed)

    def overview(self, days: int = 30, *, principal: Principal | None = None) -> Overview:
        """For admins: questions, answers and feedback by day, and the most cited documents."""
        return self._services.admin.overviews.activity(self._acting(principal), days)

    def feedback(
        self, *, helpful: bool | None = None, state: ReviewFilter = "open", principal: Principal | None = None
    ) -> list[RatedAnswer]:
        """For admins: the answers that people rated, the newest first."""
        found = self._services.admin.review.feedback(self._acting(principal), helpful, state, 0, sys.maxsize)
        return [each for _, each in found]

    def unanswered(self, *, state: ReviewFilter = "open", principal: Principal | None = None) -> list[Unanswered]:
        """For admins: the questions that got no answer, with similar ones as one item."""
        return self._services.admin.review.unanswered(self._acting(principal), state)

    def conflicts(self, *, state: ReviewFilter = "open", principal: Principal | None = None) -> list[RecurringConflict]:
        """For admins: the conflicts that answers have met, the most frequent first."""
        return self._services.admin.review.conflicts(self._acting(principal), state)

    def review(self, name: ReviewList, item_id: str, state: ReviewState, *, principal: Principal | None = None) -> None:
        """Marks an item of `feedback`, `unanswered` or `conflicts` as resolved, dismissed or open."""
        self._services.admin.review.set_state(self._acting(principal), name, item_id, state)

    def ask_again(self, name: ReviewList, item_id: str, *, principal: Principal | None = None) -> Answer:
        """Asks an item's question with its asker's permissions, less their private files. It is audited."""
        run_id = self._services.admin.review.ask_again(self._acting(principal), name, item_id)
        return load(Answer, result_of(self._services.runs.drive(self._acting(principal), run_id)))

    def flags(self, *, principal: Principal | None = None) -> list[Flag]:
        """For admins: sentences in documents that read like instructions to a model."""
        return self._services.admin.review.flags(self._acting(principal))

    # SQL, and the databases that it can reach.

    def sql(
        self,
        query: str,
        *,
        parameters: Mapping[str, str | int | float] | None = None,
        max_rows: int = 1000,
        as_of: Day = None,
        collection: str | Sequence[str] | None = None,
        documents: Sequence[str] | None = None,
        principal: Principal | None = None,
    ) -> QueryResult:
        """Runs one SELECT over the tables that `tables` lists. Parameters are bound to `:name`."""
        scope = filtered(self._acting(principal), as_of, collection, documents)
        return self._services.sql.tables.query(self._acting(principal), scope, query, max_rows, parameters)

    def tables(
        self,
        *,
        as_of: Day = None,
        collection: str | Sequence[str] | None = None,
        documents: Sequence[str] | None = None,
        principal: Principal | None = None,
    ) -> list[TableInfo]:
        """The tables of sheets, documents and databases that the principal may query."""
        return self._services.sql.tables.listed(filtered(self._acting(principal), as_of, collection, documents))

    def add_database(
        self,
        name: str,
        url: PathLike,
        *,
        readers: Readers | None = None,
        hidden_columns: ByTable | None = None,
        authority: int | None = None,
        principal: Principal | None = None,
    ) -> Database:
        """Registers a PostgreSQL URL or a SQLite file.

        `readers` is a list for every table, or one for each table that it names. A table without any is for admins.
        """
        return self._services.sql.databases.add(
            self._acting(principal),
            name,
            os.fspath(url),
            readers=readers,
            hidden_columns=hidden_columns,
            authority=authority,
        )

    def change_database(
        self,
        name: str,
        *,
        readers: Readers | None = None,
        hidden_columns: ByTable | None = None,
        authority: int | None = None,
        refresh: bool = False,
        principal: Principal | None = None,
    ) -> Database:
        """What is left out stays. With `refresh`, the tables and columns are first listed again."""
        return self._services.sql.databases.change(
            self._acting(principal),
            name,
            readers=readers,
            hidden_columns=hidden_columns,
            authority=authority,
            refresh=refresh,
        )

    def databases(self, *, principal: Principal | None = None) -> list[Database]:
        return self._services.sql.databases.listed(self._acting(principal))

    def remove_database(self, name: str, *, principal: Principal | None = None) -> None:
        """Forgets it, and erases the answers that were made from it."""
        self._services.sql.databases.remove(self._acting(principal), name)

    # The agent, its tasks, and deciding on what it asks.

    def act(
        self,
        request: str,
        *,
        conversation_id: str | None = None,
        as_of: Day = None,
        collection: str | Sequence[str] | None = None,
        documents: Sequence[str] | None = None,
        strict: bool = False,
        dry_run: bool = False,
        budget: Mapping[str, float] | None = None,
        principal: Principal | None = None,
    ) -> Run:
        """Runs the agent until it ends or waits for an approval. The run's `result` has an Answer's fields."""
        wanted = RunRequest(
            kind=AGENT,
            question=request,
            conversation_id=conversation_id,
            as_of=as_of,
            collection=collection,
            documents=documents,
            strict=strict,
            dry_run=dry_run,
            budget=budget,
        )
        return self._run(wanted, principal)

    def task(
        self,
        request: str,
        *,
        playbook: str | None = None,
        review: bool = False,
        conversation_id: str | None = None,
        as_of: Day = None,
        collection: str | Sequence[str] | None = None,
        dry_run: bool = False,
        budget: Mapping[str, float] | None = None,
        principal: Principal | None = None,
    ) -> Run:
        """As `act`, from a plan that can be read and steered. With `review`, even one that only reads is approved."""
        wanted = RunRequest(
            kind=TASK,
            question=request,
            playbook=playbook,
            review=review,
            conversation_id=conversation_id,
            as_of=as_of,
            collection=collection,
            dry_run=dry_run,
            budget=budget,
        )
        return self._run(wanted, principal)

    def plan(self, run_id: str, *, principal: Principal | None = None) -> Plan:
        return self._services.agent.tasks.plan(self._acting(principal), run_id)

    def steer(
        self,
        run_id: str,
        action: OrderAction,
        *,
        step: str | None = None,
        text: str = "",
        parameters: Mapping[str, str] | None = None,
        principal: Principal | None = None,
    ) -> Run:
        """Gives a task an order, and advances it until it ends or waits again."""
        order = Order(
            action=action, step=step, text=text, parameters={k: str(v) for k, v in (parameters or {}).items()}
        )
        self._services.agent.tasks.order(self._acting(principal), run_id, order)
        return self._services.runs.drive(self._acting(principal), run_id)

    def add_playbook(
        self, folder: PathLike, *, readers: Sequence[str] | None = None, principal: Principal | None = None
    ) -> Playbook:
        """For admins: a folder with a `SKILL.md`, or a new version of it."""
        folder = Path(folder).expanduser().resolve()
        files, warnings = read_folder(folder)
        added = self._services.agent.playbooks.put(self._acting(principal), files, readers, folder.name)
        return replace(added, warnings=[*warnings, *added.warnings])

    def approvals(self, *, principal: Principal | None = None) -> list[Approval]:
        """The pending ones that the principal asked for or may decide."""
        return self._services.agent.approvals.pending(self._acting(principal))

    def approval(self, approval_id: str, *, principal: Principal | None = None) -> Approval:
        """Whatever its status. Once it is approved, its `outcome` says what became of the call."""
        return self._services.agent.approvals.get(self._acting(principal), approval_id)

    def decide(self, approval_id: str, *, approve: bool, principal: Principal | None = None) -> Run:
        """Approves or denies a call, and advances its run until that ends or waits again."""
        approval = self._services.agent.approvals.decide(self._acting(principal), approval_id, approve=approve)
        return self._services.runs.drive(self._acting(principal), approval.run_id)

    def operations(self, *, state: str | None = None, principal: Principal | None = None) -> list[Operation]:
        """Side effects and their outcomes. Those in the state `unknown` wait for an admin."""
        return self._services.agent.operations.operations(self._acting(principal), state, "", sys.maxsize)

    def resolve(
        self, operation_id: str, outcome: Literal["done", "failed"], *, principal: Principal | None = None
    ) -> Operation:
        """Records what an admin found out about an unknown outcome."""
        return self._services.agent.operations.resolve(self._acting(principal), operation_id, outcome)

    def audit(
        self,
        *,
        run_id: str | None = None,
        actor: str | None = None,
        action: str | None = None,
        search: str = "",
        limit: int = 1_000,
        principal: Principal | None = None,
    ) -> list[NamedAuditEntry]:
        """For admins: the latest decisions, newest first."""
        wanted = AuditSearch(run_id=run_id, actor=actor, action=action, search=search)
        return self._services.admin.audit.latest(self._acting(principal), wanted, 0, limit)

    # Handing work over.

    def hand_over(
        self,
        run_id: str,
        to: str,
        *,
        goal: str = "",
        next_steps: Sequence[str] = (),
        principal: Principal | None = None,
    ) -> Handoff:
        """Hands a run to `user:NAME`, `group:NAME` or a connection. `goal` is by default the user's own messages."""
        notes = SenderNotes(goal=goal, next_steps=[next_steps] if isinstance(next_steps, str) else list(next_steps))
        return self._services.agent.handoffs.hand_over(self._acting(principal), run_id, to, notes)

    def handoffs(self, *, unread: bool = False, principal: Principal | None = None) -> list[Handoff]:
        """Those from or for the principal, the newest first. With `unread`, their own that have news for them."""
        found = self._services.agent.handoffs.listed(self._acting(principal), None, None, 0, sys.maxsize, unread=unread)
        return [each for _, each in found]

    def decide_handoff(
        self, handoff_id: str, *, accept: bool, reason: str = "", reply: str = "", principal: Principal | None = None
    ) -> Handoff:
        """Accepts one, answers it with a `reply`, or declines it for a `reason`."""
        handoffs = self._services.agent.handoffs
        return handoffs.decide(self._acting(principal), handoff_id, accept=accept, reason=reason, reply=reply)

    def withdraw_handoff(self, handoff_id: str, *, principal: Principal | None = None) -> Handoff:
        return self._services.agent.handoffs.withdraw(self._acting(principal), handoff_id)

    def mark_handoff_read(self, handoff_id: str, *, principal: Principal | None = None) -> Handoff:
        return self._services.agent.handoffs.mark_read(self._acting(principal), handoff_id)

    # Making and sending reports.

    def report(
        self,
        request: str | None = None,
        *,
        template: str | Json | None = None,
        parameters: Mapping[str, str | int | float] | None = None,
        as_of: Day = None,
        collection: str | Sequence[str] | None = None,
        principal: Principal | None = None,
    ) -> Report:
        """Makes a report from a request in words, or from a template or a saved one's name."""
        wanted = RunRequest(
            kind=REPORT,
            question=request or "",
            template=template,
            parameters=parameters,
            as_of=as_of,
            collection=collection,
        )
        return self._made(principal, self._services.questions.starter.create(self._acting(principal), wanted))

    def reports(self, *, principal: Principal | None = None) -> list[Report]:
        """The principal's own, the newest first."""
        return self._services.reports.store.listed(self._acting(principal))

    def unavailable_reports(self, *, principal: Principal | None = None) -> list[UnavailableReport]:
        """The principal's own that were erased with a source, or that have one which they can no longer read."""
        return self._services.reports.store.unavailable(self._acting(principal))

    def unfinished_reports(self, *, principal: Principal | None = None) -> list[RunSummary]:
        """The runs of the principal's reports that are being made, have failed or were cancelled."""
        return self._services.reports.store.unfinished(self._acting(principal))

    def delete_report(self, report_id: str, *, principal: Principal | None = None) -> None:
        """One that failed or was cancelled goes by its run's id."""
        self._services.reports.store.delete(self._acting(principal), report_id)

    def sends(self, report_id: str, *, principal: Principal | None = None) -> list[ReportSend]:
        """Each attempt to send a report, the oldest first."""
        return self._services.reports.store.sends(self._acting(principal), report_id)

    def remake(self, report_id: str, *, destination: str | None = None, principal: Principal | None = None) -> Report:
        """Makes a report again. For a `destination`, it reads only what that audience may read too."""
        return self._made(
            principal,
            self._services.reports.workflow.remake(self._acting(principal), report_id, destination),
        )

    def download(self, report_id: str, format: ReportFormat = "pdf", *, principal: Principal | None = None) -> bytes:
        return self._services.reports.store.download(self._acting(principal), report_id, format)[1]

    def preview_send(
        self, report_id: str, destination: str, *, format: ReportFormat = "pdf", principal: Principal | None = None
    ) -> Delivery:
        """The recipient, the message and the file's contents. `download` gives the very file."""
        arguments = {"report_id": report_id, "destination": destination, "format": format}
        return self._services.agent.sends.preview(self._acting(principal), arguments)

    def send(
        self,
        report_id: str,
        destination: str,
        *,
        format: ReportFormat = "pdf",
        dry_run: bool = False,
        principal: Principal | None = None,
    ) -> Run:
        """Sends a report. The run waits if an admin has to approve, and its `result` says what happened."""
        principal = self._acting(principal)
        arguments = {"report_id": report_id, "destination": destination, "format": format}
        return self._services.runs.drive(
            principal, self._services.agent.sends.start(principal, arguments, dry_run=dry_run)
        )

    def save_template(self, name: str, template: Json, *, principal: Principal | None = None) -> None:
        self._services.reports.templates.put(self._acting(principal), name, template)

    def templates(self, *, principal: Principal | None = None) -> dict[str, Template]:
        """Those that the principal may use, with the starters that come with Citewell."""
        return starters() | self._services.reports.templates.listed(self._acting(principal))

    def preview_template(
        self,
        template: str | Json,
        parameters: Mapping[str, str | int | float] | None = None,
        *,
        principal: Principal | None = None,
    ) -> Report:
        """Tries a template out, saved or not. The report is in no list, and can be downloaded for an hour."""
        principal = self._acting(principal)
        return self._made(principal, self._services.reports.previews.start(principal, template, parameters or {}))

    def remove_template(self, name: str, *, principal: Principal | None = None) -> None:
        """Its schedules stop."""
        self._services.reports.templates.remove(self._acting(principal), name)

    def add_schedule(
        self,
        template: str,
        destination: str,
        cron: str,
        *,
        timezone: str | None = None,
        parameters: Mapping[str, str | int | float] | None = None,
        format: ReportFormat = "pdf",
        collection: str | Sequence[str] | None = None,
        principal: Principal | None = None,
    ) -> Schedule:
        """Has a template's report made and sent at set times, for as long as the data folder is open.

        The `cron` expression `0 8 * * MON` is every Monday at 08:00, by default in this machine's time zone.
        """
        given = {"template": template, "destination": destination, "cron": cron, "timezone": timezone}
        options = {"parameters": parameters, "format": format, "collection": collection}
        return self._services.agent.schedules.add(self._acting(principal), {**given, **options})

    def schedules(self, *, principal: Principal | None = None) -> list[Schedule]:
        """The principal's own, and for an admin everyone's, each with its next time and its last run."""
        return self._services.agent.schedules.listed(self._acting(principal))

    def schedule(self, schedule_id: str, *, principal: Principal | None = None) -> Schedule:
        """With its last 20 runs."""
        return self._services.agent.schedules.get(self._acting(principal), schedule_id)

    def change_schedule(
        self,
        schedule_id: str,
        *,
        paused: bool | None = None,
        take_over: bool = False,
        principal: Principal | None = None,
        **fields: Any,
    ) -> Schedule:
        """`fields` are those of `add_schedule`. An admin can pause someone else's, or take it over."""
        return self._services.agent.schedules.change(
            self._acting(principal), schedule_id, fields, paused=paused, take_over=take_over
        )

    def run_schedule(self, schedule_id: str, *, principal: Principal | None = None) -> Schedule:
        """Starts its report now, in the background. The first of `last_runs` is that one."""
        return self._services.agent.schedules.run_now(self._acting(principal), schedule_id)

    def remove_schedule(self, schedule_id: str, *, principal: Principal | None = None) -> None:
        self._services.agent.schedules.remove(self._acting(principal), schedule_id)

    def remove_destination(self, name: str, *, principal: Principal | None = None) -> None:
        """Its schedules stop."""
        self._services.reports.destinations.remove(self._acting(principal), name)

    def set_destination(
        self,
        name: str,
        address: str,
        audience: str,
        *,
        status_url: str | None = None,
        notices: bool = False,
        principal: Principal | None = None,
    ) -> Destination:
        """Allows sending to an e-mail address or a webhook's URL, which stands for `audience`."""
        wanted = Destination(name=name, address=address, audience=audience, status_url=status_url, notices=notices)
        return self._services.reports.destinations.put(self._acting(principal), wanted)

    def _made(self, principal: Principal | None, run_id: str) -> Report:
        principal = self._acting(principal)
        run = self._services.runs.drive(principal, run_id)
        return self._services.reports.store.opened(principal, result_of(run)["report_id"])[0].report
