import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from citewell import Citewell, Unavailable
from citewell.store.catalog import alembic_config, revisions
from citewell.store.schema import metadata
from citewell.store.sqlite_catalog import SqliteCatalog


def test_the_migrations_make_the_schema(tmp_path):
    with closing(SqliteCatalog(tmp_path / "catalog.db")) as catalog:
        catalog.migrate()
    with sa.create_engine(f"sqlite:///{catalog.path}", poolclass=sa.NullPool).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_the_migrations_are_named_for_their_revisions_and_form_one_line():
    scripts = ScriptDirectory.from_config(alembic_config(None))
    assert [script.revision for script in scripts.walk_revisions()] == revisions()[::-1]
    assert scripts.get_heads() == revisions()[-1:]


def test_a_folder_from_a_newer_release_is_refused(tmp_path):
    Citewell(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "catalog.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (tmp_path / "catalog.db").read_bytes()
    with pytest.raises(Unavailable, match="newer Citewell"):
        Citewell(tmp_path)
    assert (tmp_path / "catalog.db").read_bytes() == before


def test_a_damaged_catalog_is_one_message(write):
    with pytest.raises(Unavailable, match=r"catalog.*cannot be opened"):
        Citewell(write("catalog.db", "not a database" * 100).parent)


def test_a_folder_has_one_owner_at_a_time(kb, tmp_path):
    with pytest.raises(Unavailable, match="in use"):
        Citewell(tmp_path / "home")
    kb.close()
    with Citewell(tmp_path / "home") as again:
        assert again.documents() == []
