"""Telling this machine from others."""

import re


def is_loopback(host: str | None) -> bool:
    """Such a host needs no TLS, and a proxy that is set for the machine cannot reach it."""
    return bool(re.fullmatch(r"localhost|::1|127(?:\.\d+){3}", host or ""))
