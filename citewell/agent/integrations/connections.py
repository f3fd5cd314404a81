"""Connecting servers, agents and desks, and approving what a server offers."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from citewell.access.names import checked_readers
from citewell.access.policy import require_admin, require_host_admin
from citewell.agent.approvals import withdraw
from citewell.agent.integrations.tool_schemas import fault_of
from citewell.core import limits
from citewell.core.audit import AuditEntry, digest_of
from citewell.core.connections import Connection, Definition, ServerTool
from citewell.core.edits import Expected, require_unchanged
from citewell.core.errors import InvalidInput, NotFound, StateConflict
from citewell.core.principal import EVERYONE, Principal, fold
from citewell.core.query import scope_of
from citewell.language.instructions import is_instruction
from citewell.reports.delivery.destinations import URL
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import is_reader, now
from citewell.store.queries.integrations import ConnectionRow

_NAME = re.compile(r"(?=.{1,24}$)[a-z][a-z\d]*(?:-[a-z\d]+)*", re.ASCII)
_LONGEST_TOOL = 38
"""With its connection's name, it fits the 64 characters that models take."""


class Connections:
    def __init__(self, catalog: Catalog, seconds: float, wake: Callable[[], None]) -> None:
        """`wake` takes up the runs whose approval has become void."""
        self._catalog = catalog
        self._seconds = seconds
        self._wake = wake

    def listed(self, principal: Principal) -> list[Connection]:
        with self._catalog.read() as tx:
            found = [peer.connection for peer in tx.connections.of(principal.tenant)]
        return [_shown(principal, each) for each in found if is_reader(scope_of(principal), each.readers)]

    def get(self, principal: Principal, name: str) -> Connection:
        with self._catalog.read() as tx:
            return _shown(principal, usable(tx, principal, name).connection)

    def put(
        self,
        principal: Principal,
        wanted: Connection,
        key: str | None,
        given: Collection[str],
        expected: Expected | None = None,
    ) -> Connection:
        """While its URL stays, so do its key, unless another is given, and the approvals of its tools."""
        (require_admin if wanted.kind == "desk" else require_host_admin)(principal, "make such a connection")
        with self._catalog.read() as tx:
            wanted = _checked(_completed(tx, principal, wanted, given), key)
            known = _same(tx, principal.tenant, wanted)
        key = key.strip() if key is not None else known.key if known else ""
        wanted = replace(wanted, has_key=bool(key))
        live = self._reach(ConnectionRow(wanted, key))
        with self._changing(principal.tenant, wanted.name) as tx:
            if len({each.connection.name for each in tx.connections.of(principal.tenant)} - {wanted.name}) >= (
                limits.MAX_CONNECTIONS
            ):
                raise InvalidInput(f"There are {limits.MAX_CONNECTIONS} connections already.", "Remove one.")
            tx.accounts.ensure_tenant(principal.tenant)
            stored = tx.connections.get(principal.tenant, wanted.name)
            require_unchanged(expected, vars(stored.connection) if stored else {})
            known = _same(tx, principal.tenant, wanted)
            peer = ConnectionRow(replace(wanted, tools=known.connection.tools if known else []), key)
            _audit(tx, principal.tenant, principal.name, wanted.name, "connected", wanted.kind)
            return _take(tx, principal.tenant, peer, live)

    def refresh(self, principal: Principal, name: str) -> Connection:
        require_admin(principal, "refresh a connection")
        with self._catalog.read() as tx:
            peer = usable(tx, principal, name)
        self.heard(principal.tenant, peer.connection, self._reach(peer))
        return self.get(principal, name)

    def heard(self, tenant: str, connection: Connection, live: Sequence[Definition]) -> None:
        """Takes note of what the server now says."""
        with self._changing(tenant, connection.name) as tx:
            if peer := _same(tx, tenant, connection):
                _take(tx, tenant, peer, live)

    def approve(self, principal: Principal, name: str, tool: str, digest: str | None, reads_only: bool) -> Connection:
        """With no digest, the approval is withdrawn."""
        require_admin(principal, "approve a tool")
        with self._changing(principal.tenant, fold(name)) as tx:
            peer = usable(tx, principal, name)
            tools = peer.connection.tools
            found = next((each for each in tools if tool in (each.name, each.definition.name)), None)
            if found is None:
                raise NotFound("The connection has no such tool.", "See its list of tools.")
            if found.status == "unusable":
                raise StateConflict(f"The tool cannot be used. {found.warning}", "Have the server mend it.")
            if digest not in (None, found.definition.digest):
                hint = "Read its definition again, and give the digest of that."
                raise StateConflict("That is not the digest of the tool as it is now.", hint, "definition_changed")
            new = replace(found, status="approved" if digest else "pending", reads_only=reads_only, before=None)
            connection = replace(peer.connection, tools=[new if each is found else each for each in tools])
            tx.connections.put(principal.tenant, replace(peer, connection=connection))
            decision, why = "approved" if digest else "withdrawn", "it only reads" * reads_only
            _audit(tx, principal.tenant, principal.name, found.name, decision, why, found.definition.digest)
        return connection

    def remove(self, principal: Principal, name: str) -> Connection:
        require_admin(principal, "remove a connection")
        with self._changing(principal.tenant, fold(name)) as tx:
            connection = usable(tx, principal, name).connection
            tx.connections.remove(principal.tenant, connection.name)
            _audit(tx, principal.tenant, principal.name, connection.name, "removed")
        return connection

    def _reach(self, peer: ConnectionRow) -> list[Definition]:
        if peer.connection.kind == "mcp":
            from citewell.agent.integrations import mcp_client

            return mcp_client.definitions(peer, self._seconds)
        if peer.connection.kind == "a2a":
            from citewell.agent.integrations import a2a_client

            a2a_client.try_out(peer, self._seconds)
        return []

    @contextmanager
    def _changing(self, tenant: str, name: str) -> Iterator[Transaction]:
        """A pending approval does not outlast what it was asked for."""
        with self._catalog.write() as tx:
            before = _bindings(tx.connections.get(tenant, name))
            yield tx
            after = _bindings(tx.connections.get(tenant, name))
            voided = _void(tx, tenant, {tool for tool, binding in before.items() if after.get(tool) != binding})
        if voided:
            self._wake()


