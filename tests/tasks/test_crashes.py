"""`kill -9` in the middle of a task. The next start of the server takes it up."""

from tests.chat_server import ChatServer
from tests.receivers import Hook
from tests.serving import KEYWORDS_ONLY, served
from tests.support import Server, until
from tests.tasks.plans import plan, step

FACT = "The vault opens at 9 am."
SENDING = plan(
    step("find", "search", query="When does the vault open?"),
    step("report", "preview_report", ["find"], title="Vault", text=f"{FACT} [{{find}}]"),
    step("send", "send_report", report_id="{report}", destination="{to}"),
    to="first",
)


def test_a_task_that_is_killed_keeps_its_steps_and_orders_and_repeats_no_effect(tmp_path):
    def approve(admin, run, tool):
        def asked():
            listed = admin.get("/v1/approvals").json()["approvals"]
            return [each["id"] for each in listed if (each["run_id"], each["tool"]) == (run, tool)]

        until(asked)
        assert admin.post(f"/v1/approvals/{asked()[0]}", json={"approve": True}).is_success

    def steps(admin, run):
        return [(each["status"], each["attempts"]) for each in admin.get(f"/v1/runs/{run}/plan").json()["steps"]]

    with ChatServer() as llm, Hook() as first, Hook() as second:
        llm.script(lambda request: SENDING if "You plan" in str(request) else "NO_ANSWER")
        settings = KEYWORDS_ONLY | {"llm_url": llm.url}
        with Server(tmp_path / "home", **{f"CITEWELL_{name.upper()}": it for name, it in settings.items()}) as server:
            admin = server.admin
            admin.add("vault.md", FACT, readers="everyone")
            for name, hook in {"first": first, "second": second}.items():
                admin.put(f"/v1/destinations/{name}", json={"address": hook.address, "audience": "everyone"})
            sending, steered = (
                admin.post("/v1/runs", json={"kind": "task", "question": "Send when the vault opens."}).json()["id"]
                for _ in range(2)
            )
            approve(admin, sending, "plan"), approve(admin, steered, "plan")
            first.released.clear()
            approve(admin, sending, "send_report")
            until(lambda: first.received and steps(admin, steered)[1] == ("done", 1))
            order = {"action": "change", "parameters": {"to": "second"}}
            assert admin.post(f"/v1/runs/{steered}/orders", json=order).status_code == 202
            server.process.kill()
            server.process.wait()
        first.released.set()
        # In this process, since another would spend most of the test's time on its imports.
        with served(tmp_path / "home", **settings) as server:
            server.services.runs.resume()
            admin = server.admin
            approve(admin, steered, "plan"), approve(admin, steered, "send_report")
            outcomes = [admin.ended(run)["result"]["actions"] for run in (sending, steered)]
            assert [[action["status"] for action in actions] for actions in outcomes] == [["unknown"], ["done"]]
            assert steps(admin, steered) == [("done", 1)] * 3 and steps(admin, sending)[:2] == [("done", 1)] * 2
        assert len(first.received) == len(second.received) == 1
