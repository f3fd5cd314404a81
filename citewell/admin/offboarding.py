"""People who leave: ending all that they have under way, and erasing them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, count

from citewell.access.accounts import Accounts, named_user
from citewell.access.collections import writable_collection
from citewell.access.policy import PERSONAL, require_admin
from citewell.agent.integrations.handoffs import DELIVERY, offer_abandoned_again
from citewell.core.errors import Forbidden, InvalidInput, NotFound
from citewell.core.principal import ADMIN, EVERYONE, Principal, fold, own_label
from citewell.ingest.documents.audit import audit
from citewell.ingest.documents.library import Library
from citewell.ingest.indexing.compaction import Erasure, await_compaction
from citewell.ingest.indexing.publisher import Publisher
from citewell.ingest.maintenance import IndexMaintenance
from citewell.runs.service import Runs
from citewell.runs.wakeups import EVERY_RUN
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.accounts import User
from citewell.store.queries.documents import DocumentRow
from citewell.store.queries.erasure import ERASED
from citewell.store.queries.integrations import ConnectionRow, HandoffRow
from citewell.store.queries.learning import LessonRow

# What a leaver has: which of it is theirs alone and goes, and how the rest passes to an heir.


@dataclass(frozen=True, kw_only=True)
class HeldDocument:
    id: str
    key: str
    collection: str
    readers: list[str]


@dataclass(frozen=True, kw_only=True)
class Holdings:
    documents: list[HeldDocument]
    lessons: int
    handoffs: int
    connections: list[str]
    destinations: list[str] = field(default_factory=list)
    conversations: int = 0
    reports: int = 0
    cases: int = 0


@dataclass(frozen=True, kw_only=True)
class ErasurePreview:
    name: str
    goes: Holdings
    stays: Holdings
    """What passes to the heir."""


class UserData:
    """A user's holdings as they stand in one transaction."""

    def __init__(self, tx: Transaction, user: User) -> None:
        self._tx, self._user, self._label = tx, user, own_label(user.principal())
        ids = dict.fromkeys([*tx.erasing.personal_documents(user), *tx.erasing.documents_naming(user)])
        documents = sorted(filter(None, map(tx.documents.get, ids)), key=lambda each: (each.collection, each.key))
        self.private = {each.id: each for each in documents if _is_private(each, user)}
        self.kept = [each for each in documents if each.id not in self.private]
        """All the other documents that name them, as their owner, as a reader, or by their collection."""

    def preview(self) -> ErasurePreview:
        tx, user, lessons, handoffs = self._tx, self._user, self._lessons(), self._handoffs()
        peers = self._connections()
        passing = (each for each in self.kept if _is_theirs(each, user) or fold(each.owner) == fold(user.name))
        conversations, reports, cases = tx.erasing.counts(user)
        destinations = tx.destinations.of(user.tenant).items()
        return ErasurePreview(
            name=user.name,
            goes=Holdings(
                documents=list(map(_held, self.private.values())),
                lessons=sum(not self._stays(each) for each in lessons),
                handoffs=sum(not self._concerns_others(each) for each in handoffs),
                connections=[each.connection.name for each in peers if each.connection.kind != "desk"],
                destinations=[name for name, each in destinations if each.audience == self._label],
                conversations=conversations,
                reports=reports,
                cases=cases,
            ),
            stays=Holdings(
                documents=list(map(_held, passing)),
                lessons=sum(map(self._stays, lessons)),
                handoffs=sum(map(self._concerns_others, handoffs)),
                connections=[each.connection.name for each in peers if each.connection.kind == "desk"],
            ),
        )

    def pass_on(self, heir: Principal) -> None:
        """All but the documents. It comes before the private ones are deleted, which erases what drew on them."""
        tx, tenant = self._tx, self._user.tenant
        for row in filter(self._stays, self._lessons()):
            self._keep_lesson(row, heir)
        for handoff in filter(self._concerns_others, self._handoffs()):
            self._keep_handoff(handoff, heir)
        # An agent that is read by the leaver is theirs as a mailbox is, and nothing more may be sent there.
        for peer in (each for each in self._connections() if each.connection.kind == "desk"):
            tx.connections.put(tenant, replace(peer, connection=replace(peer.connection, audience=own_label(heir))))
        for name, template in tx.templates.of(tenant).items():
            if (readers := _without(template.readers, self._user)) != list(template.readers):
                tx.templates.put(tenant, name, replace(template, readers=readers))
        # Or the next sync would give its documents to the next user of that name.
        for connector in tx.connectors.of(tenant):
            options, config = connector.options, connector.config
            options = replace(options, readers=options.readers and _without(options.readers, self._user))
            if isinstance(accounts := config.get("accounts"), dict):
                config = config | {"accounts": {name: _without(who, self._user) for name, who in accounts.items()}}
            tx.connectors.change(connector.id, options=options, config=config)
            tx.source_members.put(connector, {m for m in tx.source_members.of(connector.id) if m.member != self._label})

    def _lessons(self) -> list[LessonRow]:
        return [
            row
            for row in self._tx.lessons.of(self._user.tenant)
            if row.owner == self._label or self._proposed(row) or self._read_private(row)
        ]

    def _proposed(self, row: LessonRow) -> bool:
        return fold(row.lesson.proposed_by) == fold(self._user.name)

    def _read_private(self, row: LessonRow) -> bool:
        return any(source.id in self.private for source in self._tx.lessons.sources(row.lesson.id))

    def _stays(self, row: LessonRow) -> bool:
        """Unless it rests on a private document, or is their own and no admin has taken it up."""
        lesson = row.lesson
        is_unreviewed = lesson.status in ("proposed", "rejected") and lesson.corrects is None
        is_their_draft = row.owner == self._label and is_unreviewed
        return not is_their_draft and not any(source.document_id in self.private for source in lesson.sources)

    def _keep_lesson(self, row: LessonRow, heir: Principal) -> None:
        lesson = replace(row.lesson, proposed_by=ERASED) if self._proposed(row) else row.lesson
        if self._read_private(row):
            # That source kept it from all but admins, and it must not open up by losing it.
            lesson = replace(lesson, readers=[])
        owner = own_label(heir) if row.owner == self._label else row.owner
        self._tx.erasing.rewrite_lesson(replace(row, lesson=lesson, owner=owner), self.private)

    def _handoffs(self) -> list[HandoffRow]:
        return list(filter(None, map(self._tx.handoffs.get, self._tx.erasing.handoffs_naming(self._user))))

    def _concerns_others(self, row: HandoffRow) -> bool:
        """A colleague's does, and so does one that the leaver gave to a colleague."""
        return row.owner != self._label or (row.delivery_id is None and row.audience != self._label)

    def _keep_handoff(self, row: HandoffRow, heir: Principal) -> None:
        if row.decider == self._label:
            row = replace(row, decider=None, status="offered" if row.status == "accepted" else row.status)
        if row.receiver == self._label:
            # What they have already said must not pass for the heir's words.
            row = replace(row, receiver=own_label(heir) if row.status == "offered" else ERASED)
        if row.audience == self._label:
            row = replace(row, audience=EVERYONE if row.delivery_id else own_label(heir))
        if row.owner == self._label:
            row = self._apart_from_its_run(replace(row, owner=own_label(heir)))
        self._tx.erasing.rewrite_handoff(row)

    def _apart_from_its_run(self, row: HandoffRow) -> HandoffRow:
        """The leaver's run goes, so an empty one takes its place, by which a source's deletion still reaches it."""
        sources = self._tx.runs.sources(row.run_id)
        run_id = self._tx.erasing.add_empty_run(row.tenant, DELIVERY)
        self._tx.runs.add_sources(run_id, {each for each in sources if each[0] not in self.private})
        if content := row.content:
            evidence = [each for each in content.bare.evidence if each.source.document_id not in self.private]
            bare = replace(content.bare, evidence=evidence, trace_id=None)
            read_private = any(source.id in self.private for source in sources)
            content = replace(content, bare=bare, whole=bare if read_private else replace(content.whole, trace_id=None))
        return replace(row, run_id=run_id, content=content)

    def _connections(self) -> list[ConnectionRow]:
        return [each for each in self._tx.connections.of(self._user.tenant) if each.connection.audience == self._label]


