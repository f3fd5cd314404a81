"""The agent loop: ask the chat model what comes next, run the tools that it calls, and conclude.

`AgentLoop` takes one turn of the loop, and `ModelCaller` builds the prompt for it. When the model has written its
answer, `conclude` adds what only code may say: conflicts, versions, charts, and the actions that were taken.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import accumulate
from typing import Any

from citewell.agent.executor import ExecutionResult, ToolExecutor
from citewell.agent.state.answer import AnswerState
from citewell.agent.state.loop import AgentState, ToolInvocation
from citewell.agent.tools.base import ToolContext
from citewell.agent.tools.reports import SendReportTool
from citewell.agent.tools.sql import SqlTool
from citewell.answer import remarks
from citewell.answer.notices import Notices
from citewell.answer.outcome import AnswerOutcome
from citewell.answer.request import AnswerRequest
from citewell.answer.stream import AnswerStream
from citewell.answer.writer import DraftWriter, WrittenReply
from citewell.context import prompts
from citewell.context.packing import TEMPLATE_TOKENS, PromptContext, PromptPacker
from citewell.context.preferences import stated_in
from citewell.context.statements import CitedSentence, Excerpt
from citewell.core.connections import HAND_OVER
from citewell.core.errors import InvalidInput, NotFound
from citewell.core.results import Action, AnswerStatus
from citewell.core.runs import Json, Progress
from citewell.core.tools import Tool
from citewell.core.trace import Trace, traced
from citewell.llm import ChatFailure, ChatModel, ChatReply, ChatTurn, ToolReply, ToolRequest, ToolSpec
from citewell.llm.fallback import ModelCalls
from citewell.models.registry import Models
from citewell.runs.budgets import BudgetMeter, OutOfBudget
from citewell.runs.step import Step
from citewell.store.catalog import Catalog, Transaction
from citewell.verification import Verifier

_MOST_MISTAKES = 4
_STALE_ROUNDS = 2
"""After this many rounds in a row that bring nothing new, the run has to answer."""
_TRANSCRIPT_SHARE = 0.7
"""Of what the rules, the tools and the reply leave."""
_TOOLS_SHARE = 3
"""A plain question's tools take at most this fraction of the window."""
_DOCUMENT = re.compile(r'<document id="(\d+)"[^<]*</document>')
_DROPPED = "(This result was dropped to fit. Its evidence can still be cited.)"
_CUT = "(The rest was dropped to fit.)"

_ROWS_SAID = 10
_WHY_STOPPED = {
    "too_many_mistakes": "the model made too many mistakes with its tools",
    "no_progress": "the model kept asking for what it already had",
}

_MOST_CALLS_A_ROUND = 12
_SUBJECTS = {"search": "query", "list_documents": "about", "find_tables": "about", "calculate": "expression"}


@dataclass(frozen=True)
class AgentLoop:
    """One turn of the tool loop: it runs the calls that are pending, or else asks the model what comes next."""

    catalog: Catalog
    model_caller: "ModelCaller"
    executor: ToolExecutor
    verifier: Verifier
    wake: Callable[[], None]

    def advance(
        self,
        step: Step,
        request: AnswerRequest,
        state: AnswerState,
        work: AgentState,
        calls: ModelCalls,
        stream: AnswerStream,
    ) -> AnswerOutcome | None:
        """Commits a step and gives None, or gives the reply for its caller to finish the run with."""
        call, gate, thought = call_for(step, request, work, calls), self.executor.gate, None
        try:
            if work.pending:
                commit(step, state, work, self.executor.act(step, work, call), self.wake)
                return None
            left = BudgetMeter(self.catalog, step).left()
            work.stopped = work.stopped or _why_to_stop(work, gate.known(step.run.tenant), left)
            thought = self.think(state.context, work, [] if work.stopped else gate.offered(call), call, stream)
        except OutOfBudget as short:
            was_acting, work.stopped = bool(work.pending), f"budget_{short.name}"
            for use in work.pending:
                use.refuse(InvalidInput("The run's budget does not allow this call.", "Answer now.", "over_budget"))
            if was_acting:
                commit(step, state, work, ExecutionResult(), self.wake)
                return None
        if isinstance(thought, tuple):
            work.rounds.append([ToolInvocation(each) for each in thought[:_MOST_CALLS_A_ROUND]])
            announce = partial(_announce, step.run.id, [_activity(use.call, work) for use in work.pending])
            commit(step, state, work, ExecutionResult([stream.flush, announce]), lambda: None)
            return None
        return conclude(state, work, thought, call, stream)

    def think(
        self, context: PromptContext, work: AgentState, tools: Sequence[Tool], call: ToolContext, stream: AnswerStream
    ) -> tuple[ToolRequest, ...] | WrittenReply | None:
        """The calls that the model wants, or else what came of its answer. None if no model replied."""
        calls, grounds = call.calls, replace(call.grounds(context.today, *context.said), earlier=context.earlier)

        def attempt(model: ChatModel) -> tuple[ToolRequest, ...] | WrittenReply:
            draft = DraftWriter(self.verifier, model, grounds, calls, stream)
            try:
                reply = self.model_caller.next_step(model, context, work, tools, call, on_text=draft.feed)
            except ChatFailure:
                draft.discard()
                raise
            if reply.calls and tools:
                draft.discard()
                return reply.calls
            return draft.close(reply)

        return calls.with_fallback("strong", attempt, "chat_model", "The answer has what was found without it.")


