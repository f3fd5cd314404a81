import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citewell.core.errors import TooLarge
from citewell.core.tables import column_names
from citewell.ingest.parsers import html
from tests.ingest.parsers.reading import contents, texts


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    path = tmp_path_factory.mktemp("html") / "stored"

    def parse(page):
        path.write_bytes(page if isinstance(page, bytes) else page.encode())
        return html.parse(path)

    return parse


def table(*rows):
    cells = ("".join(cell if cell.startswith("<t") else f"<td>{cell}" for cell in row) for row in rows)
    return f"<table><tr>{'<tr>'.join(cells)}</table>"


def test_headings_give_sections_and_paragraphs_are_counted(parse):
    parsed = parse("<title> Pay\n2026 </title><h1>Policy</h1><h2>Refunds</h2><p>Within\n<b>14</b> days.<br>No fee.")
    assert parsed.title == "Pay 2026"
    last = parsed.blocks[-1]
    assert (last.text, last.section, last.locator) == ("Within 14 days.\nNo fee.", ("Policy", "Refunds"), "paragraph 3")


def test_bold_lines_head_a_page_that_marks_no_headings(parse):
    page = "<p style='font:bold 14pt Times'>Item 1. Business<p><b>Staff</b><p><b>We hire.</b><p>We have 12."
    assert parse(page).blocks[-1].section == ("Item 1. Business", "Staff")
    assert parse(f"<h1>Report</h1>{page}").blocks[-1].section == ("Report",)


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<ol start=3><li>Pack<ul><li>box<li>tape</ul><li value=9>Send</ol>", "3. Pack\n  - box\n  - tape\n9. Send"),
        ("<ol><li>Pack</li><ol type=a><li>box<li>tape</ol></ol>", "1. Pack\n  a. box\n  b. tape"),
        ("<ol reversed style='list-style-type:upper-roman'><li>b<li>a</ol>", "II. b\nI. a"),
        ("<ol><li hidden>x<li><p>One<p>more</ol>", "1. One more"),
        ("<dl><dt>Fee<dd>5 euros<dd>waived<dt>Term:<dd>a year</dl>", "Fee: 5 euros\n  waived\nTerm: a year"),
        (
            "<p style='mso-list:l0 level1 lfo1'><![if !supportLists]><span style='mso-list:Ignore'>1.</span>"
            "<![endif]>Pack<o:p></o:p><p style='mso-list:l0 level2 lfo1'><span style='mso-list:Ignore'>o</span>box",
            "1. Pack\n  - box",
        ),
        (table(["•", "Pack"], ["•", "Send"]), "- Pack\n- Send"),
    ],
)
def test_list_has_one_item_a_line_with_its_number(parse, page, text):
    assert contents(parse(page)) == [("list", text)]


def test_code_keeps_its_layout(parse):
    assert contents(parse("<pre>\nif <b>x</b>:\n\n  y()\n</pre>")) == [("code", "if x:\n\n  y()")]


def test_figure_has_its_alt_text_and_caption(parse):
    parsed = parse("<figure><img alt='Floor plan'><figcaption>Level 2</figcaption></figure><img src=spacer.gif>")
    assert contents(parsed) == [("figure", "Floor plan\nLevel 2")]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("10<sup>6</sup> m on the 1<sup>st</sup>", "10^6 m on the 1st"),
        ("<s>14</s> 30 days", "~~14~~ 30 days"),
        ('<div style="display:flex"><s>14</s><span>30</span><span>5</span></div>', "~~14~~ 30 5"),
        ('<span style="display:table-cell">12</span><span style="display:table-cell">34</span>', "12 34"),
        ('Item 1<span style="float:right">20</span>', "Item 1 20"),
        ('5 <font face="Symbol">m</font>g <span style="font-family:\'Wingdings\'">ü</span>', "5 μg ✓"),
        ("<math><mfrac><mn>1</mn><mrow><mi>a</mi><mo>+</mo><mn>2</mn></mrow></mfrac></math>", "1/(a+2)"),
        ("<math><msup><mn>10</mn><mn>3</mn></msup><msqrt><mn>2</mn></msqrt></math>", "10^3√(2)"),
        ("re&shy;fund&nbsp;now", "refund now"),
        ("<input type=checkbox checked>Paid <input value=420><select><option>a<option selected>b", "☒ Paid 420 b"),
    ],
)
def test_inline_text_reads_as_it_is_shown(parse, page, text):
    assert texts(parse(page)) == [text]


