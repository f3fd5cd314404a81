"""The commands that serve, and that work for servers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from citewell.cli.options import AsJson


def serve(
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="Files and folders to add at start.", readable=False)
    ] = None,
    host: Annotated[str, Option(help="The address to listen on. 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    ask: Annotated[str | None, Option(metavar="QUESTION", help="Answer this once the files are in.")] = None,
    link: Annotated[
        bool | None, Option(help="Print a link that signs the admin in. By default only in a terminal, on loopback.")
    ] = None,
    with_worker: Annotated[
        bool, Option("--with-worker", help="With DATABASE_URL, also advance runs, as `citewell worker` does.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Serve the web app and the HTTP API. The first start makes the admin key and shows it once."""
    from contextlib import closing

    from citewell.api.listening import listen
    from citewell.core.documents import UploadFields
    from citewell.core.query import make_query
    from citewell.core.settings import load_settings
    from citewell.ingest.bulk.adding import unopened
    from citewell.ingest.bulk.folders import plan

    settings = load_settings()
    question = None if ask is None else make_query(ask).text
    for path in paths or []:
        if not path.expanduser().exists():
            raise unopened(str(path), FileNotFoundError())
    files = plan(paths or [], UploadFields())
    with listen(host, port) as listener:
        from citewell.cli.server import Server
        from citewell.parts import Parts

        with closing(Parts(settings, serves=True)) as parts:
            Server(parts, listener, as_json, link, with_worker).run(files, question)


def worker(
    host: Annotated[str, Option(help="The address for /readyz and /metrics.")] = "127.0.0.1",
    port: Annotated[int | None, Option(min=0, max=65535, help="Their port. Without one, they are not served.")] = None,
    as_json: AsJson = False,
) -> None:
    """Advance the runs of servers that share DATABASE_URL. Start as many as the work needs."""
    import json
    from contextlib import closing, nullcontext

    from citewell.api.application import create_health_app
    from citewell.api.listening import listen, local_url
    from citewell.cli.lifetime import Lifetime
    from citewell.core.settings import load_settings
    from citewell.parts import Parts
    from citewell.parts.running import no_workers

    settings = load_settings()
    if not settings.database_url:
        raise no_workers()
    with (
        nullcontext() if port is None else listen(host, port) as listener,
        closing(Parts(settings, serves=True)) as parts,
    ):
        life = Lifetime(parts, with_worker=True)

        def start() -> None:
            life.prepare()
            life.phase, url = "ready", listener and local_url(listener)
            print(json.dumps({"url": url}) if as_json else "The worker is taking runs. Ctrl-C stops it.", flush=True)

        life.run(create_health_app(parts, lambda: life.phase), listener, "worker", start)
