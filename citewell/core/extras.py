"""Libraries that only one feature needs, and that are installed on request."""

from importlib.util import find_spec

from citewell.core.errors import Unavailable


def require_extra(extra: str, module: str, feature: str) -> None:
    if find_spec(module) is None:
        hint = f'Run pip install ".[{extra}]" in Citewell\'s clone, and start it again.'
        raise Unavailable(f"{feature} needs a library that is not installed.", hint, "missing_extra")
