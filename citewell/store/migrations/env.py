"""Alembic's entry point. `Catalog` hands it an open transaction."""

from alembic import context

from citewell.store.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
