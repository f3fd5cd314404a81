import itertools

import pytest

from citewell.core.chunks import Chunk, Passage
from citewell.core.tables import cells_of, table_block
from citewell.ingest.pipeline.chunker import Chunker
from citewell.models.tokens import TokenCounter
from citewell.retrieval.large_tables import with_rows_placed
from citewell.retrieval.ranking import Ranked
from tests.support import codes, sales_csv

NAMES = [
    "".join(letters).title() for letters in itertools.product("bcdfghklmnprstv", "aeiou", "lmnrst", "aeiou", "knrs")
]


def chunks_of(rows, heading=("Id", "Value", "Amount"), caption=""):
    """As a sheet gives them, in blocks that each have the headings."""
    parts = (rows[first : first + 499] for first in range(0, len(rows), 499))
    blocks = [table_block(cells_of([heading, *part]), header_rows=1, caption=caption) for part in parts]
    return list(Chunker("Export", TokenCounter(None)).chunks(blocks))


def embedded(chunks):
    return [chunk for chunk in chunks if not chunk.keywords_only]


@pytest.mark.parametrize("value", ["North", "Paid by card for the invoice {n}", "user{n}@example.com", "東京都 {n}"])
def test_rows_that_repeat_their_words_are_embedded_only_at_the_start(value):
    chunks = chunks_of([(f"A{n}", value.format(n=n), f"{n}.50") for n in range(2_000)])
    assert embedded(chunks) == chunks[:24]


def test_an_ordinary_table_is_embedded_whole():
    chunks = chunks_of([(f"A{n}", "North", f"{n}.50") for n in range(250)])
    assert len(chunks) > 8 and embedded(chunks) == chunks


def test_a_category_that_first_appears_late_is_embedded_once():
    chunks = chunks_of([(f"A{n}", "Sorbet" if n > 1_500 else "Bread", "3") for n in range(2_000)])
    assert sum("Sorbet" in chunk.text for chunk in embedded(chunks)) == 1


def test_names_and_addresses_stop_being_embedded_but_a_late_remark_is():
    rows = [
        (f"C{n}", name, f"{name}@example.com", f"{n} {name} Street, Port Ellen, UK") for n, name in enumerate(NAMES)
    ]
    rows[-1] = (*rows[-1][:3], "The parcel arrived soaked through.")
    chunks = chunks_of(rows, ("Id", "Name", "Mail", "Address"))
    assert len(chunks) > 900 and embedded(chunks) == [*chunks[: 24 + 750], chunks[-1]]


def test_fewer_names_are_embedded_in_a_huge_table():
    assert len(embedded(chunks_of([(f"C{n}", NAMES[n // 3], "3") for n in range(21_000)]))) == 24 + 250


@pytest.mark.parametrize(
    "prose",
    [
        "{} cannot sign in since the update",
        "{} CANNOT SIGN IN SINCE THE UPDATE",
        "{} Stainless Steel Insulated Water Bottle",
        "{} 고객이 업데이트 이후 로그인을 못 합니다",
        "{}在更新之后无法登录自己的账户",
        "{} अपडेट के बाद लॉग इन नहीं कर पा रहे",
    ],
)
def test_rows_of_prose_are_all_embedded(prose):
    chunks = chunks_of([(f"T{n}", prose.format(name), "3") for n, name in enumerate(NAMES)])
    assert len(chunks) > 24 + 750 and embedded(chunks) == chunks


def test_a_large_sheet_is_found_by_meaning_and_its_last_rows_by_keywords(kb, write):
    for n in range(8):
        kb.add(write(f"policy{n}.md", f"An order whose amount is above {n + 1}00 euros needs approval in its region."))
    sheet = kb.add(write("sales.csv", sales_csv(3_000)))
    with kb._services.stores.catalog.read() as tx:
        rows = tx.builds.chunks(tx.builds.live(tx.versions.get(sheet.document_id, 1).id).id, 0, 1_000)
        assert [row.vector is not None for row in rows] == [True] * 24 + [False] * (len(rows) - 24)
        assert not tx.marks.of("vectors")
    assert kb.reindex().result["rebuilt"] == 0 and kb._services.stores.renewal.damage() is None
    assert "sales.csv" in [hit.source.key for hit in kb.search("revenue by territory").hits]
    found = kb.search("what amount was order A2917?")
    assert "A2917 |" in found.hits[0].text and codes(found) == []
    [fused] = (span for span in kb.trace(found.trace_id).spans if span.stage == "fused")
    assert rows[fused.candidates[0].chunk].chunk.text == found.hits[0].text


def test_a_large_sheet_does_not_crowd_out_prose_for_a_question_that_shares_its_values(kb, write):
    values = itertools.product(range(60), ("London", "Paris", "Rome", "Oslo", "Bern"), ("Laptop", "Phone", "Desk"))
    rows = "".join(f"SO-{10_000 + n},{city},{item},{n}\n" for n, (_, city, item) in enumerate(values))
    kb.add(write("orders.csv", f"Order,City,Item,Amount\n{rows}"))
    kb.add(write("it.md", "Laptops are replaced every 4 years. Report a lost or stolen laptop to the IT desk."))
    assert "IT desk" in kb.ask("my laptop got stolen in London").text
    assert kb.search("laptop orders in London").hits[0].source.key == "orders.csv"
    assert "SO-10840 |" in kb.search("SO-10840 laptop").hits[0].text


@pytest.mark.parametrize(("rows", "rank"), [(2_000, 5), (250, 8)])
def test_only_a_large_tables_further_rows_make_way_for_other_hits(rows, rank):
    table = chunks_of([(f"A{n}", "North", f"{n}.50") for n in range(rows)])
    chunks = [
        *table[:8],
        Chunk(text="Sales in the north fell.", section=(), page=None, parts=(), context=""),
        table[-1],
    ]
    origin = {"build_id": 1, "document_id": "doc", "key": "sales", "title": "Sales", "version": 1}
    hits = [Ranked(Passage(id=at, position=at, chunk=chunk, **origin), 1.0) for at, chunk in enumerate(chunks)]
    [placed] = with_rows_placed([], [hits])
    assert (placed.index(hits[8]), len(placed)) == (rank, len(hits))
