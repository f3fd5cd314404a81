"""The files are written as DOCX, PPTX or flat OpenDocument, and saved in the other formats by LibreOffice."""

import os
import re
import subprocess
import tempfile
import threading
from contextlib import closing
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import docx
import pptx
import psutil
import pytest

from citewell.core.errors import TooLarge, UnreadableFile, UnsupportedFile
from citewell.ingest import formats
from citewell.ingest.formats import libreoffice_program
from citewell.processes.workers import Workers
from tests.ingest.parsers.reading import codes, parse_file, screenshot, texts, zipped
from tests.services import missing
from tests.support import until

SPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in [(n, n) for n in ("office", "text", "form")] + [("draw", "drawing"), ("svg", "svg-compatible")]
)
ODT = "application/vnd.oasis.opendocument.text"
MANIFEST = (
    '<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">'
    f'<m:file-entry m:full-path="/" m:media-type="{ODT}"/>'
    '<m:file-entry m:full-path="content.xml" m:media-type="text/xml"/></m:manifest>'
)


@pytest.fixture
def libreoffice():
    return libreoffice_program() or missing("LibreOffice")


@pytest.fixture
def saved_as(libreoffice, tmp_path):
    def saved_as(source, extension):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        subprocess.run(
            [libreoffice, profile, "--headless", "--convert-to", extension, source], cwd=tmp_path, check=True
        )
        return source.with_suffix(f".{extension}")

    return saved_as


def flat_text(path, body):
    root = f'<office:document {SPACES} xmlns:xlink="http://www.w3.org/1999/xlink" office:version="1.2" '
    path.write_text(
        f'<?xml version="1.0"?>{root}office:mimetype="application/vnd.oasis.opendocument.text">'
        f"<office:body><office:text>{body}</office:text></office:body></office:document>"
    )
    return path


@pytest.mark.parametrize("extension", ["doc", "rtf", "odt"])
def test_text_document_keeps_what_changes_its_meaning(saved_as, tmp_path, extension):
    source = docx.Document()
    source.add_heading("Rückgabe 환불", 1)
    line = source.add_paragraph("Within ")
    line.add_run("14").font.strike = True
    line.add_run(" 30 days, up to 10")
    line.add_run("5").font.superscript = True
    line.add_run(" secret").font.hidden = True
    table = source.add_table(3, 3)
    for row, values in zip(table.rows, ["Grade Hotel Meals", "Lead 120 40", "Trainee 80 20"], strict=True):
        for cell, value in zip(row.cells, values.split(), strict=True):
            cell.text = value
    source.add_paragraph()
    source.save(tmp_path / "policy.docx")
    parsed = parse_file(saved_as(tmp_path / "policy.docx", extension))
    assert [(block.kind, block.locator, block.text) for block in parsed.blocks] == [
        ("heading", "paragraph 1", "Rückgabe 환불"),
        ("paragraph", "paragraph 2", "Within ~~14~~ 30 days, up to 10^5"),
        ("table", "table 1, rows 1-3", "Grade | Hotel | Meals\nLead | 120 | 40\nTrainee | 80 | 20"),
    ]
    assert codes(parsed) == ["hidden_text"]


@pytest.mark.parametrize("extension", ["ppt", "odp"])
def test_presentation_is_read_by_slide_without_hidden_ones(saved_as, tmp_path, extension):
    deck = pptx.Presentation()
    for title, text in (("Draft", "secret"), ("Fire drill", "Meet at car park C")):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    slide.notes_slide.notes_text_frame.text = "Count heads."
    deck.slides[0].element.set("show", "0")
    deck.save(tmp_path / "drill.pptx")
    parsed = parse_file(saved_as(tmp_path / "drill.pptx", extension))
    assert [(block.locator, block.text) for block in parsed.blocks] == [
        ("slide 2", "Fire drill"),
        ("slide 2", "- Meet at car park C"),
        ("slide 2, notes", "Count heads."),
    ]


