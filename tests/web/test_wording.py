"""An employee is never told of a command, a setting, a field, an id or the server's log. An admin is."""

import ast
import re

from playwright.sync_api import expect

from citewell.core import errors
from tests.support import ROOT
from tests.web.browsing import composer

SHOW = """async ([problems, degraded]) => {
    const paths = ['preact', '/static/components/states.js', '/static/components/fallbacks.js'];
    const [{ render, h }, { ErrorNotice }, { Fallbacks }] = await Promise.all(paths.map((path) => import(path)));
    const shown = (part, props, place = document.createElement('div')) => (render(h(part, props), place), place);
    const notices = problems.map((error) => shown(ErrorNotice, { error }));
    notices.push(...degraded.map((each) => shown(Fallbacks, { degraded: [each] })));
    return notices.map((each) => each.textContent + (each.querySelector('code') ? ' <code>' : ''));
}"""
TECHNICAL = re.compile(r"<code>|citewell [a-z]|CITEWELL|/v1|server's log|\bid\b|PostgreSQL|Redis|Qdrant")


def written_in_the_source():
    """The errors and fallbacks that the server can give, with an x for each blank."""

    def words(node):
        pieces = node.values if isinstance(node, ast.JoinedStr) else [node]
        return "".join(str(each.value) if isinstance(each, ast.Constant) else "x" for each in pieces)

    problems, degraded = [], []
    folders = ("access", "agent", "api/routes", "context", "core", "ingest", "llm", "retrieval", "runs", "sql", "store")
    for file in (file for folder in folders for file in (ROOT / "citewell" / folder).rglob("*.py")):
        for call in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and len(call.args) > 1:
                name, said = ast.unparse(call.func).rpartition(".")[2], list(map(words, call.args))
                if name in ("degrade", "Degradation"):
                    degraded.append({"code": said[0], "message": said[1]})
                # A bad setting stops the server from starting, and only admins add databases.
                elif hasattr(kind := getattr(errors, name, None), "status") and "bad_setting" not in said:
                    problems += [vars(kind(*said[:3]).problem())] * (file.stem not in ("databases", "connecting"))
    return problems, degraded


def test_no_error_or_fallback_is_technical_for_an_employee(visit, company):
    messages = written_in_the_source()
    shown = {}
    for role, caller in (("admin", company), ("employee", company.new_user("ana"))):
        page = visit(caller)
        expect(composer(page)).to_be_visible()
        shown[role] = page.evaluate(SHOW, messages)
    assert len([each for each in shown["admin"] if TECHNICAL.search(each)]) > 40
    assert [each for each in shown["employee"] if TECHNICAL.search(each) or not each.strip()] == []


def test_an_employee_is_told_the_cause_without_the_hint_for_programs(visit, company):
    alert = visit(company.new_user("ana"), "/chat/con_gone").get_by_role("alert")
    expect(alert).to_have_text("There is no such conversation.")
