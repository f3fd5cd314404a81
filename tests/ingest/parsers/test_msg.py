import struct

import compressed_rtf
import pytest
from extract_msg import OleWriter

from citewell.core.errors import UnreadableFile
from citewell.ingest.formats import libreoffice_program
from tests.ingest.parsers.reading import located, parse_file, texts
from tests.services import missing

PROPERTIES = "__properties_version1.0"
CLASS, SUBJECT, SENDER, BODY, RTF, HTML, NAME, DATA = "001A", "0037", "0C1A", "1000", "1009", "1013", "3707", "3701"


def streams(values, folder="", header=32, number=b""):
    found = {folder + PROPERTIES: bytes(header) + number}
    for tag, value in values.items():
        kind, data = ("001F", value.encode("utf-16-le")) if isinstance(value, str) else ("0102", value)
        found[f"{folder}__substg1.0_{tag}{kind}"] = data
    return found


def attachment(position, values, method=1):
    return streams(values, f"__attach_version1.0_#{position:08X}/", 8, struct.pack("<IIQ", 0x37050003, 6, method))


@pytest.fixture
def read(tmp_path):
    def read(values, *others):
        writer = OleWriter()
        names = {f"__nameid_version1.0/__substg1.0_000{number}0102": b"" for number in (2, 3, 4)}
        for group in (streams({CLASS: "IPM.Note", SUBJECT: "Gate code", SENDER: "Büro", **values}), names, *others):
            for path, data in group.items():
                writer.addEntry(path, data)
        writer.write(tmp_path / "mail.msg")
        return parse_file(tmp_path / "mail.msg")

    return read


def test_message_is_read_with_its_attachment_and_a_forwarded_message(read):
    inner = {CLASS: "IPM.Note", SUBJECT: "Old code", BODY: "It was 1200."}
    parsed = read(
        {BODY: "The code is 7741.\r\n"},
        attachment(0, {NAME: "doors.csv", DATA: b"door,code\nNorth,12\n"}),
        attachment(1, {}, method=5),
        streams(inner, "__attach_version1.0_#00000001/__substg1.0_3701000D/", 24),
    )
    assert parsed.title == "Gate code"
    assert [pair for pair in located(parsed) if pair[0] != pair[1]] == [
        ("header", "From: Büro\nSubject: Gate code"),
        ("line 1", "The code is 7741."),
        ("doors.csv, rows 1-2", "door | code\nNorth | 12"),
        ("Forwarded: Old code, header", "Subject: Old code"),
        ("Forwarded: Old code, line 1", "It was 1200."),
    ]
    assert parsed.warnings == ()


@pytest.mark.parametrize(
    ("tag", "body"),
    [
        (HTML, b"<p>Within <s>14</s> 30 days \x96 for a caf\xe9.</p>"),
        (
            RTF,
            rb"{\rtf1\ansi\ansicpg1252\fromhtml1 \deff0{\fonttbl{\f0\fswiss Arial;}}{\*\htmltag64 <p>}Within "
            rb"{\*\htmltag84 <s>}14{\*\htmltag92 </s>} 30 days \'96 for a caf\'e9.{\*\htmltag72 </p>}}",
        ),
        (RTF, rb"{\rtf1\ansi\ansicpg1252 Within {\strike 14} 30 days \'96 for a caf\'e9.\par}"),
    ],
    ids=["html", "html inside rtf", "rtf"],
)
def test_the_formatted_body_is_read_and_not_the_plain_one(read, tag, body):
    if b"strike" in body and not libreoffice_program():
        missing("LibreOffice")
    parsed = read({BODY: "Within 14 30 days", tag: compressed_rtf.compress(body) if tag == RTF else body})
    assert texts(parsed)[1:] == ["Within ~~14~~ 30 days – for a café."]


def test_encrypted_message_is_refused_as_locked(read):
    with pytest.raises(UnreadableFile) as refusal:
        read({CLASS: "IPM.Note.SMIME"}, attachment(0, {NAME: "smime.p7m", DATA: b"0\x80"}))
    assert refusal.value.code == "locked_file"
