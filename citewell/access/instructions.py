"""Company instructions: what admins tell the chat model, for the whole tenant or for one collection."""

from citewell.access.collections import collection_name
from citewell.access.policy import require_admin
from citewell.core.edits import Expected, require_unchanged
from citewell.core.errors import NotFound, TooLarge
from citewell.core.limits import MAX_INSTRUCTIONS_CHARS
from citewell.core.principal import Principal
from citewell.store.catalog import Catalog
from citewell.store.queries.installation import TENANT


class Instructions:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def listed(self, principal: Principal) -> dict[str, str]:
        """The texts by collection. The tenant's own is under the empty name."""
        require_admin(principal, "read the company's instructions")
        with self._catalog.read() as tx:
            return tx.instructions.every(principal.tenant)

    def replace(
        self, principal: Principal, text: str, collection: str | None = None, expected: Expected | None = None
    ) -> None:
        """An empty text removes them."""
        require_admin(principal, "change the company's instructions")
        lines = ("".join(char for char in line if char.isprintable() or char.isspace()) for line in text.splitlines())
        text = "\n".join(lines).strip()
        if len(text) > MAX_INSTRUCTIONS_CHARS:
            raise TooLarge(
                f"The instructions have {len(text):,} characters, and the limit is {MAX_INSTRUCTIONS_CHARS:,}.",
                "Shorten them. Facts belong in a document, where answers can cite them.",
            )
        name = collection_name(collection) if collection else TENANT
        with self._catalog.write() as tx:
            tx.accounts.ensure_tenant(principal.tenant)
            if name != TENANT and tx.documents.collection(principal.tenant, name) is None:
                raise NotFound(f"There is no collection {name!r}.", "Check its name, or add a document to it first.")
            require_unchanged(expected, {"text": tx.instructions.of(principal.tenant, [name]).get(name, "")})
            tx.instructions.put(principal.tenant, name, text)
            whose = "for the whole tenant" if name == TENANT else "for this collection"
            decision, why = ("set", f"{len(text):,} characters, {whose}") if text else ("removed", whose)
            tx.audit.note(principal, "instructions", name or principal.tenant, decision, why)
