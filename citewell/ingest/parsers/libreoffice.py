"""Word and PowerPoint 97-2003, RTF and OpenDocument files, which LibreOffice converts to DOCX or PPTX.

The Python libraries for these formats give bare text, in which struck-out, hidden and deleted words read as in force.
LibreOffice runs as a child of the parser's process, and so under its limits on time and memory.
"""

import os
import re
import shutil
import struct
import subprocess
import zlib
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast
from zipfile import BadZipFile, ZipFile, is_zipfile
from zipfile import Path as ZipPath

import olefile
from lxml import etree

from citewell.core.blocks import Parsed, ParseWarning
from citewell.core.errors import UnreadableFile, UnsupportedFile
from citewell.ingest.formats import FORMATS, detect, libreoffice_program
from citewell.ingest.parsers.ods import control_texts
from citewell.ingest.parsers.office.package import damaged, true

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_CONTENT = "content.xml"
_CELL_END = "\x07"
"""In a DOC. One more ends the row."""
_TARGETS = {"doc": "docx", "rtf": "docx", "odt": "docx", "ppt": "pptx", "odp": "pptx"}
_PROVIDERS = "ucb.Configuration/ContentProviders/Local/SecondaryKeys/Office/ProviderData"
_SETTINGS = {
    ("Office.Common/Security/Scripting", "DisableMacrosExecution"): "true",
    ("Office.Common/Security/Scripting", "MacroSecurityLevel"): "3",
    ("Office.Common/Security/Scripting", "DisableActiveContent"): "true",
    ("Office.Common/Security/Scripting", "BlockUntrustedRefererLinks"): "true",
    # It fetches some linked pictures even so. Without its HTTP, WebDAV, FTP, CMIS and GIO clients, it cannot.
    **{(f"{_PROVIDERS}/Provider{n}", "ServiceName"): "" for n in (3, 4, "4a", 6, 12, "12a", "12b", 43, 999)},
}
# A document's fields can print environment variables, and Citewell's hold secrets.
_KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH")


def parse(path: Path) -> Parsed:
    source = detect(path, path.name).name
    with TemporaryDirectory() as folder:
        copy = Path(folder, f"file.{source}")
        shutil.copyfile(path, copy)
        warnings = _PREPARATIONS[source](copy) if source in _PREPARATIONS else ()
        converted = _convert(copy, _TARGETS[source])
        if source == "rtf":
            _drop_linked_pictures(converted, copy)
        parsed = cast(Parsed, FORMATS[_TARGETS[source]].parser().parse(converted))
    # The places of its pictures are in the converted file, which is not kept.
    blocks = tuple(replace(block, picture="") for block in parsed.blocks)
    return replace(parsed, blocks=blocks, warnings=(*warnings, *parsed.warnings))


