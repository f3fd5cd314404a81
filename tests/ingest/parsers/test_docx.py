import io
import zipfile

import docx
import pytest
from PIL import Image

from citewell.core.errors import TooLarge, UnreadableFile
from citewell.ingest.parsers.docx import parse
from tests.ingest.parsers.reading import codes, texts

MAIN = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
SPACES = (
    f'xmlns:w="{MAIN}" xmlns:r="{LINKS}" xmlns:v="urn:schemas-microsoft-com:vml"'
    ' xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
    ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    ' xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"'
    ' xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"'
    ' xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape"'
)
WHITE = '<w:color w:val="FFFFFF"/>'
NAVY = '<w:shd w:val="clear" w:fill="1F3864"/>'


def r(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(content, settings=""):
    return f"<w:p><w:pPr>{settings}</w:pPr>{content if content.startswith('<') else r(content)}</w:p>"


def tc(content, settings=""):
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{content if content.startswith('<') else p(content)}</w:tc>"


def tr(*cells, settings=""):
    return f"<w:tr><w:trPr>{settings}</w:trPr>{''.join(c if c.startswith('<') else tc(c) for c in cells)}</w:tr>"


def tbl(*rows, settings=""):
    return f"<w:tbl><w:tblPr>{settings}</w:tblPr>{''.join(rows)}</w:tbl>"


def styled(name):
    return f'<w:pStyle w:val="{name}"/>'


def style(name, label, content=""):
    return f'<w:style w:styleId="{name}"><w:name w:val="{label}"/>{content}</w:style>'


def listed(name, depth=0):
    return f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{name}"/></w:numPr>'


def scheme(*levels):
    inner = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (kind, text) in enumerate(levels)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    lists = "".join(
        f'<w:num w:numId="{name}"><w:abstractNumId w:val="0"/>{extra}</w:num>'
        for name, extra in ((1, ""), (2, ""), (3, restart))
    )
    return f'<w:abstractNum w:abstractNumId="0">{inner}</w:abstractNum>{lists}'


def mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def field(instruction, result):
    code = f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    return mark("begin") + code + mark("separate") + r(result) + mark("end")


def deleted(text):
    return f"<w:del><w:r><w:delText>{text}</w:delText></w:r></w:del>"


def links(targets):
    entries = "".join(f'<Relationship Id="{k}" Type="{LINKS}/{k}" Target="{t}"/>' for k, t in targets.items())
    return (
        f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{entries}</Relationships>'
    )


@pytest.fixture
def read(tmp_path):
    def read(*body, prologue="", spaces=SPACES, **parts):
        with zipfile.ZipFile(tmp_path / "file", "w") as archive:
            archive.writestr("_rels/.rels", links({"officeDocument": "word/document2.xml"}))
            archive.writestr("word/_rels/document2.xml.rels", links({kind: f"{kind}.xml" for kind in parts}))
            main = f"{prologue}<w:document {spaces}><w:body>{''.join(body)}</w:body></w:document>"
            archive.writestr("word/document2.xml", main)
            for kind, content in parts.items():
                archive.writestr(f"word/{kind}.xml", f"<w:{kind} {spaces}>{content}</w:{kind}>")
        return parse(tmp_path / "file")

    return read


def test_an_ordinary_document_keeps_its_structure(tmp_path):
    picture = io.BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "PNG")
    source = docx.Document()
    source.add_heading("Refund policy", 0)
    source.add_heading("Window", 1)
    source.add_paragraph("Keep the receipt", "List Number")
    source.add_paragraph("Write to us", "List Number")
    source.add_paragraph("Table 1: Fees in euros", "Caption")
    for cell, text in zip(source.add_table(2, 2)._cells, ["Plan", "Fee", "Basic", "0"], strict=True):
        cell.text = text
    source.add_picture(picture)
    source.add_paragraph("Figure 1: The form", "Caption")
    source.add_comment(source.add_paragraph("Ask first.").runs, "Too strict?")
    source.save(tmp_path / "file")

    parsed = parse(tmp_path / "file")

    assert parsed.title == "Refund policy"
    assert [(block.kind, block.text, block.locator) for block in parsed.blocks[2:]] == [
        ("list", "1. Keep the receipt\n2. Write to us", "paragraphs 3-4"),
        ("table", "Plan | Fee\nBasic | 0", "table 1, rows 1-2"),
        ("figure", "Figure 1: The form", "picture 1"),
        ("paragraph", "Ask first.", "paragraph 5"),
    ]
    table = parsed.blocks[3]
    assert (table.section, table.header_rows) == (("Refund policy", "Window"), 1)
    assert (table.caption, table.lines[1].locator) == ("Table 1: Fees in euros", "table 1, row 2")
    assert parsed.warnings[1].message == "Comments were left out: 1 comment, near paragraph 5."


