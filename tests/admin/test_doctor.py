import json
import sqlite3
from contextlib import closing
from dataclasses import replace

from citewell import Citewell
from citewell.store.placements import placements
from tests.chat_server import ChatServer
from tests.receivers import Mailbox
from tests.serving import doctor
from tests.support import citewell, problem, stored_folder


def amiss(kb):
    return {each.check: f"{each.message} {each.fix}" for each in doctor(kb) if each.level != "ok"}


def test_each_fault_is_named_with_a_fix_that_works(tmp_path, write):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE customer (name TEXT)")
    with ChatServer() as model, Mailbox() as mail:
        kb = Citewell(tmp_path / "home", llm_url=model.url, llm_model="big", smtp_url=mail.url, llm_deadline=2)
        model.script("Hello.")
        gone, widened, _ = (
            kb.add(write(f"{name}.md", name), readers=[]).document_id for name in ("gone", "wide", "ok")
        )
        kb.add_database("shop", tmp_path / "shop.db")
        checked = {each.check for each in doctor(kb)}
        assert (
            checked >= {"chat_model", "mail", "database"}
            and amiss(kb).keys() <= {"data_folder"}
            and mail.received == []
        )
    with kb:
        services = kb._services
        with services.stores.catalog.read() as tx:
            services.stores.index.place(replace(placements(tx, widened)[0], readers=frozenset(["everyone"])))
        services.stores.index.remove(gone)
        services.stores.files.path(kb.document(gone).versions[0].sha256).write_text("Altered.")
        (tmp_path / "shop.db").unlink()
        found = amiss(kb)
        assert found.keys() - {"data_folder"} == {"chat_model", "mail", "database", "files", "index"}
        assert "gone.md, wide.md. Run `citewell compact`" in found["index"] and ": gone.md. " in found["files"]
        assert "CITEWELL_SMTP_URL" in found["mail"] and found["database"].startswith("shop: ")
        kb.compact()
        assert "index" not in amiss(kb)
    with Citewell(tmp_path / "home", embedding_model="none", model_cache=tmp_path / "empty") as kb:
        found = amiss(kb)
        assert (
            ": 3. Run `citewell reindex`" in found["builds"] and "RERANK_MODEL. Run `citewell models" in found["models"]
        )


def test_the_command_names_a_misspelt_or_wrong_setting_and_a_damaged_catalog(tmp_path):
    def doctor(**variables):
        done = citewell(home, "doctor", "--json", **variables)
        found = json.loads(done.stdout)["findings"]
        return done.returncode, {
            each["check"]: each["message"] + each["fix"] for each in found if each["level"] != "ok"
        }

    home = tmp_path / "typo"
    assert "holds no data" in doctor()[1]["data_folder"] and not home.exists()
    home = stored_folder("0004", tmp_path / "home")
    status, found = doctor(CITEWELL_LLM_MODLE="big", CITEWELL_EMBEDDING_MODEL="none")
    assert status == 0 and "Did you mean CITEWELL_LLM_MODEL?" in found["settings"]
    status, found = doctor(CITEWELL_PROFILE="fastest")
    assert status == 1 and "CITEWELL_PROFILE" in found["settings"]
    with closing(sqlite3.connect(home / "catalog.db")) as database, database:
        database.execute("DELETE FROM versions")
    status, found = doctor()
    assert status == 1 and "Restore a backup" in found["catalog"]


def test_pulled_models_are_found_under_another_path_with_no_network(tmp_path):
    pulled = json.loads(citewell(tmp_path / "home", "models", "pull", "--json").stdout)
    assert len(pulled["models"]) == 7
    (tmp_path / "copy").symlink_to(pulled["model_cache"])
    offline = {"CITEWELL_MODEL_CACHE": str(tmp_path / "copy"), "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "none")}
    assert (
        json.loads(citewell(tmp_path / "home", "models", "pull", "--json", **offline).stdout)["models"]
        == pulled["models"]
    )


def test_only_the_admin_key_may_examine_the_server(company):
    problem(company.post("/v1/doctor"), 403, "forbidden")
