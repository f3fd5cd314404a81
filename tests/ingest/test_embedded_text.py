import numpy as np
import pytest

from citewell import Citewell
from citewell.core.blocks import Block
from citewell.core.tables import cells_of, table_block
from citewell.ingest.pipeline.chunker import Chunker
from citewell.ingest.pipeline.embedded_text import LONG_DOCUMENT, condensed
from citewell.models.tokens import TokenCounter


def condensed_from(block):
    [chunk] = Chunker("Annual report", TokenCounter(None)).chunks([block])
    return condensed(chunk)


def test_each_word_and_number_of_prose_is_kept_once():
    text = "The “Aurora” plant cost $41.5 million in 2023. The plant's 5G masts, and the plant, cost 12% more."
    block = Block(kind="paragraph", text=text, section=("Part II", "Plant"))
    short = "Annual report Plant. The Aurora plant cost 41.5 million in 2023. plant's 5G masts and 12 more"
    assert condensed_from(block) == short


def test_a_table_keeps_its_headings_and_labels_but_not_its_figures():
    rows = [("In millions", "2023", "2022"), ("Net sales", "$1,410", "(388)"), ("410", "9", "—")]
    block = table_block(cells_of(rows), header_rows=1)
    assert condensed_from(block) == "Annual report. In millions 2023 2022. Net sales. 410"


@pytest.mark.parametrize("text", ["कर्मचारियों को छुट्टी मिलती है", "员工每年有25天带薪假期"])
def test_words_of_other_scripts_stay_whole(text):
    assert condensed_from(Block(kind="paragraph", text=text)) == f"Annual report. {text}"


def manual(sections):
    pumps = [f"## Pump {n}\n\nThe pump is inspected every {n + 2} weeks." for n in range(sections - 1)]
    return "\n\n".join(["# Site manual", *pumps, "## Animals\n\nThe staff may bring the dogs to the office."])


def last_row(kb, added):
    with kb._services.stores.catalog.read() as tx:
        return tx.builds.chunks(tx.builds.live(tx.versions.get(added.document_id, 1).id).id, 0, 1_000)[-1]


@pytest.mark.parametrize(
    ("sections", "profile", "is_condensed"),
    [(LONG_DOCUMENT, "balanced", False), (LONG_DOCUMENT + 1, "balanced", True), (LONG_DOCUMENT + 1, "best", False)],
)
def test_only_a_long_document_is_condensed_and_it_is_still_found_by_meaning(
    tmp_path, write, models, sections, profile, is_condensed
):
    with Citewell(tmp_path / "home", profile=profile) as kb:
        row = last_row(kb, kb.add(write("manual.md", manual(sections))))
        short, whole = models.embedder().passages([condensed(row.chunk), row.chunk.searched])
        assert (np.linalg.norm(row.vector - short) < np.linalg.norm(row.vector - whole)) == is_condensed
        assert kb.search("is my puppy welcome at work?").hits[0].text == row.chunk.text
