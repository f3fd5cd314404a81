"""Typed values as JSON and back, and the ids that name them."""

import secrets
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def dump(value: Any) -> Any:
    """A dataclass as plain JSON values."""
    return _adapter(type(value)).dump_python(value, mode="json")  # type: ignore[arg-type]


def load(kind: type[T], data: Any) -> T:
    return _adapter(kind).validate_python(data)  # type: ignore[arg-type, no-any-return]


def pack(value: Any) -> str:
    """A dataclass as compact JSON text, without the fields that have their default."""
    return _adapter(type(value)).dump_json(value, exclude_defaults=True).decode()  # type: ignore[arg-type]


def unpack(kind: type[T], text: str | bytes) -> T:
    return _adapter(kind).validate_json(text)  # type: ignore[arg-type, no-any-return]


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"
