"""What the parsers' tests look at in a parsed file."""

import io
import zipfile

from PIL import Image, ImageDraw, ImageFont

from citewell.ingest.formats import parse_whole


def parse_file(path):
    return parse_whole(path, path.name)


def zipped(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return path


def screenshot(*lines):
    """A PNG of these lines."""
    picture, png = Image.new("RGB", (700, 60 + 40 * len(lines)), "white"), io.BytesIO()
    ImageDraw.Draw(picture).text((20, 30), "\n".join(lines), "black", ImageFont.load_default(28), spacing=12)
    picture.save(png, "PNG")
    return png.getvalue()


def located(parsed):
    return [(block.locator, block.text) for block in parsed.blocks]


def texts(parsed, kind=None):
    return [block.text for block in parsed.blocks if kind in (None, block.kind)]


def contents(parsed):
    return [(block.kind, block.text) for block in parsed.blocks]


def codes(parsed):
    return [warning.code for warning in parsed.warnings]
