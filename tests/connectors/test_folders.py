import pytest

from citewell import InvalidInput
from citewell.connectors.folders import plan
from citewell.core.documents import UploadFields
from citewell.ingest.formats import MANIFEST
from tests.support import EXAMPLES, texts


def test_one_bad_file_does_not_stop_a_folder(kb, write, tmp_path):
    write("docs/a.pdf", b"%PDF-1.4 broken")
    write("docs/b.bin", b"\x00\x01")
    write("docs/deep/c.MD", "The canteen opens at noon.")
    for litter in (".git/config", "~$draft.docx", "Thumbs.db"):
        write(f"docs/{litter}", "litter")
    outcomes = {outcome.key: outcome.error and outcome.error.code for outcome in kb.add_folder(tmp_path / "docs")}
    assert outcomes == {"docs/a.pdf": "damaged_file", "docs/b.bin": "unsupported_file", "docs/deep/c.MD": None}
    assert texts(kb.search("canteen")) == "The canteen opens at noon."


def test_adding_a_folder_again_makes_no_new_versions(handbook):
    before = handbook.documents()
    assert not any(outcome.error for outcome in handbook.add_folder(EXAMPLES))
    assert handbook.documents() == before


def test_two_files_of_one_name_do_not_become_versions_of_each_other(write):
    files = plan([write("hr/policy.md", "a"), write("it/policy.md", "b")], UploadFields())
    assert len({file.fields.key for file in files}) == 2


def test_a_manifest_as_people_type_it_is_read(write):
    write("docs/hr/Pay.md", "text")
    folder = write(
        f"docs/{MANIFEST}", "\ufeff['hr\\pay.md']\r\nReaders = 'group:hr'\r\neffective_from = '2026/3/1'"
    ).parent
    [file] = plan([folder], UploadFields())
    assert (list(file.fields.readers), str(file.fields.effective_from)) == (["group:hr"], "2026-03-01")


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ('["pya.md"]\nreaders = ["group:hr"]', "pya.md"),
        ('["pay.md"]\nreader = ["group:hr"]', "no field 'reader'"),
        ('[pay.md]\nreaders = ["group:hr"]', "in quotes"),
        ('["pay.md"]\nauthority = "high"', "authority"),
    ],
)
def test_a_mistake_in_the_manifest_stops_the_folder_rather_than_open_a_file_to_everyone(write, manifest, cause):
    write("docs/pay.md", "text")
    with pytest.raises(InvalidInput, match=cause):
        plan([write(f"docs/{MANIFEST}", manifest).parent], UploadFields())
