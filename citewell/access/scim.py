"""SCIM 2, on scim2-server, which does the protocol's checks and applies patches. It is the extra `scim`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from scim2_models import (
    AuthenticationScheme,
    Filter,
    InvalidValueException,
    NotFoundException,
    PatchOp,
    PatchOperation,
    Resource,
    ResourceType,
    ResponseParameters,
    SCIMException,
    ScimFilter,
    ScimPolicy,
    ScimProvider,
    SearchRequest,
    UniquenessException,
)
from scim2_models.path import Comparison, FilterNode, LogicalExpr, ValuePath
from scim2_server.conditions import Conditions
from scim2_server.handler import ScimHandler
from scim2_server.requests import ScimRequest
from scim2_server.responses import ScimResponse
from scim2_server.service import ScimService, patch_only_config
from scim2_server.storage import ScimStorage, SearchPage
from scim2_server.utils import load_default_resource_types, load_default_schemas

from citewell.access.policy import require_admin
from citewell.access.provisioning import Provisioner
from citewell.core.errors import InvalidInput, StateConflict
from citewell.core.principal import Principal, fold
from citewell.core.runs import Json
from citewell.core.settings import Settings
from citewell.store.catalog import Catalog
from citewell.store.queries.accounts import User
from citewell.store.queries.scim import ResourceKind, ScimMember, ScimRow

_PAGE = 500
_INDEXED = {"id": "id", "externalid": "external_id", "username": "folded_name"}
_NOT_STORED = ("id", "meta", "members", "groups", "password")


class ScimServer:
    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog = catalog
        self._settings = settings

    def handle(self, by: Principal, request: ScimRequest) -> tuple[ScimResponse, list[User]]:
        """The response, and the users whom the request disabled."""
        require_admin(by, "provision users")
        writes = request.method != "GET" and not request.path.endswith(".search")
        service = _service()
        try:
            with self._catalog.write() if writes else self._catalog.read() as tx:
                provisioner = Provisioner(tx, by, self._settings)
                return _Handler(service, _Storage(provisioner), request).handle(request), provisioner.disabled
        except SCIMException as error:
            return service.error_response(error), []


@cache
def _service() -> ScimService:
    config = patch_only_config()
    config.filter = Filter(supported=True, max_results=_PAGE)
    bearer = AuthenticationScheme.Type.oauthbearertoken
    config.authentication_schemes = [
        AuthenticationScheme(type=bearer, name="Key", description="An admin's key with the scope `scim`.")
    ]
    # Entra sends unknown attributes, lists members to remove in `value`, and patches addresses that are not there.
    policy = ScimPolicy(
        unknown=ScimPolicy.Unknown.ignore,
        remove_value_as_filter=ScimPolicy.RemoveValue.apply,
        unmatched_path_filter=ScimPolicy.UnmatchedPathFilter.create,
    )
    schemas, types = load_default_schemas().values(), load_default_resource_types().values()
    return ScimService(ScimProvider.from_discovery(schemas, types, config, policy))


class _Storage(ScimStorage):
    """One tenant's resources, inside one transaction."""

    def __init__(self, provisioner: Provisioner) -> None:
        self._provisioner, self._tx, self._tenant = provisioner, provisioner.tx, provisioner.by.tenant
        self.only_members: set[str] | None = None
        """If set, groups are read and written as if they had no other members."""

    def get(
        self,
        resource_type: ResourceType,
        resource_id: str,
        *,
        response_parameters: ResponseParameters[Any] | None = None,
    ) -> Resource[Any]:
        return self._resource(resource_type, self._row(resource_type, resource_id), _shows_members(response_parameters))

    def search(
        self, resource_types: list[ResourceType], search_request: SearchRequest[Any], *, position: Any = None
    ) -> SearchPage:
        start, wanted = min(search_request.start_index_0 or 0, 2**31), search_request.filter
        limit = _PAGE if search_request.count is None else search_request.count
        total, page = 0, list[Resource[Any]]()
        for each in resource_types:
            skipped, room = max(start - total, 0), limit - len(page)
            if wanted is None:
                rows = self._tx.scim.found(self._tenant, _kind(each), {}, skipped, room)
                total += self._tx.scim.count(self._tenant, _kind(each))
            else:
                matching = self._matching(each, wanted)
                rows, total = matching[skipped : skipped + room], total + len(matching)
            page += [self._resource(each, row, _shows_members(search_request)) for row in rows]
        return SearchPage(total, page)

    def _matching(self, resource_type: ResourceType, wanted: ScimFilter[Any]) -> list[ScimRow]:
        """Providers look each user up before they add it, so such a filter must not load them all."""
        kind, required = _kind(resource_type), _required_values(wanted.ast)
        indexed = _INDEXED | ({"displayname": "folded_name"} if kind == "Group" else {})
        equal = {indexed[name]: value for name, value in required.items() if name in indexed}
        equal |= {"folded_name": fold(equal["folded_name"])} if "folded_name" in equal else {}
        rows = self._tx.scim.found(self._tenant, kind, equal)
        if email := required.get("emails"):
            rows = [
                row for row in rows if fold(email) in (fold(e.get("value", "")) for e in row.data.get("emails", []))
            ]
        reads_members = "members" in str(wanted).lower()
        return [row for row in rows if wanted.match(self._resource(resource_type, row, reads_members))]

    def create(self, resource_type: ResourceType, resource: Resource[Any]) -> Resource[Any]:
        data, members = _stored(resource)
        with _as_scim_errors():
            is_user = _kind(resource_type) == "User"
            row = self._provisioner.add_user(data) if is_user else self._provisioner.add_group(data, members)
        return self._resource(resource_type, row)

    def update(
        self, resource_type: ResourceType, resource: Resource[Any], *, expected_version: str | None = None
    ) -> Resource[Any]:
        (data, members), row = _stored(resource), self._row(resource_type, resource.id or "")
        with _as_scim_errors():
            if row.kind == "User":
                row = self._provisioner.change_user(row, data)
            else:
                row = self._provisioner.change_group(row, data, self._members(row), members)
        return self._resource(resource_type, row)

    def delete(self, resource_type: ResourceType, resource_id: str, *, expected_version: str | None = None) -> None:
        row = self._row(resource_type, resource_id)
        (self._provisioner.remove_user if row.kind == "User" else self._provisioner.remove_group)(row)

    def _row(self, resource_type: ResourceType, resource_id: str) -> ScimRow:
        for row in self._tx.scim.found(self._tenant, _kind(resource_type), {"id": resource_id}):
            return row
        raise NotFoundException(detail=f"There is no such {_kind(resource_type).lower()}.")

    def _members(self, group: ScimRow) -> list[ScimMember]:
        return self._tx.scim.members(group.id, self.only_members)

    def _resource(self, resource_type: ResourceType, row: ScimRow, with_members: bool = True) -> Resource[Any]:
        meta = {"resourceType": row.kind, "created": row.created_at, "lastModified": row.updated_at}
        data = row.data | {"id": row.id, "meta": meta}
        if row.kind == "Group" and with_members and (members := self._members(row)):
            data["members"] = [
                {"value": each.id, "$ref": f"{each.kind}s/{each.id}", "type": each.kind, "display": each.display}
                for each in members
            ]
        # Once an admin has enabled them again, the next deactivation has to count as a change.
        if data.get("active") is False and (user := self._tx.accounts.user(row.id)) and not user.disabled:
            data["active"] = True
        return _service().get_model(resource_type).model_validate(data)