def test_a_strict_file_reads_like_a_transitional_one(read):
    strict = SPACES.replace(MAIN, "http://purl.oclc.org/ooxml/wordprocessingml/main")
    assert texts(read(p(r("Shown") + r(" not", "<w:vanish/>")), spaces=strict)) == ["Shown"]


def test_headings_come_from_outline_levels_and_style_names_in_any_language(read):
    styles = style("a", "Überschrift 1") + style("b", "제목 2") + style("c", "Ours", '<w:basedOn w:val="b"/>')
    styles += style("d", "TOC Heading", '<w:basedOn w:val="a"/><w:pPr><w:outlineLvl w:val="9"/></w:pPr>')
    parsed = read(*(p(name, styled(name)) for name in "abcd"), p("e", '<w:outlineLvl w:val="2"/>'), styles=styles)
    assert [block.level for block in parsed.blocks] == [1, 2, 2, 0, 3]


def test_without_heading_styles_bold_lines_head_their_sections(read):
    prose = p("Staff may take twenty days a year, and may carry five over.")
    large, bold = '<w:b/><w:sz w:val="32"/>', "<w:b/>"
    parsed = read(p(r("Leave", large)), p(r("1. Days", bold)), p(r("1.1 Rest", bold)), p(r("Ask first.", bold)), prose)
    assert parsed.blocks[-1].section == ("Leave", "1. Days", "1.1 Rest")


def test_bold_lines_stay_prose_where_the_file_has_heading_styles(read):
    parsed = read(p("Leave", styled("Heading1")), p(r("Note well", "<w:b/>")), p("Ask first."))
    assert [block.level for block in parsed.blocks] == [1, 0, 0]


def test_a_whole_clause_in_a_heading_style_is_no_heading(read):
    clause = (
        "The supplier shall deliver the goods within thirty days of the order, at its own cost and at its own risk."
    )
    parsed = read(
        p("Delivery", styled("Heading1") + listed(1)),
        p(clause, styled("Heading2") + listed(1, 1)),
        numbering=scheme(("decimal", "%1."), ("decimal", "%1.%2")),
    )
    assert (parsed.blocks[1].text, parsed.blocks[1].section) == (f"1.1 {clause}", ("1. Delivery",))


def test_numbers_count_on_and_restart_as_word_shows_them(read):
    places = [(1, 0), (1, 1), (1, 2), (1, 2), (1, 1), (1, 2), (2, 0), (2, 1), (3, 0), (3, 0)]
    parsed = read(
        *(p("x.", listed(*place)) for place in places),
        numbering=scheme(("upperRoman", "Article %1"), ("lowerLetter", "(%2)"), ("ganada", "%3.")),
    )
    markers = [line.strip().removesuffix(" x.") for line in parsed.blocks[0].text.split("\n")]
    assert markers == ["Article I", "(a)", "가.", "나.", "(b)", "가.", "Article II", "(a)", "Article I", "Article II"]


def test_a_tracked_replacement_reads_as_accepted(read):
    parsed = read(p(deleted("30") + f"<w:ins>{r('45')}</w:ins>" + r(" days")))
    assert (texts(parsed), codes(parsed)) == (["45 days"], ["hidden_text"])


def test_moved_text_stands_once_where_it_was_moved_to(read):
    gone = p(f"<w:moveFrom>{r('Moved.')}</w:moveFrom>", "<w:rPr><w:moveFrom/></w:rPr>")
    assert texts(read(gone, p("Kept."), p(f"<w:moveTo>{r('Moved.')}</w:moveTo>"))) == ["Kept.", "Moved."]


