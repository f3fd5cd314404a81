"""What a quoted answer shows of the candidates: a passage, a table's rows, or that something is not listed.

The first half works out which rows of a table a question names, and draws them. `QuoteBuilder` is the entry point.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest

from citewell.answer.extractive import passages
from citewell.answer.extractive.matching import FOLLOWED_BY, ParsedQuestion, ProperNames
from citewell.answer.extractive.named_documents import MOST_CHOICES
from citewell.answer.extractive.passages import LONGEST, Block, quotable
from citewell.answer.extractive.selection import LIKELY, Candidate, SentenceSelector
from citewell.answer.notices import Notices
from citewell.context.evidence import Evidence, Neighbours
from citewell.context.statements import CitedSentence, Excerpt, in_a_cell, statements
from citewell.core.chunks import Chunk, Passage
from citewell.core.trace import Trace
from citewell.language.phrases import WORD
from citewell.models.analyzer import terms
from citewell.retrieval.table_fit import label_terms

_SMALL = 12
"""In rows, or in columns."""
_LABEL_WORDS = 6
_LONG_ROW = 550
_FIGURE = re.compile(r"[^a-zA-Z\d]*\d[\d.,]*[^a-zA-Z\d]*")

_RUNNER_UP = 0.65
"""A second passage is shown if it has this share of the first one's confidence, and there is room."""
_BRIEF, _PARAGRAPH = 380, 580
_ON_THE_QUESTION = 0.6
"""The share of the question's terms that another paragraph needs to be shown beside a plain fact."""
_FOR_THE_REST = "What applies to any other {kind} that is not listed?"


@dataclass(frozen=True)
class QuotedRow:
    excerpts: tuple[Excerpt, ...]
    """Several for a row that was too long for a chunk, and was parted between its cells."""
    cells: tuple[str, ...]
    is_whole: bool
    """Whether a cell that is empty here is empty in the document."""
    overflow: Excerpt | None = None
    """The start of a cell that is too long even by itself, and so is stored as text."""

    @property
    def text(self) -> str:
        return " | ".join(filter(None, self.cells))

    @property
    def chunk(self) -> Chunk:
        return self.excerpts[0].passage.chunk


@dataclass(frozen=True, kw_only=True)
class RowLookup:
    rows: list[QuotedRow] = field(default_factory=list)
    """Those that the question names. With none and nothing `unlisted`, it asks about the table."""
    unlisted: str = ""
    """What it asks about, in its own words, if no row is for that."""
    choices: list[str] = field(default_factory=list)
    """The rows' labels, if it means one of several."""


def _table_of(key: Excerpt, evidence: Evidence) -> list[QuotedRow]:
    """As much of the key's table as the evidence holds."""
    table: list[QuotedRow] = []
    own = [each for each in evidence.passages if each == key.passage or _has_rows(each, key.passage)]
    for excerpt in quotable(Excerpt(each, (part,)) for each in evidence.passages for part in each.chunk.parts):
        if table and not (table[-1].is_whole or table[-1].overflow) and excerpt.parts[0].kind == "sentence":
            is_cell = excerpt.parts[0].block == table[-1].excerpts[0].parts[0].block
            table[-1] = replace(table[-1], overflow=excerpt if is_cell else None)
        if not excerpt.is_row or excerpt.passage not in own:
            continue
        cells = excerpt.parts[0].cells or (excerpt.quote,)
        row = QuotedRow((excerpt,), cells, excerpt.quote.count("|") - "".join(cells).count("|") >= len(cells) - 1)
        if table and _continues(table[-1], row):
            filled = tuple(one or other for one, other in zip_longest(table[-1].cells, cells, fillvalue=""))
            table[-1] = replace(table[-1], excerpts=(*table[-1].excerpts, excerpt), cells=filled)
        else:
            table.append(row)
    return table


def _goes_on(key: Excerpt, evidence: Evidence, neighbours: Neighbours) -> bool:
    """Whether the key's table has rows that the evidence lacks."""
    ends = {evidence.passages[0], evidence.passages[-1]}
    near = (each for end in ends if _has_rows(end, key.passage) for each in neighbours(end).values())
    return any(_has_rows(each, key.passage) and each not in evidence.passages for each in near)