class ModelCaller:
    """Fits the evidence, the tools and the earlier tool results into the model's window, and makes the call."""

    def __init__(self, models: Models) -> None:
        self._models = models

    def next_step(
        self,
        model: ChatModel,
        context: PromptContext,
        work: AgentState,
        tools: Sequence[Tool],
        call: ToolContext,
        *,
        on_text: Callable[[str], None] = lambda _: None,
        must_call: bool = False,
    ) -> ChatReply:
        count, calls = self._models.tokens().ceiling, call.calls
        packer = PromptPacker(count, model.window)
        specs = self._specs(model, tools, call)
        prompt = prompts.AGENT if call.request.acts else prompts.ANSWER_WITH_TOOLS if specs else prompts.ANSWER
        described = sum(map(self._cost, specs))
        room = model.window - described - packer.reply_tokens(prompt) - sum(map(count, [prompt.rules, *work.notes]))
        turns, used, dropped = self._transcript(work, int(room * _TRANSCRIPT_SHARE))
        last = [ChatTurn("user", prompts.LAST_STEP)] if not specs and turns else []
        shown = work if any(spec.name == SqlTool.name for spec in specs) else replace(work, schemas="")
        with calls.trace.span("prompt") as span:
            opening = work.evidence_store.evidence[: work.opening]
            packed = shown.packed(
                lambda notes: packer.pack(
                    prompt,
                    context,
                    evidence=opening,
                    barred=work.evidence_store.bars,
                    opening=notes,
                    reserved=described + used + sum(count(turn.text) + TEMPLATE_TOKENS for turn in last),
                )
            )
            kept = {piece.id for piece in packed.evidence}
            span.candidates = [
                traced(piece.found, dropped=None if piece.id in kept else "window")
                for piece in opening
                if piece.found.build_id
            ]
            names = ", ".join([*packed.dropped, *dropped])
            span.note = f"{prompt.version}; at most {packed.tokens:,} of {model.window:,} tokens"
            span.note += f"; dropped: {names}" if names else ""
        request = replace(
            packed.request,
            turns=(*packed.request.turns, *_without_repeats(turns, kept), *last),
            tools=specs,
            must_call=must_call,
        )
        at = len(calls.trace.drafts.calls)
        with calls.trace.span("written") as span:
            span.note = model.name
            reply = calls.ask(model, prompt, request, on_text, steps=1)
        made = (f"{each.name} {each.arguments}" for each in reply.calls)
        calls.trace.drafts.calls[at].draft = "\n".join([reply.text, *made]).strip()
        return reply

    def _specs(self, model: ChatModel, tools: Sequence[Tool], call: ToolContext) -> tuple[ToolSpec, ...]:
        """A plain question gets those that leave a small window room for evidence, and none if they would be lost."""
        specs = [spec_of(tool, call) for tool in tools]
        if call.request.acts:
            return tuple(specs)
        costs = accumulate(map(self._cost, specs))
        room = model.window // _TOOLS_SHARE if model.calls_tools else 0
        return tuple(spec for spec, cost in zip(specs, costs, strict=True) if cost <= room)

    def _cost(self, spec: ToolSpec) -> int:
        """A tool's tokens. The usual upper bound counts each bracket and quote, which overstates a JSON schema."""
        schema = json.dumps(spec.parameters, separators=(",", ":"))
        return self._models.tokens().ceiling(f"{spec.name} {spec.description}") + len(schema) * 2 // 5

    def _transcript(self, work: AgentState, room: int) -> tuple[list[ChatTurn], int, list[str]]:
        """The rounds so far, their cost, and the names of what was dropped: the oldest results first."""
        count, used = self._models.tokens().ceiling, 0
        turns: list[ChatTurn] = []
        dropped: list[str] = []
        for number, uses in reversed(list(enumerate(work.rounds, 1))):
            bare = TEMPLATE_TOKENS + sum(
                count(f"{use.call.id}{use.call.name}{use.call.arguments}{_DROPPED}") for use in uses
            )
            if used + bare > room:
                return turns, used, [*dropped, f"rounds 1 to {number}"]
            used, replies = used + bare, []
            for use in uses:
                whole = use.reply or ""
                # The model has not seen the last round's yet, so its best passages are better than none.
                forms = _shortened(whole) if uses is work.rounds[-1] else [whole]
                shown = next((form for form in forms if used + count(form) <= room), None)
                used += count(shown or "")
                dropped += [f"{'some of the ' * bool(shown)}result of round {number}"] * (shown != whole)
                replies.append(ToolReply(use.call, _DROPPED if shown is None else shown))
            turns[:0] = [
                ChatTurn("assistant", "", calls=tuple(use.call for use in uses)),
                ChatTurn("user", "", replies=tuple(replies)),
            ]
        return turns, used, dropped


