"""Files that hold other files, from the upload to the search hit."""

import io

import docx
import pytest

from tests.ingest.parsers.reading import screenshot, zipped
from tests.ingest.test_workflow import advance_until, queue
from tests.support import texts


def guide(*paragraphs):
    source, saved = docx.Document(), io.BytesIO()
    for text in paragraphs:
        source.add_paragraph(text)
    source.add_picture(io.BytesIO(screenshot("Sessions end after 90 minutes")))
    source.save(saved)
    return saved.getvalue()


def test_text_is_searchable_before_the_pictures_are_read(kb, write):
    upload = queue(kb, write("guide.docx", guide("Guests join the Heron network.")))
    advance_until(kb, upload, "searchable")
    assert texts(kb.search("Heron sessions")) == "Guests join the Heron network."
    advance_until(kb, upload, "ready")
    assert "90 minutes" in texts(kb.search("Heron sessions"))
    assert not kb.document(upload.document_id).versions[0].warnings


@pytest.mark.parametrize("name", ["guide.docx", "scans.zip"])
def test_file_with_nothing_but_a_picture_of_text_is_read(kb, write, name):
    scans = zipped(io.BytesIO(), {"a.png": screenshot("Sessions end after 90 minutes")}).getvalue()
    kb.add(write(name, scans if name == "scans.zip" else guide()))
    assert "90 minutes" in texts(kb.search("sessions"))
