"""What an embedder expects before a question and before a passage."""

import re
from collections.abc import Mapping
from pathlib import Path

_E5 = "query: ", "passage: "


def prefixes_of(name: str, prompts: Mapping[str, str] | None = None, model_card: str = "") -> tuple[str, str]:
    """From its configuration. The E5 models state theirs in their card alone, and a server tells only the name."""
    prompts = prompts or {}
    stated = prompts.get("query") or "", prompts.get("document") or prompts.get("passage") or ""
    if any(stated):
        return stated
    is_in_card = all(any(quote + prefix in model_card for quote in "\"'`") for prefix in _E5)
    words = re.split(r"[\W_]+", Path(name).name.lower())
    return _E5 if is_in_card or ("e5" in words and "instruct" not in words) else stated
