import json
import re
import socket
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from tests.serving import KEYWORDS_ONLY
from tests.support import EXAMPLES, Caller, Server, citewell, environment, files_holding, pdf, until

RULE, QUESTION = "Refunds are paid within 14 days.", "How soon are refunds paid?"


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


def test_help_imports_nothing_heavy():
    heavy = "{'numpy', 'pydantic', 'sqlalchemy', 'fastapi', 'pymupdf', 'torch'}"
    program = f"import sys, citewell.cli.main; print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


def test_a_quoted_answer_imports_no_chat_client_no_migrations_and_no_other_areas_routes(home, write):
    citewell(home, "add", write("refunds.md", RULE))
    done = citewell(home, "ask", QUESTION, PYTHONVERBOSE="1")
    imported = set(re.findall(r"^import '(.*?)'", done.stderr, re.MULTILINE))
    assert RULE in done.stdout
    assert "citewell.api.routes.questions" in imported
    assert not imported & {"pydantic_ai", "alembic", "wordfreq", "citewell.api.routes.documents"}


def test_asking_and_adding_through_a_server_do_not_import_the_catalog():
    program = "import sys, citewell.cli.private_folder; print({'numpy', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


def test_the_first_start_answers_and_shows_the_admin_key_once(home):
    question = "How many days of annual leave do employees get?"
    with Server(home, EXAMPLES, "--ask", question, CITEWELL_ADMIN_KEY="") as first:
        assert "25 days" in first.printed[0]["text"] and first.url.startswith("http://127.0.0.1:")
        assert until(lambda: first.admin.get("/readyz").status_code == 200)
        documents = first.admin.get("/v1/documents").json()
    assert first.process.returncode == 0 and files_holding(home, first.shown_key.encode()) == []
    with Server(home, EXAMPLES, CITEWELL_ADMIN_KEY="") as second:
        admin = Caller(second.url, first.shown_key)
        assert second.shown_key is None and admin.get("/v1/documents").json() == documents
        replaced = Caller(second.url, citewell(home, "users", "key", "admin").stdout.strip())
        assert [caller.get("/v1/documents").status_code for caller in (admin, replaced)] == [401, 200]


def test_commands_go_through_a_running_server_and_work_again_once_it_is_killed(home, write, monkeypatch):
    monkeypatch.setenv("CITEWELL_EMBEDDING_MODEL", "none"), monkeypatch.setenv("CITEWELL_READER_MODEL", "none")
    with Server(home) as server:
        assert stat.S_IMODE((home / "server.json").stat().st_mode) == 0o600
        added = citewell(home, "add", write("refunds.pdf", pdf(RULE)), "--reader", "group:support")
        assert added.stdout == "refunds.pdf: version 1 is ready\n" and server.admin.found("refund") == RULE
        server.admin.new_user("ana")
        assert json.loads(citewell(home, "ask", QUESTION, "--as", "ana", "--json").stdout)["status"] == "abstained"
        citewell(home, "share", "refunds.pdf", "user:ana")
        server.process.kill()
    assert (
        citewell(home, "ask", QUESTION, "--as", "ana").stdout == f"{RULE} [1]\n\n[1] refunds.pdf, version 1, page 1\n"
    )


def test_ask_docs_sees_only_those_files_keeps_them_apart_and_parses_them_once(home, write, monkeypatch):
    monkeypatch.setenv("CITEWELL_EMBEDDING_MODEL", "none"), monkeypatch.setenv("CITEWELL_READER_MODEL", "none")
    citewell(home, "add", write("shared.md", "Refunds are paid within 99 days."))
    files = [write("refunds.md", RULE), write("other.md", "Shipping is free.")]

    def ask(*paths):
        answer = json.loads(citewell(home, "ask", QUESTION, "--docs", *paths, "--json").stdout)
        with closing(sqlite3.connect(home / "asked" / "catalog.db")) as catalog:
            return answer["text"], catalog.execute("SELECT count(*) FROM runs WHERE kind = 'ingest'").fetchone()[0]

    assert ask(*files) == ask(*reversed(files)) == (f"{RULE} [1]", 2)
    assert ask(write("refunds.md", "Refunds are paid within 5 days.")) == ("Refunds are paid within 5 days. [1]", 3)
    assert [
        hit["source"]["key"] for hit in json.loads(citewell(home, "search", "refund", "--json").stdout)["hits"]
    ] == ["shared.md"]


