"""What the HTTP clients do when a server asks them to wait."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from citewell.core.errors import CitewellError

T = TypeVar("T")

_LONGEST_SECONDS = 600
_NOTHING_DONE = ("queue_full", "too_many_requests", "too_many_runs")
"""Refusals that pass by themselves, and that come before the request has had any effect."""


def patiently(request: Callable[[], T]) -> T:
    deadline = time.monotonic() + _LONGEST_SECONDS
    while True:
        try:
            return request()
        except CitewellError as error:
            if error.code not in _NOTHING_DONE or not error.retry_after or time.monotonic() > deadline:
                raise
            time.sleep(error.retry_after * random.uniform(1, 1.5))
