import base64
from email.message import EmailMessage
from io import BytesIO

import pymupdf
import pytest
from PIL import Image

from citewell.core.errors import TooLarge, UnreadableFile
from citewell.ingest.parsers import eml


@pytest.fixture
def parse(tmp_path):
    def parse(message):
        path = tmp_path / "stored"
        path.write_bytes(message.encode() if isinstance(message, str) else bytes(message))
        return eml.parse(path)

    return parse


def mail(text="See below.", subject="Budget"):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "a@example.com", "b@example.com", subject
    message.set_content(text)
    return message


def attach(message, name, data, kind="application/octet-stream", **options):
    message.add_attachment(data, *kind.split("/"), filename=name, **options)
    return message


def body(parsed):
    return [block.text for block in parsed.blocks[1:]]


def png(width, height):
    file = BytesIO()
    Image.new("RGB", (width, height), "white").save(file, "PNG")
    return file.getvalue()


def test_subject_is_the_title_and_the_headers_come_first(parse):
    message = mail(subject="환불 안내")
    message["Cc"], message["Date"] = "José <c@example.com>", "Mon, 02 Mar 2026 09:00:00 +0900"
    parsed = parse(message)
    assert parsed.title == "환불 안내"
    assert parsed.blocks[0].text == (
        "From: a@example.com\nTo: b@example.com\nCc: José <c@example.com>\n"
        "Date: Mon, 02 Mar 2026 09:00:00 +0900\nSubject: 환불 안내"
    )
    assert [block.locator for block in parsed.blocks] == ["header", "line 1"]


@pytest.mark.parametrize(("page", "text"), [("<p>Rich", "Rich"), ("<p><img alt=Logo>", "Plain")])
def test_one_body_is_read_and_it_is_the_richest_with_text(parse, page, text):
    message = mail("Plain")
    message.add_alternative(page, subtype="html")
    assert body(parse(message)) == [text]


def test_hidden_text_in_the_body_is_reported(parse):
    message = mail("Shown secret")
    message.add_alternative("<p>Shown<p style='display:none'>secret", subtype="html")
    parsed = parse(message)
    assert (body(parsed), [warning.code for warning in parsed.warnings]) == (["Shown"], ["hidden_text"])


KOREAN = "똠방각하 환불".encode("cp949")


def word(data):
    return b"=?ks_c_5601-1987?B?" + base64.b64encode(data) + b"?="


@pytest.mark.parametrize("subject", [word(KOREAN), word(KOREAN[:3]) + b"\r\n " + word(KOREAN[3:]), KOREAN])
def test_korean_mail_from_outlook_is_decoded(parse, subject):
    parsed = parse(b"Subject: RE: %b\r\nContent-Type: text/plain; charset=ks_c_5601-1987\r\n\r\n%b" % (subject, KOREAN))
    assert (parsed.title, body(parsed)) == ("RE: 똠방각하 환불", ["똠방각하 환불"])


def test_quoted_reply_is_kept_as_whole_sentences(parse):
    parsed = parse(
        "Subject: Re\nContent-Type: text/plain; format=flowed\n\n"
        "Yes, it \nis.\n> Is it \n> 30 days?\n>> Or 14?\n>5 left"
    )
    assert [(block.text, block.locator) for block in parsed.blocks[1:]] == [
        ("Yes, it is.", "lines 1-2"),
        ("Is it 30 days?", "lines 3-4"),
        ("Or 14?", "line 5"),
        (">5 left", "line 6"),
    ]


def test_forwarded_message_and_its_attachment_stand_under_their_names(parse):
    message = mail()
    message.add_attachment(attach(mail("Old news.", "Plan"), "계획.md", b"# Goals\n\nGrow."))
    blocks = parse(message).blocks
    assert (blocks[4].text, blocks[4].locator) == ("Old news.", "Forwarded: Plan, line 1")
    assert blocks[-1].section == ("Forwarded: Plan", "계획.md", "Goals")
    assert blocks[-1].locator == "Forwarded: Plan, 계획.md, line 3"


def test_attached_pdf_is_located_by_page_and_has_no_boxes(parse):
    with pymupdf.open() as document:
        for text in ("The first page says little.", "The budget is 420 euros."):
            document.new_page().insert_text((72, 300), text)
        parsed = parse(attach(mail(), "report.pdf", document.tobytes()))
    last = parsed.blocks[-1]
    assert (last.text, last.locator, last.section) == (
        "The budget is 420 euros.",
        "report.pdf, page 2",
        ("report.pdf",),
    )
    assert (last.page, last.boxes, parsed.pages) == (None, (), None)
    assert [(line.box, line.locator) for line in last.lines] == [(None, "report.pdf, page 2")]