@pytest.mark.parametrize(
    ("mark", "note"),
    [
        ("<a href='#fn1'><sup>1</sup></a>", "<ol><li id=fn1>See <a href='#CITEREF'>Kim</a>.<a href='#fnref1'>↩</a>"),
        ("<a href='#_ftn1'>[1]</a>", "<div id=ftn1><p><a href='#_ftnref1' name=_ftn1>[1]</a> See Kim.</div>"),
        ("<sup><a href='#note-a'>1</a></sup>", "<aside role=doc-footnote id=note-a>See Kim.</aside>"),
    ],
)
def test_footnote_follows_the_block_that_cites_it(parse, mark, note):
    blocks = parse(f"<h1>Leave</h1><p>Days: 25{mark}<h1>Pay</h1>{note}").blocks
    assert [block.text for block in blocks] == ["Leave", "Days: 25[1]", "[1] See Kim.", "Pay"]
    assert (blocks[2].kind, blocks[2].section, blocks[2].locator) == ("footnote", ("Leave",), "footnote 1")


def test_table_keeps_its_caption_spans_and_a_locator_a_row(parse):
    (block,) = parse(
        "<table><caption>In euros</caption><thead><tr><th rowspan=2>City<th colspan=2>Rate<tr><th>Day<th>Night"
        "<tfoot><tr><td>All<td>1<td>2<tbody><tr><th rowspan=0>Seoul<td>0<td>FALSE<tr><td><td>9</table>"
    ).blocks
    assert column_names(block.cells, block.header_rows) == ("City", "Rate Day", "Rate Night")
    assert block.text.split("\n")[2:] == ["Seoul | 0 | FALSE", "Seoul |  | 9", "All | 1 | 2"]
    assert (block.caption, block.locator, block.lines[3].locator) == ("In euros", "table 1, rows 1-5", "table 1, row 4")


def test_filing_table_loses_its_spacers_and_keeps_signs_with_their_figures(parse):
    block = parse(
        "<p>(In millions)</p>"
        + table(
            [""] * 9,
            ["", "", "<td colspan=6>Year ended June 30", ""],
            ["", "", "<td colspan=2>2026", "", "", "<td colspan=2>2025", ""],
            ["Sales", "&nbsp;", "$", "1,200", "", "", "$", "900", ""],
            ["Costs", "", "", "(300", ")", "", "<td colspan=2>(250", ")"],
            ["Margin", "", "", "75", "%", "", "", "72", "%"],
        )
    ).blocks[-1]
    assert column_names(block.cells, block.header_rows) == ("", "Year ended June 30 2026", "Year ended June 30 2025")
    assert block.text.split("\n")[2:] == ["Sales | $1,200 | $900", "Costs | (300) | (250)", "Margin | 75% | 72%"]
    assert block.caption == "(In millions)"


def test_column_of_currency_signs_with_a_heading_stays_a_column(parse):
    page = table(["Item", "Currency", "Price"], ["Tea", "$", "5"])
    assert texts(parse(page)) == ["Item | Currency | Price\nTea | $ | 5"]


def test_exported_sheet_has_its_title_row_as_the_caption(parse):
    (block,) = parse(table(["<td colspan=2>Stock", ""], ["", "", ""], ["Item", "Count", ""], ["Tea", "5", ""])).blocks
    assert (block.caption, block.header_rows, block.text) == ("Stock", 1, "Item | Count\nTea | 5")


@pytest.mark.parametrize("rows", [[["<th>Owner", "HR"], ["<th>Days", "5"]], [["Tea", "5"], ["Milk", "7"]]])
def test_table_of_names_and_values_has_no_heading_row(parse, rows):
    assert parse(table(*rows)).blocks[0].header_rows == 0


def test_layout_table_is_prose_and_the_table_inside_it_stays_one(parse):
    inner = table(["<th>Item", "<th>Price"], ["Tea", "5"])
    parsed = parse(table(["Acme", "News"], ["Aside", f"<h2>Prices</h2><p>From May.</p>{inner}"]))
    assert [block.kind for block in parsed.blocks] == ["paragraph", "paragraph", "heading", "paragraph", "table"]
    assert texts(parse(table(["(a)", "Pay on time."], ["(b)", "Keep it."]))) == ["(a) Pay on time.", "(b) Keep it."]


