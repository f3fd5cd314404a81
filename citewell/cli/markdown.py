"""An answer's Markdown, drawn in a terminal."""

from rich.markdown import Markdown

from citewell.cli.console import plain
from citewell.core.answer_markdown import parse_answer


def drawn(text: str, *, is_quoted: bool) -> Markdown:
    markdown = Markdown("", code_theme="ansi_dark")
    markdown.parsed = parse_answer(plain(text).plain, is_quoted=is_quoted)
    for token in (child for block in markdown.parsed for child in block.children or ()):
        if token.type == "softbreak":
            token.type = "hardbreak"
    return markdown