def _look_up(
    asked: ParsedQuestion,
    key: QuotedRow,
    table: Sequence[QuotedRow],
    evidence: Evidence,
    is_name: Callable[[str], bool],
) -> RowLookup:
    chunk = key.chunk
    around = asked.met_by(" ".join([chunk.context, chunk.caption, *chunk.columns]))
    held = around | asked.met_by(" ".join(passage.chunk.text for passage in evidence.passages))

    def named_by(subject: str) -> RowLookup:
        wanted, words = set(terms(subject)), WORD.findall(subject)
        met = {row: asked.met_by(row.text) & wanted - around or _whole_label(row, wanted) for row in table}
        best = max([met[key], *met.values()], key=len)
        rows = [row for row in table if best and met[row] == best]
        rows = [row for row in rows if _label(row, best)] or rows
        absent = [word for word in words if (wanted - held).intersection(terms(word))]
        if not rows:
            return RowLookup(unlisted=" ".join(filter(is_name, absent)))
        labels = [_label(row, best) for row in rows]
        if exact := [row for row, label in zip(rows, labels, strict=True) if label and label_terms(label) <= wanted]:
            return RowLookup(rows=exact)
        if not all(labels):
            return RowLookup(rows=rows)
        for before, word in pairwise(words):
            # In "pressure sensor" or "Anna Schmidt", the word that the table lacks displaces one that each row has.
            is_other_kind = before in absent and all(terms(label)[1:][-1:] == terms(word) for label in labels)
            is_namesake = word in absent and all(label.casefold().split()[0] == before.casefold() for label in labels)
            if is_other_kind or (is_namesake and is_name(before) and is_name(word)):
                return RowLookup(unlisted=f"{before} {word}")
        # The plural is not a word of the labels.
        is_one = all(not set(label.casefold().split()).isdisjoint(map(str.casefold, words)) for label in labels)
        is_choice = is_one and 1 < len(set(labels)) == len(rows) <= MOST_CHOICES and not (asked.about or chunk.page)
        return RowLookup(rows=rows, choices=labels if is_choice else [])

    found, new = named_by(asked.about or asked.inner), set(terms(asked.about))
    if found != RowLookup() or not new:
        return found
    if new.isdisjoint(asked.met_by(" ".join(chunk.columns))):
        return (
            RowLookup(unlisted=" ".join(WORD.findall(asked.about))) if new - held and " " in asked.own_words else found
        )
    # "And meals?" asks for another column of the row that was named last.
    earlier = map(named_by, reversed(asked.earlier.split(FOLLOWED_BY))) if new <= held else ()
    return next((each for each in earlier if each != RowLookup()), found)


def _as_table(rows: Sequence[QuotedRow], asked: ParsedQuestion, *, is_named: bool) -> Iterator[CitedSentence]:
    """Under their caption and column headings, which hold the units. The cells that were asked for are in bold."""
    chunk, width = rows[0].chunk, max(len(row.cells) for row in rows)
    names, *lines = ([*cells, *[""] * width][:width] for cells in (chunk.columns, *(row.cells for row in rows)))
    # An empty price is the answer to "how much". A printed table's empty columns are only its layout.
    shows_gaps = width <= _SMALL and not chunk.page and all(row.is_whole for row in rows)
    kept = [at for at in range(width) if any(line[at] for line in lines) or (shows_gaps and names[at])]
    figures = [at for at in kept[1:] if _FIGURE.fullmatch(lines[0][at]) and not asked.wants_prose]
    bold = (_columns_named(asked, names) or figures[: len(figures) == 1]) if is_named else []
    if caption := " ".join(chunk.caption.split()):
        yield CitedSentence(caption, lead="\n\n")
    yield CitedSentence(_line([in_a_cell(names[at]) for at in kept]), lead="\n\n", tail=f" |\n|{' --- |' * len(kept)}")
    for row, line in zip(rows, lines, strict=True):
        cells = [in_a_cell(cell) for cell in line]
        marked = [f"**{cells[at]}**" if at in bold and cells[at] and "*" not in cells[at] else cells[at] for at in kept]
        yield CitedSentence(_line(marked), row.excerpts, tail=" |")


