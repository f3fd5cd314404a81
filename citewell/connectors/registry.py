"""The kinds of source: Citewell's own, and those that other packages add as entry points."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic.fields import FieldInfo

from citewell.connectors.base import Connector, PermissionsConfig
from citewell.core.connectors import ConnectorField, ConnectorKind
from citewell.core.errors import InvalidInput
from citewell.core.log import log

GROUP = "citewell.connectors"
_OWN = {
    "folder": "folder:FolderConnector",
    "s3": "folder:S3Connector",
    "webdav": "folder:WebDavConnector",
    "smb": "smb:SmbConnector",
    "website": "website:WebsiteConnector",
    "git": "git:GitConnector",
    "sharepoint": "sharepoint:SharePointConnector",
    "onedrive": "sharepoint:OneDriveConnector",
    "google_drive": "google_drive:GoogleDriveConnector",
    "confluence": "confluence:ConfluenceConnector",
}
M = TypeVar("M", bound=BaseModel)


@cache
def _entry_points() -> dict[str, EntryPoint]:
    own = {kind: EntryPoint(kind, f"citewell.connectors.sources.{place}", GROUP) for kind, place in _OWN.items()}
    return own | {each.name: each for each in entry_points(group=GROUP) if each.name not in own}


def kind_named(given: str) -> str:
    """As it is stored, however it is typed: `Google Drive` is `google_drive`."""
    return next((kind for kind in _entry_points() if _letters(kind) == _letters(given)), given)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def connector_class(kind: str) -> type[Connector[Any]]:
    if kind not in _entry_points():
        raise InvalidInput(
            f"There is no kind of source {kind[:60]!r}.", f"Use one of: {', '.join(_entry_points())}.", "unknown_kind"
        )
    found: type[Connector[Any]] = _entry_points()[kind].load()
    return found


def require_client(kind: str) -> None:
    if command := _missing_client(connector_class(kind)):
        raise InvalidInput(
            f"The client for {kind} sources is not installed.",
            f"Run `{command}` in Citewell's clone, and restart.",
            "missing_client",
        )


def kinds() -> list[ConnectorKind]:
    found = []
    for kind in _entry_points():
        try:
            connector = connector_class(kind)
        except Exception:  # Another package's fault must not hide the kinds that work.
            log.exception("A connector could not be loaded", kind=kind)
            continue
        found.append(
            ConnectorKind(
                kind=kind,
                title=connector.title,
                has_permissions=issubclass(connector.Config, PermissionsConfig),
                fields=[_described(name, field) for name, field in connector.Config.model_fields.items()],
                install=_missing_client(connector),
            )
        )
    return found


def secret_fields(kind: str) -> set[str]:
    return {name for name, field in connector_class(kind).Config.model_fields.items() if _is_secret(field)}


def validated(model: type[M], fields: Mapping[str, Any]) -> M:
    """The message never repeats a value, which may be a secret."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        name, said = ".".join(map(str, first["loc"]))[:60], first["msg"].removeprefix("Value error, ").rstrip(".")
        causes = {"missing": f"The field `{name}` is missing", "extra_forbidden": f"There is no field `{name}`"}
        raise InvalidInput(
            causes.get(first["type"], f"`{name}`: {said}" if name else said) + ".",
            "`citewell connectors kinds` lists the fields of each kind.",
        ) from None


def _missing_client(connector: type[Connector[Any]]) -> str | None:
    return connector.client[1] if connector.client and not find_spec(connector.client[0]) else None


def _is_secret(field: FieldInfo) -> bool:
    return SecretStr in (field.annotation, *get_args(field.annotation))


def _described(name: str, field: FieldInfo) -> ConnectorField:
    types: dict[Any, Any] = {bool: "flag", int: "number", float: "number", list: "list", dict: "mapping"}
    return ConnectorField(
        name=name,
        label=field.title or name.replace("_", " ").capitalize(),
        hint=field.description or "",
        type="secret" if _is_secret(field) else types.get(get_origin(field.annotation) or field.annotation, "text"),
        required=field.is_required(),
        default=field.default if isinstance(field.default, str | int | float) else None,
    )
