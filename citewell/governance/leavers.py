"""People who leave: ending all that they have under way, and erasing them."""

from contextlib import suppress
from dataclasses import dataclass, replace

from citewell.access.accounts import Accounts, named_user
from citewell.access.policy import require_admin
from citewell.core.errors import Forbidden, NotFound
from citewell.core.principal import ADMIN, Principal, fold, own_label
from citewell.ingest.indexing.erasures import Erasure, await_compaction
from citewell.ingest.indexing.publishing import Publisher
from citewell.ingest.indexing.upkeep import Upkeep
from citewell.ingest.keeping.library import Library
from citewell.runs.service import Runs
from citewell.runs.wakeups import EVERY_RUN
from citewell.store.catalog import Catalog
from citewell.store.queries.accounts import User


@dataclass(frozen=True, kw_only=True)
class Erased:
    id: str
    """The user's id, which is the subject of the audit entry that says whether the erasure was verified."""
    name: str
    documents_deleted: int
    """Those of their personal collection."""
    documents_kept: int
    """Others that they owned or were a reader of."""


@dataclass(frozen=True)
class Leavers:
    catalog: Catalog
    accounts: Accounts
    runs: Runs
    library: Library
    publisher: Publisher
    upkeep: Upkeep

    def stop(self, user: User) -> None:
        """For a user who has been disabled. Each stream checks its caller again when it is woken."""
        with self.catalog.read() as tx:
            unfinished = tx.backlog.of_user(user.tenant, own_label(user.principal()))
        for run_id in unfinished:
            with suppress(NotFound):
                self.runs.stop(run_id)
        self.runs.wakeups.notify(EVERY_RUN)

    def erase(self, by: Principal, name: str) -> Erased:
        """The user is disabled first and removed last, so an erasure that is cut short can be asked for again."""
        require_admin(by, "erase users")
        if fold(name) in (fold(by.name), ADMIN.name):
            raise Forbidden("You cannot erase yourself, or the user `admin`.", "Ask another admin, or disable them.")
        self.stop(user := self.accounts.change_user(by, name, disabled=True))
        with self.catalog.read() as tx:
            personal = tx.erasing.personal_documents(user)
            others = [each for each in tx.erasing.documents_naming(user) if each not in personal]
        for document_id in personal:
            with suppress(NotFound):
                self.library.delete(by, document_id)
        for document_id in others:
            self._take_out_of(document_id, user)
        with self.catalog.write() as tx:
            named_user(tx, user.tenant, user.name)
            for row in (each for each in tx.lessons.of(user.tenant) if each.owner == own_label(user.principal())):
                tx.runs.erase_derived(row.lesson.id)
            tx.erasing.remove(user)
            tx.usage.disown(user.tenant, own_label(user.principal()))
            tx.audit.note(by, "user", user.name, "erased", user.id)
            await_compaction(tx, Erasure(tenant=user.tenant, subject=user.id, name=user.name))
        self.upkeep.compact_if_due()
        return Erased(id=user.id, name=user.name, documents_deleted=len(personal), documents_kept=len(others))

    def _take_out_of(self, document_id: str, user: User) -> None:
        """Or the next user of that name would inherit it."""
        with self.publisher.changing(document_id), self.catalog.write() as tx:
            if document := tx.documents.get(document_id):
                if fold(document.owner) == fold(user.name):
                    tx.erasing.give_away(document_id)
                    document = replace(document, owner=ADMIN.name)
                readers = [reader for reader in document.readers if fold(reader) != own_label(user.principal())]
                tx.documents.save(replace(document, readers=readers))
