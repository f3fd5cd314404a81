import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from io import BytesIO

import docx
import openpyxl
import pymupdf
import pytest
from openpyxl.utils import range_boundaries

from citewell.core.errors import InvalidInput
from citewell.core.reports import ReportTable, Section
from citewell.core.results import Citation
from citewell.reports.rendering import MEDIA_TYPES, render
from tests.reports.report_samples import POLICY, cells_of, chart, of_table, page_of, report, result, text_of, wide

every_format = pytest.mark.parametrize("format", MEDIA_TYPES)
MARKUP = [
    "<script>alert(1)</script><img src=x>",
    "![a](//x.test/a.png) [b](//x.test) https://x.test",
    "a**b** *b* _i_ `c` ~~s~~ a|b &amp; \\",
    "# h #",
    "=1+1",
    "#N/A",
    "```",
    "---",
    "> q",
    "7) x",
    "[1]: //x.test",
    "[1](//x.test) wow![1]",
    "$\\nosuch{x}$ {{7*7}}",
]


def filled_with(texts):
    table = result([(texts[0], "text")], [[text] for text in texts], notes=texts, sql="\n".join(texts))
    citations = [Citation(id=str(n), quote=text, source=replace(POLICY, title=text)) for n, text in enumerate(texts, 1)]
    citations.append(Citation(id="q", quote="", source=POLICY, query=table))
    sections = [Section(heading=text, text=f"{text}\n{text}\n\n- {text}") for text in texts]
    drawn = chart(labels=texts, title=texts[0], a=["1"] * len(texts))
    sections.append(Section(heading="", tables=[ReportTable(result=table, citation_id="q")], charts=[drawn]))
    return replace(report(texts[0]), sections=sections, citations=citations, notes=texts)


@every_format
def test_report_shows_its_text_tables_notes_and_each_kind_of_source(format):
    text = text_of(render(report(), format), format)
    expected = [
        *("Quarterly sales review", "9 March 2026", "Contents", "환불은 구매일로부터 30일 이내에 가능합니다. [1]"),
        *("revenue (USD)", "서울특별시", "more rows than the 3 shown", "2 empty cells", "The reranker was not used."),
        *("[1] 환불 규정 (refunds.pdf), version 2, page 3", "고객은 30일 이내에 환불을 요청할 수 있다.", "Chart 1 [2]"),
        *("FROM sales GROUP BY ALL", "sales.xlsx, version 1, Sheet1!A1:F40", "(1500 - 1200) / 1200 * 100 = 25%"),
        *("1,500 USD: Revenue, 2026", "1,200 USD (given in the question)", "A model wrote"),
    ]
    assert [words for words in expected if words not in text] == []


@every_format
def test_korean_title_makes_the_fixed_words_korean(format):
    text = text_of(render(report("분기 보고"), format), format)
    assert all(words in text for words in ("2026년 3월 9일", "목차", "출처", "버전 2, 3쪽", "표 1"))
    assert "Sources" not in text


@every_format
def test_markup_stays_text_everywhere(format):
    file = render(filled_with(MARKUP), format)
    text = text_of(file, format)
    # The outline, heading, two lines, item, cell, table's note, note, title, quote, SQL and query's note.
    assert {markup: text.count(markup) for markup in MARKUP if text.count(markup) < 12} == {}
    if format in ("md", "html"):
        page = page_of(file, format)
        assert not page.xpath("//script | //em | //s | //hr") and len(page.xpath("//img")) == 1
        assert all(link.startswith(("#", "data:image/png")) for link in page.xpath("//@href | //@src"))
    if format == "xlsx":
        assert {cell.data_type for cell in cells_of(file) if cell.value} == {"s"}


@every_format
def test_control_characters_break_no_file(format):
    text = text_of(render(filled_with(["a\x00b\x1b\ud800\uffff\u202ec\x0bd \u1112\u1161\u11ab"]), format), format)
    assert text.count("abc d 한") >= 12


@every_format
def test_empty_report_and_empty_table_are_written(format):
    assert "Report" in text_of(render(replace(report(""), sections=[], citations=[], notes=[]), format), format)
    assert "found no rows" in text_of(render(of_table(result([("total", "integer")], [])), format), format)


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("total", "12345678901234567890.123456", "12,345,678,901,234,567,890.123456"),
        ("total", -125250, "-125,250"),
        ("number of orders", 2025, "2,025"),
        ("sales per year", 12000, "12,000"),
        ("paid", 12000, "12,000"),
        ("fiscal_year", 2025, "2025"),
        ("CustomerId", 100234, "100234"),
        ("주문번호", 100234, "100234"),
    ],
)
def test_amounts_are_grouped_and_years_and_ids_are_not(name, value, shown):
    assert f"| ---: |\n| {shown} |" in render(of_table(result([(name, "decimal")], [[value]])), "md").decode()


