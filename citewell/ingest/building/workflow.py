"""An upload as a run: a quick build goes live first, and the full build then takes its place."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar, cast

from citewell.access.policy import may_change
from citewell.core.errors import InvalidInput, Problem, StateConflict
from citewell.core.principal import Principal
from citewell.core.records import dump, load
from citewell.core.runs import Progress
from citewell.ingest.building import describing, figures, jobs
from citewell.ingest.building.describing import Describe, Tally
from citewell.ingest.formats import FORMATS, PARSER_VERSION, naming, no_text, parsed_as_now, parser_stamp
from citewell.ingest.indexing.publishing import Publisher
from citewell.models import analyzer
from citewell.models.registry import Models
from citewell.processes.workers import AT_ONCE, Workers
from citewell.runs.step import Step, Workflow
from citewell.store.catalog import Catalog, Transaction
from citewell.store.files import FileStore
from citewell.store.queries.builds import BuildRow, Content
from citewell.store.queries.runs import RunRow
from citewell.store.queries.versions import VersionRow

T = TypeVar("T")

_PAGES_A_CHILD = 80
_BYTES_A_STEP = 2_000_000
_EMBEDDED_A_STEP = 32
_INDEXED_A_STEP = 1_000


@dataclass(frozen=True, kw_only=True)
class Target:
    """An ingest run's input."""

    document_id: str
    version: int
    rebuild: bool = False
    """Whether the version has a full build already, which stays live unless this run succeeds."""


@dataclass(frozen=True, kw_only=True)
class _State:
    stage: Literal[
        "read", "prepare", "figures", "describe", "merge", "blocks", "rows", "chunks", "embed", "index", "switch"
    ] = "read"
    quick: bool
    stamps: tuple[str, str, str]
    """The parser, analyzer and embedder that the build is being made with."""
    parser: str = PARSER_VERSION
    """The build's stamp, which names the vision model only once that has described every figure."""
    prepared: jobs.Prepared | None = None
    figures: Tally = field(default_factory=Tally)
    build_id: int = 0
    done: int = 0
    offset: int = 0

    def enter(self, stage: str, **changes: object) -> "_State":
        return replace(self, stage=stage, done=0, offset=0, **changes)  # type: ignore[arg-type]

    def towards_full_build(self) -> "_State":
        """What follows preparing, or a quick build that was made from the same blocks."""
        if self.has_figures_to_describe:
            return self.enter("figures", quick=False)
        return self.enter("blocks", quick=False, parser=self.stamps[0])

    @property
    def has_figures_to_describe(self) -> bool:
        return self.stamps[0] != PARSER_VERSION and bool(self.prepared and self.prepared.may_have_figures)

    @property
    def total(self) -> int:
        return self.prepared.chunks if self.prepared else 0


