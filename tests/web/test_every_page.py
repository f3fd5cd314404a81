from axe_playwright_python.sync_playwright import Axe

from tests.receivers import Hook
from tests.web.browsing import PHONE
from tests.web.tour import furnish, walk

FAULTS = """async (within) => {
    const isSerious = (rule) => ['serious', 'critical'].includes(rule.impact);
    const isUsual = (rule) => rule.enabled && !rule.tags.includes('experimental');
    const runOnly = axe._audit.rules.filter((rule) => isSerious(rule) && isUsual(rule)).map((rule) => rule.id);
    // A row, or a part that pages share, is passed over if one that differs only in its words has been checked.
    const seen = (window.seen ??= new Set());
    const parts = [...document.querySelectorAll(`${within} :is(tbody tr, .list > li, .waterfall li, .composer)`)];
    const isRepeat = (each) => {
        const markup = each.outerHTML.replace(/ (?!class|role|tabindex)([\\w-]+)="[^"]+"/g, ' $1')
            .replace(/>[^<]+</g, '>.<');
        const look = [each.parentNode.closest('[class]').className, each.clientWidth, markup].join();
        return seen.has(look) || !seen.add(look);
    };
    const include = within == 'html' ? document : within;
    const options = { runOnly, resultTypes: ['violations'], selectors: false };
    const { violations } = await axe.run({ include, exclude: parts.filter(isRepeat) }, options);
    const spilling = [...document.querySelectorAll('html, .page, .thread, .dock, dialog')]
        .filter((each) => each.scrollWidth > each.clientWidth + 1);
    return [
        ...violations.map((each) => [each.id, each.nodes[0].html]),
        ...spilling.map((each) => ['too wide', each.className || each.tagName]),
    ];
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
    page.evaluate("document.querySelector('dialog')?.close()")
    page.evaluate("document.querySelector('.page').append(document.createElement('button'))")
    assert ["button-name", "<button></button>"] in page.evaluate(FAULTS, "main")
