"""A server's JSON schema as a tool's arguments."""

import json
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import InitErrorDetails, PydanticCustomError, from_json

from citewell.context.untrusted import escaped
from citewell.core import limits
from citewell.core.connections import Definition
from citewell.core.runs import Json
from citewell.llm import ToolSpec

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_PROSE = ("description", "title", "$comment")
_NAME = re.compile(r"[\w$@.:\[\] -]{1,64}")
_TAG = re.compile(r"</\w|<\|")
_UNQUOTED = ("integer", "number", "boolean")


class _Given:
    """What the gate and tasks use of a pydantic model. A real one cannot have fields such as `_id`."""

    model_fields: ClassVar[dict[str, FieldInfo]]
    shown: ClassVar[Json]
    validator: ClassVar["Validator"]

    def __init__(self, values: Json) -> None:
        self._values = values

    @classmethod
    def model_json_schema(cls) -> Json:
        return cls.shown

    @classmethod
    def model_validate_json(cls, text: str) -> Self:
        try:
            values = from_json(text, allow_inf_nan=False)
            json.dumps(values, allow_nan=False)
        except ValueError:
            raise _invalid([((), "It is not JSON")]) from None
        if not isinstance(values, dict):
            raise _invalid([((), "It is not an object")])
        values = {name: _as_typed(value, cls.shown["properties"].get(name, {})) for name, value in values.items()}
        if wrong := [(tuple(each.path), each.message[:200]) for each in cls.validator.iter_errors(values)]:
            raise _invalid(wrong)
        return cls(values)

    def model_dump(self, mode: str = "json") -> Json:
        return self._values

    def model_dump_json(self) -> str:
        return json.dumps(self._values, sort_keys=True)


def arguments_of(definition: Definition) -> type[BaseModel]:
    return _arguments(json.dumps(definition.parameters))


def fault_of(definition: Definition) -> str:
    """Why the tool cannot be offered, if it cannot."""
    from jsonschema import Draft202012Validator, SchemaError, validators

    schema = definition.parameters
    if len(definition.description) + len(json.dumps(schema, ensure_ascii=False)) > limits.MAX_DEFINITION_CHARS:
        return f"Its definition is longer than {limits.MAX_DEFINITION_CHARS:,} characters."
    try:
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
    except (SchemaError, TypeError, RecursionError):
        return "Its parameters are not a valid JSON schema."
    if re.search(r'"\$(?:ref|dynamicRef)": "(?!#)', json.dumps(schema)):
        return "Its schema refers to another document, which Citewell does not fetch."
    shown = json.dumps(_shown(schema), ensure_ascii=False)
    is_hidden = any(unicodedata.category(char) in ("Cf", "Cs") for char in set(shown))
    if is_hidden or _TAG.search(shown) or not all(map(_NAME.fullmatch, schema.get("properties", {}))):
        return "A name or value in its schema has tags, or characters that a person cannot see."
    from citewell.llm.schemas import signature  # It brings the chat client, which is slow to import.

    try:
        signature(ToolSpec(definition.name, "", _shown(schema)))
    except Exception:
        # One such tool would fail every plan of its readers.
        return "Its schema cannot be put to a model."
    return ""


@lru_cache(maxsize=1_024)
def _arguments(text: str) -> type[BaseModel]:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    schema = json.loads(text)
    shown, required = _shown(schema), schema.get("required", ())
    fields = {name: FieldInfo() if name in required else FieldInfo(default=None) for name in shown["properties"]}
    # With the default registry, a reference would be fetched.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    members = {"shown": shown, "model_fields": fields, "validator": validator}
    return cast(type[BaseModel], type("Arguments", (_Given,), members))


def _shown(schema: Json) -> Json:
    """For a model: with its prose escaped, and only the references that models' clients follow."""
    shared = schema.get("definitions", {}) | schema.get("$defs", {})
    targets = {f"#/{place}/{name}": f"#/$defs/{name}" for place in ("definitions", "$defs") for name in shared}

    def plain(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            kept = {name: each for name, each in value.items() if name != "$ref" or str(each) in targets}
            return {name: targets[each] if name == "$ref" else plain(each, name) for name, each in kept.items()}
        if isinstance(value, list):
            return [plain(each) for each in value]
        return escaped(value) if isinstance(value, str) and key in _PROSE else value

    own = {name: value for name, value in schema.items() if name not in ("$schema", "definitions")}
    described = {name: each if isinstance(each, dict) else {} for name, each in schema.get("properties", {}).items()}
    shown: Json = plain(own | {"type": "object", "properties": described} | ({"$defs": shared} if shared else {}))
    return shown


def _as_typed(value: Any, schema: Json) -> Any:
    """A plan's parameters are text, and small models put numbers in quotes."""
    kinds = [each.get("type") for each in schema.get("anyOf", [schema]) if isinstance(each, dict)]
    kinds = [kind for each in kinds for kind in (each if isinstance(each, list) else [each])]
    if isinstance(value, str) and "string" not in kinds and any(kind in _UNQUOTED for kind in kinds):
        with suppress(ValueError):
            typed = from_json(value, allow_inf_nan=False)
            json.dumps(typed, allow_nan=False)
            return typed
    return value


def _invalid(wrong: list[tuple[tuple[Any, ...], str]]) -> ValidationError:
    details = [
        InitErrorDetails(type=PydanticCustomError("schema", "{why}", {"why": why}), loc=place, input=None)
        for place, why in wrong
    ]
    return ValidationError.from_exception_data("Arguments", details)
