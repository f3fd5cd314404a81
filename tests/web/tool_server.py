"""A real MCP server on loopback, whose one tool can be reworded."""

import threading

import uvicorn
from mcp.server import Server
from mcp_types import ListToolsResult, Tool

from citewell.api.application import listen, local_url
from tests.support import until


class ToolServer:
    description = "Finds a customer."

    def __enter__(self):
        app, self._listener = Server("crm", on_list_tools=self._tools).streamable_http_app(), listen("127.0.0.1", 0)
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        self._thread = threading.Thread(target=self._server.run, args=[[self._listener]], daemon=True)
        self._thread.start()
        until(lambda: self._server.started)
        self.url = f"{local_url(self._listener)}/mcp"
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join()
        self._listener.close()

    async def _tools(self, *_):
        schema = {"type": "object", "properties": {"name": {"type": "string"}}}
        return ListToolsResult(tools=[Tool(name="find", description=self.description, input_schema=schema)])
