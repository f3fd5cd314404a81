"""What a file's own bytes say that it is, since files are often saved under the wrong extension."""

import re
import zipfile
from pathlib import Path

import filetype
import olefile

from citewell.core import limits
from citewell.core.errors import TooLarge, UnreadableFile

_IMAGES = ("png", "apng", "jpg", "tif", "gif", "webp")
_ZIP_FOLDERS = {"word/": "docx", "ppt/": "pptx", "xl/workbook.bin": "a binary workbook", "xl/": "xlsx"}
_ZIP_TYPES = {b"application/hwp+zip": "hwpx", b"application/vnd.oasis.opendocument.spreadsheet": "ods"}
_OLE_STREAMS = {
    "Workbook": "xls",
    "Book": "xls",
    "FileHeader": "hwp",
    "WordDocument": "a Word 97-2003 file",
    "PowerPoint Document": "a PowerPoint 97-2003 file",
}
_XML_SPREADSHEET = re.compile(
    rb"\s*(?:<[?!][^>]*>\s*)*<(?:\w+:)?Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet"
)


def opening(head: bytes) -> bytes:
    """The start of a text as ASCII would have it, whether it is in UTF-16 or not."""
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def signature(path: Path, head: bytes) -> str | None:
    """A format's name, or else words for a kind of file that has no parser. None if the bytes do not say."""
    if head.lstrip().startswith(b"%PDF-"):
        return "pdf"
    if _XML_SPREADSHEET.match(opening(head)):
        return "xml_spreadsheet"
    try:
        if head.startswith(b"PK\x03\x04"):
            return _inside_zip(path)
        if head.startswith(olefile.MAGIC):
            return _inside_ole(path)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        raise UnreadableFile(
            "The file is damaged or was cut short.", "Copy it again, or save it again from the program that made it."
        ) from None
    extension = filetype.guess_extension(head)
    # A bitmap's whole signature is "BM", as in a text that opens with "BMW"; its header also has zeros.
    return "image" if extension in _IMAGES or (extension == "bmp" and head[6:10] == bytes(4)) else None


def _inside_zip(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        # `zipfile` never unpacks more than the size that a member declares.
        if sum(member.file_size for member in members) > limits.MAX_UNPACKED_BYTES:
            raise TooLarge(
                f"Unpacked, the file is larger than the limit of {limits.MAX_UNPACKED_BYTES // 1_000_000:,} MB.",
                "Split the file.",
                "file_too_large",
            )
        if any(member.flag_bits & 1 for member in members):
            raise _locked()
        if "mimetype" in archive.NameToInfo:
            with archive.open("mimetype") as stated:
                if known := _ZIP_TYPES.get(stated.read(100).strip()):
                    return known
    found = (kind for folder, kind in _ZIP_FOLDERS.items() if any(m.filename.startswith(folder) for m in members))
    return next(found, "a kind of ZIP archive")


def _inside_ole(path: Path) -> str:
    with olefile.OleFileIO(str(path)) as container:
        if container.exists("EncryptedPackage"):
            raise _locked()
        return next(
            (kind for stream, kind in _OLE_STREAMS.items() if container.exists(stream)), "a kind of Office file"
        )


def _locked() -> UnreadableFile:
    return UnreadableFile(
        "The file is locked with a password.", "Save a copy without one; only PDFs can be unlocked here.", "locked_file"
    )
