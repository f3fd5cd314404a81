"""The places that an admin allows things to be sent to, and whom each stands for."""

import re
from dataclasses import replace
from datetime import date

from citewell.access.names import checked_name, checked_readers
from citewell.access.policy import require_admin, require_host_admin
from citewell.core.actions import Destination
from citewell.core.audit import AuditEntry
from citewell.core.errors import Forbidden, InvalidInput, NotFound
from citewell.core.principal import EVERYONE, Principal, fold
from citewell.core.query import Scope, scope_of
from citewell.reports.delivery.channels import new_secret
from citewell.store.catalog import Catalog, Transaction

_MAILBOX = re.compile(r"[\w.+'=-]{1,64}@[a-zA-Z\d.-]{1,255}", re.ASCII)
URL = re.compile(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?(?:[/?][!-~]{0,2000})?", re.ASCII)


class Destinations:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def listed(self, principal: Principal) -> list[Destination]:
        with self._catalog.read() as tx:
            found = [replace(each, secret=None) for each in tx.destinations.of(principal.tenant).values()]
        return found if principal.is_admin else [replace(each, address="", status_url=None) for each in found]

    def put(self, principal: Principal, wanted: Destination) -> Destination:
        """Gives it with its secret, which a webhook keeps for as long as its address stays."""
        name, address = (
            fold(checked_name(wanted.name, "a destination's name")),
            wanted.address.strip().removeprefix("mailto:"),
        )
        is_webhook = "://" in address
        (require_host_admin if is_webhook else require_admin)(principal, "allow such a destination")
        if not (URL if is_webhook else _MAILBOX).fullmatch(address) or (
            wanted.status_url and not (is_webhook and URL.fullmatch(wanted.status_url))
        ):
            raise InvalidInput(
                "That is not one e-mail address or URL.", "Write ana@example.com or https://host/path.", "bad_address"
            )
        [audience] = checked_readers([wanted.audience]) or [""]
        if not audience:
            raise InvalidInput("A destination needs an audience.", "Give user:NAME, group:NAME or everyone.")
        if wanted.notices and not audience.startswith("user:"):
            raise InvalidInput("Notices go to one person.", "Give the audience as user:NAME.")
        with self._catalog.write() as tx:
            tx.accounts.ensure_tenant(principal.tenant)
            known = tx.destinations.of(principal.tenant).get(name)
            secret = known.secret if known and known.address == address else new_secret() if is_webhook else None
            destination = replace(wanted, name=name, address=address, audience=fold(audience), secret=secret)
            tx.destinations.put(principal.tenant, name, destination)
            tx.audit.add(
                principal.tenant,
                AuditEntry(
                    actor=principal.name,
                    action="destination",
                    subject=name,
                    decision="allowed",
                    why=destination.audience,
                ),
            )
        return destination

    def remove(self, principal: Principal, name: str) -> Destination:
        require_admin(principal, "remove a destination")
        with self._catalog.write() as tx:
            known = tx.destinations.of(principal.tenant).get(fold(name))
            if known is None:
                raise NotFound("There is no such destination.", "See the list of destinations.")
            tx.destinations.put(principal.tenant, known.name, None)
            tx.schedules.stop_without_destination(principal.tenant)
            tx.audit.add(
                principal.tenant,
                AuditEntry(actor=principal.name, action="destination", subject=known.name, decision="removed"),
            )
        return replace(known, secret=None)


def destination_named(tx: Transaction, tenant: str, name: str) -> Destination:
    allowed = tx.destinations.of(tenant)
    if fold(name) not in allowed:
        hint = f"The allowed ones are: {', '.join(allowed)}." if allowed else "Ask an admin to add one."
        raise NotFound("There is no such destination.", hint, "no_such_destination")
    return allowed[fold(name)]


def person_behind(tx: Transaction, tenant: str, destination: Destination) -> Principal | None:
    """The user that it stands for, as they are now. None for a group."""
    kind, _, name = destination.audience.partition(":")
    if kind != "user":
        return None
    user = tx.accounts.user_named(tenant, name)
    if user and user.disabled:
        raise Forbidden(
            f"The user behind {destination.name!r} is disabled.", "Send it elsewhere.", "audience_cannot_read"
        )
    return user.principal() if user else Principal(name, tenant=tenant)


def audience_of(tx: Transaction, tenant: str, destination: Destination) -> Scope:
    """What everyone who reads at the destination may read."""
    person = person_behind(tx, tenant, destination)
    return (
        scope_of(person) if person else Scope(tenant=tenant, readers=(EVERYONE, destination.audience), day=date.today())
    )
