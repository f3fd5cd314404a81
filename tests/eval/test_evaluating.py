import json

import pytest

from citewell import Citewell, InvalidInput
from citewell.core.settings import load_settings
from citewell.eval.runner import evaluate
from tests.eval.agents import command
from tests.serving import over_http
from tests.support import EXAMPLES, pdf


def jsonl(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def asking(name, question, doc, answer=None, **gold):
    return {"id": name, "question": question, "evidence": [{"doc": doc, **gold}], "answers": answer and [answer]}


@pytest.fixture
def by_keywords(tmp_path):
    return load_settings(home=tmp_path / "home", embedding_model="none", rerank_model="none")


def test_the_example_set_holds_its_level(tmp_path):
    run = evaluate(EXAMPLES.parent, load_settings(home=tmp_path))
    measures = {name: found.value for name, found in run.measures.items()}
    assert measures["permissions.kept"] == measures["reranked.hit@5"] == measures["reranked.recall@10"] == 1
    assert measures["answer.accuracy"] >= 0.95 and measures["answer.abstains_if_unanswerable"] >= 0.75
    assert {"fact", "code", "several", "unanswerable", "restricted"} <= run.by_type.keys()


def test_each_miss_names_the_first_stage_that_lost_it(write, by_keywords):
    write("set/docs/a.pdf", pdf("Pumps are oiled weekly.", "Valves are brass. Valves last nine years."))
    write("set/docs/empty.txt", "")
    write("set/docs/many.md", "".join(f"# Hose {n}\nHose couplings fit hose {n}.\n" for n in range(15)))
    write("set/docs/long.txt", "A hose is listed among many other spare things that the stores hold.")
    questions = jsonl(
        asking("found", "When are pumps oiled?", "a.pdf", "weekly", page=1),
        asking("parsed", "Where is the gauge?", "empty.txt"),
        asking("legs", "lubrication", "a.pdf", page=1),
        asking("reranked", "hose couplings", "long.txt"),
        asking("answered", "How long do valves last?", "a.pdf", "ten years", page=2),
        {"id": "abstention", "question": "Why are pumps oiled?", "answers": []},
        {"id": "permissions", "question": "pumps", "groups": [], "forbidden": "a.pdf"},
    )
    run = evaluate(write("set/questions.jsonl", "\ufeff" + questions.replace("\n", "\r\n\r\n")).parent, by_keywords)
    assert [outcome.lost_at for outcome in run.outcomes] == [None, *(outcome.id for outcome in run.outcomes[1:])]
    assert run.unread == ["docs/empty.txt: empty.txt is empty."]


@pytest.mark.parametrize(
    ("questions", "cause"),
    [
        ('{"id": 1}', "line 1: question: field required"),
        ("\n{not json", "line 2: Invalid JSON: key must be a string at column 2"),
        (jsonl(*[asking(7, "pumps", "1")] * 2), "'7' twice"),
        (jsonl(asking(7, "pumps", "2")), "names '2', which the set does not hold"),
        ("", "has no questions"),
        ('{"id": 1, "question": "pumps", "answer": "oil"}', "line 1: write 'answers', not 'answer'"),
        ('{"id": 1, "question": "pumps", "evidence": {"doc": 1, "Page": 2}}', "write 'page', not 'Page'"),
        ('{"id": 1, "question": "pumps", "as_of": "1/2/2026"}', "line 1: as_of is not a date"),
        ('{"id": 1, "question": " "}', "line 1: The question is empty"),
        ('{"id": 1, "question": "pumps", "forbidden": 1}', "`forbidden` needs `groups`"),
    ],
)
def test_a_mistake_in_a_set_is_named(write, by_keywords, questions, cause):
    write("set/corpus.jsonl", jsonl({"id": 1, "text": "Pumps."}))
    with pytest.raises(InvalidInput, match=cause):
        evaluate(write("set/questions.jsonl", questions).parent, by_keywords)


def test_a_set_is_read_as_people_write_it(write, by_keywords):
    write("set/docs/leave.md", "Annual leave is 25 days.")
    write("set/glossary.txt", "").write_bytes("PTO = annual leave\r\n".encode("utf-16"))
    questions = jsonl(
        {"id": 1, "question": "PTO", "answers": 25, "evidence": "leave.md", "note": "from HR"},
        {"id": 2, "question": "annual leave", "answer_items": [25, "days"], "evidence": {"doc": "leave.md", "page": 1}},
    )
    run = evaluate(write("set/questions.jsonl", questions).parent, by_keywords)
    assert [(o.scores["answer.accuracy"], o.scores["reranked.hit@5"]) for o in run.outcomes] == [(1, 1), (1, 1)]


def test_a_wrong_answer_is_laid_to_the_stage_that_lost_a_part_of_its_evidence(write, by_keywords):
    write("set/corpus.jsonl", jsonl({"id": "a", "text": "Pumps are oiled."}, {"id": "b", "text": "Valves are brass."}))
    asked = {"id": 1, "question": "pumps", "answer_items": ["oiled", "brass"], "evidence": ["a", "b"]}
    assert evaluate(write("set/questions.jsonl", jsonl(asked)).parent, by_keywords).lost_at == {"legs": 1}


def test_a_regression_fails_the_build_and_the_report_keeps_text_as_text(tmp_path, write, by_keywords):
    old, page = tmp_path / "old.json", tmp_path / "report.html"
    write("set/corpus.jsonl", jsonl({"id": "a", "title": "Care", "text": "Pumps are oiled <b>weekly</b>."}))
    folder = write("set/questions.jsonl", jsonl(asking("q", "<script>pumps oiled", "a", "<b>weekly"))).parent
    first = command(by_keywords, "eval", folder, "--out", old)
    assert first.exit_code == 0 and "answer.accuracy" in first.stdout

    write("set/corpus.jsonl", jsonl({"id": "a", "title": "Care", "text": "Valves are brass."}))
    options = ["--baseline", old, "--max-drop", "0.1", "--html", page, "--json"]
    second = command(by_keywords, "eval", folder, *options)
    compared = json.loads(second.stdout)["comparison"]
    assert second.exit_code == 1 and "answer.accuracy" in compared["regressions"]
    assert compared["measures"]["reranked.hit@5"]["worse"] == ["q"] and list(compared["differences"]) == ["corpus"]
    assert "&lt;script&gt;pumps" in page.read_text(encoding="utf-8") and "<svg" in page.read_text(encoding="utf-8")
    assert command(by_keywords, "compare", old, old, "--max-drop", "0").exit_code == 0
    leaky = write("leaky.json", json.dumps(json.loads(old.read_text("utf-8")) | {"lost_at": {"permissions": 1}}))
    assert command(by_keywords, "compare", old, leaky, "--html", tmp_path / "new" / "page.html").exit_code == 1
    assert (tmp_path / "new" / "page.html").exists()


def test_a_set_is_started_from_documents_and_past_questions_and_a_trace_is_shown(tmp_path, write, by_keywords):
    with Citewell(**dict(by_keywords)) as kb:
        kb.add(
            write(
                "fees.md",
                "| Item | Fee |\n|---|---|\n| Key | 12 |\n\nA lost key is replaced within 3 days by the desk.",
            )
        )
        kb.set_glossary("fob = key")
        gone = kb.add(write("gone.md", "The gate is green.")).document_id
        for question, documents in (("Is the gate green?", [gone]), ("Who mends bikes?", None)):
            [_, reply] = kb.messages(kb.ask(question, documents=documents).conversation_id)
            over_http(kb, "POST", "cases", json={"run_id": reply.run_id})
        for conversation in kb.conversations():
            kb.delete_conversation(conversation.id)
        kb.delete(gone)
        trace_id = kb.ask("When is a lost key replaced?").trace_id
    shown = command(by_keywords, "trace").stdout
    assert trace_id in shown and "fused" in shown and "fees.md, version 1" in shown
    assert command(by_keywords, "start-set", tmp_path / "set").exit_code == 0
    assert (tmp_path / "set" / "glossary.txt").read_text("utf-8") == "fob = key"
    run = evaluate(tmp_path / "set", by_keywords)
    assert sorted(outcome.question for outcome in run.outcomes) == [
        "A lost key is replaced within how many days by the desk?",
        "In fees, what is Fee for Key?",
        "When is a lost key replaced?",
        "Who mends bikes?",
    ]
    assert run.lost_at == {}
