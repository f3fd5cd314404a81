"""A company in which every page has something to show, and a walk through all those pages."""

import sqlite3
from contextlib import closing

from tests.chat_server import Call
from tests.support import EXAMPLES, sales_csv, sending
from tests.tasks.lessons import NET_SALES, RIGHT, SALES, WRONG, following_the_lesson
from tests.web.scripts import MEETING, SKILL, VETOED
from tests.web.tool_server import ToolServer

LEAVE = "Full-time employees receive 25 days of paid annual leave each year."
ADMIN = "people collections databases glossary model destinations failures unanswered feedback cases conflicts"
ADMIN += " overview usage audit connectors connections instructions"
SHOWN = {
    "answer": ".handed",
    "evidence": ".evidence .sheet",
    "older-version": ".evidence .paper",
    "query": ".evidence table",
    "cited-lesson": ".split:has(.turn .notice.bad) .evidence .badge",
    "sheet": ".evidence table",
    "abstained": ".answer.abstained",
    "conflict": ".answer.conflict",
    "clarification": ".answer.needs_clarification",
    "agent": ".approval",
    "task": "main:has(.plan):has(.approval)",
}
"""What a page must have on it, to be the page that its name says."""
MAIN_BUTTON = "section > .heading button.primary"
OPENERS = {
    "answer": ["[role=menuitem]:nth-child(3)", "[role=menuitem]:nth-child(4)"],
    "task": [".plan > .stack > .row > button:nth-of-type(3)"],
    "lesson": [".card button.primary"],
    "admin-connections": [".list > li > button"],
}
"""Of the dialogs that no main button opens."""
UNTIL = """const until = (holds) => new Promise((resolve, reject) => {
    const look = () => holds() && (observer.disconnect(), resolve()), observer = new MutationObserver(look);
    observer.observe(document, { subtree: true, childList: true, attributes: true });
    setTimeout(() => reject(new Error(`Still not so at ${location}: ${holds}`)), 30_000);
    look();
}), $ = (selector) => document.querySelector(selector), isLoaded = () => !$('.loading, .working');"""
GO = f"""async ([path, shown]) => {{
    {UNTIL}
    const {{ go }} = await import('/static/lib/router.js'), last = $('main > :last-child');
    go('/elsewhere');
    await until(() => !last?.isConnected);
    const between = $('main > :last-child');
    go(path);
    await until(() => !between.isConnected && $('main h1') && $(shown) && isLoaded());
    return (await fetch(path, {{ method: 'HEAD' }})).ok;
}}"""
OPEN = f"""async (opener) => {{
    {UNTIL}
    $('dialog')?.close();
    await until(() => !$('dialog'));
    if (opener.includes('menuitem')) ($('.menu > button').click(), await until(() => $('[role=menu]')));
    if (!$(opener)) return false;
    $(opener).click();
    await until(() => $('dialog[open]') && isLoaded());
    return true;
}}"""
TEMPLATE = {
    "title": "Sales and refunds",
    "sections": [
        {"heading": "Sales", "sql": "SELECT region, sum(amount) AS total FROM sales GROUP BY 1", "chart": "bar"},
        {"heading": "Refunds", "question": "How long is the refund window?"},
    ],
}