class _Handler(ScimHandler):
    def __init__(self, service: ScimService, storage: _Storage, request: ScimRequest) -> None:
        super().__init__(service, storage)
        self._storage = storage
        self._returns_resource = not {"attributes", "excludedAttributes"}.isdisjoint(request.query)

    def patch_resource(
        self, resource_type: ResourceType, resource_id: str, patch_op: "PatchOp[Any]", conditions: Conditions
    ) -> Resource[Any]:
        """Entra adds members a few at a time, so loading the whole group for each would take quadratic time."""
        for operation in patch_op.operations or []:
            _mend_for_entra(operation)
        if _kind(resource_type) == "Group" and not self._returns_resource:
            named = [_named_members(each) for each in patch_op.operations or []]
            self._storage.only_members = None if None in named else set().union(*filter(None, named))
        return super().patch_resource(resource_type, resource_id, patch_op, conditions)


def _mend_for_entra(operation: "PatchOperation[Any]") -> None:
    attribute, given = str(operation.path or "").rpartition(":")[2].lower(), operation.value
    if attribute == "members" and operation.op == PatchOperation.Op.remove and given:
        # The library compares all that an entry has, so one with `"$ref": null` would leave its member in the group.
        entries = given if isinstance(given, list) else [given]
        operation.value = [{"value": e["value"]} if isinstance(e, dict) and "value" in e else e for e in entries]
    elif attribute == "manager" and isinstance(given, str):
        operation.value = {"value": given}


def _named_members(operation: "PatchOperation[Any]") -> set[str] | None:
    """The only members that an operation can touch, or None if it may touch any."""
    path, given = str(operation.path or ""), operation.value
    if operation.op != PatchOperation.Op.replace_ and path == "members" and isinstance(given, list):
        ids = [each.get("value") if isinstance(each, dict) else None for each in given]
        return set(map(str, ids)) if all(ids) else None
    if operation.op == PatchOperation.Op.remove and path.startswith("members[") and path.endswith("]"):
        member = _required_values(ScimFilter(path).ast).get("members")
        return {member} if member else None
    return None


def _required_values(node: FilterNode, within: str | None = None) -> dict[str, str]:
    """The texts that attributes have to equal for the filter to match. For a list, that is its entries' `value`."""
    match node:
        case LogicalExpr(op="and"):
            return {name: value for term in node.terms for name, value in _required_values(term, within).items()}
        case ValuePath():
            return _required_values(node.val_filter, node.attr_path.attr)
        case Comparison(op="eq", value=str(value)):
            name, part = (within, node.attr_path.attr) if within else (node.attr_path.attr, node.attr_path.sub_attr)
            return {name.lower(): value} if (part or "value").lower() == "value" else {}
    return {}


def _shows_members(parameters: ResponseParameters[Any] | None) -> bool:
    return not parameters or "members" not in (str(each).lower() for each in parameters.excluded_attributes or [])


def _kind(resource_type: ResourceType) -> ResourceKind:
    return "User" if resource_type.name == "User" else "Group"


def _stored(resource: Resource[Any]) -> tuple[Json, dict[str, str | None]]:
    """A resource's attributes, and its members' ids and display names. Okta sends a password, which is dropped."""
    data = resource.model_dump(mode="json", exclude_none=True, by_alias=True)
    members = {each["value"]: each.get("display") for each in data.get("members", []) if "value" in each}
    return {name: value for name, value in data.items() if name not in _NOT_STORED}, members


@contextmanager
def _as_scim_errors() -> Iterator[None]:
    try:
        yield
    except StateConflict as error:
        raise UniquenessException(detail=f"{error.message} {error.hint}") from None
    except InvalidInput as error:
        raise InvalidValueException(detail=f"{error.message} {error.hint}") from None
