"""The web app in Chromium: its first load, a cited page, a library of 10,000 documents and a viewer of 500 pages.

The library's documents are synthetic rows in the catalog. The long PDF is the given files joined, so its pages are
real. A time runs from the click or key to the frame after the result is on the page, and no picture is fetched ahead.
"""

import argparse
import random
import shutil
import statistics
import tempfile
from contextlib import closing
from pathlib import Path

import pymupdf
from measuring import KEY, report, serve
from playwright.sync_api import sync_playwright
from synthetic import settings, store

from citewell.app.services import Services
from citewell.core.chunks import Chunk
from citewell.core.documents import Collection

DOCUMENTS, PAGES, TIMES = 10_000, 500, 20
QUERIES = ("revenue", "income taxes", "risk factors", "cash flows", "employees")
TIMED = """async ([act, isDone]) => {
    const frame = () => new Promise(requestAnimationFrame), started = performance.now();
    await act();
    while (!isDone()) await frame();
    await frame();
    return performance.now() - started;
}"""
BYTES = """() => ['navigation', 'resource'].flatMap((type) => performance.getEntriesByType(type))
    .reduce((sum, entry) => sum + entry.transferSize, 0)"""


def timed(page, act, is_done):
    """Both are JavaScript expressions, in which `$` finds an element."""
    return page.evaluate(f"() => (($) => ({TIMED})([() => {act}, () => {is_done}]))((s) => document.querySelector(s))")


def typing(selector, text, event):
    return f"Object.assign($('{selector}'), {{value: '{text}'}}).dispatchEvent(new Event('{event}'))"


def summary(milliseconds):
    return {"median_ms": round(statistics.median(milliseconds)), "most_ms": round(max(milliseconds))}


def fill_library(home):
    with closing(Services(settings(home))) as services, services.stores.catalog.write() as tx:
        archive = Collection(name="archive", writers=[], owner=None)
        tx.accounts.ensure_tenant("default")
        tx.documents.save_collection("default", archive)
        for number in range(DOCUMENTS):
            document = tx.documents.add("default", archive, f"contracts/{number:05}.md", "admin", ["everyone"])
            store(tx, document.id, "", [Chunk(text="Terms.", section=(), page=None, parts=(), context="")])


def long_pdf(folder, path):
    with pymupdf.open() as joined:
        for file in sorted(folder.glob("*.pdf")):
            if len(joined) < PAGES:
                with pymupdf.open(file) as part:
                    joined.insert_pdf(part, to_page=min(len(part), PAGES - len(joined)) - 1)
        assert len(joined) == PAGES, f"The files have fewer than {PAGES} pages."
        joined.save(path)
    return path


def first_load(page):
    page.goto("/")
    page.wait_for_selector(".composer")
    return round(page.evaluate(BYTES) / 1000)


def cited_pages(page):
    for query in QUERIES:
        for hit in range(1, TIMES // len(QUERIES) + 1):
            page.goto(f"/search?q={query}&collection=shared")
            page.wait_for_selector(".hits li")
            yield timed(page, f"$('.hits li:nth-child({hit}) a').click()", "$('.sheet img')?.complete && $('.mark')")


def library(page):
    times = {"open": [], "next_page": [], "filter": []}
    for number in random.Random(0).sample(range(DOCUMENTS), TIMES):
        page.goto("/approvals")
        page.wait_for_selector("main h1")
        times["open"].append(timed(page, """$('nav a[href="/library"]').click()""", "$('.documents')"))
        row, first = "$('.documents small').textContent", page.text_content(".documents small")
        times["next_page"].append(timed(page, """$('a[href$="skip=50"]').click()""", f"{row} != '{first}'"))
        name = f"{number:05}"
        times["filter"].append(timed(page, typing("[type=search]", name, "input"), f"{row}.includes('{name}')"))
    return {name: summary(each) for name, each in times.items()}


def jumps(page, document_id):
    page.goto(f"/documents/{document_id}/versions/1")
    for number in random.Random(0).sample(range(3, PAGES + 1), TIMES):
        page.wait_for_selector(".sheet img")
        page.wait_for_timeout(1000)
        yield timed(page, typing(".tools input", number, "change"), f"""$('img[alt="page {number}"]')?.complete""")


def main(folder, scratch):
    fill_library(scratch / "home")
    with serve(scratch / "home", CITEWELL_EMBEDDING_MODEL="none") as server, sync_playwright() as playwright:
        upload = server.upload(long_pdf(folder, scratch / "long.pdf"), readers="everyone")
        server.wait(upload)
        member = server.http.post("/v1/users", json={"name": "member"}).json()["api_key"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking", "--no-proxy-server"]
        )

        def visit(key, locale="en"):
            context = browser.new_context(base_url=str(server.http.base_url), locale=locale)
            context.request.post("/v1/session", data={"key": key})
            return context.new_page()

        report(
            {
                "first_load_kb": {locale: first_load(visit(KEY, locale)) for locale in ("en", "ko")},
                "cited_page": summary(list(cited_pages(visit(member)))),
                "library": library(visit(member)),
                "jump_to_a_page": summary(list(jumps(visit(member), upload["document_id"]))),
            }
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pdfs", type=Path, help="a folder of company reports, with 500 pages or more in all")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().pdfs, Path(scratch))
