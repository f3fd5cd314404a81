"""Pages that say something other than their plain characters do, and their look-alikes that must be left alone."""

import textwrap
from itertools import pairwise
from pathlib import Path

import pymupdf
import pytest

from tests.ingest.parsers.pdf_samples import PROSE, new_pdf, parse, picture, tables, write, write_lines, write_prose
from tests.ingest.parsers.scan_samples import codes, photographed, scanned, sheet

both_builds = pytest.mark.parametrize("thorough", [False, True], ids=["quick", "full"])

FILES = Path(__file__).parent / "files"
INSET = pymupdf.Rect(3, 3, -3, -3)
LEASE = [
    "The tenant shall pay the rent on the first day of each month and shall keep the premises",
    "in good repair. The landlord may enter the premises after giving written notice of at least",
    "48 hours, except in an emergency, and shall return the deposit within 21 days after the",
    "tenant has left and handed back all keys to the building manager. Either party may end",
    "this lease by giving notice in writing no later than 60 days before the end of the term,",
    "failing which the lease renews for a further year on the same terms as were agreed on at",
]


def text_of(parsed):
    return "\n".join(block.text for block in parsed.blocks)


def width(text, size=11):
    return pymupdf.get_text_length(text, fontsize=size)


def strike_line(page, rect):
    page.draw_line((rect.x0, 96.8), (rect.x1, 96.8), width=0.6)


def strike_bar(page, rect):
    page.draw_rect((rect.x0, 96.5, rect.x1, 97.1), color=None, fill=(1, 0, 0))


def strike_sloping(page, rect):
    page.draw_line((rect.x0 - 1, 100), (rect.x1 + 1, 93), width=0.8)


def strike_annotation(page, rect):
    page.add_strikeout_annot(rect)


def strike_by_pen(page, rect):
    page.add_ink_annot([[(rect.x0, 97), (rect.x0 + 4, 96), (rect.x0 + 8, 97.5), (rect.x1, 96.5)]])


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("strike", [strike_line, strike_bar, strike_sloping, strike_annotation, strike_by_pen])
def test_struck_words_are_marked(tmp_path, strike, rotation):
    document, page = new_pdf()
    write(page, 72, 100, "Goods may be returned within 14 30 days.")
    strike(page, page.search_for("14")[0])
    page.set_rotation(rotation)
    assert text_of(parse(document, tmp_path)) == "Goods may be returned within ~~14~~ 30 days."


@both_builds
def test_struck_text_that_wraps_is_marked_once(tmp_path, thorough):
    document, page = new_pdf()
    write_lines(page, 72, 100, LEASE[:2])
    page.add_strikeout_annot([*page.search_for("keep the premises"), *page.search_for("in good repair.")])
    assert "shall ~~keep the premises in good repair.~~ The" in text_of(parse(document, tmp_path, thorough=thorough))


@pytest.mark.parametrize(
    "draw",
    [
        lambda page, rect: page.draw_line((rect.x0, 101.5), (rect.x1, 101.5)),
        lambda page, rect: page.add_underline_annot(rect),
        lambda page, rect: page.add_highlight_annot(rect),
        lambda page, rect: page.draw_line((20, 97), (570, 97)),
        lambda page, rect: page.draw_rect((rect.x0, 97, rect.x1, 300)),
        lambda page, rect: page.draw_rect((rect.x0, 97, rect.x1, 300), radius=0.05),
        lambda page, rect: page.draw_rect(rect),
    ],
    ids=["underline", "underline annotation", "highlight", "grid line", "frame", "round frame", "box"],
)
def test_other_lines_strike_nothing(tmp_path, draw):
    document, page = new_pdf()
    write(page, 72, 100, "Returns take 30 days.")
    draw(page, page.search_for("Returns take 30 days.")[0])
    assert text_of(parse(document, tmp_path)) == "Returns take 30 days."


