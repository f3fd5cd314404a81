"""Takes out of text what no file can hold, and what would turn the text around it back to front."""

import re
import unicodedata
from dataclasses import fields, is_dataclass, replace
from typing import Any

_LINE_ENDS = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_UNFIT = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def cleaned(value: Any) -> Any:
    if isinstance(value, str):
        # macOS spells Korean file names letter by letter, which fonts draw apart.
        return unicodedata.normalize("NFC", _UNFIT.sub("", _LINE_ENDS.sub("\n", value)).replace("\t", "    "))
    if isinstance(value, list | tuple):
        return type(value)(map(cleaned, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: cleaned(getattr(value, field.name)) for field in fields(value)})
    return value
