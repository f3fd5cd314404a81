"""Text layers that do not say what the page shows."""

import pymupdf
import pytest

from citewell.ingest.parsers.pdf.content import PageExtractor
from citewell.ingest.parsers.pdf.digit_shapes import misshapen_digits
from citewell.ingest.parsers.pdf.garbled_text import Suspicion, font_suspicion
from tests.ingest.parsers.pdf_samples import new_pdf, parse, write, write_lines
from tests.ingest.parsers.scan_samples import codes, photographed, scanned, sheet

TERMS = [
    "The warranty lasts 36 months from the day of delivery.",
    "Seals and filters are not covered by the warranty.",
    "Claims must reach the service desk within 14 days.",
]
FIRST_USE = list(dict.fromkeys("".join(TERMS)))
WRONG_MAPS = {
    "order of first use": lambda char: chr(33 + FIRST_USE.index(char)),
    "glyph numbers": lambda char: chr(ord(char) - 29),
    "shifted letters": lambda char: chr(ord(char) + 3) if "a" <= char <= "w" else char,
    "rotated letters": lambda char: chr((ord(char) - 84) % 26 + 97) if char.islower() else char,
    "private use": lambda char: chr(0xE000 + ord(char)),
    "accented letters": lambda char: chr(ord(char) + 127) if char.islower() else char,
    "rare ideographs": lambda char: chr(0x3500 + 7 * ord(char)),
}


def text_of(parsed):
    return " ".join(block.text for block in parsed.blocks)


def misnamed(mapping):
    """A page whose Times font has a wrong map from glyphs to characters."""
    page = sheet(TERMS, "tiro")
    document = page.parent
    pairs = "".join(f"<{ord(char):02x}> <{ord(mapping(char)):04x}>\n" for char in FIRST_USE)
    stream = document.get_new_xref()
    document.update_object(stream, "<<>>")
    ranges = f"1 begincodespacerange <00> <ff> endcodespacerange {len(FIRST_USE)} beginbfchar\n{pairs}endbfchar"
    document.update_stream(stream, f"begincmap {ranges} endcmap".encode())
    document.xref_set_key(page.get_fonts()[0][0], "ToUnicode", f"{stream} 0 R")
    return document, page


@pytest.mark.parametrize("kind", WRONG_MAPS)
def test_a_font_with_a_wrong_map_is_read_from_its_print(tmp_path, kind):
    parsed = parse(misnamed(WRONG_MAPS[kind])[0], tmp_path, thorough=True)
    assert text_of(parsed) == " ".join(TERMS)
    assert parsed.blocks[0].ocr_confidence > 0.9 and not parsed.warnings


def test_a_quick_build_leaves_garbled_text_out_and_says_so(tmp_path):
    parsed = parse(misnamed(WRONG_MAPS["order of first use"])[0], tmp_path)
    assert not parsed.blocks and codes(parsed) == [("unread_page", 1)]


def test_the_sound_fonts_of_a_page_are_kept_beside_a_garbled_one(tmp_path):
    document, page = misnamed(WRONG_MAPS["order of first use"])
    sound = "Order AB-2201-X is dated 3 May."
    write(page, 20, 120, sound)
    quick, full = parse(document, tmp_path), parse(document, tmp_path, thorough=True)
    assert (text_of(quick), codes(quick)) == (sound, [("unread_text", 1)])
    assert text_of(full) == " ".join([*TERMS, sound])
    assert full.blocks[0].ocr_confidence and full.blocks[-1].ocr_confidence is None


@pytest.mark.parametrize(
    "layer",
    [
        ["Tlie w@rr@nty l@sts 3G m0nths fr0m tl1e d@y 0f d~l1v~ry.", "S~als @nd f;lters @re n0t c0v~red."],
        ["The warranty lasts 86 rnonths frorn tlie day of delivery.", "Seals and fllters are not covcred."],
    ],
    ids=["signs for letters", "letters for letters"],
)
def test_a_poor_ocr_layer_is_replaced(tmp_path, layer):
    document, page = scanned(photographed(sheet(TERMS[:2])))
    for at, line in enumerate(layer):
        write(page, 20, 50 + 13.75 * at, line, 10, render_mode=3)
    assert text_of(parse(document, tmp_path, thorough=True)) == " ".join(TERMS[:2])


@pytest.mark.parametrize(
    "text",
    [
        'for (i = 0; i < n; ++i) { buf[i] = (x & 0xff) | ~mask; } if (!p->next) printf("%d\\n", a[i]); #define Q x^2',
        'XKB-2201 M8x40 DIN912 QTY 4 / ZPF-77B 3/4" BSP QTY 2 / KLM#4410 WSHR ZN PLTD / HX-BLT GRD 8.8 / BRKT LH',
        "1,200 (95) $ 4,310 — 12.5% (1) 2024 2025 $ (3,118) 0.07 * 14,020 17.2% (2,204) 96 — — 1,118",
        "AAPL MSFT GOOG NVDA JPM XOM PG KO PFE WMT BRK CVX MRK ABBV CSCO QCOM TXN BMY UPS LMT GM FDX KMB",
        "Pracownik zgłasza nieobecność przełożonemu w ciągu dwóch dni, a zwolnienie przesyła do kadr wyłącznie pocztą.",
        "Zaměstnanec předloží vyúčtování služební cesty vždy do deseti pracovních dnů včetně všech dokladů.",
        "Người lao động được nghỉ mười hai ngày phép mỗi năm và phải báo trước cho quản lý ít nhất ba ngày.",
        "Сотрудник сдаёт отчёт о командировке в течение трёх рабочих дней после возвращения в офис.",
        "환불은 물건을 받은 날부터 신청할 수 있습니다. 방문객은 안내 데스크에서 이름을 적어야 합니다.",
        "倉庫管理規定：所有貨物必須在入庫當天登記。会議室の予約は前日までに行ってください。",
        "\uf0b7 " * 30,
    ],
    ids=lambda text: ascii(text[:8]),
)
def test_code_part_lists_and_other_languages_are_not_garbled(text):
    assert font_suspicion(text) < Suspicion.GARBLED


def test_odd_text_that_the_page_really_shows_is_kept_as_it_is(tmp_path):
    document, page = new_pdf()
    lines = ["wkh zduudqwb odvwv wkluwb prqwkv iurp wkh gdb", "vhdov dqg ilowhuv duh qrw fryhuhg eb wklv pdnhu"]
    write_lines(page, 72, 100, lines)
    assert font_suspicion(" ".join(lines)) is Suspicion.GARBLED
    parsed = parse(pymupdf.open(stream=document.tobytes()), tmp_path, thorough=True)
    assert (text_of(parsed), parsed.blocks[0].ocr_confidence) == (" ".join(lines), None)


@pytest.mark.parametrize("shift", [3, 5, 7])
def test_a_font_map_that_is_wrong_only_in_its_digits_is_read_from_its_print(tmp_path, shift):
    document, _ = misnamed(lambda char: str((int(char) + shift) % 10) if char.isdigit() else char)
    assert text_of(parse(document, tmp_path, thorough=True)) == " ".join(TERMS)


@pytest.mark.parametrize("font", ["helv", "tiit", "cobo"])
def test_sound_digits_need_no_ocr(font):
    page, sound = sheet(["Call 0123 456 789 before noon."], font), set()
    assert misshapen_digits(page, PageExtractor(page, 1, thorough=False), sound) == {}
    assert len(sound) == 10
