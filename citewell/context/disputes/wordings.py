"""Values that are words: a name, role or place, and allowed or forbidden. Only comparing two statements shows them."""

import re
from difflib import SequenceMatcher

from citewell.context.disputes.facts import Fact
from citewell.context.disputes.sought import Sought
from citewell.context.disputes.values import Value, name_at
from citewell.context.disputes.words import Word, without_particle, words

_NO = re.compile(
    r"(?i)\b(?:(?:(?:can|may|must|do|does|will|shall|should) ?not|(?<!\bif )not(?! only)|never|\w+n['’]t)"
    r"(?: be)?(?: \w+)?"
    r"|prohibited|forbidden|banned|non-\w+able|ineligible|no(?! (?:more|less|later|longer than)))\b"
    r"|\w*(?:불가|금지)\w*|\w+ (?:않|없|못)\w*|안 됩니다"
)
_YES = re.compile(
    r"(?i)\b(?:yes|allowed|permitted|welcome|(?:may|can)(?: be)? \w+|(?:is|are) \w+(?:ed|able))\b"
    r"|\w*(?:가능|허용|있)\w*"
)
_MUST = re.compile(
    r"(?i)\b(?:mandatory|compulsory|obligatory|necessary|require[ds]?|need(?:s|ed)?|must|ha(?:ve|s) to)\b"
    r"|필수|의무|필요|[해어아]야"
)
_OPTIONAL = re.compile(r"(?i)\b(?:optional|voluntary)\b|선택|자율")
_NOT = re.compile(r"(?i)\b(?:not|never|no)\b|n['’]t\b|아[니닙]|않|없")
_QUALIFIED = re.compile(
    r"(?i)\b(?:if|unless|except|only|without|provided|when|until|after|before|more than|over)\b|경우|다만|없이"
)
_WITHIN_A_NAME = re.compile(r"(?i)[ .-]*(?:(?:of|de|van|von|and|&)(?: the)? )?|, ")
_SUBJECT = re.compile(r" (\w+) (?:is|are|was|were|must|may|needs?|requires?)\b")
_NAME_WORDS = 6
_NEAR_COPY = 0.7


def permission(sought: Sought, fact: Fact, other: Fact) -> Value | None:
    """What it says of the question, if it says nothing that the other does not, and sets no condition."""
    own = [word for word in fact.words if word.sense and word.sense not in other.known | sought.said]
    conditions = [{found.lower() for found in _QUALIFIED.findall(each.text)} for each in (fact, other)]
    in_question = sought.met_by(fact.text) - sought.met_by(other.in_context)
    if _narrowing(own, fact) or len(own) > 2 or len(in_question) > 1 or conditions[0] != conditions[1]:
        return None
    of_duty = _MUST.search(sought.asked.text) or _OPTIONAL.search(sought.asked.text)
    if of_duty and (duty := _OPTIONAL.search(fact.text) or _MUST.search(fact.text)):
        is_required = (duty.re is _MUST) != bool(_NOT.search(fact.text))
        said = duty if is_required or duty.re is _OPTIONAL else _NO.search(fact.text) or duty
        return Value("permission", said[0], said.start(), said.start(), ("yes" if is_required else "no",))
    if denied := _NO.search(fact.text):
        return Value("permission", denied[0], denied.start(), denied.start(), ("no",))
    granted = _YES.search(fact.text)
    return Value("permission", granted[0], granted.start(), granted.start(), ("yes",)) if granted else None


def _narrowing(own: list[Word], fact: Fact) -> bool:
    """Whether a word of its own qualifies a noun ("guide dogs"), or says where or for whom."""
    starts = {word.start for word in fact.words if word.sense and word not in own}
    return any(
        word.end + 1 in starts or re.search(r"\b(?:for|in|on|at|during) (?:the |an? )?$", fact.text[: word.start])
        for word in own
    )


def swapped(sought: Sought, first: Fact, second: Fact) -> tuple[Value, Value] | None:
    """The one name or label in which two statements differ, if they are otherwise the same."""
    if 2 * len(first.known & second.known) < len(first.known):
        return None
    said = words(first.text), words(second.text)
    spelled = [[word.text.lower() for word in found] for found in said]
    matcher = SequenceMatcher(None, spelled[0], spelled[1], autojunk=False)
    changes = [change[1:] for change in matcher.get_opcodes() if change[0] != "equal"]
    if not changes or matcher.ratio() < _NEAR_COPY:
        return None
    is_repeated = len({(*spelled[0][a:b], "", *spelled[1][c:d]) for a, b, c, d in changes}) == 1
    head, tail = changes[0], changes[0 if is_repeated else -1]
    runs = said[0][head[0] : tail[1]], said[1][head[2] : tail[3]]
    if not all(0 < len(run) <= _NAME_WORDS for run in runs):
        return None
    if all(len(run) == 1 and run[0].text.isdigit() for run in runs):
        # "Article 5", "extension 210" and "in 911" are no amounts.
        mine, theirs = (
            name_at(fact.text, run[0].start, run[0].end) for fact, run in zip((first, second), runs, strict=True)
        )
        is_amount = any(v.overlaps(mine) and (v.unit or v.kind in sought.kinds) for v in first.values)
        return None if is_amount else (mine, theirs)
    one, other = (
        _name(sought, fact, _whole(sought, fact, run)) for fact, run in zip((first, second), runs, strict=True)
    )
    return (one, other) if one and other else None


def _whole(sought: Sought, fact: Fact, run: list[Word]) -> list[Word]:
    """With the rest of its name: "finance" is a part of "finance manager"."""
    whole = list(run)
    for word in fact.words:
        fits = word.is_name if run[-1].text[0].isupper() else word.sense and not word.text.endswith(("s", "ed"))
        if fits and word.sense not in sought.said and fact.text[whole[-1].end : word.start] == " ":
            whole.append(word)
    return whole


def names(sought: Sought, fact: Fact) -> list[Value]:
    """The runs of words that the question does not have. One of them may be its answer."""
    runs: list[list[Word]] = []
    for word in fact.words:
        if word.start < (fact.cell_at or 0) or not (word.sense or word.is_name) or word.sense in sought.said:
            continue
        if not (sought.wants_a_name or word.text[0].isupper()):
            continue
        joins = runs and _WITHIN_A_NAME.fullmatch(fact.text, runs[-1][-1].end, word.start)
        if joins and not (runs[-1][-1].is_name and word.text.islower() and len(runs[-1]) > 1):
            runs[-1].append(word)
        else:
            runs.append([word])
    return [name for run in runs if len(run) <= _NAME_WORDS and (name := _name(sought, fact, run))]


def _name(sought: Sought, fact: Fact, run: list[Word]) -> Value | None:
    """Unless the question asks who or where, only a proper name is taken for a value."""
    if not any(w.sense and w.sense not in sought.said and (sought.wants_a_name or w.text[0].isupper()) for w in run):
        return None
    # In "Domestic travel is approved by …", the first word says which travel.
    qualified = _SUBJECT.match(fact.text, run[-1].end)
    if qualified and not run[-1].is_name and sought.met_by(qualified[1]):
        return None
    article = re.search(r"(?i)\b(?:the|your) $", fact.text[: run[0].start])
    end = run[-1].start + len(without_particle(run[-1].text))
    name = name_at(fact.text, article.start() if article else run[0].start, end)
    return None if any(map(name.overlaps, fact.values)) else name
