"""What an ingest run is given, and how far it has come. Both are stored with the run, so their fields are a format."""

from dataclasses import dataclass, field, replace
from typing import Literal

from citewell.core.errors import StateConflict
from citewell.core.runs import Progress
from citewell.ingest.formats import PARSER_VERSION
from citewell.ingest.pipeline import jobs
from citewell.ingest.pipeline.figure_descriptions import FigureCounts
from citewell.store.catalog import Transaction
from citewell.store.queries.versions import VersionRow

SMALL_FILE_BYTES = 1_000_000
EMBEDDED_A_STEP = 32
_INDEXED_FOR_ONE_EMBEDDED = 15
"""About how many chunks can be stored and indexed in the time that embedding one takes."""


@dataclass(frozen=True, kw_only=True)
class IngestTarget:
    """An ingest run's input."""

    document_id: str
    version: int
    rebuild: bool = False
    """Whether the version has a full build already, which stays live unless this run succeeds."""
    is_small: bool = False


@dataclass(frozen=True, kw_only=True)
class IngestState:
    stage: Literal[
        "read", "prepare", "figures", "describe", "merge", "blocks", "rows", "chunks", "embed", "index", "switch"
    ] = "read"
    quick: bool
    stamps: tuple[str, str, str]
    """The parser, analyzer and embedder that the build is being made with."""
    parser: str = PARSER_VERSION
    """The build's stamp, which names the vision model only once that has described every figure."""
    prepared: jobs.Prepared | None = None
    figures: FigureCounts = field(default_factory=FigureCounts)
    is_foreign: bool = False
    """Whether it has enough text for the multilingual embedder. Known from the first step of embedding."""
    readers_limited: bool = False
    """Whether the document lost default readers, since a restricted one has much of its text."""
    build_id: int = 0
    done: int = 0
    offset: int = 0

    def enter(self, stage: str, **changes: object) -> "IngestState":
        return replace(self, stage=stage, done=0, offset=0, **changes)  # type: ignore[arg-type]

    def towards_full_build(self) -> "IngestState":
        """What follows preparing, or a quick build that was made from the same blocks."""
        if self.has_figures_to_describe:
            return self.enter("figures", quick=False)
        return self.enter("blocks", quick=False, parser=self.stamps[0])

    @property
    def has_figures_to_describe(self) -> bool:
        return self.stamps[0] != PARSER_VERSION and bool(self.prepared and self.prepared.may_have_figures)

    @property
    def has_much_to_embed(self) -> bool:
        """Whether embedding would take longer than one step and a whole quick build."""
        return self.to_embed > EMBEDDED_A_STEP + (self.total - self.to_embed) // _INDEXED_FOR_ONE_EMBEDDED

    @property
    def to_embed(self) -> int:
        return self.total - self.prepared.keywords_only if self.prepared and self.stamps[2] else 0

    @property
    def total(self) -> int:
        return self.prepared.chunks if self.prepared else 0


def version_of(tx: Transaction, target: IngestTarget) -> VersionRow:
    version = tx.versions.get(target.document_id, target.version)
    if version is None:
        raise deleted_meanwhile()
    return version


def deleted_meanwhile() -> StateConflict:
    return StateConflict("The document or version was deleted.", "Upload it again if it is wanted.", "deleted")


def progress(stage: str, state: IngestState) -> Progress:
    return Progress(stage=stage, done=min(state.done, state.total), total=state.total, unit="chunks")
