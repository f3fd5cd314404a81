"""Reindexing and compaction, as runs in the background."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from citewell.access.policy import require_operator
from citewell.core.errors import NotFound
from citewell.core.principal import ADMIN, Principal
from citewell.core.records import dump, load
from citewell.core.runs import ACTIVE, Json, Progress
from citewell.ingest.formats import parsed_as_now, parser_stamp
from citewell.ingest.indexing.compaction import Compactor
from citewell.ingest.pipeline.state import IngestTarget
from citewell.ingest.pipeline.workflow import IngestWorkflow, is_foreign, texts_of
from citewell.models import analyzer
from citewell.models.registry import Models
from citewell.runs.service import Runs, new_run
from citewell.runs.step import Step, Workflow
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.builds import BuildRow, Outdated
from citewell.store.queries.installation import MarkKind

# Reindexing and compaction, as runs.

_REBUILT_AT_ONCE = 4


def made_as_now(build: BuildRow, stamps: tuple[str, str, str]) -> bool:
    """By the present parser, and by the stamps' analyzer and embedder, whichever model described its figures."""
    return parsed_as_now(build.parser) and (build.analyzer, build.embedding) == stamps[1:]


class CompactWorkflow(Workflow):
    kind = "compact"
    threads = 1

    def __init__(self, compactor: Compactor) -> None:
        self._compactor = compactor

    def advance(self, step: Step) -> None:
        self._compactor.compact(step.check, thoroughly=not step.run.input.get("routine"))
        with step.finish({}):
            pass


@dataclass(frozen=True)
class _Reindexing:
    after: int = 0
    """The id of the last version that was given a rebuild."""
    under_way: list[str] = field(default_factory=list)
    rebuilt: int = 0
    failed: list[str] = field(default_factory=list)


class ReindexWorkflow(Workflow):
    """Rebuilds each version that another parser, analyzer or embedder made, a few at a time, and then the index.

    With a `vision_model`, also each version whose figures that model has not described.
    """

    kind = "reindex"
    threads = 1

    def __init__(
        self, catalog: Catalog, models: Models, runs: Runs, compactor: Compactor, vision_model: str = ""
    ) -> None:
        self._vision_model = vision_model
        self._catalog = catalog
        self._models = models
        self._runs = runs
        self._compactor = compactor

    def advance(self, step: Step) -> None:
        state = self._await_rebuilds(step, load(_Reindexing, step.run.checkpoint or {}))
        stamps = (parser_stamp(self._vision_model), analyzer.VERSION, self._models.embedding_stamp())
        with self._catalog.read() as tx:
            outdated = tx.builds.outdated(stamps, after=state.after)
            batch = list(islice((found for found in outdated if self._gains(tx, found, stamps)), _REBUILT_AT_ONCE))
        if not batch:
            self._compactor.compact(step.check)
            with step.finish({"rebuilt": state.rebuilt, "failed": state.failed}):
                return
        done = state.rebuilt + len(state.failed)
        with self._catalog.write() as tx:
            queued = []
            for found in batch:
                target = IngestTarget(document_id=found.document_id, version=found.number, rebuild=True)
                queued.append(new_run(tx, replace(ADMIN, tenant=found.tenant), IngestWorkflow.kind, dump(target)).id)
            progress = Progress(stage="rebuilding", done=done, total=done + len(outdated), unit="versions")
            step.save(tx, replace(state, after=batch[-1].version_id, under_way=queued), progress)

    def _gains(self, tx: Transaction, found: Outdated, stamps: tuple[str, str, str]) -> bool:
        """Descriptions by a model that is no longer set are kept, and are no reason to rebuild."""
        live = None if self._vision_model else tx.builds.live(found.version_id)
        return not (live and made_as_now(live, stamps))

    def _await_rebuilds(self, step: Step, state: _Reindexing) -> _Reindexing:
        for run_id in state.under_way:
            self._runs.dispatch(run_id)
        for run_id in state.under_way:
            run = self._runs.join(run_id, step.check)
            if run.status == "succeeded":
                state = replace(state, rebuilt=state.rebuilt + 1)
            elif not run.error or run.error["code"] != "deleted":
                cause = run.error["detail"] if run.error else f"The run was {run.status}."
                state = replace(state, failed=[*state.failed, f"{run.input['document_id']}: {cause}"])
        return state


