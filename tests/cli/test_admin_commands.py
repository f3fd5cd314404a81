"""An admin's daily work from the command line, against a running server."""

import json

import pytest
from typer.testing import CliRunner

from citewell.cli.main import app
from tests.chat_server import ChatServer
from tests.serving import KEYWORDS_ONLY
from tests.support import Server


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    light = {f"CITEWELL_{name.upper()}": value for name, value in KEYWORDS_ONLY.items()}
    with Server(tmp_path_factory.mktemp("commands") / "home", **light) as running:
        yield running


@pytest.fixture
def run(site):
    def run(*arguments):
        done = CliRunner().invoke(app, arguments, env={"CITEWELL_HOME": str(site.home)}, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return run


def test_an_unanswered_question_is_asked_again_and_resolved(site, run):
    assert "[ ] Add documents" in run("checklist")
    site.admin.new_user("ana").post("/v1/answers", json={"question": "Where do visitors park?"})
    assert "visitors" in run("review", "list", "unanswered")
    [item] = run("review", "list", "unanswered", "--json")["questions"]
    site.admin.add("parking.md", "Visitors park in the yard.", readers=["everyone"])
    assert "yard" in run("review", "ask", "unanswered", item["id"])
    for command, state in (("resolve", "resolved"), ("dismiss", "dismissed"), ("reopen", "open")):
        run("review", command, "unanswered", item["id"])
        assert len(run("review", "list", "unanswered", "--state", state, "--json")["questions"]) == 1
    assert run("overview", "--days", "1", "--json")["days"][0]["unanswered"] == 1 and "(all)" in run("overview")
    assert "[x] Add documents" in run("checklist", "--dismiss") and run("checklist", "--json")["dismissed"]
    assert "parking.md" in run("audit", "park")


def test_a_model_is_connected_tested_and_disconnected(run):
    with ChatServer() as model:
        model.script("Hello.")
        assert "The tenant's strong model: m" in run(
            "chat-model", "connect", "m", "--url", model.url, "--scope", "tenant"
        )
        assert "m replied" in run("chat-model", "test", "--scope", "tenant")
    run("chat-model", "disconnect", "--scope", "tenant")
    assert "No chat model" in run("chat-model", "show")


def test_a_user_is_linked_and_unlinked(run):
    run("users", "add", "bo", "--group", "hr")
    run("users", "link-sign-on", "bo", "--subject", "42")
    assert "expected" in run("users", "list", "hr")
    run("users", "unlink-sign-on", "bo")
    assert [each["sign_on"] for each in run("users", "list", "hr", "--json")["users"]] == [None]


def test_a_handoff_is_withdrawn_and_a_reply_is_new_until_it_is_shown(site, run):
    site.admin.new_user("cy")
    run("ask", "Who waters the ferns?")
    first = run("handoffs", "send", "last", "user:cy", "--goal", "Keep the ferns alive.", "--json")
    assert first["package"]["goal"] == "Keep the ferns alive." and "withdrawn" in run(
        "handoffs", "withdraw", first["id"]
    )
    second = run("handoffs", "send", "last", "user:cy", "--json")["id"]
    run("handoffs", "accept", second, "I do.", "--as", "cy")
    assert "(new)" in run("handoffs", "list", "--unread") and "I do." in run("handoffs", "show", second)
    assert run("handoffs", "list", "--unread", "--json")["handoffs"] == []
