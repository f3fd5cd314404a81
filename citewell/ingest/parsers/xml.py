"""XML data of any schema, read as a tree of named values."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from lxml import etree

from citewell.core.blocks import Parsed, ParseWarning
from citewell.core.errors import TooLarge, UnreadableFile
from citewell.core.limits import MAX_NESTING
from citewell.core.lines import one_line
from citewell.ingest.parsers.html import page_text, read_html
from citewell.ingest.parsers.records import DataNode, read_tree

_DECLARATION = re.compile(r"\A(\s*)<\?xml\b[^>]*>")
_SCHEMA_HINT = "{http://www.w3.org/2001/XMLSchema-instance}"
# The inline marks of DocBook, JATS, DITA and HTML whose loss would change a figure or a rule.
_MARKS = {
    **dict.fromkeys(("sup", "superscript"), ("^", "")),
    **dict.fromkeys(("s", "del", "strike", "line-through"), ("~~", "~~")),
}


def parse(path: Path) -> Parsed:
    source = page_text(path.read_bytes())
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_pis=True)
    try:
        root = etree.fromstring(_DECLARATION.sub(r"\1", source.text), parser)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise _too_deep() from None
        raise UnreadableFile(
            f"The file is not well-formed XML: {error.msg}.", "Correct it, or export it again."
        ) from None
    if _name(root.tag) == "html":
        return read_html(source, bold_headings=True)
    warnings = list(source.warnings)
    if comments := sum(1 for _ in root.iter(etree.Comment)):
        warnings.append(ParseWarning("hidden_text", f"Comments ({comments:,}) were left out."))
        etree.strip_tags(root, etree.Comment)
    parsed = read_tree(_node(root, 0, repeated=False))
    return replace(parsed, warnings=(*warnings, *parsed.warnings))


def _node(element: etree._Element, depth: int, *, repeated: bool) -> DataNode:
    if depth > MAX_NESTING:
        raise _too_deep()
    name, line = _name(element.tag), element.sourceline or 1
    fields = [DataNode(_name(key), line, line, text) for key, text in element.items() if _SCHEMA_HINT not in key]
    if not len(element) or (element.text or "").strip() or any((inner.tail or "").strip() for inner in element):
        text = _text(element)
        return DataNode(name, line, line + text.rstrip().count("\n"), one_line(text), fields, repeated)
    counts = Counter(inner.tag for inner in element)
    children = [_node(inner, depth + 1, repeated=counts[inner.tag] > 1) for inner in element]
    return DataNode(name, line, children[-1].last, None, fields + children, repeated)


def _text(element: etree._Element) -> str:
    """With the text of the elements inside it, as in a paragraph that has bold words."""
    text = element.text or ""
    for inner in element:
        opening, closing = _MARKS.get(_name(inner.tag), ("", ""))
        gap = "" if inner.tail and (inner.text or len(inner)) else " "
        text += f"{opening}{_text(inner)}{closing}{gap}{inner.tail or ''}"
    return text


def _name(tag: object) -> str:
    return str(tag).rpartition("}")[2]


def _too_deep() -> TooLarge:
    return TooLarge(f"The file's elements are nested more than {MAX_NESTING} deep.", "Flatten it.", "file_too_large")
