"""Builds Citewell's services from the settings, one area at a time, and registers each kind of run.

This is the only wiring. An area is built from the areas before it, and a route is given only those that it uses.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, fields
from functools import cache, cached_property, partial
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
from citewell.admin.overview import Overviews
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
from citewell.agent.run_starter import RunStarter
from citewell.agent.send_workflow import SendWorkflow
from citewell.agent.tasks.control import TaskControl
from citewell.agent.tasks.drafts import PlanDrafter
from citewell.agent.tasks.planner import TaskPlanner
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
from citewell.connectors.service import Connectors
from citewell.connectors.sync import SyncWorkflow
from citewell.context import prompts
from citewell.core.audit import digest_of
from citewell.core.errors import DiskFull
from citewell.core.extras import require_extra
from citewell.core.limiter import ConcurrencyLimiter, QueueLimit
from citewell.core.runs import Budget
from citewell.core.settings import Settings
from citewell.core.tools import Tool
from citewell.ingest.default_readers import restricted_lookalikes
from citewell.ingest.documents.bulk import BulkWorkflow
from citewell.ingest.documents.collection_changes import CollectionChanges
from citewell.ingest.documents.contents import Contents
from citewell.ingest.documents.library import Library
from citewell.ingest.documents.merge import Merger
from citewell.ingest.documents.uploads import Uploads
from citewell.ingest.documents.version_hints import VersionAdviser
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
from citewell.models.question_groups import QuestionGrouper
from citewell.models.registry import Models
from citewell.models.shortlist import ShortlistRanker
from citewell.processes.workers import Workers
from citewell.reports.delivery.channels import MessageSender
from citewell.reports.delivery.destinations import Destinations
from citewell.reports.delivery.notifications import NoticeWorkflow
from citewell.reports.outline import Outliner
from citewell.reports.report_store import ReportStore
from citewell.reports.schedule_runner import SECONDS_BETWEEN_LOOKS, ScheduleRunner
from citewell.reports.schedules import Schedules
from citewell.reports.summary import Summariser
from citewell.reports.templates import Templates
from citewell.reports.workflow import PreviewWorkflow, ReportWorkflow
from citewell.retrieval.glossary import TenantGlossary, built_in
from citewell.retrieval.planner import QueryPlanner
from citewell.retrieval.rerank import PROFILES, RerankService, RerankStage
from citewell.retrieval.retriever import Retriever
from citewell.retrieval.traces import Traces
from citewell.runs.admission import Admission
from citewell.runs.effects import Effects
from citewell.runs.engine import RunEngine
from citewell.runs.scheduler import HOURLY, OFTEN, Scheduler
from citewell.runs.service import Runs
from citewell.slack.replies import SlackReplyWorkflow
from citewell.sql.databases import Databases
from citewell.sql.service import SqlService
from citewell.store.cache import Cache
from citewell.store.catalog import Catalog
from citewell.verification import Verifier

if TYPE_CHECKING:
    from citewell.access.oidc import OidcProvider
    from citewell.access.scim import ScimServer
    from citewell.slack.events import SlackEvents


class Services:
    """An open data folder. Opening finishes what a crash cut short; `resume` then takes up unfinished runs."""

    def __init__(self, settings: Settings, tools: Sequence[Tool] = (), *, serves: bool = False) -> None:
        self.settings = settings
        own_tools = [*tools, *imported_tools(settings.own_tools)]
        self.models = models = Models(settings)
        self.chat_models = ChatModels(settings)
        query_planner = QueryPlanner(built_in(settings.glossaries))
        self.model_limiter = ConcurrencyLimiter(
            settings.llm_concurrency, _queue_limit(settings, "llm", "the chat model")
        )
        versions = cache(partial(versions_in_use, settings, models))
        self._scheduler = Scheduler()
        with ExitStack() as opened:
            opened.callback(self.chat_models.close)
            opened.callback(models.close)
            self.stores = stores = Stores(settings, opened)
            self.access = access = AccessServices(settings, stores, versions)
            parsers = opened.enter_context(closing(Workers(settings.parse_timeout, settings.parse_memory_mb)))
            self.sql = sql = SqlServices(settings, stores)
            opened.callback(sql.tables.close)
            self.backend = backend = RunBackend(settings, stores, access.accounts, opened, serves)
            self.health = Health(stores, backend, settings.lease_seconds)
            questions = _queue_limit(settings, "question", "questions")
            admission = Admission(backend.engine.workflows, access.quotas, questions, self.model_limiter, stores.disk)
            self.runs = opened.enter_context(
                closing(Runs(stores.catalog, backend.engine, backend.dispatcher, admission))
            )
            usage = UsageRecorder(stores.catalog, settings, access.quotas, access.model_traces)
            chain = FallbackChain(self.chat_models, usage, self.model_limiter, settings.llm_deadline)
            base = _Base(settings, stores, models, chain, backend.engine, self.runs, versions)

            self.documents = documents = DocumentServices(base, access, parsers)
            self.search = search = SearchServices(base, access, query_planner, self.health)
            self.reports = reports = ReportServices(base, sql)
            self.agent = agent = AgentServices(base, access, documents, search, sql, reports, own_tools)
            self.questions = QuestionServices(base, access, documents, search, sql, reports, agent)
            self.admin = AdminServices(base, access, documents, self._scheduler)
            self.slack = _slack(base, access, self.questions, self.admin)
            documents.recover()
            opened.callback(self._scheduler.close)
            self.close = opened.pop_all().close

    def load_models(self, *, for_answers: bool) -> None:
        """Loads what a search needs, and with `for_answers` all else that the first question would wait for."""
        writes = for_answers and self.chat_models.can_write
        self.models.load(reader=for_answers and PROFILES[self.settings.profile].reads_answers, checker=writes)
        if for_answers:
            self.chat_models.warm()

    def resume(self, *, as_worker: bool = False) -> None:
        """Starts the work in the background. Where the catalog is shared, what concerns all of it is the workers'."""
        every, is_closed = self._scheduler.every, self._scheduler.closed.is_set
        stores, agent, admin = self.stores, self.agent, self.admin
        is_shared = stores.shared is not None
        stores.disk.hold_ballast()
        every(OFTEN, stores.disk.hold_ballast, at_once=False)
        if not is_shared:
            self.runs.resume()
        if is_shared or self.settings.files_url:
            every(OFTEN / 2, admin.model_settings.refresh, stores.files.tidy)
        # A program may share its catalog with no worker.
        if as_worker or self.backend.jobs is None:
            every(OFTEN, partial(stores.index.optimize, is_closed))
        if as_worker or not is_shared:
            every(OFTEN, agent.approvals.expire, agent.tasks.expire, self.runs.wake)
            every(OFTEN, partial(agent.handoff_dispatcher.sweep, is_closed), at_once=False)
            every(SECONDS_BETWEEN_LOOKS, agent.schedules.runner.run_due, at_once=False)
            every(OFTEN, stores.publisher.sweep, at_once=False)
            every(OFTEN, self.documents.connectors.start_due, at_once=False)
            languages = LanguageUpgrade(stores.catalog, self.models, self.runs, is_closed)
            every(HOURLY, languages.renew_terms)
            every(OFTEN, languages.add_vectors, at_once=False)
            every(HOURLY, self.reports.store.expire, admin.retention.apply, admin.audit.announce_heads)
            every(self.settings.compact_minutes * 60, self.documents.maintenance.compact_if_due, at_once=False)


