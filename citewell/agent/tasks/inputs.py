"""A step's inputs, with parameters and earlier steps' outputs put in."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from citewell.agent.tools.sql import Sql
from citewell.core.plans import PlanStep
from citewell.core.runs import Json
from citewell.core.tools import Tool

OPEN = "?"
_NAME = re.compile(r"\{([a-z_][a-z\d_]*)\}", re.IGNORECASE)
_SQL_PIECE = re.compile(rf"""'(?:[^']|'')*'|"(?:[^"]|"")*"|{_NAME.pattern}""", re.IGNORECASE)


def names_in(value: Any) -> set[str]:
    if isinstance(value, dict | list):
        return set[str]().union(*map(names_in, value.values() if isinstance(value, dict) else value))
    return set(_NAME.findall(value)) if isinstance(value, str) else set()


def mentions(step: PlanStep) -> set[str]:
    return names_in([step.inputs, step.title, step.output, step.granularity])


def filled(step: PlanStep, values: Mapping[str, str]) -> PlanStep:
    """A name with no value stays as it is."""
    put_in = _in_sql if step.tool == Sql.name else _in_any
    words = {name: _in_any(getattr(step, name), values) for name in ("title", "output", "granularity")}
    return replace(step, inputs={name: put_in(value, values) for name, value in step.inputs.items()}, **words)


def known_inputs(step: PlanStep, values: Mapping[str, str]) -> Json:
    """Those that wait for neither the model nor another step."""
    return {
        name: value
        for name, value in filled(step, values).inputs.items()
        if step.inputs[name] != OPEN and names_in(step.inputs[name]) <= values.keys()
    }


def open_inputs(step: PlanStep, tool: Tool) -> list[str]:
    return [
        name
        for name, field in tool.Arguments.model_fields.items()
        if step.inputs.get(name, OPEN if field.is_required() else None) == OPEN
    ]


def _in_any(value: Any, values: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _in_any(each, values) for name, each in value.items()}
    if isinstance(value, list):
        return [_in_any(each, values) for each in value]
    return _NAME.sub(lambda found: values.get(found[1], found[0]), value) if isinstance(value, str) else value


def _in_sql(query: Any, values: Mapping[str, str]) -> Any:
    """A value stays one value, in quotes or out of them. A single word may name a column."""

    def piece(found: re.Match[str]) -> str:
        if found[1] is None:
            quote = found[0][0]
            return str(_in_any(found[0], {name: value.replace(quote, quote * 2) for name, value in values.items()}))
        if (value := values.get(found[1])) is None or re.fullmatch(r"\w+|\d+\.\d+", value):
            return value or found[0]
        return "'{}'".format(value.replace("'", "''"))

    return _SQL_PIECE.sub(piece, query) if isinstance(query, str) else query
