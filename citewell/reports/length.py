"""Holding a report to its length. The model is told how much to write, and code cuts whatever still does not fit."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from citewell.core.reports import ReportContent, Section, Template
from citewell.language.sentences import sentences
from citewell.reports.rendering import pages_filled
from citewell.reports.rendering.labels import words_for

MARKS = re.compile(r" ?\[(\d+|\?)\]")
_WORDS_A_PAGE, _WORDS_FOR_TITLE_AND_SOURCES = 350, 100
_SUMMARYS_SHARE, _LONGEST_SUMMARY = 0.2, 120
_SPARE = 0.06
"""Of a page. Word lays the same text out in other fonts."""
_KEPT_FOR_A_FIGURE = 0.6
"""The last chart or table goes before the text is cut to less than this share."""
_TABLE_ROWS = (50, 20, 10, 5)
_BLOCK = re.compile(r"[ \t>]*(?:[-*+] |\d{1,3}[.)] |\|)")
_RULE = re.compile(r"[-|: ]*")


def summary_words(template: Template) -> int:
    words = _words_in_all(template)
    return min(round(words * _SUMMARYS_SHARE), _LONGEST_SUMMARY) if words else _LONGEST_SUMMARY


def section_words(template: Template) -> int | None:
    words = _words_in_all(template)
    return words and max((words - summary_words(template)) // len(template.sections), 10)


def count_words(text: str) -> int:
    return sum(any(map(str.isalnum, word)) for word in MARKS.sub("", text).split())


def first_sentence(text: str) -> str:
    """With its marks. Empty unless the text opens with a cited sentence that stands by itself."""
    line = text.strip().partition("\n")[0]
    first = "" if _BLOCK.match(line) else line[: min(_sentence_starts(line), default=len(line))].strip()
    return first if re.search(r"\[\d+\]\W?$", first) and "[?]" not in first else ""


def fitted(
    content: ReportContent, pages: int | None, words: int | None, *, keeps_charts: bool = False
) -> ReportContent:
    """With as little taken out as will do. Its notes say what was, and whether it is still too long.

    With `keeps_charts`, they were asked for, and the text is cut before any of them goes.
    """

    def fits(draft: ReportContent) -> bool:
        too_wordy = words and sum(count_words(each.text) for each in draft.all_sections) > words
        return not (too_wordy or (pages and pages_filled(draft) > pages - _SPARE))

    if fits(content):
        return content
    start = replace(content, compact=bool(pages))
    whole = start.all_sections
    for drafts in _ways_to_fit_pages(whole, keeps_charts) if pages else [[whole, *_with_less_text(whole)]]:
        at = bisect_left(drafts, True, key=lambda sections: fits(_finished(start, sections)))
        if at < len(drafts):
            return _finished(start, drafts[at])
    # Cutting all that can be cut would not do either, and would leave nothing worth reading.
    return replace(start, notes=[*start.notes, words_for(content.title).too_long])


def _words_in_all(template: Template) -> int | None:
    on_pages = template.pages and template.pages * _WORDS_A_PAGE - _WORDS_FOR_TITLE_AND_SOURCES
    return min(filter(None, [template.words, on_pages]), default=None)


def _ways_to_fit_pages(whole: list[Section], keeps_charts: bool) -> Iterator[list[list[Section]]]:
    """The best way first. Each is a series of ever shorter drafts."""
    drafts = [whole, *_with_shorter_tables(whole)]
    if keeps_charts:
        sections = drafts[-1]
        for at in range(len(sections)):
            while sections[at].tables and (fewer := _without_figure(sections, at)) != sections:
                drafts.append(sections := fewer)
        yield [*drafts, *_with_less_text(sections)]
        for at in reversed([at for at, each in enumerate(sections) for _ in each.charts][1:]):
            yield [sections := _without_figure(sections, at), *_with_less_text(sections)]
    else:
        figures = [at for at, each in enumerate(drafts[-1]) for _ in (*each.charts, *each.tables)]
        for at in reversed(figures[1:]):
            drafts.append(_without_figure(drafts[-1], at))
        sections, least = drafts[-1], _KEPT_FOR_A_FIGURE * _size(whole)
        yield [*drafts, *takewhile(lambda each: _size(each) >= least, _with_less_text(sections))]
    for at in range(len(sections)):
        sections = _without_figure(sections, at)
    yield [sections, *_with_less_text(sections)]


def _with_shorter_tables(sections: list[Section]) -> Iterator[list[Section]]:
    """Each time with a little less: tables' last rows, and then the tables that a chart shows."""
    for most in _TABLE_ROWS:
        yield (sections := [_with_rows(each, most) for each in sections])
    for at in reversed(range(len(sections))):
        charted = {chart.citation_id for chart in sections[at].charts}
        tables = [table for table in sections[at].tables if table.citation_id not in charted]
        yield (sections := _changed(sections, at, tables=tables))