def usable(tx: Transaction, principal: Principal, name: str) -> ConnectionRow:
    peer = tx.connections.get(principal.tenant, fold(name)) if _NAME.fullmatch(fold(name)) else None
    if peer is None or not is_reader(scope_of(principal), peer.connection.readers):
        raise NotFound("There is no such connection.", "See the list of connections.")
    return peer


def _shown(principal: Principal, connection: Connection) -> Connection:
    approved = [each for each in connection.tools if each.status == "approved"]
    return connection if principal.is_admin else replace(connection, url="", readers=[], tools=approved)


def _same(tx: Transaction, tenant: str, wanted: Connection) -> ConnectionRow | None:
    known = tx.connections.get(tenant, wanted.name)
    return known if known and (known.connection.kind, known.connection.url) == (wanted.kind, wanted.url) else None


def _completed(tx: Transaction, principal: Principal, wanted: Connection, given: Collection[str]) -> Connection:
    """Fields that are not `given` keep their values. A connection of another kind keeps only its readers."""
    try:
        known = usable(tx, principal, wanted.name).connection
    except NotFound:
        return wanted
    kept = ("url", "readers", "audience", "description") if known.kind == wanted.kind else ("readers",)
    return replace(wanted, **{name: getattr(known, name) for name in kept if name not in given})


