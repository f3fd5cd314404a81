"""The first stages of an ingest run: from a file to blocks, rows and chunks in the run's scratch folder."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from citewell.core.errors import InvalidInput
from citewell.core.records import load
from citewell.core.runs import Progress
from citewell.ingest.building import describing, figures, jobs
from citewell.ingest.building.describing import Describe, Tally
from citewell.ingest.building.state import EMBEDDED_A_STEP, State, progress
from citewell.ingest.formats import FORMATS, PARSER_VERSION, naming, no_text
from citewell.models.registry import Models
from citewell.processes.workers import AT_ONCE, Workers
from citewell.runs.step import Step
from citewell.store.catalog import Catalog
from citewell.store.files import FileStore
from citewell.store.queries.builds import BuildRow
from citewell.store.queries.versions import VersionRow

T = TypeVar("T")

_PAGES_A_CHILD = 80


@dataclass(frozen=True)
class Preparing:
    catalog: Catalog
    files: FileStore
    scratch: Path
    models: Models
    workers: Workers
    describe: Describe | None
    vision_model: str

    def read(self, step: Step, state: State, version: VersionRow) -> None:
        kind, path = FORMATS[version.format], self.files.path(version.working_sha256)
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

    def prepare(self, step: Step, state: State, version: VersionRow) -> None:
        kind, path = FORMATS[version.format], self.files.path(version.working_sha256)
        # A paged file is chunked again for its full build, so its quick chunks need not fit the embedder.
        embedder = None if state.quick and kind.paged else self.models.embedding_files()
        job = partial(jobs.prepare, kind, path, self._folder(step), version.filename, embedder)
        prepared = self._in_child(step, version, job)
        state = replace(state, prepared=prepared)
        # A quick build is worth making only if there is something in it, and something slow still to come.
        slow = kind.paged or state.has_figures_to_describe or (state.stamps[2] and prepared.chunks > EMBEDDED_A_STEP)
        following = state.enter("blocks") if state.quick and slow else state.towards_full_build()
        if not prepared.chunks and following.stage != "figures":
            if not following.quick:
                raise no_text(version.filename, prepared.warnings)
            following = state.enter("read", quick=False)
        with step.commit(following, progress("storing", following)):
            pass

    def chunk_again(self, step: Step, state: State, live: BuildRow) -> None:
        """Prepares a build from the blocks in the catalog, without parsing the file again."""
        folder = self._folder(step)
        with self.catalog.read() as tx:
            jobs.write_lines(folder / "blocks", tx.builds.blocks(live.id))
            jobs.write_lines(folder / "rows", tx.builds.data_rows(live.id))
            kept = vars(live) | {"abbreviations": tx.vocabulary.abbreviations(live.id)}
        count = self.workers.run(partial(jobs.chunk, folder, live.title, self.models.embedding_files()), step.check)
        prepared = load(jobs.Prepared, kept | {"chunks": count})
        described = not self.vision_model or live.parser == state.stamps[0]
        following = state.enter("blocks" if described else "figures", prepared=prepared, parser=live.parser)
        with step.commit(following, progress("storing", following)):
            pass

    def pick_figures(self, step: Step, state: State, version: VersionRow) -> None:
        assert state.prepared
        kind, path, folder = FORMATS[version.format], self.files.path(version.working_sha256), self._folder(step)
        job = partial(figures.pick, kind, path, folder, state.prepared, self.vision_model)
        try:
            within_limit = self.workers.run(job, step.check)
        except InvalidInput as error:
            # The text has been read, and is worth having without the figures.
            return _commit_tally(step, state, Tally(cause=f"They could not be drawn. {error}"))
        with self.catalog.read() as tx:
            describing.recall(tx, version, folder)
        return _commit_tally(step, state, Tally(total=len(figures.listed(folder)), within_limit=within_limit))

    def describe_figure(self, step: Step, state: State, version: VersionRow) -> None:
        assert self.describe
        folder, tenant = self._folder(step), step.run.tenant
        _commit_tally(step, state, describing.describe_next(self.describe, state.figures, folder, tenant, step.check))

    def merge_descriptions(self, step: Step, state: State, version: VersionRow) -> None:
        assert state.prepared
        kept = (warning for warning in state.prepared.warnings if warning.code != describing.WARNING)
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


def _commit_tally(step: Step, state: State, tally: Tally) -> None:
    following = state.enter("describe" if tally.done < tally.total else "merge", figures=tally)
    with step.commit(following, Progress(stage="describing", done=tally.done, total=tally.total, unit="figures")):
        pass