def _convert(original: Path, target: str) -> Path:
    """With a profile of its own beside the file, so that no setting, lock or recent file is shared with anyone."""
    program, folder = libreoffice_program(), original.parent
    if program is None:
        raise UnsupportedFile(
            f"Reading a {original.suffix} file needs LibreOffice, which is not installed.",
            "Install it from libreoffice.org, or with `apt install libreoffice-writer libreoffice-impress`, and add "
            f"the file again. Or save the file as .{target}.",
            "libreoffice_missing",
        )
    profile = folder / "profile"
    (profile / "user").mkdir(parents=True)
    (profile / "user" / "registrymodifications.xcu").write_text(_settings())
    environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    environment |= dict.fromkeys(("HOME", "TMPDIR", "TEMP", "TMP"), str(folder))
    options = [f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore", "--convert-to", target]
    subprocess.run(
        [program, *options, "--outdir", folder, original],
        env=environment,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,  # Its exit status is 0 also when it fails.
    )
    converted = original.with_suffix(f".{target}")
    if not converted.exists():
        raise UnreadableFile(
            "LibreOffice could not open the file. It may be damaged, or locked with a password.",
            f"Save it again as .{target}. If no such file opens, install LibreOffice's Writer and Impress.",
        )
    return converted


def _show_as_displayed(path: Path) -> tuple[ParseWarning, ...]:
    """Converting an OpenDocument file would drop a form's controls, and show its hidden sections."""
    zipped = is_zipfile(path)
    try:
        content = ZipPath(path, _CONTENT).read_bytes() if zipped else path.read_bytes()
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False, huge_tree=True))
    except (etree.XMLSyntaxError, OSError, BadZipFile, zlib.error):
        raise damaged("its content cannot be read") from None
    if root.getroottree().docinfo.doctype:
        raise damaged("it declares a document type, which its format forbids")
    texts, controls = control_texts(root), list(root.iter(f"{_DRAWING}control"))
    for shape in controls:
        text = texts.get(shape.attrib.pop(f"{_DRAWING}control", ""), "")
        if any(str(outer.tag) in (f"{_TEXT}p", f"{_TEXT}h") for outer in shape.iterancestors()):
            shape.clear(keep_tail=True)
            shape.tag, shape.text = f"{_TEXT}span", f" {text} "
        else:
            shape.tag = f"{_DRAWING}frame"
            etree.SubElement(etree.SubElement(shape, f"{_DRAWING}text-box"), f"{_TEXT}p").text = text
    sections = root.iter(f"{_TEXT}section")
    hidden = [part for part in sections if part.get(f"{_TEXT}display") == "none" or true(part.get(f"{_TEXT}is-hidden"))]
    for section in hidden:
        del section[:]
    if controls or hidden:
        content = etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8")
        if zipped:
            _rewrite(path, lambda name, data: content if name == _CONTENT else data)
        else:
            path.write_bytes(content)
    return (ParseWarning("hidden_text", f"Hidden sections ({len(hidden):,}) were left out."),) if hidden else ()


def _part_last_cells(path: Path) -> tuple[ParseWarning, ...]:
    """LibreOffice, unlike Word, can save a DOC whose last text is a table. It then reads the cells as one word."""
    with olefile.OleFileIO(str(path), write_mode=True) as container:
        stream = container.openstream("WordDocument").read()
        start, end = struct.unpack_from("<2I", stream.ljust(32), 24)
        before, mark, cells = stream[start:end].decode("utf-16-le", "replace").rpartition("\r")
        if not cells.endswith(_CELL_END * 2):
            return ()
        start += len((before + mark).encode("utf-16-le"))
        parted = cells.replace(_CELL_END * 2, " \v").replace(_CELL_END, "|")
        container.write_stream("WordDocument", stream[:start] + parted.encode("utf-16-le") + stream[end:])
    message = "The table at the end was read as plain text. Add an empty paragraph after it, or save the file as .docx."
    return (ParseWarning("unread_content", message),)


def _escape_utf8(path: Path) -> tuple[ParseWarning, ...]:
    """Scripts write UTF-8 straight into RTF, which has no such encoding and numbers each character instead."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        return ()

    def numbered(found: re.Match[str]) -> str:
        units = struct.iter_unpack("<h", found[0].encode("utf-16-le"))
        return "{\\uc0" + "".join(f"\\u{unit}" for (unit,) in units) + "}"

    if "\\bin" not in text:
        path.write_bytes(re.sub(r"[^\0-\x7f]+", numbered, text).encode())
    return ()


_PREPARATIONS = {"doc": _part_last_cells, "rtf": _escape_utf8, "odt": _show_as_displayed, "odp": _show_as_displayed}


def _drop_linked_pictures(converted: Path, rtf: Path) -> None:
    """Whatever its settings, LibreOffice loads a picture from this machine's disk that an RTF field names."""
    source = rtf.read_bytes()
    digits = source.translate(None, b" \r\n\t").lower()

    def own(name: str, data: bytes) -> bytes:
        return data if "/media/" not in name or data.hex().encode() in digits or data in source else b""

    _rewrite(converted, own)


def _rewrite(path: Path, change: Callable[[str, bytes], bytes]) -> None:
    with ZipFile(BytesIO(path.read_bytes())) as old, ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))


def _settings() -> str:
    items = "".join(
        f'<item oor:path="/org.openoffice.{group}"><prop oor:name="{name}"><value>{value}</value></prop></item>'
        for (group, name), value in _SETTINGS.items()
    )
    return f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
