"""What Slack sends: questions, and clicks on an answer's buttons. Bolt checks each request's signature first."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from slack_bolt import Ack, App, BoltContext, BoltRequest, BoltResponse
from slack_bolt.authorization import AuthorizeResult

from citewell.access.quotas import Quotas
from citewell.admin.feedback import Ratings
from citewell.agent.run_starter import RunRequest, RunStarter
from citewell.core.errors import CitewellError, NotFound, Outage, StateConflict
from citewell.core.feedback import Feedback
from citewell.core.principal import ADMIN, Principal
from citewell.core.runs import Json
from citewell.runs.service import Runs
from citewell.slack.messages import HELPFUL, UNHELPFUL, labels_for, notice_message, question_of
from citewell.slack.replies import SlackReply, SlackReplyWorkflow
from citewell.slack.workspace import SlackWorkspace
from citewell.store.catalog import Catalog

_SAID_BY_A_PERSON = (None, "file_share", "thread_broadcast")


@dataclass(frozen=True)
class SlackEvents:
    catalog: Catalog
    workspace: SlackWorkspace
    runs: Runs
    starter: RunStarter
    ratings: Ratings
    quotas: Quotas

    def handle(self, body: str, headers: Mapping[str, str], origin: str) -> BoltResponse:
        """A question is stored before this returns, so one that Slack is told has arrived is not lost."""
        return self._app.dispatch(BoltRequest(body=body, headers=dict(headers), context={"origin": origin}))

    @cached_property
    def _app(self) -> App:
        app = App(
            name="citewell",
            signing_secret=self.workspace.signing_secret,
            authorize=lambda: self._authorize(),
            process_before_response=True,
            # It would answer before the signature is checked, and only slash commands need it.
            ssl_check_enabled=False,
        )
        app.event("app_mention")(self._asked)
        app.event("message")(self._asked)
        app.action(HELPFUL)(self._rated)
        app.action(UNHELPFUL)(self._rated)
        return app

    def _authorize(self) -> AuthorizeResult:
        bot = self.workspace.bot
        return AuthorizeResult(
            enterprise_id=bot["enterprise_id"], team_id=bot["team_id"], bot_user_id=bot["user_id"], bot_id=bot["bot_id"]
        )

    def _asked(self, event: Json, context: BoltContext) -> None:
        bot, text = self.workspace.bot["user_id"], event.get("text") or ""
        is_direct = event.get("channel_type") == "im" or event["channel"].startswith("D")
        is_persons = event.get("user") and not event.get("bot_id") and event.get("subtype") in _SAID_BY_A_PERSON
        if not is_persons or not (is_direct or f"<@{bot}" in text):
            return
        # By the message, and not by the event: Slack repeats events, and sends one mention as two kinds of event.
        key, app = f"slack:{event['channel']}:{event['ts']}", replace(ADMIN, tenant=self.workspace.tenant)
        if self._earlier(app, key):
            return
        reply = SlackReply(
            channel=event["channel"],
            message=event["ts"],
            thread=event.get("thread_ts"),
            asker=event["user"],
            is_direct=is_direct,
            origin=context["origin"],
        )
        asker = self.workspace.principal_of(reply.asker)
        if asker is None:
            reply.notice = labels_for(text).unknown
        else:
            try:
                reply.user_id, reply.answer_id = (
                    asker.user_id or "",
                    self._ask(asker, question_of(text, bot), reply, key),
                )
            except Outage:
                raise
            except CitewellError as error:
                reply.notice = str(error)
        # Another delivery of the same message may have got there first.
        with suppress(StateConflict):
            given = reply.model_dump()
            self.runs.dispatch(
                self.runs.create(app, SlackReplyWorkflow.kind, given, idempotency_key=key, converses=False)
            )

    def _ask(self, asker: Principal, question: str, reply: SlackReply, key: str) -> str:
        """Each person has a conversation of their own in a thread, so nobody's follow-up draws on another's sources."""
        thread = f"slack:{reply.channel}:{reply.thread or reply.message}"
        self.quotas.count_request(asker)
        with self.catalog.read() as tx:
            request = RunRequest(question=question, conversation_id=tx.conversations.in_thread(asker, thread))
        try:
            run_id = self.starter.start(asker, request, key)
        except StateConflict:
            if (earlier := self._earlier(asker, key)) is None:
                raise
            run_id = earlier
        with self.catalog.write() as tx:
            if (run := tx.runs.get(run_id)) and run.conversation_id:
                tx.conversations.set_thread(run.conversation_id, thread)
        return run_id

    def _earlier(self, owner: Principal, key: str) -> str | None:
        with self.catalog.read() as tx:
            run = tx.runs.with_key(owner, key)
        return run.id if run else None

    def _rated(self, ack: Ack, body: Json, action: Json) -> None:
        ack()
        person, place = body["user"]["id"], body["container"]
        labels = labels_for(action.get("text", {}).get("text", ""))
        said = labels.not_yours
        if principal := self.workspace.principal_of(person):
            with suppress(NotFound):
                self.ratings.put(principal, action["value"], Feedback(helpful=action["action_id"] == HELPFUL))
                said = labels.thanks
        self.workspace.post(place["channel_id"], place.get("thread_ts"), notice_message(said), only_for=person)
