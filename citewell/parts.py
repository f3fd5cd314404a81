"""Builds Citewell's parts from the settings and registers each kind of run. This is the only wiring."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import fields

from citewell.access.accounts import Accounts
from citewell.access.collections import Collections
from citewell.access.sessions import Sessions
from citewell.agent.answering import AgentWorkflow, AnswerWorkflow
from citewell.agent.briefing import Briefer
from citewell.agent.changes import Changes
from citewell.agent.connecting import Connector
from citewell.agent.conversations import Conversations
from citewell.agent.delivery.courier import Courier
from citewell.agent.delivery.destinations import Destinations
from citewell.agent.delivery.notifying import NoticeWorkflow
from citewell.agent.feedback import Cases, Ratings
from citewell.agent.figures import Figures
from citewell.agent.gathering import Gatherer
from citewell.agent.ladder import Ladder
from citewell.agent.loop.acting import Actor
from citewell.agent.loop.approvals import Approvals
from citewell.agent.loop.concluding import Concluder
from citewell.agent.loop.effects import Effects
from citewell.agent.loop.gate import Gate
from citewell.agent.loop.looping import Loop
from citewell.agent.loop.records import Records
from citewell.agent.loop.sending import SendWorkflow
from citewell.agent.loop.thinking import Thinker
from citewell.agent.naming import Naming
from citewell.agent.oversight import Oversight
from citewell.agent.quoting import Quoter
from citewell.agent.replying import Replier
from citewell.agent.reports.making import ReportWorkflow
from citewell.agent.reports.outlining import Outliner
from citewell.agent.reports.shelving import Reports
from citewell.agent.reports.templates import Templates
from citewell.agent.resuming import Transcripts
from citewell.agent.routing import Router
from citewell.agent.suggesting import Suggestions
from citewell.agent.tooling import Tooling
from citewell.agent.tools.calculate import Calculate
from citewell.agent.tools.chart import MakeChart
from citewell.agent.tools.own import imported_tools
from citewell.agent.tools.preview import PreviewReport
from citewell.agent.tools.read import Read
from citewell.agent.tools.search import Search
from citewell.agent.tools.send import SendReport
from citewell.agent.tools.sql import Sql
from citewell.agent.tools.tables import FindTables
from citewell.agent.tools.versions import Versions
from citewell.agent.understanding import Interpreter
from citewell.agent.writing import Writer
from citewell.context.checking import Checker
from citewell.context.disputes import Disputes
from citewell.core.runs import Budget
from citewell.core.settings import Settings
from citewell.core.tools import Tool
from citewell.ingest.compaction import Compactor
from citewell.ingest.contents import Contents
from citewell.ingest.library import Library
from citewell.ingest.points import open_index
from citewell.ingest.publishing import Publisher
from citewell.ingest.upkeep import CompactWorkflow, ReindexWorkflow, Upkeep
from citewell.ingest.uploads import Uploads
from citewell.ingest.workers import Workers
from citewell.ingest.workflow import IngestWorkflow
from citewell.models.chat import ChatModels
from citewell.models.registry import Models
from citewell.retrieval.effort import PROFILES
from citewell.retrieval.glossary import built_in
from citewell.retrieval.judge import Judge
from citewell.retrieval.own_glossary import OwnGlossary
from citewell.retrieval.planning import Planner
from citewell.retrieval.reranking import Reranking
from citewell.retrieval.retriever import Retriever
from citewell.retrieval.traces import Traces
from citewell.runs.chores import Chores
from citewell.runs.engine import Engine
from citewell.runs.service import Runs
from citewell.sql.databases import Databases
from citewell.sql.tables import Tables
from citewell.store.catalog import Catalog
from citewell.store.files import FileStore
from citewell.store.folder import DataFolder
from citewell.store.shards import Shards


class Parts:
    """An open data folder. Opening finishes what a crash cut short; `resume` then takes up unfinished runs."""

    def __init__(self, settings: Settings, tools: Sequence[Tool] = ()) -> None:
        self.settings = settings
        self._own_tools = [*tools, *imported_tools(settings.own_tools)]
        self.models = Models(settings)
        self.chat_models = ChatModels(settings)
        self._planner = Planner(built_in(settings.glossaries))
        with ExitStack() as opened:
            opened.callback(self.chat_models.close)
            self._open_stores(opened)
            self._connect(opened)
            self.close = opened.pop_all().close

    def load_models(self, *, for_answers: bool) -> None:
        """Loads what a search needs, and with `for_answers` all else that the first question would wait for."""
        writes = for_answers and self.chat_models.can_write
        self.models.load(reader=for_answers and PROFILES[self.settings.profile].reads_answers, checker=writes)
        if for_answers:
            self.chat_models.warm()

    def resume(self) -> None:
        self.runs.resume()
        self.upkeep.schedule()
        self._chores.start()

    def _open_stores(self, opened: ExitStack) -> None:
        self.folder = DataFolder(self.settings.home)
        self.folder.acquire()
        opened.callback(self.folder.release)
        self.folder.require_whole()
        self.catalog = Catalog(self.folder.catalog)
        opened.callback(self.catalog.close)
        self.catalog.migrate()
        self.files = FileStore(self.folder.files, self.settings.max_file_mb * 1_000_000)
        self.shards = Shards(self.folder.index)
        self.index = open_index(self.catalog, self.shards)
        opened.callback(self.index.close)

    def _connect(self, opened: ExitStack) -> None:
        settings, catalog, files, models = self.settings, self.catalog, self.files, self.models
        admin_key = settings.admin_key.get_secret_value() if settings.admin_key else None
        self.accounts = Accounts(catalog, admin_key)
        self.sessions = Sessions(catalog, self.accounts, settings.session_days, admin_key)
        self.connector = Connector(catalog, settings, self.chat_models, models)
        self.collections = Collections(catalog)
        self.workers = Workers(settings.parse_timeout, settings.parse_memory_mb)
        opened.callback(self.workers.close)
        self.tables = Tables(catalog, settings.sql_timeout, settings.sql_memory_mb)
        opened.callback(self.tables.close)
        self.databases = Databases(catalog, self.folder.path)
        self.engine = Engine(catalog, self.accounts)
        self.runs = Runs(catalog, self.engine)
        opened.callback(self.runs.close)

        self.publisher = publisher = Publisher(catalog, self.index, files)
        self.uploads = Uploads(catalog, files, self.workers, publisher)
        self.library = Library(catalog, publisher, self.runs)
        self.contents = Contents(catalog, files, self.workers)
        self._ladder = Ladder(catalog, self.chat_models, settings)
        figures, vision = Figures(self._ladder, self.contents), self.chat_models.get("vision")
        describe, seer = (figures.describe, vision.name) if vision else (None, "")
        ingest = IngestWorkflow(catalog, files, self.folder.scratch, models, self.workers, publisher, describe, seer)
        self.engine.register(ingest)

        compactor = Compactor(catalog, files, self.index, self.shards, publisher)
        self.engine.register(CompactWorkflow(compactor))
        self.engine.register(ReindexWorkflow(catalog, models, self.runs, compactor, seer))
        self.upkeep = Upkeep(catalog, self.runs, compactor, settings.compact_minutes)
        opened.callback(self.upkeep.close)

        self._connect_answers(figures)
        self._chores = Chores(
            catalog, settings.event_days, [self.approvals.expire, self.runs.wake], [self.reports.expire]
        )
        opened.callback(self._chores.close)
        publisher.sweep()
        ingest.sweep()

    def _connect_answers(self, figures: Figures) -> None:
        settings, catalog, models = self.settings, self.catalog, self.models
        judge, effort = Judge(models, settings.rerank_timeout), PROFILES[settings.profile]
        self.retriever = Retriever(catalog, self.index, models, self._planner, Reranking(judge, effort))
        self.glossary = OwnGlossary(catalog)
        self.traces = Traces(catalog)
        self.conversations = Conversations(catalog, self.runs)
        self.transcripts = Transcripts(catalog)
        self.oversight = Oversight(catalog)
        self.ratings, self.cases, self.suggestions = Ratings(catalog), Cases(catalog), Suggestions(catalog)
        quoter, disputes = Quoter(judge, settings.abstain_below, effort.reads_answers), Disputes(judge)
        gatherer = Gatherer(catalog, models, self.retriever, quoter, disputes, settings.context_tokens)
        writer = Writer(models, Checker(models, settings.rerank_timeout), catalog, self._planner)
        changes, naming, router = (
            Changes(catalog, self.contents),
            Naming(catalog, self.retriever),
            Router(self.chat_models),
        )
        budget = Budget(**{each.name: getattr(settings, f"agent_{each.name}") for each in fields(Budget)})
        self.reports = Reports(catalog, settings.report_days)
        reading = [
            Search(gatherer),
            Read(catalog, figures),
            Versions(catalog, changes),
            Sql(self.tables),
            FindTables(self.tables),
        ]
        actor = self._connect_tools([*reading, Calculate(), MakeChart(), PreviewReport(writer, self.reports)], budget)
        tooling = Tooling(catalog, self.tables, may_query=not actor.gate.forbids(Sql.name))
        briefer = Briefer(catalog, models, Interpreter(models), naming, changes, gatherer, figures, router, tooling)
        loop = Loop(catalog, Thinker(models), actor, Concluder(catalog, writer, disputes), self.runs.wake)
        local_models = tuple(str(value) for name, value in settings if name.endswith("_model"))
        for kind in (AnswerWorkflow, AgentWorkflow):
            self.engine.register(
                kind(
                    catalog, self._ladder, briefer, Replier(catalog, writer), loop, budget, local_models, self.runs.wake
                )
            )
        self.templates = Templates(catalog)
        self.reporting = ReportWorkflow(
            catalog, self.runs, self._ladder, Outliner(models), self.tables, self.templates, self.reports, budget
        )
        self.engine.register(self.reporting)

    def _connect_tools(self, tools: Sequence[Tool], budget: Budget) -> Actor:
        settings, catalog = self.settings, self.catalog
        self.courier = courier = Courier(settings)
        effects = Effects(catalog)
        self.destinations = Destinations(catalog)
        self.records = Records(catalog)
        self.approvals = Approvals(catalog, self.accounts, self.runs, settings.approval_hours)
        gate = Gate(
            catalog, [*tools, SendReport(catalog, self.reports, courier), *self._own_tools], settings.tool_policy
        )
        actor = Actor(catalog, gate, self.approvals, effects, settings.tool_timeout)
        self.sending = SendWorkflow(catalog, actor, self._ladder, self.runs, budget)
        self.engine.register(self.sending)
        self.engine.register(NoticeWorkflow(catalog, courier, effects, settings.tool_timeout))
        return actor
