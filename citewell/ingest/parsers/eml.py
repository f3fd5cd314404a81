"""A mail message with its attachments, or a web page saved as one file (MHTML).

The standard library's modern policy is not used: it reads `ks_c_5601-1987` as EUC-KR, which lacks syllables that
Outlook sends under that name, and takes every unencoded header for UTF-8.
"""

import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from dataclasses import replace
from email import message_from_bytes
from email.errors import CloseBoundaryNotFoundDefect, HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from io import BytesIO
from pathlib import Path, PurePath

from PIL import Image

from citewell.core.blocks import Block, Parsed, ParseWarning
from citewell.core.errors import TooLarge, UnreadableFile
from citewell.ingest.formats import FORMATS, by_name
from citewell.ingest.parsers.charsets import DecodedText, decode, decoded, printable
from citewell.ingest.parsers.html import page_text, read_html
from citewell.ingest.parsers.nested import NestedFiles, joined, located_in
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.parsers.plain import read_lines
from citewell.ingest.parsers.source_lines import SourceLine

DEEPEST_PART = 40
"""Each forwarded message, and each group of parts in it, is one level."""
_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature", "applefile")
_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def parse(path: Path) -> Parsed:
    parsed = _MailReader(message_of(path.read_bytes()), 0).read()
    return replace(parsed, blocks=with_sections(parsed.blocks))


class _MailReader:
    def __init__(self, message: Message, depth: int) -> None:
        self._message = message
        self._depth = depth
        self._saved_page = not message["to"] and "@" not in header(message, "from") and _is_page(message)
        self._bodies: list[Parsed] = []
        self._attached: list[Parsed] = []
        self._warnings: list[ParseWarning] = []
        self._files = NestedFiles("attachment")
        self._pictures = 0
        sheets = [part for part in parts(message) if self._saved_page and part.get_content_type() == "text/css"]
        self._css = [content(part).decode(errors="replace") for part in sheets]

    def read(self) -> Parsed:
        if self._message.get_content_type() in _SEALED and not self._depth:
            raise UnreadableFile(
                "The message is encrypted or sealed.",
                "Open it in a mail program and save a plain copy.",
                "locked_file",
            )
        self._part(self._message, self._depth)
        if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in self._message.defects):
            self._unread("The message was cut short, so its end may be missing.")
        if self._pictures:
            self._unread(f"Pictures in the page ({self._pictures}) were not searched for text.")
        bodies = [located_in(f"part {n}", body) if n > 1 else body for n, body in enumerate(self._bodies, 1)]
        title = header(self._message, "subject") or (bodies[0].title if bodies and self._saved_page else "")
        head = Parsed(title=title, blocks=tuple(self._headers()))
        return joined(head, *bodies, *self._attached, Parsed(blocks=(), warnings=tuple(self._warnings)))

    def _headers(self) -> Iterator[Block]:
        lines = [f"{name}: {value}" for name in _HEADERS if (value := header(self._message, name))]
        if lines and not self._saved_page:
            yield Block(kind="paragraph", text="\n".join(lines), locator="header")

    def _part(self, part: Message, depth: int) -> None:
        kind = part.get_content_type()
        if depth > DEEPEST_PART:
            self._unread(f"Parts nested more than {DEEPEST_PART} deep were not read.")
        elif kind in _SEALED:
            self._unread("An encrypted or sealed part was not read.")
        elif kind == "multipart/alternative" and part.is_multipart():
            self._best_of(parts(part), depth + 1)
        elif part.is_multipart() and kind.startswith("multipart/"):
            for inner in parts(part):
                self._part(inner, depth + 1)
        elif self._is_body(part):
            self._body(part)
        elif part.get_content_subtype() in _SIGNATURES or _is_logo(part):
            return
        elif self._saved_page and kind != "text/html":
            self._pictures += kind.startswith("image/")
        else:
            self._attachment(part, depth + 1)

    def _best_of(self, alternatives: list[Message], depth: int) -> None:
        """The richest form that has any text. A form that is no text, such as an invitation, is an attachment."""
        forms = [part for part in alternatives if part.is_multipart() or self._is_body(part)]
        bodies = len(self._bodies)
        for form in sorted(forms, key=lambda part: (part.get_content_type() == "text/plain", -forms.index(part))):
            self._part(form, depth)
            if any(block.kind != "figure" for body in self._bodies[bodies:] for block in body.blocks):
                break
            self._warnings += [warning for body in self._bodies[bodies:] for warning in body.warnings]
            del self._bodies[bodies:]
        for part in alternatives:
            if part not in forms:
                self._part(part, depth)

    def _is_body(self, part: Message) -> bool:
        # A multipart whose boundary never comes is shown as text by mail programs.
        is_text = part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
        if self._saved_page:
            return is_text and not self._bodies
        named = part.get_content_disposition() == "attachment" or part.get_filename()
        return is_text and not named

    def _body(self, part: Message) -> None:
        try:
            self._bodies.append(read_body(part, saved_page=self._saved_page, linked_css=self._css))
        except UnreadableFile as error:
            if not self._message.keys():
                raise
            self._unread(f"The message's text could not be read. {error.message}")

    def _attachment(self, part: Message, depth: int) -> None:
        enclosed = parts(part)
        name = filename(part)
        if not name and enclosed:
            name = f"Forwarded: {header(enclosed[0], 'subject')}".removesuffix(": ")
        name = name or f"attachment ({readable(part.get_content_type())})"
        if enclosed:
            self._attached.append(self._files.section(name, lambda: _enclosed(part, depth)))
        else:
            extension, charset = _implied_extension(part, name), part.get_content_charset()
            self._attached.append(self._files.read(name, content(part), extension=extension, charset=charset))

    def _unread(self, message: str) -> None:
        self._warnings.append(ParseWarning("unread_content", message))


