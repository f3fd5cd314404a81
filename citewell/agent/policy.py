"""The policy that every tool call passes: allow it, ask the user, ask an admin, or forbid it.

This module also loads the tools that `OWN_TOOLS` names.
"""

import hashlib
import json
import pkgutil
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any, get_args

from pydantic import ValidationError

from citewell.agent.tools.base import BuiltinTool, Intent, ToolContext
from citewell.core.actions import Level
from citewell.core.connections import JOINT
from citewell.core.errors import InvalidInput, NotFound
from citewell.core.principal import EVERYONE, fold, is_among
from citewell.core.query import Scope
from citewell.core.sources import SourceRef
from citewell.core.tools import Tool
from citewell.store.catalog import Catalog

LEVELS: tuple[Level, ...] = get_args(Level)
BULK = 500
"""The rows and passages that one run may read without asking."""
_BY_RISK: dict[str, Level] = {"read": "allow", "write": "user", "send": "user"}
_BECAUSE = {"read": "it only reads", "write": "it changes something", "send": "it sends something out"}


@dataclass(frozen=True, kw_only=True)
class PolicyDecision:
    """A validated tool call, with the level of approval that it needs and the reason."""

    tool: Tool
    arguments: Any
    intent: Intent
    sources: frozenset[SourceRef]
    level: Level
    why: str

    @property
    def digest(self) -> str:
        """Of all that an approval is for. Approvals store it, so a change here would void those that wait."""
        bound = [
            self.tool.name,
            self.arguments.model_dump(mode="json"),
            self.intent.preview,
            self.intent.binding,
            sorted(("\n".join([source.id, *source.readers]), source.version) for source in self.sources),
        ]
        return hashlib.sha256(json.dumps(bound, sort_keys=True).encode()).hexdigest()


