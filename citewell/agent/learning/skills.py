"""Reading a playbook's folder, in the `SKILL.md` convention."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import filetype
import yaml

from citewell.access.names import checked_name
from citewell.core import limits
from citewell.core.errors import InvalidInput, NotFound, TooLarge
from citewell.ingest.parsers.charsets import decode, printable

MAIN = "SKILL.md"
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)
_FIELDS = ("name", "description", "disable-model-invocation", "allowed-tools")
_PROSE = re.compile(r"""(?im)^(description: +)([^\s"'|>#[{].*(?:\n +\S.*)*)""")
"""Without quotes, YAML would silently cut "order #12" short."""
_FORM = "Start it with `---`, the lines `name: …` and `description: …`, and `---` again."


@dataclass(frozen=True, kw_only=True)
class Skill:
    name: str
    description: str
    manual: bool
    tools: list[str] | None
    files: dict[str, str]


def name_of(typed: str) -> str:
    return re.sub(r"[\s_-]+", "-", typed.strip().lower())


def body_of(text: str) -> str:
    found = _FRONT.match(text)
    return (found[2] if found else text).strip()


def skill_of(given: Mapping[str, str], folder_name: str = "") -> Skill:
    if len(given) > limits.MAX_PLAYBOOK_FILES:
        raise TooLarge(f"A playbook can have {limits.MAX_PLAYBOOK_FILES} files.", "Leave some out.")
    files = {_path(name): _text(name, text) for name, text in given.items()}
    if MAIN not in files:
        raise _bad(f"The playbook has no {MAIN}.", "Put one at the top of its folder.")
    heading = _heading(files[MAIN])
    name = name_of(str(heading.get("name") or folder_name))
    description = " ".join(str(heading.get("description") or "").split())
    if not re.fullmatch(r"[^\W_](?:[\w-]{0,63})", name) or name == "none":
        raise _bad(f"{name[:70]!r} cannot be a playbook's name.", "Give `name` up to 64 letters, digits and hyphens.")
    if not 0 < len(description) <= limits.MAX_DESCRIPTION_CHARS:
        raise _bad(
            f"The description needs 1 to {limits.MAX_DESCRIPTION_CHARS:,} characters.", "Say when it is to be used."
        )
    if not body_of(files[MAIN]):
        raise _bad(f"{MAIN} has no instructions.", "Write them under the second `---`.")
    manual = str(heading.get("disable-model-invocation") or "false").lower()
    if manual not in ("true", "yes", "on", "false", "no", "off"):
        raise _bad("`disable-model-invocation` is neither true nor false.", "Write true, or leave it out.")
    tools = heading.get("allowed-tools")
    listed = " ".join(map(str, tools)) if isinstance(tools, list) else str(tools or "")
    return Skill(
        name=name,
        description=description,
        manual=manual in ("true", "yes", "on"),
        tools=listed.lower().replace(",", " ").replace(";", " ").split() if "allowed-tools" in heading else None,
        files=files,
    )


def folders_in(path: Path) -> list[Path]:
    """The playbook that a folder or its `SKILL.md` is, or else those that it holds."""
    folder = path.parent if path.is_file() and _is_main(path.name) else path
    if not folder.is_dir():
        raise NotFound(f"{path} is not a playbook's folder.", f"Name a folder that has a {MAIN}.")
    for candidates in ([folder], sorted(each for each in folder.iterdir() if each.is_dir())):
        if found := [each for each in candidates if any(_is_main(file.name) for file in each.iterdir())]:
            return found
    raise _bad(f"{folder} has no {MAIN}.", "Put one at the top of each playbook's folder.")


def read_folder(folder: Path) -> tuple[dict[str, str], list[str]]:
    """Its texts by their paths, and a warning for each file that is no text. Hidden files and links are left out."""
    if not (folder.is_dir() and any(_is_main(each.name) for each in folder.iterdir())):
        raise _bad(f"{folder} has no {MAIN}.", "Name a playbook's folder.")
    files, warnings = {}, []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if not path.is_file() or path.is_symlink() or any(part.startswith(".") for part in name.split("/")):
            continue
        with path.open("rb") as file:
            data = file.read(8 * (limits.MAX_PLAYBOOK_FILE_CHARS + 2))
        if not _is_main(name) and filetype.guess(data):
            warnings.append(f"{name} is not text, and was left out.")
        else:
            files[name] = _text(name, decode(data))
    return files, warnings


def _heading(text: str) -> dict[str, Any]:
    if not (found := _FRONT.match(text)):
        raise _bad(f"{MAIN} has no front matter.", _FORM)
    try:
        heading = yaml.load(_PROSE.sub(_quoted, found[1].replace("\xa0", " ").expandtabs(2)), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" on line {mark.line + 2}" if mark else ""
        raise _bad(f"{MAIN}'s front matter is not YAML{where}.", "Put a value with a colon in quotes.") from None
    if not isinstance(heading, dict):
        raise _bad(f"{MAIN}'s front matter has no fields.", _FORM)
    spellings = {key.replace("-", ""): key for key in _FIELDS}
    heading = {spellings.get(name_of(key).replace("-", ""), key): value for key, value in heading.items()}
    for key in _FIELDS:
        value = heading.get(key, "")
        if not all(
            isinstance(each, str) for each in (value if key == "allowed-tools" and isinstance(value, list) else [value])
        ):
            raise _bad(f"{MAIN}'s `{key}` is not text.", "Put it in quotes.")
    return heading


def _quoted(field: re.Match[str]) -> str:
    text = re.sub(r" #(?: .*|$)", "", field[2], flags=re.MULTILINE).replace("'", "''")
    return f"{field[1]}'{text}'" if " #" in text else field[0]


def _is_main(name: str) -> bool:
    return name.lower() == MAIN.lower()


def _path(name: str) -> str:
    path = str(PurePosixPath(checked_name(name.replace("\\", "/"), "a file's name", slashes=True)))
    return MAIN if _is_main(path) else path


def _text(name: str, text: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > limits.MAX_PLAYBOOK_FILE_CHARS:
        raise TooLarge(f"{name[:80]} is longer than {limits.MAX_PLAYBOOK_FILE_CHARS:,} characters.", "Split it.")
    return printable(text)


def _bad(cause: str, hint: str) -> InvalidInput:
    return InvalidInput(cause, hint, "bad_playbook")