def _without_repeats(turns: Sequence[ChatTurn], shown: set[str]) -> Iterator[ChatTurn]:
    """A source that a tool found again is only pointed at."""

    def once(found: re.Match[str]) -> str:
        is_new = found[1] not in shown
        shown.add(found[1])
        return found[0] if is_new else f"(Also found: source {found[1]}, which is above.)"

    for turn in turns:
        yield replace(turn, replies=tuple(replace(each, text=_DOCUMENT.sub(once, each.text)) for each in turn.replies))


def _shortened(reply: str) -> Iterator[str]:
    """All of it, and then ever fewer of its passages, each whole: with the tool's own note, and then without."""
    yield reply
    _, tag, rest = reply.partition("<tool_result")
    passages = [f"{passage}</document>\n\n" for passage in reply.split("</document>\n\n")[:-1]]
    for note in dict.fromkeys([f"{tag}{rest}\n\n" * bool(tag), ""]):
        for count in range(len(passages), 0, -1):
            yield note + "".join(passages[:count]) + _CUT


def _why_to_stop(work: AgentState, tools: dict[str, Tool], left: dict[str, float]) -> str:
    """The reason why no more tools may be called, or an empty string. The last step is kept for the answer."""
    causes = {
        "too_many_mistakes": work.mistakes >= _MOST_MISTAKES,
        "no_progress": len(work.rounds) > _STALE_ROUNDS
        and all(_is_stale(work, at, tools) for at in range(-_STALE_ROUNDS, 0)),
        "budget_tool_calls": left["tool_calls"] < 1,
        "budget_steps": left["steps"] < 2,
    }
    return next((cause for cause, holds in causes.items() if holds), "")


def _is_stale(work: AgentState, at: int, tools: dict[str, Tool]) -> bool:
    """Whether a round of calls brought nothing new. Polling and mistakes do not count, since each has its own limit."""
    before = {use.reply for uses in work.rounds[:at] for use in uses}

    def is_news(use: ToolInvocation) -> bool:
        return use.reply not in before or use.failed or (use.call.name in tools and tools[use.call.name].polls)

    return not any(map(is_news, work.rounds[at]))


def spec_of(tool: Tool, call: ToolContext) -> ToolSpec:
    names = f" Destinations: {', '.join(tool.names(call)) or 'none'}." if isinstance(tool, SendReportTool) else ""
    return ToolSpec(tool.name, tool.description + names, _schema(tool.Arguments))


