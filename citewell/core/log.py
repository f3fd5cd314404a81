"""Operational logs. They go through `logging`, so the program that embeds Citewell decides where they end up."""

import logging

import structlog

log: structlog.stdlib.BoundLogger = structlog.wrap_logger(
    logging.getLogger("citewell"),
    wrapper_class=structlog.stdlib.BoundLogger,
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.processors.format_exc_info,
        structlog.processors.LogfmtRenderer(key_order=["event"]),
    ],
)
logging.getLogger("citewell").addHandler(logging.NullHandler())
