"""The server's socket."""

import errno
import os
import socket

from citewell.core.errors import Unavailable


def listen(host: str, port: int) -> socket.socket:
    """Taken before anything slow is loaded, so that a port in use is reported at once."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        if number == errno.EADDRINUSE:
            raise Unavailable(
                f"Port {port} is already in use.",
                "Stop what is using it, or choose another with --port.",
                "port_in_use",
            ) from None
        cause = os.strerror(number) if number > 0 else "no such host"
        raise Unavailable(
            f"Cannot listen on {host}:{port}: {cause}.", "Check --host and --port.", "bad_address"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def local_url(listener: socket.socket) -> str:
    """Where a program on this machine reaches the socket."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
