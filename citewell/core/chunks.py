"""Chunks, the unit that is searched, and passages, which are chunks that know their document."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from citewell.core.blocks import Box
from citewell.core.locators import covering
from citewell.core.results import Calculation, Learned, QueryResult, Source
from citewell.core.sources import SourceRef

PartKind = Literal["sentence", "row", "heading", "columns"]
SUMMARISED = 8
"""The most groups of rows that a table's summary stands for."""
_STRETCH = 5


@dataclass(frozen=True, slots=True)
class ChunkPart:
    """`text[start:end]` of a chunk, in a block's own words: the least that can be quoted and marked."""

    kind: PartKind
    start: int
    end: int
    boxes: tuple[Box, ...] = ()
    locator: str | None = None
    block: int = 0
    """The block's position in its build."""
    bound: bool = False
    """Whether it belongs with the part before it, as an exception does with its rule."""
    cells: tuple[str, ...] = ()
    ocr_confidence: float | None = None
    model_written: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Chunk:
    """Consecutive parts of one section on one page. Table rows come with their caption and column headings."""

    text: str
    section: tuple[str, ...]
    page: int | None
    parts: tuple[ChunkPart, ...]
    context: str
    """The title and section path that are searched along with the text."""
    columns: tuple[str, ...] = ()
    caption: str = ""
    summarises: int = 0
    """For a table's summary, which holds its headings and row labels: how many chunks after it hold the rows."""
    keywords_only: bool = False
    """Whether it gets no vector, since it holds rows of a large table that mean what earlier ones did."""

    @property
    def model_written(self) -> bool:
        """Whether it is a vision model's description of a figure, which never shares a chunk with other text."""
        return any(part.model_written for part in self.parts)

    @property
    def searched(self) -> str:
        return f"{self.context}\n{self.text}" if self.context else self.text


@dataclass(frozen=True, kw_only=True)
class ToolOutput:
    """How a passage came about that is in no document."""

    kind: Literal["query", "calculation", "tool", "lesson"]
    source: Source
    query: QueryResult | None = None
    calculation: Calculation | None = None
    lesson: Learned | None = None
    columns: str = ""
    """The names of the tables' own columns that a query used."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Passage:
    id: int
    build_id: int
    position: int
    chunk: Chunk
    document_id: str
    key: str
    title: str
    version: int
    file_name: str = ""
    url: str | None = None
    made: ToolOutput | None = None

    @property
    def origins(self) -> set[SourceRef]:
        """Every source that it is from. A calculation's are those of the evidence that it used."""
        sources = self.made.query.sources if self.made and self.made.query else []
        return {source.ref for source in sources} | ({self.origin} if self.document_id else set())

    @property
    def origin(self) -> SourceRef:
        """Its document and version: what permission is checked on."""
        return SourceRef(self.document_id, self.version)

    @property
    def place(self) -> Hashable:
        """What neighbouring chunks share: a page or, where there are none, a stretch of one section."""
        chunk = self.chunk
        return (self.build_id, chunk.page) if chunk.page else (self.build_id, chunk.section, self.position // _STRETCH)

    def source(self, parts: Iterable[ChunkPart] | None = None) -> Source:
        """Where these parts stand; by default, the whole chunk."""
        if self.made:
            return self.made.source
        parts = list(self.chunk.parts if parts is None else parts)
        located = [part for part in parts if part.kind != "columns"] or parts
        confidences = [part.ocr_confidence for part in parts if part.ocr_confidence is not None]
        return Source(
            document_id=self.document_id,
            key=self.key,
            title=self.title,
            version=self.version,
            section=self.chunk.section,
            page=self.chunk.page,
            boxes=tuple(dict.fromkeys(box for part in parts for box in part.boxes)),
            locator=covering(part.locator for part in located),
            ocr_confidence=round(fmean(confidences), 3) if confidences else None,
            model_written=any(part.model_written for part in parts),
            url=self.url,
        )
