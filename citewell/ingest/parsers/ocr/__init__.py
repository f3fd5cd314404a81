"""Optical character recognition (OCR) for English and Korean. docs/ocr.md describes the method."""

from citewell.ingest.parsers.ocr.picture import DOTS_AN_INCH, MOST_PIXELS, OcrResult, OcrWord, read_picture
from citewell.ingest.parsers.ocr.segmentation import count_letters
from citewell.ingest.parsers.ocr.tesseract import can_read_korean

__all__ = ["DOTS_AN_INCH", "MOST_PIXELS", "OcrResult", "OcrWord", "can_read_korean", "count_letters", "read_picture"]