@pytest.mark.parametrize(
    ("before", "raised", "after", "expected"),
    [
        ("At most 10", "5", " cells", "At most 10^5 cells"),
        ("About 3 x 10", "-4", " litres", "About 3 x 10^-4 litres"),
        ("The fee is $250", "1", " a year", "The fee is $250^1 a year"),
        ("It was shown.", "2,3", " Then", "It was shown.^2,3 Then"),
        ("It holds 12 m", "3", " of water", "It holds 12 m^3 of water"),
        ("On the 21", "st", " of May", "On the 21st of May"),
    ],
)
@pytest.mark.parametrize("in_order", [True, False])
def test_raised_text_does_not_join_the_number_before_it(tmp_path, before, raised, after, expected, in_order):
    document, page = new_pdf()
    x = 72 + width(before)
    pieces = [(72, 100, before, 11), (x, 96, raised, 7), (x + width(raised, 7), 100, after, 11)]
    for piece in pieces if in_order else [pieces[0], pieces[2], (72, 300, "End.", 11), pieces[1]]:
        write(page, *piece)
    assert parse(document, tmp_path).blocks[0].text == expected


def test_printed_tildes_are_kept(tmp_path):
    document, page = new_pdf()
    write_lines(page, 72, 100, ["~~", "~~"])
    assert text_of(parse(document, tmp_path)) == "~~ ~~"


def field(page, rect, ticked):
    widget = pymupdf.Widget()
    widget.field_type, widget.field_name = pymupdf.PDF_WIDGET_TYPE_CHECKBOX, f"box{rect.y0}{rect.x0}"
    widget.rect, widget.field_value = rect, ticked
    page.add_widget(widget)


def tick(page, rect):
    page.draw_polyline([(rect.x0 + x, rect.y0 + y) for x, y in ((2, 6), (4, 9), (11, -1))], width=1.2)


def ticked_square(page, rect, ticked):
    page.draw_rect(rect, width=0.7)
    if ticked:
        tick(page, rect)


def crossed_square_of_lines(page, rect, ticked):
    corners = [rect.tl, rect.tr, rect.br, rect.bl, rect.tl]
    for start, end in [*pairwise(corners), *[(rect.tl, rect.br), (rect.tr, rect.bl)] * ticked]:
        page.draw_line(start, end, width=0.7)


def square_with_a_letter(page, rect, ticked):
    page.draw_rect(rect, width=0.7)
    if ticked:
        write(page, rect.x0 + 2, rect.y1 - 1.5, "X", 9)


def filled_square(page, rect, ticked):
    page.draw_rect(rect, width=0.7, fill=(0, 0, 0) if ticked else None)


def dotted_circle(page, rect, ticked):
    page.draw_oval(rect, width=0.7)
    if ticked:
        page.draw_oval(rect + INSET, fill=(0, 0, 0))


def box_glyph(page, rect, ticked):
    page.insert_font("cjk", fontbuffer=pymupdf.Font("cjk").buffer)
    write(page, rect.x0, rect.y1 - 1, "□", 11, "cjk")
    if ticked:
        tick(page, rect)


@pytest.mark.parametrize("step", [(0, 20), (70, 0)], ids=["column", "row"])
@pytest.mark.parametrize(
    "draw",
    [field, ticked_square, crossed_square_of_lines, square_with_a_letter, filled_square, dotted_circle, box_glyph],
)
def test_the_ticked_option_is_told_from_the_others(tmp_path, draw, step):
    document, page = new_pdf()
    write(page, 72, 80, "Was the leave approved?")
    for at, label in enumerate(["Yes", "No", "Later"]):
        x, y = 72 + at * step[0], 100 + at * step[1]
        draw(page, pymupdf.Rect(x, y, x + 10, y + 10), label == "No")
        write(page, x + 16, y + 9, label)
    text = " ".join(text_of(parse(document, tmp_path)).replace("□", "☐").split())
    assert text == "Was the leave approved? ☐ Yes ☒ No ☐ Later"