def test_a_deleted_paragraph_mark_joins_paragraphs_and_frees_its_number(read):
    cut = listed(1) + "<w:rPr><w:del/></w:rPr>"
    body = p("Pay within ", cut), p("45 days.", listed(1)), p(deleted("Old."), cut), p("Sign.", listed(1))
    assert texts(read(*body, numbering=scheme(("decimal", "%1.")))) == ["1. Pay within 45 days.\n2. Sign."]


def test_a_deleted_row_is_left_out(read):
    parsed = read(tbl(tr("Plan", "Fee"), tr("Old", "9", settings="<w:del/>"), tr("New", "5", settings="<w:ins/>")))
    assert (texts(parsed), codes(parsed)) == (["Plan | Fee\nNew | 5"], ["hidden_text"])


@pytest.mark.parametrize(
    "settings",
    ["<w:vanish/>", WHITE, '<w:sz w:val="2"/>', '<w:rStyle w:val="quiet"/>', '<w:highlight w:val="black"/>'],
)
def test_text_that_cannot_be_seen_is_left_out_and_reported(read, settings):
    styles = style("base", "Base", "<w:rPr><w:vanish/></w:rPr>") + style("quiet", "Quiet", '<w:basedOn w:val="base"/>')
    parsed = read(p(r("Shown.") + r("Secret", settings)), styles=styles)
    assert texts(parsed) == ["Shown."]
    assert parsed.warnings[0].message.endswith("6 characters, near paragraph 1.")


def test_a_run_can_switch_off_the_hiding_of_its_style(read):
    body = p(r("Secret") + r("Shown", '<w:vanish w:val="0"/>'), styled("quiet"))
    assert texts(read(body, styles=style("quiet", "Quiet", "<w:rPr><w:vanish/></w:rPr>"))) == ["Shown"]


@pytest.mark.parametrize(
    "body",
    [
        p(r("Shown", WHITE), NAVY),
        p(r("Shown", WHITE + '<w:highlight w:val="blue"/>')),
        tbl(tr(tc(p(r("Shown", WHITE)), NAVY))),
        tbl(tr(tc(p(r("Shown", WHITE)))), settings='<w:tblStyle w:val="dark"/><w:tblLook w:firstRow="1"/>'),
        p('<w:r><w:drawing><wp:anchor behindDoc="1"/></w:drawing></w:r>') + p(r("Shown", WHITE)),
    ],
)
def test_white_text_on_a_background_is_read(read, body):
    styles = style("dark", "Dark", f'<w:tblStylePr w:type="firstRow"><w:tcPr>{NAVY}</w:tcPr></w:tblStylePr>')
    parsed = read(body, styles=styles)
    assert (texts(parsed), codes(parsed)) == (["Shown"], [])


def test_merged_cells_keep_their_spans_under_stacked_headings(read):
    top = tr(tc("Region", '<w:vMerge w:val="restart"/>'), tc("Sales", '<w:gridSpan w:val="2"/>'))
    title = tr(tc("Sales in euros", '<w:gridSpan w:val="3"/>'))
    [table] = read(tbl(title, top, tr(tc("", "<w:vMerge/>"), "2024", "2025"), tr("", "", ""), tr("N", "1", "2"))).blocks
    assert (table.header_rows, table.caption, table.lines[-1].locator) == (2, "Sales in euros", "table 1, row 5")
    assert [(cell.text, cell.row_span, cell.col_span) for cell in table.cells[:2]] == [
        ("Region", 2, 1),
        ("Sales", 1, 2),
    ]


def test_a_form_has_no_column_headings(read):
    rows = (tr(tc(p(r(label, "<w:b/>"))), entry) for label, entry in (("Owner", "Finance"), ("Review", "Yearly")))
    assert read(tbl(*rows)).blocks[0].header_rows == 0


