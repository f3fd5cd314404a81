"""Folders as lists of files to add, with what the folder's manifest says about each."""

import os
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from pydantic import ValidationError

from citewell.core.dates import to_date
from citewell.core.documents import UploadFields
from citewell.core.errors import InvalidInput
from citewell.core.records import load
from citewell.ingest.formats import MANIFEST, is_litter


@dataclass(frozen=True)
class PlannedFile:
    """A file that is to be added. Its fields always have a key."""

    path: str
    open: Callable[[], IO[bytes]]
    fields: UploadFields
    own_dates: Mapping[str, date] = field(default_factory=dict)
    """Those that the manifest states for it. Unlike dates given to a whole folder, they correct an unchanged file's."""

    @property
    def filename(self) -> str:
        return PurePosixPath(self.path).name


def plan(paths: Iterable[Path], given: UploadFields) -> list[PlannedFile]:
    """A file is keyed by its name, and one in a folder by the folder's name and its path there."""
    paths = list({path.expanduser().absolute(): path.expanduser() for path in paths}.values())
    if given.key and (len(paths) != 1 or paths[0].is_dir()):
        raise InvalidInput("A key names one document.", "Give one file, or leave the key out.")
    given = replace(given, keep_dates=len(paths) > 1)
    # Two files of one name must not become versions of each other.
    names = Counter(_name(path) for path in paths)
    planned = []
    for path in paths:
        name = _name(path) if names[_name(path)] == 1 else path.as_posix()
        if path.is_dir():
            manifest = (path / MANIFEST).read_bytes() if (path / MANIFEST).is_file() else b""
            planned += plan_folder(path.as_posix(), name, _walk(path), manifest, given, _open)
        else:
            planned.append(
                PlannedFile(path.as_posix(), partial(_open, str(path)), replace(given, key=given.key or name))
            )
    return planned


def plan_folder(
    root: str, name: str, files: Iterable[str], manifest: bytes, given: UploadFields, opener: Callable[[str], IO[bytes]]
) -> list[PlannedFile]:
    """`files` are relative to `root`. What the manifest says about a file wins over `given`."""
    wanted = {unicodedata.normalize("NFC", file): file for file in files if not is_litter(file)}
    stated = _read_manifest(manifest, f"{root}/{MANIFEST}")
    by_case = {file.lower(): file for file in wanted}
    stated = {(file if file in wanted else by_case.get(file.lower(), file)): fields for file, fields in stated.items()}
    unlisted = wanted.keys() - stated.keys()
    # A misspelt entry would leave the file that it was meant for open to everyone.
    if unlisted and (
        missing := [file for file, fields in stated.items() if file not in wanted and "readers" in fields]
    ):
        raise InvalidInput(
            f"{root}/{MANIFEST} gives readers for {missing[0]!r}, which is not in the folder.",
            "Correct the name or remove the entry.",
            "bad_manifest",
        )
    planned = [
        PlannedFile(
            f"{root}/{on_disk}",
            partial(opener, f"{root}/{on_disk}"),
            replace(given, **{"key": f"{name}/{file}", "keep_dates": True, **stated.get(file, {})}),
            {what: day for what, day in stated.get(file, {}).items() if isinstance(day, date)},
        )
        for file, on_disk in wanted.items()
    ]
    return sorted(planned, key=lambda file: (file.fields.key, file.fields.effective_from or date.min, file.path))


def _open(path: str) -> IO[bytes]:
    return Path(path).open("rb")


def _name(path: Path) -> str:
    return Path(os.path.abspath(path)).name  # noqa: PTH100 - a link keeps its own name


def _walk(root: Path) -> Sequence[str]:
    found: list[str] = []
    unlisted: list[OSError] = []
    # A folder that cannot be listed is kept as a file, so that opening it reports the cause.
    for folder, folders, files in os.walk(root, onerror=unlisted.append):
        folders[:] = [name for name in folders if not is_litter(name)]
        found += [str(path) for name in files if (path := Path(folder, name)).is_file() or not path.exists()]
    return [Path(path).relative_to(root).as_posix() for path in (*found, *(error.filename for error in unlisted))]


def _read_manifest(data: bytes, where: str) -> dict[str, Mapping[str, Any]]:
    try:
        entries = tomllib.loads(data.decode("utf-8-sig"))
        return {
            unicodedata.normalize("NFC", file.replace("\\", "/").removeprefix("./")): _entry(entry)
            for file, entry in entries.items()
        }
    except (ValueError, InvalidInput) as error:
        cause = f"{error.errors()[0]['loc'][0]} has the wrong type" if isinstance(error, ValidationError) else error
        raise InvalidInput(
            f"{where} cannot be read: {str(cause).rstrip('.')}.",
            'Head each entry with its file\'s name in quotes, as in ["policy.md"], and save it as UTF-8.',
            "bad_manifest",
        ) from None


def _entry(entry: object) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise ValueError("a field stands outside any file's entry")
    fields = {name.lower(): value for name, value in entry.items()}
    if unknown := fields.keys() - (vars(UploadFields()).keys() - {"origin", "keep_dates"}):
        raise ValueError(f"there is no field {min(unknown)!r}")
    for name in fields.keys() & {"effective_from", "effective_to"}:
        fields[name] = to_date(fields[name], name)
    if isinstance(fields.get("readers"), str):
        fields["readers"] = [fields["readers"]]
    return {name: value for name, value in vars(load(UploadFields, fields)).items() if name in fields}
