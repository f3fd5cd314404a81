"""Answers as Slack messages, and Slack's markup as a question.

An answer is sent as `rich_text`, whose text Slack shows as it is. So nothing in a document or a question can become a
mention or a link. The only links are Citewell's own.
"""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich.cells import cell_len, set_cell_size

from citewell.core.answer_markdown import parse_answer
from citewell.core.results import Answer
from citewell.core.runs import Json
from citewell.reports.rendering.answers import MARKER, appendix_of, citation_url
from citewell.reports.rendering.labels import words_for

HELPFUL, UNHELPFUL = "helpful", "unhelpful"
_APPENDIX = MarkdownIt("zero").enable(["list", "link", "backticks", "newline"])
_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "code_inline": "code"}
_TEXT_CHARS, _APPENDIX_CHARS, _FALLBACK_CHARS = 6_000, 3_000, 3_000
"""Slack refuses a message whose blocks hold much over 12,000 characters."""
_SLACK_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


@dataclass(frozen=True)
class SlackLabels:
    helpful: str = "Helpful"
    unhelpful: str = "Not helpful"
    open: str = "Open in Citewell"
    rest: str = "Read the rest in Citewell"
    private: str = "Only you see this, because others here may not be allowed to read its sources."
    thanks: str = "Thank you. Your rating is saved."
    not_yours: str = "Only the person who asked can rate an answer."
    unknown: str = (
        "I can't answer, because your Slack e-mail address is not that of an enabled Citewell user. "
        "Sign in to Citewell once, or ask an admin to add your address."
    )


_KOREAN = SlackLabels(
    helpful="도움이 됨",
    unhelpful="도움이 안 됨",
    open="Citewell에서 열기",
    rest="Citewell에서 이어서 읽기",
    private="이 채널의 다른 사람에게는 출처를 읽을 권한이 없을 수 있어 본인에게만 표시됩니다.",
    thanks="감사합니다. 평가를 저장했습니다.",
    not_yours="질문한 사람만 답변을 평가할 수 있습니다.",
    unknown=(
        "Slack 이메일 주소와 일치하는 활성 Citewell 사용자가 없어 답변할 수 없습니다. "
        "Citewell에 한 번 로그인하거나 관리자에게 주소 등록을 요청하세요."
    ),
)


def labels_for(text: str) -> SlackLabels:
    return _KOREAN if words_for(text).language == "ko" else SlackLabels()


