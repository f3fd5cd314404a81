"""A mail message with its attachments, or a web page saved as one file (MHTML)."""

from base64 import b64decode
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from pathlib import Path

from citewell.core.blocks import Block, Parsed, ParseWarning
from citewell.core.errors import CitewellError, UnreadableFile
from citewell.ingest.parsers.eml.attachments import inside, is_logo, read_file, under_heading
from citewell.ingest.parsers.eml.bodies import read_body
from citewell.ingest.parsers.eml.mime import content, filename, header, message_of, parts, readable
from citewell.ingest.parsers.outline import with_sections

DEEPEST_PART = 40
"""Each forwarded message, and each group of parts in it, is one level."""
_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature", "applefile")
_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def parse(path: Path) -> Parsed:
    parsed = _Mail(message_of(path.read_bytes()), 0).read()
    return replace(parsed, blocks=with_sections(parsed.blocks))


class _Mail:
    def __init__(self, message: Message, depth: int) -> None:
        self._message = message
        self._depth = depth
        self._saved_page = not message["to"] and "@" not in header(message, "from") and _is_page(message)
        self._bodies: list[Parsed] = []
        self._attached: list[Parsed] = []
        self._warnings: list[ParseWarning] = []
        self._names: Counter[str] = Counter()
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
        bodies = [inside(f"part {number}", body) if number > 1 else body for number, body in enumerate(self._bodies, 1)]
        pieces = [*bodies, *self._attached]
        return Parsed(
            title=header(self._message, "subject") or (bodies[0].title if bodies and self._saved_page else ""),
            blocks=(*self._headers(), *(block for piece in pieces for block in piece.blocks)),
            warnings=(*(warning for piece in pieces for warning in piece.warnings), *self._warnings),
            tables=tuple(table for piece in pieces for table in piece.tables),
        )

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
        elif part.get_content_subtype() in _SIGNATURES or is_logo(part):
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
        self._names[name] += 1
        shown = name if self._names[name] == 1 else f"{name} ({self._names[name]})"
        try:
            if enclosed:
                parsed = _enclosed(part, depth)
            else:
                parsed = read_file(part, name, lambda data: _Mail(message_of(data), depth).read())
        except CitewellError as error:
            self._unread(f"The attachment {shown} was not read. {error}")
        except Exception:  # Whatever one attachment does to its parser, the message is still worth having.
            self._unread(f"The attachment {shown} was not read. It may be damaged.")
        else:
            self._attached.append(under_heading(shown, parsed))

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
        return _Mail(message_of(b64decode(content(inner[0]))), depth).read()
    return _Mail(inner[0], depth).read()
