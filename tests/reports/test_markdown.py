"""A model's Markdown in each format of a report."""

from dataclasses import replace
from io import BytesIO

import docx
import openpyxl
import pymupdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewell.core.reports import Section
from citewell.reports.rendering import MEDIA_TYPES, as_markdown, as_text, render
from tests.reports.report_samples import page_of, report, text_of

every_format = pytest.mark.parametrize("format", MEDIA_TYPES)
WRITTEN = """Refunds take **30 days**, *not* more. [1] 수수료는 **5%**입니다. [1] Kim may know why. [?]

### Steps

3. Run `refund --now`. [1]
   - Keep the receipt. [1]
4. Wait. [?]

| Region | Sales |
| --- | --: |
| North \\| East | 1,200.5 [2] |
| **Total** | **3,400** [2][3] |

```
=SUM(A1)
```"""


def holding(text, markdown=True):
    return replace(report(), sections=[Section(heading="Refunds", text=text, markdown=markdown)], notes=[])


@every_format
def test_no_sign_of_markdown_is_left_and_the_mark_of_doubt_is_kept_and_explained_once(format):
    text = text_of(render(holding(WRITTEN), format), format)
    kept = ("Refunds take 30 days, not more. [1]", "5%입니다", "why. [?]", "Wait. [?]", "North | East", "=SUM(A1)")
    assert [each for each in kept if each not in text] == []
    assert [sign for sign in ("**", "`", "###", "--:") if sign in text] == []
    assert text.count("marked [?] could not be verified") == 1
    assert "could not be verified" not in text_of(render(holding("It is so. [1]"), format), format)


@pytest.mark.parametrize("format", ["md", "html"])
def test_a_page_has_the_elements(format):
    page = page_of(render(holding(WRITTEN), format), format)
    assert {"30 days", "5%", "Total", "3,400"} <= set(page.xpath("//strong/text()"))
    assert page.xpath("//em/text() | //h3/text() | //li//code/text()") == ["not", "Steps", "refund --now"]
    assert page.xpath("//ol/@start")[0] == "3" and "Keep the receipt" in page.xpath("string(//ul/li)")
    assert page.xpath("//th/text()") == ["Region", "Sales", "Source"]
    assert page.xpath("//td/a/@href") == ["#source-2", "#source-2", "#source-3"]


def test_word_has_the_looks_the_list_and_the_table():
    document = docx.Document(BytesIO(render(holding(WRITTEN), "docx")))
    runs = [run for paragraph in document.paragraphs for run in paragraph.runs]
    assert [run.text for run in runs if run.bold or run.italic] == ["30 days", "not", "5%"]
    assert [run.text for run in runs if run.font.name == "Courier New"] == ["refund --now"]
    styles = [each.style.name for each in document.paragraphs]
    assert styles[4:8] == ["Heading 2", "List Number", "List Bullet", "List Number"]
    total = document.tables[0].rows[2].cells
    assert [cell.text for cell in total] == ["Total", "3,400", "[2][3]"] and total[1].paragraphs[0].runs[0].bold


def test_a_pdf_has_the_fonts():
    lines = (
        line
        for block in pymupdf.open(stream=render(holding(WRITTEN), "pdf"))[0].get_text("dict")["blocks"]
        for line in block.get("lines", ())
    )
    fonts = {span["text"].strip(): span["font"] for line in lines for span in line["spans"]}
    assert "Bold" in fonts["30 days"] and "Bold" in fonts["3,400"] and "Mono" in fonts["refund --now"]


def test_a_workbook_has_the_looks_and_the_tables_numbers():
    book = openpyxl.load_workbook(BytesIO(render(holding(WRITTEN), "xlsx")), rich_text=True)
    assert [block.text for block in book["Report"]["A5"].value if block.font.b] == ["30 days", "5%"]
    assert list(book["Table 1"].values)[1:3] == [("North | East", 1200.5, "[2]"), ("Total", 3400, "[2][3]")]


@pytest.mark.parametrize("format", ["md", "html"])
def test_a_models_links_pictures_and_tags_stay_words(format):
    text = "[a](https://x.test/a) ![b](https://x.test/b.png) <https://x.test> <script>c</script>\n\n[1]: //x.test"
    page = page_of(render(holding(f"{text}\n\n| <img src=x> |\n| - |\n| [d](javascript:e) |"), format), format)
    assert not page.xpath("//script | //img") and all(link.startswith("#") for link in page.xpath("//@href"))
    assert "a (https://x.test/a)" in page.text_content() and "<script>c</script>" in page.text_content()


def test_a_quotation_keeps_its_tables_and_its_stars():
    page = page_of(render(holding("Rates:\n| Item | Price |\n| - | - |\n| *Tea* | 2 [1] |", False), "html"), "html")
    assert page.xpath("//td/text()") == ["*Tea*", "2"]


@given(st.text("ab1 *_`[]()<>#|\\&;!~+=:.", min_size=1).map(lambda text: " ".join(text.split())))
def test_plain_text_that_is_turned_into_markdown_reads_the_same(text):
    assert as_text(holding(as_markdown(text))) == as_text(holding(text, markdown=False))
