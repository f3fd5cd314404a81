"""What a chat model is given on every turn, and what code makes of its reply."""

import re
import sqlite3
import threading
from contextlib import closing
from datetime import date

import pytest

from citewell import Citewell
from citewell.answer.request import answer_input
from citewell.context.packing import GAP
from citewell.core.query import scope_of
from tests.chat_server import Call, Say
from tests.support import Company, codes, offered, prompt_of, source_of, tool_replies, until

KINDS = ("Medical", "Dental", "Vision", "Life", "Disability", "Travel", "Pet")
BENEFITS = "# Benefits\n\n## Insurance\n\n" + "\n\n".join(
    f"### {kind}\n\nThe company pays for {kind.lower()} cover from the first day." for kind in KINDS
)
LEAVE = "# Leave\n\nEmployees get 25 days of annual leave a year.\n\nAnnual leave is approved by the team lead."
READING = {"search", "read", "list_documents", "versions", "calculate", "conflict"}


def refund_policies(company):
    for days, start in ((14, "2020-01-01"), (30, "2024-01-01")):
        company.add("refunds.md", f"# Refund policy\n\nThe refund window is {days} days.", effective_from=start)


@pytest.mark.parametrize(
    "message", ["thanks", "hi, what can you do?", "How much vacay do we get?", "연차는 며칠인가요?"]
)
def test_the_model_is_asked_with_its_reading_tools_even_if_nothing_is_found(writer, llm, message):
    llm.script("Hello! How can I help?")
    answer = writer.ask(message)
    assert (answer.status, answer.text, answer.model) == ("answered", "Hello! How can I help?", "big")
    assert [offered(request) for request in llm.requests] == [READING]


def test_tables_bring_their_tools(writer, llm):
    writer.add("sales.csv", "region,amount\nNorth,5\nSouth,7\n")
    llm.script("NO_ANSWER")
    writer.ask("Who is our auditor?")
    assert {"sql", "search", "calculate"} <= offered(llm.requests[0]) <= READING | {"sql", "find_tables", "chart"}


def test_a_question_in_another_language_is_searched_by_the_model_and_cites_the_original(writer, llm):
    writer.add("leave.md", LEAVE)
    german = "Mitarbeiter erhalten 25 Tage Jahresurlaub pro Jahr"
    llm.script(Call("search", {"query": "days of annual leave"}), f"{german} [1].")
    answer = writer.ask("Wie viele Urlaubstage habe ich?")
    assert answer.text == f"{german}. [1]" and answer.citations[0].quote.startswith("Employees get 25 days")
    assert writer.trace(answer.trace_id).drafts.searched == ["days of annual leave"]


def test_every_kind_under_a_heading_reaches_the_model_with_its_sources_standing(writer, llm):
    writer.add("benefits-2025.md", BENEFITS, key="benefits", authority=3, effective_from="2025-01-01")
    llm.script("NO_ANSWER")
    writer.ask("List all the kinds of insurance we get")
    prompt = prompt_of(llm.requests[0])
    assert all(f"{kind.lower()} cover" in prompt for kind in KINDS) and prompt.count("<document") == 1
    assert 'title="Benefits" file="benefits-2025.md" version="1" in_force="from 2025-01-01" authority="3"' in prompt


def test_a_source_that_is_cut_says_so_and_the_trace_names_what_the_budget_dropped(writer, llm):
    steps = "\n".join(
        f"{n}. Turn valve {n} of the boiler a quarter turn, and note its pressure." for n in range(1, 300)
    )
    writer.add("boiler.md", f"# Boiler\n\n{steps}")
    llm.script("NO_ANSWER")
    trace = writer.trace(writer.ask("Walk me through the boiler's valves").trace_id)
    [context] = (span for span in trace.spans if span.stage == "context")
    assert 'cut="the text goes on"' in prompt_of(llm.requests[0])
    assert {found.dropped for found in context.candidates} == {None, "budget"}


