"""An upload as a run: a quick build goes live first, and the full build then takes its place."""

import hashlib
import math
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from citewell.access.policy import may_change
from citewell.core.errors import InvalidInput, Problem, StateConflict
from citewell.core.principal import Principal
from citewell.core.records import dump, load
from citewell.core.runs import Progress
from citewell.ingest.default_readers import Lookalikes, limited_readers, release_readers
from citewell.ingest.formats import FORMATS, PARSER_VERSION, naming, no_text, parsed_as_now, parser_stamp
from citewell.ingest.indexing.publisher import Publisher
from citewell.ingest.pipeline import figure_descriptions, figures, jobs
from citewell.ingest.pipeline.embedded_text import LONG_DOCUMENT, condensed
from citewell.ingest.pipeline.figure_descriptions import Describe, FigureCounts
from citewell.ingest.pipeline.state import EMBEDDED_A_STEP, IngestState, IngestTarget, progress, version_of
from citewell.language.language import ENGLISH, language_of_passage
from citewell.models import analyzer
from citewell.models.embedder import Embedder
from citewell.models.registry import Models
from citewell.models.runtime import Matrix
from citewell.processes.workers import AT_ONCE, Workers
from citewell.runs.step import Step, Workflow
from citewell.store.catalog import Catalog, Transaction
from citewell.store.disk import Disk
from citewell.store.files import FileStore
from citewell.store.queries.builds import BuildRow, ChunkRow, Content
from citewell.store.queries.runs import RunRow
from citewell.store.queries.versions import VersionRow

# The first stages of an ingest run: from a file to blocks, rows and chunks in the run's scratch folder.

T = TypeVar("T")

_FEWEST_PAGES_A_CHILD, _MOST_PAGES_A_CHILD = 20, 120
"""Of a quick reading that children share. Fewer do not repay a second child, and more may not fit in one batch."""


