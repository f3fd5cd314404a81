import pytest

from citewell.core.blocks import Block
from citewell.core.metadata import DocumentMetadata, years_in
from citewell.ingest.pipeline.metadata import abbreviations_in, card_of

FILLER = "The best results came from steady work in the depots. " * 120


def blocks(*texts):
    return [Block(kind="paragraph", text=text, page=1) for text in texts]


def test_a_card_comes_from_the_content_whatever_the_file_is_called():
    cover = ["BEST BAY CO., LTD.", "Quarterly report for the period ended 30 June 2025"]
    body = "In the six months ended in June, sales at Best Bay grew. " * 4
    assert card_of("", "scan0001.pdf", blocks(*cover, body, FILLER)) == DocumentMetadata(
        organisation="BEST BAY CO., LTD.", names=("bestbay",), years=(2025,), quarter=2, kind="interim report"
    )


def test_a_titles_word_is_a_name_only_if_the_text_uses_it_as_one():
    body = "Prime the Atlas before use. Keep the pump dry, and store the Atlas upright. Never drop the Atlas at all."
    card = card_of("Atlas Pump Manual", "a.pdf", blocks(body, FILLER))
    assert (card.names, card.kind, card.years) == (("atlas",), "manual", ())


def test_a_short_document_has_no_card():
    assert card_of("Norda 2025", "a.md", blocks("Norda Ltd")) == DocumentMetadata()


def test_amounts_and_codes_are_not_years():
    assert years_in("FY24, fiscal 2023 and 2022Q4, but not $2021, 2020.5, 12019 or 2018%") == [2024, 2023, 2022]


@pytest.mark.parametrize(
    ("text", "defined"),
    [
        ("We buy property, plant and equipment (PP&E) yearly.", [("PP&E", "property, plant and equipment")]),
        ("Under the Master Services Agreement (the “MSA”), fees are due.", [("MSA", "Master Services Agreement")]),
        ("They get restricted stock units (RSUs).", [("RSUs", "restricted stock units")]),
        ("The price (EUR) and the office in Seoul (KR) are listed.", []),
    ],
)
def test_an_abbreviation_is_learned_where_its_letters_fit(text, defined):
    assert [(found.short, found.long) for found in abbreviations_in(blocks(text))] == defined