@dataclass(frozen=True)
class _Base:
    """What most areas are built from."""

    settings: Settings
    stores: Stores
    models: Models
    chain: FallbackChain
    engine: RunEngine
    runs: Runs
    versions: Callable[[], Mapping[str, str]]

    @property
    def catalog(self) -> Catalog:
        return self.stores.catalog

    @property
    def budget(self) -> Budget:
        return Budget(**{each.name: getattr(self.settings, f"agent_{each.name}") for each in fields(Budget)})


class AccessServices:
    """Users, keys, sign-on, collections and quotas."""

    def __init__(self, settings: Settings, stores: Stores, versions: Callable[[], Mapping[str, str]]) -> None:
        catalog = stores.catalog
        admin_key = settings.admin_key.get_secret_value() if settings.admin_key else None
        self.accounts = Accounts(catalog, admin_key, role_from_sign_on=settings.oidc_admin_group is not None)
        self.keys = Keys(catalog, self.accounts, settings.oidc_key_days)
        self.sessions = Sessions(catalog, self.accounts, settings.session_days, admin_key)
        self.instructions = Instructions(catalog)
        self.profiles = Profiles(catalog)
        self.sign_on = SignOn(catalog, self.accounts, settings)
        self.provider: OidcProvider | None = None
        if settings.oidc_issuer:
            from citewell.access import oidc

            self.provider = oidc.OidcProvider(settings)
        self.collections = Collections(catalog)
        self.quotas = Quotas(catalog, settings, stores.redis)
        self.model_traces = ModelTraces(catalog, stores.trace_cipher, settings.model_trace_days, versions)
        self._catalog, self._settings = catalog, settings

    @cached_property
    def scim(self) -> "ScimServer":
        require_extra("scim", "scim2_server", "SCIM")
        from citewell.access.scim import ScimServer

        return ScimServer(self._catalog, self._settings)


