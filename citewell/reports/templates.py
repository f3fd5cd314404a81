"""Saved templates, those that come with Citewell, and filling one in."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from citewell.access.names import checked_name, checked_readers
from citewell.core import limits
from citewell.core.documents import DocumentQuery
from citewell.core.edits import Expected, require_unchanged
from citewell.core.errors import Forbidden, InvalidInput, NotFound, StateConflict
from citewell.core.principal import Principal, fold, is_among, own_label
from citewell.core.query import make_query
from citewell.core.records import dump, load
from citewell.core.reports import Template
from citewell.ingest.documents.summaries import summaries
from citewell.store.catalog import Catalog, Transaction

Value = str | int | float
_MOST_NAMESAKES = 200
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
        with self._catalog.read() as tx:
            return template_named(tx, principal, name)

    def put(self, principal: Principal, name: str, given: object, expected: Expected | None = None) -> Template:
        """An admin chooses who may use it. A member's is for that member alone."""
        name, template = fold(checked_name(name, "a template's name")), checked(given)
        with self._catalog.write() as tx:
            tx.accounts.ensure_tenant(principal.tenant)
            if not principal.is_admin:
                template = _as_own(
                    tx, principal, name, template, is_default=isinstance(given, dict) and "readers" not in given
                )
            _require_unchanged(expected, tx.templates.get(principal.tenant, name))
            tx.templates.put(principal.tenant, name, template)
            tx.audit.note(principal, "template", name, "saved")
        return template

    def remove(self, principal: Principal, name: str) -> Template:
        """The schedules that use it stop."""
        with self._catalog.write() as tx:
            template = tx.templates.get(principal.tenant, fold(name))
            if template is None or not is_among(principal, template.readers):
                raise NotFound("There is no such saved template.", "See the list of templates.")
            if not (principal.is_admin or _is_own(principal, template)):
                raise Forbidden("Only an admin may remove a template that others use.", "Ask an admin.")
            tx.templates.put(principal.tenant, fold(name), None)
            tx.schedules.stop_for_template(principal.tenant, fold(name))
            tx.audit.note(principal, "template", fold(name), "removed")
        return template


@cache
def starters() -> dict[str, Template]:
    """The templates that come with Citewell. A saved one of the same name takes a starter's place."""
    found = tomllib.loads(Path(__file__).with_name("starters.toml").read_text(encoding="utf-8"))
    return {name: checked(each) for name, each in found.items()}


def template_named(tx: Transaction, principal: Principal, name: str) -> Template:
    found = tx.templates.get(principal.tenant, fold(name)) or starters().get(fold(name))
    if found is None or not is_among(principal, found.readers):
        raise NotFound("There is no such template.", "See the list of templates.")
    return found


def named_document(tx: Transaction, principal: Principal, template: Template, collections: Sequence[str]) -> str:
    """The id of the one readable document that a filled template names. No other is named, since errors are kept."""
    listings = [DocumentQuery(search=template.document, collection=each) for each in collections or [""]]
    rows = [
        row
        for listing in listings
        for row in tx.documents.listed(principal, listing, limit=_MOST_NAMESAKES, with_private=bool(listing.collection))
    ]
    wanted = fold(template.document)
    exact = [each.id for each in summaries(tx, principal, rows) if wanted in (fold(each.key), fold(each.title))]
    found = exact or [row.id for row in rows]
    if len(found) != 1:
        cause = "Several documents have" if found else "No document that the report may read has"
        raise InvalidInput(
            f"{cause} {template.document[:60]!r} in the name or title.",
            "Give the document's name as the library shows it.",
            "bad_parameter",
        )
    return found[0]


def _require_unchanged(expected: Expected | None, stored: Template | None) -> None:
    """Each field is compared as JSON, since the order of sections matters. A template that is gone has none."""

    def as_text(fields: Expected) -> Expected:
        return {name: json.dumps(value, sort_keys=True) for name, value in fields.items()}

    require_unchanged(expected and as_text(expected), as_text(dump(stored)) if stored else {})


def _is_own(principal: Principal, template: Template) -> bool:
    return list(map(fold, template.readers)) == [own_label(principal)]


def _as_own(tx: Transaction, member: Principal, name: str, template: Template, *, is_default: bool) -> Template:
    if not (is_default or _is_own(member, template)):
        raise Forbidden("Only an admin may share a template.", "Leave `readers` out to keep it for yourself.")
    saved = tx.templates.of(member.tenant)
    if name in starters() or (name in saved and not _is_own(member, saved[name])):
        raise StateConflict(f"The name {name!r} is taken.", "Save yours under another name.", "name_taken")
    if name not in saved and sum(_is_own(member, each) for each in saved.values()) >= limits.MAX_OWN_TEMPLATES:
        raise InvalidInput(f"You have {limits.MAX_OWN_TEMPLATES} templates, which is the most.", "Remove one first.")
    return replace(template, readers=[own_label(member)])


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
        words = " ".join([template.title, template.document, plan.heading, plan.text, plan.question])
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
    title, document = put_in(template.title), put_in(template.document)
    return replace(template, title=title, document=document, sections=sections, parameters=values)


def _wrong(cause: str) -> InvalidInput:
    return InvalidInput(f"The template is wrong: {cause}.", "docs/reports.md describes one.", "bad_template")
