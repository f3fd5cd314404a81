"""Connecting a chat model while Citewell runs: the server's, for every tenant, or one tenant's own.

What the settings name comes first, and cannot be changed here.
"""

import re
import threading
import time
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import SecretStr

from citewell.access.policy import is_host_admin, is_operator, require_admin
from citewell.core.errors import Forbidden, InvalidInput, StateConflict
from citewell.core.hosts import is_public
from citewell.core.log import log
from citewell.core.principal import DEFAULT_TENANT, Principal
from citewell.core.records import dump, load
from citewell.core.settings import Settings
from citewell.llm import ChatFailure, ChatModel, ChatModels, Tier
from citewell.llm.endpoints import Endpoint, endpoints, tenant_endpoint
from citewell.models.registry import Models
from citewell.store.catalog import Catalog
from citewell.store.queries.installation import CHAT_MODEL

ModelScope = Literal["server", "tenant"]
"""The server's model answers for every tenant that has none of its own."""
_FIELDS = {"URL": "the address", "MODEL": "the model", "API_KEY": "the key"}


@dataclass(frozen=True, kw_only=True)
class ModelConnection:
    url: str = ""
    model: str = ""
    api_key: str | None = field(default=None, repr=False)
    """None keeps the stored key, as long as it would go to the same server."""


@dataclass(frozen=True, kw_only=True)
class _StoredConnection(ModelConnection):
    tenant: str | None = None
    """None for the server's."""
    public_only: bool = False


@dataclass(frozen=True, kw_only=True)
class ModelInUse:
    tier: Tier
    scope: ModelScope
    model: str
    url: str
    """Without any password. That of the server's model is only for the holder of the admin key."""
    has_key: bool
    working: bool | None
    """Whether it replied to the last request from this process. None if there has been none."""


@dataclass(frozen=True, kw_only=True)
class ModelTrial:
    tier: Tier
    model: str
    milliseconds: int
    failure: str | None
    """The cause and the fix. None if the model replied."""
    called_tool: bool
    """Whether it called the tool that it was asked to. If not, it may answer from the first search alone."""
    window: int | None
    """The tokens that it holds. None after a failure."""


@dataclass(frozen=True, kw_only=True)
class ConnectedModels:
    models: list[ModelInUse]
    """The tenant's own comes first. Only those who manage the server's see one that it takes the place of."""
    from_settings: bool
    scope: ModelScope
    """Which model the caller changes, unless they say."""
    public_only: bool
    """Whether the caller may give only an HTTPS address on the internet."""
    trial: ModelTrial | None = None
    """The test of a model that has just been saved."""


