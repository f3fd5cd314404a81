"""Routes for playbooks, lessons and preferences."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import APIRouter, Query

from citewell.agent.learning.lessons import Verdict
from citewell.api.bodies import RequestBody, sent
from citewell.api.dependencies import (
    AgentDep,
    Caller,
    RunsDep,
)
from citewell.core.documents import Dependents
from citewell.core.learning import PREFERENCES, Lesson, LessonKind, LessonStatus, Playbook, PlaybookPreview, Preference
from citewell.core.principal import EVERYONE

router = APIRouter(prefix="/v1")

# Routes for playbooks.


class PlaybookFolder(RequestBody):
    """`files` has each text by its path in the folder. `folder` names a playbook whose `SKILL.md` does not."""

    files: dict[str, str]
    folder: str = ""
    default_readers: list[str] = [EVERYONE]  # noqa: RUF012


class NewPlaybook(PlaybookFolder):
    """Without `readers`, a known playbook keeps its own, and a new one gets `default_readers`."""

    readers: list[str] | None = None


class PlaybookReaders(RequestBody):
    readers: list[str]


class PlaybookChanges(PlaybookReaders):
    """`expected` has fields as you last read them. If one has changed since, nothing is saved."""

    expected: PlaybookReaders | None = None


@dataclass(frozen=True)
class PlaybookList:
    playbooks: list[Playbook]
    next_cursor: str | None = None


@dataclass(frozen=True, kw_only=True)
class WholePlaybook(Playbook):
    files: dict[str, str]


@router.get("/playbooks")
def list_playbooks(agent: AgentDep, caller: Caller) -> PlaybookList:
    """Those that the caller may use, by name."""
    return PlaybookList(agent.playbooks.listed(caller))


@router.post("/playbooks", status_code=201)
def add_playbook(body: NewPlaybook, agent: AgentDep, caller: Caller) -> Playbook:
    """For admins. Other files under a known name make a new version."""
    return agent.playbooks.put(caller, body.files, body.readers, body.folder, body.default_readers)


@router.post("/playbooks/preview")
def preview_playbook(body: PlaybookFolder, agent: AgentDep, caller: Caller) -> PlaybookPreview:
    """For admins: whether adding the folder would make a new playbook or a version, and who could use it."""
    return agent.playbooks.preview(caller, body.files, body.folder, body.default_readers)


@router.get("/playbooks/{name}")
def get_playbook(
    name: str, agent: AgentDep, caller: Caller, version: Annotated[int | None, Query(ge=1, lt=2**31)] = None
) -> WholePlaybook:
    """Its newest version, or an earlier one, with its files."""
    playbook, files = agent.playbooks.opened(caller, name, version)
    return WholePlaybook(**vars(playbook), files=files)


@router.patch("/playbooks/{name}")
def share_playbook(name: str, body: PlaybookChanges, agent: AgentDep, caller: Caller) -> Playbook:
    """For admins: replaces its readers."""
    return agent.playbooks.share(caller, name, body.readers, sent(body.expected))


@router.get("/playbooks/{name}/dependents")
def get_playbooks_dependents(name: str, agent: AgentDep, caller: Caller) -> Dependents:
    """For admins: what was made with it, and would be erased with it."""
    return agent.playbooks.dependents(caller, name)


@router.delete("/playbooks/{name}")
def delete_playbook(name: str, agent: AgentDep, caller: Caller) -> Playbook:
    """For admins: removes every version, and the answers and reports that were made with it."""
    return agent.playbooks.delete(caller, name)


# Routes for lessons.


class Proposal(RequestBody):
    """With no `text`, the lesson is the query that the run's answer cites."""

    run_id: str
    text: str = ""
    kind: LessonKind | None = None


class LessonReaders(RequestBody):
    readers: list[str] | None = None


class Review(LessonReaders):
    """`expected` has fields as you last read them. If one has changed since, nothing is saved."""

    verdict: Verdict
    reason: str = ""
    expected: LessonReaders | None = None


class Correction(RequestBody):
    text: str


@dataclass(frozen=True)
class LessonList:
    lessons: list[Lesson]
    next_cursor: str | None = None


@router.get("/lessons")
def list_lessons(agent: AgentDep, caller: Caller, status: LessonStatus | None = None) -> LessonList:
    """Those that the caller may see, the newest first."""
    return LessonList(agent.lessons.listed(caller, status))


@router.post("/lessons", status_code=201)
def propose_lesson(body: Proposal, agent: AgentDep, caller: Caller) -> Lesson:
    """From a finished run. No model is shown it until an admin approves it."""
    return agent.lessons.propose(caller, body.run_id, body.text, body.kind)


@router.get("/lessons/{lesson_id}")
def get_lesson(lesson_id: str, agent: AgentDep, caller: Caller) -> Lesson:
    """With its weight, and for admins the runs that used it."""
    return agent.lessons.get(caller, lesson_id)


@router.post("/lessons/{lesson_id}")
def review_lesson(lesson_id: str, body: Review, agent: AgentDep, caller: Caller) -> Lesson:
    """For admins. Quarantining marks each answer and report that used it."""
    return agent.lessons.review(caller, lesson_id, body.verdict, body.reason, body.readers, sent(body.expected))


@router.post("/lessons/{lesson_id}/correction", status_code=202)
def correct_lesson(lesson_id: str, body: Correction, agent: AgentDep, runs: RunsDep, caller: Caller) -> Lesson:
    """For admins: quarantines it, and gives a new lesson that can be approved once the run `replay_id` has ended."""
    lesson = agent.lessons.correct(caller, lesson_id, body.text)
    runs.dispatch(lesson.replay_id or "")
    return lesson


# Routes for the caller's lasting preferences.


class NewPreference(RequestBody):
    value: str


@dataclass(frozen=True)
class PreferenceList:
    preferences: list[Preference]
    choices: dict[str, tuple[str, ...]] = field(default_factory=lambda: PREFERENCES)
    next_cursor: str | None = None


@router.get("/preferences")
def list_preferences(agent: AgentDep, caller: Caller) -> PreferenceList:
    """All that is remembered of the caller, and the values that each can have."""
    return PreferenceList(agent.preferences.listed(caller))


@router.put("/preferences/{name}")
def set_preference(name: str, body: NewPreference, agent: AgentDep, caller: Caller) -> Preference:
    """In place of any before."""
    return agent.preferences.put(caller, name, body.value)


@router.delete("/preferences/{name}")
def delete_preference(name: str, agent: AgentDep, caller: Caller) -> PreferenceList:
    """Gives those that are left."""
    return PreferenceList(agent.preferences.delete(caller, name))
