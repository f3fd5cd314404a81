"""Files inside a file: mail and PDF attachments, the members of an archive, and embedded workbooks.

Each is read by its own format's parser, and stands under its name:

    files = NestedFiles("attachment")
    parsed = joined(parsed, files.read("terms.pdf", data))

All the files inside one upload, however deep, share the limits on their number and their size.
"""

import re
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast
from zipfile import ZipFile, is_zipfile

from citewell.core import limits
from citewell.core.blocks import Block, Line, Parsed, ParseWarning
from citewell.core.errors import CitewellError, TooLarge
from citewell.ingest.formats import Format, detect
from citewell.ingest.parsers.charsets import decode
from citewell.ingest.parsers.outline import with_sections

THOROUGH_SECONDS = 300
"""How long OCR and the layout model may run on one upload's nested files: half of a parser's default time."""

# Mail programs put these on any text file without looking at it, so the file's bytes decide.
_GUESSED_CHARSET = re.compile(r"utf|ascii|8859-1$|1252")


@dataclass
class _Budget:
    """What the files inside one upload have used."""

    thorough: bool = True
    postponed: bool = False
    """Whether a thorough reading would give more."""
    depth: int = 0
    files: int = 0
    size: int = 0
    started: float = field(default_factory=time.monotonic)


_BUDGET: ContextVar[_Budget | None] = ContextVar("nested_files", default=None)


class NestedFiles:
    """Reads the files inside one container. `noun` is what a warning calls one of them.

    Unless it is `thorough`, PDFs and pictures are read as in a quick build, with no OCR or layout model.
    """

    def __init__(self, noun: str, *, thorough: bool = True) -> None:
        self._noun = noun
        self._budget = _BUDGET.get() or _Budget(thorough)
        self._names: Counter[str] = Counter()

    def read(self, name: str, content: bytes | IO[bytes], *, extension: str = "", charset: str | None = None) -> Parsed:
        """The file's blocks and tables under a heading with its name. A file that cannot be read gives a warning.

        `extension` is for a name that does not tell the format, and `charset` is what the container declares.
        """
        return self.section(name, lambda: self.parse(name + extension, content, charset))

    def section(self, name: str, parse: Callable[[], Parsed]) -> Parsed:
        """The same for content that the container parses itself, such as a forwarded message."""
        self._names[name] += 1
        shown = name if self._names[name] == 1 else f"{name} ({self._names[name]})"
        try:
            with self._inside(0):
                placed = located_in(shown, parse())
        except CitewellError as error:
            return _unread(f"The {self._noun} {shown} was not read. {error}")
        except Exception:  # Whatever one file does to its parser, its container is still worth having.
            return _unread(f"The {self._noun} {shown} was not read. It may be damaged.")
        blocks = (replace(b, level=b.level + 1) if b.kind == "heading" else b for b in placed.blocks)
        heading = Block(kind="heading", text=shown, level=1, locator=shown)
        return replace(placed, blocks=with_sections([heading, *blocks]))

    def parse(self, name: str, content: bytes | IO[bytes], charset: str | None = None) -> Parsed:
        """The file as its own parser gives it, errors included."""
        budget = self._budget
        if budget.depth >= limits.MAX_FILE_NESTING:
            raise _too_large(f"Files are nested more than {limits.MAX_FILE_NESTING} deep.")
        self.require_room(1, len(content) if isinstance(content, bytes) else 0)
        with TemporaryDirectory() as folder:
            path = Path(folder, "file")
            with path.open("wb") as file:
                shutil.copyfileobj(BytesIO(content) if isinstance(content, bytes) else content, file)
            budget.files, budget.size = budget.files + 1, budget.size + path.stat().st_size
            kind = detect(path, name)
            # A document that is itself zipped counts as unpacked. An archive's members are counted as they are read.
            if kind.name != "zip" and kind.signed and is_zipfile(path):
                with ZipFile(path) as package:
                    grown = max(sum(part.file_size for part in package.infolist()) - path.stat().st_size, 0)
                self.require_room(0, grown)
                budget.size += grown
            if charset and not (kind.signed or kind.paged or kind.name == "eml" or _GUESSED_CHARSET.search(charset)):
                path.write_bytes(decode(path.read_bytes(), charset).encode("utf-8-sig"))
            with self._inside(1):
                return self._pages(kind, path) if kind.paged else cast(Parsed, kind.parser().parse(path))

    def require_room(self, files: int, size: int) -> None:
        """Raises if this many more files, of this size together, would pass a limit."""
        if self._budget.files + files > limits.MAX_NESTED_FILES:
            raise _too_large(f"The file holds more than the limit of {limits.MAX_NESTED_FILES:,} files.")
        if self._budget.size + size > limits.MAX_UNPACKED_BYTES:
            megabytes = limits.MAX_UNPACKED_BYTES // 1_000_000
            raise _too_large(f"Unpacked, the file is larger than the limit of {megabytes:,} MB.")

    def allows_ocr(self) -> bool:
        """Asked before OCR or the layout model is run. False in a quick build, and once the time is used up."""
        budget = self._budget
        budget.postponed = budget.postponed or not budget.thorough
        return budget.thorough and time.monotonic() - budget.started < THOROUGH_SECONDS

    @contextmanager
    def _inside(self, levels: int) -> Iterator[None]:
        """Any container that is opened meanwhile draws on this one's budget."""
        outer = _BUDGET.set(self._budget)
        self._budget.depth += levels
        try:
            yield
        finally:
            self._budget.depth -= levels
            _BUDGET.reset(outer)

    def _pages(self, kind: Format, path: Path) -> Parsed:
        """Thoroughly while there is time, so that a heap of scans does not cost the rest of the upload."""
        parser, drafts, warnings = kind.parser(), [], []
        if self.allows_ocr():
            for draft in parser.read_pages(path, 1, thorough=True):
                drafts.append(draft)
                if not self.allows_ocr():
                    break
        if len(drafts) < parser.page_count(path):
            if self._budget.thorough:
                late = "Time ran out, so from here no OCR or layout model was used. Add it as a file of its own."
                warnings.append(ParseWarning("unread_content", late, len(drafts) + 1))
            drafts += parser.read_pages(path, len(drafts) + 1, thorough=False)
        parsed = cast(Parsed, parser.assemble(path, drafts))
        return replace(parsed, warnings=(*warnings, *parsed.warnings))


