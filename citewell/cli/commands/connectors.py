"""The commands that add, test, sync, pause and remove connectors, and the one that syncs a folder by hand."""

import json
import os
import shlex
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Exit, Option, Typer

from citewell.cli.options import AsJson, AsUser, InCollection, Password, Readers, Unasked
from citewell.core.errors import CitewellError, InvalidInput

if TYPE_CHECKING:
    from citewell.core.connectors import ConnectorInfo, ConnectorKind

commands = Typer(help="Keep documents in step with drives, sites, wikis and repositories.", no_args_is_help=True)

T = TypeVar("T")
_Name = Annotated[str, Argument(metavar="NAME")]
_Fields = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="FIELD=VALUE", help="Another field. For a secret, write FIELD=@FILE or FIELD=env:VARIABLE."
    ),
]
_AWS_OPTIONS = {
    "key": "AWS_ACCESS_KEY_ID",
    "secret": "AWS_SECRET_ACCESS_KEY",
    "token": "AWS_SESSION_TOKEN",
    "profile": "AWS_PROFILE",
    "endpoint_url": "AWS_ENDPOINT_URL",
}


@commands.command()
def kinds(as_json: AsJson = False) -> None:
    """List the kinds of source, with their fields."""
    from citewell.cli.console import print_json, print_rows
    from citewell.core.records import dump

    def fields(kind: "ConnectorKind") -> str:
        named = ", ".join(each.name + "*" * each.required for each in kind.fields)
        return f"{named} (first run {kind.install})" if kind.install else named

    found = _kinds()
    if as_json:
        return print_json({"kinds": list(map(dump, found))})
    return print_rows(("Kind", "Source", "Fields (* is required)"), [(k.kind, k.title, fields(k)) for k in found])


@commands.command("list")
def list_connectors(as_json: AsJson = False) -> None:
    """List them, with their last syncs."""
    from citewell.cli.console import print_json, print_rows
    from citewell.core.connectors import ConnectorInfo
    from citewell.core.records import load

    found = _call(dict, "GET", "connectors")
    connectors = [load(ConnectorInfo, each) for each in found["connectors"]]
    rows = [(c.name, c.kind, c.url, f"{c.documents:,}", f"{c.failed:,}", _state(c)) for c in connectors]
    print_json(found) if as_json else print_rows(("Name", "Kind", "Source", "Documents", "Failed", "State"), rows)


@commands.command()
def add(
    name: _Name,
    kind: Annotated[str, Argument(metavar="KIND", help="As `citewell connectors kinds` lists them.")],
    url: Annotated[str, Argument(metavar="URL", help="The source's address, or a folder's path.")],
    readers: Readers = None,
    collection: InCollection = None,
    fields: _Fields = None,
    as_json: AsJson = False,
) -> None:
    """Test a source, and add it or replace the connector of this name. A server then syncs it on its schedule."""
    from citewell.connectors.registry import kind_named

    kind = kind_named(kind)
    is_path = kind in ("folder", "git") and Path(url).expanduser().exists()
    body = {"kind": kind, "url": os.path.abspath(Path(url).expanduser()) if is_path else url}  # noqa: PTH100
    given = body | {"readers": readers, "collection": collection} | _parsed(fields, kind)
    _call(dict, "POST", _path(name, "test"), given)
    _show(_connector("PUT", name, given), as_json)


@commands.command()
def change(name: _Name, readers: Readers = None, fields: _Fields = None, as_json: AsJson = False) -> None:
    """Change only the fields that are given."""
    given = _parsed(fields, _connector("GET", name).kind) | ({"readers": readers} if readers else {})
    _show(_connector("PATCH", name, given), as_json)


@commands.command()
def show(name: _Name, as_json: AsJson = False) -> None:
    """Show one, with its last sync and its failed items."""
    from citewell.cli.connection import connect
    from citewell.cli.console import out, plain, print_json
    from citewell.core.connectors import ConnectorInfo, FailedItem
    from citewell.core.records import dump

    with connect() as client:
        connector = client.call(ConnectorInfo, "GET", _path(name))
        failed = list(client.paged(FailedItem, _path(name, "failures"), "items"))
    if as_json:
        return print_json(dump(connector) | {"failed_items": list(map(dump, failed))})
    _show(connector, as_json)
    for item in failed:
        out.print(plain(f"{item.path}: {item.error.detail} {item.error.hint}", "red"))
    return None


