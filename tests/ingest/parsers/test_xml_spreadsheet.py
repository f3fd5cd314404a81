import pytest

from citewell.core.errors import UnreadableFile
from citewell.ingest.formats import parse_whole

BOOK = """<?xml version="1.0" encoding="ENCODING"?>
<?mso-application progid="Excel.Sheet"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
 <Styles>
  <Style ss:ID="share"><NumberFormat ss:Format="Percent"/></Style>
  <Style ss:ID="white"><Font ss:Color="#FFFFFF"/></Style>
 </Styles>
 <Worksheet ss:Name="Stock"><Table>
  <Column ss:Index="6" ss:Hidden="1"/>
  <Row><Cell ss:MergeAcross="4"><Data ss:Type="String">Stock list</Data></Cell></Row>
  <Row ss:Index="3">HEADINGS</Row>
  <Row>
   <Cell><Data ss:Type="String">Widget</Data><Comment><Data>secret</Data></Comment></Cell>
   <Cell><Data ss:Type="Number">0</Data></Cell><Cell><Data ss:Type="Boolean">0</Data></Cell>
   <Cell><Data ss:Type="DateTime">2026-03-01T00:00:00.000</Data></Cell>
   <Cell ss:StyleID="share"><Data ss:Type="Number">0.25</Data></Cell><Cell><Data ss:Type="String">secret</Data></Cell>
  </Row>
  <Row ss:Hidden="1"><Cell><Data ss:Type="String">secret</Data></Cell></Row>
  <Row>
   <Cell><Data ss:Type="String">볼트</Data></Cell><Cell><Data ss:Type="Number">12</Data></Cell>
   <Cell ss:Index="4"><Data ss:Type="DateTime">2026-04-02T00:00:00.000</Data></Cell>
   <Cell ss:StyleID="white"><Data ss:Type="String">secret</Data></Cell>
  </Row>
 </Table></Worksheet>
 <Worksheet ss:Name="Old"><Table><Row><Cell><Data ss:Type="String">secret</Data></Cell></Row></Table>
  <WorksheetOptions xmlns="urn:schemas-microsoft-com:office:excel"><Visible>SheetHidden</Visible></WorksheetOptions>
 </Worksheet>
</Workbook>""".replace(
    "HEADINGS",
    "".join(f'<Cell><Data ss:Type="String">{name}</Data></Cell>' for name in ("Item", "Count", "Sold", "Due", "Share")),
)


@pytest.mark.parametrize(
    ("name", "encoding", "before"), [("a.xls", "utf-8", "\r\n"), ("a.xml", "utf-8", "\ufeff"), ("a.XLS", "utf-16", "")]
)
def test_an_xml_spreadsheet_is_read_as_a_sheet_without_what_is_hidden(write, name, encoding, before):
    parsed = parse_whole(write(name, (before + BOOK.replace("ENCODING", encoding)).encode(encoding)), name)
    [table] = [block for block in parsed.blocks if block.kind == "table"]
    assert (table.caption, table.locator) == ("Stock list", "Stock!A3:E6")
    assert table.text.splitlines()[:2] == [
        "Item | Count | Sold | Due | Share",
        "Widget | 0 | FALSE | 2026-03-01 | 25.00%",
    ]
    assert parsed.tables[0].rows[1].values == ("볼트", "12", None, "2026-04-02", None)
    assert "secret" not in repr(parsed.blocks)
    assert [warning.code for warning in parsed.warnings] == ["hidden_text"] * 5


def test_one_that_was_cut_short_is_refused(write):
    with pytest.raises(UnreadableFile, match="damaged"):
        parse_whole(write("a.xls", BOOK.replace("ENCODING", "utf-8")[:-400]), "a.xls")


@pytest.mark.parametrize(
    ("before", "encoding"), [("\ufeff", "utf-16-be"), ("MIME-Version: 1.0\nContent-Type: text/html\n\n", "ascii")]
)
def test_a_web_page_named_xls_is_read_as_a_page_however_it_is_packed(write, before, encoding):
    page = "<table><tr><th>Item</th><th>Count</th></tr><tr><td>Bolt</td><td>2</td></tr></table>"
    parsed = parse_whole(write("a.xls", (before + page).encode(encoding)), "a.xls")
    assert "Item | Count\nBolt | 2" in [block.text for block in parsed.blocks]
