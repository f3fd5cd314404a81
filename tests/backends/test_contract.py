"""The same behaviour on every set of back ends. The index by itself is in tests/store/test_index.py."""

import os
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import date

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from citewell import NotFound
from citewell.store.queries.base import now
from citewell.store.schema import metadata
from citewell.store.schema.installation import audit
from tests.ingest.test_next_years_file import policy
from tests.receivers import Mailbox
from tests.services import Redis
from tests.serving import served
from tests.support import Company, note, pdf, problem, sales_csv, texts, until

pytestmark = pytest.mark.filterwarnings("ignore:.*[Ll]ocal (Qdrant|mode)")


@pytest.fixture(scope="module")
def mail():
    with Mailbox() as running:
        yield running


@pytest.fixture(scope="module", params=["one machine", "postgresql, pgvector, redis, a folder", "qdrant, objects"])
def site(request, tmp_path_factory, model, mail):
    folder, settings = (
        tmp_path_factory.mktemp("contract"),
        {"llm_url": model.url, "llm_model": "big", "smtp_url": mail.url},
    )
    with ExitStack() as held:
        if "postgresql" in request.param:
            settings["database_url"] = request.getfixturevalue("database_server").new_database()
            settings |= {"redis_url": held.enter_context(Redis()).url, "files_url": str(folder / "shared")}
        if "qdrant" in request.param:
            settings["files_url"] = os.environ.get("TEST_FILES_URL", "memory://originals") + f"/{secrets.token_hex(4)}"
            settings["index_url"] = os.environ.get("TEST_QDRANT_URL", "http://local-mode.invalid")
            settings["index_api_key"] = os.environ.get("TEST_QDRANT_KEY")
            if "TEST_QDRANT_URL" not in os.environ:
                held.enter_context(pytest.MonkeyPatch.context()).setattr("citewell.app.stores.shared_index", _local)
        yield held.enter_context(served(folder / "home", reader_model="none", check_model="none", **settings))


def _local(url, name, *_):
    from qdrant_client import QdrantClient

    from citewell.store.index.qdrant import QdrantIndex

    class OneAtATime:
        """Local mode, unlike a server, is not for several threads."""

        def __getattr__(self, method):
            def call(*arguments, **options):
                with lock:
                    return getattr(index, method)(*arguments, **options)

            return call

    index, lock = QdrantIndex(QdrantClient(":memory:"), name), threading.Lock()
    return OneAtATime()


@pytest.fixture
def firm(site, tmp_path):
    return Company(site.kb, tmp_path)


def test_the_migrations_make_the_schema(site):
    with site.services.stores.catalog.reading() as connection:
        ours = {"include_name": lambda name, kind, _: kind != "table" or not name.startswith("procrastinate")}
        assert compare_metadata(MigrationContext.configure(connection, opts=ours), metadata) == []


def test_a_typo_is_corrected_only_from_what_the_asker_may_read(firm, site):
    firm.add("plan.md", "The redundancy plan is called Zephyrion.", readers=["group:hr"])
    typed = "redundancey zephyrino"
    assert site.kb.search(typed, principal=firm.member("ana", "hr")).corrected == "redundancy zephyrion"
    assert site.kb.search(typed, principal=firm.member("bo")).corrected is None


def test_versions_readers_and_deletion_hold_in_both_searches(firm, site):
    ana = firm.member("ana", "hr")
    old = firm.add("leave.md", "Staff get 20 days of holiday.", readers=["group:hr"], effective_from="2024-01-01")
    firm.add("leave.md", "Staff get 25 days of holiday.", effective_from="2026-01-01")
    for query in ("holiday", "vacation allowance"):
        assert texts(site.kb.search(query, principal=ana)) == "Staff get 25 days of holiday."
        assert "20 days" in texts(site.kb.search(query, as_of=date(2025, 6, 1), principal=ana))
        assert texts(site.kb.search(query, principal=firm.member("bo"))) == ""
    firm.share(old.document_id, ["user:bo"])
    assert [bool(site.kb.search("holiday", principal=each).hits) for each in (ana, firm.member("bo"))] == [False, True]
    firm.withdraw(old.document_id, 2)
    assert "20 days" in texts(firm.search("holiday"))
    [stored, _] = [version.sha256 for version in firm.document(old.document_id).versions]
    firm.delete(old.document_id)
    assert not firm.search("holiday").hits and not site.services.stores.files.has(stored)
    site.kb.compact()
    assert {entry.decision for entry in firm.audit(action="erasure")} == {"verified"}


