"""Statements and numpy arrays on their way to the index in PostgreSQL."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import psycopg
import sqlalchemy as sa
from psycopg.adapt import Dumper


@dataclass(frozen=True)
class IndexConnection:
    """Runs statements that name the schemas {own} and {vector}."""

    raw: sa.Connection
    schemas: dict[str, str]

    def run(self, statement: str, **values: Any) -> Sequence[sa.Row[Any]]:
        result = self.execute(statement, values)
        return result.all() if result.returns_rows else []

    def execute(self, statement: str, values: dict[str, Any], **options: Any) -> sa.CursorResult[Any]:
        text = _text(statement.format_map(self.schemas))
        return self.raw.execute(text, values, execution_options=options | {"binary": True})


_text = lru_cache(sa.text)


def use_binary(engine: sa.Engine) -> None:
    """Writing and reading numbers as text would be most of the index's work, and would double the size of bytes."""

    @sa.event.listens_for(engine, "connect")
    def send(connection: psycopg.Connection[Any], _: object) -> None:
        connection.adapters.register_dumper(np.ndarray, _ArrayDumper)

    @sa.event.listens_for(engine, "before_cursor_execute", named=True)
    def receive(cursor: psycopg.Cursor[Any], context: Any, **_: object) -> None:
        if context.execution_options.get("binary"):
            cursor.format = psycopg.pq.Format.BINARY


class _ArrayDumper(Dumper):
    """A numpy array as real[], integer[] or bigint[]."""

    format = psycopg.pq.Format.BINARY

    def upgrade(self, obj: Any, format: Any) -> Dumper:
        dumper = _ArrayDumper(self.cls)
        dumper.oid = _element_type(obj)[1].array_oid
        return dumper

    def get_key(self, obj: Any, format: Any) -> Any:
        return self.cls, obj.dtype

    def dump(self, obj: Any) -> bytes:
        dtype, element = _element_type(obj)
        elements = np.empty(len(obj), [("length", ">i4"), ("value", dtype)])
        elements["length"], elements["value"] = dtype.itemsize, obj
        return struct.pack(">5i", 1, 0, element.oid, len(obj), 1) + elements.tobytes()


def _element_type(array: Any) -> tuple[np.dtype[Any], psycopg.types.TypeInfo]:
    code, name = (">f4", "float4") if array.dtype.kind == "f" else (f">i{array.itemsize}", f"int{array.itemsize}")
    return np.dtype(code), psycopg.postgres.types[name]
