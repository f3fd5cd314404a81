"""All that a report's file holds, as plain text, for whoever decides whether it may be sent."""

from collections.abc import Iterator

from citewell.core.lines import one_line
from citewell.reports.rendering.elements import BulletList, Element, Layout, Picture, ReportGrid

_MOST_ROWS, _LONGEST_RULE = 50, 72


def write(layout: Layout, *, underlined: bool = False) -> str:
    def heading(text: str, sign: str) -> str:
        return f"{text}\n{sign * min(len(text), _LONGEST_RULE)}" if text and underlined else text

    blocks = [f"{heading(layout.title, '=')}\n{layout.day}"]
    for part in (each for each in layout.parts if each.anchor != "contents"):
        blocks += [heading(part.heading, "-"), *("\n".join(_lines(element, layout)) for element in part.elements)]
    return "\n\n".join(filter(None, blocks))


def _lines(element: Element, layout: Layout) -> Iterator[str]:
    match element:
        case BulletList():
            yield from (f"{'  ' * element.depth}{mark} {item.text}" for mark, item in element.marked)
        case ReportGrid():
            rows = element.rows
            yield element.caption.text
            yield " | ".join(column.heading for column in element.columns)
            yield from (" | ".join(map(one_line, row)) for row in rows[:_MOST_ROWS])
            if len(rows) > _MOST_ROWS:
                yield layout.words.more_in_file.format(len(rows) - _MOST_ROWS)
            yield from (note.text for note in element.notes)
        case Picture():
            yield f"{element.caption.text}: {one_line(element.chart.title)}"
            for series in element.chart.series:
                pairs = zip(element.chart.labels, series.values, strict=False)
                yield one_line(f"{series.name}: " + "; ".join(f"{label} {value or '–'}" for label, value in pairs))
        case _:
            yield element.text
