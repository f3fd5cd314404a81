import shutil
from datetime import date, timedelta

import pytest

from citewell import Citewell, InvalidInput, NotFound, UnreadableFile
from tests.support import long_text, pdf, texts

OLD, NEW = "Refunds are paid within 14 days.", "Refunds are paid within 30 days."


def test_a_second_upload_replaces_the_first_and_all_of_it_outlives_a_restart(tmp_path, write):
    with Citewell(tmp_path / "home") as kb:
        first = kb.add(write("old.md", OLD), key="refunds")
        second = kb.add(write("new.txt", NEW), key="refunds")
        assert (second.document_id, second.version) == (first.document_id, 2)
        before = kb.search("refund")
        assert texts(before) == NEW
    with Citewell(tmp_path / "home") as kb:
        assert kb.search("refund").hits == before.hits
        assert texts(kb.search("refund", as_of=date.today() - timedelta(1))) == OLD
        assert [block.text for block in kb.blocks(first.document_id, 1)] == [OLD]
        assert kb.run(second.run_id).status == "succeeded"


@pytest.mark.parametrize("harm", ["removed", "damaged"])
def test_a_lost_index_is_made_again_from_the_catalog(tmp_path, write, harm):
    with Citewell(tmp_path / "home", rerank_model="none") as kb:
        kb.add(write("refunds.md", OLD))
    if harm == "removed":
        shutil.rmtree(tmp_path / "home" / "index")
    for path in (tmp_path / "home" / "index").rglob("*.json"):
        path.write_text("{")
    with Citewell(tmp_path / "home", rerank_model="none") as kb:
        assert texts(kb.search("getting my money back")) == OLD


def test_dates_choose_the_version_and_can_be_corrected_or_withdrawn(kb, write):
    new = kb.add(write("new.md", NEW), key="refunds", effective_from=date(2026, 3, 1), effective_to="2026-09-01")
    kb.add(write("old.md", OLD), key="refunds", effective_from="2024-01-01")

    def on(*days):
        return [texts(kb.search("refund", as_of=day)) for day in days]

    assert on("2023-12-31", "2026-02-28", "2026-03-01", "2026-09-01") == ["", OLD, NEW, ""]
    kb.set_dates(new.document_id, 1, effective_from="2026-06-01", effective_to=None)
    assert on("2026-03-01", "2026-09-01") == [OLD, NEW]
    assert kb.withdraw(new.document_id, 1).status == "withdrawn"
    assert on("2026-09-01") == [OLD]
    with pytest.raises(NotFound):
        kb.blocks(new.document_id, 1)
    with pytest.raises(InvalidInput, match="not after"):
        kb.set_dates(new.document_id, 2, effective_from="2026-06-01", effective_to="2026-06-01")
    assert kb.add(write("new.md", NEW), key="refunds").version == 3


def test_the_same_bytes_give_the_same_version_and_run_and_apply_only_the_given_fields(kb, write):
    first = kb.add(write("refunds.md", OLD), readers=["group:support"], authority=3)
    assert kb.add(write("refunds.md", OLD), effective_from="2020-01-01") == first
    kb.add(write("refunds.md", NEW))
    document = kb.document(first.document_id)
    assert (document.readers, document.authority) == (["group:support"], 3)
    assert [version.effective_from for version in document.versions] == [date(2020, 1, 1), date.today()]


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("new.md", b"", "empty_file"),
        ("new.md", b" \n\n ", "empty_file"),
        ("new.pdf", b"%PDF-1.7 and nothing more", "damaged_file"),
        ("new.pdf", pdf(NEW, password="sesame"), "locked_file"),
        ("new.docx", b"PK\x03\x04 cut short", "damaged_file"),
        ("new.exe", b"MZ\x00\x01", "unsupported_file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_the_version_before_it_stays_in_force(kb, write, name, content, code):
    kb.add(write("old.md", OLD), key="refunds")
    with pytest.raises(UnreadableFile, match=name) as raised:
        kb.add(write(name, content), key="refunds")
    assert raised.value.code == code and raised.value.hint
    assert texts(kb.search("refund")) == OLD


def test_a_password_retries_a_locked_file_and_is_not_kept(kb, write, tmp_path):
    locked = write("refunds.pdf", pdf(NEW, password="open-sesame"))
    for wrong in (None, "guess"):
        with pytest.raises(UnreadableFile, match="password"):
            kb.add(locked, password=wrong)
    assert kb.add(locked, password="open-sesame").version == 1
    assert texts(kb.search("refund")) == NEW
    assert not any(b"open-sesame" in path.read_bytes() for path in (tmp_path / "home").glob("catalog*"))


def test_the_format_comes_from_the_bytes_and_never_from_the_key(kb, write):
    kb.add(write("scan.txt", pdf(OLD)), key="refunds.md")
    assert kb.search("refund").hits[0].source.page == 1


def test_unchanged_text_is_not_embedded_again(kb, write, monkeypatch):
    kb.add(write("pumps.md", long_text(40)))
    embedder, embedded = kb._services.models.embedder(), []
    passages = embedder.passages
    monkeypatch.setattr(embedder, "passages", lambda given: embedded.extend(given) or passages(given))
    kb.add(write("pumps.md", long_text(40).replace("every 10 weeks", "every fortnight")))
    assert len(embedded) == 1 and "fortnight" in embedded[0]


def test_correcting_one_date_keeps_the_other(kb, write):
    upload = kb.add(write("old.md", OLD), effective_from="2020-01-01", effective_to="2021-01-01")
    assert kb.set_dates(upload.document_id, 1, effective_from="2020-02-01").effective_to == date(2021, 1, 1)
    cleared = kb.set_dates(upload.document_id, 1, effective_to=None)
    assert (cleared.effective_from, cleared.effective_to) == (date(2020, 2, 1), None)
