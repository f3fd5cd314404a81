"""What a route can ask for: its caller, and the areas of services that it uses."""

from operator import attrgetter
from typing import Annotated, Any

from fastapi import Depends, Header, Request

from citewell.app.health import Health
from citewell.app.services import (
    AccessServices,
    AdminServices,
    AgentServices,
    DocumentServices,
    QuestionServices,
    ReportServices,
    SearchServices,
    Services,
    SqlServices,
)
from citewell.connectors.service import Connectors
from citewell.core.keys import Key
from citewell.core.principal import Principal
from citewell.core.settings import Settings
from citewell.llm import ChatModels
from citewell.runs.service import Runs
from citewell.store.disk import Disk
from citewell.store.files import FileStore


def _from_request(path: str) -> Any:
    read = attrgetter(path)

    async def dependency(request: Request) -> Any:
        return read(request)

    return Depends(dependency)


def _service(name: str) -> Any:
    return _from_request(f"app.state.services.{name}")


Caller = Annotated[Principal, _from_request("state.principal")]
SignedIn = Annotated[Principal, _from_request("state.signed_in")]
"""Whose key or session it is. That is the caller, unless the admin key acts as someone else."""
ScopedKey = Annotated[Key | None, _from_request("state.key")]
"""The caller's key, if it has scopes."""
IdempotencyKey = Annotated[str | None, Header()]

AccessDep = Annotated[AccessServices, _service("access")]
AdminDep = Annotated[AdminServices, _service("admin")]
AgentDep = Annotated[AgentServices, _service("agent")]
ConnectorsDep = Annotated[Connectors, _service("documents.connectors")]
DocumentsDep = Annotated[DocumentServices, _service("documents")]
QuestionsDep = Annotated[QuestionServices, _service("questions")]
ReportsDep = Annotated[ReportServices, _service("reports")]
SearchDep = Annotated[SearchServices, _service("search")]
SqlDep = Annotated[SqlServices, _service("sql")]
SlackDep = Annotated[Any, _service("slack")]
"""The Slack app's `SlackEvents`, or None. That class cannot be imported without its extra."""
RunsDep = Annotated[Runs, _service("runs")]
SettingsDep = Annotated[Settings, _service("settings")]
HealthDep = Annotated[Health, _service("health")]
ChatModelsDep = Annotated[ChatModels, _service("chat_models")]
DiskDep = Annotated[Disk, _service("stores.disk")]
FilesDep = Annotated[FileStore, _service("stores.files")]
AllServices = Annotated[Services, _from_request("app.state.services")]
"""Only for the doctor, which checks every one."""
