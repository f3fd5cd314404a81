import json
import re

from tests.support import ROOT

WEB = ROOT / "citewell" / "api" / "web"
STRING = r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""


def test_korean_has_every_phrase_of_the_views_with_the_same_blanks_and_no_other():
    used = {
        json.loads(phrase)
        for file in WEB.rglob("*.js")
        for phrase in re.findall(rf"\bt\(\s*{STRING}", file.read_text(encoding="utf-8"))
    }
    entries = re.findall(
        rf"^  (?:{STRING}|(\w+)):\s+{STRING},$", (WEB / "lib" / "korean.js").read_text(encoding="utf-8"), re.MULTILINE
    )
    korean = {bare or json.loads(quoted): json.loads(translation) for quoted, bare, translation in entries}
    assert korean.keys() == used
    assert [
        phrase
        for phrase, translation in korean.items()
        if set(re.findall("{.*?}", phrase)) != set(re.findall("{.*?}", translation))
    ] == []
