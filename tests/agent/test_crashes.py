"""`kill -9` before, during and after a send. Each start of the server takes up where the last was killed."""

import threading

import pytest

from citewell import Citewell
from citewell.answer.request import answer_input
from citewell.runs.budgets import BudgetMeter
from citewell.runs.step import Interrupted, Step
from tests.chat_server import Call, ChatServer, Say
from tests.receivers import Hook, Mailbox
from tests.support import Server, sending, until

FACT = "The vault opens at 9 am."
PREVIEW = Call("preview_report", {"title": "Vault", "text": f"{FACT} [1]"})


def test_a_send_that_is_killed_at_any_moment_is_delivered_once_or_unknown_and_its_budget_carries_on(tmp_path):
    never, killed = threading.Event(), threading.Event()

    def reply(request):
        """By how far the run has come, since several are under way."""
        said, rounds = str(request["messages"][1]), sum(message["role"] == "tool" for message in request["messages"])
        if rounds < 2:
            return [PREVIEW, sending("hook" if "hook" in said else "mail")][rounds]
        return "NO_ANSWER" if killed.is_set() else Say("It is done and more.", gate=(3, never))

    with ChatServer() as model, Mailbox() as mail, Hook() as hook:
        model.script(reply)
        settings = {"CITEWELL_LLM_URL": model.url, "CITEWELL_SMTP_URL": mail.url, "CITEWELL_EMBEDDING_MODEL": "none"}
        settings |= {"CITEWELL_CHECK_MODEL": "none", "CITEWELL_READER_MODEL": "none"}
        with Server(tmp_path / "home", **settings) as server:
            admin = server.admin
            admin.add("vault.md", FACT, readers="everyone")
            for name, receiver in {"mail": mail, "hook": hook}.items():
                admin.put(f"/v1/destinations/{name}", json={"address": receiver.address, "audience": "everyone"})
            runs = {
                (moment, way): admin.post(
                    "/v1/runs", json={"kind": "agent", "question": f"Send {way} when the vault opens."}
                ).json()["id"]
                for moment in ("before", "during", "after")
                for way in ("mail", "hook")
            }
            until(lambda: len(admin.get("/v1/approvals").json()["approvals"]) == len(runs))
            approvals = {each["run_id"]: each["id"] for each in admin.get("/v1/approvals").json()["approvals"]}

            def approve(caller, moment):
                for way in ("mail", "hook"):
                    assert caller.post(
                        f"/v1/approvals/{approvals[runs[moment, way]]}", json={"approve": True}
                    ).is_success

            approve(admin, "after")
            until(lambda: len(admin.get("/v1/operations", params={"state": "done"}).json()["operations"]) == 2)
            until(lambda: len(model.requests) == 2 * len(runs) + 2)
            mail.released.clear(), hook.released.clear()
            approve(admin, "during")
            until(lambda: len(mail.received) == len(hook.received) == 2)
            spent = {run: admin.get(f"/v1/runs/{run}").json()["spent"] for run in runs.values()}
            server.process.kill()
            server.process.wait()
        killed.set(), mail.released.set(), hook.released.set()
        with Server(tmp_path / "home", **settings) as server:
            approve(server.admin, "before")
            ended = {key: server.admin.ended(run) for key, run in runs.items()}
        outcomes = {key: [action["status"] for action in run["result"]["actions"]] for key, run in ended.items()}
        assert outcomes == {key: ["unknown" if key[0] == "during" else "done"] for key in runs}
        assert len({message["Message-ID"] for message in mail.received}) == len(mail.received) == 3
        assert len({headers["webhook-id"] for headers, _ in hook.received}) == len(hook.received) == 3
        for run in ended.values():
            assert run["spent"]["steps"] == spent[run["id"]]["steps"] + 1 and run["spent"]["tool_calls"] == 2


def test_a_stale_worker_can_spend_and_write_nothing(tmp_path, llm):
    llm.script(Call("search", {"query": "vault"}))
    with Citewell(tmp_path, llm_url=llm.url, embedding_model="none") as kb:
        services, admin = (
            kb._services,
            kb._services.access.accounts.authenticate(kb._services.access.accounts.local_token),
        )
        run_id = services.runs.create(admin, "agent", answer_input("When does the vault open?", None, None, None))
        stale = Step(
            services.stores.catalog,
            services.backend.engine.advance(run_id),
            services.access.accounts,
            threading.Event(),
            services.runs.wakeups,
            False,
        )
        services.backend.engine.advance(run_id)
        before = kb.run(run_id)
        with pytest.raises(Interrupted), BudgetMeter(services.stores.catalog, stale).reserve({"steps": 1}, 1):
            pass
        with pytest.raises(Interrupted):
            services.backend.engine.workflows["agent"].advance(stale)
        assert kb.run(run_id) == before and len(llm.requests) == 1
