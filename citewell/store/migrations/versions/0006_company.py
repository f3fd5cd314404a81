"""Keys with scopes, sign-on, leases, usage, limits and model traces. The audit table becomes a guarded chain."""

from datetime import UTC

import sqlalchemy as sa
from alembic import op

from citewell.core.audit import AuditEntry, chained

revision = "0006"
down_revision = "0005"

_TIME, _JSON = sa.DateTime(timezone=True), sa.JSON(none_as_null=True)
_IS_TRIMMED = """EXISTS (
    SELECT 1 FROM audit AS note WHERE note.tenant = OLD.tenant AND note.action = 'audit' AND note.id > OLD.id
    AND CASE WHEN note.decision = 'trimmed' THEN CAST(note.subject AS BIGINT) END >= OLD.id
)"""
_REFUSAL = "'The audit log is append-only.'"


def upgrade() -> None:
    _new_columns()
    _new_tables()
    _fill_in()
    _chain_audit()
    op.create_index("ix_audit_tenant_action", "audit", ["tenant", "action"])
    _for_postgresql() if op.get_bind().dialect.name == "postgresql" else _for_sqlite()


def _new_columns() -> None:
    for table, name in (
        ("tenants", "audit_head"),
        ("keys", "id"),
        ("keys", "name"),
        ("versions", "uploader"),
        ("audit", "hash"),
        ("cases", "owner"),
    ):
        op.add_column(table, sa.Column(name, sa.String(), nullable=False, server_default=""))
    for table, name in (("users", "subject"), ("runs", "holder"), ("audit", "request_id")):
        op.add_column(table, sa.Column(name, sa.String()))
    for table, name in (("keys", "expires_at"), ("runs", "since"), ("runs", "held_until"), ("drafts", "expires_at")):
        op.add_column(table, sa.Column(name, _TIME))
    op.add_column("users", sa.Column("asserted_at", sa.BigInteger()))
    op.add_column("keys", sa.Column("scopes", _JSON))
    op.add_column("runs", sa.Column("origin", _JSON))
    op.create_index("ix_users_tenant_subject", "users", ["tenant", "subject"], unique=True)
    op.create_index("ix_keys_id", "keys", ["id"])
    op.create_index("ix_drafts_expires_at", "drafts", ["expires_at"])


def _new_tables() -> None:
    def text(name: str) -> sa.Column[str]:
        return sa.Column(name, sa.String(), nullable=False)

    def parent(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
        return sa.ForeignKeyConstraint([column], [target], name=f"fk_{table}_{column}", ondelete="CASCADE")

    op.create_table(
        "key_uploads",
        text("run_id"),
        text("user_id"),
        text("name"),
        sa.Column("started", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("run_id", "user_id", "name", name="pk_key_uploads"),
        parent("key_uploads", "run_id", "runs.id"),
        parent("key_uploads", "user_id", "users.id"),
    )
    op.create_table(
        "model_traces",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        text("run_id"),
        sa.Column("data", sa.Text(), nullable=False),
        sa.Column("expires_at", _TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_model_traces"),
        parent("model_traces", "run_id", "runs.id"),
    )
    op.create_index("ix_model_traces_run_id", "model_traces", ["run_id"])
    op.create_index("ix_model_traces_expires_at", "model_traces", ["expires_at"])
    op.create_table(
        "usage",
        text("tenant"),
        sa.Column("day", sa.Date(), nullable=False),
        text("owner"),
        text("name"),
        sa.Column("amount", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("tenant", "day", "owner", "name", name="pk_usage"),
        parent("usage", "tenant", "tenants.id"),
    )
    op.create_table(
        "quotas",
        text("tenant"),
        text("owner"),
        sa.Column("data", _JSON, nullable=False),
        sa.PrimaryKeyConstraint("tenant", "owner", name="pk_quotas"),
        parent("quotas", "tenant", "tenants.id"),
    )


def _fill_in() -> None:
    op.execute("UPDATE keys SET id = 'key_' || substr(user_id, 5)")
    op.execute("UPDATE runs SET since = created_at")
    for table, name in (("versions", "uploader"), ("cases", "owner")):
        op.execute(f"UPDATE {table} SET {name} = coalesce((SELECT owner FROM runs WHERE id = {table}.run_id), '')")
    for name in ("tokens", "dollars"):
        op.execute(
            f"INSERT INTO usage (tenant, day, owner, name, amount) SELECT tenant, day, '', '{name}', sum({name}) "
            "FROM spending WHERE tenant IN (SELECT id FROM tenants) GROUP BY tenant, day"
        )


def _chain_audit() -> None:
    said = ("actor", "action", "subject", "decision", "why", "run_id", "digest")
    audit = sa.table("audit", *map(sa.column, ("id", "tenant", "hash", *said)), sa.column("created_at", _TIME))
    tenants = sa.table("tenants", sa.column("id"), sa.column("audit_head"))
    connection, heads = op.get_bind(), dict[str, str]()
    for row in connection.execute(sa.select(audit).order_by(audit.c.id)).all():
        when = row.created_at if row.created_at.tzinfo else row.created_at.replace(tzinfo=UTC)
        entry = AuditEntry(created_at=when, **{name: getattr(row, name) for name in said})
        heads[row.tenant] = chained(heads.get(row.tenant, ""), entry)
        connection.execute(audit.update().where(audit.c.id == row.id).values(hash=heads[row.tenant]))
    for tenant, head in heads.items():
        connection.execute(tenants.update().where(tenants.c.id == tenant).values(audit_head=head))


def _for_sqlite() -> None:
    refuse = f"BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END"
    op.execute(f"CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit {refuse}")
    op.execute(f"CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit WHEN NOT {_IS_TRIMMED} {refuse}")


def _for_postgresql() -> None:
    op.execute(
        f"""CREATE FUNCTION audit_guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF TG_OP = 'DELETE' THEN IF {_IS_TRIMMED} THEN RETURN OLD; END IF; END IF;
        RAISE EXCEPTION {_REFUSAL}; END $$"""
    )
    op.execute("CREATE TRIGGER audit_rows BEFORE UPDATE OR DELETE ON audit FOR EACH ROW EXECUTE FUNCTION audit_guard()")
    op.execute("CREATE TRIGGER audit_whole BEFORE TRUNCATE ON audit EXECUTE FUNCTION audit_guard()")
    op.drop_index("ix_blocks_tables")
    is_table = sa.text("""substr(data, 1, 15) = '{"kind":"table"'""")
    op.create_index("ix_blocks_tables", "blocks", ["build_id", "position"], postgresql_where=is_table)