@cache
def _schema(arguments: Any) -> dict[str, Any]:
    """Without the titles and bounds, which cost tokens and are checked in code anyway."""
    schema = arguments.model_json_schema()
    unneeded = ("title", "minLength", "maxLength", "minimum", "maximum", "exclusiveMaximum", "default")
    fields = {
        name: {k: v for k, v in field.items() if k not in unneeded} for name, field in schema["properties"].items()
    }
    return {name: value for name, value in schema.items() if name != "title"} | {"properties": fields}


def conclude(
    state: AnswerState, work: AgentState, written: WrittenReply | None, call: ToolContext, stream: AnswerStream
) -> AnswerOutcome:
    """If the stream is still empty after this, there was nothing to show."""
    notices, store, builder = Notices(state.context.question), work.evidence_store, stream.builder
    _note_fallbacks(work, state.trace)
    model = written.model if written and (stream.has_said or written.declined or written.choices) else None
    status = _status(work, written, stream, notices, state.trace)
    for ruling in store.rulings:
        stream.say(() if ruling.winner else remarks.both_sides(ruling, notices))
        stream.say(remarks.overruled(ruling, notices))
    dated = {each.origin for each in state.time.versions} & builder.cited if state.time else set()
    stream.say(remarks.versions(state.time, dated, notices) if state.time and dated else ())
    undated = [piece for piece in store.evidence if piece.found.origin in builder.cited - dated]
    stream.say(remarks.out_of_force(undated, call.request.query.as_of, notices))
    charts = builder.charts_of(store.charts, store.evidence)
    notes = dict.fromkeys(note for citation in builder.citations if citation.query for note in citation.query.cautions)
    stream.say(CitedSentence(note, lead="\n\n") for note in notes)
    stream.say(_lessons(work, stream, notices) if status == "answered" and builder.citations else ())
    stream.say(_of_action(action, notices) for action in work.actions)
    stream.say([CitedSentence(notices("report_made"), lead="\n\n")] * bool(work.reports and not work.actions))
    stream.say([CitedSentence(notices("remembered"), lead="\n\n")] * bool(model and stated_in(state.context.question)))
    return AnswerOutcome(
        "conflict" if any(not ruling.winner for ruling in store.rulings) else status,
        model=model,
        choices=written.choices if written and status == "needs_clarification" else [],
        rulings=store.rulings,
        as_of=state.time.when.day if state.time and dated else None,
        charts=charts,
        actions=work.actions,
        reports=work.reports,
    )


def _status(
    work: AgentState, written: WrittenReply | None, stream: AnswerStream, notices: Notices, trace: Trace
) -> AnswerStatus:
    """Also says what there is in place of the model's sentences, if none of those stands."""
    has_acted = bool(work.reports) or any(action.status in ("done", "dry_run") for action in work.actions)
    if written and written.asks_back and (stream.has_said or written.choices):
        stream.say(() if stream.has_said else [CitedSentence(notices.which(written.choices))])
        return "needs_clarification"
    if written and written.declined and (stream.has_said or not work.evidence_store.results):
        stream.say(() if stream.has_said or work.actions or work.reports else [CitedSentence(notices("not_found"))])
        return "answered" if has_acted else "abstained"
    if stream.has_said:
        return "answered"
    if written and not (written.declined or work.actions or work.reports):
        trace.degrade("draft_unsupported", "Nothing that the chat model wrote could be confirmed.")
    stream.say(() if work.evidence_store.rulings else _results(work, notices))
    winners = [ruling.winner.claim.excerpt for ruling in work.evidence_store.rulings if ruling.winner]
    stream.say(CitedSentence(excerpt.reading, (excerpt,)) for excerpt in winners)
    return "answered" if stream.has_said or has_acted else "abstained"


def _note_fallbacks(work: AgentState, trace: Trace) -> None:
    if work.stopped:
        budget = work.stopped.removeprefix("budget_").replace("_", " ")
        why = _WHY_STOPPED.get(work.stopped, f"its budget of {budget} ran out")
        trace.degrade(work.stopped, f"The run stopped early, because {why}. The answer has what was found by then.")
    if any(action.status == "unknown" for action in work.actions):
        trace.degrade("outcome_unknown", "Whether an action happened is not known. It is listed for an admin.")


