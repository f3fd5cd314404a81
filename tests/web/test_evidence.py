import io
import re

import numpy as np
import openpyxl
import pymupdf
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.api.openai_client import complete
from tests.chat_server import Call
from tests.support import sales_csv
from tests.web.browsing import PHONE, add_files, ask, button, link


def manual(rotation):
    """Three pages. One word on the second is red, so that a screenshot shows where it really is."""
    document = pymupdf.open()
    for text in ("Visitors sign in at the front desk.", "Keys are kept in the blue cabinet.", "Lights go off at ten."):
        document.new_page().insert_text((72, 100), text)
    page, lead = document[1], "The code of the vault is "
    page.insert_text((150, 700), lead, fontsize=14)
    page.insert_text(
        (150 + pymupdf.get_text_length(lead, fontsize=14), 700), "tangerine.", fontsize=14, color=(1, 0, 0)
    )
    page.set_rotation(rotation)
    return document.tobytes()


def assert_the_highlight_covers_the_red_word(page):
    expect(page.locator(".mark")).to_have_count(1)
    pixels = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB")).astype(int)
    rows, columns = np.nonzero(pixels[..., 0] - pixels[..., 1] > 110)
    mark, sheet = page.locator(".mark").bounding_box(), page.locator(".sheet").bounding_box()
    assert len(rows) > 20, "the word is not in view"
    assert mark["x"] - 2 <= columns.min() and columns.max() <= mark["x"] + mark["width"] + 2
    assert mark["y"] - 2 <= rows.min() and rows.max() <= mark["y"] + mark["height"] + 2
    assert mark["width"] * mark["height"] < sheet["width"] * sheet["height"] / 50


def test_a_completions_link_opens_the_place_for_a_user_who_does_not_hold_the_key(visit, company):
    company.add("manual.pdf", manual(0), readers="everyone")
    [annotation] = complete(company, "What is the code of the vault?").choices[0].message.annotations
    page = visit(company.new_user("ana"), annotation.url_citation.url)
    assert_the_highlight_covers_the_red_word(page)
    button(page, "Next page").click()
    expect(page.locator(".mark")).to_have_count(0)


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_citation_highlights_the_word_on_its_page_also_when_rotated_and_zoomed(visit, company, rotation):
    page = visit(company, "/library")
    add_files(page, **{"manual.pdf": manual(rotation)})
    expect(page.get_by_text("1 of 1 added")).to_be_visible()
    link(page, "New chat").click()
    ask(page, "What is the code of the vault?").locator("a.marker").click()
    assert_the_highlight_covers_the_red_word(page)
    width = page.locator(".sheet").bounding_box()["width"]
    for _ in range(3):
        button(page, "Zoom in").click()
    assert page.locator(".sheet").bounding_box()["width"] == pytest.approx(2 * width, abs=20)
    for _ in range(4):
        button(page, "Rotate").click()
        assert_the_highlight_covers_the_red_word(page)

    button(page, "Next page").click()
    expect(page.get_by_alt_text("page 3", exact=True)).to_be_visible()
    expect(page.locator(".mark")).to_have_count(0)
    page.reload()
    button(page, "Back to the citation").click()
    assert_the_highlight_covers_the_red_word(page)
    with page.expect_download() as download:
        link(page, "Download").click()
    assert download.value.suggested_filename == "manual.pdf" and download.value.path().read_bytes().startswith(b"%PDF")


def test_the_keyboard_opens_turns_and_closes_the_evidence_on_a_narrow_screen(visit, company):
    company.add("manual.pdf", manual(0))
    page = visit(company, viewport=PHONE)
    marker = ask(page, "What is the code of the vault?").locator("a.marker")
    marker.press("Enter")
    assert_the_highlight_covers_the_red_word(page)
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_alt_text("page 1", exact=True)).to_be_visible()
    page.get_by_role("textbox", name="Page").fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_alt_text("Page 2, with this highlighted")).to_be_visible()
    page.keyboard.press("Escape")
    expect(marker).to_be_focused()