@dataclass(frozen=True)
class ParseStages:
    catalog: Catalog
    files: FileStore
    scratch: Path
    models: Models
    workers: Workers
    describe: Describe | None
    vision_model: str

    def read(self, step: Step, state: IngestState, version: VersionRow) -> None:
        kind, path = FORMATS[version.format], self.files.path(version.working_sha256)
        read = partial(jobs.read_pages, kind, path, self._folder(step))
        pages = self._in_child(step, version, partial(jobs.page_count, kind, path)) if state.quick else 0
        share = min(math.ceil((pages - state.done) / AT_ONCE), _MOST_PAGES_A_CHILD)
        if share >= _FEWEST_PAGES_A_CHILD and self._is_only_upload():
            done = self._read_shared(step, version, read, range(state.done + 1, pages + 1, share)[:AT_ONCE])
        else:
            done, pages = self._in_child(step, version, partial(read, state.done + 1, not state.quick))
        following = replace(state, done=done) if done < pages else state.enter("prepare")
        stage = "reading" if state.quick else "analysing"
        with step.commit(following, Progress(stage=stage, done=done, total=pages, unit="pages")):
            pass

    def _is_only_upload(self) -> bool:
        """Beside other uploads, more children would add memory and little speed."""
        with self.catalog.read() as tx:
            return sum(kind == IngestWorkflow.kind for _, kind in tx.runs.active()) == 1

    def _read_shared(self, step: Step, version: VersionRow, read: Callable[..., tuple[int, int]], firsts: range) -> int:
        """Reads stretches of pages quickly, a child each. Gives the last page before any gap."""
        with ThreadPoolExecutor(len(firsts)) as pool:
            stretches = [partial(read, first, False, firsts.step) for first in firsts]
            lasts: list[int] = [last for last, _ in pool.map(partial(self._in_child, step, version), stretches)]
        return next((last for last, first in zip(lasts, firsts[1:], strict=False) if last + 1 < first), lasts[-1])

    def prepare(self, step: Step, state: IngestState, version: VersionRow) -> None:
        kind, path = FORMATS[version.format], self.files.path(version.working_sha256)
        # A paged file is chunked again for its full build, so its quick chunks need not fit the embedder.
        embedder = None if state.quick and kind.paged else self.models.embedding_files()
        job = partial(jobs.prepare, kind, path, self._folder(step), version.filename, embedder, state.quick)
        prepared = self._in_child(step, version, job)
        state = replace(state, prepared=prepared)
        # A quick build is worth making only if there is something in it, and something slow still to come.
        slow = kind.paged or prepared.awaits_ocr or state.has_figures_to_describe or state.has_much_to_embed
        following = state.enter("blocks") if state.quick and slow else state.towards_full_build()
        if not prepared.chunks and following.stage != "figures":
            if not following.quick:
                raise no_text(version.filename, prepared.warnings)
            following = state.enter("read", quick=False)
        with step.commit(following, progress("storing", following)):
            pass

    def chunk_again(self, step: Step, state: IngestState, live: BuildRow) -> None:
        """Prepares a build from the blocks in the catalog, without parsing the file again."""
        folder = self._folder(step)
        with self.catalog.read() as tx:
            jobs.write_lines(folder / "blocks", tx.builds.blocks(live.id))
            jobs.write_lines(folder / "rows", tx.builds.data_rows(live.id))
            kept = vars(live) | {"abbreviations": tx.vocabulary.abbreviations(live.id)}
        job = partial(jobs.chunk, folder, live.title, self.models.embedding_files())
        count, keywords_only = self.workers.run(job, step.check)
        prepared = load(jobs.Prepared, kept | {"chunks": count, "keywords_only": keywords_only})
        described = not self.vision_model or live.parser == state.stamps[0]
        following = state.enter("blocks" if described else "figures", prepared=prepared, parser=live.parser)
        with step.commit(following, progress("storing", following)):
            pass

    def pick_figures(self, step: Step, state: IngestState, version: VersionRow) -> None:
        assert state.prepared
        kind, path, folder = FORMATS[version.format], self.files.path(version.working_sha256), self._folder(step)
        job = partial(figures.pick, kind, path, folder, state.prepared, self.vision_model)
        try:
            within_limit = self.workers.run(job, step.check)
        except InvalidInput as error:
            # The text has been read, and is worth having without the figures.
            return _commit_tally(step, state, FigureCounts(cause=f"They could not be drawn. {error}"))
        with self.catalog.read() as tx:
            figure_descriptions.recall(tx, version, folder)
        return _commit_tally(step, state, FigureCounts(total=len(figures.listed(folder)), within_limit=within_limit))

    def describe_figure(self, step: Step, state: IngestState, version: VersionRow) -> None:
        assert self.describe
        folder, tenant = self._folder(step), step.run.tenant
        _commit_tally(
            step, state, figure_descriptions.describe_next(self.describe, state.figures, folder, tenant, step.check)
        )

    def merge_descriptions(self, step: Step, state: IngestState, version: VersionRow) -> None:
        assert state.prepared
        kept = (warning for warning in state.prepared.warnings if warning.code != figure_descriptions.WARNING)
        prepared = replace(state.prepared, warnings=(*state.figures.warnings(), *kept))
        if state.figures.total:
            job = partial(figures.merge, self._folder(step), prepared, self.models.embedding_files())
            prepared = self._in_child(step, version, job)
        elif not prepared.chunks:
            raise no_text(version.filename, prepared.warnings)
        parser = PARSER_VERSION if state.figures.cause else state.stamps[0]
        following = state.enter("blocks", prepared=prepared, parser=parser)
        with step.commit(following, progress("storing", following)):
            pass

    def _folder(self, step: Step) -> Path:
        return self.scratch / step.run.id

    def _in_child(self, step: Step, version: VersionRow, job: Callable[[], T]) -> T:
        with naming(version.filename):
            return self.workers.run(job, step.check)


def _commit_tally(step: Step, state: IngestState, tally: FigureCounts) -> None:
    following = state.enter("describe" if tally.done < tally.total else "merge", figures=tally)
    with step.commit(following, Progress(stage="describing", done=tally.done, total=tally.total, unit="figures")):
        pass


# The last stages of an ingest run: from its scratch folder to the catalog, the index, and a live build.

_BYTES_A_STEP = 2_000_000
_INDEXED_A_STEP = 1_000
_FOREIGN_SHARE = 0.1