def _is_private(document: DocumentRow, user: User) -> bool:
    """Whether it is in their personal collection and is shared with nobody else."""
    # The admin key owns what it files for someone.
    owners = fold(user.name), ADMIN.name
    return _is_theirs(document, user) and not _without(document.readers, user) and fold(document.owner) in owners


def inherit(tx: Transaction, by: Principal, document: DocumentRow, user: User, heir: Principal) -> DocumentRow:
    """Saves the document without the leaver's name, or the next user of that name would have it."""
    document = replace(document, readers=_without(document.readers, user))
    if fold(document.owner) == fold(user.name):
        document = replace(document, owner=heir.name)
    if _is_theirs(document, user):
        collection = writable_collection(tx, by, PERSONAL + heir.name).name
        # Under its old key, a private file of the heir's with that name would become a version of it, for its readers.
        keys = chain([f"inherited/{document.key}"], (f"inherited/{number}/{document.key}" for number in count(2)))
        key = next(each for each in keys if tx.documents.keyed(user.tenant, collection, each) is None)
        document = replace(document, collection=collection, key=key)
    tx.documents.save(document)
    return document


def _without(readers: Sequence[str], user: User) -> list[str]:
    return [reader for reader in readers if fold(reader) != own_label(user.principal())]


def _is_theirs(document: DocumentRow, user: User) -> bool:
    return document.collection == PERSONAL + fold(user.name)