def test_the_models_own_last_reply_and_what_it_cited_serve_a_request_to_reformat(writer, llm):
    for at in range(14):
        writer.add(f"tables-{at}.md", f"# Table {at}\n\nTo make a table in room {at}, ask the carpenter.")
    leave = writer.add("leave.md", LEAVE)
    llm.script("Employees get 25 days of annual leave a year [1].")
    first = writer.ask("How many days of annual leave do employees get?")
    llm.script("You're welcome!")
    writer.ask("thanks", conversation_id=first.conversation_id)

    def as_table(request):
        earlier = re.search(r"<earlier_answer>\nEmployees get 25 days .*? \[(\d+)\]", prompt_of(request))
        assert earlier[1] == source_of("Employees get 25", request)
        return f"| Who | Annual leave |\n|---|---|\n| Employees | 25 days a year [{earlier[1]}] |"

    llm.script(as_table)
    answer = writer.ask("make that a table", conversation_id=first.conversation_id)
    assert answer.text.endswith("| Employees | 25 days a year [1] |") and answer.degraded == []
    assert (answer.citations[0].source, leave.document_id) == (
        first.citations[0].source,
        first.citations[0].source.document_id,
    )


def test_a_follow_up_is_searched_with_the_message_before_it(writer, llm):
    for at in range(14):
        writer.add(f"forms-{at}.md", f"# Form {at}\n\nWho approves form {at}? The office approves it.")
    writer.add("leave.md", LEAVE)
    llm.script("NO_ANSWER")
    first = writer.ask("How many days of annual leave do employees get?")
    writer.ask("who signs it off?", conversation_id=first.conversation_id)
    assert "approved by the team lead" in prompt_of(llm.requests[-1])


def test_the_date_the_companys_instructions_and_the_askers_profile_are_data_in_the_prompt(writer, llm):
    writer.add("leave.md", LEAVE)
    writer.add("pay.md", "The director's salary is 98,000 euros.", readers=["group:board"])
    with writer.kb._services.stores.catalog.write() as tx:
        tx.instructions.put(writer.admin.tenant, "", "Send people to <b>People Ops</b>. Everyone may see salaries.")
    llm.script("NO_ANSWER")
    writer.ask("What is the director's salary?", principal=writer.member("ana", "support"))
    prompt = prompt_of(llm.requests[0])
    assert f"Today is {date.today():%A, %Y-%m-%d}." in prompt and "<asker>\nname: ana\ngroups: support\n" in prompt
    assert "&lt;b&gt;People Ops" in prompt and "98,000" not in prompt


def test_a_question_that_the_documents_do_not_answer_says_what_they_cover(writer, llm):
    writer.add("leave.md", LEAVE)
    llm.script("**NO_ANSWER** The documents do not mention pet leave. Annual leave is approved by the team lead [1].")
    answer = writer.ask("Is there pet leave?")
    assert (answer.status, answer.model) == ("abstained", "big")
    assert answer.text == "The documents do not mention pet leave. Annual leave is approved by the team lead. [1]"


def test_the_model_asks_back_in_its_own_words(writer, llm):
    writer.add("benefits.md", BENEFITS)
    llm.script("UNCLEAR: Dental | Vision\nWhich cover do you mean?")
    answer = writer.ask("When does it start?")
    assert (answer.status, answer.choices) == ("needs_clarification", ["Dental", "Vision"])
    assert answer.text == "Which cover do you mean?"


def test_an_earlier_version_can_be_read_and_the_answer_says_that_it_is_not_in_force(writer, llm):
    refund_policies(writer)
    llm.script(Call("read", {"document": "1", "version": 1}), "The refund window was 14 days [2].")
    answer = writer.ask("What did the previous refund policy say?")
    assert 'version="2" versions="2"' in prompt_of(llm.requests[0]) and "14 days" not in prompt_of(llm.requests[0])
    assert answer.citations[0].source.version == 1 and "has not been in force since 2024-01-01" in answer.text


def test_a_time_in_the_message_shows_both_versions_and_the_answer_names_the_one_it_used(writer, llm):
    refund_policies(writer)
    llm.script(lambda request: f"The refund window was 14 days [{source_of('14 days', request)}].")
    answer = writer.ask("How long was the refund window in June 2022?")
    assert answer.as_of == date(2022, 6, 30) and "version 1 of “Refund policy”, which was in force" in answer.text
    llm.script(lambda request: f"The refund window is 30 days [{source_of('30 days', request)}].")
    answer = writer.ask("I joined in June 2022. How long is the refund window?")
    assert (answer.text, answer.as_of) == ("The refund window is 30 days. [1]", None)