@dataclass(frozen=True)
class IndexStages:
    catalog: Catalog
    scratch: Path
    models: Models
    publisher: Publisher
    lookalikes: Lookalikes

    def store(self, step: Step, state: IngestState, version: VersionRow) -> None:
        content = cast(Content, state.stage)
        with (self.scratch / step.run.id / content).open("rb") as file:
            file.seek(state.offset)
            lines = [line.decode().rstrip("\n") for line in file.readlines(_BYTES_A_STEP)]
            following = replace(state, done=state.done + len(lines), offset=file.tell())
            if not file.peek():
                following = state.enter(_after(state))
        with self.catalog.write() as tx:
            version_of(tx, load(IngestTarget, step.run.input))
            starts = content == "blocks" and not state.done
            build_id = _new_build(tx, state, version) if starts else state.build_id
            tx.builds.add(content, build_id, state.done, lines)
            stored = replace(state, done=state.done + len(lines) if content == "chunks" else 0)
            step.save(tx, replace(following, build_id=build_id), progress("storing", stored))

    def embed(self, step: Step, state: IngestState, version: VersionRow) -> None:
        """Text that the same model has embedded before, in any of the tenant's builds, keeps that vector.

        Text that no model at hand reads gets none, since it would be noise. The build is then marked to be made again.
        """
        files = self.models.embedding_files()
        with self.catalog.read() as tx:
            if files and not state.done:
                state = replace(state, is_foreign=is_foreign(texts_of(tx, state.build_id), files.understands_passage))
            rows, done = _next_to_embed(tx, state)
        foreign = [row for row in rows if files and state.is_foreign and not files.understands_passage(row.chunk.text)]
        is_upload = not load(IngestTarget, step.run.input).rebuild
        bridged = self.models.embedder_of_foreign_passages(may_fetch=is_upload) if foreign else None
        others = [row for row in rows if not (bridged and row in foreign)]
        readable = [row for row in others if not files or files.reads(row.chunk.searched)]
        condenses = self.models.spares_embedder() and state.to_embed > LONG_DOCUMENT
        texts = {row.id: condensed(row.chunk) if condenses else row.chunk.searched for row in readable}
        vectors = self._vectors(texts, self.models.embedder, step.run.tenant, state.stamps[2])
        if bridged:
            texts = {row.id: row.chunk.searched for row in foreign}
            vectors += self._vectors(texts, lambda: bridged, step.run.tenant, f"{state.stamps[2]} bridged")
        state = replace(state, done=done)
        with step.commit(
            state if state.done < state.total else state.enter("index"), progress("embedding", state)
        ) as tx:
            tx.builds.set_vectors(vectors)
            if foreign and not bridged:
                tx.marks.add("vectors", str(state.build_id))

    def _vectors(
        self, texts: Mapping[int, str], embedder: Callable[[], Embedder | None], tenant: str, model: str
    ) -> list[tuple[int, str, Matrix]]:
        """Each chunk's id, digest and vector. The embedder is not loaded unless some text is new."""
        digests = [_digest(tenant, model, text) for text in texts.values()]
        with self.catalog.read() as tx:
            vectors = tx.builds.known_vectors(digests)
        new = {digest: text for digest, text in zip(digests, texts.values(), strict=True) if digest not in vectors}
        if new and (loaded := embedder()):
            vectors |= zip(new, loaded.passages(list(new.values())), strict=True)
        return [(at, digest, vectors[digest]) for digest, at in zip(digests, texts, strict=True)]

    def index(self, step: Step, state: IngestState, version: VersionRow) -> None:
        with self.catalog.read() as tx:
            build, rows = tx.builds.get(state.build_id), tx.builds.chunks(state.build_id, state.done, _INDEXED_A_STEP)
        if build:
            self.publisher.stage(version.document_id, build, rows)
        state = replace(state, done=state.done + _INDEXED_A_STEP)
        with step.commit(state if state.done < state.total else state.enter("switch"), progress("indexing", state)):
            pass

    def switch(self, step: Step, state: IngestState, version: VersionRow) -> None:
        target = load(IngestTarget, step.run.input)
        with self.catalog.read() as tx:
            document = tx.documents.get(target.document_id)
            # A quick build with warnings may lack its scanned pages, so the full build is compared instead.
            is_whole = not (state.quick and state.prepared and state.prepared.warnings)
            decides = bool(document and document.readers_pending and is_whole)
            alike = self.lookalikes(tx, step.principal, document, state.build_id) if document and decides else []
        if document and limited_readers(step.principal, document.readers, alike) != document.readers:
            state = replace(state, readers_limited=True)
        if state.quick:
            read_again = FORMATS[version.format].paged or (state.prepared and state.prepared.awaits_ocr)
            following = state.enter("read", quick=False) if read_again else state.towards_full_build()
            commit = step.commit(following, progress("searchable", replace(state, done=state.total)))
        else:
            limited = {"readers_limited": True} if state.readers_limited else {}
            commit = step.finish({"document_id": target.document_id, "version": target.version, **limited})
        with self.publisher.changing(target.document_id), commit as tx:
            version = version_of(tx, target)
            if not tx.builds.go_live(state.build_id):
                raise StateConflict("A later build took this one's place.", "Nothing needs doing.", "build_superseded")
            tx.versions.save(replace(version, status="searchable" if state.quick else "ready", error=None))
            if decides and (document := tx.documents.get(target.document_id)):
                release_readers(tx, step.principal, document, alike)


