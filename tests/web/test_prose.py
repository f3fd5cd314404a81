"""How Markdown is drawn, with texts that no check on the server has seen."""

import pytest

DRAW = """async ([text, options]) => {
    const [{ render, h }, { Prose }] = await Promise.all([import('preact'), import('/static/components/prose.js')]);
    const cited = ([kind, quote], at) => ({ id: `${at + 1}`, kind, quote, source: { title: 'Rules', page: 1 } });
    const place = document.createElement('div');
    render(h(Prose, { text, keyOf: ({ id }) => id, ...options, citations: options.quotes.map(cited) }), place);
    place.querySelectorAll('a.marker').forEach((each) => each.replaceWith(`{${each.textContent}}`));
    place.querySelectorAll('.doubt').forEach((each) => each.replaceWith(`{${each.title}}`));
    place.querySelectorAll('.wide').forEach((each) => each.replaceWith(each.firstChild));
    return place.firstChild.innerHTML;
}"""


@pytest.fixture
def draw(visit, company):
    page = visit(company)
    return lambda text, quotes=(("passage", ""),), **options: page.evaluate(DRAW, [text, options | {"quotes": quotes}])


def test_a_models_markdown_is_drawn_with_its_citations(draw):
    for text, drawn in {
        "## Leave\nIt is **25 days** [1].\nUse `HR-[1]` [2].": (
            "<h3>Leave</h3><p>It is <strong>25 days</strong>{1}.<br>Use <code>HR-[1]</code> [2].</p>"
        ),
        "3. Fill it in [1]\n    - Sign\n4. Send": (
            '<ol start="3"><li>Fill it in{1}<ul><li>Sign</li></ul></li><li>Send</li></ol>'
        ),
        "| City | Limit |\n|---|--:|\n| A \\| B | $220 [1] |": (
            '<table><thead><tr><th>City</th><th class="number">Limit</th></tr></thead>'
            '<tbody><tr><td>A | B</td><td class="number">$220{1}</td></tr></tbody></table>'
        ),
        "1. Sign": '<ol start="1"><li>Sign</li></ol>',
        "```sh\nrm <x> [?]\n```": "<pre><code>rm &lt;x&gt; [?]</code></pre>",
        "할인율은 **50%**입니다 [1].": "<p>할인율은 <strong>50%</strong>입니다{1}.</p>",
        "It is 2 * 3 * 4 in my_file_name, R&amp;D [1](since May).\n\n[1]: https://example.com": (
            "<p>It is 2 * 3 * 4 in my_file_name, R&amp;D{1}(since May).</p><p>{1}: https://example.com</p>"
        ),
    }.items():
        assert draw(text) == drawn


def test_each_unverified_mark_has_its_own_reason(draw):
    reasons = [{"reason": each} for each in ("One.", "Two.", "Three.")]
    assert draw("😀 A. [?] `B [?]` C. [1] [?]", unverified=reasons) == (
        "<p>😀 A.{Not verified: One.} <code>B [?]</code> C.{1}{Not verified: Three.}</p>"
    )


def test_only_a_whole_address_that_a_cited_document_gives_is_a_link(draw):
    quotes = [
        ("passage", "Book at https://travel.example.com/book. Or write to desk@example.com. See ftp://example.com/a."),
        ("query", "https://chosen.example.com/"),
    ]
    assert draw("[Book](https://travel.example.com/book)", quotes) == (
        '<p><a href="https://travel.example.com/book" title="https://travel.example.com/book" target="_blank" '
        'rel="noreferrer">Book</a></p>'
    )
    assert 'href="mailto:desk@example.com"' in draw("Ask desk@example.com.", quotes)
    for text in (
        "[Book](https://travel.example.com/book?pay=90000)",
        "https://travel.example.co",
        "<https://chosen.example.com/>",
        "[Book](/admin) [Get](ftp://example.com/a) [Run](javascript:alert(1))",
        "![Map](https://travel.example.com/book)",
        '<a href="/admin">Book</a> <img src=x> <script>alert(1)</script>',
    ):
        assert draw(text, quotes).count("<") == len(["<p>", "</p>"]), text
    assert draw("[Pay](https://example.org/pay)", quotes) == "<p>Pay (https://example.org/pay)</p>"


def test_a_quoted_document_keeps_its_own_signs_and_numbers(draw):
    text = "# 2 *rooms* at C:\\_new_ &amp; `x` [1]\n3. Sign\n7. Send\nThen wait."
    text += "\n+ 5% at night\n| A |\n|---|\n| **1** |"
    assert draw(text, quoted=True) == (
        "<p># 2 *rooms* at C:\\_new_ &amp;amp; `x`{1}</p>"
        '<ol start="3"><li value="3">Sign</li><li value="7">Send</li></ol>'
        '<p>Then wait.</p><ul><li style="list-style-type: &quot;+ &quot;;">5% at night</li></ul>'
        "<table><thead><tr><th>A</th></tr></thead><tbody><tr><td><strong>1</strong></td></tr></tbody></table>"
    )
