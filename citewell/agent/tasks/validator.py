"""Checks a plan against the real tools, permissions, table schemas and budget before any of it runs."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from pydantic import ValidationError

from citewell.agent.policy import PolicyGate
from citewell.agent.state.task import OPEN, filled, known_inputs, names_in, open_inputs
from citewell.agent.tools.base import BuiltinTool, ToolContext
from citewell.core.errors import Forbidden
from citewell.core.limits import MAX_PLAN_STEPS
from citewell.core.plans import PlanStep, Veto
from citewell.core.runs import Json
from citewell.core.sources import SourceRef
from citewell.core.tools import Tool
from citewell.runs.effects import as_mistake
from citewell.runs.step import Interrupted

_GRAINS = ("hour", "day|daily", "week", "month", "quarter", "year|annual")

_Kind = Literal["infeasible", "not_permitted", "unsafe"]


def ordered(steps: Sequence[PlanStep], parameters: Mapping[str, str]) -> tuple[list[PlanStep], list[Veto]]:
    """Each step after those that it needs, which include those whose output it takes."""
    ids = [step.id for step in steps]
    if len(steps) > MAX_PLAN_STEPS:
        return [], [_veto(steps[-1], "The plan has too many steps.", f"Use at most {MAX_PLAN_STEPS}.")]
    steps = [
        replace(s, after=list(dict.fromkeys([*s.after, *(at for at in ids if at in names_in(s.inputs))])))
        for s in steps
    ]
    vetoes = []
    for step in steps:
        if ids.count(step.id) > 1 or step.id in parameters:
            vetoes.append(_veto(step, "Its id is also another step's, or a parameter's name.", "Give it its own."))
        if unknown := sorted({*step.after} - {*ids}):
            earlier = ", ".join(ids[: ids.index(step.id)]) or "there are none"
            reason = f"It needs {', '.join(unknown)}, and there is no such step."
            vetoes.append(_veto(step, reason, f"Name only earlier steps: {earlier}."))
        if unknown := sorted(names_in(step.inputs) - {*ids, *parameters}):
            instead = f'Give a value in the plan\'s parameters, or write "{OPEN}" for an input that takes a result.'
            vetoes.append(_veto(step, f"There is no step or parameter {', '.join(unknown)}.", instead))
    if vetoes:
        return [], vetoes
    try:
        order = TopologicalSorter({step.id: step.after for step in steps}).static_order()
        return [steps[ids.index(each)] for each in order], []
    except CycleError as error:
        cycle = error.args[1]
        return [], [
            _veto(steps[ids.index(cycle[0])], f"It waits for itself: {' > '.join(cycle)}.", "Let one go first.")
        ]


class PlanValidator:
    """For one plan, whose steps are in order."""

    def __init__(
        self, gate: PolicyGate, call: ToolContext, steps: Sequence[PlanStep], parameters: Mapping[str, str]
    ) -> None:
        self._gate = gate
        self._call = call
        self._tools = gate.permitted(call)
        self._steps = {step.id: step for step in steps}
        self._parameters = parameters
        self._reads = set(call.evidence_store.sources)

    def vetoes(self, to_do: Sequence[str], left: Mapping[str, float]) -> list[Veto]:
        """At most one for each step that is still to be done."""
        steps = [step for step in self._steps.values() if step.id in to_do]
        found = [veto for step in steps if (veto := next(self._against(step), None))]
        if len(steps) > left["tool_calls"]:
            found.append(
                _veto(steps[-1], "The run's budget has too few calls.", f"Use {left['tool_calls']:.0f} steps.")
            )
        return found

    def _against(self, step: PlanStep) -> Iterator[Veto]:
        if (tool := self._tools.get(step.tool)) is None:
            others = f"Use one of: {', '.join(self._tools) or 'none'}."
            yield _veto(step, f"This user and playbook have no tool {step.tool[:64]}.", others, "not_permitted")
            return
        if tool.risk != "read" and step.effect == "read":
            yield _veto(step, f"{tool.name} has an effect.", "Mark the step as a write, or leave it out.", "unsafe")
        if extra := sorted(step.inputs.keys() - tool.Arguments.model_fields.keys()):
            instead = f"Remove that. Its only inputs are: {', '.join(tool.Arguments.model_fields) or 'none'}."
            yield _veto(step, f"{tool.name} takes no {', '.join(extra)}.", instead)
        for earlier in map(self._steps.__getitem__, step.after):
            fine, coarse = (filled(each, self._parameters).granularity for each in (step, earlier))
            if 0 <= _grain(fine) < _grain(coarse):
                yield _veto(
                    step, f"It is by {fine}, and {earlier.id} only by {coarse}.", f"Make {earlier.id} by {fine}."
                )
        known = known_inputs(step, self._parameters)
        yield from (_veto(step, wrong, f"Mend that input of {tool.name}.") for wrong in _mistyped(tool, known))
        try:
            self._try_out(step, tool, known)
        except Interrupted:
            raise
        except Exception as error:
            mistake = as_mistake(tool.name, error)
            is_leak = mistake.code == "audience_cannot_read"
            kind: _Kind = "unsafe" if is_leak else "not_permitted" if isinstance(mistake, Forbidden) else "infeasible"
            yield _veto(step, mistake.message, mistake.hint or "Leave the step out.", kind)

    def _try_out(self, step: PlanStep, tool: Tool, known: Json) -> None:
        """The gate can judge a call whose inputs are all known, unless it looks at what earlier steps will find."""
        is_whole = known.keys() == step.inputs.keys() and not open_inputs(step, tool)
        if is_whole and not (step.after and isinstance(tool, BuiltinTool) and tool.takes_evidence):
            reads: frozenset[SourceRef] = self._gate.decide(tool.name, json.dumps(known), self._call, 0).sources
            self._reads |= reads
        if isinstance(tool, BuiltinTool):
            tool.foresee(known, frozenset(self._reads), self._call)


def _veto(step: PlanStep, reason: str, alternative: str, kind: _Kind = "infeasible") -> Veto:
    return Veto(step=step.id, kind=kind, reason=reason, alternative=alternative)


def _mistyped(tool: Tool, known: Json) -> list[str]:
    try:
        tool.Arguments.model_validate_json(json.dumps(known))
    except ValidationError as error:
        return [
            f"{each['loc'][0]}: {each['msg']}." for each in error.errors() if each["loc"] and each["loc"][0] in known
        ]
    return []


def _grain(words: str) -> int:
    return next((at for at, grain in enumerate(_GRAINS) if re.search(rf"(?i)\b(?:{grain})", words)), -1)