def _next_to_embed(tx: Transaction, state: IngestState) -> tuple[list[ChunkRow], int]:
    """A step's worth of the chunks that get a vector, and the position at which the next step starts."""
    rows, done = list[ChunkRow](), state.done
    while len(rows) < EMBEDDED_A_STEP and done < min(state.total, state.done + _INDEXED_A_STEP):
        rows += (row for row in tx.builds.chunks(state.build_id, done, EMBEDDED_A_STEP) if not row.chunk.keywords_only)
        done += EMBEDDED_A_STEP
    return rows, done


def texts_of(tx: Transaction, build_id: int) -> Iterator[str]:
    first = 0
    while rows := tx.builds.chunks(build_id, first, _INDEXED_A_STEP):
        yield from (row.chunk.text for row in rows)
        first += len(rows)


def is_foreign(texts: Iterable[str], is_understood: Callable[[str], bool] | None = None) -> bool:
    """A few foreign clauses in a long English report are no reason to fetch and load another model."""
    understood = [is_understood(text) if is_understood else language_of_passage(text) == ENGLISH for text in texts]
    return understood.count(False) > _FOREIGN_SHARE * len(understood)


def _after(state: IngestState) -> str:
    """The stage that follows one of storing."""
    if state.stage == "chunks":
        return "embed" if state.stamps[2] and not state.quick else "index"
    return "rows" if state.stage == "blocks" and state.prepared and state.prepared.tables else "chunks"


def _new_build(tx: Transaction, state: IngestState, version: VersionRow) -> int:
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
    tx.vocabulary.add(build_id, state.prepared.card, state.prepared.abbreviations, version.filename)
    return build_id


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


class IngestWorkflow(Workflow):
    kind = "ingest"
    threads = 2
    queue = "ingest"

    def __init__(
        self,
        catalog: Catalog,
        files: FileStore,
        scratch: Path,
        disk: Disk,
        models: Models,
        workers: Workers,
        publisher: Publisher,
        lookalikes: Lookalikes,
        describe: Describe | None = None,
        vision_model: str = "",
    ) -> None:
        """`vision_model` names the model behind `describe`, in builds' stamps."""
        self._vision_model = (vision_model or "default") if describe else ""
        self._catalog = catalog
        self._scratch = scratch
        self._disk = disk
        self._models = models
        self._publisher = publisher
        self._preparing = ParseStages(catalog, files, scratch, models, workers, describe, self._vision_model)
        self._storing = IndexStages(catalog, scratch, models, publisher, lookalikes)

    def advance(self, step: Step) -> None:
        self._disk.require_room_to_build()
        target = load(IngestTarget, step.run.input)
        with self._catalog.read() as tx:
            version = version_of(tx, target)
            live = tx.builds.live(version.id)
        stamps = (parser_stamp(self._vision_model), analyzer.VERSION, self._models.embedding_stamp())
        state = load(IngestState, step.run.checkpoint) if step.run.checkpoint else None
        lost = state and state.stage not in ("embed", "index", "switch") and not (self._scratch / step.run.id).exists()
        if state is None or state.stamps != stamps or lost:
            state = IngestState(quick=live is None, stamps=stamps)
            if target.rebuild and live and parsed_as_now(live.parser):
                return self._preparing.chunk_again(step, state, live)
        if state.stage == "read" and not FORMATS[version.format].paged:
            state = state.enter("prepare")
        stages = {
            "read": self._preparing.read,
            "prepare": self._preparing.prepare,
            "figures": self._preparing.pick_figures,
            "describe": self._preparing.describe_figure,
            "merge": self._preparing.merge_descriptions,
            "blocks": self._storing.store,
            "rows": self._storing.store,
            "chunks": self._storing.store,
            "embed": self._storing.embed,
            "index": self._storing.index,
            "switch": self._storing.switch,
        }
        return stages[state.stage](step, state, version)

    @contextmanager
    def stopping(self, catalog: Catalog, run: RunRow, error: Problem | None) -> Iterator[Transaction]:
        """Takes back all that the run has built, so that the version before it is in force again."""
        target = load(IngestTarget, run.input)
        with self._publisher.changing(target.document_id, dates=not target.rebuild), catalog.write() as tx:
            yield tx
            version = tx.versions.get(target.document_id, target.version)
            if version and target.rebuild:
                tx.builds.discard(version.id, keep_live=True)
            elif version and version.run_id == run.id:
                tx.builds.discard(version.id)
                tx.versions.save(replace(version, status="failed" if error else "cancelled", error=dump(error)))

    def is_short(self, run: RunRow) -> bool:
        return load(IngestTarget, run.input).is_small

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
