import re

from playwright.sync_api import expect

from tests.api.test_past_turns import CAFE, FACTS, PARKING, VAULT, asked
from tests.chat_server import Call
from tests.web.browsing import ask, button, composer, link, menu_item, send


def test_an_edited_question_takes_its_turn_and_the_earlier_attempt_can_still_be_read(visit, company):
    company.add("office.md", FACTS)
    page = visit(company)
    turn = ask(page, VAULT)
    ask(page, CAFE)
    composer(page).fill("Not yet sent")
    button(turn, "Edit the question").click()
    turn.get_by_role("textbox").fill(PARKING)
    page.reload()
    expect(turn).to_contain_text("later messages stay")
    turn.get_by_role("textbox").press("Enter")
    for _ in range(2):
        expect(page.locator(".prose")).to_have_text([re.compile("40 euros"), re.compile("8 am")])
        expect(page.get_by_role("heading", level=1)).to_have_text(PARKING)
        expect(composer(page)).to_have_value("Not yet sent")
        button(turn, "Previous attempt").click()
        expect(turn).to_contain_text(re.compile("vault code.*Attempt 1 of 2.*earlier attempt.*tangerine", re.DOTALL))
        turn.locator("a.marker").click()
        expect(page.locator(".evidence mark")).to_contain_text("tangerine")
        page.reload()
    menu_item(turn, "Ask again").click()
    expect(turn).to_contain_text(re.compile("Attempt 3 of 3.*40 euros", re.DOTALL))
    expect(page.locator(".turn")).to_have_count(2)


def test_a_turn_that_booked_a_room_stays_and_is_asked_again_as_a_new_message(visit, studio, model):
    model.script(Call("book_room", {"room": "attic", "day": "Friday"}), "")
    page = visit(studio)
    button(page, "Agent").click()
    turn = send(page, "Book the attic for Friday.")
    button(turn, "Approve").click()
    menu_item(turn, "Ask again").click()
    expect(turn.get_by_role("alert")).to_contain_text("changed or sent something")
    button(turn, "Send it as a new message").click()
    expect(page.locator(".asked p")).to_have_text(["Book the attic for Friday."] * 2)


def test_a_search_of_past_chats_opens_the_turn_that_has_the_words(visit, company):
    company.add("office.md", FACTS)
    chat = asked(company, PARKING)["conversation_id"]
    for question in (VAULT, CAFE, CAFE, CAFE, CAFE):
        asked(company, question, conversation_id=chat)
    asked(company, CAFE)
    page = visit(company)
    search, listed = page.get_by_label("Find a conversation"), page.locator(".conversations li")
    search.fill("unicorn")
    expect(page.locator(".conversations")).to_contain_text("No conversation has these words.")
    search.fill("tangerine")
    expect(listed).to_have_text([f"{PARKING}The vault code is tangerine."])
    listed.get_by_role("link").click()
    expect(page.get_by_role("article", name=VAULT)).to_be_in_viewport(ratio=1)
    expect(page.locator(".turn").last).not_to_be_in_viewport()
    search.fill("")
    link(page, CAFE).click()