@both_builds
def test_boxes_in_a_ruled_table_stay_under_their_headings(tmp_path, thorough):
    document, page = new_pdf()
    for row, cells in enumerate([("Check", "Pass", "Fail"), ("Brakes", True, False), ("Lights", False, True)]):
        for left, cell in zip((72, 112, 152), cells, strict=True):
            top = 100 + 20 * row
            page.draw_rect((left, top, left + 40, top + 20), width=0.5)
            if isinstance(cell, str):
                write(page, left + 3, top + 14, cell, 10, "helv" if row else "hebo")
            else:
                ticked_square(page, pymupdf.Rect(left + 5, top + 5, left + 15, top + 15), cell)
    (table,) = tables(parse(document, tmp_path, thorough=thorough))
    assert table.text == "Check | Pass | Fail\nBrakes | ☒ | ☐\nLights | ☐ | ☒"


def numbered_circle(page, rect, at):
    page.draw_oval(rect)
    write(page, rect.x0 + 3, rect.y1 - 2, str(at + 1), 8)


def legend(page, rect, at):
    page.draw_rect(rect, fill=[(0, 0, 0), (1, 1, 1), (0.8, 0.8, 0.8)][at])
    page.draw_rect((200 + 40 * at, 200, 230 + 40 * at, 300), fill=[(0, 0, 0), (1, 1, 1), (0.8, 0.8, 0.8)][at])


@pytest.mark.parametrize(
    "draw",
    [
        lambda page, rect, at: page.draw_rect(rect, fill=(0, 0, 0)),
        lambda page, rect, at: page.draw_oval(rect, fill=(0, 0, 0.6)),
        lambda page, rect, at: page.draw_oval(rect),
        lambda page, rect, at: page.draw_rect(rect + INSET),
        numbered_circle,
        legend,
    ],
    ids=["square bullets", "round bullets", "hollow bullets", "small squares", "numbered circles", "legend"],
)
def test_bullets_and_legends_are_not_check_boxes(tmp_path, draw):
    document, page = new_pdf()
    for at, label in enumerate(["North", "South", "West"]):
        draw(page, pymupdf.Rect(72, 100 + 20 * at, 82, 110 + 20 * at), at)
        write(page, 88, 109 + 20 * at, label)
    assert not {"☐", "☒"} & set(text_of(parse(document, tmp_path)))


@both_builds
@pytest.mark.parametrize(("first", "step", "x"), [(1, 1, 50), (98, 1, 45), (1, 5, 50), (1, 3, 50), (1, 1, 545)])
def test_margin_line_numbers_stay_out_of_sentences(tmp_path, first, step, x, thorough):
    document, page = new_pdf()
    write_lines(page, 72, 100, LEASE * 2)
    for at in range(12):
        if (first + at) % step == 0:
            write(page, x, 100 + 13.75 * at, str(first + at), 9)
    assert text_of(parse(document, tmp_path, thorough=thorough)) == " ".join(LEASE * 2)


def test_a_lone_line_number_on_a_short_page_goes(tmp_path):
    document, page = new_pdf()
    write_lines(page, 72, 100, LEASE)
    write(page, 50, 155, "5")
    assert text_of(parse(document, tmp_path)) == " ".join(LEASE)


def test_line_numbers_typed_into_a_transcript_go(tmp_path):
    document, page = new_pdf()
    write_lines(page, 40, 100, [f"{at + 7:>2}  {line}" for at, line in enumerate(LEASE)], 9, "cour")
    assert text_of(parse(document, tmp_path)) == " ".join(LEASE)


def test_one_wrapped_answer_shows_that_a_transcript_has_line_numbers(tmp_path):
    document, page = new_pdf()
    lines = ["Q. Where were you?", "A. At home.", "Q. What was agreed?", *LEASE[:1], "clean.", "Q. When?", "A. In May."]
    write_lines(page, 72, 100, lines)
    write_lines(page, 50, 100, "1234567")
    assert text_of(parse(document, tmp_path)).split() == " ".join(lines).split()