def test_typed_tables_and_warnings_of_attachments_carry_over(parse):
    rows = b'{"item": "Tea", "count": 5}\nbroken\n'
    parsed = parse(attach(attach(mail(), "stock.jsonl", rows), "stock.jsonl", rows))
    assert [table.name for table in parsed.tables] == ["stock.jsonl, records", "stock.jsonl (2), records"]
    assert parsed.tables[0].locator == "stock.jsonl, line 1"
    assert parsed.warnings[0].message.startswith("stock.jsonl: Line 2 ")


def test_attached_text_is_read_in_its_declared_charset(parse):
    message = attach(mail(), "a.txt", "Łódź".encode("iso-8859-2"), "text/plain", params={"charset": "iso-8859-2"})
    assert body(parse(message))[-1] == "Łódź"


@pytest.mark.parametrize(
    ("name", "data"), [("a.docx", b"PK\x03\x04cut"), ("a.pdf", b"%PDF-1.7 cut"), ("a.exe", b"MZ\0\0"), ("a.txt", b"")]
)
def test_attachment_that_cannot_be_read_is_a_warning(parse, name, data):
    parsed = parse(attach(attach(mail(), name, data), "notes.txt", b"Fine."))
    assert body(parsed) == ["See below.", "notes.txt", "Fine."]
    assert [(warning.code, name in warning.message) for warning in parsed.warnings] == [("unread_content", True)]


def test_small_inline_logo_is_passed_over(parse):
    parsed = parse(attach(mail(), "logo.png", png(200, 60), "image/png", disposition="inline"))
    assert (body(parsed), parsed.warnings) == (["See below."], ())


@pytest.mark.parametrize("as_file", [True, False])
def test_messages_nested_past_the_limit_are_a_warning(parse, as_file):
    text = "Subject: Core\n\nInnermost."
    kind = "application/octet-stream; name=a.eml" if as_file else "message/rfc822"
    for _ in range(eml.DEEPEST_PART + 1):
        text = f"Subject: Outer\nContent-Type: {kind}\n\n{text}"
    parsed = parse(text)
    assert "Innermost." not in body(parsed)
    assert "nested" in parsed.warnings[0].message


def test_nesting_that_the_library_cannot_follow_is_refused(parse):
    with pytest.raises(TooLarge, match="nested"):
        parse("Content-Type: message/rfc822\n\n" * 3000)


def test_message_that_was_cut_short_keeps_its_start_and_says_so(parse):
    parsed = parse(bytes(attach(mail(), "notes.txt", b"Fine. " * 100))[:-300])
    assert body(parsed)[0] == "See below."
    assert "cut short" in parsed.warnings[-1].message


def test_encrypted_message_is_refused_as_locked(parse):
    with pytest.raises(UnreadableFile) as refusal:
        parse("Subject: Pay\nContent-Type: application/pkcs7-mime\n\nMIAGCSqG")
    assert refusal.value.code == "locked_file"


def test_saved_web_page_is_read_as_the_page_with_its_stylesheet(parse):
    parsed = parse(
        "From: <Saved by Blink>\nContent-Type: multipart/related; boundary=b\n\n"
        "--b\nContent-Type: text/html\nContent-Location: https://example.com/fees.html\n\n"
        "<title>Fees</title><p>Five euros.<p class=x>secret\n"
        "--b\nContent-Type: text/css\n\n.x {display:none}\n--b--\n"
    )
    assert (parsed.title, [block.text for block in parsed.blocks]) == ("Fees", ["Five euros."])
    assert [warning.code for warning in parsed.warnings] == ["hidden_text"]


def test_terminal_codes_and_padding_are_dropped_from_the_body(parse):
    assert body(parse(mail("The build \x1b[31mfailed\x1b[0m.\x00"))) == ["The build failed."]


def test_attached_plain_text_is_read_whatever_its_extension(parse):
    assert body(parse(attach(mail(), "query.sql", b"select 1", "text/plain")))[1:] == ["query.sql", "select 1"]


def test_raw_byte_in_a_content_type_gives_text_that_can_be_stored(parse):
    parsed = parse(b"From: a@example.com\nContent-Type: text/caf\xe9\n\nHello")
    assert body(parsed) == ["attachment (text/café)", "Hello"]