def _columns_named(asked: ParsedQuestion, names: Sequence[str]) -> list[int]:
    """Those after the first that fit the question best. A follow-up's own words go before the earlier ones."""
    new = set(terms(asked.about))
    fits = {at: (len(met & new), len(met)) for at, name in enumerate(names) if at and (met := asked.met_by(name))}
    return [at for at in fits if fits[at] == max(fits.values())]


def _long_cell(row: QuotedRow, asked: ParsedQuestion) -> Iterator[CitedSentence]:
    """What there is room for of a cell that the row had to leave out, unless the question names another."""
    if row.overflow and not any("".join(row.cells[at : at + 1]) for at in _columns_named(asked, row.chunk.columns)):
        words = " ".join(row.overflow.quote[:_LONG_ROW].rsplit(" ", 1)[0].split())
        yield CitedSentence(f"{words} …", (row.overflow,), "\n\n")


def _empty_columns(row: QuotedRow, asked: ParsedQuestion) -> list[str]:
    """Those that the question names in full, and that have no value in the row."""
    said = set(terms(asked.text))
    empty = (name for name, cell in zip(row.chunk.columns, row.cells, strict=False) if row.is_whole and not cell)
    return [name for name in empty if set() < set(terms(name.partition("(")[0])) <= said]


def _that_fit(rows: Sequence[QuotedRow], key: QuotedRow, room: int) -> list[QuotedRow]:
    """As many as there is room for, the key among them."""
    room -= len(key.excerpts[0].headings) + len(key.chunk.caption) + 6 * len(key.cells)
    kept: list[QuotedRow] = []
    for row in sorted(rows, key=lambda row: row.excerpts != key.excerpts):
        room -= len(row.text) + 14
        kept += [row] if room >= 0 or not kept else []
    return [row for row in rows if row in kept]


def _narrowed(row: QuotedRow, asked: ParsedQuestion) -> QuotedRow:
    """A row of long cells keeps only its labels and the columns that the question names."""
    named = _columns_named(asked, row.chunk.columns)
    if len(row.text) <= _LONG_ROW or not named:
        return row
    labels = [0, 1] if len("".join(row.cells[1:2]).split()) <= _LABEL_WORDS else [0]
    return replace(row, cells=tuple(cell * (at in labels + named) for at, cell in enumerate(row.cells)), is_whole=False)


def _has_rows(passage: Passage, of: Passage) -> bool:
    chunk = passage.chunk
    is_alike = (chunk.columns, chunk.section) == (of.chunk.columns, of.chunk.section)
    return is_alike and not chunk.summarises and any(part.kind == "row" for part in chunk.parts)


def _continues(before: QuotedRow, row: QuotedRow) -> bool:
    """Whether both are parts of a row, and the second begins to the right of where the first ends."""
    end = max((at for at, cell in enumerate(before.cells) if cell), default=0)
    return not (before.is_whole or row.is_whole or any(row.cells[: end + 1]))


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)}"


def _whole_label(row: QuotedRow, wanted: set[str]) -> set[str]:
    """A label such as "Net sales" names its row even if the table's heading has those words too."""
    label = label_terms(row.cells[0])
    return label if label <= wanted else set()


def _label(row: QuotedRow, met: set[str]) -> str:
    """The short cell that has the words."""
    cells = (cell for cell in row.cells[:2] if len(cell.split()) <= _LABEL_WORDS)
    return next((cell for cell in cells if met.issubset(terms(cell))), "")


@dataclass(frozen=True, kw_only=True)
class Quote:
    said: list[CitedSentence] = field(default_factory=list)
    """Empty for an abstention."""
    keys: list[Excerpt] = field(default_factory=list)
    """The sentences or rows that answer."""
    reason: str = ""
    """For an abstention, if there is more to say than that nothing was found."""
    choices: list[str] = field(default_factory=list)

    @property
    def excerpts(self) -> list[Excerpt]:
        return [excerpt for said in self.said for excerpt in said.excerpts]

    @property
    def length(self) -> int:
        return sum(len(said.lead) + len(said.text) + len(said.tail) + 4 * len(said.excerpts) for said in self.said)


