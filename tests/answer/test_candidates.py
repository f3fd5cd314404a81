from hypothesis import given
from hypothesis import strategies as st

from citewell.answer.extractive.finder import REACH, CandidateBuilder
from citewell.core.chunks import Chunk, ChunkPart, Passage
from citewell.core.trace import TraceSpan
from citewell.retrieval.ranking import Ranked


def passage(position, text, section="A", bound=False):
    chunk = Chunk(
        text=text, section=(section,), page=1, parts=(ChunkPart("sentence", 0, len(text), bound=bound),), context=""
    )
    return Passage(
        id=position, build_id=1, position=position, chunk=chunk, document_id="d", key="k", title="t", version=1
    )


def build(passages, hits, budget=400):
    def around(hit):
        return {near.position: near for near in passages if abs(near.position - hit.position) <= REACH}

    span = TraceSpan(stage="context")
    evidence = CandidateBuilder(around, len, budget).build([Ranked(passages[at], 0.9) for at in hits], span)
    return evidence, [found.dropped for found in span.candidates]


def test_a_hit_grows_to_its_section_and_no_further():
    [piece], _ = build([passage(at, f"text {at}", section) for at, section in enumerate("ABBBC")], [2])
    assert (piece.id, [found.position for found in piece.passages]) == ("e1", [1, 2, 3])


def test_an_exception_in_the_next_section_comes_along():
    [piece], _ = build([passage(0, "Rule."), passage(1, "Exceptions", "B", bound=True), passage(2, "Other.", "C")], [0])
    assert [found.position for found in piece.passages] == [0, 1]


def test_repeated_text_is_dropped_but_a_different_number_is_not():
    passages = [passage(0, "Paid in 14 days."), passage(9, "paid in  14 days."), passage(19, "Paid in 30 days.")]
    assert build(passages, [0, 1, 2])[1] == [None, "duplicate", None]


@given(
    st.lists(st.tuples(st.integers(1, 90), st.sampled_from("AB"), st.booleans()), min_size=1, max_size=14), st.data()
)
def test_evidence_keeps_to_the_budget_and_holds_no_chunk_twice(shapes, data):
    passages = [passage(at, f"{at}" + "x" * size, section, bound) for at, (size, section, bound) in enumerate(shapes)]
    hits, budget = data.draw(st.permutations(range(len(passages)))), data.draw(st.integers(100, 600))
    evidence, _ = build(passages, hits, budget)
    used = [found for piece in evidence for found in piece.passages]
    assert sum(len(found.chunk.text) for found in used) <= budget
    assert len(used) == len({found.id for found in used})
    assert evidence[0].hit == hits[0]
