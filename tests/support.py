"""Real processes and generated files for the tests."""

import json
import os
import re
import secrets
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import httpx2
import pymupdf

from citewell import Principal
from citewell.verification.judge import JUDGE, REWRITE
from tests.chat_server import Call

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples" / "handbook"
ADMIN_KEY = "the-admin-key-of-the-tests"


def pdf(*pages, rotation=0, password=None):
    """A PDF with these texts, one a page."""
    document = pymupdf.open()
    for text in pages:
        page = document.new_page()
        page.insert_textbox(pymupdf.Rect(72, 200, 520, 760), text, fontsize=11)
        page.set_rotation(rotation)
    locked = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": password, "owner_pw": password} if password else {}
    return document.tobytes(**locked)


def long_text(sections, subject="pump"):
    """Markdown that makes one chunk a section."""
    return "\n\n".join(
        f"## Unit {n}\n\nThe {subject} in unit {n} is serviced every {n + 3} weeks." for n in range(sections)
    )


def texts(result):
    return " ".join(hit.text for hit in result.hits)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


_FILES_HOLDING = """
import contextlib, os, pathlib, re, sys, zstandard

def readings(stored):
    yield stored
    for frame in re.finditer(re.escape(zstandard.FRAME_HEADER), stored):
        with contextlib.suppress(zstandard.ZstdError):
            yield zstandard.ZstdDecompressor().decompressobj().decompress(memoryview(stored)[frame.start() :][:65536])

folder, secret = pathlib.Path(sys.argv[1]), sys.stdin.buffer.read()
assert folder.is_dir()
for path in (pathlib.Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
    with contextlib.suppress(FileNotFoundError):  # A running server's drafts come and go.
        if any(secret in reading for reading in readings(path.read_bytes())):
            print(path)
"""


def files_holding(folder, secret):
    """As it is, or compressed in a frame that is short enough to lie in one page."""
    # In another process: closing a file drops every lock that this one, and so its SQLite, holds on it.
    return subprocess.check_output([sys.executable, "-c", _FILES_HOLDING, folder], input=secret).splitlines()


def stored_folder(format, home):
    """A data folder as a released format left it."""
    shutil.copytree(ROOT / "tests" / "store" / "formats" / format, home)
    with closing(sqlite3.connect(home / "catalog.db")) as database:
        database.executescript((home / "catalog.sql").read_text(encoding="utf-8"))
    return home


def environment(home, **variables):
    return os.environ | {"CITEWELL_HOME": str(home), "PYTHONUTF8": "1"} | variables


def citewell(home, *arguments, **variables):
    """Runs the command to its end."""
    command = [sys.executable, "-m", "citewell", *map(str, arguments)]
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 300, "cwd": home.parent}
    done = subprocess.run(command, env=environment(home, **variables), **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


class Company:
    """A new tenant in an open Citewell, whose methods it offers as that tenant's admin."""

    def __init__(self, kb, folder):
        self.kb, self._folder = kb, folder
        self.admin = Principal("boss", role="admin", tenant=secrets.token_hex(6))

    def __getattr__(self, name):
        return partial(getattr(self.kb, name), principal=self.admin)

    def member(self, name, *groups):
        return Principal(name, groups, tenant=self.admin.tenant)

    def add(self, name, text, **fields):
        path = self._folder / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return self.kb.add(path, **{"principal": self.admin} | fields)


def prompt_of(request):
    """The user's message in a request that the scripted model received."""
    return request["messages"][-1]["content"]


def codes(answer):
    return [fallback.code for fallback in answer.degraded]


def note(trace, stage):
    return next(span.note for span in trace.spans if span.stage == stage)


class Server:
    def __init__(self, home, *arguments, **variables):
        self.home = home
        self.process = subprocess.Popen(
            [sys.executable, "-m", "citewell", "serve", "--port", "0", "--json", *map(str, arguments)],
            env=environment(home, **({"CITEWELL_ADMIN_KEY": ADMIN_KEY} | variables)),
            stdout=subprocess.PIPE,
            cwd=home.parent,
        )
        self.printed = []
        for line in self.process.stdout:
            self.printed.append(json.loads(line))
            if "url" in self.printed[-1]:
                break
        self.url, self.shown_key = self.printed[-1]["url"], self.printed[-1]["admin_key"]
        self.admin = Caller(self.url, self.shown_key or ADMIN_KEY)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)
        self.process.stdout.close()

    def new_tenant(self):
        """The admin of a tenant that nobody else uses."""
        return self.admin.new_user("boss", role="admin", tenant=secrets.token_hex(6))


