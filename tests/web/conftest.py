import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.chat_server import ChatServer
from tests.support import ROOT, Server
from tests.web.browsing import CHROMIUM_FLAGS, signed_in

PROGRAMS = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
"""The first is Playwright's own choice, and opens a page at half the cost: it draws no window around it."""

expect.set_options(timeout=30_000)


# Playwright keeps an event loop running in this thread, which other tests must not find.
@pytest.fixture(scope="package")
def browser():
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)


@pytest.fixture
def visit(browser):
    """Opens the app in a browser of the caller's own. A script's error, or a breach of the page's policy, fails."""
    with ExitStack() as opened:
        yield lambda caller, path="/", **options: opened.enter_context(signed_in(browser, caller, path, **options))


@pytest.fixture(scope="package")
def model():
    with ChatServer() as running:
        yield running


@pytest.fixture(scope="package")
def writing_server(tmp_path_factory, model):
    settings = {
        "CITEWELL_LLM_URL": model.url,
        "CITEWELL_LLM_MODEL": "big",
        "CITEWELL_OWN_TOOLS": "bookings:BookRoom,bookings:CancelRoom,bookings:OrderLunch",
        "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "examples" / "tasks")]),
    }
    with Server(tmp_path_factory.mktemp("web"), **settings) as running:
        yield running


@pytest.fixture
def studio(writing_server):
    """The admin of an empty tenant whose answers `model` writes."""
    return writing_server.new_tenant()