def test_an_original_its_pages_and_its_lists_come_back(site):
    boss, content = site.new_tenant(), pdf("Refunds take 30 days.")
    version = f"/v1/documents/{boss.add('Über uns.pdf', content)['document_id']}/versions/1"
    assert boss.get(f"{version}/file").content == content
    assert boss.get(f"{version}/pages/1.png").content.startswith(b"\x89PNG")
    assert "Refunds take 30 days." in boss.get(f"{version}/view", params={"page": 1}).text
    assert len(boss.get("/v1/documents", params={"search": "über", "sort": "newest"}).json()["documents"]) == 1
    assert [run["title"] for run in boss.get("/v1/runs").json()["runs"]] == ["Über uns.pdf"]


def test_a_conversation_is_written_cached_traced_and_deleted(firm, model):
    firm.add("vault.md", "The vault code is tangerine.")
    model.requests.clear()
    model.script("The vault code is tangerine [1].")
    first, again = firm.ask("What is the vault code?"), firm.ask("What is the vault code?")
    assert first.text == again.text == "The vault code is tangerine. [1]" and len(model.requests) == 1
    assert note(firm.trace(again.trace_id), "cache") == "hit"
    assert "tangerine" in firm.trace(first.trace_id).drafts.calls[0].draft
    assert [each.id for each in firm.conversations()] == [again.conversation_id, first.conversation_id]
    firm.delete_conversation(first.conversation_id)
    with pytest.raises(NotFound):
        firm.trace(first.trace_id)


def test_a_sheet_is_queried_reported_and_sent(firm, site, mail):
    firm.add("sales.csv", sales_csv(4))
    assert firm.sql("SELECT sum(amount) FROM sales").rows == [[10]]
    template = {"title": "Sales", "sections": [{"heading": "All", "sql": "SELECT region, amount FROM sales"}]}
    firm.set_destination("finance", "finance@example.com", "everyone")
    report, before = firm.report(template=template), len(mail.received)
    run = firm.send(report.id, "finance", format="md")
    assert run.result["status"] == "done"
    assert len(mail.received) == before + 1 and [each.state for each in firm.operations()] == ["done"]
    dated, [sheet] = firm.report(template=template, as_of="2030-01-01"), firm.documents()
    assert firm.reports() == [dated, report] and firm.dependents(sheet.id).reports == 2
    firm.delete(sheet.id)
    assert [each.id for each in firm.unavailable_reports()] == [dated.id, report.id]
    assert firm.remake(dated.id, destination="finance").as_of == date(2030, 1, 1)
    site.services.reports.store.expire()
    assert [each.id for each in firm.unavailable_reports()] == [report.id]


def test_odd_text_and_numbers_get_a_plain_reply(site):
    boss = site.new_tenant()
    document_id = boss.add("notes.md", "Lunch is at noon.")["document_id"]
    assert boss.post("/v1/answers", json={"question": "When is\0 lunch \\u0000?", "mode": "quote"}).is_success
    for path in ("runs", "unanswered", "conversations", "feedback", "flags", "audit?search=%00", "users?search=%00"):
        assert boss.get(f"/v1/{path}").is_success, path
    problem(boss.get("/v1/runs/a%00b"), 404, "not_found")
    assert boss.get(f"/v1/documents/{document_id}/versions/{2**40}/file").status_code in (404, 422)
    korean = "".join(chr(0xAC00 + secrets.randbelow(11_000)) for _ in range(1_000))
    assert boss.send_file("notes.md", "Tea is at four.", key=korean).status_code in (202, 413)


def test_writers_side_by_side_lose_nothing(site):
    boss = site.new_tenant()

    def work(number):
        site.admin.post("/v1/runs", json={"question": "Why?", "mode": "quote"}, headers=once).raise_for_status()
        boss.post("/v1/search", json={"query": "lunch"}).raise_for_status()
        boss.get("/v1/audit/export").raise_for_status()
        return boss.send_file("menu.md", f"Lunch {number} is soup.").json()["version"]

    once = {"Idempotency-Key": "the same", "Citewell-Tenant": boss.tenant}
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(work, range(6))) == [1, 2, 3, 4, 5, 6]
    used = boss.get("/v1/usage").json()["total"]
    assert (used["questions"], used["searches"], used["uploads"]) == (1, 6, 6)
    assert boss.get("/v1/audit/verify").json()["intact"]
    until(lambda: not boss.get("/v1/runs", params={"status": ["queued", "running"]}).json()["runs"])
    assert len(boss.hits("lunch")) == 1


