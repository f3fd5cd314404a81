"""The message that a report is sent with, as plain text and as HTML. Charts and large tables stay in the file."""

from dataclasses import replace

from citewell.reports.rendering import elements, style, to_text
from citewell.reports.rendering.elements import Element, Layout, Picture, ReportGrid, ReportParagraph, TextSpan
from citewell.reports.rendering.to_html import TEMPLATES

_MOST_ROWS, _MOST_COLUMNS = 15, 6


def write(layout: Layout) -> tuple[str, str]:
    parts = [replace(part, elements=[_in_mail(each, layout) for each in part.elements]) for part in layout.parts]
    layout = replace(layout, parts=parts)
    html = TEMPLATES.get_template("mail.html").render(report=layout, e=elements, style=style)
    return to_text.write(layout, underlined=True), html


def _in_mail(element: Element, layout: Layout) -> Element:
    is_large = isinstance(element, ReportGrid) and (
        len(element.result.rows) > _MOST_ROWS or len(element.columns) > _MOST_COLUMNS
    )
    if isinstance(element, Picture) or (isinstance(element, ReportGrid) and is_large):
        return ReportParagraph("note", [*element.caption.spans, TextSpan(f" ({layout.words.in_the_file})")])
    return element