def test_court_paper_loses_its_numbers_wherever_the_text_stands(tmp_path):
    document, page = new_pdf()
    for at in range(28):
        write(page, 50, 80 + 25 * at, str(at + 1))
    write_lines(page, 80, 140, LEASE)
    assert text_of(parse(document, tmp_path)) == " ".join(LEASE)


@pytest.mark.parametrize(
    "rows",
    [
        [("1", "Open the valve"), ("2", "Wait a minute"), ("3", "Close the valve"), ("4", "Sign the log")],
        [("1", "pay the rent;"), ("2", "keep the stairs clean; and"), ("3", "hand back the keys.")],
        [("1", LEASE[0]), ("", LEASE[1]), ("2", LEASE[0]), ("", LEASE[1]), ("3", LEASE[0])],
        [(str(at), f"Member {at}", "present") for at in range(1, 41)],
        [("5", "days after five years"), ("10", "days after ten years"), ("15", "days after twenty years")],
        [(str(at), f"{letter}) {LEASE[0][:40]}") for at, letter in enumerate("abcde", 3)],
    ],
    ids=["steps", "clauses", "wrapped items", "table", "fives", "contents"],
)
def test_numbers_of_a_list_or_a_table_are_kept(tmp_path, rows):
    document, page = new_pdf()
    for at, row in enumerate(rows):
        for x, cell in zip((50, 72, 300), row, strict=False):
            write(page, x, 100 + 15 * at, cell)
    assert text_of(parse(document, tmp_path)).replace("|", "").split() == " ".join(map(" ".join, rows)).split()


@both_builds
@pytest.mark.parametrize(("rows", "columns", "text"), [(3, 3, "Paid at cost"), (2, 2, "100"), (1, 3, "Paid at cost")])
def test_a_merged_cell_covers_all_its_rows_and_columns(tmp_path, rows, columns, text, thorough):
    document, page = new_pdf()
    names = ["Grade", "Trainee", "Clerk", "Officer", "Manager", "Director"]
    for row, name in enumerate(names):
        for col, heading in enumerate([name, "Days", "Hotel", "Meals", "Taxi"]):
            if not (1 <= row <= rows and 2 <= col < 2 + columns):
                page.draw_rect((72 + 80 * col, 100 + 18 * row, 152 + 80 * col, 118 + 18 * row), width=0.5)
                cell = str(10 * row + col) if row and col else heading
                write(page, 76 + 80 * col, 113 + 18 * row, cell, 10, "helv" if row else "hebo")
    page.draw_rect((232, 118, 232 + 80 * columns, 118 + 18 * rows), width=0.5)
    write(page, 232 + 40 * columns - width(text, 10) / 2, 122 + 9 * rows, text, 10)
    (table,) = tables(parse(document, tmp_path, thorough=thorough))
    (cell,) = (cell for cell in table.cells if cell.text == text)
    assert (cell.row, cell.col, cell.row_span, cell.col_span, len(table.lines)) == (1, 2, rows, columns, 6)


@both_builds
def test_text_that_wraps_around_a_picture_stays_one_paragraph(tmp_path, thorough):
    document, page = new_pdf()
    page.insert_image((330, 95, 520, 170), pixmap=picture(), keep_proportion=False)
    lines = [LEASE[0], *(half for line in LEASE[1:4] for half in halves(line)), *LEASE[4:]]
    write_lines(page, 72, 88, lines)
    blocks = parse(document, tmp_path, thorough=thorough).blocks
    assert [(block.kind, block.text) for block in blocks] == [("paragraph", " ".join(LEASE)), ("figure", "")]


def halves(line):
    words = line.split()
    return " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])


@both_builds
def test_a_figure_takes_its_labels_but_not_the_lines_that_reach_into_it(tmp_path, thorough):
    document, page = new_pdf()
    page.insert_image((70, 120, 525, 320), pixmap=picture((230, 230, 200)), keep_proportion=False)
    write_lines(page, 72, 100, LEASE[:4])
    write(page, 150, 250, "Inlet", 8)
    write(page, 350, 280, "Outlet valve", 8)
    blocks = parse(document, tmp_path, thorough=thorough).blocks
    assert [block.text for block in blocks] == [" ".join(LEASE[:4]), "Inlet\nOutlet valve"]


