"""Messages as requests for runs, and runs as A2A's tasks."""

from contextlib import suppress

from a2a.helpers import get_data_parts, get_text_parts, new_data_part, new_text_part
from a2a.types import Artifact, ListTasksRequest, ListTasksResponse, Message, Role, Task, TaskState, TaskStatus
from a2a.utils import errors
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE, MAX_LIST_TASKS_PAGE_SIZE, TERMINAL_TASK_STATES
from google.protobuf.json_format import MessageToDict
from pydantic import ValidationError

from citewell.api.a2a.card import SKILLS
from citewell.api.openai.replies import reply_of
from citewell.api.routes.questions import NewRun, start
from citewell.core.errors import InvalidInput, NotFound
from citewell.core.handoffs import IN_A_MESSAGE, Package
from citewell.core.principal import Principal, own_label
from citewell.core.records import load
from citewell.core.results import Answer
from citewell.core.runs import Run
from citewell.parts import Parts

_STATES = {
    "queued": TaskState.TASK_STATE_SUBMITTED,
    "running": TaskState.TASK_STATE_WORKING,
    "waiting": TaskState.TASK_STATE_INPUT_REQUIRED,
    "succeeded": TaskState.TASK_STATE_COMPLETED,
    "cancelled": TaskState.TASK_STATE_CANCELED,
}
_WAITS = "It waits for a person in Citewell, and goes on once they have decided."
_LISTED = 200


class Tasks:
    """Those of one caller."""

    def __init__(self, app: Parts, caller: Principal) -> None:
        self.app = app
        self.caller = caller

    def start(self, message: Message) -> Task:
        if message.task_id:
            self.get(message.task_id)
            raise errors.UnsupportedOperationError("A task takes no more messages. Send a new one in its context.")
        if any(part.WhichOneof("content") in ("raw", "url") for part in message.parts):
            raise errors.ContentTypeNotSupportedError("Files are not taken here. Add them as documents.")
        given = MessageToDict(message.metadata)
        options = {name: given[name] for name in NewRun.model_fields if name in given}
        data = [each[IN_A_MESSAGE] for each in get_data_parts(message.parts) if _is_handoff(each)]
        try:
            package = load(Package, data[0]) if data else None
            lines = [package.goal, *package.next_steps] if package else get_text_parts(message.parts)
            options |= {"question": "\n".join(lines), "conversation_id": message.context_id or None}
            wanted = NewRun.model_validate(options)
        except ValidationError as error:
            wrong = error.errors()[0]
            raise InvalidInput(f"{'.'.join(map(str, wrong['loc']))}: {wrong['msg']}.") from None
        if wanted.kind not in SKILLS:
            raise InvalidInput("There is no such `kind`.", f"Use one of: {', '.join(SKILLS)}.")
        try:
            run_id = start(self.app, self.caller, wanted, f"a2a {message.message_id}")
        except NotFound as error:
            hint = "A context is one that an earlier task was given." if message.context_id else error.hint
            raise InvalidInput(error.message, hint) from None
        if package:
            self.app.peers.handoffs.received(self.caller, run_id, package)
        return self.get(run_id)

    def get(self, run_id: str) -> Task:
        run = self.app.runs.get(self.app.accounts.current(self.caller), run_id)
        row = self.app.engine.row(run.id)
        if row is None or row.owner != own_label(self.caller) or run.kind not in SKILLS:
            raise NotFound("There is no such task.")
        task = _as_task(run)
        task.status.timestamp.FromDatetime(row.since)
        task.metadata.update({"request_id": (row.origin or {}).get("request_id")})
        return task

    def cancel(self, run_id: str) -> Task:
        if self.get(run_id).status.state in TERMINAL_TASK_STATES:
            raise errors.TaskNotCancelableError("The task has ended.")
        self.app.runs.cancel(self.caller, run_id)
        return self.get(run_id)

    def listed(self, wanted: ListTasksRequest) -> ListTasksResponse:
        """Of the newest."""
        size, found = wanted.page_size or DEFAULT_LIST_TASKS_PAGE_SIZE, []
        for _, run in self.app.runs.listed(self.caller, list(SKILLS), (), 0, _LISTED, everyone=False):
            with suppress(NotFound):
                found.append(self.get(run.id))
        found = [
            each
            for each in found
            if wanted.context_id in ("", each.context_id)
            and wanted.status in (TaskState.TASK_STATE_UNSPECIFIED, each.status.state)
            and each.status.timestamp.ToNanoseconds() >= wanted.status_timestamp_after.ToNanoseconds()
        ]
        ids = ["", *(each.id for each in found)]
        if wanted.page_token not in ids or not 0 < size <= MAX_LIST_TASKS_PAGE_SIZE:
            raise InvalidInput("The page's token or size is wrong.", f"A page has up to {MAX_LIST_TASKS_PAGE_SIZE}.")
        rest = found[ids.index(wanted.page_token) :]
        token = rest[size - 1].id if len(rest) > size else ""
        return ListTasksResponse(tasks=rest[:size], next_page_token=token, page_size=size, total_size=len(found))


def _is_handoff(data: object) -> bool:
    return isinstance(data, dict) and IN_A_MESSAGE in data


def _as_task(run: Run) -> Task:
    state, artifacts = _STATES.get(run.status, TaskState.TASK_STATE_FAILED), []
    said = f"{run.error.detail} {run.error.hint}" if run.error else _WAITS * (run.status == "waiting")
    if run.result:
        answer = load(Answer, run.result)
        parts = [new_text_part(reply_of(answer, run.id, "").content), new_data_part(run.result, "application/json")]
        artifacts = [Artifact(artifact_id="answer", name="answer", parts=parts)]
        if answer.status == "abstained":
            state, said = TaskState.TASK_STATE_REJECTED, answer.text
    ids = {"task_id": run.id, "context_id": run.conversation_id}
    message = Message(message_id=f"{run.id}.{run.status}", role=Role.ROLE_AGENT, parts=[new_text_part(said)], **ids)
    status = TaskStatus(state=state, message=message if said else None)
    return Task(id=run.id, context_id=run.conversation_id, status=status, artifacts=artifacts)
