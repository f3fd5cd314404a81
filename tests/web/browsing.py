"""What people do in the web app, for the tests to repeat."""

from contextlib import contextmanager

from playwright.sync_api import expect

CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--no-proxy-server",
]
DESKTOP, PHONE = {"width": 1360, "height": 850}, {"width": 375, "height": 740}
GO = "async (path) => (await import('/static/lib/router.js')).go(path)"
REOPEN = """async () => {
    const { go } = await import('/static/lib/router.js'), path = location.pathname;
    go('/elsewhere');
    await new Promise(requestAnimationFrame);
    go(path);
}"""
"""A view keeps nothing through this, as through a reload, which costs far more."""


@contextmanager
def signed_in(browser, caller, path="/", *, sign_in=True, **options):
    origin, faults = str(caller.base_url).rstrip("/"), []
    # With no graphics card, a turning spinner takes the processor from the server that it waits for.
    usual = {"base_url": origin, "viewport": DESKTOP, "locale": "en-GB", "reduced_motion": "reduce"}
    context = browser.new_context(**usual | options)
    context.set_default_timeout(60_000)
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("request", lambda sent: origin in sent.url or faults.append(f"asked for {sent.url}"))
    context.on(
        "console", lambda said: said.type == "error" and "Failed to load" not in said.text and faults.append(said.text)
    )
    if sign_in:
        assert context.request.post("/v1/session", data={"key": caller.key}).ok
    page = context.new_page()
    page.goto(path)
    try:
        yield page
    finally:
        context.close()
    assert faults == []


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True)


def menu_item(within, name):
    """Opens the menu under an answer, and gives one of its items."""
    button(within, "More").click()
    return within.get_by_role("menuitem", name=name, exact=True)


def composer(page):
    return page.locator(".composer > textarea")


def send(page, question):
    """Gives the new turn."""
    composer(page).fill(question)
    expect(page.locator(".composer [type=submit]")).not_to_have_attribute("aria-disabled", "true")
    turn = page.locator(".turn").nth(page.locator(".turn").count())
    composer(page).press("Enter")
    return turn


def ask(page, question):
    """Gives the new turn, once it is answered."""
    turn = send(page, question)
    expect(turn.locator(".answer")).to_be_visible()
    return turn


def choose_files(page, opener, **files):
    with page.expect_file_chooser() as chooser:
        opener.click()
    contents = {name: content.encode() if isinstance(content, str) else content for name, content in files.items()}
    chooser.value.set_files(
        [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in contents.items()]
    )


def add_files(page, **files):
    choose_files(page, button(page, "Add files"), **files)
    button(page.get_by_role("dialog"), "Add").click()