def test_table_of_too_many_cells_is_refused(parse):
    with pytest.raises(TooLarge, match="cells"):
        parse(table(["<th colspan=1000 rowspan=0>a"] * 6, *[["b"]] * 1000))


def test_navigation_scripts_and_styles_go_without_a_warning(parse):
    parsed = parse(
        "<style>p{margin:0}</style><script>run()</script><nav>Menu <a href=/>Home</a></nav><!--[if mso]>x<![endif]-->"
        "<div class=site-menu><a href=/a>About</a> | <a href=/b>Jobs</a></div><header><h1>Fees"
        "<a class=headerlink href=#fees>¶</a></h1></header><aside>Ask HR.</aside><footer>Valid from May.</footer>"
    )
    assert (texts(parsed), parsed.warnings) == (["Fees", "Ask HR.", "Valid from May."], ())


@pytest.mark.parametrize("page", ["<nav><a href=/>Home</a><p>Soup is free.", "<ul class=menu><li>Soup</ul>"])
def test_content_under_a_name_of_navigation_stays(parse, page):
    assert "Soup" in texts(parse(page))[-1]


HIDING = [
    "DISPLAY : none !important",
    "visibility:hidden",
    "font-size:0",
    "font:0/0 a",
    "font-size:1px",
    "opacity:0.0",
    "height:0;overflow:hidden",
    "position:absolute;left:-9999px",
    "text-indent:-999em",
    "position:absolute;clip:rect(0,0,0,0)",
    "transform:scale(0)",
    "color:#FFF",
    "color:rgb(254 254 254)",
    "color:transparent",
    "color:navy;background:#000080",
]


@pytest.mark.parametrize(
    "hidden",
    [f"<div style='{style}'><b>secret</b></div>" for style in HIDING]
    + [f"<style>.x {{ {style} }}</style><p class='y x'>secret</p>" for style in HIDING]
    + [
        "<p hidden>secret</p>",
        "<!-- secret -->",
        "<font color=white>secret</font>",
        "<img hidden alt=secret>",
        "<style>@media screen { h1, div > [data-x] { display: none } }</style><div><i data-x>secret</i></div>",
        "<style>#a {display:none} p.b {display:block}</style><p id=a class=b>secret</p>",
        "<style>.b {display:none!important}</style><p class=b style='display:block'>secret</p>",
    ],
)
def test_hidden_text_is_left_out_and_reported_by_place_and_size(parse, hidden):
    parsed = parse(f"<p>Before.</p>{hidden}<p>After.</p>")
    assert texts(parsed) == ["Before.", "After."]
    assert [(warning.code, warning.message) for warning in parsed.warnings] == [
        ("hidden_text", "Comments, deleted or hidden text (6 characters) were left out near paragraph 1.")
    ]


@pytest.mark.parametrize(
    "page",
    [
        "<div style='background:#123'><p style='color:white'>Shown",
        "<body bgcolor=000000 text=white>Shown",
        "<style>body {background:black} p {color:#fff}</style><p>Shown",
        "<div style='background:url(a.jpg)'><p style='color:#fff'>Shown",
        "<p style='color:#fff;background-color:var(--brand)'>Shown",
        "<div style='font-size:0'><p style='font-size:14px'>Shown",
        "<div style='visibility:hidden'><p style='visibility:visible'>Shown",
        "<details>Shown</details>",
        "<p hidden=until-found>Shown",
        "<p aria-hidden=true style='height:0;opacity:.5;color:#ccc'>Shown",
        "<style>@media print {p {display:none}} @media (max-width:600px) {p {display:none}}</style><p>Shown",
        "<style>p:hover, p::after, p:odd(, {display:none}</style><p>Shown",
        "<style>p {display:none} .on {display:block}</style><p class=on>Shown",
        "<script src='a.js'/><p>Shown",
    ],
)
def test_text_that_a_reader_sees_is_kept(parse, page):
    parsed = parse(page)
    assert (texts(parsed), parsed.warnings) == (["Shown"], ())


def test_invisible_cell_keeps_its_column(parse):
    page = table(["A", "B", "C"], ["1", "<td style='opacity:0'>secret", "3"])
    assert texts(parse(page)) == ["A | B | C\n1 |  | 3"]


