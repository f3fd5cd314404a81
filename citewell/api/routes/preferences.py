"""Routes for the caller's lasting preferences."""

from dataclasses import dataclass, field

from fastapi import APIRouter

from citewell.api.bodies import Body
from citewell.api.guard import App, Caller
from citewell.core.learning import PREFERENCES, Preference

router = APIRouter(prefix="/v1/preferences")


class NewPreference(Body):
    value: str


@dataclass(frozen=True)
class PreferenceList:
    preferences: list[Preference]
    choices: dict[str, tuple[str, ...]] = field(default_factory=lambda: PREFERENCES)
    next_cursor: str | None = None


@router.get("")
def list_preferences(app: App, caller: Caller) -> PreferenceList:
    """All that is remembered of the caller, and the values that each can have."""
    return PreferenceList(app.learning.preferences.listed(caller))


@router.put("/{name}")
def set_preference(name: str, body: NewPreference, app: App, caller: Caller) -> Preference:
    """In place of any before."""
    return app.learning.preferences.put(caller, name, body.value)


@router.delete("/{name}")
def delete_preference(name: str, app: App, caller: Caller) -> PreferenceList:
    """Gives those that are left."""
    return PreferenceList(app.learning.preferences.delete(caller, name))