def test_requests_are_counted_to_the_limit(site):
    boss = site.new_tenant()
    ana = boss.new_user("ana")
    boss.put("/v1/users/ana/limits", json={"requests_per_minute": 3}).raise_for_status()
    assert [ana.get("/v1/session").status_code for _ in range(5)] == [200, 200, 200, 429, 429]
    assert boss.get("/v1/session").is_success


def test_the_audit_log_refuses_changes_until_retention_trims_it(site):
    boss = site.new_tenant()
    theirs = audit.c.tenant == boss.tenant
    for change in (audit.update().where(theirs).values(actor="nobody"), audit.delete().where(theirs)):
        with (
            pytest.raises(sa.exc.DBAPIError, match="append-only"),
            site.services.stores.catalog.writing() as connection,
        ):
            connection.execute(change)
    [first] = boss.get("/v1/audit").json()["entries"]
    moment = now()
    boss.new_user("ana")
    with site.services.stores.catalog.write() as tx:
        tx.audit.trim(boss.tenant, moment)
    assert [entry["subject"] for entry in boss.get("/v1/audit").json()["entries"]] == [str(first["id"]), "ana"]
    checked = boss.get("/v1/audit/verify").json()
    assert checked["intact"] and "were removed" in checked["trimmed"]
    assert not boss.get("/v1/audit/verify", params={"head": first["hash"]}).json()["intact"]


def test_an_erased_user_leaves_nothing_to_their_namesake(site, model):
    boss = site.new_tenant()
    ana = boss.new_user("ana")
    boss.put("/v1/collections/team", json={"writers": ["user:Ana"]})
    boss.add("plan.md", "The plan is to grow.", readers=["user:ana"])
    ana.add("diary.md", "My plan is a holiday.")
    kept = ana.add("minutes.md", "The plan was agreed.", collection="team")
    run = ana.ended(ana.post("/v1/runs", json={"question": "What is the plan?", "mode": "quote"}).json()["id"])
    boss.post("/v1/cases", json={"run_id": run["id"]}).raise_for_status()
    ana.delete(f"/v1/conversations/{run['conversation_id']}").raise_for_status()
    ana.post("/v1/answers", json={"question": "What was agreed?", "mode": "quote"}).raise_for_status()
    erased = boss.delete("/v1/users/ANA").json()
    assert (erased["documents_deleted"], erased["documents_kept"]) == (1, 2)
    [outcome] = until(
        lambda: boss.get("/v1/audit", params={"action": "erasure", "search": erased["id"]}).json()["entries"]
    )
    assert (outcome["decision"], outcome["why"]) == ("verified", "")
    problem(ana.get("/v1/session"), 401, "invalid_key")
    assert boss.get(f"/v1/documents/{kept['document_id']}").json()["owner"] == "admin"
    assert boss.get(f"/v1/runs/{kept['run_id']}").is_success and boss.get("/v1/cases").json()["cases"] == []
    assert boss.get("/v1/usage").json()["total"]["questions"] == 2
    namesake = boss.new_user("ana")
    for path in ("documents", "conversations", "runs", "collections"):
        assert namesake.get(f"/v1/{path}").json()[path] == []


