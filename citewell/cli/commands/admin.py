"""The commands that look after an installation."""

import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from citewell.cli.options import AsJson
from citewell.core.errors import CitewellError
from citewell.core.review import DoctorFinding

models = Typer(no_args_is_help=True, help="Prepare the local models.", rich_markup_mode=None)

_OF_SETTINGS = ("models", "chat_model", "mail", "sign_on")
"""The checks that mean something without a data folder."""
_CHECKS = {
    "bad_setting": "settings",
    "wrong_secret_key": "secrets",
    "outage": "services",
    "unavailable": "services",
    "files_not_shared": "files",
    "index_not_shared": "index",
}
_STYLES = {"ok": "green", "warning": "yellow", "fault": "red"}


def backup(file: Annotated[Path, Argument(help="The ZIP file to make.")], as_json: AsJson = False) -> None:
    """Copy the installation into one file, as of one moment. A server goes on serving."""
    from citewell.app.maintenance.backup import back_up
    from citewell.app.secret_keys import KEY_FILE
    from citewell.cli.console import print_outcome, working
    from citewell.core.records import dump
    from citewell.core.settings import load_settings
    from citewell.store.folder import DataFolder

    _tidy_up_if_terminated()
    with working("Backing up"):
        made = back_up(settings := load_settings(), file.expanduser())
    key = f"{KEY_FILE} in CITEWELL_FILES_URL" if settings.files_url else DataFolder(settings.home).files / KEY_FILE
    said = f"{file} has the catalog. Originals in it: {made.files:,}. The key to stored secrets is not in it:"
    print_outcome(
        dump(made), f"{said} keep a copy of {'CITEWELL_SECRET_KEY' if settings.secret_key else key} elsewhere.", as_json
    )
    _fail_if_lost(made.missing)


def restore(
    file: Annotated[Path, Argument(help="A file that `backup` made.")],
    key_file: Annotated[Path | None, Option(help="The installation's secret.key, which is in no backup.")] = None,
    without_secrets: Annotated[
        bool,
        Option(
            "--without-secrets", help="Leave out the databases, webhooks, connections and chat model whose key is lost."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make an installation from a backup. The data folder, and any database, must be new or empty."""
    from citewell.app.maintenance import restore as restoring
    from citewell.cli.console import print_outcome, working
    from citewell.core.records import dump
    from citewell.core.settings import load_settings

    settings = load_settings()
    _tidy_up_if_terminated()
    with working("Restoring"):
        done = restoring.restore(
            settings, file.expanduser(), key_file=key_file and key_file.expanduser(), without_secrets=without_secrets
        )
    restored = "The database" if settings.database_url else settings.home
    said = f"{restored} is restored as of {done.made_at:%Y-%m-%d %H:%M} UTC."
    said += f" Set these up again: {', '.join(done.removed)}." * bool(done.removed)
    print_outcome(dump(done), f"{said} Unfinished runs cancelled: {done.cancelled_runs}.", as_json)
    _fail_if_lost(done.missing)


def move(as_json: AsJson = False) -> None:
    """Move the installation to DATABASE_URL, FILES_URL and INDEX_URL, or just its index. Stop its processes first."""
    from citewell.app.maintenance import move as moving
    from citewell.cli.console import print_outcome, working
    from citewell.core.records import dump
    from citewell.core.settings import load_settings

    _tidy_up_if_terminated()
    with working("Moving"):
        done = moving.move(load_settings())
    said = f"Moved {done.rows:,} rows, and indexed {done.passages:,} passages. Start `citewell serve` and a worker."
    print_outcome(dump(done), f"{said} Once all is well, delete {done.left}.", as_json)


def doctor(as_json: AsJson = False) -> None:
    """Check the settings, models, services, files and index, and name each fix. A fault exits with status 1."""
    from citewell.cli.console import out, plain, print_json, working
    from citewell.core.records import dump

    with working("Checking"):
        findings = list(_findings())
    if as_json:
        print_json({"findings": [dump(finding) for finding in findings]})
    for each in () if as_json else findings:
        out.print(plain(f"{each.level:<8}", _STYLES[each.level]) + plain(f"{each.check}: {each.message} {each.fix}"))
    raise Exit(int(any(each.level == "fault" for each in findings)))


@models.command()
def pull(as_json: AsJson = False) -> None:
    """Download and export every model that the settings name, so that no later step needs the network."""
    from citewell.cli.console import out, plain, print_json, working
    from citewell.core.settings import load_settings
    from citewell.models import cache
    from citewell.models.registry import Models

    settings = load_settings()
    with working("Preparing the models (this takes a few minutes)"):
        pulled = {setting: files.name for setting, files in cache.pull(settings).items()}
        Models(settings).fit_bridge()
    if as_json:
        print_json({"model_cache": str(settings.model_cache), "models": pulled})
    else:
        out.print(plain(f"The models are in {settings.model_cache}. An offline machine needs a copy of that folder."))


def _findings() -> Iterator[DoctorFinding]:
    from tempfile import TemporaryDirectory

    from citewell.cli.connection import connect
    from citewell.core.records import load
    from citewell.core.runs import Json
    from citewell.core.settings import load_settings, unknown_variables
    from citewell.store.folder import DataFolder

    for name, like in (unknown := unknown_variables()).items():
        yield DoctorFinding(
            "settings", "warning", f"{name} is no setting.", f"Did you mean {like}?" if like else "Unset it."
        )
    try:
        settings = load_settings()
        yield from [DoctorFinding("settings", "ok", "All are known, and valid.")] * (not unknown)
        folder = DataFolder(settings.home)
        with TemporaryDirectory() as stand_in:
            if is_new := not (settings.database_url or folder.catalog.exists()):
                folder.require_whole()
                yield DoctorFinding(
                    "data_folder", "warning", f"{folder.path} holds no data yet.", "Check CITEWELL_HOME."
                )
                settings = settings.apart(Path(stand_in))
            with connect(settings=settings) as client:
                found = load(list[DoctorFinding], client.call(Json, "POST", "doctor")["findings"])
        yield from (each for each in found if not is_new or each.check in _OF_SETTINGS)
    except CitewellError as error:
        yield DoctorFinding(_CHECKS.get(error.code, "data_folder"), "fault", error.message, error.hint)


def _tidy_up_if_terminated() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def _fail_if_lost(missing: list[str]) -> None:
    from citewell.cli.console import note

    if missing:
        note(f"error: The data folder had lost or altered an original of: {', '.join(missing)}.", "red")
        raise Exit(1)
