"""The tools that search, read, list and compare the documents that the asker may read."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from citewell.agent.tools.base import BuiltinTool, Intent, Observation, ToolArguments, ToolContext
from citewell.answer.changes import VersionChanges, leading_with
from citewell.answer.evidence import SOURCES, SOURCES_A_SEARCH, EvidenceFinder
from citewell.answer.figures import FigureReader
from citewell.answer.notices import Notices
from citewell.answer.request import AnswerRequest
from citewell.context import computed
from citewell.context.evidence import Evidence, evidence_of, with_standings
from citewell.context.packing import days_in_force
from citewell.core import limits
from citewell.core.chunks import Passage
from citewell.core.errors import NotFound
from citewell.core.query import make_query
from citewell.core.sources import SourceRef
from citewell.language.instructions import is_instruction
from citewell.language.phrases import key_of
from citewell.models.analyzer import terms
from citewell.retrieval.retriever import Retriever
from citewell.store.catalog import Catalog

_LISTED = 100
DOCUMENT = Field(description="A source's id, or a file name")

_MOST_LISTED = 50
_MOST_HEADINGS = 3


class _ReadArguments(ToolArguments):
    document: str = DOCUMENT
    section: str = Field("", description="A heading")
    page: int | None = Field(None, ge=1)
    start: int = Field(0, ge=0, description="Where an earlier read stopped")
    version: int | None = Field(None, ge=1, lt=2**31)
    figure: bool = Field(False, description="Look at the figure there")


class ReadTool(BuiltinTool):
    """Reads a document, or a section, page or figure of it."""

    name = "read"
    description = "Reads a whole document, or a section or page of it, in any version."
    Arguments = _ReadArguments
    takes_evidence = True

    def __init__(self, catalog: Catalog, finder: EvidenceFinder, figures: FigureReader) -> None:
        self._catalog = catalog
        self._finder = finder
        self._figures = figures

    def intent(self, arguments: _ReadArguments, call: ToolContext) -> Intent:
        document_named(self._catalog, call, arguments.document)
        return Intent(size=SOURCES)

    def observe(self, arguments: _ReadArguments, call: ToolContext) -> Observation:
        whole = self._version(arguments, call)
        wanted, origin = [passage for passage in whole if _is_wanted(passage, arguments)], frozenset([whole[0].origin])
        if not wanted:
            return Observation(text=f"There is no such part. {_contents(whole)}", sources=origin)
        if arguments.figure:
            evidence = self._figures.read(
                call.principal, call.request.query.text, [evidence_of(wanted[:1])], call.calls
            )
        else:
            evidence = self._finder.read(wanted, call.calls.window)
        rest = [each for each in wanted if evidence[-1].is_cut and each.position > evidence[-1].passages[-1].position]
        more = (
            f"That is {100 - 100 * len(rest) // len(wanted)}% of it. It goes on at start={rest[0].position}."
            if rest
            else ""
        )
        with self._catalog.read() as tx:
            evidence = with_standings(tx, evidence)
        return Observation(
            evidence=evidence, text=more and f"{more} {_contents(rest)}", size=min(len(evidence), SOURCES)
        )

    def _version(self, arguments: _ReadArguments, call: ToolContext) -> list[Passage]:
        """By default the one that the source is from, or else the one in force."""
        document_id, number = document_named(self._catalog, call, arguments.document), arguments.version
        if number is None and _is_source_id(arguments.document):
            number = call.evidence_store.passage(arguments.document).version
        with self._catalog.read() as tx:
            whole = tx.passages.of_version(call.any_day if number else call.scope, document_id, number)
        if not whole:
            raise NotFound(
                "That version is not there, or not in force.", "The versions tool lists them.", "no_such_version"
            )
        return whole


def document_named(catalog: Catalog, call: ToolContext, name: str) -> str:
    """The id of a document in the run's scope. One that the asker may not read is one that does not exist."""
    if _is_source_id(name):
        name = call.evidence_store.passage(name).document_id
    with catalog.read() as tx:
        found = tx.passages.document_named(call.any_day, name)
    if found is None:
        raise NotFound("There is no such document.", "Search first, and give the id of a result.", "no_such_document")
    return found


def _is_source_id(name: str) -> bool:
    return name.strip("[] ").isdecimal()


def _is_wanted(passage: Passage, arguments: _ReadArguments) -> bool:
    chunk = passage.chunk
    heading = key_of(arguments.section.rpartition(" / ")[2])
    in_section = not heading or any(heading in key_of(name) for name in chunk.section)
    is_there = in_section and arguments.page in (None, chunk.page) and passage.position >= arguments.start
    return is_there and (chunk.model_written or not arguments.figure)


def _contents(passages: Sequence[Passage]) -> str:
    """The deepest level of headings that can be listed whole, with their pages."""
    pages: dict[str, int | None] = {}
    for depth in (1, 2, 3):
        deeper = {each.chunk.section[:depth][-1]: each.chunk.page for each in reversed(passages) if each.chunk.section}
        pages = deeper if len(deeper) <= _LISTED or not pages else pages
    named = [
        f"{name}{f' (page {page})' * bool(page)}" for name, page in reversed(pages.items()) if not is_instruction(name)
    ]
    return f"Sections: {'; '.join(named[:_LISTED])}" if named else ""


class _SearchArguments(ToolArguments):
    query: str = Field(min_length=1, max_length=limits.MAX_QUESTION_CHARS)
    as_of: str = Field("", description="YYYY-MM-DD, for the versions in force on another day")
    documents: list[str] = Field([], max_length=20, description="Source ids or file names to search in")


