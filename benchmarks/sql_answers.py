"""The chat model in the CITEWELL_LLM_* settings on questions about tables, with the SQL tool and without.

With it, the agent runs with `sql` as its only tool. Without it, the model is given the rows that a search finds, and
its reply is scored unchecked. The Chinook questions are model-written, and their answers come from the queries beside
them.
"""

import argparse
import csv
import random
import re
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from measuring import read_jsonl, report
from openai import OpenAI

from citewell import Citewell

CHINOOK = {
    "How many customers are there in Brazil?": "SELECT count(*) FROM Customer WHERE Country = 'Brazil'",
    "What is the sum of all invoice totals?": "SELECT round(sum(Total), 1) FROM Invoice",
    "Which billing country has the most invoices?": (
        "SELECT BillingCountry FROM Invoice GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
    ),
    "How many tracks are there?": "SELECT count(*) FROM Track",
    "What is the highest invoice total?": "SELECT max(Total) FROM Invoice",
    "Which artist has the most albums?": (
        "SELECT Name FROM Artist JOIN Album USING (ArtistId) GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
    ),
    "How many tracks are in the genre Jazz?": (
        "SELECT count(*) FROM Track JOIN Genre g USING (GenreId) WHERE g.Name = 'Jazz'"
    ),
    "What is the last name of the employee whose title is General Manager?": (
        "SELECT LastName FROM Employee WHERE Title = 'General Manager'"
    ),
}
OTHER_TOOLS = (
    "search",
    "read",
    "list_documents",
    "conflict",
    "versions",
    "find_tables",
    "calculate",
    "chart",
    "preview_report",
)


def holds(text, items):
    text = re.sub(r"\[\d+\]|(?<=\d),(?=\d{3})", "", text).casefold()
    return all(
        re.search(rf"(?<![\w.]){re.escape(item.replace(',', '').casefold())}0?(?!\w|\.\d)", text) for item in items
    )


def queried(kb, question, **filters):
    answer = kb.act(question, budget={"steps": 3}, **filters).result
    return answer["text"] if answer["status"] == "answered" else None


def read(kb, question, **filters):
    settings, rows = kb._services.settings, ""
    for hit in kb.search(question, **filters).hits:
        more = f"{rows}{hit.source.title}\n{hit.text}\n\n"
        if rows and kb._services.models.tokens().ceiling(more) > settings.context_tokens:
            break
        rows = more
    asked = f"{rows}Answer from the rows above in a few words, or else reply NO_ANSWER.\n\n{question}"
    key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else "none"
    reply = OpenAI(base_url=settings.llm_url, api_key=key, timeout=settings.llm_timeout).chat.completions.create(
        model=settings.llm_model, messages=[{"role": "user", "content": asked}], max_tokens=50, temperature=0
    )
    text = reply.choices[0].message.content
    return None if "NO_ANSWER" in text else text


def scored(kb, with_sql, question, items, **filters):
    """An answer counts only if it is short, since a list of rows could hold the gold text by chance."""
    text = (queried if with_sql else read)(kb, question, **filters)
    outcome = "no answer" if text is None else "right" if len(text) < 300 and holds(text, items) else "wrong"
    print(f"{outcome}: {question} {items}\n  {text!r}", file=sys.stderr, flush=True)
    return outcome


def wiki_tables(kb, folder, with_sql, sample):
    for row in random.Random(0).sample(read_jsonl(folder / "questions.jsonl"), sample):
        upload = kb.add(folder / "docs" / row["evidence"][0]["doc"], collection="wiki")
        yield scored(kb, with_sql, row["question"], row["answer_items"], documents=[upload.document_id])


def chinook(kb, path, with_sql, scratch):
    """As a registered database, or for the model without SQL as one CSV file a table."""
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        if with_sql:
            kb.add_database("shop", f"sqlite:///{path}")
        for (table,) in (
            [] if with_sql else database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        ):
            rows = database.execute(f"SELECT * FROM {table}")
            with (scratch / f"{table}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([[column[0] for column in rows.description], *rows])
            kb.add(file.name)
        for question, sql in CHINOOK.items():
            yield scored(kb, with_sql, question, [str(database.execute(sql).fetchone()[0])])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds wikitablequestions/ and chinook/")
    parser.add_argument("--sample", type=int, default=8, help="how many of wikitablequestions")
    parser.add_argument("--skip", action="append", default=[], help="a figure to leave out, by its name")
    arguments, figures = parser.parse_args(), {}
    policy = ",".join(f"{tool}=forbid" for tool in OTHER_TOOLS)
    for arm, with_sql in (("with SQL", True), ("without", False)):
        for name in ("chinook", "wikitablequestions"):
            if f"{name}, {arm}" in arguments.skip:
                continue
            folder = (arguments.data / name).resolve()
            with (
                tempfile.TemporaryDirectory() as scratch,
                Citewell(Path(scratch, "home"), tool_policy=policy, embedding_model="none") as kb,
            ):
                outcomes = (
                    chinook(kb, folder / "chinook.sqlite", with_sql, Path(scratch))
                    if name == "chinook"
                    else wiki_tables(kb, folder, with_sql, arguments.sample)
                )
                figures[f"{name}, {arm}"] = Counter(outcomes)
    report(figures)


if __name__ == "__main__":
    main()