class ModelSettings:
    def __init__(self, catalog: Catalog, settings: Settings, chat_models: ChatModels, models: Models) -> None:
        self._catalog = catalog
        self._settings = settings
        self._chat_models = chat_models
        self._models = models
        self._is_fixed = bool(settings.llm_url or settings.llm_model or chat_models.can_write)
        self._configured = chat_models.tiers
        self._seen: dict[str | None, _StoredConnection] = {}
        self._refreshing = threading.Lock()
        self.refresh()

    def refresh(self) -> None:
        """Takes up the stored connections, which another process may have changed."""
        with self._refreshing:
            if self._is_fixed or (stored := self._stored()) == self._seen:
                return
            self._seen, tiers, own = stored, dict(self._configured), {}
            for tenant, connection in stored.items():
                try:
                    if tenant:
                        own[tenant] = self._endpoint(connection)
                    else:
                        tiers["strong"] = self._endpoint(connection)
                except InvalidInput as error:
                    log.warning("A stored chat model is not used", tenant=tenant, code=error.code)
            self._chat_models.use(tiers, own)

    def connected(self, principal: Principal) -> ConnectedModels:
        require_admin(principal, "see the chat models")
        scope, in_use = _usual_scope(principal), self._chat_models.tiers_of(principal.tenant).items()
        shown = dict.fromkeys([*in_use, *(self._chat_models.tiers.items() if scope == "server" else ())])
        models = [
            ModelInUse(
                tier=tier,
                scope="tenant" if at.tenant else "server",
                model=at.model if at.provider == "compatible" else f"{at.provider}:{at.model}",
                url=_shown(at) if at.tenant or is_operator(principal) else "",
                has_key=bool(at.key),
                working=self._chat_models.at(at).is_working,
            )
            for tier, at in sorted(shown, key=lambda each: not each[1].tenant)
        ]
        return ConnectedModels(
            models=models, from_settings=self._is_fixed, scope=scope, public_only=not is_host_admin(principal)
        )

    def connect(
        self, principal: Principal, wanted: ModelConnection | None, scope: ModelScope | None = None
    ) -> ConnectedModels:
        """Saves a model only once it has passed its test. None removes the stored one."""
        tenant = _tenant_to_change(principal, scope)
        self._require_changeable()
        if wanted is None:
            self._store(principal, tenant, None)
            return self.connected(principal)
        connection = self._completed(principal, tenant, wanted)
        with self._chat_models.trying(at := self._endpoint(connection)) as model:
            trial = self._trial("strong", at, model)
            if trial.failure:
                raise InvalidInput(
                    "The chat model failed its test, and was not saved.", trial.failure, "chat_model_failed"
                )
            self._store(principal, tenant, connection)
        self._models.prepare_checker()
        return replace(self.connected(principal), trial=trial)

    def try_out(
        self, principal: Principal, wanted: ModelConnection | None, scope: ModelScope | None = None
    ) -> list[ModelTrial]:
        """Tests a model that is not connected yet, or else each one that is."""
        tenant, tiers = _tenant_to_change(principal, scope), self._chat_models.tiers
        if wanted:
            if tenant:
                self._require_changeable()
            tiers = {"strong": self._endpoint(self._completed(principal, tenant, wanted))}
        elif own := self._chat_models.own.get(tenant or ""):
            tiers = {"strong": own}
        elif not is_operator(principal):
            raise Forbidden("Only the holder of the admin key may test the server's model.", "Sign in with that key.")
        trials = []
        for tier, at in tiers.items():
            with self._chat_models.trying(at) as model:
                trials.append(self._trial(tier, at, model))
        return trials

    def _require_changeable(self) -> None:
        if self._is_fixed:
            raise StateConflict(
                "The chat model comes from the settings.",
                "Change CITEWELL_LLM_URL and CITEWELL_LLM_MODEL, and restart.",
            )

    def _trial(self, tier: Tier, at: Endpoint, model: ChatModel) -> ModelTrial:
        model.warm()
        started, called_tool, failure = time.monotonic(), False, None
        try:
            called_tool = model.try_out()
        except ChatFailure as error:
            failure = str(error) if self._is_fixed else _of_the_form(str(error))
        return ModelTrial(
            tier=tier,
            model=at.model if failure else model.name,
            milliseconds=round((time.monotonic() - started) * 1000),
            failure=failure,
            called_tool=called_tool,
            window=None if failure else model.window,
        )

    def _stored(self) -> dict[str | None, _StoredConnection]:
        """By tenant."""
        with self._catalog.read() as tx:
            stored = [tx.preferences.get(name) for name in tx.preferences.names(CHAT_MODEL)]
        return {each.tenant: each for each in load(list[_StoredConnection], stored)}

    def _store(self, by: Principal, tenant: str | None, connection: _StoredConnection | None) -> None:
        whose = "this tenant" if tenant else "every tenant that has no model of its own"
        with self._catalog.write() as tx:
            tx.accounts.ensure_tenant(by.tenant)
            tx.preferences.put(
                f"{CHAT_MODEL}:{tenant}" if tenant else CHAT_MODEL, dump(connection) if connection else None
            )
            if connection:
                at = self._endpoint(connection)
                # A tenant's admins read this log, and are not shown where the server's model is.
                where = at.address.origin if tenant or by.tenant == DEFAULT_TENANT else ""
                tx.audit.note(by, "chat_model", where, "connected", f"{at.model or 'its default model'}, for {whose}")
            else:
                tx.audit.note(by, "chat_model", "", "removed", f"for {whose}")
        self.refresh()

    def _completed(self, by: Principal, tenant: str | None, given: ModelConnection) -> _StoredConnection:
        """With the parts of the stored connection that a form is not shown, as long as it is to the same server."""
        wanted = _StoredConnection(**vars(given), tenant=tenant, public_only=not is_host_admin(by))
        stored = self._stored().get(tenant)
        if stored and stored.url and wanted.url == _shown(self._endpoint(stored)):
            wanted = replace(wanted, url=stored.url)
        if wanted.api_key is None and stored and stored.api_key:
            kept = replace(wanted, api_key=stored.api_key)
            wanted = kept if self._endpoint(kept).address.origin == self._endpoint(stored).address.origin else wanted
        at = self._endpoint(wanted)
        if at.public_only and not (at.is_at_maker or is_public(at.address.origin.partition(":")[0], at.address.host)):
            raise Forbidden(
                f"{at.address.origin} is not an HTTPS address on the internet.",
                "Check its spelling. Only the server's own admins may connect a model on its network.",
                "internal_address",
            )
        return wanted

    def _endpoint(self, wanted: _StoredConnection) -> Endpoint:
        given = {"llm_url": wanted.url, "llm_model": wanted.model, "llm_api_key": SecretStr(wanted.api_key or "")}
        settings = self._settings.model_copy(update=given)
        try:
            if wanted.tenant:
                endpoint = tenant_endpoint(settings, wanted.tenant, public_only=wanted.public_only)
            else:
                endpoint = endpoints(settings).get("strong")
        except InvalidInput as error:
            raise InvalidInput(_of_the_form(error.message), _of_the_form(error.hint)) from None
        if endpoint is None:
            raise InvalidInput("No chat model is named.", "Give its server's address, its name, or both.")
        return endpoint


def _shown(at: Endpoint) -> str:
    """An address's user and query may be secrets."""
    return at.address.origin + at.address.path


def _usual_scope(principal: Principal) -> ModelScope:
    return "server" if is_operator(principal) and principal.tenant == DEFAULT_TENANT else "tenant"


def _tenant_to_change(principal: Principal, scope: ModelScope | None) -> str | None:
    """None stands for the server, whose model reads every tenant's documents."""
    require_admin(principal, "change or test the chat model")
    if (scope or _usual_scope(principal)) == "tenant":
        return principal.tenant
    if not is_operator(principal):
        raise Forbidden("Only the holder of the admin key may change or test the server's model.", "Use that key.")
    return None


def _of_the_form(text: str) -> str:
    """A message about the settings, reworded for someone who filled in fields."""
    text = re.sub(r"CITEWELL_LLM_(URL|MODEL|API_KEY)", lambda name: _FIELDS[name[1]], text)
    return text[:1].upper() + text[1:]
