"""Builds Citewell's parts from the settings and registers each kind of run. This is the only wiring."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import fields
from functools import cache, partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from citewell.access.accounts import Accounts
from citewell.access.collections import Collections
from citewell.access.instructions import Instructions
from citewell.access.keys import Keys
from citewell.access.model_traces import ModelTraces
from citewell.access.profiles import Profiles
from citewell.access.quotas import Quotas
from citewell.access.sessions import Sessions
from citewell.access.sign_on import SignOn
from citewell.admin.audit_log import AuditLog
from citewell.admin.feedback import EvalCases, Ratings
from citewell.admin.offboarding import Offboarding
from citewell.admin.retention import Retention
from citewell.admin.review import ReviewLists
from citewell.admin.usage import UsageReports
from citewell.agent.approvals import Approvals
from citewell.agent.context_builder import ContextBuilder
from citewell.agent.executor import ToolExecutor
from citewell.agent.integrations.connections import Connections
from citewell.agent.integrations.handoff_dispatcher import HandoffDispatcher
from citewell.agent.integrations.handoff_tool import HandoffTool, HandoffWorkflow
from citewell.agent.integrations.handoffs import Handoffs
from citewell.agent.integrations.remote_tools import RemoteTools
from citewell.agent.learning.lessons import Lessons
from citewell.agent.learning.memory import LessonMemory
from citewell.agent.learning.playbooks import Playbooks
from citewell.agent.learning.preferences import Preferences
from citewell.agent.learning.replay import ReplayWorkflow
from citewell.agent.loop import AgentLoop, ModelCaller
from citewell.agent.operations import Operations
from citewell.agent.policy import PolicyGate, imported_tools
from citewell.agent.send_workflow import SendWorkflow
from citewell.agent.tasks import planner
from citewell.agent.tasks.control import TaskControl
from citewell.agent.tasks.drafts import PlanDrafter
from citewell.agent.tasks.runner import TaskRunner
from citewell.agent.tasks.steps import StepExecutor
from citewell.agent.tools.calculate import CalculateTool
from citewell.agent.tools.conflict import ConflictTool
from citewell.agent.tools.documents import ListDocumentsTool, ReadTool, SearchTool, VersionsTool
from citewell.agent.tools.reports import PreviewReportTool, SendReportTool
from citewell.agent.tools.sql import ChartTool, FindTablesTool, SqlTool
from citewell.agent.workflow import AnswerWorkflow
from citewell.answer.cache import AnswerCache
from citewell.answer.changes import VersionChanges
from citewell.answer.conversations import Conversations
from citewell.answer.evidence import EvidenceFinder
from citewell.answer.extractive.answerer import ExtractiveAnswerer
from citewell.answer.extractive.finder import QuoteFinder
from citewell.answer.extractive.named_documents import DocumentResolver
from citewell.answer.extractive.selection import SentenceSelector
from citewell.answer.extractive.whole_documents import WholeDocuments
from citewell.answer.figures import FigureReader
from citewell.answer.request import AGENT, ANSWER, TASK
from citewell.answer.suggestions import Suggestions
from citewell.answer.transcripts import Transcripts
from citewell.app.health import Health
from citewell.app.run_backend import RunBackend
from citewell.app.stores import Stores
from citewell.context import prompts
from citewell.core.audit import digest_of
from citewell.core.errors import DiskFull
from citewell.core.limiter import ConcurrencyLimiter, QueueLimit
from citewell.core.runs import Budget
from citewell.core.settings import Settings
from citewell.core.tools import Tool
from citewell.ingest.documents.contents import Contents
from citewell.ingest.documents.library import Library
from citewell.ingest.documents.uploads import Uploads
from citewell.ingest.formats import PARSER_VERSION
from citewell.ingest.indexing.compaction import Compactor
from citewell.ingest.maintenance import CompactWorkflow, IndexMaintenance, LanguageUpgrade, ReindexWorkflow
from citewell.ingest.pipeline.workflow import IngestWorkflow
from citewell.llm import ChatModels
from citewell.llm.accounting import UsageRecorder
from citewell.llm.fallback import FallbackChain
from citewell.llm.model_settings import ModelSettings
from citewell.models import analyzer
from citewell.models.cache import TASKS
from citewell.models.registry import Models
from citewell.models.shortlist import ShortlistRanker
from citewell.processes.workers import Workers
from citewell.reports.delivery.channels import MessageSender
from citewell.reports.delivery.destinations import Destinations
from citewell.reports.delivery.notifications import NoticeWorkflow
from citewell.reports.outline import Outliner
from citewell.reports.report_store import ReportStore
from citewell.reports.summary import Summariser
from citewell.reports.templates import Templates
from citewell.reports.workflow import ReportWorkflow
from citewell.retrieval.glossary import TenantGlossary, built_in
from citewell.retrieval.planner import QueryPlanner
from citewell.retrieval.rerank import PROFILES, RerankService, RerankStage
from citewell.retrieval.retriever import Retriever
from citewell.retrieval.traces import Traces
from citewell.runs.admission import Admission
from citewell.runs.effects import Effects
from citewell.runs.scheduler import HOURLY, OFTEN, Scheduler
from citewell.runs.service import Runs
from citewell.sql.databases import Databases
from citewell.sql.service import SqlService
from citewell.store.cache import Cache
from citewell.store.catalog import Catalog
from citewell.verification import Verifier

if TYPE_CHECKING:
    from citewell.access.oidc import OidcProvider


# Builds what the agent is taught with.


class Learning:
    def __init__(
        self,
        catalog: Catalog,
        runs: Runs,
        models: Models,
        gate: PolicyGate,
        days: float,
        versions: Callable[[], Mapping[str, str]],
    ) -> None:
        self.playbooks = Playbooks(catalog, ShortlistRanker(models), gate.known)
        self.teacher = LessonMemory(catalog, days, lambda: {**versions(), "prompts": prompts.VERSION})
        self.lessons = Lessons(catalog, runs, self.teacher)
        self.preferences = Preferences(catalog)


# Builds what reaches other tools, agents and people.


class Peers:
    def __init__(
        self,
        catalog: Catalog,
        settings: Settings,
        runs: Runs,
        verifier: Verifier,
        take_up: Callable[[], None],
        forbids: Callable[[str], bool],
    ) -> None:
        """`take_up` wakes the runs whose approval has become void, and `forbids` is the gate's."""
        seconds = settings.tool_timeout
        self.connections = Connections(catalog, seconds, take_up)
        self.envoy = HandoffDispatcher(catalog, seconds, settings.task_days, runs.wake)
        self.handoffs = Handoffs(catalog, runs, forbids)
        self.offer = RemoteTools(
            catalog, self.connections, partial(HandoffTool, catalog, verifier, self.envoy), seconds
        )