@commands.command()
def test(name: _Name, as_json: AsJson = False) -> None:
    """Check that its source can be read."""
    from citewell.cli.console import print_outcome

    print_outcome(_call(dict, "POST", _path(name, "test")), "The source can be read.", as_json)


@commands.command("sync")
def sync_connector(
    name: _Name,
    permissions_only: Annotated[bool, Option("--permissions-only", help="Fetch no content.")] = False,
    full: Annotated[bool, Option("--full", help="List everything anew, and try the failed items again.")] = False,
    force: Annotated[bool, Option("--force", help="Remove documents although most are gone.")] = False,
    as_json: AsJson = False,
) -> None:
    """Sync it now, and wait until its documents are built."""
    from citewell.cli.connection import connect
    from citewell.cli.console import note, print_outcome
    from citewell.cli.progress import follow_run
    from citewell.core.runs import Run, result_of

    body = {"permissions_only": permissions_only, "full": full, "force": force}
    with connect(models=True) as client:
        result = result_of(follow_run(client, client.call(Run, "POST", _path(name, "sync"), json=body)))
    print_outcome(result, f"{_counted(result)}.", as_json)
    for warning in result["warnings"]:
        note(f"warning: {warning}", "yellow")
    if result["failed"]:
        note(f"`citewell connectors show {shlex.quote(name)}` says why each failed.")
    raise Exit(int(bool(result["failed"])))


@commands.command()
def pause(name: _Name, as_json: AsJson = False) -> None:
    """Stop syncing it. Its documents stay, and permissions from the source expire."""
    _show(_connector("PATCH", name, {"paused": True}), as_json)


@commands.command()
def resume(name: _Name, as_json: AsJson = False) -> None:
    """Sync it on its schedule again."""
    _show(_connector("PATCH", name, {"paused": False}), as_json)


@commands.command()
def remove(name: _Name, yes: Unasked = False, as_json: AsJson = False) -> None:
    """Remove it with its documents. The source is not touched."""
    from citewell.cli.console import print_outcome
    from citewell.cli.dependents import ask_first
    from citewell.core.documents import Dependents
    from citewell.core.records import dump

    ask_first(_call(Dependents, "GET", _path(name, "dependents")), yes=yes)
    removed = _connector("DELETE", name)
    print_outcome(dump(removed), f"Removed {removed.name}, with its documents ({removed.documents:,}).", as_json)


def sync(
    source: Annotated[str, Argument(metavar="FOLDER", help="A folder, or an fsspec URL such as s3://bucket/policies.")],
    watch: Annotated[bool, Option("--watch", help="Keep going, and sync whenever the folder changes.")] = False,
    interval: Annotated[float, Option(min=0.1, metavar="SECONDS", help="How often --watch looks.")] = 3.0,
    force: Annotated[
        bool, Option("--force", help="Remove documents although the folder is empty, and take over another folder's.")
    ] = False,
    readers: Readers = None,
    collection: InCollection = None,
    password: Password = None,
    user: AsUser = None,
    as_json: AsJson = False,
) -> None:
    """Add, version and remove documents to match a folder."""
    from citewell.cli import show
    from citewell.cli.connection import connect
    from citewell.cli.console import note, print_json
    from citewell.cli.progress import follow
    from citewell.connectors.sources.folder import address_of, look_at
    from citewell.core.documents import Synced
    from citewell.core.records import dump

    body = {"url": address_of(source), "readers": readers or None, "collection": collection, "force": force}
    # A server that holds the data folder does the reading, and has an environment of its own.
    aws = {option: os.environ[name] for option, name in _AWS_OPTIONS.items() if name in os.environ}
    body |= {"password": password, "storage_options": json.dumps(aws) if source.startswith("s3://") else None}

    def once() -> bool:
        # Connected for one pass only, so that other commands can use the data folder between passes.
        with connect(user, models=True) as client:
            done = client.call(Synced, "POST", "sync", json=body)
            done = replace(done, files=follow(client, done.files, len(done.files)))
        print_json(dump(done)) if as_json else show.synced(done)
        return any(outcome.error for outcome in done.files)

    if not watch:
        raise Exit(int(once()))
    seen = synced = look_at(source)
    once()
    reported = ""
    while True:
        time.sleep(interval)
        try:
            before, seen = seen, look_at(source)
            # A file that is still being copied differs from one look to the next.
            if seen == before != synced:
                once()
                synced = seen
            reported = ""
        except CitewellError as error:
            if str(error) != reported:
                note(f"error: {error}", "red")
            reported = str(error)


