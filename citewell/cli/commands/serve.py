"""The commands that run a server, a worker or an MCP server."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from citewell.cli.options import AsJson, AsUser
from citewell.core.runs import Json

# The commands that serve, and that work for servers.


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

    from citewell.api.application import listen
    from citewell.connectors.folders import plan
    from citewell.core.documents import UploadFields
    from citewell.core.errors import unopened
    from citewell.core.query import make_query
    from citewell.core.settings import load_settings

    settings = load_settings()
    question = None if ask is None else make_query(ask).text
    for path in paths or []:
        if not path.expanduser().exists():
            raise unopened(str(path), FileNotFoundError())
    files = plan(paths or [], UploadFields())
    with listen(host, port) as listener:
        from citewell.app.services import Services
        from citewell.cli.server import Server

        with closing(Services(settings, serves=True)) as services:
            Server(services, listener, as_json, link, with_worker).run(files, question)


def worker(
    host: Annotated[str, Option(help="The address for /readyz and /metrics.")] = "127.0.0.1",
    port: Annotated[int | None, Option(min=0, max=65535, help="Their port. Without one, they are not served.")] = None,
    as_json: AsJson = False,
) -> None:
    """Advance the runs of servers that share DATABASE_URL. Start as many as the work needs."""
    import json
    from contextlib import closing, nullcontext

    from citewell.api.application import create_health_app, listen, local_url
    from citewell.app.run_backend import no_workers
    from citewell.app.services import Services
    from citewell.cli.server import Lifetime
    from citewell.core.settings import load_settings

    settings = load_settings()
    if not settings.database_url:
        raise no_workers()
    with (
        nullcontext() if port is None else listen(host, port) as listener,
        closing(Services(settings, serves=True)) as services,
    ):
        life = Lifetime(services, with_worker=True)

        def start() -> None:
            life.prepare()
            life.phase, url = "ready", listener and local_url(listener)
            print(json.dumps({"url": url}) if as_json else "The worker is taking runs. Ctrl-C stops it.", flush=True)

        life.run(create_health_app(services, lambda: life.phase), listener, "worker", start)


# The command that speaks MCP on standard input and output.


def mcp(user: AsUser = None) -> None:
    """Give an MCP client search, reading, answers, SQL and reports, over standard input and output."""
    from contextlib import closing
    from functools import partial

    from anyio import to_thread

    from citewell.api.mcp import mcp_server
    from citewell.cli.connection import LastingConnection

    async def call(_: object, method: str, path: str, **options: Any) -> Json:
        return await to_thread.run_sync(partial(connection.call, method, path, **options), abandon_on_cancel=True)

    with closing(LastingConnection(user)) as connection:
        mcp_server(call).run("stdio")