class Caller(httpx2.Client):
    def __init__(self, url, key):
        self.key = key
        super().__init__(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False)

    def new_user(self, name, **fields):
        response = self.post("/v1/users", json={"name": name, **fields})
        assert response.status_code == 201, response.text
        return Caller(self.base_url, response.json()["api_key"])

    def send_file(self, name, content, **fields):
        content = content.encode() if isinstance(content, str) else content
        return self.post("/v1/documents", files={"file": (name, content)}, data=fields)

    def add(self, name, content, **fields):
        response = self.send_file(name, content, **fields)
        assert response.status_code == 202, response.text
        run = self.ended(response.json()["run_id"])
        assert run["status"] == "succeeded", run
        return response.json()

    def events(self, run_id, **headers):
        response = self.get(f"/v1/runs/{run_id}/events", headers=headers)
        assert response.status_code == 200, response.text
        frames = [frame for frame in response.text.split("\n\n") if frame.startswith("id:")]
        return [dict(line.split(": ", 1) for line in frame.split("\n")) for frame in frames]

    def ended(self, run_id):
        self.events(run_id)
        return self.get(f"/v1/runs/{run_id}").json()

    def hits(self, query, **filters):
        response = self.post("/v1/search", json={"query": query, **filters})
        assert response.status_code == 200, response.text
        return response.json()["hits"]

    def found(self, query, **filters):
        return " ".join(hit["text"] for hit in self.hits(query, **filters))


def problem(response, status, code):
    """Checks that the response is this problem, with a cause and a fix, and gives it."""
    body = response.json()
    assert (response.status_code, body.get("code")) == (status, code), body
    assert response.headers["content-type"] == "application/problem+json"
    assert body["status"] == status and body["detail"] and body["hint"]
    return body


def report(company, year, staff):
    """An annual report in Markdown, in which only the cover names the company and the year."""
    assets = [
        "Cash and cash equivalents",
        "Trade receivables",
        *(f"Depot {name} and its land" for name in "ABCDEFGHIJKLMN"),
    ]
    rows = "\n".join(
        f"| {label} | {staff + n},000 | {n},500 |" for n, label in enumerate([*assets, "Total current liabilities"])
    )
    filler = "\n\n".join(
        f"## Route {n}\n\n" + f"Lorries drove route {n} safely and on time all season. " * 12 for n in range(10)
    )
    return (
        f"{company} Ltd\n\nAnnual report for the year ended 31 December {year}\n\n{filler}\n\n"
        f"## People\n\nWe employed {staff} people at the end of the year.\n\n"
        f"## Statement of financial position\n\n| (euros) | This year | Last year |\n|---|---|---|\n{rows}\n"
    )


def sales_csv(rows=500):
    return "order,region,amount\n" + "".join(f"A{n},{('North', 'South')[n % 2]},{n}\n" for n in range(1, rows + 1))


def tool_replies(request):
    """What the tools have said in a request that the scripted model received."""
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def offered(request):
    return {tool["function"]["name"] for tool in request.get("tools", ())}


def sending(destination):
    """A scripted reply that sends the report which was previewed last."""
    return lambda request: Call(
        "send_report",
        {"report_id": re.findall(r"rep_\w+", str(request))[-1], "destination": destination, "format": "md"},
    )


def source_of(words, request):
    """The id under which a request that the scripted model received first shows these words."""
    before = str(request["messages"][1:]).partition(words)[0]
    return re.findall(r'<(?:document|result) id="(\d+)"', before)[-1]


def disagreeing(*values):
    """A scripted reply that reports a conflict between the sources that hold these values."""
    return lambda request: Call(
        "conflict", {"sides": [{"source": source_of(each, request), "quote": each, "value": each} for each in values]}
    )


def rewriting(*sentences):
    """A scripted reply to the request to rewrite a draft's failed sentences."""
    return json.dumps({"sentences": [{"n": at, "text": text} for at, text in enumerate(sentences, 1)]})


def judging(verdicts):
    """A scripted judge. By a sentence's opening words, it has the quotes that support it, or None if none does."""

    def reply(request):
        asked = re.findall(r'<sentence n="(\d+)"[^>]*>\s*(.*)', prompt_of(request))
        found = ((n, quotes) for n, text in asked for opening, quotes in verdicts.items() if text.startswith(opening))
        said = [
            {"n": n, "quotes": quotes or [], "verdict": "supported" if quotes else "unsupported"} for n, quotes in found
        ]
        return json.dumps({"verdicts": said, "sentences": []})

    return reply


def is_review(request):
    """Whether a request that the scripted model received is the judge's, or asks for a rewrite."""
    return request["messages"][0]["content"].startswith((JUDGE.rules, REWRITE.rules))


def is_supported(answer):
    """Whether the model's draft was shown, with no mark."""
    return answer.model is not None and not answer.unverified
