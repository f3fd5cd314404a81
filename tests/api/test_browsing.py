"""The routes that list and show things to people."""

import io

import docx
import pptx
import pytest

from tests.support import pdf, problem


def keys(caller, **parameters):
    return [each["key"] for each in caller.get("/v1/documents", params=parameters).json()["documents"]]


def asked(caller, question, **fields):
    return caller.ended(caller.post("/v1/runs", json={"question": question, **fields}).json()["id"])


def test_documents_are_searched_sorted_and_counted_among_those_one_may_read(company):
    for name, readers in (
        ("b_100%.md", "everyone"),
        ("Ärger.md", "everyone"),
        ("C.md", "user:boss"),
        ("a.md", "everyone"),
    ):
        company.add(name, f"# {'Travel rules' if name == 'a.md' else 'Other'}\n\nText.", readers=readers)
    company.add("b_100%.md", "Newer text.")
    ana = company.new_user("ana")
    assert keys(company, sort="newest") == ["b_100%.md", "a.md", "C.md", "Ärger.md"]
    first = ana.get("/v1/documents", params={"sort": "key", "limit": 2}).json()
    assert first["total"] == 3 and not first["documents"][0]["may_change"]
    assert keys(ana, sort="key", cursor=first["next_cursor"]) == ["Ärger.md"]
    assert [keys(ana, search=words) for words in ("%", "rules TRAVEL", "ärger")] == [
        ["b_100%.md"],
        ["a.md"],
        ["Ärger.md"],
    ]
    assert keys(ana, status="failed") == [] and len(keys(ana, status=["ready", "failed"])) == 3
    problem(ana.get("/v1/documents", params={"sort": "key", "cursor": "x"}), 422, "invalid_input")


def word():
    document, saved = docx.Document(), io.BytesIO()
    document.add_paragraph("Opening words.")
    table = document.add_table(3, 2)
    for row, texts in zip(table.rows, [("Fruit", "Price"), ("Apple", "3"), ("Tangerine", "7")], strict=True):
        row.cells[0].text, row.cells[1].text = texts
    document.save(saved)
    return saved.getvalue()


def slides():
    deck, saved = pptx.Presentation(), io.BytesIO()
    for text in ("An apple costs 3 euros.", "A tangerine costs 7 euros."):
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = text
    deck.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.docx", word),
        ("a.pptx", slides),
        ("a.csv", lambda: "Fruit;Price\nApple;3\n\nTangerine;7\n"),
        (
            "a.html",
            lambda: (
                "<p>An apple costs 3 euros.</p><ul><li>Pears are free.</li><li>A tangerine costs 7 euros.</li></ul>"
            ),
        ),
    ],
)
def test_a_citations_locator_finds_its_lines_and_no_others(company, name, content):
    added = company.add(name, content())["document_id"]
    locator = asked(company, "What is the price of a tangerine?")["result"]["citations"][0]["source"]["locator"]
    shown = company.get(f"/v1/documents/{added}/versions/1/view", params={"locator": locator}).json()["blocks"]
    marked = " ".join(
        each["block"]["text"][line["start"] : line["end"]]
        for each in shown
        if each["cited"]
        for line in [each["block"]["lines"][at] for at in each["cited_lines"]] or [{"start": 0, "end": None}]
    ).lower()
    assert "tangerine" in marked and "apple" not in marked


def test_what_one_may_not_read_is_neither_shown_nor_suggested(company):
    added = company.add("pay.pdf", pdf("The chief earns 90,000 euros.", "Page two."))["document_id"]
    ana, version = company.new_user("ana"), f"/v1/documents/{added}/versions/1"
    assert [each["block"]["text"] for each in company.get(f"{version}/view?page=2").json()["blocks"]] == ["Page two."]
    assert "90,000" in company.get(f"{version}/chunks/0").json()["text"]
    assert company.get("/v1/suggestions").json()["questions"] and ana.get("/v1/suggestions").json()["questions"] == []
    for path in (f"{version}/view", f"{version}/chunks/0"):
        problem(ana.get(path), 404, "not_found")


def test_suggestions_are_answered_and_are_not_drawn_from_a_colleagues_own_files(company):
    cities = "| City | Meals |\n|---|---|\n| Oslo | 80 |\n| Rome | 70 |"
    company.add("travel.md", f"# Travel\n\n## Allowances\n\nAmounts are in euros.\n\n{cities}")
    company.add("stock.csv", "part,count\nbolt,4\nbolt,9\n")
    ana = company.new_user("ana")
    ana.add("diary.md", "# Diary\n\n## Why was I told off?\n\nI was late.")
    assert company.get("/v1/suggestions").json()["questions"] == ["What are the meals for Oslo?", "Summarise Travel"]
    assert "80" in asked(company, "What are the meals for Oslo?")["result"]["text"]
    assert "Why was I told off?" in ana.get("/v1/suggestions").json()["questions"]


def test_feedback_is_the_askers_to_give_and_admins_to_read_and_outlasts_no_source(server, company):
    added = company.add("vault.md", "The vault code is tangerine.", readers="everyone")["document_id"]
    ana, stranger = company.new_user("ana"), server.new_tenant()
    run, said = asked(ana, "What is the vault code?")["id"], {"helpful": False, "reason": "wrong"}
    for other in (company, stranger):
        problem(other.put(f"/v1/runs/{run}/feedback", json=said), 404, "not_found")
    problem(ana.put(f"/v1/runs/{run}/feedback", json=said | {"comment": "x" * 2_001}), 422, "invalid_input")
    assert ana.put(f"/v1/runs/{run}/feedback", json=said).status_code == 200
    assert "tangerine" in company.get("/v1/feedback?helpful=false").text
    assert (
        company.get("/v1/feedback?helpful=true").json()["feedback"]
        == stranger.get("/v1/feedback").json()["feedback"]
        == []
    )
    problem(stranger.post("/v1/cases", json={"run_id": run}), 404, "not_found")
    assert len({company.post("/v1/cases", json={"run_id": run}).json()["id"] for _ in range(2)}) == 1
    for path in (
        "feedback",
        "cases",
        "cases.jsonl",
        "unanswered",
        "users",
        "groups",
        "chat-model",
        "runs?everyone=true",
    ):
        problem(ana.get(f"/v1/{path}"), 403, "forbidden")
    assert [each["id"] for each in ana.get("/v1/runs").json()["runs"]] == [run]
    company.delete(f"/v1/documents/{added}")
    assert company.get("/v1/feedback").json()["feedback"][0]["answer"] is None


def test_a_question_is_listed_as_unanswered_until_it_gets_an_answer(company):
    for question in ("Where is the key of the shed?", "where is the key of the shed", "Who waters the ferns?"):
        asked(company, question)
    assert [each["count"] for each in company.get("/v1/unanswered").json()["questions"]] == [2, 1]
    company.add("shed.md", "The key of the shed is at reception.")
    asked(company, "Where is the key of the shed?")
    assert [each["question"] for each in company.get("/v1/unanswered").json()["questions"]] == ["Who waters the ferns?"]


def test_a_failed_upload_leaves_the_list_of_runs_with_its_document(company):
    sent = company.send_file("merger.pdf", pdf("Soon.", password="sesame")).json()
    company.ended(sent["run_id"])
    assert "merger" in company.get("/v1/runs?everyone=true").text
    company.delete(f"/v1/documents/{sent['document_id']}")
    assert company.get("/v1/runs?everyone=true").json()["runs"] == []
