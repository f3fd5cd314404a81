import re
import threading

from playwright.sync_api import expect

from tests.chat_server import Say
from tests.support import EXAMPLES, pdf, until
from tests.web.browsing import PHONE, ask, button, choose_files, composer, link, menu_item, send

VAULT = "The vault code is tangerine. The vault opens at 9 am."
QUESTION = "What is the vault code?"


def test_a_reload_at_the_fortieth_of_a_hundred_sentences_shows_each_once_and_in_order(visit, studio, model):
    sentences = [f"Close valve {n}." for n in range(1, 101)]
    studio.add("drill.md", "# Flood drill\n\n" + " ".join(sentences))
    draft, gate = " ".join(sentences), threading.Event()
    model.script(Say(draft, gate=(draft.index("valve 41") + 6, gate)))
    page = visit(studio)
    turn = send(page, "Summarise the flood drill")

    def shown():
        return re.findall(r"Close valve \d+\.", " ".join(turn.locator(".prose").all_text_contents()))

    for _ in range(2):
        expect(turn).to_contain_text(sentences[39])
        assert shown() == sentences[:40]
        page.reload()
    expect(turn).to_contain_text(sentences[39])
    turn.evaluate("""(it) => new MutationObserver(() => it.querySelector('.answer') || (window.live = it.textContent))
        .observe(it, {subtree: true, childList: true, characterData: true})""")
    gate.set()
    expect(turn.locator(".answer")).to_be_visible()
    assert shown() == re.findall(r"Close valve \d+\.", page.evaluate("live")) == sentences


def test_stopping_keeps_what_was_said_and_asking_again_answers(visit, studio, model):
    studio.add("vault.md", VAULT)
    model.hung_up.clear()
    model.script(Say(VAULT, gate=(40, threading.Event())), VAULT)
    page = visit(studio)
    turn = send(page, QUESTION)
    expect(turn).to_contain_text("tangerine")
    expect(turn.get_by_role("status")).to_have_text("Writing the answer and checking it")
    button(page, "Stop").click()
    expect(turn).to_contain_text(re.compile("tangerine.*Stopped"))
    assert model.hung_up.wait(60)
    button(turn, "Ask again").click()
    expect(page.locator(".answer")).to_contain_text("9 am")


def test_markup_in_a_file_name_a_document_and_a_reply_is_shown_as_text(visit, studio, model):
    tag = "<img src=x onerror=alert(1)>"
    said = f"The banner code is {tag} and ![logo](https://example.com/logo.png) and <script>alert(2)</script>."
    added = studio.add(f"{tag}.txt", said)["document_id"]
    page = visit(studio)
    # A reply with a picture fails the checks, so the closest passage is shown.
    model.script(said)
    quoted = ask(page, "What is the banner code?")
    expect(quoted.locator(".closest")).to_contain_text(said)
    expect(page.locator(".turn :is(script, img)")).to_have_count(0)
    link(page, "New chat").click()
    model.script("The banner code is <script>alert(2)</script>.")
    turn = ask(page, f"What is the banner code? {tag}")
    expect(turn).to_contain_text("Written by big")
    expect(turn).to_contain_text(tag)
    expect(turn.locator(".prose")).to_contain_text("<script>alert(2)</script>")
    turn.locator("a.marker").first.click()
    expect(page.locator(".paper")).to_contain_text(said)
    for path in (
        page.url,
        "/library",
        f"/documents/{added}",
        "/search?q=banner",
        menu_item(turn, "Why this answer").get_attribute("href"),
    ):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(tag)
        expect(page.locator("#app :is(script, img:not([src='/static/icon.svg']))")).to_have_count(0)


def test_an_uploaded_page_is_downloaded_and_never_run(visit, company):
    added = company.add("page.html", "<p>Hello.</p><script>localStorage.ran = 1</script>")["document_id"]
    page = visit(company)
    with page.expect_download():
        page.evaluate(f"location.assign('/v1/documents/{added}/versions/1/file')")
    assert page.evaluate("localStorage.ran") is None