def test_rtf_under_the_name_doc_is_read_in_its_own_code_page(libreoffice, tmp_path):
    (tmp_path / "memo.doc").write_bytes(
        rb"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0\fcharset204 Arial;}}\f0 \'d1\'ea\'eb\'e0\'e4 {\strike 8} 9\par}"
    )
    assert texts(parse_file(tmp_path / "memo.doc")) == ["Склад ~~8~~ 9"]


def test_rtf_that_a_script_wrote_in_utf8_is_read(libreoffice, tmp_path):
    (tmp_path / "memo.rtf").write_bytes(r"{\rtf1\ansi Café 환불 2일 🔑\par}".encode())
    assert texts(parse_file(tmp_path / "memo.rtf")) == ["Café 환불 2일 🔑"]


def test_ticked_boxes_of_an_rtf_form_are_read(libreoffice, tmp_path):
    box = r"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres%d\ffdefres0}}}{\fldrslt }}"
    (tmp_path / "form.rtf").write_text(r"{\rtf1 " + f"{box % 25} Yes {box % 1} No" + r"\par}")
    assert texts(parse_file(tmp_path / "form.rtf")) == ["☐ Yes ☒ No"]


@pytest.mark.parametrize("zipped_too", [False, True])
def test_opendocument_form_keeps_its_ticks_and_not_its_hidden_sections(libreoffice, tmp_path, zipped_too):
    boxes = (
        '<form:checkbox form:id="a" form:label="Annual"/>'
        '<form:checkbox form:id="b" form:label="Parental" form:current-state="checked"/>'
        '<form:radio form:id="c" form:label="No" form:current-selected="true"/>'
        '<form:text form:id="d" form:current-value="12 days"/>'
    )
    control = '<draw:control text:anchor-type="as-char" svg:width="3cm" svg:height="1cm" draw:control="{}"/>'
    shown = "".join(f"<text:p>{control.format(name)}</text:p>" for name in "abcd")
    shown += '<text:section text:name="s" text:display="none"><text:p>secret</text:p></text:section><text:p/>'
    forms = f'<office:forms><form:form form:name="Leave">{boxes}</form:form></office:forms>'
    form = flat_text(tmp_path / "form.fodt", forms + shown)
    if zipped_too:
        content = re.sub(r"office:document\b", "office:document-content", form.read_text())
        parts = {"mimetype": ODT, "content.xml": content, "META-INF/manifest.xml": MANIFEST}
        form = zipped(tmp_path / "form.odt", parts)
    parsed = parse_file(form)
    assert (texts(parsed), codes(parsed)) == (["☐ Annual", "☒ Parental", "☒ No", "12 days"], ["hidden_text"])


@pytest.fixture
def server():
    class Recorder(BaseHTTPRequestHandler):
        def log_message(self, *_):
            self.server.asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("extension", ["fodt", "doc", "rtf"])
def test_linked_files_and_addresses_are_not_fetched(saved_as, server, tmp_path, extension):
    picture, text = tmp_path / "other.png", tmp_path / "other.txt"
    address = f"http://127.0.0.1:{server.server_port}/a.png"
    frame = '<text:p><draw:frame svg:width="9cm" svg:height="5cm"><draw:image xlink:href="{}"/></draw:frame></text:p>'
    section = f'<text:section-source xlink:href="{text.as_uri()}" text:filter-name="Text"/><text:p/>'
    body = f'<text:p>Own words.</text:p><text:section text:name="s">{section}</text:section>'
    path = flat_text(tmp_path / "a.fodt", body + frame.format(address) + frame.format(picture.as_uri()))
    if extension == "doc":
        path = saved_as(path, "doc")
    elif extension == "rtf":
        field = r'{\field{\*\fldinst INCLUDE%s "%s" \\d}{\fldrslt}}\par '
        links = (("PICTURE", address), ("PICTURE", picture.as_uri()), ("TEXT", text.as_uri()))
        path = tmp_path / "a.rtf"
        path.write_text(r"{\rtf1 Own words.\par " + "".join(field % link for link in links) + "}")
    picture.write_bytes(screenshot("The safe opens with 4417"))
    text.write_text("secret")
    server.asked.clear()
    assert texts(parse_file(path), "paragraph") == ["Own words."]
    assert server.asked == []