def test_a_nested_table_is_the_text_of_its_cell(read):
    inner = tbl(tr("EU", "5"), tr("US", "7"))
    assert texts(read(tbl(tr("Plan", "Fee"), tr("Basic", tc(inner))))) == ["Plan | Fee\nBasic | EU, 5; US, 7"]


def test_a_layout_table_is_read_as_prose(read):
    left = tc(p("Fees", styled("Heading1")) + tbl(tr("Plan", "Fee"), tr("Basic", "5")))
    assert [block.kind for block in read(tbl(tr(left, "Aside."))).blocks] == ["heading", "table", "paragraph"]


def test_notes_follow_the_block_that_cites_them(read):
    cite = '<w:r><w:{}Reference w:id="7"/></w:r>'.format
    parsed = read(
        p(r("First.") + cite("footnote")),
        tbl(tr("Plan", "Fee"), tr("Basic", tc(p(r("5") + cite("endnote"))))),
        p("Last."),
        footnotes=f'<w:footnote w:id="7">{p("Below.")}</w:footnote><w:footnote w:id="8">{p("Uncited.")}</w:footnote>',
        endnotes=f'<w:endnote w:id="7">{p("Net.")}</w:endnote>',
    )
    assert texts(parsed) == ["First.", "Below.", "Plan | Fee\nBasic | 5", "Net.", "Last."]
    assert [block.locator for block in parsed.blocks if block.kind == "footnote"] == ["footnote 1", "endnote i"]


