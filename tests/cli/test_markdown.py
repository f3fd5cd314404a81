import io

import pytest
from rich.console import Console
from rich.text import Text

from citewell import Answer
from citewell.cli import show
from citewell.cli.console import print_rows
from citewell.cli.markdown import drawn
from citewell.core.results import Unverified

TEXT = (
    "It is **25 days** [1].\nAsk <HR> at [the desk](https://example.com)\x1b[2J&#27;[2J. [?]\n\n"
    "| City | Limit |\n|---|---|\n| Rome | $220 |"
)


@pytest.fixture
def shown(monkeypatch):
    def shown(*, is_terminal, model="big"):
        console = Console(file=io.StringIO(), force_terminal=is_terminal, color_system=None, soft_wrap=True, width=90)
        monkeypatch.setattr(show, "out", console)
        doubted = Unverified(start=TEXT.index("Ask"), end=TEXT.index(" at"), reason="No source names a desk.")
        empty = {"citations": [], "conflicts": [], "degraded": [], "conversation_id": "", "trace_id": ""}
        show.answer(Answer(status="answered", text=TEXT, model=model, unverified=[doubted], **empty))
        return [" ".join(line.split()) for line in console.file.getvalue().splitlines() if line.strip(" ─")]

    return shown


def test_a_terminal_draws_markdown_hides_no_address_and_is_not_steered(shown):
    assert shown(is_terminal=True) == [
        "It is 25 days [1].",
        "Ask <HR> at [the desk](https://example.com)\ufffd[2J\ufffd[2J. [?]",
        "City Limit",
        "Rome $220",
        "[?] Not verified: Ask <HR>",
        "No source names a desk.",
    ]


def test_a_quote_has_its_key_drawn_and_a_pipe_gets_the_markdown(shown):
    assert {"It is 25 days [1].", "Rome $220"} < set(shown(is_terminal=True, model=None))
    assert {"It is **25 days** [1].", "| Rome | $220 |"} < set(shown(is_terminal=False))


def test_a_piped_list_keeps_each_row_on_one_line(capsys):
    key = "policies/" + "a-long-name-" * 12
    print_rows(("Key", "Status"), [(key, "ready"), ("b.md", "failed")])
    assert [line.split() for line in capsys.readouterr().out.splitlines()][1:] == [[key, "ready"], ["b.md", "failed"]]


def test_a_quote_draws_struck_words_and_superscripts():
    console = Console(file=io.StringIO(), force_terminal=True, color_system="standard", width=90)
    console.print(drawn("**Return it in ~~14~~ 30 days.^1** Up to 10^5, from HEAD^2 or ^1.2.", is_quoted=True))
    shown = Text.from_ansi(console.file.getvalue())
    assert shown.plain.strip() == "Return it in 14 30 days.¹ Up to 10⁵, from HEAD^2 or ^1.2."
    assert [shown.plain[span.start : span.end] for span in shown.spans if span.style.strike] == ["14"]


def test_a_piped_list_lines_up_wide_letters_and_keeps_a_cells_breaks_and_controls_out(capsys):
    print_rows(("Key", "Status"), [("휴가.md", "ready"), ("a\nb\x1b", "")])
    assert capsys.readouterr().out.splitlines() == ["Key      Status", "휴가.md  ready", "a b\ufffd"]
