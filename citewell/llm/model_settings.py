"""Connecting a chat model while Citewell runs. What the settings name comes first, and cannot be changed here."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from pydantic import SecretStr

from citewell.access.policy import is_operator, require_admin
from citewell.core.audit import AuditEntry
from citewell.core.errors import Forbidden, InvalidInput, StateConflict
from citewell.core.log import log
from citewell.core.principal import Principal
from citewell.core.records import dump, load
from citewell.core.settings import Settings
from citewell.llm import ChatFailure, ChatModels, Tier
from citewell.llm.endpoints import Endpoint, endpoints
from citewell.models.registry import Models
from citewell.store.catalog import Catalog

_STORED_AS = "chat_model"
_FIELDS = {"URL": "the address", "MODEL": "the model", "API_KEY": "the key"}


@dataclass(frozen=True, kw_only=True)
class ModelConnection:
    url: str = ""
    model: str = ""
    api_key: str | None = field(default=None, repr=False)
    """None keeps the stored key, as long as it would go to the same server."""


@dataclass(frozen=True, kw_only=True)
class ModelInUse:
    tier: Tier
    model: str
    url: str
    """Without any password, and only for the holder of the admin key."""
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
    from_settings: bool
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
        self._seen: ModelConnection | None = None
        self.refresh()

    def refresh(self) -> None:
        """Takes up the stored connection, which another process may have changed."""
        if self._is_fixed or (stored := self._stored()) == self._seen:
            return
        self._seen = stored
        try:
            self._chat_models.use({**self._configured, **({"strong": self._endpoint(stored)} if stored else {})})
        except InvalidInput as error:
            log.warning("The stored chat model is not used", code=error.code)

    def connected(self, principal: Principal) -> ConnectedModels:
        require_admin(principal, "see the chat models")
        models = [
            ModelInUse(
                tier=tier,
                model=at.model if at.provider == "compatible" else f"{at.provider}:{at.model}",
                url=_shown(at) if is_operator(principal) else "",
                has_key=bool(at.key),
                working=self._chat_models.at(at).is_working,
            )
            for tier, at in self._chat_models.tiers.items()
        ]
        return ConnectedModels(models=models, from_settings=self._is_fixed)

    def connect(self, principal: Principal, wanted: ModelConnection | None) -> ConnectedModels:
        """Saves a model only once it has passed its test. None goes back to quoting."""
        _require_operator(principal)
        if self._is_fixed:
            raise StateConflict(
                "The chat model comes from the settings.",
                "Change CITEWELL_LLM_URL and CITEWELL_LLM_MODEL, and restart.",
            )
        wanted = wanted and self._with_secrets(wanted)
        tiers: Mapping[Tier, Endpoint] = {"strong": self._endpoint(wanted)} if wanted else {}
        trial = self._trial("strong", tiers["strong"]) if wanted else None
        if trial and trial.failure:
            raise InvalidInput("The chat model failed its test, and was not saved.", trial.failure, "chat_model_failed")
        with self._catalog.write() as tx:
            tx.preferences.put(_STORED_AS, dump(wanted) if wanted else None)
            subject, decision = (tiers["strong"].address.origin, "connected") if wanted else ("", "removed")
            tx.audit.add(
                principal.tenant,
                AuditEntry(actor=principal.name, action="chat_model", subject=subject, decision=decision),
            )
        self.refresh()
        if wanted:
            self._models.prepare_checker()
        return replace(self.connected(principal), trial=trial)

    def try_out(self, principal: Principal, wanted: ModelConnection | None) -> list[ModelTrial]:
        """Tests a model that is not connected yet, or else each one that is."""
        _require_operator(principal)
        tiers: Mapping[Tier, Endpoint] = (
            {"strong": self._endpoint(self._with_secrets(wanted))} if wanted else self._chat_models.tiers
        )
        return [self._trial(tier, at) for tier, at in tiers.items()]

    def _trial(self, tier: Tier, at: Endpoint) -> ModelTrial:
        model = self._chat_models.at(at)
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

    def _stored(self) -> ModelConnection | None:
        with self._catalog.read() as tx:
            stored = tx.preferences.get(_STORED_AS)
        return load(ModelConnection, stored) if stored else None

    def _with_secrets(self, wanted: ModelConnection) -> ModelConnection:
        """With the parts of the stored connection that a form is not shown, as long as it is to the same server."""
        stored = self._stored()
        if stored and stored.url and wanted.url == _shown(self._endpoint(stored)):
            wanted = replace(wanted, url=stored.url)
        if wanted.api_key is not None or not (stored and stored.api_key):
            return wanted
        kept = replace(wanted, api_key=stored.api_key)
        return kept if self._endpoint(kept).address.origin == self._endpoint(stored).address.origin else wanted

    def _endpoint(self, wanted: ModelConnection) -> Endpoint:
        given = {"llm_url": wanted.url, "llm_model": wanted.model, "llm_api_key": SecretStr(wanted.api_key or "")}
        try:
            endpoint = endpoints(self._settings.model_copy(update=given)).get("strong")
        except InvalidInput as error:
            raise InvalidInput(_of_the_form(error.message), _of_the_form(error.hint)) from None
        if endpoint is None:
            raise InvalidInput("No chat model is named.", "Give its server's address, its name, or both.")
        return endpoint


def _shown(at: Endpoint) -> str:
    """An address's user and query may be secrets."""
    return at.address.origin + at.address.path


def _require_operator(principal: Principal) -> None:
    """The model reads every tenant's documents."""
    if not is_operator(principal):
        raise Forbidden("Only the holder of the admin key may change or test the chat model.", "Sign in with that key.")


def _of_the_form(text: str) -> str:
    """A message about the settings, reworded for someone who filled in fields."""
    text = re.sub(r"CITEWELL_LLM_(URL|MODEL|API_KEY)", lambda name: _FIELDS[name[1]], text)
    return text[:1].upper() + text[1:]