def _told(section: Section) -> Section:
    """Without the tables that a chart shows whole, which are no loss."""
    drawn = {(each.citation_id, len(each.labels), len(each.series) + 1) for each in section.charts}
    tables = [t for t in section.tables if (t.citation_id, len(t.result.rows), len(t.result.columns)) not in drawn]
    return replace(section, tables=tables)


def _with_less_text(sections: list[Section]) -> Iterator[list[Section]]:
    """Each time, the longest text loses its end. An answer leads with what matters most."""
    ends = [_cutting_places(each.text) for each in sections]
    while any(ends):
        at = max((at for at in range(len(ends)) if ends[at]), key=lambda at: len(sections[at].text))
        yield (sections := _changed(sections, at, text=sections[at].text[: ends[at].pop()].rstrip()))


def _size(sections: list[Section]) -> int:
    return sum(len(each.text) for each in sections)


def _changed(sections: list[Section], at: int, **changes: object) -> list[Section]:
    return [*sections[:at], replace(sections[at], **changes), *sections[at + 1 :]]  # type: ignore[arg-type]


def _without_figure(sections: list[Section], at: int) -> list[Section]:
    tables, charts = sections[at].tables, sections[at].charts
    if not sections[at].text and len(tables) + len(charts) == 1:
        return sections
    return _changed(sections, at, tables=tables[:-1]) if tables else _changed(sections, at, charts=charts[:-1])


def _with_rows(section: Section, most: int) -> Section:
    tables = [
        replace(each, result=replace(each.result, rows=each.result.rows[:most], truncated=True))
        if len(each.result.rows) > most
        else each
        for each in section.tables
    ]
    return replace(section, tables=tables)


def _cutting_places(text: str) -> list[int]:
    """Where the text may end: after a sentence, an item, a row or a block of code, and never after a lead-in."""
    places, start, is_code = list[int](), 0, False
    for line, following in zip(lines := text.split("\n"), [*lines[1:], ""], strict=True):
        is_code ^= line.lstrip(" >").startswith(("```", "~~~"))
        is_header = "|" in following and _RULE.fullmatch(following)
        if not (is_code or is_header or _RULE.fullmatch(line) or line.startswith("#")):
            places += [] if _BLOCK.match(line) else [start + at for at in _sentence_starts(line)]
            places += [] if MARKS.sub("", line).rstrip("*_ ").endswith((":", "：")) else [start + len(line)]
        start += len(line) + 1
    return [at for at in places if text[at:].strip()]


def _sentence_starts(line: str) -> list[int]:
    """Of the second and later ones, outside bold text and code. A sentence's marks stay with it."""
    starts = [start for start, _ in sentences(MARKS.sub(lambda mark: " " * len(mark[0]), line))][1:]
    return [at for at in starts if not (line.count("**", 0, at) % 2 or line.count("`", 0, at) % 2)]


def _finished(whole: ReportContent, sections: list[Section]) -> ReportContent:
    """Says which sections are no longer whole, and lists only the sources that are still cited."""
    cut = [
        each.heading for each, before in zip(sections, whole.all_sections, strict=True) if _told(each) != _told(before)
    ]
    cited = {mark for each in sections for mark in MARKS.findall(each.text)}
    cited |= {figure.citation_id for each in sections for figure in each.tables}
    cited |= {figure.citation_id for each in sections for figure in each.charts}
    said = words_for(whole.title).shortened.format(", ".join(f"“{heading}”" for heading in cut))
    return replace(
        whole,
        summary=sections[0] if whole.summary else None,
        sections=sections[bool(whole.summary) :],
        citations=[each for each in whole.citations if each.id in cited],
        notes=[*whole.notes, *[said] * bool(cut)],
    )