def two_columns(page):
    """One paragraph that runs from the left column into the right. Gives it, and where the columns end."""
    lines = [half for line in LEASE for half in halves(line)]
    write_lines(page, 60, 100, lines[:6])
    write_lines(page, 315, 100, lines[6:])
    return " ".join(LEASE), 100 + 5 * 13.75


@both_builds
def test_a_page_wide_table_under_two_columns_stays_whole(tmp_path, thorough):
    document, page = new_pdf()
    prose, foot = two_columns(page)
    rows = [("Grade", "Hotel", "Meals", "Taxi"), ("Clerk", "90", "20", "10"), ("Manager", "160", "45", "30")]
    for at, row in enumerate(rows):
        for x, cell in zip((60, 200, 340, 470), row, strict=True):
            write(page, x, foot + 22 + 15 * at, cell)
    blocks = parse(document, tmp_path, thorough=thorough).blocks
    assert [block.text for block in blocks] == [prose, "\n".join(map(" | ".join, rows))]


@both_builds
def test_a_heading_under_two_columns_goes_with_the_page_wide_text_below_it(tmp_path, thorough):
    document, page = new_pdf()
    prose, foot = two_columns(page)
    write(page, 60, foot + 24, "Receipts", font="hebo")
    write_prose(page, foot + 28, x0=60)
    assert [block.text for block in parse(document, tmp_path, thorough=thorough).blocks] == [prose, "Receipts", PROSE]


def test_a_ruled_table_of_long_cells_is_not_shared_between_the_columns_above_it(tmp_path):
    document, page = new_pdf()
    prose, foot = two_columns(page)
    rows = [(f"What the tenant must do in week {at}", f"What the landlord must do in week {at}") for at in range(3)]
    for at, row in enumerate(rows):
        for x, cell in zip((57, 312), row, strict=True):
            page.draw_rect((x, foot + 10 + 18 * at, x + 255, foot + 28 + 18 * at), width=0.5)
            write(page, x + 3, foot + 23 + 18 * at, cell)
    assert [block.text for block in parse(document, tmp_path).blocks] == [prose, "\n".join(map(" | ".join, rows))]


@both_builds
@pytest.mark.parametrize(
    "text",
    [
        "התקרה למלון היא 450 שקלים (כולל מס) ללילה, עד 15% ביום 12/03/2027.",
        "הפגישה תתקיים דרך Microsoft Teams ביום שני.",
    ],
    ids=["Hebrew", "Hebrew and Latin"],
)
def test_right_to_left_text_is_in_reading_order(tmp_path, text, thorough):
    document, page = new_pdf()
    page.insert_htmlbox((72, 100, 523, 200), f'<p dir="rtl">{text}</p>')
    (block,) = parse(document, tmp_path, thorough=thorough).blocks
    assert block.text == text
    assert block.boxes[0].x1 == pytest.approx(523 / 595, abs=0.01)


def test_a_right_to_left_table_begins_with_its_right_column(tmp_path):
    document, page = new_pdf()
    rows = [("דרגה", "מלון", "ארוחות"), ("מנהל", "450", "90"), ("פקיד", "300", "60")]
    for at, row in enumerate(rows):
        for right, cell in zip((500, 400, 300), row, strict=True):
            page.insert_htmlbox((right - 90, 100 + 20 * at, right, 125 + 20 * at), f'<div dir="rtl">{cell}</div>')
    assert text_of(parse(document, tmp_path)) == "\n".join(map(" | ".join, rows))


