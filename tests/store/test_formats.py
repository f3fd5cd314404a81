"""A data folder of each released format has to open whole. `formats/` holds one each, without the index."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from citewell import Citewell, NotFound, Principal


@pytest.fixture
def first_format(tmp_path):
    home = shutil.copytree(Path(__file__).with_name("formats") / "0001", tmp_path / "home")
    with closing(sqlite3.connect(home / "catalog.db")) as database:
        database.executescript((home / "catalog.sql").read_text(encoding="utf-8"))
    with Citewell(home, embedding_model="none") as kb:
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
