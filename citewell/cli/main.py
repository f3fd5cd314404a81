"""The `citewell` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import os
import sys
from typing import Annotated

from typer import Exit, Option, Typer

from citewell.cli.commands import (
    admin,
    agent,
    ask,
    audit,
    chat_model,
    connections,
    connectors,
    conversations,
    documents,
    evaluation,
    handoffs,
    instructions,
    keys,
    lessons,
    library,
    maintenance,
    playbooks,
    reports,
    review,
    schedules,
    serve,
    sql,
    templates,
    users,
)
from citewell.core.errors import CitewellError, DiskFull

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(serve.serve)
app.command()(serve.worker)
app.command()(serve.mcp)
app.command()(ask.ask)
app.command()(conversations.chat)
app.command()(agent.act)
app.command()(agent.task)
app.command()(agent.plan)
app.command()(agent.steer)
app.command()(agent.approvals)
app.command()(lessons.preferences)
app.command()(reports.report)
app.command()(ask.search)
app.command()(sql.sql)
app.command()(documents.add)
app.command("list")(documents.list_documents)
app.command()(documents.share)
app.command()(documents.dates)
app.command()(documents.delete)
app.command()(library.edit)
app.command()(library.merge)
app.command()(library.bulk)
app.command()(documents.diff)
app.command()(documents.parse)
app.command()(connectors.sync)
app.command()(maintenance.reindex)
app.command()(maintenance.compact)
app.command()(admin.backup)
app.command()(admin.restore)
app.command()(admin.move)
app.command()(admin.doctor)
app.command()(review.checklist)
app.command()(review.overview)
app.command()(audit.usage)
app.command()(audit.audit)
app.command()(maintenance.glossary)
app.command()(instructions.instructions)
app.command()(instructions.profile)
app.command()(audit.conflicts)
app.command()(audit.flags)
app.command("eval")(evaluation.evaluate)
app.command()(evaluation.compare)
app.command()(evaluation.start_set)
app.command()(evaluation.trace)
app.add_typer(conversations.commands, name="conversations")
app.add_typer(reports.commands, name="reports")
app.add_typer(templates.commands, name="templates")
app.add_typer(schedules.commands, name="schedules")
app.add_typer(templates.destinations, name="destinations")
app.add_typer(library.collections, name="collections")
app.add_typer(playbooks.commands, name="playbooks")
app.add_typer(lessons.commands, name="lessons")
app.add_typer(connections.commands, name="connections")
app.add_typer(connectors.commands, name="connectors")
app.add_typer(handoffs.commands, name="handoffs")
app.add_typer(sql.commands, name="databases")
app.add_typer(admin.models, name="models")
app.add_typer(chat_model.commands, name="chat-model")
app.add_typer(review.commands, name="review")
app.add_typer(users.commands, name="users")
app.add_typer(keys.commands, name="keys")


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("citewell"))
        raise Exit


@app.callback()
def citewell(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    """Cited answers from your documents. Settings come from CITEWELL_* variables or citewell.toml."""


def main() -> None:
    try:
        app()
    except CitewellError as error:
        _fail(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        said = f"{where}{error.strerror or error}."
        _fail(DiskFull(said) if DiskFull.of(error) else CitewellError(said, "Check the path and its permissions."))


def _fail(error: CitewellError) -> None:
    from citewell.cli.console import note, print_json
    from citewell.core.records import dump

    note(f"error: {error}", "red")
    if "--json" in sys.argv:
        print_json(dump(error.problem()))
    sys.exit(1)
