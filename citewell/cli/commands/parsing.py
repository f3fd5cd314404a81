"""The command that shows what a parser reads."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from citewell.cli.options import AsJson, Password


def parse(
    file: Annotated[Path, Argument(readable=False)],
    draw: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write each page there as a picture, with its blocks' boxes.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Read as a quick build does: no layout model and no OCR.")] = False,
    password: Password = None,
    as_json: AsJson = False,
) -> None:
    """Show the blocks that a file is read as. Nothing is stored."""
    from rich.progress import Progress

    from citewell.cli import show
    from citewell.cli.console import err, note, print_json
    from citewell.core.records import dump
    from citewell.core.settings import load_settings
    from citewell.ingest.preview import preview

    with (
        preview(file.expanduser(), password, load_settings()) as opened,
        Progress(console=err, transient=True, disable=not err.is_terminal) as display,
    ):
        task = display.add_task("Reading", total=None)
        parsed = opened.parse(
            thorough=not quick, progress=lambda done, of: display.update(task, completed=done, total=of)
        )
        if draw:
            for page, picture in opened.pictures(parsed):
                draw.mkdir(parents=True, exist_ok=True)
                (draw / f"{file.stem}-{page:04}.png").write_bytes(picture)
            note(f"The pages are in {draw}.")
    if as_json:
        shown = dump(parsed)
        internal = ("lines", "picture", "picture_digest")
        print_json(
            shown | {"blocks": [{k: v for k, v in block.items() if k not in internal} for block in shown["blocks"]]}
        )
    else:
        show.blocks(parsed)