def test_private_files_stay_private_and_shared_ones_pass_to_the_heir(site):
    boss = site.new_tenant()
    ana, bo = boss.new_user("ana"), boss.new_user("bo", groups=["hr"])
    ana.add("pay.md", "Pay is due in May.", key="hr/pay.md", readers="group:hr")
    assert ana.add("PAY.md", "Pay is due in June.", default_readers="everyone")["readers_limited"]
    attached = ana.add("offer.md", "Pay is better elsewhere.", key="attached/1234567890/offer.md")["document_id"]
    assert boss.found("pay") == "" and "elsewhere" in boss.found("pay", collection="personal:ana")
    asked = ana.post("/v1/answers", json={"question": "How is pay?", "mode": "quote", "documents": [attached]}).json()
    ana.delete(f"/v1/conversations/{asked['conversation_id']}").raise_for_status()
    problem(ana.get(f"/v1/documents/{attached}"), 404, "not_found")
    run = ana.ended(ana.post("/v1/runs", json={"question": "When is pay due?", "mode": "quote"}).json()["id"])
    ana.post("/v1/handoffs", json={"run_id": run["id"], "to": "group:hr"}).raise_for_status()
    lesson = ana.post("/v1/lessons", json={"run_id": run["id"], "text": "Pay comes yearly."}).json()
    boss.post(f"/v1/lessons/{lesson['id']}", json={"verdict": "approve"}).raise_for_status()
    assert len(boss.get("/v1/users/ana/erasure").json()["stays"]["documents"]) == 2
    boss.delete("/v1/users/ana", params={"heir": "bo"}).raise_for_status()
    assert len(bo.hits("pay", collection="personal:bo")) == 2
    assert [len(bo.get(f"/v1/{kept}").json()[kept]) for kept in ("lessons", "handoffs")] == [1, 1]


def test_an_index_that_lost_points_is_found_out_and_mended(firm, site):
    added = firm.add("gate.md", "The gate closes at six.")
    site.services.stores.index.remove(added.document_id)
    faults = [each["check"] for each in site.admin.post("/v1/doctor").json()["findings"] if each["level"] == "fault"]
    assert faults == ["index"] and not firm.search("gate").hits
    site.kb.compact()
    assert texts(firm.search("gate")) == "The gate closes at six."


def test_a_turn_is_replaced_and_found_and_instructions_and_profiles_are_kept(firm, site):
    firm.add("office.md", "The vault code is tangerine.\n\nThe café opens at 8 am.")
    chat = firm.ask("Who won the cup?", mode="quote").conversation_id
    firm.ask("What is the vault code?", conversation_id=chat, mode="quote")
    firm.ask("When does the café open?", replaces=firm.messages(chat)[0].run_id, mode="quote")
    assert [each.text[:4] for each in firm.messages(chat, replaced=True)[::2]] == ["Who ", "When", "What"]
    assert [each.match.excerpt for each in firm.conversations(search="TANGERINE")] == ["The vault code is tangerine."]
    site.services.access.accounts.add_user(firm.admin, firm.admin.name)
    firm.set_instructions("Be brief.", "shared")
    firm.set_user_profile({"이름": "하나"})
    assert (firm.instructions("shared"), firm.user_profile()) == ("Be brief.", {"이름": "하나"})


def test_documents_are_recognised_merged_and_changed_in_bulk(firm):
    hr, ana = firm.member("hana", "hr"), firm.member("ana")
    old, new = firm.add("2020.md", policy(2020, 120), readers=["group:hr"]), firm.add("2021.md", policy(2021, 140))
    assert new.readers_limited and firm.version_hints(new.document_id).likely_version_of.key == "2020.md"
    read = firm.ask("How much may a hotel cost?", documents=[new.document_id], mode="quote", principal=hr)
    firm.merge(new.document_id, old.document_id)
    assert "140" in texts(firm.search("hotel", documents=[old.document_id], principal=hr))
    assert not firm.messages(read.conversation_id, principal=hr)[-1].withheld
    firm.change_document(old.document_id, key="hr/travel.md")
    ids = [old.document_id, firm.add("canteen.md", "The canteen opens at noon.", readers=[]).document_id]
    assert firm.change_documents(ids, add_readers=["user:ana"], collection="rules").changed == 2
    firm.rename_collection("rules", "policies")
    assert "140" in texts(firm.search("hotel", collection="policies", principal=ana))
    assert (
        len(firm.documents(folder="hr", reader="ana", owner="BOSS", in_force=True, search="2021", principal=ana)) == 1
    )
    assert firm.dependents(old.document_id, 2).answers == 1 and firm.delete_documents(ids).changed == 2
    assert firm.search("hotel").hits == []


def test_a_schedule_goes_on_reading_a_collection_that_is_renamed(firm):
    firm.set_collection("sales")
    firm.set_destination("team", "team@example.com", "everyone")
    firm.save_template("refunds", {"title": "Refunds", "sections": [{"heading": "Days", "question": "How many days?"}]})
    added = firm.add_schedule("refunds", "team", "0 8 * * 1", collection="sales")
    firm.rename_collection("sales", "shop")
    assert firm.schedule(added.id).collection == ["shop"]
