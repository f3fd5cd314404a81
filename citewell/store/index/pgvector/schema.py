"""The tables of the index in PostgreSQL, made or brought up to date on first use."""

import zlib

import psycopg
import sqlalchemy as sa

from citewell.core.errors import Unavailable

SETTING = "INDEX_URL"
# One lock for every installation in the database, since they share the extension.
_SETUP_LOCK = zlib.crc32(b"citewell index")

# {own} is the installation's schema, and {vector} the extension's, which need not be on the search path.
# toast_tuple_target keeps long arrays and wide vectors in their rows, where reading them takes no second look-up.
_TABLES = """
CREATE TABLE {own}.builds (
    build bigint PRIMARY KEY, tenant text NOT NULL, collection text NOT NULL, document text NOT NULL,
    readers text[] NOT NULL, first_day integer NOT NULL, until_day integer NOT NULL, stamp text NOT NULL,
    points integer NOT NULL DEFAULT 0
);
CREATE INDEX ON {own}.builds (tenant);
CREATE INDEX ON {own}.builds (document);
CREATE TABLE {own}.points (
    id bigint PRIMARY KEY, build bigint NOT NULL REFERENCES {own}.builds ON DELETE CASCADE,
    terms integer[] NOT NULL, weights real[] NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON {own}.points (build);
CREATE TABLE {own}.vectors (
    id bigint PRIMARY KEY REFERENCES {own}.points ON DELETE CASCADE, build bigint NOT NULL,
    space text NOT NULL, embedding {vector}.vector NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON {own}.vectors (build)
"""
# This is also the migration of an index that has only the tables above, and a GIN index of its terms. It reads no rows.
# Builds that were packed together are a batch, which has one segment or, for a huge build, several. A build is loose
# if no segment has its batch. EXTERNAL turns compression off, so that a part of a value can be read alone.
_SEGMENTS = """
DROP INDEX IF EXISTS {own}.points_terms_idx;
ALTER TABLE {own}.builds ADD COLUMN batch bigint;
CREATE TABLE {own}.segments (
    id bigint PRIMARY KEY, batch bigint NOT NULL, tenant text NOT NULL, points integer NOT NULL,
    directory bytea NOT NULL, postings bytea NOT NULL
);
ALTER TABLE {own}.segments ALTER directory SET STORAGE EXTERNAL, ALTER postings SET STORAGE EXTERNAL;
CREATE INDEX ON {own}.segments (batch);
CREATE TABLE {own}.quantized (
    segment bigint REFERENCES {own}.segments ON DELETE CASCADE, space text, vectors bytea NOT NULL,
    PRIMARY KEY (segment, space)
);
ALTER TABLE {own}.quantized ALTER vectors SET STORAGE EXTERNAL
"""
# Names the last transaction that changed a build or a segment. It is written during the commit, so that a writer
# that stalls holds no lock on it.
_REVISION = """
CREATE TABLE {own}.revision AS SELECT txid_current() AS writer;
CREATE FUNCTION {own}.revise() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    UPDATE {own}.revision SET writer = txid_current() WHERE writer <> txid_current();
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER revise AFTER INSERT OR UPDATE OR DELETE ON {own}.builds
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION {own}.revise();
CREATE CONSTRAINT TRIGGER revise AFTER DELETE ON {own}.segments
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION {own}.revise()
"""


def set_up(connection: sa.Connection, name: str) -> dict[str, str]:
    """Makes only what is missing, since even IF NOT EXISTS can need a privilege."""
    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SETUP_LOCK)))
    _install_extension(connection)
    place = "SELECT CAST(CAST(extnamespace AS regnamespace) AS text) FROM pg_extension WHERE extname = 'vector'"
    schemas = {
        "own": connection.dialect.identifier_preparer.quote_identifier(name),
        "vector": connection.execute(sa.text(place)).scalar_one(),
    }
    if not connection.scalar(sa.text("SELECT 1 FROM pg_namespace WHERE nspname = :name"), {"name": name}):
        connection.execute(sa.schema.CreateSchema(name))
    tables = set(
        connection.scalars(sa.text("SELECT tablename FROM pg_tables WHERE schemaname = :name"), {"name": name})
    )
    for table, statements in [("builds", _TABLES), ("segments", _SEGMENTS), ("revision", _REVISION)]:
        if table not in tables:
            connection.exec_driver_sql(statements.format_map(schemas))
    return schemas


def _install_extension(connection: sa.Connection) -> None:
    if not connection.scalar(sa.text("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'")):
        raise Unavailable(
            "The PostgreSQL server that is to hold the index has no pgvector.",
            f"Install pgvector on that server, or set CITEWELL_{SETTING} to a Qdrant server's URL.",
        )
    try:
        connection.execute(sa.text("CREATE EXTENSION IF NOT EXISTS vector"))
    except sa.exc.ProgrammingError as error:
        if not isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
            raise
        raise Unavailable(
            "pgvector is not enabled in the index's database, and Citewell's role may not enable it.",
            "Have a superuser run CREATE EXTENSION vector in that database.",
        ) from None