def test_each_kind_of_answer_looks_like_what_it_is(visit, company):
    company.add("prices.md", (EXAMPLES / "price-list.md").read_bytes())
    company.add("parking.md", "# Parking rules\n\nA parking permit costs 40 euros a month.")
    company.add("office.md", "# Office guide\n\nA parking permit costs 55 euros a month.")
    page = visit(company)
    expect(ask(page, "Who won the 1998 world cup?").get_by_role("heading")).to_have_text("No answer")
    conflict = ask(page, "How much does a parking permit cost?")
    left, right = (side.bounding_box() for side in conflict.locator(".side").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    assert sorted(re.findall(r"\d+ euros", conflict.text_content())) == ["40 euros", "55 euros"]
    link(page, "New chat").click()
    button(ask(page, "How much does the sensor cost?"), "Humidity sensor").click()
    expect(page.locator(".answer.answered td strong")).to_have_text("64.00")


def test_a_quote_draws_struck_words_and_footnote_marks(visit, company):
    company.add("returns.md", "Customers may return goods within ~~14~~ 30 days of delivery.^1 Refunds go to the card.")
    quoted = ask(visit(company), "Within how many days may customers return goods?")
    expect(quoted.locator(".prose s")).to_have_text("14")
    expect(quoted.locator(".prose")).to_contain_text("within 14 30 days of delivery.¹")


def test_an_unsure_answer_shows_the_closest_passages_and_leads_to_search(visit, company):
    company.add("travel.txt", "The hotel limit in London is 220 euros a night. It is 2**3 times the 4**2 fare.")
    page = visit(company)
    quoted = ask(page, "What is the hotel limit in London?")
    expect(quoted.locator(".prose strong")).to_have_text("The hotel limit in London is 220 euros a night.")
    expect(quoted.locator(".prose")).to_contain_text("2**3 times the 4**2 fare")
    link(page, "New chat").click()
    unsure = ask(page, "What is the hotel limit in Madrid?")
    expect(unsure.locator(".closest .hits li")).to_contain_text("220 euros")
    link(page, "Open in Search").click()
    expect(page.get_by_role("searchbox", name="Search")).to_have_value("What is the hotel limit in Madrid?")


def test_a_suggestion_is_answered_and_a_complaint_becomes_an_evaluation_case(visit, company):
    company.add("leave.md", "# Staff FAQ\n\n## Who approves leave?\n\nYour manager approves leave.", readers="everyone")
    page = visit(company.new_user("ana", groups=["sales"]), permissions=["clipboard-read", "clipboard-write"])
    button(page, "Who approves leave?").click()
    button(page, "Copy").click()
    until(lambda: page.evaluate("navigator.clipboard.readText()"))
    assert re.fullmatch(
        r".*Your manager approves leave\. \[1\]\s+\[1\] Staff FAQ, line.*",
        page.evaluate("navigator.clipboard.readText()"),
        re.DOTALL,
    )
    button(page, "Not helpful").click()
    page.get_by_label("It is out of date").check()
    page.get_by_label("Comment").fill("HR does now.")
    button(page, "Send feedback").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.reload()
    expect(button(page, "Not helpful")).to_have_attribute("aria-pressed", "true")

    admin = visit(company, "/admin/feedback")
    expect(admin.locator(".card")).to_contain_text(re.compile("out of date.*HR does now"))
    button(admin, "Make an evaluation case").click()
    link(admin, "In the evaluation cases").click()
    button(admin, "Set the answer").click()
    admin.get_by_label("Words that a right answer holds").fill("HR\n")
    button(admin, "Save").click()
    expect(admin.get_by_text("Expected: HR")).to_be_visible()
    case = company.get("/v1/cases.jsonl").json()
    assert (case["question"], case["answers"], case["groups"]) == ("Who approves leave?", ["HR"], ["sales"])


def test_an_attached_file_is_private_beside_a_shared_namesake_and_alone_is_asked(visit, company):
    company.add("mine.txt", VAULT, readers="everyone", collection="personal:boss")
    page = visit(company)
    choose_files(page, button(page, "Attach a file"), **{"mine.txt": "The vault code is apricot."})
    expect(page.locator(".attached")).to_contain_text("mine.txt")
    expect(ask(page, QUESTION).locator(".prose")).to_have_text("The vault code is apricot.1")
    page.reload()
    expect(page.locator(".attached")).to_contain_text("mine.txt")
    assert "apricot" not in company.new_user("ana").found("vault code")
    choose_files(page, button(page, "Attach a file"), **{"later.txt": "Nobody asks about this."})
    expect(page.locator(".attached")).to_contain_text("later.txt")
    company.post("/v1/answers", json={"question": QUESTION})
    button(page, "Delete the conversation").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"Answers in chats\s*1"))
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("attached are deleted too: (?=.*mine)(?=.*later)"))
    button(page.get_by_role("dialog"), "Delete").click()
    page.wait_for_url("/")
    choose_files(page, button(page, "Attach a file"), **{"wrong.txt": "This was picked by mistake."})
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        button(page.locator(".attached"), "Remove wrong.txt").click()
    assert [each["key"] for each in company.get("/v1/documents").json()["documents"]] == ["mine.txt"]


def test_a_locked_attachment_is_unlocked_in_the_chat_and_stays_out_of_the_next_one(visit, company):
    page = visit(company)
    choose_files(page, button(page, "Attach a file"), **{"safe.pdf": pdf(VAULT, password="sesame")})
    composer(page).fill("Not yet sent")
    button(page, "Enter the password").click()
    page.get_by_label("The file's password").fill("sesame")
    page.keyboard.press("Enter")
    expect(page.locator(".composer .tray")).to_have_count(0)
    expect(composer(page)).to_have_value("Not yet sent")
    expect(ask(page, QUESTION).locator(".prose")).to_contain_text("tangerine")
    link(page, "New chat").click()
    expect(page.locator(".suggestions")).to_be_visible()
    expect(page.locator(".attached")).to_have_count(0)