@both_builds
def test_vertical_columns_are_read_down_and_from_the_right(tmp_path, thorough):
    document, page = new_pdf()
    columns = [[*"会議室の予約は前日の", "17", *"時までに行ってく"], [*"ださい。"]]
    for at, column in enumerate(columns):
        for down, letter in enumerate(column):
            write(page, 500 - 16 * at, 100 + 11 * down, letter, font="helv" if letter.isascii() else "japan")
    assert text_of(parse(document, tmp_path, thorough=thorough)) == "会議室の予約は前日の17時までに行ってください。"


@both_builds
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("arabic-libreoffice", ["الحد الأقصى للفندق هو 450 درهم في الليلة."]),
        (
            "arabic-chromium",
            ["هو 1,450.50 درهم (شامل الضريبة) في الليلة، بنسبة 15% من تطبيق Microsoft Teams خلال 10-20"],
        ),
        ("vertical-libreoffice", ["の予約は、前日の「正午」までに", "キャンセルは早めに連絡すること。"]),
        ("form-chromium", ["Approved? ☐ Yes ☒ No", "☐ Annual\n☒ Sick", "Yes ☒ No ☐\none\ntwo", "Lights | ☐ | ☒"]),
        ("form-reportlab", ["☐ Annual\n☐ Sick\n☒ Parental", "☐ Yes\n☒ No"]),
        ("text-above-figure", ["flanged ends. The smallest size is meant for flats with no more than six radiators"]),
    ],
)
def test_files_from_other_writers_are_read_as_printed(tmp_path, name, expected, thorough):
    parsed = parse(pymupdf.open(FILES / f"{name}.pdf"), tmp_path, thorough=thorough)
    assert [text for text in expected if text not in text_of(parsed)] == [] and not parsed.warnings


def test_letters_that_a_font_does_not_name_are_reported(tmp_path):
    document, page = new_pdf()
    page.insert_htmlbox((72, 100, 523, 200), '<p dir="rtl">الحد الأقصى للفندق هو 450 درهم في الليلة.</p>')
    assert codes(parse(document, tmp_path)) == [("unread_text", 1)]


@pytest.mark.parametrize("draw", [ticked_square, crossed_square_of_lines, dotted_circle])
def test_ticks_in_a_scan_are_read(tmp_path, draw):
    page = sheet(["Does Olga Donovan approve?"])
    for at, label in enumerate(["Yes", "No", "Later"]):
        draw(page, pymupdf.Rect(20, 65 + 20 * at, 30, 75 + 20 * at), label == "No")
        write(page, 37, 74 + 20 * at, label)
    text = text_of(parse(scanned(photographed(page))[0], tmp_path, thorough=True))
    assert text == "Does Olga Donovan approve?\n☐ Yes\n☒ No\n☐ Later"


def test_struck_words_and_powers_in_a_scan_are_marked(tmp_path):
    page = sheet(["Returns take fourteen thirty days, and the", "count stays below 10"])
    struck = page.search_for("fourteen")[0]
    page.draw_line((struck.x0, 46.8), (struck.x1, 46.8), width=0.7)
    write(page, 20 + width("count stays below 10"), 59.75, "5", 7)
    text = text_of(parse(scanned(photographed(page))[0], tmp_path, thorough=True))
    assert text.replace("⁵", "^5") == "Returns take ~~fourteen~~ thirty days, and the count stays below 10^5"


@pytest.mark.parametrize("cut", [85, 96.5], ids=["wholly", "at the border"])
def test_a_border_does_not_strike_out_text_that_is_clipped_away(tmp_path, cut):
    document, page = new_pdf()
    write(page, 72, 100, "Coffee machine leaks")
    [stream] = page.get_contents()
    clip = f"q 0 {page.rect.height - cut} 600 200 re W n ".encode()
    document.update_stream(stream, clip + document.xref_stream(stream) + b" Q")
    strike_line(page, pymupdf.Rect(72, 0, 72 + width("Coffee machine leaks"), 0))
    write_prose(page, 200)
    assert "~~" not in text_of(parse(document, tmp_path))