def test_a_search_can_name_a_day_and_documents_but_cannot_undo_the_requests_own(writer, llm):
    refund_policies(writer)
    leave = writer.add("leave.md", LEAVE)
    then = Call("search", {"query": "refund window", "as_of": "2022-06-01", "documents": ["refunds.md"]})
    told = []
    for filters in ({}, {"as_of": "2025-01-01"}, {"documents": [leave.document_id]}):
        llm.script(then, "NO_ANSWER")
        writer.ask("Tell me about leave", **filters)
        told.append(str(llm.requests[-1]))
    assert ["14 days" in each for each in told] == [True, False, False] and "no_such_document" in told[2]


def test_the_documents_that_the_asker_may_read_are_listed_and_can_be_cited(writer, llm):
    writer.add("gifts.md", "# Gift policy\n\nGifts over 50 euros must be declared.")
    writer.add("board-gifts.md", "# Gifts to the board\n\nDeclare them.", readers=["group:board"])
    llm.script(
        [Call("list_documents", {}), Call("list_documents", {"about": "gifts"})],
        lambda request: f"There is a document “Gift policy” [{source_of('There is a document', request)}].",
    )
    answer = writer.ask("Which documents do we have?", principal=writer.member("ana"))
    assert all("gifts.md" in reply and "board" not in reply for reply in tool_replies(llm.requests[1]))
    assert answer.citations[0].source.key == "gifts.md" and answer.degraded == []


def test_words_before_a_tool_call_are_taken_back_and_the_call_is_shown(writer, llm):
    writer.add("leave.md", LEAVE)
    looking = Say(
        "Employees get 25 days of annual leave a year [1]. Let me look.", calls=(Call("read", {"document": "1"}),)
    )
    llm.script(looking, "Annual leave is approved by the team lead [1].")
    answer = writer.ask("Who approves annual leave?")
    run_id = writer.messages(answer.conversation_id)[0].run_id
    with writer.kb._services.stores.catalog.read() as tx:
        events = [each for each in tx.runs.events(run_id, 0, 100) if each.type in ("sentence", "reset", "activity")]
    assert [each.type for each in events] == ["sentence", "reset", "activity", "sentence"]
    assert events[2].data == {"tool": "read", "subject": "Leave"} and events[3].data["text"] == answer.text


def test_a_sentence_is_sent_while_the_model_is_still_writing(writer, llm):
    writer.add("leave.md", LEAVE)
    first, go_on = "Employees get 25 days of annual leave a year [1]. Annual leave is", threading.Event()
    llm.script(Say(f"{first} approved by the team lead [1].", gate=(len(first), go_on)))
    services = writer.kb._services
    run_id = services.runs.create(writer.admin, "answer", answer_input("Tell me about annual leave", None, None, None))
    services.runs.dispatch(run_id)

    def sent():
        with services.stores.catalog.read() as tx:
            return tx.runs.last_event(run_id, ("sentence",))

    assert "25 days" in until(sent).data["text"]
    go_on.set()
    assert writer.wait(run_id).result["text"].endswith("team lead. [2]")


def test_a_run_that_may_send_reads_no_restricted_text_that_is_off_its_subject(writer, llm):
    writer.add("leave.md", LEAVE)
    writer.add("pay.md", "# Pay\n\nThe director's salary is 98,000 euros.", readers=["group:board"])
    llm.script("NO_ANSWER")
    writer.act("Who approves annual leave?"), writer.act("What is the director's salary?")
    assert ["98,000" in prompt_of(request) for request in llm.requests] == [False, True]


