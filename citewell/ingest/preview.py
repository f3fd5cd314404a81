"""Parsing a file without storing it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from citewell.core.blocks import Parsed
from citewell.core.errors import InvalidInput, unopened
from citewell.core.settings import Settings
from citewell.ingest.formats import Format, detect, naming, no_text
from citewell.ingest.pipeline import jobs
from citewell.processes.workers import Workers
from citewell.store.files import too_large

_SCALE = 1.5


@dataclass(frozen=True)
class Preview:
    name: str
    kind: Format
    path: Path
    scratch: Path
    workers: Workers

    def parse(self, *, thorough: bool, progress: Callable[[int, int], object]) -> Parsed:
        done, pages = 0, int(self.kind.paged)
        with naming(self.name):
            while done < pages:
                done, pages = self.workers.run(
                    partial(jobs.read_pages, self.kind, self.path, self.scratch, done + 1, thorough)
                )
                progress(done, pages)
            parsed = self.workers.run(partial(jobs.parse, self.kind, self.path, self.scratch))
        if not parsed.blocks and not parsed.warnings:
            raise no_text(self.name, ())
        return parsed

    def pictures(self, parsed: Parsed) -> Iterator[tuple[int, bytes]]:
        """Each page as PNG, with its blocks' boxes drawn."""
        if not self.kind.paged:
            raise InvalidInput(f"{self.name} has no pages to draw on.", "Its blocks have locators instead of boxes.")
        for page in range(1, (parsed.pages or 0) + 1):
            boxes = [box for block in parsed.blocks if block.page == page for box in block.boxes]
            yield page, self.workers.run(partial(jobs.render, self.kind, self.path, page, _SCALE, boxes))


@contextmanager
def preview(path: Path, password: str | None, settings: Settings) -> Iterator[Preview]:
    try:
        if path.stat().st_size > settings.max_file_mb * 1_000_000:
            raise too_large(path.name, settings.max_file_mb * 1_000_000)
        kind = detect(path, path.name)
    except OSError as error:
        raise unopened(str(path), error) from None
    workers = Workers(settings.parse_timeout, settings.parse_memory_mb)
    with TemporaryDirectory() as scratch:
        try:
            unlocked = Path(scratch, "unlocked")
            with naming(path.name):
                was_locked = (
                    password
                    and kind.name == "pdf"
                    and workers.run(partial(jobs.unlock, kind, path, password, unlocked))
                )
            yield Preview(path.name, kind, unlocked if was_locked else path.absolute(), Path(scratch), workers)
        finally:
            workers.close()
