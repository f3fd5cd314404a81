"""The command that speaks MCP on standard input and output."""

from typing import Any

from citewell.cli.options import AsUser
from citewell.core.runs import Json


def mcp(user: AsUser = None) -> None:
    """Give an MCP client search, reading, answers, SQL and reports, over standard input and output."""
    from contextlib import closing
    from functools import partial

    from anyio import to_thread

    from citewell.api.mcp.tools import mcp_server
    from citewell.cli.connection import Lasting

    async def call(_: object, method: str, path: str, **options: Any) -> Json:
        return await to_thread.run_sync(partial(connection.call, method, path, **options), abandon_on_cancel=True)

    with closing(Lasting(user)) as connection:
        mcp_server(call).run("stdio")