def _results(work: AgentState, notices: Notices) -> Iterator[CitedSentence]:
    """The last thing that a tool made, as it is."""
    made_now = {at for uses in work.rounds for use in uses for at in use.evidence}
    made = [piece.found for piece in work.evidence_store.evidence if piece.id in made_now and piece.found.made]
    for passage in made[-1:]:
        excerpts = [Excerpt(passage, (part,)) for part in passage.chunk.parts]
        rows = [each for each in excerpts if each.parts[0].kind != "columns" and not work.evidence_store.bars(each)]
        if passage.made and passage.made.query:
            # A column that is written in the query is the model's own word.
            literal = [column.literal for column in passage.made.query.columns]
            rows = [_without(row, literal) for row in rows if not all(literal)]
            yield CitedSentence(notices("query_gave" if rows else "no_rows"), tuple(excerpts[:1]))
            yield from (CitedSentence(_in_words(row), lead="\n- ") for row in rows[:_ROWS_SAID])
            yield from [CitedSentence(notices("more_rows"))] * (len(passage.made.query.rows) > _ROWS_SAID)
        else:
            yield from (CitedSentence(row.reading, (row,)) for row in rows[:_ROWS_SAID])


def _in_words(row: Excerpt) -> str:
    return "; ".join(
        f"{name}: {cell}" for name, cell in zip(row.passage.chunk.columns, row.parts[0].cells, strict=True) if cell
    )


def _without(row: Excerpt, hidden: list[bool]) -> Excerpt:
    part = row.parts[0]
    cells = tuple("" if hide else cell for cell, hide in zip(part.cells, hidden, strict=True))
    return replace(row, parts=(replace(part, cells=cells),))


def _lessons(work: AgentState, stream: AnswerStream, notices: Notices) -> list[CitedSentence]:
    """A lesson can shape a query without being quoted, so each that the model was shown is cited."""
    cited = {each.lesson.id for each in stream.builder.citations if each.lesson}
    shown = (piece.passages[0] for piece in work.evidence_store.evidence if piece.is_lesson)
    excerpts = tuple(Excerpt(each, each.chunk.parts) for each in shown if each.document_id not in cited)
    return [CitedSentence(notices("lessons"), excerpts, "\n\n")] * bool(excerpts)


def _of_action(action: Action, notices: Notices) -> CitedSentence:
    """In our own words alone: its arguments are the model's."""
    deed = notices("sending") if action.tool == SendReportTool.name else action.tool
    if action.tool.endswith(HAND_OVER):
        deed = notices("handing", name=action.tool.removesuffix(HAND_OVER))
    return CitedSentence(f"{notices(f'action_{action.status}', tool=deed)} {action.detail}".strip(), lead="\n\n")


def call_for(step: Step, request: AnswerRequest, work: AgentState, calls: ModelCalls) -> ToolContext:
    return ToolContext(
        principal=step.principal,
        run_id=step.run.id,
        check=step.check,
        request=request,
        evidence_store=work.evidence_store,
        calls=calls,
    )


def commit(step: Step, checkpoint: object, work: AgentState, acted: ExecutionResult, wake: Callable[[], None]) -> None:
    """Progress is the calls dealt with, of those asked for so far."""
    total = sum(map(len, work.rounds))
    stage = "waiting" if acted.waits else "calling" if work.pending else "thinking"
    with step.commit(
        checkpoint, Progress(stage=stage, done=total - len(work.pending), total=total, unit="calls"), waits=acted.waits
    ) as tx:
        tx.runs.add_sources(step.run.id, work.evidence_store.sources)
        for write in acted.writes:
            write(tx)
    if acted.writes:
        wake()


def _activity(call: ToolRequest, work: AgentState) -> Json:
    """What the user is shown of a call while it runs."""
    subject = ""
    with suppress(ValueError, AttributeError, NotFound):
        arguments = json.loads(call.arguments)
        if call.name in ("read", "versions"):
            named = str(arguments.get("document", ""))
            subject = work.evidence_store.passage(named).title if named.strip("[] ").isdecimal() else named
        else:
            subject = str(arguments.get(_SUBJECTS.get(call.name), ""))
    return {"tool": call.name[:64], "subject": subject[:200]}


def _announce(run_id: str, activities: Sequence[Json], tx: Transaction) -> None:
    for activity in activities:
        tx.runs.add_event(run_id, "activity", activity)
