"""A program's own tools, named in the settings."""

import pkgutil

from citewell.core.errors import InvalidInput
from citewell.core.tools import Tool


def imported_tools(names: str) -> list[Tool]:
    """Each `module:name` is a Tool, or a subclass that takes no arguments."""
    tools = []
    for name in filter(None, map(str.strip, names.split(","))):
        try:
            found = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            hint = "Write module:name, of a module on PYTHONPATH."
            raise InvalidInput(
                f"CITEWELL_OWN_TOOLS names {name}, which cannot be imported: {error}.", hint, "bad_setting"
            ) from None
        tools.append(found() if isinstance(found, type) else found)
    return tools
