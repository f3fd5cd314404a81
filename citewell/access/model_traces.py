"""What chat models were sent and said. It is masked, encrypted and short-lived, and each reading is audited."""

import json
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from citewell.access.policy import require_admin
from citewell.core.audit import AuditEntry
from citewell.core.errors import NotFound
from citewell.core.principal import ADMIN, Principal, own_label
from citewell.core.query import scope_of
from citewell.core.records import dump, load
from citewell.core.request_context import origin
from citewell.core.trace import Drafts, ModelTrace
from citewell.language.masking import masked
from citewell.store.catalog import Catalog, Transaction
from citewell.store.encryption import Cipher
from citewell.store.queries.base import now


class ModelTraces:
    def __init__(
        self, catalog: Catalog, cipher: Cipher, days: float, versions: Callable[[], Mapping[str, str]]
    ) -> None:
        """`versions` gives those that are the same for every call."""
        self._catalog = catalog
        self._cipher = cipher
        self._lifetime = timedelta(days=days)
        self._versions = versions

    def keep_call(
        self, tx: Transaction, versions: Mapping[str, str], sent: list[dict[str, str]], said: str, failure: str
    ) -> None:
        """For the run that this thread is working for, unless that or a source of it was deleted during the call."""
        at = origin()
        if not (self._lifetime and at.run_id and tx.runs.revision(at.run_id) is not None):
            return
        everything = scope_of(Principal(ADMIN.name, role="admin", tenant=at.tenant))
        if tx.versions.all_readable(everything, tx.runs.sources(at.run_id)):
            corpus = {"corpus": str(tx.documents.corpus_version(at.tenant))}
            call = ModelTrace(
                created_at=now(),
                request_id=at.request_id,
                versions={**self._versions(), **corpus, **versions},
                input=masked(sent),
                output=masked(said),
                failure=failure,
            )
            tx.model_traces.add(at.run_id, self._sealed(dump(call)), now() + self._lifetime)

    def keep_drafts(self, tx: Transaction, run_id: str, drafts: Drafts) -> None:
        if self._lifetime and drafts != Drafts():
            tx.model_traces.add_drafts(run_id, self._sealed(masked(dump(drafts))), now() + self._lifetime)

    def calls(self, principal: Principal, run_id: str) -> list[ModelTrace]:
        with self._catalog.read() as tx:
            run = tx.runs.get(run_id)
            is_theirs = (
                run and run.tenant == principal.tenant and (principal.is_admin or run.owner == own_label(principal))
            )
            if not (is_theirs and tx.versions.all_readable(scope_of(principal), tx.runs.sources(run_id))):
                raise NotFound("There is no such run.", "Check its id. A run is withheld once a source is deleted.")
            require_admin(principal, "read model traces")
            found = [load(ModelTrace, each) for each in map(self._opened, tx.model_traces.of(run_id)) if each]
        self._audit(principal, run_id, "calls")
        return found

    def drafts(self, principal: Principal, trace_id: str) -> Drafts:
        """Of a trace that the principal may see. Empty unless they can read all its run's sources."""
        with self._catalog.read() as tx:
            run_id, text, is_sealed = tx.model_traces.drafts(trace_id) or ("", "", False)
            if not (run_id and tx.versions.all_readable(scope_of(principal), tx.runs.sources(run_id))):
                return Drafts()
        found = load(Drafts, (self._opened(text) or {}) if is_sealed else json.loads(text))
        if found.calls:
            self._audit(principal, run_id, "drafts")
        return found

    def _audit(self, principal: Principal, run_id: str, part: str) -> None:
        entry = AuditEntry(
            actor=principal.name, action="model_trace", subject=run_id, decision="read", why=part, run_id=run_id
        )
        with self._catalog.write(about=run_id) as tx:
            tx.audit.add(principal.tenant, entry)

    def _sealed(self, value: Any) -> str:
        return self._cipher.encrypt(json.dumps(value))

    def _opened(self, text: str) -> Any:
        """None for one that another key sealed, as after a restore."""
        return json.loads(self._cipher.decrypt(text) or "null")
