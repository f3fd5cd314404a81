"""Builds Citewell's parts from the settings and registers each kind of run. This is the only wiring."""

from contextlib import ExitStack

from citewell.access.accounts import Accounts
from citewell.access.collections import Collections
from citewell.agent.answering import AnswerWorkflow
from citewell.agent.briefing import Briefer
from citewell.agent.changes import Changes
from citewell.agent.conversations import Conversations
from citewell.agent.figures import Figures
from citewell.agent.gathering import Gatherer
from citewell.agent.ladder import Ladder
from citewell.agent.naming import Naming
from citewell.agent.oversight import Oversight
from citewell.agent.quoting import Quoter
from citewell.agent.replying import Replier
from citewell.agent.routing import Router
from citewell.agent.understanding import Interpreter
from citewell.agent.writing import Writer
from citewell.context.checking import Checker
from citewell.context.disputes import Disputes
from citewell.core.settings import Settings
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

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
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
        writes = for_answers and bool(self._ladder.rungs("strong"))
        self.models.load(reader=for_answers and PROFILES[self.settings.profile].reads_answers, checker=writes)
        if for_answers:
            self.chat_models.warm()

    def resume(self) -> None:
        self.runs.resume()
        self.upkeep.schedule()

    def _open_stores(self, opened: ExitStack) -> None:
        self.folder = DataFolder(self.settings.home)
        self.folder.acquire()
        opened.callback(self.folder.release)
        self.catalog = Catalog(self.folder.catalog)
        opened.callback(self.catalog.close)
        self.catalog.migrate()
        self.files = FileStore(self.folder.files, self.settings.max_file_mb * 1_000_000)
        self.shards = Shards(self.folder.index)
        self.index = open_index(self.catalog, self.shards)
        opened.callback(self.index.close)

    def _connect(self, opened: ExitStack) -> None:
        settings, catalog, files, models = self.settings, self.catalog, self.files, self.models
        self.accounts = Accounts(catalog, settings.admin_key.get_secret_value() if settings.admin_key else None)
        self.collections = Collections(catalog)
        self.workers = Workers(settings.parse_timeout, settings.parse_memory_mb)
        opened.callback(self.workers.close)
        self.tables = Tables(catalog, settings.sql_timeout, settings.sql_memory_mb)
        opened.callback(self.tables.close)
        self.databases = Databases(catalog, self.folder.path)
        self.engine = Engine(catalog, self.accounts)
        self.runs = Runs(catalog, self.engine)
        opened.callback(self.runs.close)

        publisher = Publisher(catalog, self.index, files)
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
        publisher.sweep()
        ingest.sweep()

    def _connect_answers(self, figures: Figures) -> None:
        settings, catalog, models = self.settings, self.catalog, self.models
        judge, effort = Judge(models, settings.rerank_timeout), PROFILES[settings.profile]
        self.retriever = Retriever(catalog, self.index, models, self._planner, Reranking(judge, effort))
        self.glossary = OwnGlossary(catalog)
        self.traces = Traces(catalog)
        self.conversations = Conversations(catalog, self.runs)
        self.oversight = Oversight(catalog)
        quoter = Quoter(judge, settings.abstain_below, effort.reads_answers)
        briefer = Briefer(
            catalog,
            models,
            Interpreter(models),
            Naming(catalog, self.retriever),
            Changes(catalog, self.contents),
            Gatherer(catalog, models, self.retriever, quoter, Disputes(judge), settings.context_tokens),
            figures,
            Router(self.chat_models),
        )
        replier = Replier(catalog, Writer(models, Checker(models, settings.rerank_timeout), catalog, self._planner))
        local_models = tuple(str(value) for name, value in settings if name.endswith("_model"))
        self.engine.register(AnswerWorkflow(catalog, self._ladder, briefer, replier, local_models))
