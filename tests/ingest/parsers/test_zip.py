import io
import zipfile

import docx
import pymupdf
import pytest

from citewell.core import limits
from citewell.core.errors import TooLarge, UnreadableFile, UnsupportedFile
from citewell.ingest.formats import MANIFEST
from citewell.ingest.parsers import nested
from tests.ingest.parsers.reading import located, parse_file, texts, zipped


def packed(parts):
    return zipped(io.BytesIO(), parts).getvalue()


def pdf(text):
    with pymupdf.open() as document:
        document.new_page().insert_text((72, 100), text)
        return document.tobytes()


@pytest.fixture
def read(tmp_path):
    return lambda parts: parse_file(zipped(tmp_path / "bundle.zip", parts))


def test_each_file_stands_under_its_path_and_litter_is_left_out(read):
    parsed = read(
        {
            "word/rules.md": "# Keys\n\nThe deposit is 35 euros.",
            "stock.csv": "item,count\nBolt,4\n",
            "old/": "",
            "old/more.zip": packed({"terms.pdf": pdf("Notice is 30 days.")}),
            "__MACOSX/._stock.csv": "\0\5",
            "Thumbs.db": "x",
        }
    )
    assert [pair for pair in located(parsed) if pair[0] != pair[1]] == [
        ("old/more.zip, terms.pdf", "terms.pdf"),
        ("old/more.zip, terms.pdf, page 1", "Notice is 30 days."),
        ("stock.csv, rows 1-2", "item | count\nBolt | 4"),
        ("word/rules.md, line 1", "Keys"),
        ("word/rules.md, line 3", "The deposit is 35 euros."),
    ]
    assert parsed.blocks[-1].section == ("word/rules.md", "Keys")
    assert [table.name for table in parsed.tables] == ["stock.csv, Table"]
    assert parsed.warnings == ()


def test_files_that_cannot_be_read_are_named_and_cost_no_others(read):
    parsed = read({"a.txt": "Fine.", "b.docx": "broken", "c.exe": "MZ"})
    assert texts(parsed) == ["a.txt", "Fine."]
    skipped, damaged = (warning.message for warning in parsed.warnings)
    assert "c.exe" in skipped and "b.docx was not read" in damaged


@pytest.mark.parametrize(("name", "encoding"), [("출장비 규정.txt", "cp949"), ("Правила склада.txt", "cp866")])
def test_names_in_a_windows_code_page_are_read(tmp_path, name, encoding):
    stored = name.encode(encoding)
    (tmp_path / "a.zip").write_bytes(packed({"x" * len(stored): "Fine."}).replace(b"x" * len(stored), stored))
    assert texts(parse_file(tmp_path / "a.zip")) == [name, "Fine."]


def test_archive_with_a_manifest_is_refused_so_that_its_readers_are_not_ignored(read):
    with pytest.raises(UnsupportedFile, match="add the folder"):
        read({f"hr/{MANIFEST}": '["pay.md"]\nreaders = ["group:hr"]', "hr/pay.md": "Salaries."})


def test_other_zipped_format_is_not_taken_for_an_archive(tmp_path):
    with pytest.raises(UnsupportedFile):
        parse_file(zipped(tmp_path / "tool.jar", {"README.txt": "Build notes."}))


def test_archive_that_was_cut_short_is_refused(tmp_path):
    (tmp_path / "a.zip").write_bytes(packed({"a.txt": "Fine."})[:-30])
    with pytest.raises(UnreadableFile, match="cut short"):
        parse_file(tmp_path / "a.zip")


@pytest.mark.parametrize("excess", [0, 1])
def test_archives_are_read_right_up_to_the_limit_on_nesting(read, excess):
    parts = {"core.txt": "Innermost."}
    for _ in range(limits.MAX_FILE_NESTING - 1 + excess):
        parts = {"a.zip": packed(parts)}
    parsed = read(parts)
    assert ("Innermost." in texts(parsed)) != bool(excess)
    assert ["nested more than" in warning.message for warning in parsed.warnings] == [True] * excess


@pytest.mark.parametrize(("limit", "value"), [("MAX_UNPACKED_BYTES", 30_000), ("MAX_NESTED_FILES", 7)])
def test_inner_archives_share_the_limits_of_the_outer_one(read, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    inner = {f"{number}.txt": "word " * 1_000 for number in range(4)}
    parsed = read({"a.zip": packed(inner), "b.zip": packed(inner)})
    assert {block.section[0] for block in parsed.blocks} == {"a.zip"}
    assert "b.zip was not read" in parsed.warnings[0].message and "limit" in parsed.warnings[0].message
    with pytest.raises(TooLarge, match="limit"):
        read({f"{number}.txt": "word " * 1_000 for number in range(8)})


def test_pdf_is_still_read_once_the_time_for_ocr_is_used_up(read, monkeypatch):
    monkeypatch.setattr(nested, "THOROUGH_SECONDS", 0)
    parsed = read({"terms.pdf": pdf("Notice is 30 days.")})
    assert "Notice is 30 days." in texts(parsed)
    assert parsed.warnings[0].message.startswith("terms.pdf, page 1: Time ran out")


def test_zipped_documents_count_as_unpacked(read, monkeypatch):
    document, saved = docx.Document(), io.BytesIO()
    document.add_paragraph("Notice is 30 days.")
    document.save(saved)
    with zipfile.ZipFile(saved) as package:
        monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1.5 * sum(part.file_size for part in package.infolist()))
    parsed = read({"a.docx": saved.getvalue(), "b.docx": saved.getvalue()})
    assert texts(parsed) == ["a.docx", "Notice is 30 days."] and "limit" in parsed.warnings[0].message
