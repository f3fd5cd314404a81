"""The index on a server, chosen by its URL."""

import re

from citewell.core.errors import InvalidInput, Unavailable
from citewell.store.index import Index


def shared_index(url: str, name: str, api_key: str | None, connections: int | None) -> Index:
    """The server is first asked on first use. `api_key` is Qdrant's, and `connections` are PostgreSQL's."""
    url = url.strip()
    if re.match(r"postgres(ql)?(\+\w+)?://", url, re.IGNORECASE):
        from citewell.store.index.pgvector.index import PgvectorIndex

        return PgvectorIndex(url, name, connections)
    if re.match(r"https?://", url, re.IGNORECASE):
        try:
            from citewell.store.index.qdrant import QdrantIndex
        except ModuleNotFoundError as error:
            raise Unavailable(
                f"An index on a Qdrant server needs qdrant-client, and {error.name} is not installed.",
                'Run pip install ".[qdrant]" in Citewell\'s clone.',
            ) from None
        return QdrantIndex(url, name, api_key)
    raise InvalidInput(
        "The setting INDEX_URL is neither PostgreSQL's URL nor a Qdrant server's.",
        "Write postgresql://USER:PASSWORD@HOST/DATABASE, or http://HOST:6333.",
        "bad_setting",
    )