class SqlServices:
    """Queries, and the databases that they can reach."""

    def __init__(self, settings: Settings, stores: Stores) -> None:
        self.databases = Databases(stores.catalog, settings.home)
        self.tables = SqlService(stores.catalog, settings.sql_timeout, settings.sql_memory_mb)


class DocumentServices:
    """Uploading, syncing, reading, sharing and reindexing documents."""

    def __init__(self, base: _Base, access: AccessServices, parsers: Workers) -> None:
        catalog, stores, models, runs = base.catalog, base.stores, base.models, base.runs
        files, publisher = stores.files, stores.publisher
        self.parsers, self._publisher = parsers, publisher
        waiting = _queue_limit(base.settings, "ingest", "uploads")
        self.uploads = Uploads(catalog, files, parsers, publisher, access.quotas, waiting)
        self.library = Library(catalog, publisher, runs)
        self.bulk = BulkWorkflow(catalog, self.library)
        self.merger = Merger(catalog, publisher)
        self.adviser = VersionAdviser(catalog, stores.index, models)
        self.collections = CollectionChanges(catalog, publisher)
        self.contents = Contents(catalog, files, parsers)
        self.figures = FigureReader(base.chain, self.contents)
        vision = base.chain.models.get("vision")
        describe, vision_model = (self.figures.describe, vision.name) if vision else (None, "")
        lookalikes = partial(restricted_lookalikes, stores.index)
        self._ingest = IngestWorkflow(
            catalog,
            files,
            stores.folder.scratch,
            stores.disk,
            models,
            parsers,
            publisher,
            lookalikes,
            describe,
            vision_model,
        )
        compactor = Compactor(catalog, files, stores.index, stores.renewal, publisher)
        self.maintenance = IndexMaintenance(catalog, runs, compactor)
        sync = SyncWorkflow(catalog, files, stores.folder.scratch, self.uploads, self.library, runs)
        self.connectors = Connectors(catalog, self.library, runs, sync, files.max_bytes)
        base.engine.register(sync)
        base.engine.register(self._ingest)
        base.engine.register(self.bulk)
        base.engine.register(CompactWorkflow(compactor))
        base.engine.register(ReindexWorkflow(catalog, models, runs, compactor, vision_model))

    def recover(self) -> None:
        """Finishes what a crash cut short."""
        with suppress(DiskFull):  # The scheduler sweeps again.
            self._publisher.sweep()
        self._ingest.sweep()