class SearchTool(BuiltinTool):
    """Searches the documents for a query that the model has worded."""

    name = "search"
    description = "Finds passages in the documents, by words and by meaning."
    Arguments = _SearchArguments

    def __init__(self, catalog: Catalog, finder: EvidenceFinder) -> None:
        self._catalog = catalog
        self._finder = finder

    def intent(self, arguments: _SearchArguments, call: ToolContext) -> Intent:
        self._request(arguments, call)
        return Intent(size=SOURCES_A_SEARCH)

    def observe(self, arguments: _SearchArguments, call: ToolContext) -> Observation:
        request = self._request(arguments, call)
        evidence = self._finder.for_query(call.principal, request, call.calls.window, call.calls.trace)
        return Observation(evidence=evidence, text="" if evidence else "Nothing was found.", size=len(evidence))

    def _request(self, arguments: _SearchArguments, call: ToolContext) -> AnswerRequest:
        """The model can narrow the request's filters, and cannot move a day that the request gave."""
        asked, own = call.request, make_query(arguments.query, arguments.as_of)
        named = tuple(document_named(self._catalog, call, name) for name in arguments.documents)
        day = own.as_of if arguments.as_of and not asked.dated else asked.query.as_of
        query = replace(asked.query, text=own.text, as_of=day, documents=named or asked.query.documents)
        return replace(asked, query=query, dated=asked.dated or bool(arguments.as_of))


class _ListArguments(ToolArguments):
    about: str = Field("", max_length=500, description="A subject, or nothing for all")


class ListDocumentsTool(BuiltinTool):
    """Lists the documents that the asker may read."""

    name = "list_documents"
    description = "Lists documents by title and file name."
    Arguments = _ListArguments

    def __init__(self, catalog: Catalog, retriever: Retriever) -> None:
        self._catalog = catalog
        self._retriever = retriever

    def intent(self, arguments: _ListArguments, call: ToolContext) -> Intent:
        return Intent(size=_MOST_LISTED)

    def observe(self, arguments: _ListArguments, call: ToolContext) -> Observation:
        hits: dict[str, list[Passage]] = {}
        if arguments.about:
            query = replace(call.request.query, text=make_query(arguments.about).text)
            for found in self._retriever.rank(call.principal, query, call.calls.trace).passages:
                hits.setdefault(found.passage.document_id, []).append(found.passage)
            listed, note = [its[0] for its in hits.values()], "The likeliest come first. Not all are on the subject."
        else:
            with self._catalog.read() as tx:
                listed = sorted(tx.passages.openings(call.scope, _MOST_LISTED + 1), key=lambda first: first.title)
            note = "There are more. Give a subject." if len(listed) > _MOST_LISTED else "These are all."
        evidence = [self._entry(each, hits.get(each.document_id, [])) for each in listed[:_MOST_LISTED]]
        return Observation(evidence=evidence, text=note if listed else "There is none.", size=len(evidence))

    def _entry(self, passage: Passage, hits: list[Passage]) -> Evidence:
        headings = list(dict.fromkeys(name for hit in hits for name in hit.chunk.section[-1:] if name != hit.title))
        text = f"There is a document “{passage.title}”, in the file {passage.file_name}."
        text += f" Its closest sections are: {'; '.join(headings[:_MOST_HEADINGS])}." * bool(headings)
        return computed.of_words(self.name, text, replace(passage.source(()), section=(), page=None))


class _VersionsArguments(ToolArguments):
    document: str = DOCUMENT
    old: int | None = None
    new: int | None = None
    about: str = Field("", max_length=500)


class VersionsTool(BuiltinTool):
    """Lists a document's versions, or compares two."""

    name = "versions"
    description = "Lists a document's versions. With old and new, gives what differs, on `about` first."
    Arguments = _VersionsArguments
    takes_evidence = True

    def __init__(self, catalog: Catalog, changes: VersionChanges) -> None:
        self._catalog = catalog
        self._changes = changes

    def intent(self, arguments: _VersionsArguments, call: ToolContext) -> Intent:
        document_named(self._catalog, call, arguments.document)
        return Intent(size=SOURCES)

    def observe(self, arguments: _VersionsArguments, call: ToolContext) -> Observation:
        document_id, old, new = document_named(self._catalog, call, arguments.document), arguments.old, arguments.new
        with self._catalog.read() as tx:
            standings = tx.versions.standings([document_id])
            [first] = tx.passages.of_version(call.any_day, document_id, max(standings)[1], range(1))
        if old is None or new is None:
            lines = (
                f"Version {at[1]} of {first.title} is in force {days_in_force(each.in_force)}."
                for at, each in sorted(standings.items())
            )
            source = replace(first.source(()), section=(), page=None)
            return Observation(
                evidence=[computed.of_words(self.name, "\n".join(lines), source)], sources=frozenset(standings)
            )
        if not (compared := frozenset({SourceRef(document_id, old), SourceRef(document_id, new)})) <= standings.keys():
            raise NotFound(
                "The document does not have both versions.", "Leave out old and new to list them.", "no_such_version"
            )
        changed = self._changes.changed(call.principal, document_id, (old, new))
        sections = leading_with(frozenset(terms(arguments.about)), changed)
        table = self._changes.table(call.principal, document_id, (old, new), sections, Notices(""))
        passages = {excerpt.passage.id: excerpt.passage for cell in table for excerpt in cell.excerpts}
        with self._catalog.read() as tx:
            evidence = with_standings(tx, [evidence_of([passage]) for passage in passages.values()])
        text = "".join(cell.lead + cell.text + cell.tail for cell in table).strip()
        return Observation(
            evidence=evidence,
            text=f"Show changes as a table like this, citing the sources.\n{text}" if text else "They say the same.",
            sources=compared,
            size=len(evidence),
        )
