"""What a chat model writes, from its stream through the checks to the page."""

import re
import threading

from playwright.sync_api import expect

from tests.chat_server import Call, Say
from tests.support import disagreeing, prompt_of, rewriting
from tests.web.browsing import ask, button, link, menu_item, send

TRAVEL = """# Travel

Book every trip at https://travel.example.com/book before you leave.

| City | Hotel limit |
|---|---|
| London | $220 |
| Berlin | $180 |

Your manager approves each trip."""
LIMITS = """## Hotel limits

| City | Hotel limit |
|---|--:|
| London | **$220** [1] |
| Berlin | $180 [1] |

1. Book every trip at https://travel.example.com/book before you leave. [1]
2. Your manager approves each trip. [1]
"""
DOUBTED = "Your manager usually approves a trip quickly."
CLIPBOARD = """async () => {
    const [item] = await navigator.clipboard.read();
    return Promise.all(['text/plain', 'text/html'].map(async (type) => (await item.getType(type)).text()));
}"""


def test_a_table_is_drawn_as_it_streams_after_a_search_and_is_copied_as_a_table(visit, studio, model):
    studio.add("travel.md", TRAVEL)
    gate = threading.Event()
    model.script(Call("search", {"query": "hotel limit by city"}), Say(LIMITS, gate=(LIMITS.index("$180"), gate)))
    page = visit(studio, permissions=["clipboard-read", "clipboard-write"])
    turn = send(page, "how much can i spend on hotels? table pls")
    expect(turn.locator("td")).to_have_text(["London", re.compile(r"^\$220\d$")])
    expect(turn.locator(".activity li")).to_have_text(["Searchinghotel limit by city"])
    gate.set()
    expect(turn.locator(".answer tr")).to_have_count(3)
    expect(turn.locator(".activity")).to_have_count(0)
    expect(turn.locator(".prose ol > li")).to_have_count(2)
    expect(turn.locator(".prose a:not(.marker)")).to_have_attribute("href", "https://travel.example.com/book")
    button(turn, "Copy").click()
    expect(button(turn, "Copied")).to_be_visible()
    text, markup = page.evaluate(CLIPBOARD)
    assert "| London | **$220** [1] |" in text and "\n[1] Travel, line" in text
    assert re.search(r"<td[^>]*><strong>\$220</strong> \[1\]</td>.*\[1\] Travel", markup) and "/chat/" not in markup


def test_a_doubt_says_why_a_figure_opens_its_working_and_the_trace_tells_both(visit, studio, model):
    studio.add("travel.md", TRAVEL)
    draft = f"{DOUBTED} [1] London's hotel limit is $40 more than Berlin's ($220 - $180 = $40). [1] "
    draft += "The hotel limit in Rome is $900. [1]"
    model.script(draft, "I cannot tell.", rewriting(""))
    page = visit(studio)
    turn = ask(page, "how much more do i get in London than Berlin, and is approval slow?")
    expect(turn.locator(".prose")).not_to_contain_text("900")
    button(turn, "Not verified").click()
    [doubt] = studio.ended(turn.get_attribute("id"))["result"]["unverified"]
    expect(turn.get_by_role("note")).to_have_text(f"Not verified: {doubt['reason']}")
    turn.get_by_role("link", name=re.compile("^Source .*Calculation")).click()
    expect(page.locator(".evidence pre")).to_contain_text(re.compile("220.*180.*40"))
    menu_item(turn, "Why this answer").click()
    summary = page.get_by_role("region", name="In short")
    expect(summary).to_contain_text(
        re.compile(r"Read by the model.*travel\.md.*Cited.*worked out from their figures: 1")
    )
    expect(summary).to_contain_text(re.compile(f"Not verified{DOUBTED}.*Rewritten or removed.*Rome"))


def test_a_greeting_a_partial_answer_a_question_back_and_a_conflict_are_not_dressed_wrongly(visit, studio, model):
    studio.add("travel.md", TRAVEL)
    page = visit(studio)
    model.script("Hello! How can I help?")
    greeting = ask(page, "hi")
    expect(greeting.locator(".answer")).to_have_text("Hello! How can I help?")
    expect(greeting).not_to_contain_text("checked against")
    model.script("NO_ANSWER\nThe documents do not say anything about trains. Your manager approves each trip. [1]")
    partial = ask(page, "can i go first class by train?")
    expect(partial.get_by_role("heading")).to_have_text("No full answer was found")
    expect(partial.locator(".sources li")).to_have_count(1)
    model.script("Which city do you mean?\nUNCLEAR London | Berlin")
    expect(ask(page, "whats the hotel limit").locator(".answer button")).to_have_text(["London", "Berlin"])

    studio.add("parking.md", "# Parking rules\n\nA parking permit costs 40 euros a month.")
    studio.add("office.md", "# Office guide\n\nA parking permit costs 55 euros a month.")
    link(page, "New chat").click()
    model.script(disagreeing("40 euros", "55 euros"), "The documents disagree about this.")
    conflict = ask(page, "How much is a parking permit?")
    expect(conflict.locator(".side")).to_have_count(2)
    assert sorted(re.findall(r"\d+ euros", conflict.text_content())) == ["40 euros", "55 euros"]


def test_asking_again_calls_the_model_anew_with_only_the_turns_before_and_with_who_asks(visit, studio, model):
    studio.add("travel.md", TRAVEL)
    studio.put("/v1/instructions", json={"text": "Call people colleagues."})
    studio.put("/v1/profile", json={"fields": {"country": "Portugal"}})
    page = visit(studio)
    model.script("Your manager approves each trip. [1]")
    turn = ask(page, "Who approves a trip?")
    model.script("You are welcome!")
    ask(page, "thanks a million")
    model.script("Each trip is approved by your manager. [1]")
    model.requests.clear()
    menu_item(turn, "Ask again").click()
    expect(page.locator(".prose")).to_have_text([re.compile("approved by your manager"), "You are welcome!"])
    sent = str(model.requests[0]["messages"])
    assert "Who approves" in prompt_of(model.requests[0]) and "a million" not in sent
    assert "Call people colleagues." in sent and "Portugal" in sent


def test_what_changed_is_a_table_also_with_no_model(visit, company):
    for days, start in ((14, "2024-01-01"), (30, "2025-03-01")):
        company.add("refunds.md", f"# Refunds\n\nThe refund window is {days} days.", effective_from=start)
    page = visit(company)
    turn = ask(page, "What changed in Refunds?")
    expect(turn.locator("th")).to_contain_text(["ersion 1", "ersion 2"])
    expect(turn.locator("td")).to_contain_text(["14 days", "30 days"])