def test_the_greyed_out_controls_of_a_submitted_form_are_read(tmp_path):
    document, page = new_pdf()
    grey = (0.82, 0.82, 0.82)
    page.draw_rect((72, 91, 82, 101), color=grey, width=0.75, radius=0.2)
    page.draw_rect((132, 91, 142, 101), color=None, fill=grey, radius=0.2)
    page.draw_polyline([(134, 96), (136, 98), (140, 93)], color=(0.93, 0.93, 0.93), width=1.5)
    page.draw_circle((77, 126), 4.6, color=grey, width=0.75)
    page.draw_circle((77, 126), 2.9, color=None, fill=grey)
    page.draw_circle((137, 126), 4.6, color=grey, width=0.75)
    for x, y, label in ((87, 100, "Yes"), (147, 100, "No"), (87, 130, "Day"), (147, 130, "Night")):
        write(page, x, y, label)
    assert text_of(parse(document, tmp_path)).replace("| ", "").replace("\n", " ") == "☐ Yes ☒ No ☒ Day ☐ Night"


def test_numbered_steps_in_small_letters_keep_their_numbers(tmp_path):
    document, page = new_pdf()
    steps = [
        "count the cash in both tills and write the total in the book",
        "lock the back door and check that the yard gate is bolted",
        "switch off the ovens and wait until the fans have stopped",
    ]
    write_lines(page, 72, 100, ["1", "2", "3"])
    write_lines(page, 100, 100, steps)
    assert [word for word in text_of(parse(document, tmp_path)).split() if word.isdigit()] == ["1", "2", "3"]


@both_builds
@pytest.mark.parametrize("left", [72, 470], ids=["left", "right"])
def test_small_print_beside_a_paragraph_stays_out_of_its_sentences(tmp_path, thorough, left):
    document, page = new_pdf()
    write_lines(page, 140 if left == 72 else 20, 100, LEASE)
    write(page, left, 114, "Q1 Q2", 8)
    write(page, left, 148, "See note 4", 8)
    blocks = [block.text for block in parse(document, tmp_path, thorough=thorough).blocks]
    assert blocks[0] == " ".join(LEASE) and " ".join(blocks[1:]) == "Q1 Q2 See note 4"


REMEDIES = [
    ("Event", "Remedy"),
    ("The supplier misses a delivery date by more than five days", "The buyer may cancel the order without any charge"),
    ("The goods arrive damaged", "The supplier collects them and replaces them within one week"),
    ("An invoice remains unpaid after sixty calendar days", "The supplier may suspend all deliveries"),
    ("Either party becomes insolvent or stops trading", "The agreement ends on the day that notice is received"),
]


@both_builds
@pytest.mark.parametrize(("padding", "centred"), [(0, False), (9, False), (9, True)])
def test_an_unruled_table_of_long_cells_is_read_by_rows(tmp_path, thorough, padding, centred):
    document, page = new_pdf()
    y = 100
    for row in REMEDIES:
        cells = [textwrap.wrap(cell, 40) for cell in row]
        for x, lines in zip((72, 310), cells, strict=True):
            write_lines(page, x, y + centred * 13.75 * (max(map(len, cells)) - len(lines)) / 2, lines)
        y += 13.75 * max(map(len, cells)) + padding
    assert text_of(parse(document, tmp_path, thorough=thorough)).split("\n") == [" | ".join(row) for row in REMEDIES]


def test_two_addresses_side_by_side_are_no_table(tmp_path):
    document, page = new_pdf()
    addresses = [
        ["Northgate Property Holdings Limited", "Twelve Court Street, Old Harbour", "Attention of the managing agent"],
        ["Brightwater Catering Services Limited", "Unit Nine, Mill Lane Industrial Park", "Attention of the secretary"],
    ]
    for x, lines in zip((72, 330), addresses, strict=True):
        write_lines(page, x, 100, lines)
    assert text_of(parse(document, tmp_path)).split() == " ".join(addresses[0] + addresses[1]).split()


