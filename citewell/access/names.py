"""Checks on the names that people type: users, groups, collections, readers and keys."""

import re
import unicodedata
from collections.abc import Sequence

from citewell.core import limits
from citewell.core.errors import InvalidInput
from citewell.core.principal import EVERYONE, fold


def checked_name(name: str, what: str, *, longest: int = limits.MAX_NAME_CHARS, slashes: bool = False) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    unprintable = any(unicodedata.category(char) in ("Cc", "Cs") for char in name)
    if not name or len(name) > longest or unprintable or ("/" in name and not slashes):
        raise InvalidInput(
            f"{name[:60]!r} cannot be {what}.",
            f"Use 1 to {longest:,} printable characters{'' if slashes else ', and no slash'}.",
            "bad_name",
        )
    # A browser takes ".." in an address for the folder above, and a name that cannot be seen cannot be chosen.
    if all(char == "." or unicodedata.category(char) in ("Cf", "Zs") for char in name):
        raise InvalidInput(f"{name[:60]!r} cannot be {what}.", "Use more than dots and invisible marks.", "bad_name")
    return name


def as_email(text: object) -> str | None:
    """The address in the form in which it is compared, or None if the text is not one address."""
    is_short_text = isinstance(text, str) and len(text) <= limits.MAX_KEY_CHARS and text.isprintable()
    return fold(str(text)) if is_short_text and re.fullmatch(r"[^\s@<>,;]+@[^\s@<>,;]+", str(text).strip()) else None


def checked_groups(groups: Sequence[str]) -> list[str]:
    _check_count(groups, "groups")
    return _distinct([checked_name(group, "a group's name", slashes=True) for group in groups])


def checked_readers(readers: Sequence[str]) -> list[str]:
    """Readers or writers in their standard spelling, each once. Blank ones are skipped."""
    readers = [readers] if isinstance(readers, str) else readers
    _check_count(readers, "readers")
    return _distinct([_reader(reader) for reader in readers if reader.strip()])


def _reader(text: str) -> str:
    kind, colon, name = text.partition(":")
    if not colon and fold(kind) == EVERYONE:
        return EVERYONE
    several = any(
        f"{mark}{word}" in name.lower().replace(" ", "") for mark in ",;" for word in ("user:", "group:", EVERYONE)
    )
    if fold(kind) not in ("user", "group", "source") or not name.strip() or several:
        raise InvalidInput(
            f"{text[:60]!r} is not a reader.",
            "Write user:NAME, group:NAME or everyone, and give each reader by itself.",
            "bad_reader",
        )
    return f"{fold(kind)}:{checked_name(name, 'a reader', slashes=True)}"


def _check_count(names: Sequence[str], what: str) -> None:
    if len(names) > limits.MAX_READERS:
        raise InvalidInput(f"There are more than {limits.MAX_READERS:,} {what}.", "Name fewer, larger groups.")


def _distinct(names: list[str]) -> list[str]:
    return list({fold(name): name for name in names}.values())
