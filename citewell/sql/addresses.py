"""The URLs of registered databases: which are accepted, and how one is shown."""

from pathlib import Path

import sqlalchemy as sa

from citewell.core.errors import InvalidInput

_FORMS = "Write postgresql://USER:PASSWORD@HOST/DATABASE, or the path of a SQLite file."


def checked_url(given: str, data_folder: Path) -> str:
    """The URL in the form that is stored. No error repeats it, since it may hold a password."""
    given = given.strip()
    if "://" not in given and not any(sign in given for sign in "@=\0"):
        return _sqlite(given, data_folder)
    try:
        url = sa.make_url(given)
    except (sa.exc.ArgumentError, ValueError):
        raise _bad("The database's URL cannot be read.") from None
    if url.get_backend_name() == "sqlite":
        return _sqlite(url.database or "", data_folder)
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise _bad("Only PostgreSQL and SQLite databases can be registered.")
    if given.count("@") > 1:
        raise _bad("The database's URL holds more than one @.", "Write an @ in a name or a password as %40.")
    return url.set(drivername="postgresql").render_as_string(hide_password=False)


def shown(url: str) -> str:
    parsed = sa.make_url(url)
    if parsed.drivername == "sqlite":
        return f"sqlite:///{parsed.database}"
    return parsed.difference_update_query(_secret_options(parsed)).render_as_string(hide_password=True)


def without_secrets(text: str, url: str) -> str:
    parsed = sa.make_url(url)
    for secret in (
        parsed.password,
        *(v for option in _secret_options(parsed) for v in parsed.normalized_query[option]),
    ):
        text = text.replace(secret, "***") if secret else text
    return text


def _secret_options(url: sa.URL) -> list[str]:
    return [option for option in url.query if any(word in option.lower() for word in ("password", "secret", "_key"))]


def _sqlite(given: str, data_folder: Path) -> str:
    try:
        path = Path(given).expanduser().resolve()
        exists = path.is_file()
    except (OSError, ValueError, RuntimeError):
        raise _bad("The SQLite file's path cannot be read.") from None
    # Compared as files, so that another spelling of the folder or a link to the catalog does not pass.
    own = [data_folder, *data_folder.glob("*.db")]
    if any(place.exists() and place.samefile(each) for place in (path, *path.parents) for each in own):
        raise _bad("A file in Citewell's own data folder cannot be registered.", "Name a database outside it.")
    if not exists:
        raise _bad("The server has no file at that path.")
    return sa.URL.create("sqlite", database=str(path)).render_as_string()


def _bad(cause: str, hint: str = _FORMS) -> InvalidInput:
    return InvalidInput(cause, hint, "bad_database_url")