def test_cached_models_need_no_network_and_no_torch(home, write, tmp_path):
    program = f"""
import socket, sys
socket.socket.connect = socket.getaddrinfo = None
from citewell import Citewell
with Citewell() as kb:
    kb.add({str(write("refunds.md", RULE))!r})
    print(kb.ask({QUESTION!r}).text, kb.search("refund").degraded, "torch" in sys.modules)
"""
    citewell(home, "search", "anything")
    variables = environment(home, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path / "no-hub-cache"))
    done = subprocess.run([sys.executable, write("program.py", program)], env=variables, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{RULE} [1] [] False\n", "")


def test_a_folder_with_a_bad_file_is_added_and_ends_in_failure(home, write):
    write("docs/empty.md", "")
    done = citewell(home, "add", write("docs/[red]refunds.md", RULE).parent)
    assert (done.returncode, done.stdout) == (1, "docs/[red]refunds.md: version 1 is ready\n")
    assert done.stderr == "error: empty.md is empty. Save or export it again.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", " "], "The question is empty."),
        (["ask", "Why?", "--as-of", "yesterday"], "as_of is not a date"),
        (["ask", "Why?", "--docs", "missing.pdf"], "There is no file missing.pdf."),
        (["parse", "missing.pdf"], "There is no file missing.pdf."),
        (["list", "--as", "nobody"], "There is no user 'nobody'."),
        (["sync", "missing"], "The source cannot be read"),
    ],
)
def test_bad_input_is_one_line_with_cause_and_fix(home, arguments, message):
    done = citewell(home, *arguments)
    assert done.returncode == 1 and done.stdout == ""
    assert done.stderr.startswith(f"error: {message}") and done.stderr.count("\n") == 1


def test_a_port_in_use_is_named(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = citewell(home, "serve", "--port", port, "--json")
    assert (done.returncode, json.loads(done.stdout)["code"]) == (1, "port_in_use") and str(port) in done.stderr


def test_parse_shows_blocks_and_draws_them(home, write, tmp_path):
    locked = write("refunds.pdf", pdf(RULE, password="sesame"))
    done = citewell(home, "parse", locked, "--json", "--password", "sesame", "--draw", tmp_path / "pages")
    assert [(block["text"], block["page"]) for block in json.loads(done.stdout)["blocks"]] == [(RULE, 1)]
    assert (tmp_path / "pages" / "refunds-0001.png").read_bytes().startswith(b"\x89PNG") and not home.exists()


def test_watching_follows_a_folder(server, write):
    folder = write("watched/a.md", "The watchword is heron.").parent
    command = [sys.executable, "-m", "citewell", "sync", folder, "--watch", "--interval", "0.2"]
    with subprocess.Popen(command, env=environment(server.home), stdout=subprocess.DEVNULL) as watcher:
        try:
            until(lambda: "heron" in server.admin.found("watchword"))
            write("watched/b.md", "The watchword is otter.")
            (folder / "a.md").unlink()
            assert until(lambda: server.admin.found("watchword") == "The watchword is otter.")
        finally:
            watcher.terminate()


def test_a_missing_glossary_or_plan_is_said_in_words(home):
    with Server(home, **{f"CITEWELL_{name.upper()}": value for name, value in KEYWORDS_ONLY.items()}):
        assert citewell(home, "glossary").stdout.startswith("You have no glossary")
        assert citewell(home, "task", QUESTION).stdout.splitlines()[0].endswith(": It has no plan.")