def test_an_older_version_marks_its_sentence_and_leads_to_the_newer_one(visit, company):
    for days, start in ((14, "2024-01-01"), (30, "2025-03-01")):
        text = f"# Refunds\n\nWe sell pumps.\n\nKeep your receipt. The refund window is {days} days."
        company.add("refunds.md", text, effective_from=start)
    page = visit(company)
    page.get_by_text("As of today").click()
    page.get_by_label("Use the versions in force on").fill("2024-06-01")
    ask(page, "How long is the refund window?").locator("a.marker").click()
    evidence = page.get_by_role("complementary")
    expect(evidence.locator("mark")).to_have_text("Keep your receipt. The refund window is 14 days.")
    expect(evidence).to_contain_text("In force 1 Jan 2024 to 28 Feb 2025")
    expect(evidence).to_contain_text("A newer version exists. Version 2 applies from 1 Mar 2025.")
    link(evidence, "See what changed").click()
    expect(page.locator("del b")).to_have_text("14")
    expect(page.locator("ins b")).to_have_text("30")


def test_a_sheet_marks_the_cited_row_among_many(visit, company):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Stock to count"
    for row in [("Part", "Shelf"), *((f"Bolt {n}" if n != 700 else "Gyroscope", f"S{n}") for n in range(2, 720))]:
        book.active.append(row)
    book.save(saved)
    company.add("stock.xlsx", saved.getvalue())
    page = visit(company)
    ask(page, "Which shelf is the gyroscope on?").locator("a.marker").first.click()
    expect(page.locator("tr.cited td")).to_have_text(["700", "Gyroscope", "S700"])
    expect(page.locator("tr.cited")).to_be_in_viewport()
    button(page, "Show the part before").click()
    expect(page.get_by_role("cell", name="Bolt 2", exact=True)).to_be_visible()


def test_a_query_shows_its_sql_and_rows_and_a_calculation_its_inputs(visit, studio, model):
    studio.add("sales.csv", sales_csv(10))
    page, sql = visit(studio), "SELECT sum(amount) AS total FROM sales"
    model.script(Call("sql", {"query": sql}), "The total amount of sales is 55 [1].")
    ask(page, "What is the total amount of sales?").locator("a.marker").click()
    expect(page.locator(".evidence pre")).to_have_text(sql)
    expect(page.locator(".evidence td")).to_have_text(["55"])

    studio.add("results.md", "# Results\n\n| (USD millions) | 2025 | 2024 |\n|---|---|---|\n| Revenue | 500 | 400 |")
    model.script(Call("calculate", {"expression": "500 - 400"}), "")
    link(page, "New chat").click()
    button(page, "Agent").click()
    ask(page, "By how much did revenue grow from 2024 to 2025?").locator("a.marker").first.click()
    expect(page.locator(".evidence pre")).to_contain_text("500 - 400 = 100")
    expect(page.locator(".evidence li")).to_have_text([re.compile("^500.*2025.*results.md"), re.compile("^400.*2024")])


def test_a_search_marks_the_words_and_keeps_to_its_filters(visit, company):
    for collection in ("legal", "sales", "support"):
        company.add(f"{collection}.md", f"🙂 The {collection} team refunds damaged pumps.", collection=collection)
    page = visit(company, "/search?q=refunded+pump")
    expect(page.locator(".hits li")).to_have_count(3)
    expect(page.locator(".hits li").first.locator("mark")).to_have_text(["refunds", "pumps"])
    page.get_by_text("All collections").click()
    page.get_by_label("legal").check()
    page.get_by_label("support").check()
    page.reload()
    expect(page.locator(".hits li")).to_have_count(2)
    expect(page.locator(".hits")).not_to_contain_text("sales")
    link(page, "Why these results").click()
    page.locator(".paths a").first.click()
    expect(page.locator(".evidence mark")).to_contain_text("refunds damaged pumps")


@pytest.mark.parametrize("rotation", [0, 90])
def test_on_a_phone_the_viewer_opens_zoomed_to_the_cited_line(visit, company, rotation):
    company.add("manual.pdf", manual(rotation))
    page = visit(company, viewport=PHONE)
    ask(page, "What is the code of the vault?").locator("a.marker").click()
    assert_the_highlight_covers_the_red_word(page)
    expect(page.locator(".mark")).to_be_in_viewport(ratio=1)
    assert page.locator(".sheet").bounding_box()["width"] > 2 * PHONE["width"]

    button(page, "Next page").click()
    expect(page.locator(".zoom")).to_have_text("100%")
    button(page, "Back to the citation").click()
    button(page, "Zoom out").click()
    expect(page.locator(".zoom")).to_have_text("200%")