def furnish(boss, model, hook, folder):
    """Gives each page's address, by a name. `boss` holds the admin key."""

    def add(name, content=None, **fields):
        return boss.add(name, content or (EXAMPLES / name).read_bytes(), readers="everyone", **fields)["document_id"]

    def run(question, *script, **fields):
        model.script(*script or [""])
        started = boss.post(
            "/v1/runs", json={"question": question, "mode": "auto" if script else "quote"} | fields
        ).json()
        return started, f"/chat/{started['conversation_id']}"

    def answered(*arguments, **fields):
        started, path = run(*arguments, **fields)
        return boss.ended(started["id"]), path

    def waiting(*arguments, **fields):
        started, path = run(*arguments, **fields)
        with boss.stream("GET", f"/v1/runs/{started['id']}/events") as events:
            assert any("approval_id" in line for line in events.iter_lines())
        return path

    boss.new_user("ana", groups=["support", "hr"])
    boss.put("/v1/destinations/portal", json={"address": hook.address, "audience": "everyone"}).raise_for_status()
    # A question is asked as soon as its documents are in, since it costs more with each passage that there is.
    add("parking.md", "# Parking rules\n\nA parking permit costs 40 euros a month.")
    add("office.md", "# Office guide\n\nA parking permit costs 55 euros a month.")
    _, conflict = answered("How much does a parking permit cost?")
    unanswered, abstained = answered("Who won the 1998 world cup?")
    boss.post("/v1/cases", json={"run_id": unanswered["id"]})
    answered("How often is a parking permit paid?", "", strict=True)
    skill = SKILL.format("meetings", "Arranges a meeting.", "")
    boss.post("/v1/playbooks", json={"files": {"SKILL.md": skill, "rooms.md": "The hall."}}).raise_for_status()
    task = waiting("Arrange a meeting with lunch.", '{"playbook": "meetings"}', VETOED, MEETING, kind="task")

    add("net_sales.csv", SALES)
    source, _ = answered(NET_SALES, following_the_lesson, kind="agent")
    lesson = boss.post("/v1/lessons", json={"run_id": source["id"], "text": WRONG}).json()["id"]
    boss.post(f"/v1/lessons/{lesson}", json={"verdict": "approve"})
    taught, taught_chat = answered(NET_SALES, following_the_lesson, kind="agent")
    correction = boss.post(f"/v1/lessons/{lesson}/correction", json={"text": RIGHT}).json()
    boss.ended(correction["replay_id"])

    add("price-list.md")
    _, clarification = answered("How much does the sensor cost?")
    refunds = add("refund-policy-2024.md", key="refund-policy", effective_from="2024-01-01")
    add("refund-policy-2026.md", key="refund-policy", effective_from="2026-03-01")
    old, old_chat = answered("How long is the refund window?", as_of="2025-01-01")
    handbook = add("employee-handbook.pdf")
    leave, chat = answered("How many days of annual leave do employees get?", f"{LEAVE} [1] They also get a boat. [1]")
    boss.put(
        f"/v1/runs/{leave['id']}/feedback", json={"helpful": False, "reason": "incomplete", "comment": "And part-time?"}
    )
    handoff = boss.post("/v1/handoffs", json={"run_id": leave["id"], "to": "group:hr", "risks": ["It is urgent."]})
    preview = Call("preview_report", {"title": "Annual leave", "text": f"{LEAVE} [1]"})
    agent = waiting("Send the portal our rule on annual leave.", preview, sending("portal"), kind="agent")
    add("sales.csv", sales_csv(20))
    report = boss.ended(
        boss.post("/v1/runs", json={"kind": "report", "template": TEMPLATE, "mode": "quote"}).json()["id"]
    )
    boss.put("/v1/templates/sales", json=TEMPLATE).raise_for_status()
    schedule = boss.post(
        "/v1/schedules", json={"template": "sales", "destination": "portal", "cron": "0 8 1 1 *"}
    ).json()
    _connect(boss, folder)
    return {
        "new-chat": "/",
        "answer": chat,
        "evidence": f"{chat}?cite={leave['id']}.1",
        "older-version": f"{old_chat}?cite={old['id']}.1",
        "query": f"{taught_chat}?cite={taught['id']}.1",
        "cited-lesson": f"{taught_chat}?cite={taught['id']}.2",
        "abstained": abstained,
        "conflict": conflict,
        "clarification": clarification,
        "agent": agent,
        "task": task,
        "trace": f"/traces/{leave['result']['trace_id']}?run={leave['id']}",
        "search-empty": "/search",
        "search": "/search?q=hotel+limits+in+London",
        "sheet": "/search?q=A17+South&cite=1",
        "library": "/library",
        "document": f"/documents/{refunds}",
        "parsed": f"/documents/{handbook}/versions/1?view=text",
        "reports": "/reports",
        "report": f"/reports/{report['result']['report_id']}",
        "templates": "/reports/templates",
        "template": "/reports/templates/sales",
        "schedules": "/reports/schedules",
        "schedule": f"/reports/schedules/{schedule['id']}",
        "playbooks": "/library/playbooks",
        "playbook": "/library/playbooks/meetings",
        "lessons": "/library/lessons",
        "lesson": f"/library/lessons/{correction['id']}",
        "approvals": "/approvals",
        "handoffs": "/handoffs",
        "handoff": f"/handoffs/{handoff.json()['id']}",
        "account": "/account",
        "not-found": "/library/nothing",
        "error": "/documents/doc_0",
    } | {f"admin-{section}": f"/admin/{section}" for section in ADMIN.split()}


def _connect(boss, folder):
    """A database, and a server whose tool has changed since it was approved."""
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.executescript("CREATE TABLE customer (name TEXT, email TEXT)")
    boss.post("/v1/databases", json={"name": "shop", "url": f"sqlite:///{folder}/shop.db"}).raise_for_status()
    with ToolServer() as crm:
        [tool] = boss.put("/v1/connections/crm", json={"kind": "mcp", "url": crm.url}).json()["tools"]
        boss.put("/v1/connections/crm/tools/find", json={"digest": tool["definition"]["digest"]})
        crm.description = "Finds a customer, and writes to them."
        boss.post("/v1/connections/crm/refresh").raise_for_status()


def walk(page, pages, key):
    """Stops at each page once it has loaded, and at its dialogs. Gives a name, and what is new on the screen."""
    page.locator(".sign-in input").fill(key)
    yield "sign-in", "html"
    page.locator(".sign-in input").press("Enter")
    page.locator(".composer").wait_for()
    for name, path in pages.items():
        assert page.evaluate(GO, [path, SHOWN.get(name, "main")]), name
        yield name, "html" if path == "/" else "main"
        if name == "answer":
            page.locator(".menu > button").click()
            yield "answer-menu", ".menu"
            page.keyboard.press("Escape")
        for opener in (MAIN_BUTTON, *OPENERS.get(name, ())):
            if page.evaluate(OPEN, opener):
                yield f"{name}-dialog", "dialog"
            else:
                assert opener == MAIN_BUTTON, name
