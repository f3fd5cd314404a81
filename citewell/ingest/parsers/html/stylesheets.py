"""Which CSS declarations apply to an element, on a desktop screen."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2  # type: ignore[import-untyped]
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

Attributes = Mapping[str, str | None]
Declarations = tuple[tuple[str, str], ...]

_SCREEN_WIDTH = 1280
_READ = re.compile(
    r"display|(?:content-)?visibility|opacity|color|background(?:-color|-image)?|font(?:-size|-weight|-family)?"
    r"|position|left|top|right|margin-(?:left|top)|text-indent|(?:max-)?(?:width|height)|overflow(?:-[xy])?|clip(?:-path)?"
    r"|transform|animation(?:-name)?|list-style(?:-type)?|white-space|text-decoration(?:-line)?|vertical-align"
    r"|float|mso-list|(?:-webkit-)?background-clip"
)
_SIMPLE = re.compile(r"[\w-]*(?:[.#][\w-]+)?")
_NAME = re.compile(r"[.#][\w-]+")
_ARGUMENTS = re.compile(r"\[[^\]]*\]|\([^)]*\)")
_WIDTH = re.compile(r"(min|max)-(?:device-)?width\s*:\s*(\d+)[.\d]*(px|r?em)")
_DEEPEST_AT_RULE = 8


class _Rule(NamedTuple):
    important: bool
    specificity: tuple[int, ...]
    order: int
    declarations: Declarations


class Stylesheets:
    def __init__(self, page: LexborHTMLParser, linked: Iterable[str]) -> None:
        self._by_name: dict[str, list[_Rule]] = defaultdict(list)
        self._by_node: dict[int, list[_Rule]] = defaultdict(list)
        own = [node.text() for node in page.css("style") if _on_screen(node.attributes.get("media") or "")]
        sheets = (tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True) for css in [*linked, *own])
        present: set[str] | None = None
        for order, (selector, content) in enumerate(rule for sheet in sheets for rule in _rules(sheet)):
            stated = enumerate(_declarations(content))
            rules = [_Rule(bool(important), _specificity(selector), order, each) for important, each in stated if each]
            # A search of the page for each rule would make a sheet with hundreds of cell styles slow.
            if _SIMPLE.fullmatch(selector):
                self._by_name[re.sub(r"^[\w-]+", lambda tag: tag[0].lower(), selector)] += rules
            elif rules:
                if present is None:
                    present = {name for node in page.css("[class],[id]") for name in _names(node.attributes)}
                if "\\" in selector or present.issuperset(_NAME.findall(_ARGUMENTS.sub("", selector))):
                    # Browsers skip a selector that they do not know, too.
                    with suppress(SelectolaxError):
                        for node in page.css(selector):
                            self._by_node[node.mem_id] += rules

    def declarations(self, node: LexborNode, tag: str, attrs: Attributes) -> Declarations:
        """From the weakest to the strongest."""
        inline, important = _declarations(attrs.get("style") or "")
        if not self._by_name and not self._by_node:
            return inline + important
        names = [tag, *(prefix + name for name in _names(attrs) for prefix in ("", tag))]
        rules = [rule for name in names for rule in self._by_name.get(name, ())]
        rules += [*self._by_node.get(node.mem_id, ()), _Rule(False, (1,), 0, inline), _Rule(True, (1,), 0, important)]
        return tuple(declaration for rule in sorted(rules) for declaration in rule.declarations)


def _names(attrs: Attributes) -> list[str]:
    classes = [f".{name}" for name in (attrs.get("class") or "").split()]
    return [*classes, f"#{attrs['id']}"] if attrs.get("id") else classes


def _rules(sheet: Sequence[Any], depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each selector with the text of its declarations."""
    for rule in sheet:
        if rule.type == "qualified-rule":
            content = tinycss2.serialize(rule.content)
            selector: list[object] = []
            for token in [*rule.prelude, ","]:
                if token == ",":
                    yield tinycss2.serialize(selector).strip(), content
                    selector.clear()
                else:
                    selector.append(token)
        elif rule.type == "at-rule" and rule.content and depth < _DEEPEST_AT_RULE:
            kind = rule.lower_at_keyword
            if kind in ("layer", "supports") or (kind == "media" and _on_screen(tinycss2.serialize(rule.prelude))):
                yield from _rules(tinycss2.parse_stylesheet(rule.content, skip_comments=True), depth + 1)


def _on_screen(media: str) -> bool:
    for query in media.lower().split(","):
        widths = [(side, int(size) * (1 if unit == "px" else 16)) for side, size, unit in _WIDTH.findall(query)]
        fits = all((size <= _SCREEN_WIDTH) == (side == "min") for side, size in widths)
        if fits and set(re.findall(r"[\w-]+", _WIDTH.sub("", query))) <= {"only", "screen", "all", "and"}:
            return True
    return False


def _specificity(selector: str) -> tuple[int, ...]:
    """Led by 0, so that a `style` attribute outranks it."""
    bare = re.sub(r"\[[^\]]*\]", "[", selector)
    classes = len(re.findall(r"[.\[]|:(?!not|is|where)", bare))
    return 0, bare.count("#"), classes, len(re.findall(r"(?:^|[\s>+~(])[a-zA-Z]", bare))


@lru_cache(maxsize=4096)
def _declarations(css: str) -> tuple[Declarations, Declarations]:
    """The ordinary and the important ones, of the properties that bear on reading."""
    found: tuple[list[tuple[str, str]], ...] = ([], [])
    for item in tinycss2.parse_blocks_contents(css, skip_comments=True, skip_whitespace=True):
        if item.type == "declaration" and _READ.fullmatch(item.lower_name):
            value = tinycss2.serialize(token for token in item.value if token.type != "comment")
            found[item.important].append((item.lower_name, value.strip().lower()))
    return tuple(found[0]), tuple(found[1])