@dataclass(frozen=True)
class QuoteBuilder:
    """Turns the best candidates for one question into the Markdown that the user sees."""

    asked: ParsedQuestion
    selector: SentenceSelector
    names: ProperNames
    neighbours: Neighbours
    notices: Notices
    trace: Trace

    def answer(self, candidates: Sequence[Candidate]) -> Quote:
        """A question about several names gets a quote for each, under its document's title."""
        likely = [each for each in candidates if each.confidence >= LIKELY]
        sides = [next((c for c in likely if c.key.passage.document_id in side), None) for side in self.asked.sides]
        if sides and all(sides):
            return _together([self._titled(each, LONGEST // len(sides)) for each in filter(None, sides)])
        refusal = Quote()
        for at, candidate in enumerate(likely):
            quoted = self._titled(candidate, LONGEST) if sides else self.quote(candidate, LONGEST)
            if quoted.choices:
                return quoted
            if quoted.said and (not refusal.reason or self._has_subject(candidate)):
                return self._with_runner_up(quoted, candidate, candidates[at + 1 :])
            refusal = refusal if refusal.reason else quoted
        if likely or not candidates:
            return refusal
        # What is on the subject scores low for a name that it lacks, and for a word that several rows have.
        chunk, first = candidates[0].key.passage.chunk, self.quote(candidates[0], LONGEST)
        is_on_subject = self.asked.met_by(" ".join([chunk.caption, *chunk.columns, candidates[0].key.quote]))
        return first if is_on_subject and not first.keys else refusal

    def quote(self, candidate: Candidate, room: int) -> Quote:
        key, evidence = candidate.key, candidate.evidence
        if key.is_row:
            return self._rows(candidate, room)
        around = " ".join([key.passage.key, *(passage.chunk.searched for passage in evidence.passages)])
        if name := self.names.displaced(self.asked.own_words, key, around):
            return Quote(reason=self.notices("unmentioned", name=name))
        paragraph = self._paragraph(candidate)

        def is_wanted(block: Block, follows: bool) -> bool:
            """What follows under the same heading is part of the rule. Anything else has to speak of the question."""
            share = self.asked.share_in(" ".join(each.quote for each in block))
            is_headed = key.passage.chunk.section not in ((), (key.passage.title,))
            return share >= _ON_THE_QUESTION or (paragraph != _BRIEF and ((follows and is_headed) or share > 0))

        shown = passages.passage_around(key, evidence, paragraph, room, is_wanted)
        return Quote(said=list(passages.as_markdown(shown, [key])), keys=[key])

    def _paragraph(self, candidate: Candidate) -> int:
        """Who asks what they may do needs all of a rule. A plain fact needs little around it."""
        return LONGEST if self.asked.is_personal else _BRIEF if candidate.is_pinpointed else _PARAGRAPH

    def _has_subject(self, candidate: Candidate) -> bool:
        names = [word for word in self.asked.own_words.split() if self.names.is_name(word.strip("?,."))]
        return set(terms(" ".join(names))) <= set(terms(candidate.key.passage.chunk.searched)) and bool(names)

    def _with_runner_up(self, quoted: Quote, first: Candidate, others: Sequence[Candidate]) -> Quote:
        second = next((each for each in others if each.confidence >= first.confidence * _RUNNER_UP), None)
        if second is None or not quoted.keys or first.key.is_row or second.key.is_row:
            return quoted
        # Without a reranker, a passage is likely even if only its document's title has the question's words.
        if not (second.signals or self.asked.met_by(second.key.quote)):
            return quoted
        # A plain fact needs a second passage only if another document answers as plainly.
        is_elsewhere = second.is_pinpointed and second.key.passage.title != first.key.passage.title
        if self._paragraph(first) == _BRIEF and not is_elsewhere:
            return quoted
        whole, quoted = quoted, self.quote(first, _PARAGRAPH)
        room = LONGEST - quoted.length - len(first.key.passage.title) - len(second.key.passage.title)
        more = self.quote(second, room) if room > len(second.key.quote) else Quote()
        if not more.said or more.length > room or {e.quote for e in more.keys} & {e.quote for e in quoted.keys}:
            return whole
        if second.key.passage.title == first.key.passage.title:
            return _together([quoted, more])
        return _together([_under_title(quoted), _under_title(more)])

    def _titled(self, candidate: Candidate, room: int) -> Quote:
        return _under_title(self.quote(candidate, room))

    def _rows(self, candidate: Candidate, room: int) -> Quote:
        key, asked, evidence = candidate.key, self.asked, candidate.evidence
        table = _table_of(key, evidence)
        own = next(row for row in table if key in row.excerpts)
        found = _look_up(asked, own, table, evidence, self.names.is_name)
        if found.choices:
            return Quote(choices=found.choices)
        if found.unlisted:
            return self._unlisted(candidate, found.unlisted, table)
        own = own if own in found.rows or not found.rows else found.rows[0]
        wanted = [_narrowed(row, asked) for row in found.rows] or table
        shown = _that_fit(wanted, own, room)
        said = list(_as_table(shown, asked, is_named=bool(found.rows)))
        if len(found.rows) == 1:
            missing = (self.notices("missing", column=column) for column in _empty_columns(own, asked))
            said += [*_long_cell(own, asked), *(CitedSentence(notice, lead="\n\n") for notice in missing)]
        if len(shown) < len(wanted) or (len(found.rows) != 1 and _goes_on(key, evidence, self.neighbours)):
            said.append(CitedSentence(self.notices("rows_left"), lead="\n\n"))
        quoted = Quote(said=said, keys=[(found.rows or [own])[0].excerpts[0]])
        notes = [] if key.passage.chunk.page and len(table) > _SMALL else _prose_beside(candidate)
        if notes and quoted.length + sum(len(each.quote) for each in notes) <= min(room, LONGEST * 2 // 3):
            return _together([quoted, Quote(said=list(passages.as_markdown(notes, [])))])
        return quoted

    def _unlisted(self, candidate: Candidate, name: str, table: Sequence[QuotedRow]) -> Quote:
        """With the rule for the rest if there is one, and the row that the rule points to."""
        key = candidate.key
        notice = self.notices("unlisted", name=name, title=key.passage.title)
        question = _FOR_THE_REST.format(kind="".join(key.passage.chunk.columns[:1]).lower())
        rule = self.selector.best_for(question, [*_prose_beside(candidate), table[-1].excerpts[0]], self.trace)
        if rule is None:
            return Quote(reason=notice)
        said = set(terms(rule.quote))
        meant = [row for row in table if rule in row.excerpts or set() < set(terms(row.cells[0])) <= said]
        lines = _as_table(meant, self.asked, is_named=True) if meant else ()
        return Quote(said=[CitedSentence(notice), *passages.as_markdown([rule] * (not rule.is_row), []), *lines])


def _prose_beside(candidate: Candidate) -> list[Excerpt]:
    """What a table's own section says, which is where its conditions are."""
    chunk, block = candidate.key.passage.chunk, candidate.key.parts[0].block
    beside = (each for each in statements(candidate.evidence) if each.passage.chunk.section == chunk.section)
    # A very long cell of another row is stored as sentences too.
    prose = (each for each in beside if each.parts[0].kind == "sentence" and each.parts[0].block != block)
    return passages.quotable(each for each in prose if each.quote not in chunk.caption)


def _under_title(quoted: Quote) -> Quote:
    title = [CitedSentence(f"{each.passage.title}:") for each in quoted.excerpts[:1]]
    return replace(quoted, said=[*title, *quoted.said])


def _together(several: Sequence[Quote]) -> Quote:
    said = [each if at else replace(each, lead="\n\n") for one in several for at, each in enumerate(one.said)]
    return Quote(said=said, keys=[key for one in several for key in one.keys])
