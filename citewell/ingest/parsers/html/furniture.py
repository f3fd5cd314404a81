"""The parts of a page that belong to its site and not to what it says."""

import re

from selectolax.lexbor import LexborNode

from citewell.ingest.parsers.html.stylesheets import Attributes

_NEVER_TEXT = {"script", "style", "template", "title", "desc", "defs", "annotation", "annotation-xml", "rp"}
_NEVER_TEXT |= {"datalist", "noframes", "noembed", "xml"}
_CONTROL = re.compile(r"(?:^|\s)(?:headerlink|[\w-]*(?:editsection|backlink|backref|skip-link|jump-link))(?:\s|$)")
_MENU = re.compile(r"(?:^|[\s_-])(?:nav|navbar|navigation|menu|breadcrumbs?|dropdown|pagination)(?:[\s_-]|$)", re.I)
_MENU_ROLES = {"navigation", "search", "menu", "menubar"}
_LONGEST_LABEL = 40


def is_furniture(node: LexborNode, tag: str, attrs: Attributes) -> bool:
    if tag in _NEVER_TEXT:
        return True
    if tag == "nav" or attrs.get("role") in _MENU_ROLES:
        return _is_only_links(node, declared=True)
    classes = attrs.get("class") or ""
    if tag in ("a", "span") and classes:
        return bool(_CONTROL.search(classes)) and len(node.text().strip()) < _LONGEST_LABEL
    named = tag in ("div", "ul", "td", "table") and _MENU.search(f"{classes} {attrs.get('id') or ''}")
    return bool(named) and _is_only_links(node, declared=False)


def _is_only_links(menu: LexborNode, *, declared: bool) -> bool:
    """A name alone proves nothing: a `<nav>` may be left open, and a menu may be the canteen's."""
    linked = other = 0
    waiting = [menu]
    while waiting:
        node = waiting.pop()
        if node.is_text_node:
            text = (node.text_content or "").strip(" \t\n\xa0|›»>/·•")
            if len(text) > _LONGEST_LABEL or (" " in text and text.endswith(".")):
                return False
            other += len(text)
        elif node.tag in ("main", "article", "h1"):
            return False
        elif node.tag in ("button", "label", "select") or (node.tag == "a" and "href" in node.attributes):
            linked += len(node.text(strip=True))
        elif node.tag not in _NEVER_TEXT:
            waiting += node.iter(include_text=True)
    return other <= max(linked, _LONGEST_LABEL) if declared else other * 5 < linked