def test_picture_inside_an_rtf_file_is_read(libreoffice, tmp_path):
    picture = screenshot("The safe opens with 4417").hex()
    (tmp_path / "a.rtf").write_text(rf"{{\rtf1 {{\pict\pngblip\picwgoal6000\pichgoal900 {picture}}}\par}}")
    assert texts(parse_file(tmp_path / "a.rtf"), "paragraph") == ["The safe opens with 4417"]


def test_file_that_libreoffice_cannot_open_is_refused(libreoffice, tmp_path):
    (tmp_path / "a.rtf").write_text(r"{\rtf1 {\b Cut short")
    with pytest.raises(UnreadableFile, match="could not open"):
        parse_file(tmp_path / "a.rtf")


def test_file_with_a_password_is_refused_as_locked(tmp_path):
    parts = {"mimetype": ODT, "META-INF/manifest.xml": "<encryption-data/>"}
    with pytest.raises(UnreadableFile) as refusal:
        parse_file(zipped(tmp_path / "a.odt", parts))
    assert refusal.value.code == "locked_file"


def test_without_libreoffice_the_refusal_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "_LIBREOFFICE", (os.fspath(tmp_path / "soffice"),))
    (tmp_path / "a.rtf").write_text(r"{\rtf1 Words.}")
    with pytest.raises(UnsupportedFile, match="apt install libreoffice-writer"):
        parse_file(tmp_path / "a.rtf")


@pytest.mark.parametrize(
    "content",
    [
        "<html><body><p>The deposit is 35 euros.</p></body></html>",
        "Date: Mon, 4 Jan 2027\nMIME-Version: 1.0\nContent-Type: text/html\n\n<p>The deposit is 35 euros.</p>",
        "The deposit is 35 euros.",
    ],
)
def test_export_under_the_name_doc_is_read_as_what_it_is(tmp_path, content):
    (tmp_path / "page.doc").write_text(content)
    assert texts(parse_file(tmp_path / "page.doc"))[-1] == "The deposit is 35 euros."


@pytest.mark.parametrize(("seconds", "megabytes", "code"), [(4, 4_000, "parse_timeout"), (60, 150, "parse_memory")])
def test_libreoffice_is_stopped_at_the_parsers_limits(libreoffice, tmp_path, monkeypatch, seconds, megabytes, code):
    (tmp_path / "long.rtf").write_text(r"{\rtf1 " + r"Some {\b bold} words.\par " * 400_000 + "}")
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with closing(Workers(seconds, megabytes)) as workers, pytest.raises(TooLarge) as refusal:
        workers.run(partial(formats.parse_whole, tmp_path / "long.rtf", "long.rtf"))
    assert refusal.value.code == code
    until(lambda: not any(str(temporary) in str(each.info["cmdline"]) for each in psutil.process_iter(["cmdline"])))
    assert list(temporary.iterdir()) == []


def test_doc_that_ends_in_a_table_keeps_its_cells_apart(saved_as, tmp_path):
    source = docx.Document()
    source.add_paragraph("Rates follow.")
    for row, values in zip(source.add_table(2, 2).rows, [("Room", "Rate"), ("Single", "90")], strict=True):
        row.cells[0].text, row.cells[1].text = values
    source.save(tmp_path / "rates.docx")
    parsed = parse_file(saved_as(tmp_path / "rates.docx", "doc"))
    assert re.findall(r"\w+", " ".join(texts(parsed))) == ["Rates", "follow", "Room", "Rate", "Single", "90"]
    assert texts(parsed, "table") or codes(parsed) == ["unread_content"]