def question_of(text: str, bot: str) -> str:
    """What the person typed, without their mention of the app."""

    def typed(found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        return "" if target == f"@{bot}" else f"#{label}" if label and target.startswith("#") else label or target

    return html.unescape(_SLACK_MARKUP.sub(typed, text)).strip(" \n,:")


def notice_message(text: str) -> Json:
    return {"text": _escaped(text), "blocks": [_rich_text([_section([_text(text)])])]}


def answer_message(answer: Answer, run_id: str, origin: str, *, is_private: bool) -> Json:
    """`is_private` adds the reason why nobody else in the channel sees it."""
    labels = labels_for(answer.text)
    links = {each.id: citation_url(answer, run_id, origin, each) for each in answer.citations}
    whole_appendix = appendix_of(answer, lambda citation: links[citation.id])
    text, appendix = _opening(answer.text, _TEXT_CHARS), _opening(whole_appendix, _APPENDIX_CHARS)
    is_cut = (text, appendix) != (answer.text, whole_appendix)
    body = _RichText(links).blocks(SyntaxTreeNode(parse_answer(text, is_quoted=answer.model is None)))
    sources = _RichText({}, frozenset(links.values())).blocks(SyntaxTreeNode(_APPENDIX.parse(appendix)))
    conversation = f"{origin}/chat/{answer.conversation_id}"
    ending = [{"type": "link", "url": conversation, "text": labels.rest if is_cut else labels.open}]
    ending += [_text(f"\n{labels.private}", italic=True)] if is_private else []
    buttons = [
        {"type": "button", "action_id": action, "value": run_id, "text": {"type": "plain_text", "text": label}}
        for action, label in ((HELPFUL, labels.helpful), (UNHELPFUL, labels.unhelpful))
    ]
    parts = (list(body), [*sources, _section(ending)])
    return {
        # Notifications and screen readers use this.
        "text": _escaped(_opening(answer.text, _FALLBACK_CHARS)),
        "blocks": [*(_rich_text(part) for part in parts if part), {"type": "actions", "elements": buttons}],
    }


@dataclass(frozen=True)
class _RichText:
    cited: Mapping[str, str]
    """The address that each citation's marker links to."""
    allowed: frozenset[str] = frozenset()
    """The addresses that Markdown's own links may have."""

    def blocks(self, parent: SyntaxTreeNode) -> Iterator[Json]:
        for node in parent.children:
            gap = [_text("\n\n")] if node.next_sibling and not node.next_sibling.type.endswith("_list") else []
            if node.type in ("paragraph", "heading"):
                style = {"bold": True} if node.type == "heading" else {}
                if spans := list(self._spans(node, style)):
                    yield _section([*spans, *gap])
            elif node.type.endswith("_list"):
                yield from self._list(node, 0)
            elif node.type in ("table", "fence"):
                if text := _aligned(node) if node.type == "table" else node.content.rstrip():
                    yield {"type": "rich_text_preformatted", "elements": [_text(text)]}
            else:
                yield from self.blocks(node)

    def _list(self, node: SyntaxTreeNode, depth: int) -> Iterator[Json]:
        """Slack nests a list by following it with another that is indented."""
        first = int(node.attrs.get("start", 1)) - 1
        for offset, item in enumerate(node.children, max(first, 0)):
            inner = [each for each in item.children if each.type.endswith("_list")]
            parts = [[_text("\n"), *self._spans(each, {})] for each in item.children if each not in inner]
            spans = [span for part in parts for span in part][1:] or [_text(" ")]
            kind = {"style": "ordered", "offset": offset} if node.type == "ordered_list" else {"style": "bullet"}
            yield {"type": "rich_text_list", **kind, "indent": min(depth, 6), "elements": [_section(spans)]}
            for each in inner:
                yield from self._list(each, depth + 1)

    def _spans(self, node: SyntaxTreeNode, style: dict[str, bool]) -> Iterator[Json]:
        style = style | ({_STYLES[node.type]: True} if node.type in _STYLES else {})
        if node.type == "link" and node.attrs["href"] in self.allowed:
            yield {"type": "link", "url": node.attrs["href"], "text": _plain(node)}
        elif node.type in ("softbreak", "hardbreak"):
            yield _text("\n")
        elif node.type == "table":
            yield _text(_aligned(node), code=True)
        elif node.children:
            for child in node.children:
                yield from self._spans(child, style)
        elif node.token:
            for at, piece in enumerate(MARKER.split(node.content)):
                if at % 2 and piece in self.cited:
                    yield {"type": "link", "url": self.cited[piece], "text": f"[{piece}]"}
                elif piece:
                    yield _text(f"[{piece}]" if at % 2 else piece, **style)


def _aligned(table: SyntaxTreeNode) -> str:
    rows = [[_plain(cell) for cell in row.children] for part in table.children for row in part.children]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=False)]
    lines = (" | ".join(map(set_cell_size, row, widths)).rstrip() for row in rows)
    return "\n".join(lines)


def _plain(node: SyntaxTreeNode) -> str:
    return "".join(each.content for each in node.walk() if each.type in ("text", "code_inline"))


def _opening(text: str, most: int) -> str:
    """Whole lines, so that no sentence loses the mark that qualifies it."""
    return text if len(text) <= most else text[:most].rpartition("\n")[0] or text[:most] + "…"


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _text(text: str, **style: bool) -> Json:
    return {"type": "text", "text": text} | ({"style": style} if style else {})


def _section(elements: list[Json]) -> Json:
    return {"type": "rich_text_section", "elements": elements}


def _rich_text(elements: list[Json]) -> Json:
    return {"type": "rich_text", "elements": elements}
