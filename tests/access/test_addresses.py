import sqlalchemy as sa
from alembic import command

from citewell.store.catalog import alembic_config


def test_upgrading_takes_a_name_as_an_address_only_if_an_admin_typed_it():
    subjects = {"typed@example.com": None, "linked@example.com": "expected:1", "claimed@example.com": "p:1", "bo": None}
    add = sa.text(
        "INSERT INTO users (id, tenant, name, folded_name, role, groups, disabled, created_at, subject) "
        "VALUES (:name, 'default', :name, :name, 'member', '[]', 0, '2026-01-01', :subject)"
    )
    with sa.create_engine("sqlite://").begin() as connection:
        command.upgrade(alembic_config(connection), "0018")
        connection.execute(add, [{"name": name, "subject": subject} for name, subject in subjects.items()])
        command.upgrade(alembic_config(connection), "head")
        addresses = set(connection.scalars(sa.text("SELECT email FROM users")))
    assert addresses == {"typed@example.com", "linked@example.com", None}
