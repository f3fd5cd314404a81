"""Each document is written as HWPX and as binary HWP 5, and must read the same from both."""

import io
import zipfile

import pytest
from hwpx import HwpxDocument
from hwpx.hwp5.package import to_hwpx_bytes
from hwpx.hwp5.writer import write_hwp5

from citewell.core.errors import UnreadableFile, UnsupportedFile
from citewell.ingest.parsers import hwp, hwpx
from tests.ingest.parsers.reading import codes, texts

OUTLINE_1, OUTLINE_2 = 2, 3


@pytest.fixture
def source():
    return HwpxDocument.new()


def parts_of(source):
    with zipfile.ZipFile(io.BytesIO(source.to_bytes())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(params=[(hwpx, to_hwpx_bytes), (hwp, write_hwp5)], ids=["hwpx", "hwp"])
def read(request, source, tmp_path):
    parser, write = request.param

    def read():
        (tmp_path / "file").write_bytes(write(parts_of(source)))
        return parser.parse(tmp_path / "file")

    return read


def add_table(source, rows):
    table = source.add_table(len(rows), len(rows[0]))
    for r, row in enumerate(rows):
        for c, text in enumerate(row):
            table.set_cell_text(r, c, text)
    return table


def test_outline_paragraphs_are_numbered_headings(source, read):
    for text, shape in [("총칙", OUTLINE_1), ("목적", OUTLINE_2), ("환불", OUTLINE_1), ("기간", OUTLINE_2)]:
        source.add_paragraph(text, para_pr_id_ref=shape)
    source.add_paragraph("45일 안에 환불한다.", para_pr_id_ref=0)
    last = read().blocks[-1]
    assert (last.section, last.locator) == (("2. 환불", "가. 기간"), "paragraph 5")


def test_chapters_and_articles_head_a_regulation_without_styles(source, read):
    for text in ["제1장 총칙", "제1조(목적)", "이 규정은 환불을 정한다.", "제2조 및 제3조에 따른다."]:
        source.add_paragraph(text)
    assert read().blocks[-1].section == ("제1장 총칙", "제1조(목적)")


def test_sections_are_read_in_order(source, read):
    source.add_paragraph("앞이다.")
    source.add_section().add_paragraph("뒤다.")
    assert texts(read()) == ["앞이다.", "뒤다."]


def test_a_table_keeps_its_spans_title_and_units(source, read):
    source.add_paragraph("<표 1> 매출")
    source.add_paragraph("(단위: 천원)")
    table = add_table(source, [["지역", "매출", ""], ["", "상반기", "하반기"], ["서울", "10", "20"]])
    table.merge_cells(0, 0, 1, 0)
    table.merge_cells(0, 1, 0, 2)

    [block] = read().blocks

    assert (block.caption, block.header_rows) == ("<표 1> 매출 (단위: 천원)", 2)
    assert [(cell.text, cell.row_span, cell.col_span) for cell in block.cells[:2]] == [("지역", 2, 1), ("매출", 1, 2)]
    assert (block.text.split("\n")[2], block.lines[2].locator) == ("서울 | 10 | 20", "table 1, row 3")


def test_a_boxed_paragraph_is_prose(source, read):
    add_table(source, [["영수증이 필요하다."]])
    assert [(block.kind, block.text) for block in read().blocks] == [("paragraph", "영수증이 필요하다.")]


def test_notes_follow_the_paragraph_that_cites_them(source, read):
    source.add_paragraph("첫째다.").add_footnote("각주다.")
    source.add_paragraph("둘째다.").add_endnote("미주다.")
    parsed = read()
    assert texts(parsed) == ["첫째다.", "각주다.", "둘째다.", "미주다."]
    assert [block.locator for block in parsed.blocks if block.kind == "footnote"] == ["footnote 1", "endnote 1"]


def test_a_text_box_is_read(source, read):
    source.add_paragraph("본문이다.").add_rectangle().set_draw_text("상자다.")
    assert texts(read()) == ["본문이다.", "상자다."]


def test_a_header_stands_once(source, read):
    source.page.set_header(text="대외비")
    source.add_paragraph("본문이다.")
    assert [(block.text, block.locator) for block in read().blocks] == [
        ("대외비", "page header"),
        ("본문이다.", "paragraph 1"),
    ]


def test_a_tracked_replacement_reads_as_accepted(source, read):
    source.tracking.replace(source.add_paragraph("기간은 30일이다."), "30", "45")
    parsed = read()
    assert (texts(parsed), codes(parsed)) == (["기간은 45일이다."], ["hidden_text"])


# The library that writes the samples cannot mark a paragraph's end as deleted in HWP 5.
@pytest.mark.parametrize("read", [(hwpx, to_hwpx_bytes)], ids=["hwpx"], indirect=True)
def test_a_deleted_paragraph_end_joins_paragraphs(source, read):
    first = source.add_paragraph("기간은 30일이다.")
    source.tracking.delete(first, match="30일이다.")
    next(first.element.iter("{*}deleteEnd")).set("paraend", "1")
    source.add_paragraph("45일이다.")
    assert texts(read()) == ["기간은 45일이다."]


def test_a_memo_is_left_out_and_reported(source, read):
    source.notes.add_memo("비밀", anchor=source.add_paragraph("본문이다."))
    parsed = read()
    assert (texts(parsed), codes(parsed)) == (["본문이다."], ["hidden_text"])


@pytest.mark.parametrize("look", [{"color": "#FFFFFF"}, {"size": 1}])
def test_text_that_cannot_be_seen_is_left_out_and_reported(source, read, look):
    source.add_paragraph("본문이다.").add_run("비밀", char_pr_id_ref=source.styles.ensure_run(**look))
    parsed = read()
    assert (texts(parsed), codes(parsed)) == (["본문이다."], ["hidden_text"])


def test_white_text_on_a_shaded_cell_is_read(source, read):
    table = add_table(source, [["", "요금"], ["기본", "5"]])
    table.set_cell_shading(0, 0, "#1F3864")
    table.cell(0, 0).paragraphs[0].add_run("구분", char_pr_id_ref=source.styles.ensure_run(color="#FFFFFF"))
    assert texts(read()) == ["구분 | 요금\n기본 | 5"]


def test_an_empty_document_gives_no_blocks(read):
    assert read().blocks == ()


@pytest.mark.parametrize(("flag", "cause"), [(2, "password"), (4, "distribution"), (16, "rights management")])
def test_a_protected_hwp_names_its_protection(source, tmp_path, flag, cause):
    data = bytearray(write_hwp5(parts_of(source)))
    data[data.index(b"HWP Document File") + 36] |= flag
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(UnreadableFile, match=cause) as refusal:
        hwp.parse(tmp_path / "file")
    assert refusal.value.code == "locked_file"


def test_an_encrypted_hwpx_is_refused_as_locked(source, tmp_path):
    manifest = b"<manifest><file-entry><encryption-data/></file-entry></manifest>"
    (tmp_path / "file").write_bytes(to_hwpx_bytes(parts_of(source) | {"META-INF/manifest.xml": manifest}))
    with pytest.raises(UnreadableFile, match="password"):
        hwpx.parse(tmp_path / "file")


def test_an_hwp_3_file_is_refused_with_the_way_to_convert_it(tmp_path):
    (tmp_path / "file").write_bytes(b"HWP Document File V3.00 \x1a\x01\x02\x03\x04\x05" + bytes(200))
    with pytest.raises(UnsupportedFile, match="save it as HWPX"):
        hwp.parse(tmp_path / "file")


@pytest.mark.parametrize(("parser", "write"), [(hwpx, to_hwpx_bytes), (hwp, write_hwp5)], ids=["hwpx", "hwp"])
def test_a_file_that_was_cut_short_is_refused(source, tmp_path, parser, write):
    (tmp_path / "file").write_bytes(write(parts_of(source))[:1500])
    with pytest.raises(UnreadableFile, match="damaged"):
        parser.parse(tmp_path / "file")


def test_a_value_merged_across_rows_and_columns_stands_in_each(source, read):
    table = add_table(source, [["직급", "숙박", "식비"], ["부장", "12", "4"], ["인턴", "실비", ""], ["수습", "", ""]])
    table.merge_cells(2, 1, 3, 2)
    assert texts(read())[0].split("\n")[2:] == ["인턴 | 실비 | 실비", "수습 | 실비 | 실비"]


def test_struck_text_a_power_and_a_ticked_box_are_written_out(source, tmp_path):
    source.add_paragraph("PLACE")
    parts = parts_of(source)
    styles = '<hh:charPr id="90"><hh:strikeout shape="SOLID"/></hh:charPr>'
    styles += '<hh:charPr id="91"><hh:supscript/></hh:charPr>'
    runs = (
        '</hp:t></hp:run><hp:run charPrIDRef="90"><hp:t>14</hp:t></hp:run><hp:run><hp:t> 10</hp:t></hp:run>'
        '<hp:run charPrIDRef="91"><hp:t>5</hp:t></hp:run><hp:run><hp:t> </hp:t>'
        '<hp:checkBtn caption="예" value="CHECKED"/>'
    )
    for name, old, new in (
        ("header", "</hh:charProperties>", f"{styles}</hh:charProperties>"),
        ("section0", "PLACE", f"{runs}<hp:t>"),
    ):
        parts[f"Contents/{name}.xml"] = parts[f"Contents/{name}.xml"].replace(old.encode(), new.encode())
    assert texts(hwpx.parse(io.BytesIO(to_hwpx_bytes(parts)))) == ["~~14~~ 10^5 ☒ 예"]
