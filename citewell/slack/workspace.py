"""One Slack workspace, through its Web API: who its people are in Citewell, who sees a channel, and posting there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from http.client import HTTPException
from itertools import islice
from urllib.parse import urlsplit

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

from citewell.core.errors import InvalidInput, Unavailable
from citewell.core.hosts import is_loopback
from citewell.core.log import log
from citewell.core.principal import ADMIN, EVERYONE, Principal, fold
from citewell.core.query import Scope, scope_of
from citewell.core.runs import Json
from citewell.core.settings import Settings
from citewell.core.sources import SourceRef
from citewell.slack.manifest import SCOPES
from citewell.store.catalog import Catalog

_TIMEOUT_SECONDS = 10
_MOST_MEMBERS, _MOST_PEOPLE, _PAGE = 50, 2_000, 200
"""Slack allows about 100 look-ups of one person and 20 pages of people a minute. Larger audiences are not checked."""
_SHARED = ("is_shared", "is_ext_shared", "is_org_shared", "is_pending_ext_shared")


class SlackWorkspace:
    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        if not (settings.slack_bot_token and settings.slack_signing_secret):
            hint = "Set both CITEWELL_SLACK_BOT_TOKEN and CITEWELL_SLACK_SIGNING_SECRET."
            raise InvalidInput("Slack needs a bot token and a signing secret.", hint, "bad_setting")
        self.tenant = fold(settings.slack_tenant)
        self.signing_secret = settings.slack_signing_secret.get_secret_value()
        self._catalog = catalog
        token, url = settings.slack_bot_token.get_secret_value(), settings.slack_api_url.rstrip("/") + "/"
        self.client = WebClient(token, url, _TIMEOUT_SECONDS, retry_handlers=[])
        # By default the SDK also repeats a call whose connection broke, which could post a message twice.
        self._poster = WebClient(token, url, _TIMEOUT_SECONDS, retry_handlers=[RateLimitErrorRetryHandler(2)])
        if is_loopback(urlsplit(url).hostname):
            self.client.proxy = self._poster.proxy = None

    @cached_property
    def bot(self) -> Json:
        """The app's own `user_id`, `team_id` and `enterprise_id`."""
        with _reaching():
            reply = self.client.auth_test()
        return {name: reply.get(name) for name in ("user_id", "team_id", "enterprise_id", "bot_id")}

    def missing_scopes(self) -> list[str]:
        with _reaching():
            headers = {name.lower(): value for name, value in self.client.auth_test().headers.items()}
        granted = headers.get("x-oauth-scopes")
        return sorted(set(SCOPES) - set(granted.replace(",", " ").split())) if granted else []

    def principal_of(self, slack_id: str) -> Principal | None:
        """The enabled Citewell user who has this person's address."""
        with _reaching():
            return self._principal(self.client.users_info(user=slack_id)["user"])

    def _principal(self, person: Json) -> Principal | None:
        # In a shared channel, another company's admins decide what its people's addresses are.
        enterprise = (person.get("enterprise_user") or {}).get("enterprise_id")
        is_ours = person.get("team_id") == self.bot["team_id"] or (
            enterprise and enterprise == self.bot["enterprise_id"]
        )
        is_doubtful = person.get("is_stranger") or person.get("deleted") or person.get("is_email_confirmed") is False
        if not is_ours or is_doubtful or not (email := person.get("profile", {}).get("email")):
            return None
        with self._catalog.read() as tx:
            user = tx.accounts.user_with_email(self.tenant, email)
        return user.principal() if user and not user.disabled and fold(user.name) != ADMIN.name else None

    def all_may_read(self, channel: str, sources: set[SourceRef]) -> bool:
        """Whether everyone who can see the channel may read all of these. It is False if that cannot be found out."""
        try:
            with _reaching():
                for scope in self._audience(channel):
                    with self._catalog.read() as tx:
                        if scope is None or not tx.versions.all_readable(scope, sources):
                            return False
        except Unavailable as error:
            log.warning("A Slack channel's members are unknown, so only the asker gets the answer", cause=error.message)
            return False
        return True

    def _audience(self, channel: str) -> Iterator[Scope | None]:
        """What each person there may read. None stands for someone who is unknown."""
        about = self.client.conversations_info(channel=channel)["channel"]
        pages = self.client.conversations_members(channel=channel, limit=_PAGE)
        members = set(islice((each for page in pages for each in page["members"]), _MOST_PEOPLE + 1))
        if any(map(about.get, _SHARED)) or not 0 < len(members) <= _MOST_PEOPLE:
            yield None
            return
        is_private = about.get("is_private") or about.get("is_mpim")
        unseen = members - {self.bot["user_id"]}
        if is_private and len(members) <= _MOST_MEMBERS:
            people = (self.client.users_info(user=each)["user"] for each in sorted(unseen))
        else:
            people = (each for page in self.client.users_list(limit=_PAGE) for each in page["members"])
        for person in islice(people, _MOST_PEOPLE):
            is_member = person["id"] in unseen
            unseen.discard(person["id"])
            if person.get("deleted"):
                continue
            if person.get("is_bot") or person["id"] == "USLACKBOT":
                # Nobody can say who reads what another app is shown.
                if is_member:
                    yield scope_of(Principal(EVERYONE, tenant=self.tenant))
            elif is_member or not (is_private or person.get("is_restricted") or person.get("is_ultra_restricted")):
                # Every full member of the workspace can read a public channel without joining it.
                principal = self._principal(person)
                yield scope_of(principal) if principal else None
        if unseen or any(people):
            yield None

    def post(self, channel: str, thread: str | None, message: Json, *, only_for: str | None = None) -> None:
        """Raises Unavailable only where Slack has said that nothing was posted."""
        inert: Json = {
            "parse": "none",
            "mrkdwn": False,
            "link_names": False,
            "unfurl_links": False,
            "unfurl_media": False,
        }
        try:
            if only_for:
                self._poster.chat_postEphemeral(channel=channel, user=only_for, thread_ts=thread, **inert, **message)
            else:
                self._poster.chat_postMessage(channel=channel, thread_ts=thread, **inert, **message)
        except SlackApiError as error:
            if _code(error) in ("internal_error", "fatal_error", "not Slack's API"):
                raise
            raise _refusal(error) from None

    def acknowledge(self, channel: str, message: str) -> None:
        """Shows that the question has arrived, since an answer can take a while."""
        with suppress(Unavailable), _reaching():
            self.client.reactions_add(channel=channel, timestamp=message, name="eyes")


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        raise _refusal(error) from None
    except (OSError, HTTPException):
        raise Unavailable("Slack could not be reached.", "Check the network.", "slack_unavailable") from None


def _code(error: SlackApiError) -> str:
    code = error.response.get("error")
    return code if isinstance(code, str) and code.isidentifier() else "not Slack's API"


def _refusal(error: SlackApiError) -> Unavailable:
    hint = "Check CITEWELL_SLACK_BOT_TOKEN, and that the app was installed from Citewell's manifest."
    return Unavailable(f"Slack refused the request ({_code(error)}).", hint, "slack_refused")
