"""Follows the guides in docs/guides/ as a reader would, against real processes.

A `sh` or `python` block is run. A `text` block is part of what the block before it prints, in which `…` stands
for anything.
"""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import oidc_provider_mock
import pymupdf
import pytest

from citewell.core.settings import load_settings
from tests.chat_server import Call, ChatServer
from tests.support import ROOT, until

GUIDES = ROOT / "docs" / "guides"
SAVE_VARIABLES = "import json, os, sys; json.dump(dict(os.environ), open(sys.argv[1], 'w'))"


class Reader(ExitStack):
    """Someone who has activated the checkout's environment. The addresses in a guide become local ones."""

    def __init__(self, home):
        super().__init__()
        self.home = home
        (home / "checkout").mkdir()
        (home / "checkout" / "examples").symlink_to(ROOT / "examples")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.addresses = {"http://127.0.0.1:8000": self.url, "https://citewell.example.com": self.url}

    def follow(self, guide):
        """Goes through one guide in a new terminal, and gives what each block printed, by its first line."""
        variables = {name: value for name, value in os.environ.items() if name != "CITEWELL_HOME"} | {
            "HOME": str(self.home),
            "PWD": str(self.home / "checkout"),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "CITEWELL_MODEL_CACHE": str(load_settings().model_cache),
            "no_proxy": "127.0.0.1,localhost",
        }
        printed, output = {}, ""
        page = (GUIDES / guide).read_text(encoding="utf-8")
        for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
            if language == "text":
                parts = [re.escape(part.strip()) for line in block.splitlines() for part in line.split("…")]
                assert re.search(".*".join(filter(None, parts)), output, re.DOTALL), output
            elif block == "citewell serve\n":
                self._serve(variables)
            elif language:
                script = {"sh": block, "python": f"python - <<'EOF'\n{block}EOF"}[language]
                output, variables = self._run(script, variables)
                printed[block.partition("\n")[0]] = output
        return printed

    def _run(self, script, variables):
        for theirs, ours in self.addresses.items():
            script = script.replace(theirs, ours)
        assert all(url.startswith(tuple(self.addresses.values())) for url in re.findall(r"https?://\S+", script))
        saved = self.home / "variables.json"
        command = ["bash", "-aec", f'{script}\npython -c "$0" "$1"', SAVE_VARIABLES, saved]
        done = subprocess.run(
            command, env=variables, cwd=variables["PWD"], capture_output=True, encoding="utf-8", timeout=600
        )
        assert done.returncode == 0, script + done.stdout + done.stderr
        return done.stdout, json.loads(saved.read_text())

    def _serve(self, variables):
        server = subprocess.Popen(["citewell", "serve", "--port", str(self.port)], env=variables, cwd=variables["PWD"])
        self.callback(server.wait, 60)
        self.callback(server.terminate)

        def ready():
            assert server.poll() is None
            with suppress(httpx2.TransportError):
                return httpx2.get(f"{self.url}/readyz", trust_env=False).is_success

        until(ready)


def replies(request):
    if "left?" in str(request["messages"]):
        return "You get 25 days of annual leave a year. That leaves 25 - 7 = 18 days."
    return "At 9:00." if request["messages"][-1]["role"] == "tool" else Call("search", {"query": "opening hours"})


@pytest.mark.usefixtures("models")
def test_a_reader_tries_their_files_connects_a_model_and_improves_an_answer(tmp_path):
    with Reader(tmp_path) as reader, ChatServer() as model:
        reader.follow("try-it.md")
        assert "<title>Citewell" in httpx2.get(reader.url, trust_env=False).text
        reader.close()

        model.models = ["llama3.2"]
        model.script(replies)
        reader.addresses["http://localhost:11434/v1"] = model.url
        assert "[?]" not in "".join(reader.follow("connect-a-model.md").values())

        reader.follow("measure-and-improve.md")


@pytest.mark.usefixtures("models")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_reader_rolls_it_out_and_feeds_it_from_a_portal(tmp_path, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with Reader(tmp_path) as reader, oidc_provider_mock.run_server_in_thread() as provider:
        issuer = reader.addresses["https://login.example.com"] = f"http://localhost:{provider.server_port}"
        listed = reader.follow("roll-out.md")["citewell users add tester --group staff"]
        assert "employee" in listed and "runbook" not in listed and "salary" not in listed

        def read_after_sign_on(name, groups):
            with httpx2.Client(base_url=reader.url, trust_env=False) as browser:
                browser.put(f"{issuer}/users/{name}", json={"email": f"{name}@example.com", "groups": groups})
                at_provider = browser.get("/v1/sign-on/start").headers["location"]
                browser.get(browser.post(at_provider, data={"sub": name}).headers["location"])
                return [document["key"] for document in browser.get("/v1/documents").json().get("documents", [])]

        assert "handbook/it-runbook.txt" in read_after_sign_on("ana", ["staff", "it"])
        assert read_after_sign_on("guest", ["it"]) == []

        reader.follow("portal.md")
    text = "".join(page.get_text() for page in pymupdf.open(tmp_path / "citewell-server" / "weekly-sales.pdf"))
    assert "1,500" in text and "30 days" in text


def test_every_guide_is_followed():
    assert [path.name for path in GUIDES.iterdir() if f'follow("{path.name}")' not in Path(__file__).read_text()] == []