def test_frame_is_reported_and_not_opened(parse):
    assert [warning.code for warning in parse("<p>A<iframe src=other.html></iframe>").warnings] == ["unread_content"]


@pytest.mark.parametrize(
    ("declaration", "text", "encoding"),
    [
        ("<meta charset=shift_jis>", "返金は14日以内", "shift_jis"),
        ("<meta http-equiv=Content-Type content='text/html; charset=ks_c_5601-1987'>", "똠방각하", "cp949"),
        ("<?xml version='1.0' encoding='ISO-8859-2'?>", "Łódź", "iso-8859-2"),
        ("<meta charset=iso-8859-1>", "“café” €5", "cp1252"),
        ("<meta charset=euc-kr>", "환불은 14일", "utf-8"),
        ("<meta charset=utf-8>", "환불은 14일", "utf-16"),
        ("<meta charset=utf-16>", "Plain", "ascii"),
        ("", "환불은 14일 이내에", "cp949"),
    ],
)
def test_page_is_read_in_its_encoding(parse, declaration, text, encoding):
    assert texts(parse(f"{declaration}<p>{text}".encode(encoding))) == [text]


def test_stray_byte_spoils_only_itself_and_is_reported(parse):
    parsed = parse("<meta charset=utf-8><p>café ".encode() + b"\x92")
    assert (texts(parsed), parsed.warnings[0].code) == (["café \ufffd"], "unread_content")


@pytest.mark.parametrize("tag", ["<div>", "<font size=2>", "<ul><li>", "<table><tr><td>", "<blockquote><s>", "<h2><b>"])
def test_tags_left_open_thousands_deep_lose_nothing(parse, tag):
    parsed = parse("".join(f"{tag}w{number} " for number in range(2000)))
    assert re.findall(r"w\d+", " ".join(texts(parsed))) == [f"w{number}" for number in range(2000)]


@pytest.mark.parametrize("tag", ["div", "span", "b", "BLOCKQUOTE"])
def test_nesting_is_read_up_to_the_limit_and_then_refused(parse, tag):
    def nested(depth):
        return f"<{tag} class=a>" * depth + "deep<br>" + f"</{tag}>" * depth

    assert "deep" in texts(parse(nested(200) * 2))[0]
    for depth in (201, 20_000):
        with pytest.raises(TooLarge, match="nested more than 200"):
            parse(nested(depth))


@pytest.mark.parametrize("tag", ["<div>", "<x-box>"])
def test_tags_left_open_are_read_up_to_their_own_limit_and_then_refused(parse, tag):
    assert texts(parse(tag * 10_000 + "deep")) == ["deep"]
    with pytest.raises(TooLarge, match="left open"):
        parse(tag * 10_001 + "deep")


def test_paragraphs_and_breaks_that_are_never_closed_are_not_nested(parse):
    assert len(parse("<p>One<br>line" * 10_500).blocks) == 10_500


TAGS = "p div h2 ul ol li dl dt dd table tr td th caption thead tfoot pre figure figcaption b sup details"
MARKUP = [f"<{slash}{tag}>" for tag in TAGS.split() for slash in ("", "/")]
MARKUP += ["<td rowspan=2>", "<td colspan=2>", "<table><tr><td>", "<br>", "<li id=fn1>", "<a href=#fn1>", "</a>"]


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(st.lists(st.tuples(st.sampled_from(MARKUP), st.booleans()), max_size=25))
def test_no_visible_word_is_lost_in_any_markup(parse, markup):
    page = "".join(tag + f" word{number}x " * worded for number, (tag, worded) in enumerate(markup))
    blocks = parse(page).blocks
    found = {word for block in blocks for word in re.findall(r"word\d+x", f"{block.caption} {block.text}")}
    assert found == set(re.findall(r"word\d+x", page))
    assert all(block.locator for block in blocks)


def test_marked_edit_reads_as_accepted(parse):
    parsed = parse("<p>Pay in <del>30</del><ins>45</ins> days")
    assert contents(parsed) == [("paragraph", "Pay in 45 days")]
    assert [warning.code for warning in parsed.warnings] == ["hidden_text"]


def test_icon_in_a_cell_is_read_by_its_name(parse):
    cells = '<td><svg><title>Yes</title></svg><td><i aria-label="No"></i><td><span title="Tip">5</span>'
    assert contents(parse(f"<table><tr><th>SSO{cells}</table>")) == [("table", "SSO | Yes | No | 5")]
