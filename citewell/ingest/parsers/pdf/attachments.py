"""Reads what a PDF holds outside its pages: attached files, a portfolio's documents, and an XFA form's data."""

from collections.abc import Iterable, Iterator
from functools import partial

import pymupdf
from lxml import etree
from pymupdf import mupdf

from citewell.core import limits
from citewell.core.blocks import Block, Parsed, ParseWarning
from citewell.core.lines import one_line
from citewell.ingest.parsers.nested import NestedFiles
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.parsers.pdf.files import FAILURES
from citewell.ingest.parsers.text_marks import CHECKED, UNCHECKED

_FORM = "XFA form"
_LARGEST_FORM = 20_000_000
"""In bytes of XML."""


def read_attachments(document: pymupdf.Document, pages: Iterable[int], *, thorough: bool) -> Iterator[Parsed]:
    """Each attached file under its name. `pages` are those that have a file pinned to them."""
    files = NestedFiles("attachment", thorough=thorough)

    def parse(name: str, stream: mupdf.PdfObj) -> Parsed:
        files.require_room(1, _unpacked_size(stream, limits.MAX_UNPACKED_BYTES))
        return files.parse(name, document.xref_stream(mupdf.pdf_to_num(stream)))

    try:
        attached = dict(_streams(document, pages))
    except FAILURES:
        yield _warned("The PDF's list of attachments is damaged, so they were not read.")
        return
    for name, stream in attached.values():
        yield files.section(name, partial(parse, name, stream))


def read_xfa_form(document: pymupdf.Document) -> Iterator[Parsed]:
    """The wording and the entries of an XFA form, unless the pages show them in ordinary form fields as well."""
    root = _root(document)
    xfa = mupdf.pdf_dict_getp(root, "AcroForm/XFA")
    dynamic = mupdf.pdf_to_bool(mupdf.pdf_dict_gets(root, "NeedsRendering"))
    if not xfa.m_internal or (document.is_form_pdf and not dynamic):
        return
    packets = [mupdf.pdf_array_get(xfa, at) for at in range(1, mupdf.pdf_array_len(xfa), 2)] or [xfa]
    try:
        if sum(_unpacked_size(packet, _LARGEST_FORM) for packet in packets) > _LARGEST_FORM:
            raise ValueError
        source = b"".join(document.xref_stream(mupdf.pdf_to_num(packet)) for packet in packets)
        form = etree.fromstring(source.strip(), etree.XMLParser(resolve_entities=False, no_network=True))
    except (*FAILURES, etree.XMLSyntaxError):
        yield _warned("The PDF is an XFA form whose data is damaged or too large, and was not read.")
        return
    wording = (
        _text(value) for value in form.iterfind("{*}template//{*}draw/{*}value") if value.find("{*}image") is None
    )
    fields = {field.get("name"): field for field in form.iterfind("{*}template//*[@name]") if _name(field) != "subform"}
    blocks = [Block(kind="heading", text=_FORM, level=1, locator=_FORM)]
    blocks += [Block(kind="paragraph", text=text, locator=_FORM) for text in dict.fromkeys(wording) if text]
    for data in form.iterfind("{*}datasets/{*}data"):
        blocks += _entries(data, fields)
    message = "The PDF is an XFA form. Its wording and entries were read, but not how they are laid out."
    yield Parsed(blocks=with_sections(blocks), warnings=_warned(message).warnings)


def _streams(document: pymupdf.Document, pages: Iterable[int]) -> Iterator[tuple[int, tuple[str, mupdf.PdfObj]]]:
    """Each attached file's name and stream, by the stream's number, since one file may be listed twice."""
    pdf = mupdf.pdf_specifics(document.this)
    tree = mupdf.pdf_load_name_tree(pdf, mupdf.pdf_new_name("EmbeddedFiles"))
    specifications = [mupdf.pdf_dict_get_val(tree, at) for at in range(mupdf.pdf_dict_len(tree))]
    for number in pages:
        notes = (
            xref for xref, kind, _ in document.page_annot_xrefs(number - 1) if kind == pymupdf.PDF_ANNOT_FILE_ATTACHMENT
        )
        specifications += [mupdf.pdf_dict_gets(mupdf.pdf_load_object(pdf, xref), "FS") for xref in notes]
    for specification in specifications:
        names = (mupdf.pdf_to_text_string(mupdf.pdf_dict_gets(specification, key)) for key in ("UF", "F"))
        name = one_line(next(filter(None, names), "attachment"))
        streams = (mupdf.pdf_dict_getp(specification, key) for key in ("EF/UF", "EF/F"))
        if (stream := next(filter(mupdf.pdf_is_stream, streams), None)) is not None:
            yield mupdf.pdf_to_num(stream), (name, stream)


def _root(document: pymupdf.Document) -> mupdf.PdfObj:
    return mupdf.pdf_dict_gets(mupdf.pdf_trailer(mupdf.pdf_specifics(document.this)), "Root")


def _unpacked_size(stream: mupdf.PdfObj, limit: int) -> int:
    """Counted up to just past `limit`, without keeping the bytes. The size that a file states may be false."""
    return int(mupdf.fz_skip(mupdf.pdf_open_stream(stream), limit + 1))


def _entries(group: etree._Element, fields: dict[str | None, etree._Element]) -> Iterator[Block]:
    """A block for each group of entries, such as a row that repeats, with one line an entry."""
    children = list(group.iterchildren("{*}*"))
    values = [
        child for child in children if not len(child) or child.find("{http://www.w3.org/1999/xhtml}*") is not None
    ]
    entries = [(_name(child), _text(child)) for child in values] + [
        (key, text) for key, text in group.items() if "}" not in key
    ]
    if lines := [_entry(name, text, fields.get(name)) for name, text in entries if text]:
        yield Block(kind="list", text="\n".join(lines), locator=f"{_FORM}, {_name(group)}")
    entered = set(values)
    for child in children:
        if child not in entered:
            yield from _entries(child, fields)


def _entry(name: str, value: str, field: etree._Element | None) -> str:
    """The value under its field's caption. A form stores a code for a tick, an option or a list's item."""
    if field is None:
        return f"{name}: {value}"
    label = _caption(field) or name
    if _name(field) == "exclGroup":
        options = [
            f"{CHECKED if value == _on(one) else UNCHECKED} {_caption(one) or _on(one)}"
            for one in field.iterfind("{*}field")
        ]
        return f"{label}: {' '.join(options) or value}"
    if field.find("{*}ui/{*}checkButton") is not None:
        return f"{CHECKED if value == _on(field) else UNCHECKED} {label}"
    lists = [
        [_text(item) for item in items]
        for items in sorted(field.iterfind("{*}items"), key=lambda one: one.get("save") == "1")
    ]
    shown = dict(zip(lists[-1], lists[0], strict=False)) if lists else {}
    return f"{label}: {shown.get(value, value)}"


def _on(field: etree._Element) -> str:
    return field.findtext("{*}items/*") or "1"


def _caption(field: etree._Element) -> str:
    captions = (found for path in ("{*}caption/{*}value", "{*}assist/{*}toolTip") for found in field.iterfind(path))
    return next(filter(None, map(_text, captions)), "").rstrip(": ")


def _text(element: etree._Element) -> str:
    return one_line(" ".join(map(str, element.itertext())))


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _warned(message: str) -> Parsed:
    return Parsed(blocks=(), warnings=(ParseWarning("unread_content", message),))