@pytest.mark.parametrize("format", ["md", "html"])
def test_markers_link_to_their_sources_and_lists_keep_their_numbers(format):
    page = page_of(render(report(), format), format)
    assert set(page.xpath("//a[.='[3]']/@href")) == {"#source-3"}
    assert {link[1:] for link in page.xpath("//@href")} <= set(page.xpath("//@id"))
    assert page.xpath("//ol/@start") == ["3"]


def test_workbook_has_typed_cells_a_sheet_for_each_table_and_its_charts():
    book = openpyxl.load_workbook(BytesIO(render(report(), "xlsx")))
    assert book.sheetnames == ["Report", "Table 1", "Sources"] and len(book["Report"]._images) == 1
    rows = list(book["Table 1"].values)
    assert rows[1] == ("서울특별시", 2025, 100234, 1234567.5, datetime(2026, 3, 1))
    assert rows[3][3:] == ("12345678901234567.89", "1899-01-01")
    link = next(cell.hyperlink for row in book["Report"] for cell in row if cell.value == "[3]")
    assert book["Sources"][link.location.partition("!")[2]].value == "[3] Calculation"


def test_pdf_links_to_its_sources_and_embeds_a_subset_of_its_fonts():
    file = render(report(), "pdf")
    pdf = pymupdf.open(stream=file)
    link = next(link for link in pdf[0].get_links() if "[3]" in pdf[0].get_textbox(link["from"]))
    assert pdf[link["page"]].search_for("[3] Calculation")[0].y0 == pytest.approx(link["to"].y, abs=8)
    assert len(file) < 200_000


def test_wide_long_table_in_a_pdf_keeps_every_number_whole_under_its_heading():
    numbers = set()
    for page in pymupdf.open(stream=render(of_table(wide(70)), "pdf")):
        found = re.findall(r"1,\d{3},\d{3}\.25", page.get_text())
        assert not found or ("entry" in page.get_text() and page.rect.width > page.rect.height)
        numbers.update(found)
    assert len(numbers) == 70 * 18


def test_wide_table_in_word_is_split_and_repeats_its_headings_and_first_column():
    document = docx.Document(BytesIO(render(of_table(wide(3)), "docx")))
    assert [table.cell(3, 0).text for table in document.tables] == ["row2", "row2"]
    assert sum(len(table.columns) for table in document.tables) == 21
    assert len(document.element.xpath("//w:tblHeader")) == 2


def test_text_longer_than_a_line_or_a_page_stays_on_the_pdfs_pages():
    text = text_of(render(replace(filled_with(["x", "Z" * 300 + " Ж" * 6000]), title="x"), "pdf"), "pdf")
    assert (text.count("Z"), text.count("Ж")) == (300 * 12, 6000 * 12)


def test_several_threads_render_at_once():
    with ThreadPoolExecutor(4) as pool:
        files = list(pool.map(lambda n: render(report(f"Title {n}"), "pdf"), range(4)))
    assert len({text_of(file, "pdf").replace(f"Title {n}", "") for n, file in enumerate(files)}) == 1


def test_unknown_format_is_refused():
    with pytest.raises(InvalidInput):
        render(report(), "odt")


def test_import_loads_no_heavy_library():
    slow = {"matplotlib", "pymupdf", "docx", "openpyxl"}
    code = f"import sys, citewell.reports.rendering; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_page_with_no_table_has_its_number_at_the_foot():
    page = pymupdf.open(stream=render(replace(report(), sections=[Section(heading="Rules", text="Be kind.")]), "pdf"))[
        0
    ]
    assert page.get_text("words")[-1][1] > page.rect.height * 0.9


def test_the_same_report_gives_the_same_bytes_at_another_time():
    first = [render(report(), format) for format in MEDIA_TYPES]
    # A zip archive counts time in steps of two seconds.
    time.sleep(2)
    assert [format for format, file in zip(MEDIA_TYPES, first, strict=True) if render(report(), format) != file] == []


@pytest.mark.parametrize("lines", range(32, 39))
def test_a_heading_is_never_alone_at_a_pages_foot(lines):
    content = replace(report(), notes=[], sections=[Section(heading="H", text="\n".join(["Line [1]"] * lines))])
    [page] = (text for page in pymupdf.open(stream=render(content, "pdf")) if "Sources" in (text := page.get_text()))
    assert "refunds.pdf" in page


def test_a_workbooks_text_and_sources_are_printed_whole():
    book = openpyxl.load_workbook(BytesIO(render(report(), "xlsx")))
    for sheet in (book["Report"], book["Sources"]):
        columns, rows = range_boundaries(sheet.print_area.partition("!")[2])[2:]
        assert sheet.sheet_properties.pageSetUpPr.fitToPage and columns > 1 and rows >= sheet.max_row


@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_a_quotations_key_is_bold_and_its_other_stars_stay(format):
    text = "**It takes 30 days.** So 2**3 is 8. [1]\n\n| Product | Price |\n| --- | --- |\n| Gateway | **320.00** |"
    shown = text_of(render(replace(report(), sections=[Section(heading="H", text=text)]), format), format)
    assert "It takes 30 days. So 2**3 is 8." in shown and shown.count("**") == 1
