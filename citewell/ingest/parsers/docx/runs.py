"""The characters that the parts of a run print, and the fields that they stand in."""

import re
from dataclasses import dataclass

from citewell.ingest.parsers.docx.styles import switched_on
from citewell.ingest.parsers.office.archive import Element, child, value, whole
from citewell.ingest.parsers.office.symbols import as_drawn, signs_as_drawn
from citewell.ingest.parsers.office.wording import PAGE_NUMBER

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_PAGE_FIELD = re.compile(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b", re.I)


def run_text(element: Element, font: str) -> str:
    if element.tag == "t":
        return as_drawn(element.text or "", font)
    if element.tag == "sym" and re.fullmatch(r"[0-9a-fA-F]{2,4}", digits := element.get("char", "")):
        code = int(digits, 16)
        return chr(code) if 0xFF < code < 0xD800 else signs_as_drawn(chr(0xF000 | code & 0xFF), element.get("font", ""))
    return _CHARACTERS.get(str(element.tag), "")


@dataclass(slots=True)
class _Field:
    instruction: str = ""
    hiding: bool = True


class Fields:
    """A field is an instruction and then its result, and only the result is shown. Fields nest."""

    def __init__(self, margin: bool) -> None:
        self.margin = margin
        self._open: list[_Field] = []
        self._hiding = 0

    def end_paragraph(self) -> None:
        """A field that is never closed must not hide the rest of the document."""
        self._open.clear()
        self._hiding = 0

    @property
    def hiding(self) -> bool:
        return self._hiding > 0

    def numbers_pages(self, instruction: str) -> bool:
        return self.margin and bool(_PAGE_FIELD.match(instruction))

    def instruct(self, text: str) -> None:
        if self._open and len(self._open[-1].instruction) < 100:
            self._open[-1].instruction += text

    def mark(self, mark: Element) -> str:
        """Takes the start, middle or end of a field, and gives what is shown there."""
        kind = mark.get("fldCharType")
        if kind == "begin":
            shown = "" if self.hiding else _form_value(child(mark, "ffData"))
            self._open.append(_Field())
            self._hiding += 1
            return shown
        if not self._open:
            return ""
        field = self._open.pop() if kind == "end" else self._open[-1]
        page = self.numbers_pages(field.instruction)
        if field.hiding and (kind == "end" or not page):
            field.hiding = False
            self._hiding -= 1
        return PAGE_NUMBER if page and kind == "end" else ""


def _form_value(form: Element) -> str:
    if (box := form.find("checkBox")) is not None:
        return "☒" if switched_on(box.find("checked" if box.find("checked") is not None else "default")) else "☐"
    entries = [entry.get("val", "") for entry in form.iterfind("ddList/listEntry")]
    chosen = whole(value(form, "ddList/result") or value(form, "ddList/default"))
    return entries[chosen] if 0 <= chosen < len(entries) else ""
