"""The Slack app against npm's emulator, with a scripted chat model."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from slack_sdk.models.blocks import Block

from citewell import Citewell, InvalidInput, Unavailable
from citewell.core import extras
from citewell.core.results import Answer
from citewell.slack.messages import answer_message, notice_message, question_of
from tests.chat_server import Say
from tests.serving import KEYWORDS_ONLY, served
from tests.slack.emulator import BOT, Slack, click, deliver, signed_post
from tests.support import problem, until

LUNCH, PAY = "Lunch is served at noon.", "Salaries rise by four per cent."
ASK_LUNCH, ASK_PAY = "When lunch?", "Salaries rise?"


@pytest.fixture(scope="module")
def _slack():
    with Slack() as running:
        yield running


@pytest.fixture
def slack(_slack, model):
    _slack.reset()
    model.script(lambda body: f"{PAY if PAY in json.dumps(body) else LUNCH} [1]")
    return _slack


@pytest.fixture(scope="module")
def site(tmp_path_factory, _slack, model):
    settings = _slack.settings | KEYWORDS_ONLY | {"llm_url": model.url, "llm_model": "scripted"}
    with served(tmp_path_factory.mktemp("slack"), **settings) as running:
        running.admin.add("lunch.md", LUNCH, readers=["everyone"])
        running.admin.add("salaries.md", PAY, readers=["group:hr"])
        running.ana = running.admin.new_user("ana", email="Ana@example.com", groups=["hr"])
        running.admin.new_user("bo@example.com")
        running.admin.new_user("cy@example.com", groups=["hr"])
        yield running


def settle(site):
    until(
        lambda: (
            not site.admin.get("/v1/runs", params={"everyone": True, "status": ["queued", "running"]}).json()["runs"]
        )
    )


def ask(site, slack, *said, **where):
    """The one reply."""
    slack.posts.clear()
    assert deliver(site.url, slack.say(*said, **where)).status_code == 200
    settle(site)
    [reply] = slack.posts
    return reply


def elements(value):
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from elements(each)


def test_a_direct_message_is_answered_in_its_thread_as_that_user_with_a_link_to_the_source(site, slack, model):
    reply = ask(site, slack, "ana", ASK_PAY)
    thread = slack.call("ana", "conversations.replies", channel=reply["channel"], ts=reply["thread_ts"])["messages"]
    assert [each["text"] for each in thread] == [ASK_PAY, f"{PAY} [1]"]
    links = {each["text"]: each["url"] for each in elements(thread[1]["blocks"]) if each.get("type") == "link"}
    assert links["[1]"].startswith(f"{site.url}/documents/doc_") and any("salaries.md" in text for text in links)
    ask(site, slack, "ana", "And for contractors?", thread=reply["thread_ts"])
    assert ASK_PAY in json.dumps(model.requests[-1])
    assert "four per cent" not in json.dumps(ask(site, slack, "bo", ASK_PAY))


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("stranger", {}),
        ("ana", {"team_id": "T0ELSEWHERE"}),
        ("ana", {"is_email_confirmed": False}),
        ("ana", {"profile": {}}),
    ],
)
def test_someone_who_is_not_surely_a_user_gets_nothing_from_the_documents(site, slack, model, name, fields):
    slack.fields[slack.ids[name]], asked = fields, len(model.requests)
    assert "not that of an enabled Citewell user" in ask(site, slack, name, ASK_LUNCH)["text"]
    assert len(model.requests) == asked


def test_a_user_who_is_deactivated_meanwhile_gets_no_answer(site, slack, model):
    slack.fields[slack.ids["stranger"]] = {"profile": {"email": "leaver@example.com"}}
    leaver = {"schemas": ["urn:ietf:params:scim:schemas:core:2.0:User"], "userName": "leaver@example.com"}
    path = site.admin.post("/scim/v2/Users", json=leaver).headers["location"]
    model.script(Say(f"{LUNCH} [1]", gate=(1, gate := threading.Event())))
    asked = len(model.requests)
    deliver(site.url, slack.say("stranger", "Lunch, when is that?"))
    until(lambda: len(model.requests) > asked, 60)
    site.admin.put(path, json=leaver | {"active": False}).raise_for_status()
    settle(site)
    gate.set()
    assert "disabled" in slack.posts[0]["text"] and "noon" not in json.dumps(slack.posts)
    assert "not that of an enabled" in ask(site, slack, "stranger", ASK_LUNCH)["text"]


@pytest.mark.parametrize(
    ("members", "question", "is_shared"),
    [
        (["ana", "cy"], ASK_PAY, True),
        (["ana", "bo"], ASK_LUNCH, True),
        (["ana", "bo"], ASK_PAY, False),
        (["ana", "stranger"], ASK_LUNCH, False),
    ],
)
def test_a_channel_sees_an_answer_only_if_all_its_members_may_read_every_source(
    site, slack, members, question, is_shared
):
    reply = ask(site, slack, "ana", question, slack.channel(*members))
    assert "[1]" in reply["text"]
    assert (reply.get("user"), "thread_ts" in reply) == ((None, True) if is_shared else (slack.ids["ana"], False))


def test_a_public_channel_counts_everyone_who_could_look_in_and_the_guests_who_are_there(site, slack):
    channel, guest = slack.channel("ana", "cy", private=False), slack.ids["stranger"]
    slack.fields = {slack.ids["admin"]: {"deleted": True}}
    assert "user" in ask(site, slack, "ana", ASK_LUNCH, channel)
    slack.fields[guest] = {"is_restricted": True}
    assert "user" not in ask(site, slack, "ana", ASK_LUNCH, channel)
    assert "user" in ask(site, slack, "ana", ASK_PAY, channel)
    slack.call("ana", "conversations.invite", channel=channel, users=guest)
    assert "user" in ask(site, slack, "ana", ASK_LUNCH, channel)


def test_only_the_asker_sees_it_where_the_audience_cannot_be_established(site, slack):
    channel = slack.channel("ana", "cy")
    for faults in ({"conversations.members": [(429, "ratelimited")]}, {"conversations.info": [(None, None)]}):
        slack.faults = faults
        assert "user" in ask(site, slack, "ana", ASK_PAY, channel)
    for fields in ({channel: {"is_ext_shared": True}}, {slack.ids["cy"]: {"is_bot": True}}):
        slack.fields = fields
        assert "user" in ask(site, slack, "ana", ASK_PAY, channel)


def test_the_closest_passages_of_an_abstention_count_as_its_sources(site, slack, model):
    model.script("Salaries fall by 19 per cent. [1]")
    reply = ask(site, slack, "ana", "Salaries fall?", slack.channel("ana", "bo"))
    assert "come closest" in json.dumps(reply) and PAY in json.dumps(reply) and reply["user"] == slack.ids["ana"]


def test_a_follow_up_that_draws_on_a_private_answer_stays_private(site, slack):
    channel = slack.channel("ana", "bo")
    thread = slack.call("bo", "chat.postMessage", channel=channel, text="Good morning")["ts"]
    for question in (ASK_PAY, ASK_LUNCH):
        reply = ask(site, slack, "ana", question, channel, thread=thread)
        assert (reply["user"], reply["thread_ts"]) == (slack.ids["ana"], thread)
    assert "four per cent" not in json.dumps(ask(site, slack, "bo", ASK_LUNCH, channel, thread=thread))


def test_a_message_gets_one_reply_however_often_it_is_delivered(site, slack):
    event, before = slack.say("ana", ASK_LUNCH, slack.channel("ana")), len(site.ana.get("/v1/runs").json()["runs"])
    slack.faults = {"users.info": [(500, "internal_error")], "chat.postMessage": [(429, "ratelimited")]}
    assert deliver(site.url, event).status_code == 500
    with ThreadPoolExecutor(3) as pool:
        again = [event, event, event | {"type": "message", "channel_type": "group"}]
        assert {each.status_code for each in pool.map(lambda each: deliver(site.url, each), again)} == {200}
    settle(site)
    deliver(site.url, event)
    settle(site)
    assert [each["text"] for each in slack.posts] == [f"{LUNCH} [1]"]
    assert len(site.ana.get("/v1/runs").json()["runs"]) == before + 1


def test_a_reply_whose_confirmation_is_lost_is_not_posted_again(site, slack):
    slack.faults = {"chat.postMessage": [(None, None)]}
    assert LUNCH in ask(site, slack, "ana", ASK_LUNCH)["text"]


def test_bots_edits_and_other_peoples_talk_get_no_reply(site, slack):
    event, talk = slack.say("ana", ASK_LUNCH), {"channel": slack.channel("ana"), "channel_type": "group"}
    for change in ({"bot_id": "B0OTHER"}, {"user": BOT}, {"subtype": "message_changed"}, talk):
        assert deliver(site.url, event | change).status_code == 200
    settle(site)
    assert slack.posts == []


def test_a_question_that_is_refused_is_told_why(site, slack):
    assert "too long" in ask(site, slack, "ana", "why " * 1_001)["text"]
    assert "empty" in ask(site, slack, "ana", "", slack.channel("ana"))["text"]


def test_only_a_fresh_request_with_slacks_signature_is_heard(site, slack):
    event = slack.say("ana", ASK_PAY)
    assert [deliver(site.url, event, **wrong).status_code for wrong in ({"secret": "guess"}, {"age": 600})] == [
        401,
        401,
    ]
    for body in ("", "{", "[1]", '{"event": 7}'):
        assert signed_post(site.url, body, secret="guess").status_code in (401, 422)
    assert signed_post(site.url, '{"type": "url_verification", "challenge": "c1"}').json() == {"challenge": "c1"}
    settle(site)
    assert slack.posts == []


def test_the_asker_rates_an_answer_and_nobody_else_can(site, slack):
    reply = ask(site, slack, "ana", ASK_LUNCH, slack.channel("ana", "bo"))
    helpful, unhelpful = reply["blocks"][-1]["elements"]
    for name, button, said in (("ana", unhelpful, "saved"), ("bo", helpful, "Only the person who asked")):
        assert click(site.url, slack.ids[name], reply["channel"], button).status_code == 200
        assert said in slack.posts[-1]["text"] and slack.posts[-1]["user"] == slack.ids[name]
    [rated] = site.admin.get("/v1/feedback").json()["feedback"]
    assert (rated["user"], rated["helpful"], rated["question"]) == ("ana", False, ASK_LUNCH)


def test_a_documents_mentions_and_links_stay_text(site, slack, model):
    text = (
        "Parking: tell <!channel> and <@U000000001>, see <https://evil.example|here> or [this](https://evil.example)."
    )
    site.admin.add("[x](evil) <!here>.txt", text, readers=["user:ana"])
    model.script(f"{text} [1]")
    reply = ask(site, slack, "ana", "Parking?")
    written, quoted = drawn(text), drawn(text, model=None)
    assert [each[0]["elements"][0]["elements"] for each in (written, quoted)] == [[{"type": "text", "text": text}]] * 2
    shown = list(elements(reply["blocks"]))
    assert any("evil.example" in each["text"] for each in shown if each.get("type") == "text")
    assert {each["type"] for each in shown if "type" in each} <= {
        *("rich_text", "rich_text_section", "rich_text_list", "text", "link", "actions", "button", "plain_text")
    }
    assert all(each["url"].startswith(site.url) for each in shown if "url" in each)
    assert "<" not in reply["text"] + notice_message(text)["text"] and reply["parse"] == "none"
    assert not any(reply[name] for name in ("unfurl_links", "unfurl_media", "link_names", "mrkdwn"))


def test_a_reply_that_a_restart_interrupted_is_posted_once(tmp_path, slack, model):
    settings = slack.settings | KEYWORDS_ONLY | {"llm_url": model.url, "llm_model": "scripted"}
    model.script(Say("Hello there.", gate=(1, gate := threading.Event())))
    asked = len(model.requests)
    with served(tmp_path, **settings) as first:
        first.admin.new_user("ana@example.com")
        deliver(first.url, event := slack.say("ana", "Hi"))
        until(lambda: len(model.requests) > asked, 60)
    gate.set()
    with served(tmp_path, **settings) as second:
        deliver(second.url, event)
        settle(second)
    assert [each["text"] for each in slack.posts] == ["Hello there."]


def test_the_manifest_needs_no_key_and_the_doctor_tries_the_token(site, slack, model):
    manifest = httpx2.get(f"{site.url}/slack/manifest", headers={"Accept": "text/html"}, trust_env=False).json()
    assert manifest["settings"]["event_subscriptions"]["request_url"] == f"{site.url}/slack/events"
    slack.faults = {"auth.test": [(200, "invalid_auth")]}
    findings = site.admin.post("/v1/doctor").json()["findings"]
    assert any(each["level"] == "fault" and "invalid_auth" in each["message"] for each in findings)
    problem(httpx2.get(f"{site.url}/.well-known/oauth-protected-resource", trust_env=False), 404, "no_sign_on")


def test_half_a_setup_and_a_missing_library_are_named(tmp_path, slack, monkeypatch):
    with pytest.raises(InvalidInput, match="SIGNING_SECRET"):
        Citewell(tmp_path, **slack.settings | {"slack_signing_secret": None}, **KEYWORDS_ONLY)
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(Unavailable, match=r'pip install "\.\[slack\]"'):
        Citewell(tmp_path, **slack.settings, **KEYWORDS_ONLY)


def drawn(text, model="a model"):
    answer = Answer(
        status="answered",
        text=text,
        citations=[],
        conflicts=[],
        degraded=[],
        conversation_id="c",
        trace_id="t",
        model=model,
    )
    blocks = answer_message(answer, "run_1", "https://kb.example", is_private=False)["blocks"]
    for block in Block.parse_all(blocks):
        block.validate_json()
    return blocks


def test_markdown_becomes_slacks_lists_styles_and_an_aligned_table():
    text = "# Leave\n\n3. Ask **early** [?]\n   - by `mail`\n\n| 나라 | Days |\n| --- | --- |\n| Portugal | 22 |"
    heading, numbered, nested, table = drawn(text)[0]["elements"]
    assert heading["elements"] == [{"type": "text", "text": "Leave", "style": {"bold": True}}]
    assert [(each["style"], each.get("offset"), each["indent"]) for each in (numbered, nested)] == [
        ("ordered", 2, 0),
        ("bullet", None, 1),
    ]
    assert [(each["text"], each.get("style")) for each in numbered["elements"][0]["elements"]] == [
        ("Ask ", None),
        ("early", {"bold": True}),
        (" [?]", None),
    ]
    assert table["elements"][0]["text"] == "나라     | Days\nPortugal | 22"
    assert drawn("2*3*4 is `24`", model=None)[0]["elements"][0]["elements"] == [
        {"type": "text", "text": "2*3*4 is `24`"}
    ]


def test_a_long_answer_is_cut_at_a_line_and_links_to_the_rest():
    blocks = drawn("\n\n".join(["A sentence that runs on for a good while, and is in doubt. [?]"] * 500))
    texts = [each["text"] for each in elements(blocks) if each.get("type") in ("text", "link")]
    assert sum(map(len, texts)) < 7_000 and texts[-2].endswith("[?]") and texts[-1] == "Read the rest in Citewell"


def test_slacks_markup_is_read_as_what_was_typed():
    text = f"<@{BOT}>: is R&amp;D &lt; 5 in <#C1|sales>, per <https://a.example/?x=1&amp;y=2> or "
    text += "<mailto:a@b.example|a@b.example>?"
    assert question_of(text, BOT) == "is R&D < 5 in #sales, per https://a.example/?x=1&y=2 or a@b.example?"
