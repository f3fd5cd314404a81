"""Outlook's MSG files, which extract-msg opens. They give the same blocks as a message saved as EML."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email.utils import format_datetime
from functools import partial
from pathlib import Path

import extract_msg
from extract_msg.enums import DeencapType, ErrorBehavior
from extract_msg.exceptions import ExMsgBaseException
from extract_msg.msg_classes import MessageBase

from citewell.core import limits
from citewell.core.blocks import Block, Parsed, ParseWarning
from citewell.core.errors import InvalidInput, TooLarge, UnreadableFile
from citewell.ingest.parsers.charsets import DecodedText
from citewell.ingest.parsers.eml import is_small_picture, read_plain_body
from citewell.ingest.parsers.html import page_text, read_html
from citewell.ingest.parsers.nested import NestedFiles, joined
from citewell.ingest.parsers.outline import with_sections

_HTML_BODY = "__substg1.0_10130102"
_EVENT_FIELDS = {"Start": "appointmentStartWhole", "End": "appointmentEndWhole", "Location": "location"}


def parse(path: Path) -> Parsed:
    try:
        with extract_msg.openMsg(str(path), strict=False, errorBehavior=ErrorBehavior.SUPPRESS_ALL) as message:
            parsed = _read(message, NestedFiles("attachment"), 0)
    except (ExMsgBaseException, OSError):
        raise UnreadableFile("The message is damaged.", "Open it in Outlook and save it again.") from None
    return replace(parsed, blocks=with_sections(parsed.blocks))


def _read(message: extract_msg.MSGFile, files: NestedFiles, depth: int) -> Parsed:
    if depth > limits.MAX_FILE_NESTING:
        raise TooLarge(f"Messages are nested more than {limits.MAX_FILE_NESTING} deep.", "Save it by itself.")
    if not isinstance(message, MessageBase):
        raise UnreadableFile("The file is not a message, but another kind of Outlook item.", "Print it to PDF.")
    if (message.classType or "").lower() == "ipm.note.smime":
        raise UnreadableFile("The message is encrypted or sealed.", "Save a plain copy in Outlook.", "locked_file")
    header = Block(kind="paragraph", text="\n".join(_header_lines(message)), locator="header")
    pieces = [Parsed(title=message.subject or "", blocks=(header,)), _body(message, files)]
    for attachment in message.attachments:
        name, data = attachment.name or "attachment", attachment.data
        if isinstance(data, extract_msg.MSGFile):
            name = f"Forwarded: {getattr(data, 'subject', '') or name}"
            pieces.append(files.section(name, partial(_read, data, files, depth + 1)))
        elif not isinstance(data, bytes):
            warning = ParseWarning("unread_content", f"The attachment {name} is a link, or is damaged.")
            pieces.append(Parsed(blocks=(), warnings=(warning,)))
        elif not (attachment.cid and is_small_picture(data)):
            pieces.append(files.read(name, data))
    return joined(*pieces)


def _header_lines(message: MessageBase) -> Iterator[str]:
    date = message.date and format_datetime(message.date)
    fields = {"From": message.sender, "To": message.to, "Cc": message.cc, "Date": date, "Subject": message.subject}
    fields |= {name: getattr(message, field, None) for name, field in _EVENT_FIELDS.items()}
    return (f"{name}: {' '.join(str(value).split())}" for name, value in fields.items() if value)


def _body(message: MessageBase, files: NestedFiles) -> Parsed:
    """The richest form, since the plain one has lost its tables and shows struck-out words as in force."""
    rtf = message.rtfBody or b""
    if html := message.getStream(_HTML_BODY) or (rtf and message.deencapsulateBody(rtf, DeencapType.HTML)):
        return read_html(page_text(html if isinstance(html, bytes) else html.encode()))
    plain = read_plain_body(DecodedText((message.body or "").replace("\r\n", "\n"), ()))
    if not rtf or (plain.blocks and b"\\fromtext" in rtf[:200]):
        return plain
    with suppress(InvalidInput):
        return files.parse("body.rtf", rtf)
    warning = (
        "The message is in rich text, which needs LibreOffice. Any tables and struck-out words read as plain text."
    )
    return replace(plain, warnings=(ParseWarning("unread_content", warning),))
