from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewell.context.checking import Draft, Written

REPLY = (
    "Yes. You have **30 days** [1]. It costs 12.50 euros.[2][3] See Fig. 2 of plan A. [e4]\n\n"
    "## Steps\n1. Send the order number [1, 2].\n2) Wait for `REPORT_READER`【3】\n"
    "* 식대는 12,000원입니다 [^5].\n---\nDone."
)


def cut(*pieces, whole=True):
    draft = Draft()
    return [written for piece in pieces for written in draft.feed(piece)] + draft.close(whole=whole)


def test_a_reply_is_cut_into_plain_sentences_with_their_markers():
    assert cut(REPLY) == [
        Written("Yes. You have 30 days.", ("1",), ""),
        Written("It costs 12.50 euros.", ("2", "3"), " "),
        Written("See Fig. 2 of plan A.", ("4",), " "),
        Written("Steps", (), "\n"),
        Written("Send the order number.", ("1", "2"), "\n1. "),
        Written("Wait for REPORT_READER", ("3",), "\n2. "),
        Written("식대는 12,000원입니다.", ("5",), "\n- "),
        Written("Done.", (), "\n"),
    ]


@given(st.sets(st.integers(0, len(REPLY))))
def test_the_sentences_do_not_depend_on_how_the_reply_arrives(places):
    edges = sorted({0, len(REPLY), *places})
    assert cut(*(REPLY[start:end] for start, end in pairwise(edges))) == cut(REPLY) == cut(*REPLY)


@pytest.mark.parametrize(
    ("marker", "cited"),
    [
        ("[Source 1]", ("1",)),
        ("(Source 2)", ("2",)),
        ("[doc-99]", ("99",)),
        ("[1], [2]", ("1", "2")),
        ("[1-3]", ("1", "2", "3")),
        ("[[1]]", ("1",)),
        ("【4†source】", ("4",)),
        ("[id]", ("id",)),
    ],
)
def test_markers_are_read_as_models_write_them(marker, cited):
    assert cut(f"It is free {marker}.") == cut(f"It is free. {marker}") == [Written("It is free.", cited, "")]


def test_a_sentence_is_given_as_soon_as_the_next_begins():
    draft = Draft()
    assert draft.feed("It is free. [") == []
    assert draft.feed("1] Delivery takes ") == [Written("It is free.", ("1",), "")]


@pytest.mark.parametrize("rest", ["It costs", "It costs 12.", "It is not [", "["])
def test_the_unfinished_end_of_a_cut_off_reply_is_left_out(rest):
    assert [written.text for written in cut(f"It is free [1]. {rest}", whole=False)] == ["It is free."]


@pytest.mark.parametrize("reply", ["It is free [1]. iPads cost more.", "It is free. [1] iPads cost more."])
def test_a_marker_ends_a_sentence_even_before_a_small_letter(reply):
    assert cut(reply) == cut(*reply) == [Written("It is free.", ("1",), ""), Written("iPads cost more.", (), " ")]


@pytest.mark.parametrize(
    ("tail", "cited"),
    [("(Source: [1])", ("1",)), ("(Sources: [1], [2])", ("1", "2")), ("(source: terms-2024.md) [1]", ("1",))],
)
def test_a_named_source_is_a_marker(tail, cited):
    reply = f"It is free {tail}. Ask us."
    assert cut(reply) == cut(*reply) == [Written("It is free.", cited, ""), Written("Ask us.", (), " ")]


def test_a_table_becomes_a_line_for_each_row_under_its_headings():
    reply = (
        "Plans:\n\n| Plan | Price | Source |\n|:--|--:|---|\n| **Basic** | $10 | [1] |\n| Pro | $49 [2] | |\n\nAsk us."
    )
    assert cut(reply) == cut(*reply)
    assert cut(reply)[1:] == [
        Written("Basic — Price: $10", ("1",), "\n- "),
        Written("Pro — Price: $49", ("2",), "\n- "),
        Written("Ask us.", (), "\n"),
    ]


def test_a_row_that_was_cut_off_is_left_out():
    reply = "| Plan | Price |\n|---|---|\n| Basic | $10 |\n| Pro | $4"
    assert [written.text for written in cut(reply, whole=False)] == ["Basic — Price: $10"]
