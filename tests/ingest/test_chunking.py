import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewell.core.blocks import Block, Box
from citewell.core.tables import cells_of, table_block
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.pipeline.chunker import Chunker

FILLER = "The warehouse team checks each parcel against its order before it leaves."


@pytest.fixture(scope="module")
def chunk(models):
    return lambda blocks, title="Handbook": list(Chunker(title, models.tokens()).chunks(with_sections(blocks)))


def paragraph(text, **fields):
    return Block(kind="paragraph", text=text, **fields)


def test_chunks_keep_to_one_section_and_page_and_carry_their_path(chunk):
    chunks = chunk(
        [
            Block(kind="heading", text="Leave", level=1, page=1),
            Block(kind="heading", text="Sickness", level=2, page=1),
            paragraph("Call by nine.", page=1),
            paragraph("Bring a note.", page=2),
            Block(kind="heading", text="Travel", level=1, page=2),
            paragraph("Take the train.", page=2),
        ]
    )
    assert [(found.page, found.searched) for found in chunks] == [
        (1, "Handbook\nLeave\nSickness\nCall by nine."),
        (2, "Handbook > Leave > Sickness\nBring a note."),
        (2, "Handbook\nTravel\nTake the train."),
    ]


@pytest.mark.parametrize("own_paragraph", [False, True])
def test_a_rule_stays_with_its_exception_wherever_the_chunk_ends(chunk, own_paragraph):
    rule, exception = "Refunds are paid within 14 days.", "However, opened software is never refunded."
    for count in range(45):
        before = " ".join([FILLER] * count + [rule])
        texts = [before, f"{exception} {FILLER}"] if own_paragraph else [f"{before} {exception} {FILLER}"]
        assert any(rule in found.text and exception in found.text for found in chunk(map(paragraph, texts))), count


def test_every_group_of_rows_has_its_caption_and_headings_and_its_own_boxes(chunk):
    rows = [["Item", "2026"], *([f"Spare part number {n}", f"{n}.50"] for n in range(90))]
    boxes = [Box(1, 0, n / 100, 1, (n + 1) / 100) for n in range(91)]
    table = table_block(cells_of(rows), header_rows=1, caption="(in euros)", box=Box(1, 0, 0, 1, 1), row_places=boxes)
    chunks = chunk([table])
    assert len(chunks) > 2 and all(found.text.startswith("(in euros)\nItem | 2026\n") for found in chunks)
    parts = [part for found in chunks for part in found.parts if part.kind == "row"]
    assert [(list(part.cells), *part.boxes) for part in parts] == list(zip(rows[1:], boxes[1:], strict=True))


words = st.sampled_from(
    ["leave", "However,", "환불은", "ORA-00942.", "Note:", "\n", "x" * 700, "漢字" * 200, FILLER, "a|b"]
)
prose = st.lists(words, max_size=25).map(" ".join)
tables = st.builds(
    lambda rows, header_rows, caption: table_block(cells_of(rows), header_rows=header_rows, caption=caption),
    st.lists(st.lists(st.just("") | words, min_size=1, max_size=6), min_size=1, max_size=4),
    st.integers(0, 2),
    st.sampled_from(["", "Units"]),
)
blocks = (
    prose.map(paragraph)
    | tables
    | st.builds(lambda t, n: Block(kind="heading", text=t, level=n), prose, st.integers(1, 3))
)


@given(st.lists(blocks, max_size=5), prose)
def test_any_document_fits_the_embedder_verbatim_and_loses_nothing(chunk, models, document, title):
    placed, chunks = with_sections(document), chunk(document, title)
    for found in chunks:
        assert models.tokens().count(found.searched) <= models.tokens().limit
        for part in found.parts:
            assert found.text[part.start : part.end] in f"{placed[part.block].caption}\n{placed[part.block].text}"
    for position, block in enumerate(placed):
        quoted = [
            found.text[part.start : part.end] for found in chunks for part in found.parts if part.block == position
        ]
        if block.kind == "heading" and not quoted:
            assert any(block.text.strip() in found.context for found in chunks)
        else:
            kept = iter("".join(quoted))
            assert all(char in kept for char in "".join(block.text.replace("|", "").split()))


@given(st.lists(st.sampled_from([*"ae1,' \n\xa0\x1c\u0301환東", "refunding", "[SEP]", "x" * 60])).map("".join))
def test_counting_word_by_word_agrees_with_the_tokenizer(models, text):
    whole = models.embedding_files().tokenizer().encode(text, add_special_tokens=False)
    assert models.tokens().count(text) == len(whole)
