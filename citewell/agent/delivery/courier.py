"""Delivering to a destination by whichever way it takes."""

from collections.abc import Callable

from citewell.agent.delivery import webhook
from citewell.agent.delivery.mail import Mail
from citewell.agent.delivery.parcel import Parcel
from citewell.core.actions import Destination
from citewell.core.errors import Unavailable
from citewell.core.settings import Settings
from citewell.core.tools import Accepted, Outcome


class Courier:
    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.tool_timeout
        url = settings.smtp_url.get_secret_value() if settings.smtp_url else None
        self.mail = Mail(url, settings.smtp_from, self._timeout) if url else None

    def require_way_to(self, destination: Destination) -> None:
        if not destination.is_webhook and self.mail is None:
            raise Unavailable(
                "No mail server is configured.", "Ask an admin to set CITEWELL_SMTP_URL.", "no_mail_server"
            )

    def deliver(self, destination: Destination, parcel: Parcel, check: Callable[[], None]) -> Accepted | None:
        self.require_way_to(destination)
        check()
        if self.mail is None or destination.is_webhook:
            return webhook.post(destination, parcel, self._timeout)
        self.mail.send(destination.address, parcel, check)
        return None

    def look_up(self, destination: Destination, operation_id: str, receipt: str) -> Outcome:
        """SMTP has no way to ask."""
        return (
            webhook.look_up(destination, operation_id, receipt, self._timeout) if destination.is_webhook else "unknown"
        )
