from axe_playwright_python.sync_playwright import Axe

from tests.receivers import Hook
from tests.web.browsing import PHONE
from tests.web.tour import furnish, walk

SPILLING = """() => [...document.querySelectorAll('html, .page, .thread, .dock, dialog')]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.className || each.tagName)"""


def test_no_page_has_a_serious_barrier_or_scrolls_sideways(visit, writing_server, model, tmp_path):
    with Hook() as hook:
        pages = furnish(writing_server.admin, model, hook, tmp_path)
    faults = []
    for options in ({}, {"viewport": PHONE, "locale": "ko-KR", "color_scheme": "dark"}):
        page = visit(writing_server.admin, **options)
        for name in walk(page, pages):
            if not page.evaluate("'axe' in window"):
                page.evaluate(Axe().axe_script)
            found = page.evaluate("axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
            serious = (each for each in found if each["impact"] in ("serious", "critical"))
            faults += [(name, options, each["id"], each["nodes"][0]["html"]) for each in serious]
            faults += [(name, options, "too wide", each) for each in page.evaluate(SPILLING)]
    assert faults == []