class IndexMaintenance:
    """Starts these runs: on request, and for compaction also some time after a deletion."""

    def __init__(self, catalog: Catalog, runs: Runs, compactor: Compactor) -> None:
        self._catalog = catalog
        self._runs = runs
        self._compactor = compactor

    def start(self, principal: Principal, kind: str) -> str:
        """A new run of this kind, or the reindexing that is under way."""
        require_operator(principal)
        return self._start(principal, kind, {}, unless=ACTIVE if kind == ReindexWorkflow.kind else ())

    def compact_if_due(self) -> None:
        if self._compactor.is_due():
            self._start(ADMIN, CompactWorkflow.kind, {"routine": True}, unless=("queued",))

    def _start(self, principal: Principal, kind: str, given: Json, unless: Collection[str]) -> str:
        with self._catalog.write() as tx:
            alike = (tx.runs.get(run_id) for run_id, its_kind in tx.runs.active() if its_kind == kind)
            run = next((each for each in alike if each and each.status in unless), None)
            run_id = (run or new_run(tx, principal, kind, given)).id
        self._runs.dispatch(run_id)
        return run_id


# Builds whose text is not English, and that lack the terms or vectors for it, are made again in the background.
#
# They come from a release that had neither, or were made while the multilingual embedder was not to be had.

_SURVEY = "languages"
_AT_ONCE = 2


class _Closed(Exception):
    pass


@dataclass(frozen=True)
class LanguageUpgrade:
    catalog: Catalog
    models: Models
    runs: Runs
    is_closed: Callable[[], bool]

    def renew_terms(self) -> None:
        """A data folder is surveyed once. Its English builds are left as they are."""
        with suppress(_Closed):
            with self.catalog.read() as tx:
                builds = None if _SURVEY in tx.marks.of("surveyed") else tx.builds.live_chunk_counts()
            if builds is not None:
                behind = [build for build in builds if self._predates_its_language(build)]
                with self.catalog.write() as tx:
                    for build in () if _SURVEY in tx.marks.of("surveyed") else behind:
                        tx.marks.add("terms", str(build))
                    tx.marks.add("surveyed", _SURVEY)
            self._rebuild("terms")

    def add_vectors(self) -> None:
        """Has the multilingual embedder fetched if a build waits for it, and goes on once that is there."""
        with self.catalog.read() as tx:
            is_wanted = any(tx.builds.get(int(mark)) for mark in tx.marks.of("vectors"))
        if is_wanted and self.models.prepare_multilingual():
            with suppress(_Closed):
                self._rebuild("vectors")

    def _predates_its_language(self, build_id: int) -> bool:
        self._check()
        with self.catalog.read() as tx:
            texts = list(texts_of(tx, build_id))
        return any(map(analyzer.has_script_of_its_own, texts)) or is_foreign(texts)

    def _rebuild(self, kind: MarkKind) -> None:
        """A few at a time, so that uploads do not queue behind them."""
        under_way: list[str] = []
        for run_id in self._queued(kind):
            self.runs.dispatch(run_id)
            under_way.append(run_id)
            if len(under_way) == _AT_ONCE:
                with suppress(NotFound):
                    self.runs.join(under_way.pop(0), self._check)

    def _queued(self, kind: MarkKind) -> Iterator[str]:
        with self.catalog.read() as tx:
            marked = tx.marks.of(kind)
        for mark in marked:
            self._check()
            with self.catalog.write() as tx:
                build = tx.builds.get(int(mark))
                # Another process has taken it, or its own run has not ended.
                if not tx.marks.has(kind, mark) or (build and not build.live):
                    continue
                tx.marks.clear(kind, mark)
                if build is None or build.quick:
                    continue
                found = tx.builds.version_of(build)
                target = IngestTarget(document_id=found.document_id, version=found.number, rebuild=True)
                run = new_run(tx, replace(ADMIN, tenant=found.tenant), IngestWorkflow.kind, dump(target))
            yield run.id

    def _check(self) -> None:
        if self.is_closed():
            raise _Closed