class IngestWorkflow(Workflow):
    kind = "ingest"
    threads = 2
    queue = "ingest"

    def __init__(
        self,
        catalog: Catalog,
        files: FileStore,
        scratch: Path,
        models: Models,
        workers: Workers,
        publisher: Publisher,
        describe: Describe | None = None,
        vision_model: str = "",
    ) -> None:
        """`vision_model` names the model behind `describe`, in builds' stamps."""
        self._describe = describe
        self._vision_model = (vision_model or "default") if describe else ""
        self._catalog = catalog
        self._files = files
        self._scratch = scratch
        self._models = models
        self._workers = workers
        self._publisher = publisher

    def advance(self, step: Step) -> None:
        target = load(Target, step.run.input)
        with self._catalog.read() as tx:
            version = _version(tx, target)
            live = tx.builds.live(version.id)
        stamps = (parser_stamp(self._vision_model), analyzer.VERSION, self._models.embedding_stamp())
        state = load(_State, step.run.checkpoint) if step.run.checkpoint else None
        lost = state and state.stage not in ("embed", "index", "switch") and not self._folder(step).exists()
        if state is None or state.stamps != stamps or lost:
            state = _State(quick=live is None, stamps=stamps)
            if target.rebuild and live and parsed_as_now(live.parser):
                return self._chunk_again(step, state, live)
        if state.stage == "read" and not FORMATS[version.format].paged:
            state = state.enter("prepare")
        stages = {
            "read": self._read,
            "prepare": self._prepare,
            "figures": self._pick_figures,
            "describe": self._describe_figure,
            "merge": self._merge_descriptions,
            "blocks": self._store,
            "rows": self._store,
            "chunks": self._store,
            "embed": self._embed,
            "index": self._index,
            "switch": self._switch,
        }
        return stages[state.stage](step, state, version)

    def _read(self, step: Step, state: _State, version: VersionRow) -> None:
        kind, path = FORMATS[version.format], self._files.path(version.working_sha256)
        read = partial(jobs.read_pages, kind, path, self._folder(step))
        pages = self._in_child(step, version, partial(jobs.page_count, kind, path)) if state.quick else 0
        if pages - state.done > _PAGES_A_CHILD:
            done = self._read_shared(step, version, read, range(state.done + 1, pages + 1, _PAGES_A_CHILD)[:AT_ONCE])
        else:
            done, pages = self._in_child(step, version, partial(read, state.done + 1, not state.quick))
        following = replace(state, done=done) if done < pages else state.enter("prepare")
        stage = "reading" if state.quick else "analysing"
        with step.commit(following, Progress(stage=stage, done=done, total=pages, unit="pages")):
            pass

    def _read_shared(self, step: Step, version: VersionRow, read: Callable[..., tuple[int, int]], firsts: range) -> int:
        """Reads stretches of pages quickly, a child each. Gives the last page before any gap."""
        with ThreadPoolExecutor(len(firsts)) as pool:
            stretches = [partial(read, first, False, _PAGES_A_CHILD) for first in firsts]
            lasts: list[int] = [last for last, _ in pool.map(partial(self._in_child, step, version), stretches)]
        return next((last for last, first in zip(lasts, firsts[1:], strict=False) if last + 1 < first), lasts[-1])

    def _prepare(self, step: Step, state: _State, version: VersionRow) -> None:
        kind, path = FORMATS[version.format], self._files.path(version.working_sha256)
        # A paged file is chunked again for its full build, so its quick chunks need not fit the embedder.
        embedder = None if state.quick and kind.paged else self._models.embedding_files()
        job = partial(jobs.prepare, kind, path, self._folder(step), version.filename, embedder)
        prepared = self._in_child(step, version, job)
        state = replace(state, prepared=prepared)
        # A quick build is worth making only if there is something in it, and something slow still to come.
        slow = kind.paged or state.has_figures_to_describe or (state.stamps[2] and prepared.chunks > _EMBEDDED_A_STEP)
        following = state.enter("blocks") if state.quick and slow else state.towards_full_build()
        if not prepared.chunks and following.stage != "figures":
            if not following.quick:
                raise no_text(version.filename, prepared.warnings)
            following = state.enter("read", quick=False)
        with step.commit(following, _progress("storing", following)):
            pass

    def _chunk_again(self, step: Step, state: _State, live: BuildRow) -> None:
        """Prepares a build from the blocks in the catalog, without parsing the file again."""
        folder = self._folder(step)
        with self._catalog.read() as tx:
            jobs.write_lines(folder / "blocks", tx.builds.blocks(live.id))
            jobs.write_lines(folder / "rows", tx.builds.data_rows(live.id))
            kept = vars(live) | {"abbreviations": tx.vocabulary.abbreviations(live.id)}
        count = self._workers.run(partial(jobs.chunk, folder, live.title, self._models.embedding_files()), step.check)
        prepared = load(jobs.Prepared, kept | {"chunks": count})
        described = not self._vision_model or live.parser == state.stamps[0]
        following = state.enter("blocks" if described else "figures", prepared=prepared, parser=live.parser)
        with step.commit(following, _progress("storing", following)):
            pass

    def _pick_figures(self, step: Step, state: _State, version: VersionRow) -> None:
        assert state.prepared
        kind, path, folder = FORMATS[version.format], self._files.path(version.working_sha256), self._folder(step)
        job = partial(figures.pick, kind, path, folder, state.prepared, self._vision_model)
        try:
            within_limit = self._workers.run(job, step.check)
        except InvalidInput as error:
            # The text has been read, and is worth having without the figures.
            return _commit_tally(step, state, Tally(cause=f"They could not be drawn. {error}"))
        with self._catalog.read() as tx:
            describing.recall(tx, version, folder)
        return _commit_tally(step, state, Tally(total=len(figures.listed(folder)), within_limit=within_limit))

    def _describe_figure(self, step: Step, state: _State, version: VersionRow) -> None:
        assert self._describe
        folder, tenant = self._folder(step), step.run.tenant
        _commit_tally(step, state, describing.describe_next(self._describe, state.figures, folder, tenant, step.check))

    def _merge_descriptions(self, step: Step, state: _State, version: VersionRow) -> None:
        assert state.prepared
        kept = (warning for warning in state.prepared.warnings if warning.code != describing.WARNING)
        prepared = replace(state.prepared, warnings=(*state.figures.warnings(), *kept))
        if state.figures.total:
            job = partial(figures.merge, self._folder(step), prepared, self._models.embedding_files())
            prepared = self._in_child(step, version, job)
        elif not prepared.chunks:
            raise no_text(version.filename, prepared.warnings)
        parser = PARSER_VERSION if state.figures.cause else state.stamps[0]
        following = state.enter("blocks", prepared=prepared, parser=parser)
        with step.commit(following, _progress("storing", following)):
            pass

    def _store(self, step: Step, state: _State, version: VersionRow) -> None:
        content = cast(Content, state.stage)
        with (self._folder(step) / content).open("rb") as file:
            file.seek(state.offset)
            lines = [line.decode().rstrip("\n") for line in file.readlines(_BYTES_A_STEP)]
            following = replace(state, done=state.done + len(lines), offset=file.tell())
            if not file.peek():
                following = state.enter(_after(state))
        with self._catalog.write() as tx:
            _version(tx, load(Target, step.run.input))
            starts = content == "blocks" and not state.done
            build_id = _new_build(tx, state, version) if starts else state.build_id
            tx.builds.add(content, build_id, state.done, lines)
            stored = replace(state, done=state.done + len(lines) if content == "chunks" else 0)
            step.save(tx, replace(following, build_id=build_id), _progress("storing", stored))

    def _embed(self, step: Step, state: _State, version: VersionRow) -> None:
        """Text that the same model has embedded before, in any of the tenant's builds, keeps that vector.

        Text in a script that the model does not read gets none: it would be noise, and slow to make.
        """
        files = self._models.embedding_files()
        with self._catalog.read() as tx:
            rows = tx.builds.chunks(state.build_id, state.done, _EMBEDDED_A_STEP)
            rows = [row for row in rows if files and files.reads(row.chunk.searched)]
            digests = [_digest(step.run.tenant, state.stamps[2], row.chunk.searched) for row in rows]
            vectors = tx.builds.known_vectors(digests)
        new = {digest: row.chunk.searched for digest, row in zip(digests, rows, strict=True) if digest not in vectors}
        if new and (embedder := self._models.embedder()):
            vectors |= zip(new, embedder.passages(list(new.values())), strict=True)
        state = replace(state, done=state.done + _EMBEDDED_A_STEP)
        with step.commit(
            state if state.done < state.total else state.enter("index"), _progress("embedding", state)
        ) as tx:
            tx.builds.set_vectors((row.id, digest, vectors[digest]) for digest, row in zip(digests, rows, strict=True))

    def _index(self, step: Step, state: _State, version: VersionRow) -> None:
        with self._catalog.read() as tx:
            build, rows = tx.builds.get(state.build_id), tx.builds.chunks(state.build_id, state.done, _INDEXED_A_STEP)
        if build:
            self._publisher.stage(version.document_id, build, rows)
        state = replace(state, done=state.done + _INDEXED_A_STEP)
        with step.commit(state if state.done < state.total else state.enter("switch"), _progress("indexing", state)):
            pass

    def _switch(self, step: Step, state: _State, version: VersionRow) -> None:
        target = load(Target, step.run.input)
        if state.quick:
            following = (
                state.enter("read", quick=False) if FORMATS[version.format].paged else state.towards_full_build()
            )
            commit = step.commit(following, _progress("searchable", replace(state, done=state.total)))
        else:
            commit = step.finish({"document_id": target.document_id, "version": target.version})
        with self._publisher.changing(target.document_id), commit as tx:
            version = _version(tx, target)
            if not tx.builds.go_live(state.build_id):
                raise StateConflict("A later build took this one's place.", "Nothing needs doing.", "build_superseded")
            tx.versions.save(replace(version, status="searchable" if state.quick else "ready", error=None))

    @contextmanager
    def stopping(self, catalog: Catalog, run: RunRow, error: Problem | None) -> Iterator[Transaction]:
        """Takes back all that the run has built, so that the version before it is in force again."""
        target = load(Target, run.input)
        with self._publisher.changing(target.document_id, dates=not target.rebuild), catalog.write() as tx:
            yield tx
            version = tx.versions.get(target.document_id, target.version)
            if version and target.rebuild:
                tx.builds.discard(version.id, keep_live=True)
            elif version and version.run_id == run.id:
                tx.builds.discard(version.id)
                tx.versions.save(replace(version, status="failed" if error else "cancelled", error=dump(error)))

    def forget(self, run_id: str) -> None:
        shutil.rmtree(self._scratch / run_id, ignore_errors=True)

    def sweep(self) -> None:
        """Removes the scratch folders of runs that ended just before a crash."""
        with self._catalog.read() as tx:
            active = {run_id for run_id, _ in tx.runs.active()}
        for folder in self._scratch.glob("*"):
            if folder.name not in active:
                self.forget(folder.name)

    def shows(self, tx: Transaction, run: RunRow, principal: Principal) -> bool:
        document = tx.documents.get(run.input["document_id"])
        return super().shows(tx, run, principal) or (document is not None and may_change(principal, document))

    def _folder(self, step: Step) -> Path:
        return self._scratch / step.run.id

    def _in_child(self, step: Step, version: VersionRow, job: Callable[[], T]) -> T:
        with naming(version.filename):
            return self._workers.run(job, step.check)


