from dataclasses import replace
from datetime import date
from io import BytesIO

import docx
import lxml.html
import openpyxl
import pymupdf
from markdown_it import MarkdownIt

from citewell.core.reports import ReportContent, ReportTable, Section
from citewell.core.results import Calculation, Chart, Citation, Operand, QueryColumn, QueryResult, Series, Source

POLICY = Source(
    document_id="d1", key="refunds.pdf", title="환불 규정", version=2, section=(), page=3, boxes=(), locator=None
)
SHEET = replace(POLICY, key="sales.xlsx", title="sales.xlsx", version=1, page=None, locator="Sheet1!A1:F40")
SQL = "SELECT region, year, sum(revenue)\n  FROM sales\n GROUP BY ALL"


def result(columns, rows, **more):
    columns = [QueryColumn(name=name, type=kind, unit=(*unit, None)[0]) for name, kind, *unit in columns]
    return QueryResult(**{"sql": SQL, "columns": columns, "rows": rows, "truncated": False, "sources": [SHEET]} | more)


def chart(kind="bar", labels=("서울", "부산", "Jeju"), title="지역별 매출", unit="USD", **series):
    series = series or {"revenue": ["1234567.5", "-420000", None]}
    lines = [Series(name=name, values=values) for name, values in series.items()]
    return Chart(kind=kind, title=title, labels=list(labels), series=lines, unit=unit, citation_id="2")


SALES = result(
    [
        ("region", "text"),
        ("year", "integer"),
        ("CustomerId", "integer"),
        ("revenue", "decimal", "USD"),
        ("day", "date"),
    ],
    [
        ["서울특별시", 2025, 100234, "1234567.5", "2026-03-01"],
        ["Busan", 2026, 100235, "-420000.25", None],
        ["Jeju", 2026, 100236, "12345678901234567.89", "1899-01-01"],
    ],
    truncated=True,
    notes=["2 empty cells were left out."],
)
GROWTH = Calculation(
    expression="(1500 - 1200) / 1200 * 100",
    result="25",
    unit="%",
    inputs=[
        Operand(value="1500", unit="USD", label="Revenue, 2026", source=SHEET),
        Operand(value="1200", unit="USD", label="", source=None),
    ],
)
TEXT = (
    "환불은 구매일로부터 30일 이내에 가능합니다. [1] Revenue grew by 25% over the year, and most of it came from "
    "the capital. [3][2]\n\n- Seoul leads. [2]\n- 부산은 적자입니다. [4]\n\n3. Ask for the refund.\n4. Wait five days."
)


def report(title="Quarterly sales review"):
    return ReportContent(
        title=title,
        day=date(2026, 3, 9),
        sections=[
            Section(heading="Summary 요약", text=TEXT),
            Section(heading="By region", tables=[ReportTable(result=SALES, citation_id="2")], charts=[chart()]),
        ],
        citations=[
            Citation(id="1", quote="고객은 30일 이내에 환불을 요청할 수 있다.", source=POLICY),
            Citation(id="2", kind="query", quote="", source=SHEET, query=SALES),
            Citation(id="3", kind="calculation", quote="", source=SHEET, calculation=GROWTH),
            Citation(id="4", kind="figure", quote="The bar for Busan is below zero.", source=POLICY),
        ],
        notes=["The reranker was not used."],
    )


def of_table(table):
    return replace(report(), sections=[Section(heading="Ledger", tables=[ReportTable(result=table, citation_id="2")])])


def wide(rows):
    columns = [("entry", "text"), *((f"amount_{n}", "decimal", "KRW") for n in range(18)), ("remark", "text")]
    remark = "분기 말에 다시 확인할 것 checked again at the close"
    return result(
        columns, [[f"row{r}", *(f"{1_000_000 + r * 100 + n}.25" for n in range(18)), remark] for r in range(rows)]
    )


def page_of(file, format):
    text = file.decode()
    return lxml.html.fromstring(
        MarkdownIt().enable(["table", "strikethrough"]).render(text) if format == "md" else text
    )


def cells_of(file):
    return [cell for sheet in openpyxl.load_workbook(BytesIO(file)) for row in sheet for cell in row]


def text_of(file, format):
    if format == "pdf":
        text = " ".join(page.get_text(flags=pymupdf.TEXT_MEDIABOX_CLIP) for page in pymupdf.open(stream=file))
    elif format == "docx":
        text = " ".join(paragraph.text for paragraph in docx.Document(BytesIO(file)).element.xpath("//w:p"))
    elif format == "xlsx":
        text = " ".join(str(cell.value) for cell in cells_of(file) if cell.value is not None)
    else:
        text = page_of(file, format).text_content()
    return " ".join(text.split())