def test_a_text_box_is_read_once(read):
    content = f"<w:txbxContent>{p('Boxed.')}</w:txbxContent>"
    new = f"<w:drawing><wp:anchor><a:graphicData><wps:wsp>{content}</wps:wsp></a:graphicData></wp:anchor></w:drawing>"
    both = f"<mc:Choice>{new}</mc:Choice><mc:Fallback><w:pict><v:shape>{content}</v:shape></w:pict></mc:Fallback>"
    body = p(r("Before ") + f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>" + r("and after."))
    assert texts(read(body)) == ["Before and after.", "Boxed."]


def test_controls_links_and_fields_give_what_they_show(read):
    control = "<w:sdt><w:sdtPr/><w:sdtContent>{}</w:sdtContent></w:sdt>".format
    box = "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"
    ticked = f'<w:r><w:fldChar w:fldCharType="begin">{box}</w:fldChar></w:r>' + mark("end")
    runs = ticked + control(r(" See ")) + field("REF _Ref1", "clause 4") + f"<w:hyperlink>{r(' online')}</w:hyperlink>"
    assert texts(read(control(p(runs)))) == ["☒ See clause 4 online"]


def test_a_field_that_is_never_closed_hides_nothing_after_it(read):
    assert texts(read(p(r("One.") + mark("begin")), p("Two."))) == ["One.", "Two."]


def test_formatting_that_changes_the_meaning_is_kept(read):
    power = r("10") + r("6", '<w:vertAlign w:val="superscript"/>')
    at_most = '<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>'
    assert texts(read(p(r("14 ", "<w:strike/>") + at_most + power))) == ["~~14~~ ≤10^6"]


def test_an_equation_is_one_line(read):
    m = "<m:r><m:t>{}</m:t></m:r>".format
    square = f"<m:sSup><m:e>{m('x')}</m:e><m:sup>{m('2')}</m:sup></m:sSup>"
    fraction = f"<m:f><m:num>{m('a+b')}</m:num><m:den>{m('2')}</m:den></m:f>"
    assert texts(read(p(f"<m:oMath>{square}{m('=')}{fraction}</m:oMath>"))) == ["x^2=(a+b)/2"]


def test_headers_and_footers_stand_once_without_page_numbers(read):
    section = '<w:sectPr><w:headerReference r:id="header"/><w:footerReference r:id="footer"/></w:sectPr>'
    footer = p("Internal") + p(r("Page ") + field("PAGE", "1") + r(" of ") + field("NUMPAGES", "9") + r(" Rev. 3"))
    parsed = read(p("One.", section), p("Two."), section, header=p("Internal"), footer=footer)
    assert texts(parsed) == ["Internal", "Rev. 3", "One.", "Two."]
    assert [block.locator for block in parsed.blocks[:2]] == ["page header", "page footer"]


def test_a_first_page_header_that_is_switched_off_is_hidden(read):
    parsed = read(p("One."), '<w:sectPr><w:headerReference w:type="first" r:id="header"/></w:sectPr>', header=p("Old"))
    assert (texts(parsed), codes(parsed)) == (["One."], ["hidden_text"])


def test_embedded_objects_are_counted_into_one_warning(read):
    [warning] = read(p(r("See:") + "<w:r><w:object/></w:r>"), "<w:altChunk/>").warnings
    assert (warning.code, "2 objects" in warning.message) == ("unread_content", True)


def test_an_empty_document_gives_no_blocks(read):
    assert read(p(""), tbl(tr("", ""))).blocks == ()


@pytest.mark.parametrize("flaw", [{"prologue": "<"}, {"prologue": '<!DOCTYPE d [<!ENTITY e "x">]>'}])
def test_broken_xml_and_entities_are_refused(read, flaw):
    with pytest.raises(UnreadableFile, match="damaged"):
        read(p("Text"), **flaw)


@pytest.mark.parametrize(
    "body",
    [
        "<w:sdt>" * 300 + "</w:sdt>" * 300,
        "<w:sdt>" * 3000 + "</w:sdt>" * 3000,
        tbl(tr("a", "b"), tr("c", tc("d", '<w:gridSpan w:val="99999999"/>'))),
    ],
    ids=["deep", "deeper", "wide"],
)
def test_content_past_a_limit_is_refused(read, body):
    with pytest.raises(TooLarge, match="limit"):
        read(body)


def test_tables_nested_up_to_the_limit_are_read(read):
    body = p("Core")
    for _ in range(60):
        body = tbl(tr("a", "b"), tr("c", tc(body)))
    assert texts(read(body))[0].endswith("Core")


def test_text_in_a_symbol_font_reads_as_it_is_drawn(read):
    symbol, dingbats = (f'<w:rFonts w:ascii="{font}"/>' for font in ("Symbol", "Wingdings"))
    assert texts(read(p(r("5 ") + r("m", symbol) + r("g ") + r("ü \uf0fb", dingbats)))) == ["5 μg ✓ ✗"]


def test_a_shaded_record_under_stacked_headings_is_no_heading(read):
    across = '<w:gridSpan w:val="2"/>'
    band = '<w:shd w:val="clear" w:fill="DDDDDD"/>'
    rows = (
        tr("Site", tc("Staff", across)),
        tr(*(tc(text, band) for text in ("Cork", "Yes", "No"))),
        tr("Bray", "No", "No"),
    )
    assert read(tbl(*rows)).blocks[0].header_rows == 1


def content_control(shown, checked):
    box = f'<w:checkbox><w:checked w:val="{checked}"/></w:checkbox>'
    return f"<w:sdt><w:sdtPr>{box}</w:sdtPr><w:sdtContent>{shown}</w:sdtContent></w:sdt>"


def test_content_control_check_box_is_read_by_its_state_whatever_sign_shows_it(read):
    symbol = '<w:r><w:sym w:font="Wingdings 3" w:char="F0C6"/></w:r>'
    line = p(content_control(r("o"), 0) + r(" Yes ") + content_control(symbol, 1) + r(" No"))
    table = tbl(tr("Task", "Done"), tr("Paint", content_control(tc("☐"), 1)))
    assert texts(read(line, table)) == ["☐ Yes ☒ No", "Task | Done\nPaint | ☒"]


def test_ticked_bullet_is_kept(read):
    numbering = scheme(("bullet", "☒"), ("bullet", "•"))
    parsed = read(p("Signed", listed(1)), p("By both", listed(1, 1)), numbering=numbering)
    assert texts(parsed) == ["☒ Signed\n  - By both"]


def test_footnote_mark_does_not_join_the_amount_before_it(read):
    lifted, raised = r("1", '<w:position w:val="8"/>'), r("2", '<w:vertAlign w:val="superscript"/>')
    assert texts(read(p(r("$250") + lifted + r(" for 5 m") + raised))) == ["$250^1 for 5 m^2"]