def _checked(wanted: Connection, key: str | None) -> Connection:
    name, url, kind = fold(wanted.name), wanted.url.strip(), wanted.kind
    audience = fold(next(iter(checked_readers([wanted.audience])), ""))
    faults = {
        ("That cannot be a connection's name.", "Use up to 24 letters, digits and hyphens, as in `help-desk`."): (
            not _NAME.fullmatch(name)
        ),
        ("A desk has no URL or key.", "Leave them out."): kind == "desk" and bool(url or key),
        ("That is not a URL.", "Write https://host/path, and give a key by itself. Commands are not run."): (
            kind != "desk" and not URL.fullmatch(url)
        ),
        ("That cannot be a key.", "Give it without `Bearer` or spaces."): (
            not re.fullmatch(r"[!-~]{0,4000}", (key or "").strip())
        ),
        ("An MCP server has no audience.", "Leave it out. `readers` says who may use it."): (
            kind == "mcp" and bool(audience)
        ),
        ("An agent needs an audience.", "Give user:NAME, group:NAME or everyone."): kind == "a2a" and not audience,
        ("A desk needs people.", "Give its audience as user:NAME or group:NAME."): (
            kind == "desk" and audience in ("", EVERYONE)
        ),
        ("The description is too long.", f"Use up to {limits.MAX_DESCRIPTION_CHARS:,} characters."): (
            len(wanted.description) > limits.MAX_DESCRIPTION_CHARS
        ),
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        raise InvalidInput(*fault)
    return replace(wanted, name=name, url=url, audience=audience, readers=checked_readers(wanted.readers))


def _take(tx: Transaction, tenant: str, peer: ConnectionRow, live: Sequence[Definition]) -> Connection:
    known, tools = {each.definition.name: each for each in peer.connection.tools}, []
    counts = Counter(each.name for each in live)
    for name, definition in _named(peer.connection.prefix, live, known).items():
        tool = _renewed(name, definition, old := known.get(definition.name), counts[definition.name])
        if old and old.status == "approved" and tool.status != "approved":
            _audit(tx, tenant, "citewell", name, "changed", digest=definition.digest)
        tools.append(tool)
    connection = replace(peer.connection, tools=tools, checked_at=now())
    tx.connections.put(tenant, replace(peer, connection=connection))
    return connection


def _renewed(name: str, definition: Definition, old: ServerTool | None, namesakes: int) -> ServerTool:
    if fault := fault_of(definition) or "The server has two tools of this name." * (namesakes > 1):
        kept = replace(definition, description=definition.description[: limits.MAX_DESCRIPTION_CHARS], parameters={})
        return ServerTool(name=name, definition=kept, status="unusable", warning=fault)
    if old and old.definition.digest == definition.digest and old.status != "unusable":
        return old
    before = None if old is None else old.definition if old.status == "approved" else old.before
    orders = is_instruction(f"{definition.description}\n{definition.parameters}")
    warning = "Its definition reads like an instruction to a model." * orders
    return ServerTool(
        name=name, definition=definition, status="changed" if before else "pending", before=before, warning=warning
    )


def _named(prefix: str, live: Sequence[Definition], known: dict[str, ServerTool]) -> dict[str, Definition]:
    """A tool keeps its name whatever else the server adds, since the policy knows it by that."""
    plain = {each.name: re.sub(r"[^a-z0-9]+", "_", each.name.lower()).strip("_") for each in live}
    counts = Counter(plain.values())

    def own(name: str) -> str:
        fits = 0 < len(plain[name]) <= _LONGEST_TOOL and counts[plain[name]] == 1
        return plain[name] if fits else f"{plain[name][: _LONGEST_TOOL - 9]}_{digest_of(name)[:8]}"

    return {known[each.name].name if each.name in known else prefix + own(each.name): each for each in live}


def _bindings(peer: ConnectionRow | None) -> dict[str, str]:
    """What an approval of a call holds each of its tools to."""
    if peer is None:
        return {}
    found = peer.connection
    if found.kind != "mcp":
        return {found.hand_over: f"{found.url} {found.audience}"}
    return {each.name: f"{found.url} {each.definition.digest}" for each in found.tools if each.status == "approved"}


def _void(tx: Transaction, tenant: str, tools: Collection[str]) -> bool:
    """Of a call of one of these, or of a plan that has one."""
    voided = False
    for approval in (each.approval for each in (tx.approvals.all_pending() if tools else ())):
        plan = tx.plans.get(approval.run_id) if approval.tool == "plan" else None
        used = {step.tool for step in plan.steps} if plan else {approval.tool}
        if not used.isdisjoint(tools) and (run := tx.runs.get(approval.run_id)) and run.tenant == tenant:
            withdraw(tx, run, "its tool has changed")
            voided = True
    return voided


def _audit(
    tx: Transaction, tenant: str, actor: str, subject: str, decision: str, why: str = "", digest: str = ""
) -> None:
    entry = AuditEntry(actor=actor, action="connection", subject=subject, decision=decision, why=why, digest=digest)
    tx.audit.add(tenant, entry)
