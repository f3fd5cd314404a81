from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from citewell.context.expansion import REACH, EvidenceBudget, EvidenceExpander, in_order
from citewell.context.packing import GAP, rendered
from citewell.core.chunks import Chunk, ChunkPart, Passage
from citewell.core.trace import TraceSpan
from citewell.retrieval.ranking import Ranked


def document(*chunks, size=100):
    """Each chunk is a path of headings, or that and a page."""

    def passage(at, path, page=None):
        text = f"{at} ".ljust(size, "x")
        chunk = Chunk(text=text, section=tuple(path), page=page, parts=(ChunkPart("sentence", 0, size),), context="")
        return Passage(id=at, build_id=1, position=at, chunk=chunk, document_id="d", key="k", title="t", version=1)

    return [passage(at, *(each if isinstance(each, tuple) else [each])) for at, each in enumerate(chunks)]


def expand(passages, hits, tokens=16_000, sources=12):
    def around(hit):
        return {near.position: near for near in passages if abs(near.position - hit.position) <= REACH}

    span = TraceSpan(stage="context")
    evidence = EvidenceExpander(around, len, EvidenceBudget(tokens, sources)).expand(
        [Ranked(passages[at], 1) for at in hits], span
    )
    shown = [([each.position for each in piece.passages], piece.is_cut) for piece in evidence]
    return shown, [found.dropped for found in span.candidates]


def test_a_short_document_comes_whole_and_once():
    assert expand(document(*"ABCDE"), [2, 4]) == ([([0, 1, 2, 3, 4], False)], [None, None])


def test_a_leading_hit_brings_the_sections_beside_it_under_the_same_heading():
    passages = document(*"A" * 10, "BX", "BY", "BZ", *"C" * 10)
    assert expand(passages, [11])[0] == [([10, 11, 12], False)]


def test_a_page_comes_whole_although_its_sections_are_long():
    passages = document(*[("A", 1)] * 20, ("A", 2), ("B", 2), ("B", 2), *[("B", 3)] * 20)
    assert expand(passages, [21])[0] == [([20, 21, 22], True)]


def test_a_section_that_is_too_long_is_taken_around_the_hit_and_marked_as_cut():
    [(positions, is_cut)], _ = expand(document(*"A" * 60), [30])
    assert is_cut and positions == list(range(23, 38))


def test_only_text_that_is_left_out_counts_as_a_gap():
    passages = document(*"AAAAA")
    passages[1] = replace(passages[1], chunk=replace(passages[1].chunk, summarises=1))
    [piece] = in_order([each for each in passages if each.position != 3], len, 1_000)
    assert ([each.position for each in piece.passages], piece.after_gaps) == ([0, 2, 4], (4,))


def test_a_source_that_grows_around_an_earlier_one_marks_the_gap():
    passages = document(*[("A", 1)] * 2, ("B", 1), *[("C", 1)] * 2)
    near = {2: {}, 0: {each.position: each for each in passages}}
    expander = EvidenceExpander(lambda hit: near[hit.position], len, EvidenceBudget(16_000, 12))
    _, around = expander.expand([Ranked(passages[at], 1) for at in near], TraceSpan(stage="context"))
    assert [line.split(" x")[0] for line in rendered(around, lambda _: False).split("\n")[1:-1]] == [
        *"01",
        GAP,
        *"C34",
    ]


def test_a_hit_that_does_not_fit_is_traced_as_dropped_by_the_budget():
    passages = document(*"ABCD", size=1_000)
    assert expand(passages, [0, 1, 2], sources=2)[1] == expand(passages, [0, 1, 2], tokens=2_500)[1]
    assert expand(passages, [0, 1, 2], sources=2)[1] == [None, None, "budget"]


@given(st.lists(st.text("AB", max_size=3), min_size=1, max_size=40), st.integers(20, 400), st.data())
def test_evidence_keeps_to_the_budget_and_holds_each_hit_or_says_why_not(paths, size, data):
    passages = document(*paths, size=size)
    hits, tokens = data.draw(st.permutations(range(len(paths)))), data.draw(st.integers(400, 6_000))
    shown, dropped = expand(passages, hits, tokens)
    used = [position for positions, _ in shown for position in positions]
    assert len(used) == len(set(used)) and len(used) * size <= tokens
    assert all(hit in used for hit, why in zip(hits, dropped, strict=True) if why is None)
