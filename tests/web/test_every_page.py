from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

from tests.receivers import Hook
from tests.web.browsing import PHONE
from tests.web.tour import furnish, walk

FAULTS = Path(__file__).with_name("faults.js").read_text(encoding="utf-8")
SPOIL = """() => {
    document.querySelector('dialog')?.close();
    const [faint, nameless] = ['p', 'button'].map((tag) => document.createElement(tag));
    faint.textContent = 'Faint and wide';
    Object.assign(faint.style, { color: '#333', width: '200vw' });
    document.querySelector('.page').prepend(faint, nameless);
}"""


def test_no_page_has_a_serious_barrier_or_scrolls_sideways(visit, writing_server, model, tmp_path):
    with Hook() as hook:
        pages = furnish(writing_server.admin, model, hook, tmp_path)
    faults = []
    for options in ({}, {"viewport": PHONE, "locale": "ko-KR", "color_scheme": "dark"}):
        page = visit(writing_server.admin, sign_in=False, **options)
        page.evaluate(Axe().axe_script)
        for name, within in walk(page, pages, writing_server.admin.key):
            faults += [(name, options, *each) for each in page.evaluate(FAULTS, within)]
    assert faults == []
    page.evaluate(SPOIL)
    assert [fault for fault, _ in page.evaluate(FAULTS, "main")] == ["button-name", "color-contrast", "too wide"]
