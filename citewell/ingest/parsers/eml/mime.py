"""A message's headers and parts as text and bytes.

The standard library's modern policy is not used: it reads `ks_c_5601-1987` as EUC-KR, which lacks syllables that
Outlook sends under that name, and takes every unencoded header for UTF-8.
"""

import re
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32

from citewell.core.errors import TooLarge, UnreadableFile
from citewell.ingest.parsers.decoding import decode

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
        name = _text(stated[2].encode("latin-1", "replace"), stated[0])
    else:
        name = readable(stated or part.get("content-location", "").partition("?")[0])
    return " ".join(re.split(r"[/\\]", name)[-1].split())


def readable(value: str, charset: str | None = None) -> str:
    if not value.isascii():
        value = _text(value.encode("utf-8", "surrogateescape"), charset)
    return " ".join(_ENCODED_WORDS.sub(_decoded_words, value).split())


def _decoded_words(words: re.Match[str]) -> str:
    try:
        pieces = decode_header(" ".join(words[0].split()))
    except HeaderParseError:
        return words[0]
    return "".join(data if isinstance(data, str) else _text(data, charset) for data, charset in pieces)


def _text(data: bytes, charset: str | None) -> str:
    try:
        return decode(data, charset)
    except UnreadableFile:
        return data.decode(errors="replace")