def test_enter_does_not_send_a_word_that_is_still_being_composed(visit, company):
    company.add("휴가.md", "# 휴가 규정\n\n연차 휴가는 15일입니다.")
    page = visit(company, locale="ko-KR")
    expect(page.get_by_role("heading", name="무엇이 궁금하신가요?")).to_be_visible()
    ime, started = page.context.new_cdp_session(page), []
    page.on(
        "request",
        lambda request: request.url.endswith("/v1/runs") and started.append(request.post_data_json["question"]),
    )
    composer(page).fill("연차 휴가는 며칠인가")
    ime.send("Input.imeSetComposition", {"text": "요", "selectionStart": 1, "selectionEnd": 1})
    ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    ime.send("Input.insertText", {"text": "요"})
    # Safari's order: the composition has ended, and only the key's code tells.
    ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    page.keyboard.type("?")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("15일")
    assert started == ["연차 휴가는 며칠인가요?"]


def test_a_lost_connection_keeps_the_question_and_a_lost_reply_asks_it_once(visit, company):
    company.add("vault.md", VAULT)
    page = visit(company)
    expect(composer(page)).to_be_visible()
    page.context.set_offline(True)
    send(page, QUESTION)
    expect(page.locator(".offline")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator(".offline")).to_be_hidden()
    page.reload()
    expect(composer(page)).to_have_value(QUESTION)

    page.route("**/v1/runs", lambda route: (route.fetch(), route.abort()), times=1)
    composer(page).press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(ask(page, QUESTION)).to_contain_text("tangerine")
    assert len(company.get("/v1/runs", params={"kind": "answer"}).json()["runs"]) == 1


def test_an_ended_session_keeps_the_question_for_the_same_user_and_for_no_other(visit, company):
    company.add("vault.md", VAULT, readers="everyone")
    ana = company.new_user("ana")
    page = visit(ana)
    page.wait_for_load_state("networkidle")

    def sign_in_again(key):
        composer(page).press("Enter")
        page.get_by_role("dialog").get_by_label("Your key or sign-in link").fill(key)
        button(page, "Sign in").click()

    composer(page).fill(QUESTION)
    sign_in_again(company.post("/v1/users/ana/key").json()["api_key"])
    expect(page.locator(".answer")).to_contain_text("tangerine")
    composer(page).fill(QUESTION)
    page.context.clear_cookies()
    sign_in_again(company.new_user("ben").key)
    expect(page.locator(".account")).to_contain_text("ben")
    expect(composer(page)).to_have_value("")
    expect(page.locator("body")).not_to_contain_text("vault code")


def test_an_answer_shows_copy_and_feedback_and_the_keyboard_reaches_the_rest_in_a_menu(visit, studio, model):
    studio.add("vault.md", VAULT)
    model.script(f"{VAULT} [1]")
    page = visit(studio, viewport=PHONE)
    turn = ask(page, QUESTION)
    more, items = button(turn, "More"), turn.get_by_role("menu", name="More").get_by_role("menuitem")
    in_sight = turn.locator(".actions :is(button, a)").evaluate_all("all => all.map(e => e.ariaLabel ?? e.innerText)")
    assert in_sight == ["Copy", "Helpful", "Not helpful", "More"]

    more.press("Enter")
    expect(more).to_have_attribute("aria-expanded", "true")
    expect(items).to_have_text(["Ask again", "Why this answer", "Propose a lesson", "Hand over"])
    for key, at in (("ArrowUp", 3), ("ArrowDown", 0), ("ArrowDown", 1), ("End", 3), ("Home", 0)):
        page.keyboard.press(key)
        expect(items.nth(at)).to_be_focused()
        expect(items.nth(at)).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    expect(items).to_have_count(0)
    expect(more).to_be_focused()

    page.keyboard.press("ArrowUp")
    page.keyboard.press("Space")
    expect(page.get_by_role("dialog", name="Hand over")).to_be_visible()
    page.keyboard.press("Escape")
    expect(more).to_be_focused()
    for leave in (lambda: page.keyboard.press("Tab"), turn.locator(".bubble p").click, more.click):
        more.click()
        expect(items.first).to_be_focused()
        leave()
        expect(items).to_have_count(0)

    # With no room under it, it opens upwards.
    page.set_viewport_size(PHONE | {"height": 520})
    more.press("Enter")
    expect(items.first).to_have_css("outline-style", "solid")
    expect(items.last).to_be_in_viewport(ratio=1)
    assert items.last.bounding_box()["y"] < more.bounding_box()["y"]


def test_a_popover_that_was_just_removed_ignores_the_focus_moving_on(visit, company):
    page = visit(company)
    page.get_by_text("As of today").click()
    expect(page.locator(".popover[open]")).to_have_count(1)
    link(page, "Search").click()
    # The new view takes the focus as it is drawn. `visit` fails the test if a script throws.
    expect(page.get_by_role("searchbox", name="Search", exact=True)).to_be_focused()
    page.get_by_text("As of today").click()
    page.get_by_role("heading", name="Search").click()
    expect(page.locator(".popover[open]")).to_have_count(0)