# The versions of everything that shapes an answer.


def versions_in_use(settings: Settings, models: Models) -> dict[str, str]:
    """What a model trace says of this process."""
    policy = {name: value for name, value in settings if name.startswith(("agent_", "tool_", "approval_", "abstain_"))}
    local = {name: str(getattr(settings, name)) for name in TASKS}
    return local | {
        "citewell": version("citewell"),
        "index": f"parser {PARSER_VERSION}, analyzer {analyzer.VERSION}, vectors {models.embedding_stamp() or 'none'}",
        "policy": f"{settings.profile}-{digest_of(repr(policy))[:8]}",
    }


class Services:
    """An open data folder. Opening finishes what a crash cut short; `resume` then takes up unfinished runs."""

    def __init__(self, settings: Settings, tools: Sequence[Tool] = (), *, serves: bool = False) -> None:
        self.settings = settings
        self._own_tools = [*tools, *imported_tools(settings.own_tools)]
        self.models = Models(settings)
        self.chat_models = ChatModels(settings)
        self._planner = QueryPlanner(built_in(settings.glossaries))
        self._chores = Scheduler()
        self.rerank_queue = ConcurrencyLimiter(self._bound("rerank", "searches"), max(2, (os.cpu_count() or 1) // 4))
        self._model_queue = ConcurrencyLimiter(self._bound("llm", "the chat model"), settings.llm_concurrency)
        with ExitStack() as opened:
            opened.callback(self.chat_models.close)
            opened.callback(self.models.close)
            self.stores = stores = Stores(settings, opened)
            self.folder, self.catalog, self.files = stores.folder, stores.catalog, stores.files
            self.index, self.publisher = stores.index, stores.publisher
            self._connect_access()
            self._connect(opened, serves)
            opened.callback(self._chores.close)
            self.close = opened.pop_all().close

    def load_models(self, *, for_answers: bool) -> None:
        """Loads what a search needs, and with `for_answers` all else that the first question would wait for."""
        writes = for_answers and self.chat_models.can_write
        self.models.load(reader=for_answers and PROFILES[self.settings.profile].reads_answers, checker=writes)
        if for_answers:
            self.chat_models.warm()

    def resume(self, *, as_worker: bool = False) -> None:
        """Starts the work in the background. Where the catalog is shared, what concerns all of it is the workers'."""
        chores, is_shared = self._chores, self.stores.shared is not None
        self.stores.disk.hold_ballast()
        chores.every(OFTEN, self.stores.disk.hold_ballast, at_once=False)
        if not is_shared:
            self.runs.resume()
        if is_shared or self.settings.files_url:
            chores.every(OFTEN / 2, self.connector.refresh, self.files.tidy)
        if as_worker or not is_shared:
            chores.every(OFTEN, self.approvals.expire, self.steering.expire, self.runs.wake)
            chores.every(OFTEN, partial(self.peers.envoy.sweep, chores.closed.is_set), at_once=False)
            chores.every(OFTEN, self.publisher.sweep, at_once=False)
            languages = LanguageUpgrade(self.catalog, self.models, self.runs, chores.closed.is_set)
            chores.every(HOURLY, languages.renew_terms)
            chores.every(OFTEN, languages.add_vectors, at_once=False)
            chores.every(HOURLY, self.reports.expire, self.retention.apply, self.audit.announce_heads)
            chores.every(self.settings.compact_minutes * 60, self.upkeep.compact_if_due, at_once=False)

    def _bound(self, name: str, of: str) -> QueueLimit:
        return QueueLimit(name, of, getattr(self.settings, f"{name}_queue"), getattr(self.settings, f"{name}_wait"))

    def _connect_access(self) -> None:
        settings, catalog = self.settings, self.catalog
        admin_key = settings.admin_key.get_secret_value() if settings.admin_key else None
        self.accounts = Accounts(catalog, admin_key)
        self.keys = Keys(catalog, self.accounts, settings.oidc_key_days)
        self.sessions = Sessions(catalog, self.accounts, settings.session_days, admin_key)
        self.instructions, self.profiles = Instructions(catalog), Profiles(catalog)
        self.sign_on = SignOn(catalog, self.accounts, settings)
        self.provider: OidcProvider | None = None
        if settings.oidc_issuer:
            from citewell.access import oidc

            self.provider = oidc.OidcProvider(settings)
        self.collections = Collections(catalog)
        self.quotas = Quotas(catalog, settings, self.stores.redis)
        self.usage, self.audit = UsageReports(catalog, self.quotas), AuditLog(catalog)
        self._versions = cache(partial(versions_in_use, settings, self.models))
        self.model_traces = ModelTraces(catalog, self.stores.trace_cipher, settings.model_trace_days, self._versions)

    def _connect(self, opened: ExitStack, serves: bool) -> None:
        settings, catalog, files, models = self.settings, self.catalog, self.files, self.models
        self.connector = ModelSettings(catalog, settings, self.chat_models, models)
        self.workers = Workers(settings.parse_timeout, settings.parse_memory_mb)
        opened.callback(self.workers.close)
        self.tables = SqlService(catalog, settings.sql_timeout, settings.sql_memory_mb)
        opened.callback(self.tables.close)
        self.databases = Databases(catalog, settings.home)
        self.running = RunBackend(settings, self.stores, self.accounts, opened, serves)
        self.engine, self.health = self.running.engine, Health(self.stores, self.running, settings.lease_seconds)
        admission = Admission(
            self.engine.workflows,
            self.quotas,
            self._bound("question", "questions"),
            self._model_queue,
            self.stores.disk,
        )
        self.runs = Runs(catalog, self.engine, self.running.dispatcher, admission)
        opened.callback(self.runs.close)

        publisher = self.publisher
        self.uploads = Uploads(catalog, files, self.workers, publisher, self.quotas, self._bound("ingest", "uploads"))
        self.library = Library(catalog, publisher, self.runs)
        self.contents = Contents(catalog, files, self.workers)
        ledger = UsageRecorder(catalog, settings, self.quotas, self.model_traces)
        self._ladder = FallbackChain(self.chat_models, ledger, self._model_queue, settings.llm_deadline)
        figures, vision = FigureReader(self._ladder, self.contents), self.chat_models.get("vision")
        describe, seer = (figures.describe, vision.name) if vision else (None, "")
        scratch, disk = self.folder.scratch, self.stores.disk
        ingest = IngestWorkflow(catalog, files, scratch, disk, models, self.workers, publisher, describe, seer)
        self.engine.register(ingest)

        compactor = Compactor(catalog, files, self.index, self.stores.renewal, publisher)
        self.engine.register(CompactWorkflow(compactor))
        self.engine.register(ReindexWorkflow(catalog, models, self.runs, compactor, seer))
        self.upkeep = IndexMaintenance(catalog, self.runs, compactor)
        self.retention = Retention(catalog, self.library, settings, self._chores.closed)
        self.leavers = Offboarding(catalog, self.accounts, self.runs, self.library, publisher, self.upkeep)

        self._connect_answers(figures)
        with suppress(DiskFull):  # A chore sweeps again.
            publisher.sweep()
        ingest.sweep()

    def _connect_answers(self, figures: FigureReader) -> None:
        settings, catalog, models = self.settings, self.catalog, self.models
        judge, effort = RerankService(models, settings.rerank_timeout, self.rerank_queue), PROFILES[settings.profile]
        self.retriever = Retriever(
            catalog, self.index, models, self._planner, RerankStage(judge, effort), self.health.lacking
        )
        self.glossary = TenantGlossary(catalog)
        self.traces = Traces(catalog, self.model_traces)
        self.conversations = Conversations(catalog, self.runs, self.library)
        self.transcripts = Transcripts(catalog)
        self.oversight = ReviewLists(catalog)
        self.ratings, self.cases, self.suggestions = Ratings(catalog), EvalCases(catalog), Suggestions(catalog)
        selector, changes = (
            SentenceSelector(judge, settings.abstain_below, effort.reads_answers),
            VersionChanges(catalog, self.contents),
        )
        gatherer = QuoteFinder(
            catalog, models, self.retriever, selector, settings.context_tokens, settings.rerank_timeout
        )
        whole_documents = WholeDocuments(catalog, DocumentResolver(catalog, self.retriever), changes)
        finder = EvidenceFinder(catalog, models, self.retriever, settings.context_tokens)
        verifier = Verifier(models, settings.rerank_timeout)
        budget = Budget(**{each.name: getattr(settings, f"agent_{each.name}") for each in fields(Budget)})
        self.reports = ReportStore(catalog, settings.report_days)
        # A small window holds only the first of these.
        tools = [
            SearchTool(catalog, finder),
            SqlTool(self.tables),
            CalculateTool(),
            ReadTool(catalog, finder, figures),
            ConflictTool(catalog),
            VersionsTool(catalog, changes),
            ListDocumentsTool(catalog, self.retriever),
            FindTablesTool(self.tables, ShortlistRanker(models)),
            ChartTool(),
            PreviewReportTool(verifier, self.reports),
        ]
        actor = self._connect_tools(tools, verifier, budget)
        self.gate = gate = actor.gate
        self.learning = learning = Learning(catalog, self.runs, models, gate, settings.lesson_days, self._versions)
        self.steering, thinker = TaskControl(catalog, self.runs), ModelCaller(models)
        loop = AgentLoop(catalog, thinker, actor, verifier, self.runs.wake)
        drafter = PlanDrafter(planner.TaskPlanner(models), gate, self.approvals, learning.playbooks)
        performer = StepExecutor(actor, thinker, settings.fresh_seconds)
        executor = TaskRunner(catalog, drafter, performer, loop, settings.task_days, self.runs.wake)
        answering = partial(
            AnswerWorkflow,
            catalog=catalog,
            chain=self._ladder,
            opener=ContextBuilder(
                catalog, finder, figures, self.tables, learning.teacher, not gate.forbids(SqlTool.name)
            ),
            extractive=ExtractiveAnswerer(catalog, models, gatherer, whole_documents, self.tables, figures),
            teacher=learning.teacher,
            cache=AnswerCache(Cache(self.stores.redis)),
            models=tuple(str(value) for name, value in settings if name.endswith("_model")),
            model_traces=self.model_traces,
            wake=self.runs.wake,
        )
        self.engine.register(answering(ANSWER, loop, budget))
        self.engine.register(answering(AGENT, loop, budget))
        self.engine.register(answering(TASK, executor, budget.of_a_task()))
        self.engine.register(ReplayWorkflow(catalog, self.runs, budget.of_a_task()))
        self.templates = Templates(catalog)
        self.reporting = ReportWorkflow(
            catalog,
            self.runs,
            self._ladder,
            Outliner(models),
            Summariser(Verifier(models, settings.rerank_timeout)),
            self.tables,
            self.templates,
            self.reports,
            budget,
        )
        self.engine.register(self.reporting)

    def _connect_tools(self, tools: Sequence[Tool], verifier: Verifier, budget: Budget) -> ToolExecutor:
        settings, catalog = self.settings, self.catalog
        self.courier = courier = MessageSender(settings)
        effects = Effects(catalog)
        self.destinations = Destinations(catalog)
        self.records = Operations(catalog)
        self.approvals = Approvals(catalog, self.accounts, self.runs, settings.approval_hours)
        tools = [*tools, SendReportTool(catalog, self.reports, courier), *self._own_tools]
        gate = PolicyGate(catalog, tools, settings.tool_policy, lambda tenant: self.peers.offer.tools(tenant))
        self.peers: Peers = Peers(catalog, settings, self.runs, verifier, self.approvals.expire, gate.forbids)
        actor = ToolExecutor(catalog, gate, self.approvals, effects, settings.tool_timeout)
        self.sending = SendWorkflow(catalog, actor, self._ladder, self.runs, budget)
        self.engine.register(self.sending)
        self.engine.register(HandoffWorkflow(catalog, actor, self._ladder, self.runs, budget))
        self.engine.register(NoticeWorkflow(catalog, courier, effects, settings.tool_timeout))
        return actor