def read_quickly(parse: Callable[[], Parsed]) -> tuple[Parsed, bool]:
    """Calls `parse` with no OCR or layout model for the files inside, and says whether any of them wanted one."""
    budget = _Budget(thorough=False)
    outer = _BUDGET.set(budget)
    try:
        return parse(), budget.postponed
    finally:
        _BUDGET.reset(outer)


def joined(first: Parsed, *others: Parsed) -> Parsed:
    """One document with the title and pages of the first, and the blocks, warnings and tables of all."""
    pieces = (first, *others)
    return replace(
        first,
        blocks=tuple(block for piece in pieces for block in piece.blocks),
        warnings=tuple(warning for piece in pieces for warning in piece.warnings),
        tables=tuple(table for piece in pieces for table in piece.tables),
    )


def located_in(name: str, parsed: Parsed) -> Parsed:
    """`parsed` with every locator led by `name`, as in `terms.pdf, page 2`. Its pages are not the container's."""

    def place(locator: str | None, page: int | None = None) -> str:
        return ", ".join(filter(None, (name, locator or (f"page {page}" if page else None))))

    def placed(line: Line) -> Line:
        locator = place(line.locator, line.box.page if line.box else None) if line.locator or line.box else None
        return replace(line, box=None, locator=locator)

    return Parsed(
        blocks=tuple(
            replace(
                block,
                page=None,
                boxes=(),
                picture="",
                locator=place(block.locator, block.page),
                lines=tuple(map(placed, block.lines)),
            )
            for block in parsed.blocks
        ),
        warnings=tuple(ParseWarning(w.code, f"{place(None, w.page)}: {w.message}") for w in parsed.warnings),
        tables=tuple(replace(table, name=place(table.name), locator=place(table.locator)) for table in parsed.tables),
    )


def _unread(message: str) -> Parsed:
    return Parsed(blocks=(), warnings=(ParseWarning("unread_content", message),))


def _too_large(cause: str) -> TooLarge:
    return TooLarge(cause, "Unpack it, and add the files by themselves.", "file_too_large")
