"""Routes for playbooks."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query

from citewell.api.bodies import Body
from citewell.api.guard import App, Caller
from citewell.core.learning import Playbook

router = APIRouter(prefix="/v1/playbooks")


class NewPlaybook(Body):
    """`files` has each text by its path in the folder. `folder` names a playbook whose `SKILL.md` does not."""

    files: dict[str, str]
    folder: str = ""
    readers: list[str] | None = None


class PlaybookReaders(Body):
    readers: list[str]


@dataclass(frozen=True)
class PlaybookList:
    playbooks: list[Playbook]
    next_cursor: str | None = None


@dataclass(frozen=True, kw_only=True)
class WholePlaybook(Playbook):
    files: dict[str, str]


@router.get("")
def list_playbooks(app: App, caller: Caller) -> PlaybookList:
    """Those that the caller may use, by name."""
    return PlaybookList(app.learning.playbooks.listed(caller))


@router.post("", status_code=201)
def add_playbook(body: NewPlaybook, app: App, caller: Caller) -> Playbook:
    """For admins. Other files under a known name make a new version."""
    return app.learning.playbooks.put(caller, body.files, body.readers, body.folder)


@router.get("/{name}")
def get_playbook(
    name: str, app: App, caller: Caller, version: Annotated[int | None, Query(ge=1, lt=2**31)] = None
) -> WholePlaybook:
    """Its newest version, or an earlier one, with its files."""
    playbook, files = app.learning.playbooks.opened(caller, name, version)
    return WholePlaybook(**vars(playbook), files=files)


@router.patch("/{name}")
def share_playbook(name: str, body: PlaybookReaders, app: App, caller: Caller) -> Playbook:
    """For admins: replaces its readers."""
    return app.learning.playbooks.share(caller, name, body.readers)


@router.delete("/{name}")
def delete_playbook(name: str, app: App, caller: Caller) -> Playbook:
    """For admins: removes every version, and the answers and reports that were made with it."""
    return app.learning.playbooks.delete(caller, name)
