"""The catalog's tables. Every change here needs a migration in `migrations/versions`."""

from citewell.store.schema import accounts, agent, connectors, documents, installation, learning, runs, schedules
from citewell.store.schema.columns import metadata

# Importing each subject is what makes `metadata` whole.
__all__ = ["accounts", "agent", "connectors", "documents", "installation", "learning", "metadata", "runs", "schedules"]
