"""A small MCP server to connect to: `python examples/peers/tickets.py PORT`."""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("tickets")
TICKETS = {1: "The customer asks for a refund of order 4711, which was delivered 45 days ago."}


@server.tool()
def read_ticket(number: int) -> str:
    """Gives the text of a support ticket."""
    return TICKETS.get(number, "There is no such ticket.")


@server.tool()
def open_ticket(text: str) -> str:
    """Opens a support ticket."""
    TICKETS[len(TICKETS) + 1] = text
    return f"Ticket {len(TICKETS)} was opened."


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1]))
