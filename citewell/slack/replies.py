"""The run that waits for an answer and posts it to Slack, at most once. It holds ids, and no question."""

from typing import TYPE_CHECKING

from pydantic import BaseModel

from citewell.access.accounts import Accounts
from citewell.core.errors import CitewellError, NotFound, Outage, Unavailable
from citewell.core.log import log
from citewell.core.records import dump, load
from citewell.core.results import Answer
from citewell.core.runs import result_of
from citewell.core.tools import Tool, ToolCall
from citewell.runs.effects import Effects, give_up_on
from citewell.runs.service import Runs
from citewell.runs.step import Step, Workflow
from citewell.slack.messages import answer_message, notice_message
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.runs import RunRow

if TYPE_CHECKING:
    from citewell.slack.workspace import SlackWorkspace

_POSTING_SECONDS = 300


class SlackReply(BaseModel):
    channel: str
    message: str
    """The question's timestamp, which is its id."""
    thread: str | None
    """That of the thread which the question is in."""
    asker: str
    """Their id in Slack."""
    is_direct: bool
    origin: str
    """Where the links to Citewell lead."""
    user_id: str = ""
    answer_id: str = ""
    """The run that answers. Without one, the reply is the `notice`."""
    notice: str = ""


class _PostReply(Tool):
    name = "slack_reply"
    Arguments = SlackReply

    def __init__(self, catalog: Catalog, accounts: Accounts, runs: Runs, workspace: "SlackWorkspace") -> None:
        self._catalog, self._accounts, self._runs, self._workspace = catalog, accounts, runs, workspace

    def run(self, reply: SlackReply, call: ToolCall) -> None:
        is_open, message = reply.is_direct, notice_message(reply.notice)
        if reply.answer_id:
            with self._catalog.read() as tx:
                sources = tx.runs.sources(reply.answer_id)
            is_shared = not reply.is_direct and self._workspace.all_may_read(reply.channel, sources)
            try:
                answer = self._answer(reply)
            except Outage:
                raise
            except CitewellError as error:
                message = notice_message(str(error))
            else:
                is_open = is_open or is_shared
                message = answer_message(answer, reply.answer_id, reply.origin, is_private=not is_open)
        call.check()
        if is_open:
            self._workspace.post(reply.channel, reply.thread or reply.message, message)
        else:
            # Slack shows a private message in a thread only if the thread has begun.
            self._workspace.post(reply.channel, reply.thread, message, only_for=reply.asker)

    def _answer(self, reply: SlackReply) -> Answer:
        """Raises if the asker has meanwhile been disabled, or has lost a source."""
        with self._catalog.read() as tx:
            asker = self._accounts.principal_of(tx.accounts.user(reply.user_id))
        return load(Answer, result_of(self._runs.get(asker, reply.answer_id)))


class SlackReplyWorkflow(Workflow):
    kind = "slack_reply"
    threads = 16

    def __init__(self, catalog: Catalog, accounts: Accounts, runs: Runs, workspace: "SlackWorkspace | None") -> None:
        self._catalog, self._accounts, self._runs, self._workspace = catalog, accounts, runs, workspace

    def advance(self, step: Step) -> None:
        if self._workspace is None:
            raise Unavailable("Slack is not set up in this process.", "Give workers the same settings as servers.")
        reply = SlackReply(**step.run.input)
        if reply.answer_id:
            self._workspace.acknowledge(reply.channel, reply.message)
            self._runs.join(reply.answer_id, lambda: self._require_wanted(step, reply.answer_id))
        tool = _PostReply(self._catalog, self._accounts, self._runs, self._workspace)
        call = ToolCall(principal=step.principal, run_id=step.run.id, check=step.check)
        operation, _ = Effects(self._catalog).perform(step, tool, reply, call, _POSTING_SECONDS)
        if operation.state != "done":
            log.warning("A reply may not have reached Slack", state=operation.state, cause=operation.detail)
        with step.finish(dump(operation)):
            pass

    def _require_wanted(self, step: Step, answer_id: str) -> None:
        step.check()
        with self._catalog.read() as tx:
            if tx.runs.revision(answer_id) is None:
                raise NotFound("The question was deleted before it was answered.", "Nothing needs doing.")

    def stopped(self, tx: Transaction, run: RunRow) -> None:
        give_up_on(tx, run)
