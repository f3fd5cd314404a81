"""Saved templates, and filling one in."""

import re
from collections.abc import Mapping
from dataclasses import replace

from pydantic import ValidationError

from citewell.access.names import checked_name, checked_readers
from citewell.access.policy import require_admin
from citewell.core import limits
from citewell.core.errors import InvalidInput, NotFound
from citewell.core.principal import Principal, fold, is_among
from citewell.core.query import make_query
from citewell.core.records import load
from citewell.core.reports import Template
from citewell.store.catalog import Catalog

Value = str | int | float
_PLACE = re.compile(r"\{(\w+)\}")


class Templates:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def listed(self, principal: Principal) -> dict[str, Template]:
        with self._catalog.read() as tx:
            return {
                name: each
                for name, each in tx.templates.of(principal.tenant).items()
                if is_among(principal, each.readers)
            }

    def get(self, principal: Principal, name: str) -> Template:
        found = self.listed(principal).get(fold(name))
        if found is None:
            raise NotFound("There is no such template.", "See the list of templates.")
        return found

    def put(self, principal: Principal, name: str, given: object) -> Template:
        require_admin(principal, "save a template")
        name, template = fold(checked_name(name, "a template's name")), checked(given)
        with self._catalog.write() as tx:
            tx.accounts.ensure_tenant(principal.tenant)
            tx.templates.put(principal.tenant, name, template)
        return template

    def remove(self, principal: Principal, name: str) -> Template:
        require_admin(principal, "remove a template")
        template = self.get(principal, name)
        with self._catalog.write() as tx:
            tx.templates.put(principal.tenant, fold(name), None)
        return template


def checked(given: object) -> Template:
    try:
        template = load(Template, given)
    except ValidationError as error:
        first = error.errors()[0]
        raise _wrong(f"{'.'.join(map(str, first['loc']))[:80] or 'it'}: {first['msg']}") from None
    if not 0 < len(template.sections) <= limits.MAX_REPORT_SECTIONS:
        raise _wrong(f"it needs 1 to {limits.MAX_REPORT_SECTIONS} sections")
    for number, plan in enumerate(template.sections, 1):
        if not (plan.text or plan.question or plan.sql) or (plan.chart and not plan.sql):
            raise _wrong(f"section {number} needs `text`, `question` or `sql`, and a chart needs `sql`")
        words = " ".join([template.title, plan.heading, plan.text, plan.question])
        if unknown := set(_PLACE.findall(words)) - template.parameters.keys():
            raise _wrong(f"{{{min(unknown)}}} is not among its parameters")
        if quoted := set(_PLACE.findall(plan.sql)) & template.parameters.keys():
            raise _wrong(f"in SQL, write :{min(quoted)} with no quotes or braces")
    return replace(template, readers=checked_readers(template.readers))


def filled(template: Template, given: Mapping[str, Value]) -> Template:
    """With each parameter's value in its words, and as its default for the queries to bind."""
    if unknown := given.keys() - template.parameters.keys():
        raise InvalidInput(
            f"The template has no parameter {min(unknown)[:40]!r}.",
            f"It has: {', '.join(template.parameters) or 'none'}.",
            "bad_parameter",
        )
    values = {**template.parameters, **given}
    if missing := [name for name, value in values.items() if value is None]:
        raise InvalidInput(
            f"The template needs a value for {', '.join(missing)}.", "Give it in `parameters`.", "bad_parameter"
        )

    def put_in(text: str) -> str:
        return _PLACE.sub(lambda place: " ".join(str(values[place[1]]).split()), text)

    sections = [
        replace(
            plan,
            heading=put_in(plan.heading),
            text=put_in(plan.text),
            question=plan.question and make_query(put_in(plan.question)).text,
        )
        for plan in template.sections
    ]
    return replace(template, title=put_in(template.title), sections=sections, parameters=values)


def _wrong(cause: str) -> InvalidInput:
    return InvalidInput(f"The template is wrong: {cause}.", "docs/reports.md describes one.", "bad_template")