class PolicyGate:
    """The registry of tools. It decides which ones a run is offered, and whose approval each call needs."""

    def __init__(
        self, catalog: Catalog, tools: Iterable[Tool], policy: str, more: Callable[[str], Iterable[Tool]] = lambda _: ()
    ) -> None:
        """`more` gives the tools that a tenant has besides."""
        self._more = more
        self._catalog = catalog
        self.tools: dict[str, Tool] = {}
        for tool in tools:
            declared = isinstance(tool, Tool) and all(
                hasattr(tool, each) for each in ("name", "description", "Arguments")
            )
            if not declared or tool.risk not in _BY_RISK or not re.fullmatch(r"[a-z][a-z\d_]{0,63}", tool.name):
                hint = "Subclass Tool, with a lower-case `name`, a `description`, `Arguments` and a `risk`."
                raise InvalidInput(f"{type(tool).__name__} is not a whole tool.", hint, "bad_setting")
            if self.tools.setdefault(tool.name, tool) is not tool:
                raise InvalidInput(f"Two tools are named {tool.name!r}.", "Rename yours.", "bad_setting")
        rules = (fold(rule).replace(" ", "").partition("=") for rule in policy.split(",") if rule.strip())
        self._policy: dict[str, Any] = {name: level for name, _, level in rules}
        for name, level in self._policy.items():
            if (name not in self.tools and JOINT not in name) or level not in LEVELS:
                hint = f"Write rules like `send_report=admin`, with a level of: {', '.join(LEVELS)}."
                raise InvalidInput(f"CITEWELL_TOOL_POLICY cannot have `{name}={level}`.", hint, "bad_setting")

    def known(self, tenant: str) -> dict[str, Tool]:
        """With no permission check."""
        return self.tools | {tool.name: tool for tool in self._more(tenant) if tool.name not in self.tools}

    def named(self, tenant: str, name: str) -> Tool | None:
        """With no permission check, and no query for one of the installation's own."""
        return self.tools.get(name) or self.known(tenant).get(name)

    def permitted(self, call: ToolContext) -> dict[str, Tool]:
        return {name: tool for name, tool in self.known(call.principal.tenant).items() if self._permits(tool, call)}

    def forbids(self, name: str) -> bool:
        return self._policy.get(name) == "forbid"

    def offered(self, call: ToolContext) -> list[Tool]:
        return [
            tool for tool in self.permitted(call).values() if not isinstance(tool, BuiltinTool) or tool.offered(call)
        ]

    def decide(self, name: str, given: str, call: ToolContext, read_so_far: int) -> PolicyDecision:
        """Checks the arguments' types, then the permission, then the tool's rules, and raises at the first mistake."""
        tool = self.named(call.principal.tenant, name)
        if tool is None or not self._permits(tool, call):
            hint = f"The tools are: {', '.join(each.name for each in self.offered(call))}."
            raise NotFound("There is no such tool.", hint, "no_such_tool")
        arguments = typed(tool, given)
        tool.vet(arguments, call)
        intent = tool.intent(arguments, call) if isinstance(tool, BuiltinTool) else Intent()
        sources = frozenset(call.evidence_store.sources) if intent.sources is None else intent.sources
        raised = []
        if intent.size and read_so_far + intent.size > BULK:
            raised.append(f"it reads more than {BULK} rows and passages")
        if tool.risk == "send" and self._restricted(call, sources | call.evidence_store.sources):
            raised.append("the run has read restricted text")
        base = self._base(tool)
        level = LEVELS[min(LEVELS.index(base) + len(raised), LEVELS.index("admin"))]
        why = " and ".join(raised) or ("the policy says so" if tool.name in self._policy else _BECAUSE[tool.risk])
        if call.request.proposes:
            level, why = max(level, "user", key=LEVELS.index), "it takes back what a failed task did"
        if level != "allow" and not call.request.acts:
            raise InvalidInput(f"That needs approval, since {why}.", "Ask for less.", "approval_needed")
        return PolicyDecision(tool=tool, arguments=arguments, intent=intent, sources=sources, level=level, why=why)

    def _base(self, tool: Tool) -> Level:
        level: Level = self._policy.get(tool.name, _BY_RISK[tool.risk])
        return level

    def _permits(self, tool: Tool, call: ToolContext) -> bool:
        """A plain question has nobody waiting to approve, and so gets only tools that read without asking."""
        base = self._base(tool)
        plain = base == "allow" and tool.risk == "read" and isinstance(tool, BuiltinTool) and not tool.only_for_agents
        is_left = call.request.tools is None or tool.name in call.request.tools
        return is_among(call.principal, tool.readers) and is_left and base != "forbid" and (call.request.acts or plain)

    def _restricted(self, call: ToolContext, sources: Iterable[SourceRef]) -> bool:
        with self._catalog.read() as tx:
            return not tx.versions.all_readable(
                Scope(tenant=call.principal.tenant, readers=(EVERYONE,), day=date.today()), sources
            )


def typed(tool: Tool, given: str) -> Any:
    try:
        return tool.Arguments.model_validate_json(given or "{}")
    except ValidationError as error:
        wrong = "; ".join(
            f"{'.'.join(map(str, each['loc']))[:40] or 'arguments'}: {each['msg']}" for each in error.errors()[:3]
        )
        raise InvalidInput(
            f"{wrong}.", f"Give a JSON object with: {', '.join(tool.Arguments.model_fields)}.", "bad_arguments"
        ) from None


def imported_tools(names: str) -> list[Tool]:
    """Each `module:name` is a Tool, or a subclass that takes no arguments."""
    tools = []
    for name in filter(None, map(str.strip, names.split(","))):
        try:
            found = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            hint = "Write module:name, of a module on PYTHONPATH."
            raise InvalidInput(
                f"CITEWELL_OWN_TOOLS names {name}, which cannot be imported: {error}.", hint, "bad_setting"
            ) from None
        tools.append(found() if isinstance(found, type) else found)
    return tools