def _path(*parts: str) -> str:
    from citewell.client.transport import escaped

    return "/".join(["connectors", *map(escaped, parts)])


def _call(kind: type[T], method: str, path: str, body: object = None) -> T:
    from citewell.cli.connection import connect

    with connect() as client:
        return client.call(kind, method, path, json=body)


def _connector(method: str, name: str, body: object = None) -> "ConnectorInfo":
    from citewell.core.connectors import ConnectorInfo

    return _call(ConnectorInfo, method, _path(name), body)


def _kinds() -> list["ConnectorKind"]:
    from citewell.connectors import registry

    return registry.kinds()


def _parsed(fields: list[str] | None, kind: str) -> dict[str, Any]:
    """A list is given by repeating its field, and a mapping as `accounts=ACCOUNT=READER`."""
    types = {field.name: field.type for each in _kinds() if each.kind == kind for field in each.fields}
    parsed: dict[str, Any] = {}
    for name, equals, value in (each.partition("=") for each in fields or ()):
        name = name.strip().lower().replace("-", "_")
        if not equals:
            raise InvalidInput("A --set has no value.", "Write --set FIELD=VALUE.")
        if name == "exclude" or types.get(name) == "list":
            parsed.setdefault(name, []).extend([value] if value else [])
        elif types.get(name) == "mapping":
            account, _, reader = value.partition("=")
            parsed.setdefault(name, {}).setdefault(account, []).append(reader)
        else:
            parsed[name] = _secret(value) if types.get(name) == "secret" else value
    return parsed


def _secret(given: str) -> str:
    if given.startswith("@"):
        return Path(given[1:]).expanduser().read_text(encoding="utf-8-sig")
    if given.startswith("env:") and given[4:] not in os.environ:
        raise InvalidInput(f"The variable {given[4:]} is not set.", "Set it, or write FIELD=@FILE.")
    return os.environ[given[4:]] if given.startswith("env:") else given


def _counted(counts: dict[str, Any]) -> str:
    words = {"shared": "with new readers"} | {name: name for name in ("moved", "skipped", "failed")}
    always = [f"{counts[name]:,} {name}" for name in ("added", "updated", "removed", "unchanged")]
    return ", ".join(always + [f"{counts[name]:,} {said}" for name, said in words.items() if counts.get(name)])


def _state(connector: "ConnectorInfo") -> str:
    last = connector.status.last_sync
    states = {"paused": connector.paused, "syncing": connector.run_id, "failing": connector.status.error}
    idle = f"synced {last.astimezone():%Y-%m-%d %H:%M}" if last else "not synced yet"
    return next((state for state, holds in states.items() if holds), idle)


def _show(connector: "ConnectorInfo", as_json: bool) -> None:
    from citewell.cli.console import note, out, plain, print_json
    from citewell.core.records import dump

    if as_json:
        return print_json(dump(connector))
    status, readers = connector.status, connector.readers
    lines = [f"{connector.name} ({connector.kind}, {connector.url}): {_state(connector)}"]
    who = "those whom the source allows" if readers is None else ", ".join(readers) or "only admins"
    lines += [f"Documents: {connector.documents:,}, in the collection {connector.collection}, for {who}."]
    lines += [f"Last sync: {_counted(vars(status.counts))}."] if status.counts else []
    if status.permissions_read and (expire := connector.permissions_expire):
        read, until = (f"{each.astimezone():%Y-%m-%d %H:%M}" for each in (status.permissions_read, expire))
        lines += [f"Permissions were read at {read}, and hold until {until} unless they are read again."]
    if not (status.last_sync or connector.run_id or connector.paused):
        command = f"citewell connectors sync {shlex.quote(connector.name)}"
        lines += [f"A server syncs it on its schedule. To sync it now, run `{command}`."]
    out.print(plain("\n".join(lines)))
    for warning in status.warnings:
        note(f"warning: {warning}", "yellow")
    if status.error:
        note(f"error: {status.error.detail} {status.error.hint}", "red")
    return None
