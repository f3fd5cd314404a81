"""Reading the text in a picture. The methods, and the measurements behind them, are in docs/ocr.md."""

from citewell.ingest.parsers.ocr.picture import Reading, Word, read_picture
from citewell.ingest.parsers.ocr.tesseract import can_read_korean

__all__ = ["Reading", "Word", "can_read_korean", "read_picture"]
