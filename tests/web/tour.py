"""A company in which every page has something to show, and a walk through all those pages."""

import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from tests.chat_server import Call
from tests.support import EXAMPLES, sales_csv, sending
from tests.web.scripts import MEETING, NET_SALES, RIGHT, SALES, SKILL, VETOED, WRONG, following_the_lesson

LEAVE = "Full-time employees receive 25 days of paid annual leave each year."
ADMIN = "people collections databases glossary model destinations failures unanswered feedback cases conflicts"
ADMIN += " usage audit"
GO = """async (path) => {
    const { go } = await import('/static/lib/router.js');
    for (const address of ['/elsewhere', path]) {
        go(address);
        await new Promise(requestAnimationFrame);
    }
}"""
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

    handbook = add("employee-handbook.pdf")
    refunds = add("refund-policy-2024.md", key="refund-policy", effective_from="2024-01-01")
    add("refund-policy-2026.md", key="refund-policy", effective_from="2026-03-01")
    add("price-list.md"), add("sales.csv", sales_csv(60))
    add("parking.md", "# Parking rules\n\nA parking permit costs 40 euros a month.")
    add("office.md", "# Office guide\n\nA parking permit costs 55 euros a month.")
    boss.new_user("ana", groups=["support", "hr"])
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.executescript("CREATE TABLE customer (name TEXT, email TEXT)")
    boss.post("/v1/databases", json={"name": "shop", "url": f"sqlite:///{folder}/shop.db"}).raise_for_status()
    boss.put("/v1/destinations/portal", json={"address": hook.address, "audience": "everyone"}).raise_for_status()

    leave, chat = answered("How many days of annual leave do employees get?", f"{LEAVE} [1] They also get a boat. [1]")
    boss.put(
        f"/v1/runs/{leave['id']}/feedback", json={"helpful": False, "reason": "incomplete", "comment": "And part-time?"}
    )
    unanswered, abstained = answered("Who won the 1998 world cup?")
    boss.post("/v1/cases", json={"run_id": unanswered["id"]})
    old, old_chat = answered("How long is the refund window?", as_of="2025-01-01")
    query = Call("sql", {"query": "SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1"})
    total, total_chat = answered(
        "What is the total amount of sales by region?", query, "The total for North is 930 [1]."
    )
    answered("How often is leave approved?", "", strict=True)
    report = boss.ended(
        boss.post("/v1/runs", json={"kind": "report", "template": TEMPLATE, "mode": "quote"}).json()["id"]
    )
    pages = {
        "new-chat": "/",
        "answer": chat,
        "evidence": f"{chat}?cite={leave['id']}.1",
        "older-version": f"{old_chat}?cite={old['id']}.1",
        "query": f"{total_chat}?cite={total['id']}.1",
        "abstained": abstained,
        "conflict": answered("How much does a parking permit cost?")[1],
        "clarification": answered("How much does the sensor cost?")[1],
        "trace": f"/traces/{leave['result']['trace_id']}?run={leave['id']}",
        "search-empty": "/search",
        "search": "/search?q=hotel+limits+in+London",
        "sheet": "/search?q=A17+South&cite=1",
        "library": "/library",
        "document": f"/documents/{refunds}",
        "parsed": f"/documents/{handbook}/versions/1?view=text",
        "reports": "/reports",
        "report": f"/reports/{report['result']['report_id']}",
        "approvals": "/approvals",
        "account": "/account",
        "not-found": "/library/nothing",
        "error": "/documents/doc_0",
    }
    add("net_sales.csv", SALES)
    source, _ = answered(NET_SALES, following_the_lesson, kind="agent")
    lesson = boss.post("/v1/lessons", json={"run_id": source["id"], "text": WRONG}).json()["id"]
    boss.post(f"/v1/lessons/{lesson}", json={"verdict": "approve"})
    taught, taught_chat = answered(NET_SALES, following_the_lesson, kind="agent")
    [cited] = [each["id"] for each in taught["result"]["citations"] if each["kind"] == "lesson"]
    correction = boss.post(f"/v1/lessons/{lesson}/correction", json={"text": RIGHT}).json()
    boss.ended(correction["replay_id"])
    skill = SKILL.format("meetings", "Arranges a meeting.", "")
    boss.post("/v1/playbooks", json={"files": {"SKILL.md": skill, "rooms.md": "The hall."}}).raise_for_status()
    pages |= {
        "cited-lesson": f"{taught_chat}?cite={taught['id']}.{cited}",
        "lessons": "/library/lessons",
        "lesson": f"/library/lessons/{correction['id']}",
        "playbooks": "/library/playbooks",
        "playbook": "/library/playbooks/meetings",
        "task": waiting("Arrange a meeting with lunch.", '{"playbook": "meetings"}', VETOED, MEETING, kind="task"),
    }
    preview = Call("preview_report", {"title": "Annual leave", "text": f"{LEAVE} [1]"})
    pages["agent"] = waiting("Send the portal our rule on annual leave.", preview, sending("portal"), kind="agent")
    return pages | {f"admin-{section}": f"/admin/{section}" for section in ADMIN.split()}


def walk(page, pages):
    """Stops at each page, once it has loaded, and at each dialog that an admin's main button opens."""
    for name, path in pages.items():
        assert page.request.get(path).ok
        page.evaluate(GO, path)
        expect(page.locator("main h1")).to_be_attached()
        if "cite=" in path:
            expect(page.locator(".evidence :is(.sheet, .paper, table)").first).to_be_visible()
        expect(page.locator(".loading, .working")).to_have_count(0)
        yield name
        opener = page.locator("section > .heading button.primary")
        if opener.count():
            opener.click()
            expect(page.get_by_role("dialog")).to_be_visible()
            yield f"{name}-dialog"
    page.context.clear_cookies()
    page.goto("/")
    expect(page.locator(".sign-in")).to_be_visible()
    yield "sign-in"
