import json
import re

from tests.support import ROOT

WEB = ROOT / "citewell" / "web"
STRING = r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""


def found(pattern, *files):
    return [each for file in files for each in re.findall(pattern, file.read_text(encoding="utf-8"), re.MULTILINE)]


def used_in(files):
    return set(map(json.loads, found(rf"\bt\(\s*{STRING}", *files)))


def korean(when):
    [subjects] = found(rf"^const {when} = (.*);$", WEB / "lib" / "i18n.js")
    files = [WEB / "lib" / "korean" / f"{subject}.js" for subject in json.loads(subjects)]
    entries = found(rf"^  (?:{STRING}|(\w+)):\s+{STRING},$", *files)
    return [(bare or json.loads(quoted), json.loads(translation)) for quoted, bare, translation in entries]


def test_korean_has_every_phrase_of_the_views_once_with_the_same_blanks_and_no_other():
    entries = korean("FIRST") + korean("LATER")
    assert sorted(phrase for phrase, _ in entries) == sorted(used_in(WEB.rglob("*.js")))
    assert [
        phrase
        for phrase, translation in entries
        if set(re.findall("{.*?}", phrase)) != set(re.findall("{.*?}", translation))
    ] == []


def test_the_first_load_brings_the_korean_of_every_view_that_is_not_lazy():
    files = [WEB / "main.js"]
    for file in files:
        files += {(file.parent / path).resolve() for path in found(r'from "(\.[^"]+)"', file)} - set(files)
    assert WEB / "views" / "chat" / "turn.js" in files and used_in(files) <= dict(korean("FIRST")).keys()