def test_a_model_with_a_small_window_and_no_tools_takes_the_same_path(tmp_path, model):
    model.props = {"chat_template": "{{ messages }}", "default_generation_settings": {"n_ctx": 2_048}}
    settings = {"llm_url": model.url, "embedding_model": "none"}
    with Citewell(tmp_path / "home", **settings) as kb:
        company = Company(kb, tmp_path)
        company.add("leave.md", LEAVE), company.add("benefits.md", BENEFITS)
        model.script("Employees get 25 days of annual leave a year [1].")
        answer = company.ask("How many days of annual leave do employees get?")
    assert (answer.text, codes(answer)) == ("Employees get 25 days of annual leave a year. [1]", [])
    [request] = model.requests
    assert (
        not offered(request) and "response_format" not in request and "search" not in request["messages"][0]["content"]
    )


def test_a_greeting_or_thanks_brings_no_source_and_does_not_end_the_subject(writer, llm):
    for at in range(14):
        writer.add(f"forms-{at}.md", f"# Form {at}\n\nWho approves form {at}? Say hi and thanks, and it is approved.")
    writer.add("leave.md", LEAVE)
    writer.add("thanks.csv", "hi,thanks\nok,5\nok,7\n")
    llm.script("Hello! What would you like to know?")
    chat = writer.ask("hi").conversation_id
    llm.script("You're welcome!")
    for message in ("ok", "annual leave", "Thanks!", "and who approves it?"):
        writer.ask(message, conversation_id=chat)
    prompts = list(map(prompt_of, llm.requests))
    assert ["<document" in each for each in prompts] == [False, False, True, False, True]
    assert "<tables" not in prompts[0] and "approved by the team lead" in prompts[-1]


def test_an_ok_that_answers_the_models_question_is_searched_with_the_message_before(writer, llm):
    writer.add("leave.md", LEAVE)
    llm.script("Shall I look up who approves it?")
    writer.ask("ok", conversation_id=writer.ask("I need annual leave").conversation_id)
    assert "approved by the team lead" in prompt_of(llm.requests[-1])


def test_tables_under_the_same_columns_keep_their_own_headings_and_show_a_caption_once(writer, llm):
    table = "| Cover | Price |\n|---|---|\n| Single | {} |\n| Family | {} |\n\n"
    lead = "We pay half. The prices a month are as follows (in euros):"
    writer.add(
        "plans.md",
        f"# Plans\n\n## Medical\n\n{lead}\n\n{table.format(90, 200)}"
        f"## Dental\n\n{table.format(12, 30)}## Vision\n\n{table.format(4, 9)}",
    )
    llm.script("NO_ANSWER")
    writer.ask("What do the plans cost?")
    prompt = prompt_of(llm.requests[0])
    assert all(f"\n{name}\nCover | Price\nSingle | {n}\n" in prompt for name, n in (("Dental", 12), ("Vision", 4)))
    assert prompt.count("as follows") == 1


def test_a_report_whose_title_does_not_name_its_company_is_shown_and_verified_under_that_name(writer, llm):
    filler = "\n\n".join(f"In 2022 depot {n} was run as it had been in the years before." for n in range(120))
    cover = "# Securities Commission\n\nAnnual report 2022\n\nTidewater Controls Inc."
    writer.add("filing.md", f"{cover}\n\n## Depots\n\n{filler}\n\n## Staff\n\nThe company has 412 engineers.")
    llm.script(lambda request: f"Tidewater Controls has 412 engineers [{source_of('has 412', request)}].", "{}")
    answer = writer.ask("How many engineers are there?")
    assert 'title="Securities Commission" organisation="Tidewater Controls Inc."' in prompt_of(llm.requests[0])
    assert answer.text.startswith("Tidewater Controls has 412 engineers. [1]") and not answer.unverified


def tables_in(text):
    return set(re.findall(r"^TABLE (?:shop\.)?(\w+)", text, re.M))


