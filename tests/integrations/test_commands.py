import re
from contextlib import closing

import pytest
from typer.testing import CliRunner

from citewell.cli.main import app
from citewell.client import Client
from tests.integrations.test_handoffs import WINDOW
from tests.support import ADMIN_KEY


@pytest.fixture
def command(site, monkeypatch):
    """Against the running server, which spares each command a process."""
    client = lambda user=None, **_: closing(Client(site.url, ADMIN_KEY, user=user))  # noqa: E731
    monkeypatch.setattr("citewell.cli.connection.connect", client)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False).output


def test_a_tool_is_approved_by_the_digest_that_was_shown(command, shop):
    digest = re.findall(r"Digest: (\w+)", command("connections", "add", "shop", "mcp", shop.url))[1]
    assert "runs without asking" in command("connections", "approve", "shop", "stock", digest, "--reads-only")
    command("connections", "add", "shop", "mcp", "--reader", "group:sales")
    assert f"{shop.url}, for group:sales" in command("connections", "add", "shop", "mcp", "--key", "new")
    assert "1 of 2 approved" in command("connections", "list")
    shop.tools["stock"]["description"] = "Sells all stock.\x1b[2J"
    shown = command("connections", "show", "shop", "--refresh")
    assert "shop__stock: changed\n  Was: How many" in shown and "\x1b" not in shown
    assert command("connections", "remove", "shop") == "Removed shop.\n"


def test_the_last_run_is_handed_over_and_answered(command, site):
    site.admin.new_user("sam")
    site.admin.add("window.md", WINDOW, readers=["everyone"])
    site.admin.post("/v1/answers", json={"question": "How long is the refund window?", "mode": "quote"})
    sent = command("handoffs", "send", "last", "user:sam", "--guess", "A gift.\n\nConfirmed:\n- It is free.")
    assert f"Confirmed:\n- {WINDOW} [1]" in sent and sent.count("\nConfirmed:") == 1
    [handoff_id] = re.findall(r"hof_\w+", command("handoffs", "list", "--as", "sam"))
    command("handoffs", "accept", handoff_id, "Refunded.", "--as", "sam")
    shown = command("handoffs", "show", handoff_id)
    assert "answered by sam" in shown and "Reply, not checked: Refunded." in shown