def _is_page(message: Message) -> bool:
    return message.get_content_type() == "multipart/related" or "content-location" in message


def _enclosed(part: Message, depth: int) -> Parsed:
    inner = parts(part)
    if part.get_content_subtype() not in ("rfc822", "global"):
        # A report of delivery is groups of fields.
        texts = ("\n".join(f"{name}: {header(group, name)}" for name in dict.fromkeys(group)) for group in inner)
        return Parsed(blocks=tuple(Block(kind="paragraph", text=text) for text in texts))
    # The standard forbids encoding an enclosed message, so the library does not decode one; some programs do it.
    if part.get("content-transfer-encoding", "").strip().lower() == "base64":
        return _MailReader(message_of(b64decode(content(inner[0]))), depth).read()
    return _MailReader(inner[0], depth).read()


_QUOTE_MARKS = re.compile(r"(?:>(?: ?>)*(?: |$|(?=[^\W\d])))?")


def read_body(part: Message, *, saved_page: bool, linked_css: Sequence[str]) -> Parsed:
    data, charset = content(part), part.get_content_charset()
    if part.get_content_type() == "text/html":
        return read_html(page_text(data, charset), bold_headings=saved_page, linked_css=linked_css)
    flowed, tight = (str(part.get_param(name)).lower() for name in ("format", "delsp"))
    return read_plain_body(decoded(data, charset), flowed=flowed == "flowed", joint="" if tight == "yes" else " ")


def read_plain_body(body: DecodedText, *, flowed: bool = False, joint: str = " ") -> Parsed:
    lines = _lines(printable(body.text), flowed=flowed, joint=joint)
    return replace(read_lines(list(lines)), title="", warnings=body.warnings)


def _lines(text: str, *, flowed: bool, joint: str) -> Iterator[SourceLine]:
    """Without the marks of quotation, which would end up inside sentences. A quotation is a passage of its own."""
    pieces: list[str] = []
    first = depth = 0
    for number, line in enumerate([*text.replace("\xa0", " ").split("\n"), ""], 1):
        marks = _QUOTE_MARKS.match(line)
        quoted, line = (marks[0].count(">"), line[marks.end() :]) if marks else (0, line)
        if pieces and (quoted != depth or not line.strip()):
            yield SourceLine(joint.join(pieces), first, number - 1)
            pieces = []
        if quoted != depth:
            yield SourceLine("", number, number)
        first, depth = first if pieces else number, quoted
        if flowed and line.endswith(" ") and line.strip() not in ("", "--"):
            pieces.append(line[:-1])
        else:
            yield SourceLine(joint.join([*pieces, line]).rstrip(), first, number)
            pieces = []


_LARGEST_LOGO = 50_000
"""In pixels: 500 by 100, or a square of 220."""


def _is_logo(part: Message) -> bool:
    inline = part.get_content_maintype() == "image" and part.get_content_disposition() != "attachment"
    return inline and (part.get_content_subtype() == "svg+xml" or is_small_picture(content(part)))


def is_small_picture(data: bytes) -> bool:
    """Whether it is of a logo's size, as the pictures in a signature are."""
    try:
        with Image.open(BytesIO(data)) as picture:
            return picture.width * picture.height <= _LARGEST_LOGO
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


def _implied_extension(part: Message, name: str) -> str:
    """For an attachment whose media type tells its format, and whose name does not."""
    if not PurePath(name).suffix:
        return next((kind.extensions[0] for kind in FORMATS.values() if _is_of(part, kind.media_type)), "")
    return ".txt" if not by_name(name) and part.get_content_type() in ("text/plain", "text/calendar") else ""


def _is_of(part: Message, media_type: str) -> bool:
    return part.get_content_type() == media_type != "application/octet-stream"


_WORD = r"=\?[^?\s]+\?[bq]\?[^?]*\?="
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s*{_WORD})*", re.I)


class _AsSent(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        return value


def message_of(data: bytes) -> Message:
    try:
        return message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=_AsSent())
    except RecursionError:
        raise TooLarge(
            "The message's parts are nested too deep.", "Save the inner message by itself.", "file_too_large"
        ) from None


def parts(container: Message) -> list[Message]:
    payload = container.get_payload() if container.is_multipart() else []
    return [part for part in payload if isinstance(part, Message)]


def content(part: Message) -> bytes:
    # A space after the name would leave the content undecoded.
    if encoding := part.get("content-transfer-encoding"):
        part.replace_header("content-transfer-encoding", encoding.strip())
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def header(message: Message, name: str) -> str:
    values = message.get_all(name, [])
    charsets = filter(None, (part.get_content_charset() for part in [message, *parts(message)[:1]]))
    charset = next(charsets, None)
    return ", ".join(filter(None, (readable(value, charset) for value in values)))


def filename(part: Message) -> str:
    """Without the sender's folders."""
    stated = part.get_param("filename", header="content-disposition") or part.get_param("name")
    if isinstance(stated, tuple):
        name = decode(stated[2].encode("latin-1", "replace"), stated[0])
    else:
        name = readable(stated or part.get("content-location", "").partition("?")[0])
    return " ".join(re.split(r"[/\\]", name)[-1].split())


def readable(value: str, charset: str | None = None) -> str:
    if not value.isascii():
        value = decode(value.encode("utf-8", "surrogateescape"), charset)
    return " ".join(_ENCODED_WORDS.sub(_decoded_words, value).split())


def _decoded_words(words: re.Match[str]) -> str:
    try:
        pieces = decode_header(" ".join(words[0].split()))
    except HeaderParseError:
        return words[0]
    return "".join(data if isinstance(data, str) else decode(data, charset) for data, charset in pieces)
