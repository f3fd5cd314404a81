"""The chat models that the settings name."""

from citewell.core.settings import Settings
from citewell.models.chat.endpoints import endpoints
from citewell.models.chat.loop import Loop
from citewell.models.chat.messages import Tier
from citewell.models.chat.model import ChatModel


class ChatModels:
    """Tiers that name the same model share it, and so share its breaker."""

    def __init__(self, settings: Settings) -> None:
        self._loop = Loop()
        self._tiers = endpoints(settings)
        self._models = {
            at: ChatModel(at, settings.llm_timeout, self._loop) for at in dict.fromkeys(self._tiers.values())
        }

    def get(self, tier: Tier) -> ChatModel | None:
        return self._models[self._tiers[tier]] if tier in self._tiers else None

    def warm(self) -> None:
        """Imports the SDKs and builds the clients, which the first question would otherwise wait for."""
        for model in self._models.values():
            model.warm()

    def close(self) -> None:
        self._loop.close(self._close_models)

    async def _close_models(self) -> None:
        for model in self._models.values():
            await model.close()
