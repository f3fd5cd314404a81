"""A run that answers: retrieve, let the model call tools until it writes, verify each sentence, and finish."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date

from citewell.access.model_traces import ModelTraces
from citewell.agent.approvals import tidy_up
from citewell.agent.context_builder import ContextBuilder
from citewell.agent.learning.memory import LessonMemory
from citewell.agent.loop import AgentLoop
from citewell.agent.state.answer import AnswerState
from citewell.agent.tasks.runner import TaskRunner
from citewell.answer import remarks
from citewell.answer.cache import AnswerCache, AnswerKey
from citewell.answer.extractive.answerer import ExtractiveAnswerer, hit_of
from citewell.answer.notices import Notices
from citewell.answer.outcome import AnswerOutcome
from citewell.answer.request import ANSWER, AnswerRequest, request_of
from citewell.answer.stream import AnswerStream
from citewell.context import preferences, prompts
from citewell.context.history import PastTurn, history_before
from citewell.context.packing import PromptContext
from citewell.context.statements import CitedSentence
from citewell.core import metrics
from citewell.core.errors import Unavailable
from citewell.core.learning import Preference
from citewell.core.query import scope_of
from citewell.core.records import dump, load, new_id
from citewell.core.results import Action, Answer
from citewell.core.runs import WITHHELD, Budget, Json, Progress
from citewell.core.trace import Trace
from citewell.llm.fallback import FallbackChain, ModelCalls, refuse_to_degrade
from citewell.runs.budgets import BudgetMeter
from citewell.runs.step import Interrupted, Step, Workflow
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import now
from citewell.store.queries.runs import RunRow


@dataclass
class AnswerWorkflow(Workflow):
    """The durable run behind every question. `advance` is the whole path, from retrieval to the stored answer.

    Its three kinds differ in their tools: `answer` only reads, `agent` also acts, and `task` follows a plan.
    """

    # Most of a written answer's time is spent waiting for the model.
    threads = 16
    queue = "questions"
    is_question = True
    takes_turns = False

    kind: str
    loop: AgentLoop | TaskRunner
    budget: Budget
    catalog: Catalog
    chain: FallbackChain
    context_builder: ContextBuilder
    extractive: ExtractiveAnswerer
    memory: LessonMemory
    cache: AnswerCache
    models: tuple[str, ...]
    model_traces: ModelTraces
    wake: Callable[[], None]

    def __post_init__(self) -> None:
        self._acts = self.kind != ANSWER
        self.keeps_apart = not self._acts

    def calls_model(self, tenant: str, given: Json) -> bool:
        return self.chain.models.writes_for(tenant) and given.get("mode") != "quote"

    def advance(self, step: Step) -> None:
        """A question, from top to bottom. A call takes one durable step, and the engine calls until the run ends."""
        request = self._read_request(step)
        resumed = self._resume(step)
        if resumed is None:
            return self._retrieve(step, request)
        state, stream = resumed
        with self._recording_refusal(step, state):
            _refuse_if_degraded(state)
            if state.quoted:
                stream.say(state.quoted.sentences)
                stream.say(remarks.pictured(stream.builder.citations, Notices(request.query.text)))
                return self._finish(step, state, stream, state.quoted)
            key, fallbacks = self._cache_key(step, request, state), len(state.trace.degraded)
            if key and not request.replaces and (cached := self._reuse_answer(key, state, stream)):
                return self._finish(step, state, stream, cached)
            outcome = self._generate_and_verify(step, request, state, stream)
            if outcome is None:  # The model called tools, and is asked again in a later step.
                return None
            if not stream.has_said:
                return self._quote_instead(step, request, state, stream)
            self._add_cautions(step, request, state, stream)
            self._finish(step, state, stream, outcome)
            if key and outcome.model and len(state.trace.degraded) == fallbacks:
                self.cache.put(key, step.run.id)
        return None

    def stopped(self, tx: Transaction, run: RunRow) -> None:
        if self._acts:
            tidy_up(tx, run)

    def clean_up(self, run_id: str) -> None:
        if self._acts:
            self.wake()

    def _read_request(self, step: Step) -> AnswerRequest:
        request = request_of(step.run.input, acts=self._acts)
        if request.query.documents:
            with self.catalog.read() as tx:
                request = replace(request, query=tx.versions.following_merges(request.query))
        return replace(request, may_be_sent=self._acts or bool(step.run.parent_id))

    def _resume(self, step: Step) -> tuple[AnswerState, AnswerStream] | None:
        """None if the run has to begin. A checkpoint in another format, or with a lost source, is made again."""
        checkpoint = step.run.checkpoint or {}
        with self.catalog.read() as tx:
            sources = tx.runs.sources(step.run.id)
            if checkpoint.get("format") != 3 or not tx.may_prompt(scope_of(step.principal), sources):
                return None
            last = tx.runs.last_event(step.run.id, ("sentence", "reset", WITHHELD))
            is_strict = any(each.strict for each in tx.versions.standings(source.id for source in sources).values())
        state, stream = load(AnswerState, checkpoint), AnswerStream(step, was_begun=bool(last and last.type != "reset"))
        return replace(state, strict=state.strict or is_strict), stream

    @contextmanager
    def _recording_refusal(self, step: Step, state: AnswerState) -> Iterator[None]:
        """The trace says why a strict answer was refused."""
        try:
            yield
        except Unavailable as error:
            with step.fail(error) as tx:
                self._keep_trace(tx, step, state.trace)

    def _retrieve(self, step: Step, request: AnswerRequest) -> None:
        """Searches, and then builds the model's context or, with no model, chooses the quote."""
        principal, message, history = step.principal, request.query.text, self._history(step)
        with self.catalog.read() as tx:
            corpus = tx.documents.corpus_version(principal.tenant)
            chosen = [tx.documents.collection(principal.tenant, name) for name in request.query.collections]
        trace = Trace(id=new_id("trc"), question=message)
        strict = request.strict or any(collection and collection.strict for collection in chosen)
        state = AnswerState(format=3, trace=trace, strict=strict, context=PromptContext(message), corpus=corpus)
        meter = BudgetMeter(self.catalog, step) if step.run.parent_id else None
        calls = ModelCalls(self.chain, principal.tenant, trace, step.check, strict, meter)
        if self.calls_model(principal.tenant, step.run.input):
            state = self.context_builder.build(state, principal, request, history, calls)
        else:
            if request.acts and request.mode == "auto":
                trace.degrade("no_chat_model", "No chat model is connected, so no tool was used. The answer is quoted.")
            seeing = calls if request.mode == "auto" else None
            state = replace(state, quoted=self.extractive.answer(principal, request, history, trace, seeing))
        if state.work:
            state.work.actions += self._done_before(step)
        with step.commit(state, Progress(stage="searched", done=1, total=2, unit="steps")) as tx:
            tx.runs.forget_sources(step.run.id)
            tx.runs.add_sources(step.run.id, state.sources())
            if state.work and not step.run.parent_id:
                tx.budgets.open(step.run.id, request.within(vars(self.budget)))
            for name, value in preferences.stated_in(message).items() if step.run.conversation_id else ():
                stated = Preference(name=name, value=value, created_at=now(), run_id=step.run.id)
                tx.user_preferences.put(principal, stated)

    def _reuse_answer(self, key: AnswerKey, state: AnswerState, stream: AnswerStream) -> AnswerOutcome | None:
        with state.trace.span("cache") as span, self.catalog.read() as tx:
            known = self.cache.get(tx, key)
            span.note = "hit" if known else "miss"
        if not known:
            return None
        stream.builder.repeat(known)
        return AnswerOutcome(known.status, model=known.model, choices=known.choices, as_of=known.as_of)

    def _generate_and_verify(
        self, step: Step, request: AnswerRequest, state: AnswerState, stream: AnswerStream
    ) -> AnswerOutcome | None:
        """One step of the agent loop or of a task. Each sentence is verified before it reaches the stream."""
        assert state.work
        meter = BudgetMeter(self.catalog, step)
        calls = ModelCalls(self.chain, step.principal.tenant, state.trace, step.check, state.strict, meter)
        return self.loop.advance(step, request, state, state.work, calls, stream)

    def _add_cautions(self, step: Step, request: AnswerRequest, state: AnswerState, stream: AnswerStream) -> None:
        notices = Notices(request.query.text)
        stream.say(remarks.pictured(stream.builder.citations, notices))
        # A report says these once, in its notes, for all of its sections.
        stream.say(() if step.run.parent_id else remarks.cautions(state.trace, notices))

    def _quote_instead(self, step: Step, request: AnswerRequest, state: AnswerState, stream: AnswerStream) -> None:
        """For a model that failed. If it was its sentences that failed, no quote may pass for the answer."""
        _refuse_if_degraded(state)
        quoted = self.extractive.answer(step.principal, request, self._history(step), state.trace)
        if any(fallback.code == "draft_unsupported" for fallback in state.trace.degraded):
            shown = {each.passage.id: each for said in quoted.sentences for each in said.excerpts}.values()
            closest = quoted.closest or [hit_of(each, request.query.text) for each in shown]
            said = [CitedSentence(Notices(request.query.text)("unconfirmed"))]
            quoted = AnswerOutcome("abstained", said, closest=closest, sources=quoted.sources)
        with step.commit(
            replace(state, quoted=quoted), Progress(stage="searched", done=1, total=2, unit="steps")
        ) as tx:
            stream.flush(tx)
            tx.runs.add_sources(step.run.id, quoted.sources)

    def _finish(self, step: Step, state: AnswerState, stream: AnswerStream, reply: AnswerOutcome) -> None:
        _refuse_if_degraded(state)
        trace, builder, notices = state.trace, stream.builder, Notices(state.trace.question)
        with trace.span("answered") as span:
            span.candidates, span.note = builder.places, reply.status
        conflicts = [remarks.conflict_of(ruling, builder, notices) for ruling in reply.rulings]
        answer = Answer(
            status=reply.status,
            text=builder.text,
            citations=builder.citations,
            unverified=builder.unverified,
            conflicts=conflicts,
            degraded=trace.degraded,
            conversation_id=step.run.conversation_id or "",
            trace_id=trace.id,
            understood=reply.understood,
            as_of=reply.as_of,
            choices=reply.choices,
            model=reply.model,
            charts=reply.charts,
            actions=reply.actions,
            reports=reply.reports,
            closest=reply.closest,
        )
        with step.finish(dump(answer)) as tx:
            stream.flush(tx)
            self._keep_trace(tx, step, trace)
            if tx.lessons.quarantined(state.sources()):
                raise Interrupted
            if not step.run.parent_id:
                self.memory.learn(tx, step.run, answer, state.failed_tools())
                tx.usage.add(step.run.tenant, step.run.owner, abstained=answer.status == "abstained")
            for ruling, conflict in zip(reply.rulings, conflicts, strict=True):
                cited = [dump(citation) for citation in answer.citations if citation.id in conflict.citation_ids]
                seen = dump(conflict) | {"citations": cited}
                tx.oversight.add_conflict(step.principal.tenant, step.run.id, remarks.subject_of(ruling), seen)
        metrics.ANSWERS.labels(answer.status).inc()
        trace.count_fallbacks()

    def _history(self, step: Step) -> list[PastTurn]:
        with self.catalog.read() as tx:
            return history_before(tx, scope_of(step.principal), step.run.conversation_id or "", step.run.id)

    def _done_before(self, step: Step) -> list[Action]:
        """For a run that starts again, having lost a source. What it did stays done, and is still to be told."""
        if not self._acts:
            return []
        with self.catalog.write() as tx:
            if tx.runs.revision(step.run.id) == step.run.revision:
                tidy_up(tx, step.run)
            operations = tx.operations.of_run(step.run.id, ("done", "unknown"))
        return [Action(tool=each.tool, arguments={}, status=each.state, operation_id=each.id) for each in operations]

    def _cache_key(self, step: Step, request: AnswerRequest, state: AnswerState) -> AnswerKey | None:
        """Only a plain answer that calls no tool is reused, since only then are its sources known beforehand."""
        work = state.work
        if work is None or self._acts or state.strict or work.rounds:
            return None
        shown = [[passage.chunk.text for passage in piece.passages] for piece in work.evidence_store.evidence]
        return AnswerKey(
            scope=scope_of(step.principal, request.query),
            today=date.today(),
            corpus=state.corpus,
            models=(*(model.account for model in self.chain.models_for("strong", step.run.tenant)), *self.models),
            prompts=prompts.VERSION,
            given=repr((state.context, shown, work.schemas, sorted(work.evidence_store.sources))),
        )

    def _keep_trace(self, tx: Transaction, step: Step, trace: Trace) -> None:
        tx.traces.add(step.principal, trace, step.run.id)
        self.model_traces.keep_drafts(tx, step.run.id, trace.drafts)


def _refuse_if_degraded(state: AnswerState) -> None:
    if state.strict:
        refuse_to_degrade(state.trace.degraded)
