import re

from citewell import Citewell
from tests.support import Company, long_text, note, prompt_of


def first_sentences(request):
    return " ".join(
        f"{text} [{at}]" for at, text in re.findall(r'<document id="(\d+)".*\n.*\n+(.*)', prompt_of(request))[:2]
    )


def test_without_a_model_a_summary_is_the_opening_of_each_section(handbook):
    answer = handbook.ask("Summarise the refund policy")
    assert answer.text.startswith("These are the opening sentences of sections of “Refund policy”")
    assert len({cited.source.section for cited in answer.citations}) >= 6


def test_a_subject_that_is_no_document_is_answered_from_passages(handbook):
    answer = handbook.ask("Summarise the rules for a doctor's note")
    assert note(handbook.trace(answer.trace_id), "route").startswith("explanation")


def test_a_long_document_is_written_part_by_part_and_each_part_is_checked(tmp_path, llm):
    with Citewell(tmp_path / "home", llm_url=llm.url, llm_model="big", llm_window=4096, embedding_model="none") as kb:
        company = Company(kb, tmp_path)
        company.add("manual.md", f"# Pump manual\n\n{long_text(40)}")
        llm.script(lambda request: f"{first_sentences(request)} Pumps are replaced after 99 years [1].")
        answer = company.ask("Give me a summary of the pump manual")
    parts = [prompt_of(request) for request in llm.requests if "<sentence" not in prompt_of(request)]
    assert len(parts) > 1 and re.findall(r"pump in unit (\d+)", "".join(parts)) == [str(n) for n in range(40)]
    assert answer.model == "big" and "99" not in answer.text and answer.text.count("removed") == 1
    assert [cited.id for cited in answer.citations] == re.findall(r"\[(\d+)\]", answer.text)
    assert len(answer.citations) >= 2 * len(parts) - 1
