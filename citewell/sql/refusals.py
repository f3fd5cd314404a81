"""What no query may do, and the errors that say how to mend one."""

import re

from citewell.core.errors import CitewellError, InvalidInput, TooLarge
from citewell.processes.workers import Failures

QUOTING = """Put a name with spaces or signs in double quotes ("Unit price"), and text in single quotes ('Seoul')."""
CLOSED_FUNCTION = re.compile(
    r"(?:pg|duckdb|pragma|sqlite|read|json_serialize|json_execute|current_(?:schema|query|connection|transaction))_\w*"
    r"|current_(?:setting|database|catalog|schemas?|query|version)|version|getenv|getvariable|set_config|load_extension"
    r"|nextval|currval|setval|setseed|write_log|sleep_ms|in_search_path",
    re.I,
)
"""These tell of the engine or change it, and say nothing about a table."""


def not_allowed(cause: str) -> InvalidInput:
    return InvalidInput(cause, "Write one SELECT that reads the listed tables.", "sql_not_allowed")


def bad_syntax(cause: str) -> InvalidInput:
    return InvalidInput(f"The query is not valid SQL: {cause}", f"The dialect is DuckDB's. {QUOTING}", "sql_syntax")


def too_slow(seconds: float) -> CitewellError:
    return TooLarge(
        f"The query took more than the limit of {seconds:g} seconds.",
        "Give each join a condition and each recursion an end, or raise CITEWELL_SQL_TIMEOUT.",
        "sql_timeout",
    )


def too_big(memory_mb: float) -> CitewellError:
    return TooLarge(
        f"The query took more than the limit of {memory_mb:,} MB of memory.",
        "Read fewer columns and give each join a condition, or raise CITEWELL_SQL_MEMORY_MB.",
        "sql_memory",
    )


def _crashed() -> CitewellError:
    return InvalidInput("The query stopped its process, perhaps for want of memory.", "Simplify it.", "sql_failed")


QUERYING = Failures("A query", too_slow, too_big, _crashed)
