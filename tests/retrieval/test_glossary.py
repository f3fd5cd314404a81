import pytest

from citewell import Citewell, Forbidden, InvalidInput, Principal
from citewell.retrieval.glossary import Glossary, built_in, parse_glossary
from tests.support import texts

GLOSSARY = Glossary(
    parse_glossary("""
    # Terms
    PTO = paid time off
    IT = information technology
    margin = markup
    gross margin → net sales; cost of sales
    net sales = revenue
    """)
)


@pytest.fixture
def by_keywords(tmp_path):
    with Citewell(tmp_path / "home", embedding_model="none", rerank_model="none") as kb:
        yield kb


def test_names_of_one_thing_work_both_ways():
    assert [found.synonyms for found in GLOSSARY.expand("PTO or Paid Time-Off?")] == [
        ("PTO", "paid time off"),
        ("paid time off",),
    ]


def test_the_longer_term_wins_and_its_sources_come_with_their_other_names():
    [found] = GLOSSARY.expand("Are gross margins up?")
    assert found.sources == (("net sales", "revenue"), ("cost of sales",))


def test_a_short_abbreviation_is_not_found_in_an_ordinary_word():
    assert [found.term for found in GLOSSARY.expand("Is it IT?")] == ["IT"]


@pytest.mark.parametrize(
    ("line", "question", "synonyms"),
    [
        ("SLA = service level", "Our SLAs?", ["SLA", "service level"]),
        ("car = vehicle", "cars", ["vehicle"]),
        ("연차 = 유급 휴가", "연차는 며칠인가요?", ["연차", "유급 휴가"]),
        ("IT = computing", "Its price", []),
        ("PTO = leave  # from HR", "PTO", ["leave"]),
        ("PO # = order number", "order number", ["PO #"]),
    ],
)
def test_a_term_is_found_under_its_ending_and_without_its_comment(line, question, synonyms):
    found = [name for term in Glossary(parse_glossary(line)).expand(question) for name in term.synonyms]
    assert found == synonyms


def test_every_arrow_gives_sources():
    assert parse_glossary("a1 => b1; c1") == parse_glossary("a1 -> b1; c1")


def test_a_line_that_explains_nothing_is_named():
    with pytest.raises(InvalidInput, match="Line 2"):
        parse_glossary("a = b\npaid time off")


def test_built_in_glossaries_are_chosen_by_name():
    assert built_in("none") == [] and built_in("finance")
    with pytest.raises(InvalidInput, match="'law'"):
        built_in("finance, law")


def test_an_admins_glossary_holds_for_their_tenant_alone(by_keywords, write):
    theirs = Principal("boss", role="admin", tenant="other")
    for principal in (None, theirs):
        by_keywords.add(write("leave.md", "Annual leave is 25 days."), principal=principal)
    assert by_keywords.search("PTO").hits == []
    by_keywords.set_glossary("PTO = annual leave")
    assert texts(by_keywords.search("PTO", principal=Principal("ana"))) == "Annual leave is 25 days."
    assert by_keywords.search("PTO", principal=theirs).hits == []
    with pytest.raises(Forbidden):
        by_keywords.set_glossary("", principal=Principal("ana"))
    with pytest.raises(InvalidInput):
        by_keywords.set_glossary("nonsense")
    assert by_keywords.glossary() == "PTO = annual leave"


def test_an_abbreviation_is_learned_only_from_documents_that_the_asker_may_read(by_keywords, write):
    by_keywords.add(write("depot.md", "The northern depot closure is planned for May."))
    by_keywords.add(write("short.md", "Ask Ana about NDC."))
    secret = by_keywords.add(write("plan.md", "The northern depot closure (NDC) is secret."), readers=["group:board"])
    assert "planned for May" in texts(by_keywords.search("NDC", principal=Principal("bo", ["board"])))
    assert "Ask Ana" in texts(by_keywords.search("northern depot closure"))
    assert texts(by_keywords.search("NDC", principal=Principal("ana"))) == "Ask Ana about NDC."
    by_keywords.delete(secret.document_id)
    assert texts(by_keywords.search("NDC")) == "Ask Ana about NDC."
