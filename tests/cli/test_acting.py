import re

from tests.chat_server import Call, ChatServer
from tests.receivers import Hook
from tests.support import EXAMPLES, ROOT, Server, citewell, sending


def test_a_report_an_approval_and_a_conversation_from_the_terminal(tmp_path):
    home, fact = tmp_path / "home", "Delivery costs €12 an order."
    light = {f"CITEWELL_{name}_MODEL": "none" for name in ("EMBEDDING", "READER", "CHECK")}
    with ChatServer() as model, Hook() as hook, Server(home, CITEWELL_LLM_URL=model.url, **light) as server:
        server.admin.add("price-list.md", (EXAMPLES / "price-list.md").read_bytes(), readers="everyone")
        server.admin.put("/v1/destinations/portal", json={"address": hook.address, "audience": "everyone"})
        model.script("NO_ANSWER")
        template = ROOT / "examples" / "price-report.toml"
        citewell(home, "report", "--template", template, "--set", "category=Accessory", "--out", "prices.md")
        assert re.search(r"Lithium battery.*27", (tmp_path / "prices.md").read_text(encoding="utf-8"))

        model.script(Call("preview_report", {"title": "Delivery", "text": fact}), sending("portal"), "I sent it.")
        asked = citewell(home, "act", "What does delivery cost? Send it to the portal.").stdout
        assert fact in asked and "cannot be recalled" in asked and not hook.received
        done = citewell(home, "approvals", "--approve", re.search(r"apr_\w+", asked)[0]).stdout
        assert "Sending the report: done." in done and len(hook.received) == 1
        conversation = citewell(home, "conversations", "list").stdout.split()[0]
        assert "> What does delivery cost?" in citewell(home, "conversations", "show", conversation).stdout
