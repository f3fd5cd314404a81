"""A data folder of each released format has to open whole. `formats/` holds one each, without the index."""

import json
import sqlite3
from contextlib import closing

import pytest

from citewell import Citewell, NotFound, Principal
from citewell.core.principal import ADMIN
from citewell.core.query import scope_of
from citewell.core.sources import SourceRef
from citewell.store.sqlite_catalog import SqliteCatalog
from tests.receivers import Mailbox
from tests.serving import over_http
from tests.support import stored_folder


@pytest.fixture
def first_format(tmp_path):
    with Citewell(stored_folder("0001", tmp_path / "home"), embedding_model="none") as kb:
        yield kb


def test_the_first_formats_documents_readers_and_glossary_are_whole(first_format):
    kb = first_format
    assert {(each.key, each.authority, len(each.versions)) for each in kb.documents()} == {
        ("parking", 2, 2),
        ("bonus", 0, 1),
    }
    assert [each.key for each in kb.documents(principal=Principal("ana"))] == ["parking"]
    assert "40 euros" in kb.ask("How much did a PP cost in June 2024?").text


def test_the_first_formats_conversations_go_on_and_its_unfinished_run_ends(first_format):
    kb = first_format
    unfinished, answered = kb.conversations()
    assert (unfinished.title, answered.title) == ("What is the annual bonus?", "How much does a parking permit cost?")
    assert "8%" in kb.wait(kb.messages(unfinished.id)[0].run_id).result["text"]
    answer = kb.messages(answered.id)[1].answer
    assert answer.text == "A parking permit costs 55 euros a month. [1]" and kb.trace(answer.trace_id).spans
    assert "40 euros" in kb.ask("and in 2024?", conversation_id=answered.id).text
    kb.delete_conversation(answered.id)
    with pytest.raises(NotFound):
        kb.trace(answer.trace_id)


def test_the_fourth_formats_keys_tables_and_reports_are_whole_and_its_waiting_send_goes_out(tmp_path):
    home = stored_folder("0004", tmp_path / "home")
    with Mailbox() as mail, Citewell(home, embedding_model="none", smtp_url=mail.url) as kb:
        ana = kb._services.access.accounts.authenticate("cw_ana")
        assert "8%" in kb.messages(kb.conversations(principal=ana)[0].id, principal=ana)[1].text
        assert kb.sql("SELECT sum(amount) FROM sales").rows == [[35]]
        assert "8%" in kb.download(kb.report(template="pay").id, "md").decode()
        [approval] = kb.approvals()
        assert kb.decide(approval.id, approve=True).result["status"] == "done"
        [sent] = mail.received
        assert sent["To"] == "hr@example.com" and "8%" in next(sent.iter_attachments()).get_content()


def test_the_fifth_formats_session_key_drafts_and_cases_are_whole_and_its_audit_log_is_chained(tmp_path):
    with Citewell(stored_folder("0005", tmp_path / "home"), embedding_model="none") as kb:
        services = kb._services
        ana = services.access.sessions.principal("session-of-ana")
        assert services.access.accounts.authenticate("cw_ana") == ana and services.access.keys.listed(ana, None)[
            0
        ].id.startswith("key_")
        assert [entry.subject for entry in kb.audit()] == ["all", "hr"]
        reply = kb.messages(kb.conversations(principal=ana)[0].id, principal=ana)[1]
        services.admin.retention.apply()
        assert reply.feedback.comment == "Clear." and len(services.admin.cases.listed(ADMIN)) == 1
        assert "25 days" in kb.trace(reply.answer.trace_id, principal=ana).drafts.calls[0].draft
        assert services.admin.audit.verify(ADMIN).intact and services.admin.audit.verify(ADMIN).entries == 3
        used = services.admin.usage.of(ADMIN, 36_500, "", 10)
        assert used.total.tokens == 150 and {each.name: each.storage_bytes for each in used.users}["admin"] == 48


def test_the_eighth_formats_playbook_lesson_and_handoff_are_whole_and_its_paused_task_can_be_steered(tmp_path, llm):
    settings = dict.fromkeys(("embedding_model", "reader_model", "check_model"), "none") | {"task_days": 36_500}
    with Citewell(stored_folder("0008", tmp_path / "home"), llm_url=llm.url, **settings) as kb:
        learning, seller = kb._services.agent, Principal("ana", groups=["sales"])
        assert learning.playbooks.opened(seller, "totals", None)[1]["notes.md"] == "Amounts are euros."
        assert [(each.text, each.status) for each in learning.lessons.listed(ADMIN)] == [
            ("An amount is before tax.", "live")
        ]
        [handoff] = kb.handoffs(principal=seller)
        assert handoff.may_decide and handoff.package.facts[0].text == "The total is 350."
        run_id = kb.messages(kb.conversations()[0].id)[0].run_id
        llm.script("NO_ANSWER")
        kb.steer(run_id, "change", parameters={"region": "South"})
        assert kb.steer(run_id, "resume").status == "succeeded"
        assert {each.id: each.attempts for each in kb.plan(run_id).steps} == {"all": 1, "one": 2, "last": 1}
        assert all(said in str(llm.requests[-1]) for said in ("200", "350", "Query the table.", "brief"))


def test_a_restricted_tools_output_keeps_its_readers_in_runs_and_checkpoints(tmp_path):
    path, packed = stored_folder("0008", tmp_path / "home") / "catalog.db", "tool:payroll\ngroup:hr\nuser:zoë"
    with closing(sqlite3.connect(path)) as database, database:
        run_id, stored = database.execute("SELECT id, checkpoint FROM runs WHERE checkpoint LIKE '%shelf%'").fetchone()
        checkpoint = json.loads(stored)
        checkpoint["work"]["shelf"]["sources"].append([packed, 0])
        database.execute("UPDATE runs SET checkpoint = ? WHERE id = ?", (json.dumps(checkpoint), run_id))
        database.execute("INSERT INTO run_sources (run_id, document_id, version) VALUES (?, ?, 0)", (run_id, packed))
    source = SourceRef.of_tool("payroll", ["user:Zoë", "group:hr"])
    with closing(SqliteCatalog(path)) as catalog:
        catalog.migrate()
        with catalog.read() as tx:
            assert source in tx.runs.sources(run_id)
            assert json.loads(json.dumps(source)) in tx.runs.get(run_id).checkpoint["work"]["shelf"]["sources"]
            assert tx.versions.all_readable(scope_of(Principal("bo", groups=["hr"])), [source])
            assert not tx.versions.all_readable(scope_of(Principal("cy", groups=["sales"])), [source])


def test_an_older_report_with_a_failed_section_is_incomplete(tmp_path):
    home = stored_folder("0004", tmp_path / "home")
    with closing(sqlite3.connect(home / "catalog.db")) as database, database:
        degraded = '[{"code": "section_failed", "message": "It failed."}, {"code": "quick_build", "message": ""}]'
        made = "id IN (SELECT run_id FROM reports)"
        database.execute(f"UPDATE runs SET result = json_set(result, '$.degraded', json(?)) WHERE {made}", [degraded])
        database.execute("UPDATE reports SET expires_at = '2999-01-01 00:00:00.000000'")
        [(report_id,)] = database.execute("SELECT id FROM reports")
    with Citewell(home, embedding_model="none") as kb:
        assert over_http(kb, "GET", f"reports/{report_id}")["failed_sections"] == 1
