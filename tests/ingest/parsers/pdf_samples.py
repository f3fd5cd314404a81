"""PDFs made for tests, in the fonts that are built into PyMuPDF."""

import pymupdf

from citewell.ingest.parsers import pdf

PROSE = (
    "Staff who travel for work keep every receipt and hand them in within thirty days of coming home. "
    "The finance team checks each claim against the policy and pays it with the next salary."
)


def write(page, x, y, text, size=11, font="helv", **options):
    page.insert_text((x, y), text, fontsize=size, fontname=font, **options)


def write_lines(page, x, y, lines, size=11, font="helv"):
    for number, line in enumerate(lines):
        write(page, x, y + 1.25 * size * number, line, size, font)


def write_prose(page, y, text=PROSE, x0=72, x1=523, size=11):
    assert page.insert_textbox((x0, y, x1, 800), text, fontsize=size, fontname="helv") >= 0


def write_table(page, y, rows, edges=(72, 250, 350, 450), *, bold_rows=1, ruled=False, pitch=18):
    for number, row in enumerate(rows):
        top = y + pitch * number
        for left, right, text in zip(edges, [*edges[1:], edges[-1] + 90], row, strict=False):
            write(page, left + 4, top + 12, text, 10, "hebo" if number < bold_rows else "helv")
            if ruled:
                page.draw_rect((left, top, right, top + pitch), width=0.5)


def picture(colour=(40, 60, 120)):
    pixmap = pymupdf.Pixmap(pymupdf.csRGB, (0, 0, 20, 20), False)
    pixmap.set_rect(pixmap.irect, colour)
    return pixmap


def new_pdf(pages=1):
    """The document and its pages."""
    document = pymupdf.open()
    for _ in range(pages):
        document.new_page()
    return document, *(document[number] for number in range(pages))


def saved(document, folder, **options):
    """Without an extension, as files are stored."""
    path = folder / "stored"
    document.save(path, **options)
    return path


def parse(document, folder, *, thorough=False):
    path = saved(document, folder)
    return pdf.assemble(path, list(pdf.read_pages(path, 1, thorough=thorough)))


def tables(parsed):
    return [block for block in parsed.blocks if block.kind == "table"]
