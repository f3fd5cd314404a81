"""A report as Markdown, with GitHub's tables."""

import re
import textwrap
from base64 import b64encode

from citewell.core.lines import one_line
from citewell.reports.rendering.elements import (
    BulletList,
    Element,
    Layout,
    Picture,
    ReportGrid,
    ReportParagraph,
    TextSpan,
)

# Beside CommonMark's signs: those of tables, struck text, mathematics, bare links and heading attributes.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$#@{]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|!$", re.IGNORECASE)
_OPENS_A_BLOCK = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=:])", re.MULTILINE)


def write(layout: Layout) -> bytes:
    blocks = [f"# {_escaped(layout.title)}", layout.day]
    pictures: list[str] = []
    for part in layout.parts:
        blocks += [f'## <a id="{part.anchor}"></a>{_escaped(part.heading)}'] if part.heading else []
        blocks += [block for element in part.elements for block in _blocks(element, pictures)]
    return ("\n\n".join(filter(None, blocks + pictures)) + "\n").encode()


def _blocks(element: Element, pictures: list[str]) -> list[str]:
    """A picture's data goes to `pictures`, so that the text reads well without a viewer."""
    match element:
        case BulletList():
            items = ((mark.replace("•", "-"), _inline(item)) for mark, item in element.marked)
            lines = "\n".join(f"{mark} " + text.replace("\n", "\n" + " " * (len(mark) + 1)) for mark, text in items)
            return [textwrap.indent(lines, "    " * element.depth)]
        case ReportGrid():
            return [_paragraph(element.caption), _table(element), *map(_paragraph, element.notes)]
        case Picture():
            name = f"picture:{len(pictures) + 1}"
            pictures.append(f"[{name}]: data:image/png;base64,{b64encode(element.png).decode()}")
            return [_paragraph(element.caption), f"![{_escaped(one_line(element.chart.title))}][{name}]"]
    return [_paragraph(element)]


def _paragraph(paragraph: ReportParagraph) -> str:
    if paragraph.style == "code":
        fence = _fence(paragraph.text, 3)
        return f"{fence}\n{paragraph.text}\n{fence}"
    text = _inline(paragraph)
    if paragraph.style == "quote":
        return "> " + text.replace("\n", "\n> ")
    if paragraph.style == "subheading":
        return f"### {text}"
    anchor = f'<a id="{paragraph.anchor}"></a>' if paragraph.anchor else ""
    return f"{anchor}**{text}**" if paragraph.style in ("caption", "entry") else anchor + text


def escaped(text: str) -> str:
    """Plain text as Markdown that shows the same."""
    return _OPENS_A_BLOCK.sub(r"\1\\\2", _escaped(text))


def _inline(paragraph: ReportParagraph) -> str:
    lines = filter(None, map(str.strip, _joined(paragraph.spans).split("\n")))
    return _OPENS_A_BLOCK.sub(r"\1\\\2", "  \n".join(lines))


def _joined(spans: list[TextSpan]) -> str:
    texts = ["", *(span.text for span in spans), ""]
    return "".join(_span(span, texts[at][-1:] + texts[at + 2][:1]) for at, span in enumerate(spans))


def _span(span: TextSpan, neighbours: str = "") -> str:
    if span.link:
        return f"[{_linked(span.text)}](#{span.link})"
    if not (words := span.text.strip()) or not (span.bold or span.italic or span.code):
        return _escaped(span.text)
    ticks = _fence(words, 1)
    inside = f"{ticks} {words} {ticks}" if "`" in words else f"`{words}`"
    inside, (before, _, after) = inside if span.code else _escaped(words), span.text.partition(words)
    # Stars between a sign and a letter, as in "**5%**입니다", would stay stars.
    needs_tags = any(map(str.isalnum, neighbours)) and not (words[0] + words[-1]).isalnum()
    for is_set, stars, tag in ((span.italic, "*", "em"), (span.bold, "**", "strong")):
        if is_set:
            inside = f"<{tag}>{inside}</{tag}>" if needs_tags else f"{stars}{inside}{stars}"
    return f"{before}{inside}{after}"


def _fence(code: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])


def _linked(text: str) -> str:
    return text if re.fullmatch(r"\[[^\W_]+\]", text) else _escaped(text)


def _table(grid: ReportGrid) -> str:
    headings = [_escaped(column.heading) for column in grid.columns]
    rules = ["---:" if column.numeric else "---" for column in grid.columns]
    rows = ([_cell(column.spans(row)) for column in grid.columns] for row in range(len(grid.result.rows)))
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rules, *rows] if row)


def _cell(spans: list[TextSpan]) -> str:
    """A bar ends a cell even inside code."""
    return one_line("".join(_span(span).replace("|", "\\|") if span.code else _span(span) for span in spans))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
