import pytest

from citewell.core.errors import TooLarge, UnreadableFile
from tests.ingest.parsers.reading import codes, contents, located, parse_file, texts
from tests.ingest.parsers.sheet_samples import columns, values

INVOICE = """<?xml version="1.0" encoding="windows-1250"?>
<inv:Invoice xmlns:inv="urn:invoice" id="A-17">
  <inv:Buyer><Name>Łódź Depot</Name></inv:Buyer>
  <Line no="1"><Item>Bolt</Item><Price currency="EUR">1.250</Price></Line>
  <Line no="2"><Item><![CDATA[Nut & washer]]></Item><Price currency="EUR">3</Price></Line>
  <!-- secret -->
  <Total>4.25</Total>
</inv:Invoice>
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "data.xml").write_bytes(text.encode(encoding))
        return parse_file(tmp_path / "data.xml")

    return read


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-16"])
def test_values_go_by_their_path_and_repeated_records_form_a_table(read, encoding):
    parsed = read(INVOICE, encoding)
    assert located(parsed) == [
        ("line 2", "Invoice A-17"),
        ("lines 2-3", "id: A-17\nBuyer.Name: Łódź Depot"),
        ("lines 4-5", "no | Item | Price | Price.currency\n1 | Bolt | 1.250 | EUR\n2 | Nut & washer | 3 | EUR"),
        ("line 7", "Total: 4.25"),
    ]
    assert columns(parsed.tables[0])[2] == ("Price", "decimal", None)
    assert values(parsed.tables[0])[0] == ("1", "Bolt", "1.25", "EUR")
    assert codes(parsed) == ["hidden_text"]


def test_prose_keeps_its_order_and_its_inline_marks(read):
    long = "Clean the filter every week. " * 9
    sections = "".join(
        f"<section><title>{title}</title><para>{long}</para><para>Below 10<sup>5</sup> <b>cells</b>.</para></section>"
        for title in ("Care", "Storage")
    )
    parsed = read(f"<book>{sections}<owner>Plant</owner></book>")
    assert contents(parsed)[1:5] == [
        ("heading", "section Care"),
        ("paragraph", "title: Care"),
        ("paragraph", f"para: {long.strip()}"),
        ("paragraph", "para: Below 10^5 cells."),
    ]
    assert (parsed.blocks[-1].text, parsed.blocks[-1].section) == ("owner: Plant", ("book",))


def test_encoded_file_is_reported_and_not_indexed(read):
    parsed = read(f"<a><b>Fine</b><scan>{'QUJD' * 400}==</scan></a>")
    assert (texts(parsed, "paragraph"), codes(parsed)) == (["b: Fine"], ["unread_content"])


def test_entity_that_names_a_file_is_not_fetched(read, tmp_path):
    (tmp_path / "other.txt").write_text("secret")
    with pytest.raises(UnreadableFile, match="not defined"):
        read(f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><a>&e;</a>')
    assert texts(read('<!DOCTYPE a [<!ENTITY e "Acme">]><a>&e; Ltd</a>'), "paragraph") == ["Acme Ltd"]


def test_malformed_file_is_refused_with_its_line(read):
    with pytest.raises(UnreadableFile, match="line 2"):
        read("<a>\n<b>Tom & Co</b></a>")


@pytest.mark.parametrize("depth", [210, 3_000])
def test_nesting_past_the_limit_is_refused(read, depth):
    with pytest.raises(TooLarge, match="nested"):
        read("<a>" * depth + "x" + "</a>" * depth)