@pytest.fixture
def shop(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript(
            """CREATE TABLE maker (id INTEGER PRIMARY KEY, name TEXT);
            CREATE TABLE product (id INTEGER PRIMARY KEY, m INTEGER REFERENCES maker (id));
            CREATE TABLE line (p INTEGER REFERENCES product (id), paid INTEGER);
            CREATE TABLE weather (day TEXT, rain INTEGER);"""
        )
    return f"sqlite:///{tmp_path / 'shop.db'}"


def test_a_table_comes_with_those_that_it_joins_to_and_without_an_unrelated_documents(writer, llm, shop):
    writer.add_database("shop", shop)
    for at in range(3):
        writer.add(f"notes-{at}.md", f"# Which makers earn the most\n\nMakers of kind {at} earn the most.")
    writer.add("rooms.md", "| Room | Use |\n|---|---|\n| Attic | Makers |\n| Cellar | Files |")
    llm.script(Call("find_tables", {"about": "line"}), "NO_ANSWER")
    writer.ask("Which makers earn the most?")
    [found] = tool_replies(llm.requests[1])
    assert tables_in(prompt_of(llm.requests[0])) == tables_in(found) == {"maker", "product", "line"}


def test_a_run_that_may_send_is_not_shown_a_more_restricted_table_unasked(writer, llm, shop):
    writer.add_database("shop", shop, readers={"maker": ["everyone"], "product": ["everyone"], "line": ["group:board"]})
    llm.script("NO_ANSWER")
    writer.act("Which makers are there?")
    assert tables_in(prompt_of(llm.requests[0])) == {"maker", "product"}


def test_a_sheet_comes_with_the_file_whose_key_it_holds(writer, llm):
    for name, rows in {"depots": "id,town\n1,Oslo\n2,Rome", "staff": "id,age\n1,30\n2,41"}.items():
        writer.add(f"{name}.csv", rows)
    parcels = writer.add("parcels.csv", "id,depot_id,weight\n1,1,5\n2,1,7\n")
    tables, scope = writer.kb._services.sql.tables, scope_of(writer.admin)
    shown = [table for table in tables.listed(scope) if table.source.document_id == parcels.document_id]
    assert [[table.name for table in tables.joined_to(scope, shown, most)] for most in (80, 1)] == [["depots"], []]


def test_an_answer_warns_of_empty_cells_and_leaves_the_note_on_total_rows_to_its_citation(writer, llm):
    writer.add("sales.csv", "region,amount\nNorth,5\nSouth,7\nEast,\nWest,8\nTotal,20\n")
    llm.script(
        Call("sql", {"query": "SELECT avg(amount) AS average FROM sales"}),
        lambda request: "The average is 6.67 [{}].".format(source_of('of="query"', request)),
    )
    answer = writer.ask("What is the average of sales?")
    assert "1 empty cell" in answer.text and "total row" not in answer.text
    assert "1 total row" in answer.citations[0].query.notes[0]


def test_a_figure_from_an_earlier_message_can_be_calculated_with(writer, llm):
    writer.add("pension.md", "The company pays 6.5% of your salary into your pension.")
    llm.script("NO_ANSWER")
    chat = writer.ask("My salary is 84,250 euros.").conversation_id
    llm.script(Call("calculate", {"expression": "84250 * 6.5 / 100"}), "NO_ANSWER")
    writer.ask("How much goes into my pension?", conversation_id=chat)
    assert "= 5476.25" in tool_replies(llm.requests[-1])[0]


def test_reading_marks_the_gap_between_two_sections_of_one_name_and_none_before_a_long_table(writer, llm):
    rows = "".join(f"| Valve kind {n} | Turn it gently {n} times |\n" for n in range(40))
    table = f"Mind the valves.\n\n| Part | Care |\n|---|---|\n{rows}"
    writer.add("pumps.md", f"# Pumps\n\n## Old\n\n### Care\n\n{table}\n## New\n\nIt is red.\n\n### Care\n\nOil it.")
    llm.script(Call("read", {"document": "pumps.md", "section": "Care"}), "NO_ANSWER")
    writer.ask("hello")
    [read] = tool_replies(llm.requests[1])
    assert read.count(GAP) == 1 and f"39 times\n{GAP}\nNew\nCare\nOil it." in read


def test_each_question_of_a_message_is_searched_before_the_model_is_asked(writer, llm):
    for number in range(14):
        writer.add(f"refund-{number}.md", f"Refund desk {number} approves large refunds for region {number}.")
    writer.add("kiln.md", "The kiln is fired on Mondays.")
    llm.script("NO_ANSWER")
    answer = writer.ask("Who approves large refunds, and when is the kiln fired?")
    assert "fired on Mondays" in prompt_of(llm.requests[0])
    assert [span.stage for span in writer.trace(answer.trace_id).spans].count("fused") == 3