def test_a_short_value_centred_on_a_column_line_covers_both_columns(tmp_path):
    document, page = new_pdf()
    edges = [72, 130, 180, 216, 248]
    rows = [
        [(0, 1, "Grade"), (1, 2, "London"), (2, 3, "Paris"), (3, 4, "Oslo")],
        [(0, 1, "Director"), (1, 3, "240"), (3, 4, "300")],
        [(0, 1, "Analyst"), (1, 2, "150"), (2, 4, "170")],
    ]
    for at, row in enumerate(rows):
        for first, end, text in row:
            box = pymupdf.Rect(edges[first], 100 + 20 * at, edges[end], 120 + 20 * at)
            page.draw_rect(box, width=0.6)
            write(page, (box.x0 + box.x1 - width(text)) / 2, box.y1 - 6, text)
    assert text_of(parse(document, tmp_path, thorough=True)).split("\n") == [
        "Grade | London | Paris | Oslo",
        "Director | 240 | 240 | 300",
        "Analyst | 150 | 170 | 170",
    ]


@pytest.mark.parametrize(("size", "top"), [(16, 102), (11, 118)], ids=["pull quote", "chart's labels"])
def test_other_text_beside_a_paragraph_stays_out_of_its_sentences(tmp_path, size, top):
    document, page = new_pdf()
    write_lines(page, 140, 100, LEASE)
    write_lines(page, 20, top, ["Repairs fell", "by a third"], size)
    blocks = [block.text for block in parse(document, tmp_path).blocks]
    assert blocks[0] == " ".join(LEASE) and " ".join(blocks[1:]) == "Repairs fell by a third"


def test_a_defined_term_stays_before_its_meaning(tmp_path):
    document, page = new_pdf()
    write_lines(page, 72, 100, ["Rent", "Term"])
    meanings = ["means the sum that is due on the first of each month", "means the two years from the day of signing"]
    write_lines(page, 140, 100, meanings)
    assert text_of(parse(document, tmp_path)).split() == f"Rent {meanings[0]} Term {meanings[1]}".split()


def test_pale_text_on_a_dark_ground_is_struck_by_a_pale_line(tmp_path):
    document, page = new_pdf()
    page.draw_rect((60, 80, 300, 115), fill=(0.1, 0.1, 0.2))
    write(page, 72, 100, "7 May 9 May", color=(1, 1, 1))
    page.draw_line((72, 96.8), (72 + width("7 May"), 96.8), width=0.6, color=(1, 1, 1))
    assert text_of(parse(document, tmp_path)) == "~~7 May~~ 9 May"


def test_merged_cells_are_filled_where_no_row_has_all_its_cells(tmp_path):
    document, page = new_pdf()
    cells = [(0, 0, 1, 2, "Site"), (1, 0, 4, 1, "Weekday"), (1, 1, 2, 2, "Early"), (2, 1, 3, 2, "Late")]
    cells += [(3, 1, 4, 2, "Night"), (0, 2, 1, 3, "Leeds"), (0, 3, 1, 4, "York"), (1, 2, 3, 4, "8")]
    for x0, y0, x1, y1, text in [*cells, (3, 2, 4, 3, "4"), (3, 3, 4, 4, "3")]:
        box = pymupdf.Rect(72 + 60 * x0, 100 + 20 * y0, 72 + 60 * x1, 100 + 20 * y1)
        page.draw_rect(box, width=0.6)
        write(page, box.x0 + 6, box.y0 + 14, text)
    rows = text_of(parse(document, tmp_path, thorough=True)).split("\n")
    assert rows[-2:] == ["Leeds | 8 | 8 | 4", "York | 8 | 8 | 3"]


def test_a_page_that_lost_some_text_to_damage_has_a_warning(tmp_path):
    document, page = new_pdf()
    write_lines(page, 72, 100, LEASE[:2])
    stream = page.get_contents()[-1]
    document.update_stream(stream, document.xref_stream(stream).replace(b"TJ", b"T?"))
    parsed = parse(document, tmp_path)
    assert (text_of(parsed), codes(parsed)) == (LEASE[0], [("unread_text", 1)])
