"""Telling this machine, and its own network, from others."""

import ipaddress
import re
import socket


def is_loopback(host: str | None) -> bool:
    """Such a host needs no TLS, and a proxy that is set for the machine cannot reach it."""
    return bool(re.fullmatch(r"localhost|::1|127(?:\.\d+){3}", host or ""))


def is_public(scheme: str, host: str) -> bool:
    """Whether an address is on the internet, as far as the name of its host says now.

    It has to be HTTPS. A name may lead elsewhere a moment later, and then its certificate is what stops the request.
    """
    if scheme != "https":
        return False
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return False
    return all(ipaddress.ip_address(address[0]).is_global for *_, address in found)