class SearchServices:
    """Retrieval, with its glossary and traces."""

    def __init__(self, base: _Base, access: AccessServices, planner: QueryPlanner, health: Health) -> None:
        settings, catalog = base.settings, base.catalog
        at_once = max(2, (os.cpu_count() or 1) // 4)
        self.limiter = ConcurrencyLimiter(at_once, _queue_limit(settings, "rerank", "searches"))
        self.reranker = RerankService(base.models, settings.rerank_timeout, self.limiter)
        rerank = RerankStage(self.reranker, PROFILES[settings.profile])
        self.retriever = Retriever(catalog, base.stores.index, base.models, planner, rerank, health.lacking)
        self.evidence = EvidenceFinder(catalog, base.models, self.retriever, settings.context_tokens)
        self.glossary = TenantGlossary(catalog)
        self.traces = Traces(catalog, access.model_traces)


class ReportServices:
    """Making, keeping and delivering reports."""

    def __init__(self, base: _Base, sql: SqlServices) -> None:
        settings, catalog, models = base.settings, base.catalog, base.models
        self.store = ReportStore(catalog, settings.report_days)
        self.templates = Templates(catalog)
        self.destinations = Destinations(catalog)
        self.sender = MessageSender(settings)
        self.workflow = ReportWorkflow(
            catalog,
            base.runs,
            base.chain,
            Outliner(models),
            Summariser(Verifier(models, settings.rerank_timeout)),
            sql.tables,
            self.templates,
            self.store,
            base.budget,
        )
        self.previews = PreviewWorkflow(**vars(self.workflow))
        base.engine.register(self.workflow)
        base.engine.register(self.previews)
        base.engine.register(NoticeWorkflow(catalog, self.sender, Effects(catalog), settings.tool_timeout))


class AgentServices:
    """The tools, the policy that each call passes, the loops that call them, and what the agent is taught."""

    def __init__(
        self,
        base: _Base,
        access: AccessServices,
        documents: DocumentServices,
        search: SearchServices,
        sql: SqlServices,
        reports: ReportServices,
        own_tools: Sequence[Tool],
    ) -> None:
        settings, catalog, models, runs = base.settings, base.catalog, base.models, base.runs
        verifier, seconds = Verifier(models, settings.rerank_timeout), settings.tool_timeout
        # A small window holds only the first of these.
        tools = [
            SearchTool(catalog, search.evidence),
            SqlTool(sql.tables),
            CalculateTool(),
            ReadTool(catalog, search.evidence, documents.figures),
            ConflictTool(catalog),
            VersionsTool(catalog, VersionChanges(catalog, documents.contents)),
            ListDocumentsTool(catalog, search.retriever),
            FindTablesTool(sql.tables, ShortlistRanker(models)),
            ChartTool(),
            PreviewReportTool(verifier, reports.store),
            SendReportTool(catalog, reports.store, reports.sender),
            *own_tools,
        ]
        self.operations = Operations(catalog)
        self.approvals = Approvals(catalog, access.accounts, runs, settings.approval_hours)
        self.connections = Connections(catalog, seconds, self.approvals.expire)
        self.handoff_dispatcher = HandoffDispatcher(catalog, seconds, settings.task_days, runs.wake)
        handoff_tool = partial(HandoffTool, catalog, verifier, self.handoff_dispatcher)
        remote_tools = RemoteTools(catalog, self.connections, handoff_tool, seconds)
        self.gate = gate = PolicyGate(catalog, tools, settings.tool_policy, remote_tools.tools)
        self.handoffs = Handoffs(catalog, runs, gate.forbids)

        self.playbooks = Playbooks(catalog, ShortlistRanker(models), gate.known)
        self.memory = LessonMemory(
            catalog, settings.lesson_days, lambda: {**base.versions(), "prompts": prompts.VERSION}
        )
        self.lessons = Lessons(catalog, runs, self.memory)
        self.preferences = Preferences(catalog)

        executor, caller = ToolExecutor(catalog, gate, self.approvals, Effects(catalog), seconds), ModelCaller(models)
        self.loop = AgentLoop(catalog, caller, executor, verifier, runs.wake)
        drafter = PlanDrafter(TaskPlanner(models), gate, self.approvals, self.playbooks)
        steps = StepExecutor(executor, caller, settings.fresh_seconds)
        self.task_runner = TaskRunner(catalog, drafter, steps, self.loop, settings.task_days, runs.wake)
        self.tasks = TaskControl(catalog, runs)
        self.sends = SendWorkflow(catalog, executor, base.chain, runs, base.budget)
        runner = ScheduleRunner(catalog, access.accounts, runs)
        self.schedules = Schedules(catalog, runs, runner, reports.sender, not gate.forbids(SendReportTool.name))
        base.engine.register(self.sends)
        base.engine.register(HandoffWorkflow(catalog, executor, base.chain, runs, base.budget))
        base.engine.register(ReplayWorkflow(catalog, runs, base.budget.of_a_task()))


class QuestionServices:
    """Starting the runs that answer, following them, and the conversations that they belong to."""

    def __init__(
        self,
        base: _Base,
        access: AccessServices,
        documents: DocumentServices,
        search: SearchServices,
        sql: SqlServices,
        reports: ReportServices,
        agent: AgentServices,
    ) -> None:
        settings, catalog, models, retriever = base.settings, base.catalog, base.models, search.retriever
        self._base = base
        self.runs, self.engine, self.accounts = base.runs, base.engine, access.accounts
        self.starter = RunStarter(base.runs, agent.playbooks, reports.workflow)
        self.conversations = Conversations(catalog, base.runs, documents.library)
        self.transcripts = Transcripts(catalog)
        self.suggestions = Suggestions(catalog)

        selector = SentenceSelector(search.reranker, settings.abstain_below, PROFILES[settings.profile].reads_answers)
        quotes = QuoteFinder(catalog, models, retriever, selector, settings.context_tokens, settings.rerank_timeout)
        changes = VersionChanges(catalog, documents.contents)
        whole_documents = WholeDocuments(catalog, DocumentResolver(catalog, retriever), changes)
        may_query = not agent.gate.forbids(SqlTool.name)
        workflow = partial(
            AnswerWorkflow,
            catalog=catalog,
            chain=base.chain,
            context_builder=ContextBuilder(
                catalog, search.evidence, documents.figures, sql.tables, agent.memory, may_query
            ),
            extractive=ExtractiveAnswerer(catalog, models, quotes, whole_documents, sql.tables, documents.figures),
            memory=agent.memory,
            cache=AnswerCache(Cache(base.stores.redis)),
            models=tuple(str(value) for name, value in settings if name.endswith("_model")),
            model_traces=access.model_traces,
            wake=base.runs.wake,
        )
        base.engine.register(workflow(ANSWER, agent.loop, base.budget))
        base.engine.register(workflow(AGENT, agent.loop, base.budget))
        base.engine.register(workflow(TASK, agent.task_runner, base.budget.of_a_task()))

    def answer_wait(self) -> float:
        """How many seconds a request waits for its answer."""
        return self._base.settings.answer_wait(with_model=self._base.chain.models.can_write)


class AdminServices:
    """The audit log, usage, retention, review lists, offboarding and the choice of chat model."""

    def __init__(self, base: _Base, access: AccessServices, documents: DocumentServices, scheduler: Scheduler) -> None:
        settings, catalog, library = base.settings, base.catalog, documents.library
        self.model_settings = ModelSettings(catalog, settings, base.chain.models, base.models)
        self.usage = UsageReports(catalog, access.quotas)
        self.audit = AuditLog(catalog)
        self.retention = Retention(catalog, library, settings, scheduler.closed)
        self.offboarding = Offboarding(
            catalog, access.accounts, base.runs, library, base.stores.publisher, documents.maintenance
        )
        self.review = ReviewLists(catalog, access.accounts, base.runs, QuestionGrouper(base.models))
        self.overviews = Overviews(catalog, base.chain.models, has_sign_on=access.provider is not None)
        self.ratings = Ratings(catalog)
        self.cases = EvalCases(catalog)


def _slack(
    base: _Base, access: AccessServices, questions: QuestionServices, admin: AdminServices
) -> "SlackEvents | None":
    """The Slack app, if it is set up. Its kind of run is registered anyway, since earlier ones may be stored."""
    events = workspace = None
    if base.settings.slack_bot_token or base.settings.slack_signing_secret:
        require_extra("slack", "slack_bolt", "The Slack app")
        from citewell.slack.events import SlackEvents
        from citewell.slack.workspace import SlackWorkspace

        workspace = SlackWorkspace(base.catalog, base.settings)
        events = SlackEvents(base.catalog, workspace, base.runs, questions.starter, admin.ratings, access.quotas)
    base.engine.register(SlackReplyWorkflow(base.catalog, access.accounts, base.runs, workspace))
    return events


def _queue_limit(settings: Settings, name: str, of: str) -> QueueLimit:
    return QueueLimit(name, of, getattr(settings, f"{name}_queue"), getattr(settings, f"{name}_wait"))


def versions_in_use(settings: Settings, models: Models) -> dict[str, str]:
    """What a model trace says of this process."""
    policy = {name: value for name, value in settings if name.startswith(("agent_", "tool_", "approval_", "abstain_"))}
    local = {name: str(getattr(settings, name)) for name in TASKS}
    return local | {
        "citewell": version("citewell"),
        "index": f"parser {PARSER_VERSION}, analyzer {analyzer.VERSION}, vectors {models.embedding_stamp() or 'none'}",
        "policy": f"{settings.profile}-{digest_of(repr(policy))[:8]}",
    }
