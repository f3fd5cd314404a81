"""Blocks, typed rows and chunks are compressed, and vectors get a table of their own."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
import zstandard
from alembic import op

revision = "0020"
down_revision = "0019"

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_READ_AT_ONCE = 200
_BATCH_CHARACTERS = 64_000


def upgrade() -> None:
    database = op.get_bind()
    is_postgres = database.dialect.name == "postgresql"
    op.drop_index("ix_blocks_tables")
    op.drop_index("ix_chunks_digest")
    for name in ("blocks", "data_rows", "chunks"):
        op.rename_table(name, f"old_{name}")
    if is_postgres:
        # Other processes only wait for the migration, and must not take its pauses for a stall.
        op.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        for index in ("pk_blocks", "pk_data_rows", "pk_chunks", "uq_chunks_build_id_position"):
            op.execute(f"ALTER INDEX {index} RENAME TO old_{index}")
        op.execute("ALTER SEQUENCE chunks_id_seq RENAME TO old_chunks_id_seq")
    compressor = zstandard.ZstdCompressor(5, write_checksum=True)
    _batch("blocks", compressor, sa.Column("tables", sa.Integer(), nullable=False))
    op.create_index("ix_blocks_build_id_tables", "blocks", ["build_id", "tables"])
    _batch("data_rows", compressor)
    _split_chunks(compressor)
    # The ids of deleted chunks may still be in the index, so they must not be given out again.
    if is_postgres:
        op.execute("SELECT setval('chunks_id_seq', last_value, is_called) FROM old_chunks_id_seq")
    else:
        op.execute("DELETE FROM sqlite_sequence WHERE name = 'chunks'")
        op.execute("UPDATE sqlite_sequence SET name = 'chunks' WHERE name = 'old_chunks'")
    op.drop_table("old_chunks")


def _batch(name: str, compressor: zstandard.ZstdCompressor, *more: sa.Column[int]) -> None:
    table = op.create_table(
        name,
        sa.Column("build_id", _SERIAL, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("length", sa.Integer(), nullable=False),
        *more,
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("build_id", "position", name=f"pk_{name}"),
        _parent(name, "build_id", "builds"),
    )
    for build_id, position, lines in _batches(f"old_{name}"):
        data = compressor.compress("\n".join([*lines, ""]).encode())
        tables = {"tables": sum(line.startswith('{"kind":"table"') for line in lines)} if more else {}
        row = {"build_id": build_id, "position": position, "length": len(lines), "data": data, **tables}
        op.get_bind().execute(table.insert(), row)
    op.drop_table(f"old_{name}")


def _batches(name: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each has consecutive records of one build, and is given with the first one's position."""
    build_id, first, lines, size = 0, 0, list[str](), 0
    for row in (row for rows in _pages(name, ["build_id", "position"], ["data"]) for row in rows):
        if size >= _BATCH_CHARACTERS or (row.build_id, row.position) != (build_id, first + len(lines)):
            if lines:
                yield build_id, first, lines
            build_id, first, lines, size = row.build_id, row.position, [], 0
        lines.append(row.data)
        size += len(row.data)
    if lines:
        yield build_id, first, lines


def _split_chunks(compressor: zstandard.ZstdCompressor) -> None:
    chunks = op.create_table(
        "chunks",
        sa.Column("id", _SERIAL, nullable=False),
        sa.Column("build_id", _SERIAL, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_chunks"),
        sa.UniqueConstraint("build_id", "position", name="uq_chunks_build_id_position"),
        _parent("chunks", "build_id", "builds"),
        sqlite_autoincrement=True,
    )
    vectors = op.create_table(
        "vectors",
        sa.Column("chunk_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("chunk_id", name="pk_vectors"),
        _parent("vectors", "chunk_id", "chunks"),
    )
    for rows in _pages("old_chunks", ["id"], ["build_id", "position", "data", "digest", "vector"]):
        frames = (compressor.compress(f"{row.data}\n".encode()) for row in rows)
        compressed = [
            {"id": row.id, "build_id": row.build_id, "position": row.position, "data": frame}
            for row, frame in zip(rows, frames, strict=True)
        ]
        op.get_bind().execute(chunks.insert(), compressed)
        if embedded := [row for row in rows if row.vector]:
            moved = [
                {"chunk_id": row.id, "digest": bytes.fromhex(row.digest), "vector": row.vector} for row in embedded
            ]
            op.get_bind().execute(vectors.insert(), moved)
    op.create_index("ix_vectors_digest", "vectors", ["digest"])


def _pages(name: str, key: list[str], others: list[str]) -> Iterator[list[Any]]:
    """All of a table in the order of its key, without holding it in memory."""
    table = sa.table(name, *map(sa.column, [*key, *others]))
    ordered = [table.c[column] for column in key]
    query = following = sa.select(table).order_by(*ordered).limit(_READ_AT_ONCE)
    while rows := list(op.get_bind().execute(following)):
        yield rows
        following = query.where(sa.tuple_(*ordered) > tuple(rows[-1][: len(key)]))


def _parent(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=f"fk_{table}_{column}", ondelete="CASCADE")