def _version(tx: Transaction, target: Target) -> VersionRow:
    version = tx.versions.get(target.document_id, target.version)
    if version is None:
        raise deleted_meanwhile()
    return version


def deleted_meanwhile() -> StateConflict:
    return StateConflict("The document or version was deleted.", "Upload it again if it is wanted.", "deleted")


def _after(state: _State) -> str:
    """The stage that follows one of storing."""
    if state.stage == "chunks":
        return "embed" if state.stamps[2] and not state.quick else "index"
    return "rows" if state.stage == "blocks" and state.prepared and state.prepared.tables else "chunks"


def _new_build(tx: Transaction, state: _State, version: VersionRow) -> int:
    assert state.prepared
    build = BuildRow(
        version_id=version.id,
        quick=state.quick,
        parser=state.parser,
        analyzer=state.stamps[1],
        embedding="" if state.quick else state.stamps[2],
        title=state.prepared.title,
        pages=state.prepared.pages,
        warnings=[dump(warning) for warning in state.prepared.warnings],
        tables=[dump(table) for table in state.prepared.tables],
        card=dump(state.prepared.card),
    )
    build_id = tx.builds.stage(build)
    tx.vocabulary.add(build_id, state.prepared.card, state.prepared.abbreviations)
    return build_id


def _commit_tally(step: Step, state: _State, tally: Tally) -> None:
    following = state.enter("describe" if tally.done < tally.total else "merge", figures=tally)
    with step.commit(following, Progress(stage="describing", done=tally.done, total=tally.total, unit="figures")):
        pass


def _progress(stage: str, state: _State) -> Progress:
    return Progress(stage=stage, done=min(state.done, state.total), total=state.total, unit="chunks")


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]
