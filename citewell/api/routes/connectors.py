"""Routes for connectors, which keep documents in step with the places where they live."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from citewell.access.policy import require_host_admin
from citewell.api.bodies import Limit, RequestBody
from citewell.api.dependencies import Caller, ConnectorsDep, RunsDep, SignedIn
from citewell.connectors.service import ConnectorFields
from citewell.connectors.sync import OneOffSync
from citewell.core.connectors import ConnectorInfo, ConnectorKind, FailedItem
from citewell.core.documents import Dependents, Synced
from citewell.core.runs import Run
from citewell.store.queries.connectors import SyncRequest

router = APIRouter(prefix="/v1")


class SyncBody(RequestBody):
    permissions_only: bool = False
    full: bool = False
    force: bool = False


class FolderSyncBody(RequestBody):
    url: str
    readers: list[str] | None = None
    collection: str | None = None
    force: bool = False
    password: str | None = None
    storage_options: str | None = None


@dataclass(frozen=True)
class ConnectorList:
    connectors: list[ConnectorInfo]
    next_cursor: str | None = None


@dataclass(frozen=True)
class ConnectorKindList:
    kinds: list[ConnectorKind]


@dataclass(frozen=True)
class FailedItemPage:
    items: list[FailedItem]
    next_cursor: str | None


@dataclass(frozen=True)
class ConnectorTest:
    ok: bool = True


@router.get("/connector-kinds")
def list_connector_kinds(connectors: ConnectorsDep, caller: Caller) -> ConnectorKindList:
    """For admins: the kinds of source, each with its own fields."""
    return ConnectorKindList(connectors.kinds(caller))


@router.get("/connectors")
def list_connectors(connectors: ConnectorsDep, caller: Caller) -> ConnectorList:
    """For admins: the connectors, with their last syncs and without their credentials."""
    return ConnectorList(connectors.listed(caller))


@router.put("/connectors/{name}")
def put_connector(name: str, body: ConnectorFields, connectors: ConnectorsDep, caller: Caller) -> ConnectorInfo:
    """Adds or replaces a connector, with its kind's own fields beside these. Secrets that are left out stay."""
    return connectors.put(caller, name, body.model_dump())


@router.get("/connectors/{name}")
def get_connector(name: str, connectors: ConnectorsDep, caller: Caller) -> ConnectorInfo:
    """With its last sync, its counts, and how fresh its permissions are."""
    return connectors.get(caller, name)


@router.patch("/connectors/{name}")
def change_connector(
    name: str, body: Annotated[dict[str, Any], Body()], connectors: ConnectorsDep, caller: Caller
) -> ConnectorInfo:
    """Changes only the fields that are given, such as `paused`."""
    return connectors.change(caller, name, body)


@router.post("/connectors/{name}/test")
def test_connector(
    name: str, connectors: ConnectorsDep, caller: Caller, body: ConnectorFields | None = None
) -> ConnectorTest:
    """Fails with the cause unless the source can be read. With a body, it tests those fields, and saves nothing."""
    connectors.test(caller, name, body.model_dump() if body else None)
    return ConnectorTest()


@router.post("/connectors/{name}/sync", status_code=202)
def sync_connector(
    name: str, connectors: ConnectorsDep, runs: RunsDep, caller: Caller, body: SyncBody | None = None
) -> Run:
    """Syncs now. `full` also tries the failed items again, and `force` lets a source lose most of its documents."""
    body = body or SyncBody()
    request = SyncRequest(content=not body.permissions_only, full=body.full, force=body.force)
    return runs.get(caller, connectors.sync(caller, name, request))


@router.get("/connectors/{name}/failures")
def list_failed_items(
    name: str,
    connectors: ConnectorsDep,
    caller: Caller,
    cursor: Annotated[str, Query(pattern="^[0-9a-f]*$")] = "",
    limit: Limit = 100,
) -> FailedItemPage:
    """The items that could not be fetched or built, each with its cause."""
    found = connectors.failures(caller, name, cursor, limit + 1)
    return FailedItemPage(found[:limit], found[limit - 1].id if found[limit:] else None)


@router.get("/connectors/{name}/dependents")
def get_connectors_dependents(name: str, connectors: ConnectorsDep, caller: Caller) -> Dependents:
    """What was made from its documents, and would be erased with them."""
    return connectors.dependents(caller, name)


@router.delete("/connectors/{name}")
def remove_connector(name: str, connectors: ConnectorsDep, caller: Caller) -> ConnectorInfo:
    """Removes the connector and its documents. The source is not touched."""
    return connectors.remove(caller, name)


@router.post("/sync")
def sync_folder(body: FolderSyncBody, connectors: ConnectorsDep, caller: Caller, signed_in: SignedIn) -> Synced:
    """For the installation's admins: syncs a folder of the server once, as `citewell sync` does."""
    require_host_admin(signed_in, "sync a folder of the server")
    given = OneOffSync(body.password, {"storage_options": body.storage_options})
    return connectors.sync_folder(
        caller, body.url, given, readers=body.readers, collection=body.collection, force=body.force
    )