def _held(document: DocumentRow) -> HeldDocument:
    return HeldDocument(id=document.id, key=document.key, collection=document.collection, readers=document.readers)


@dataclass(frozen=True, kw_only=True)
class Erased:
    id: str
    """The user's id, which is the subject of the audit entry that says whether the erasure was verified."""
    name: str
    heir: str
    documents_deleted: int
    """Those of their personal collection that were shared with nobody."""
    documents_kept: int
    """Others that they owned or were a reader of."""


@dataclass(frozen=True)
class Offboarding:
    catalog: Catalog
    accounts: Accounts
    runs: Runs
    library: Library
    publisher: Publisher
    upkeep: IndexMaintenance

    def stop(self, user: User) -> None:
        """For a user who has been disabled. Each stream checks its caller again when it is woken."""
        with self.catalog.write() as tx:
            offer_abandoned_again(tx)
            unfinished = tx.backlog.of_user(user.tenant, own_label(user.principal()))
        for run_id in unfinished:
            with suppress(NotFound):
                self.runs.stop(run_id)
        self.runs.wake()
        self.runs.wakeups.notify(EVERY_RUN)

    def preview(self, by: Principal, name: str) -> ErasurePreview:
        """What erasing the user would delete, and what would pass to the heir. It changes nothing."""
        with self.catalog.read() as tx:
            return UserData(tx, _leaver(tx, by, name)).preview()

    def erase(self, by: Principal, name: str, heir_name: str | None = None) -> Erased:
        """The user is disabled first and removed last, so an erasure that is cut short can be asked for again."""
        with self.catalog.read() as tx:
            heir = _heir(tx, _leaver(tx, by, name), heir_name or ADMIN.name)
        self.stop(user := self.accounts.change_user(by, name, disabled=True))
        with self.catalog.write() as tx:
            user_data = UserData(tx, user)
            user_data.pass_on(heir)
        for document in user_data.kept:
            self._pass_on(by, document.id, user, heir)
        for document_id in user_data.private:
            with suppress(NotFound):
                self.library.delete(by, document_id)
        with self.catalog.write() as tx:
            named_user(tx, user.tenant, user.name)
            # A colleague may have handed something to them meanwhile.
            UserData(tx, user).pass_on(heir)
            for row in (each for each in tx.lessons.of(user.tenant) if each.owner == own_label(user.principal())):
                tx.runs.erase_derived(row.lesson.id)
            tx.erasing.remove(user)
            tx.usage.disown(user.tenant, own_label(user.principal()))
            tx.audit.note(by, "user", user.name, "erased", f"{user.id}, with {heir.name} as heir")
            await_compaction(tx, Erasure(tenant=user.tenant, subject=user.id, name=user.name))
        self.upkeep.compact_if_due()
        return Erased(
            id=user.id,
            name=user.name,
            heir=heir.name,
            documents_deleted=len(user_data.private),
            documents_kept=len(user_data.kept),
        )

    def _pass_on(self, by: Principal, document_id: str, user: User, heir: Principal) -> None:
        with self.publisher.changing(document_id, readers=[own_label(heir)]), self.catalog.write() as tx:
            if before := tx.documents.get(document_id):
                after = inherit(tx, by, before, user, heir)
                if after.owner != before.owner:
                    audit(tx, by, after, "inherited", f"by {heir.name}")


def _leaver(tx: Transaction, by: Principal, name: str) -> User:
    require_admin(by, "erase users")
    if fold(name) in (fold(by.name), ADMIN.name):
        raise Forbidden("You cannot erase yourself, or the user `admin`.", "Ask another admin, or disable them.")
    return named_user(tx, by.tenant, name)


def _heir(tx: Transaction, leaver: User, name: str) -> Principal:
    """`admin` stands for the admin key, in any tenant."""
    if fold(name) == ADMIN.name:
        return replace(ADMIN, tenant=leaver.tenant)
    heir = tx.accounts.user_named(leaver.tenant, name)
    if heir is None or heir.disabled or heir.id == leaver.id:
        raise InvalidInput(f"{name[:60]!r} cannot be the heir.", "Name another user who is not disabled.", "bad_heir")
    return heir.principal()
