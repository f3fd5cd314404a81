"""What a title or heading says of the subject: "Seoul" in "Seoul office guide", but nothing in "Travel policy"."""

import re

from citewell.context.disputes.words import senses, words

_SOURCES = senses(
    """policy policies handbook rulebook guide guideline faq wiki intranet portal memo notice announcement newsletter
    bulletin message letter notes deck slide presentation checklist draft copy archive document doc export dump scan
    playbook
    규정 규칙 정책 지침 공지 공지사항 핸드북 가이드 메모 위키"""
)
"""Kinds of document that are called after whose they are. A manual or a contract is called after what it is about."""
_KINDS = _SOURCES | senses(
    """manual frequently asked question answer page update email minutes meeting summary overview introduction about
    information info reference sheet cheat template form final version revision revised edition old legacy official
    internal personal shared file list table catalogue catalog brochure datasheet specification spec procedure process
    runbook book code conduct statement report review plan roadmap charter brief kit pack tips macros help centre center
    knowledge base article section chapter part appendix schedule calendar agreement contract condition misc
    miscellaneous untitled 안내 안내문 매뉴얼"""
)
_COMMON = _KINDS | senses(
    """standard scope purpose quick key fact welcome onboarding starter hire hiring recruiting career training learning
    culture
    hr human resources finance accounting accounts payroll legal compliance security privacy it engineering operations
    support service sales marketing press product procurement purchasing facilities admin administration management
    manager board investor executive team department corporate global group all-hands steering employee employment
    customer supplier vendor visitor driver user benefit perk compensation pay expense travel trip leave absence
    attendance work working workplace office hybrid flexible remote equipment data retention backup access login
    password refund billing payment price pricing shipping booking confirmation shop store web website online order
    warranty health safety event contact offer quote tender api technical system business entitlement allowance
    reimbursement eligibility requirement default main first second third a b c v1 v2 v3 md txt pdf docx html
    자주 묻는 질문 인사 총무 재무 경비 출장 복리후생 취업 근무 채용
    신입사원 고객 고객센터 약관 이용약관 사내 보안 개정 사무소 방문"""
)
"""Kinds of document, departments and everyday topics. Documents that differ only in these often state the same rule."""
_HAS_ITS_OWN = re.compile(r"(?i)(\w+) (?:plan|budget|team|project)\b")
"""Each department has a plan and a budget of its own, though all may repeat one policy."""
_EDITION = re.compile(r"(?i)\b(?:v|fy|q|rev|doc|document|file|scan|img)?\d[\w.]*|^[a-z]\d?$")
_FOR = re.compile(r"(?i)\bfor (?!all\b)(.+)")
_LETTERS = re.compile(r"[^\W\d_]+")


def subjects_in(heading: str) -> set[str]:
    if heading.endswith("?"):
        return set()
    said = _EDITION.sub(" ", heading.replace("_", " "))
    stated = (found[1] for pattern in (_HAS_ITS_OWN, _FOR) if (found := pattern.search(said)))
    return (senses(said) - _COMMON) | senses(" ".join(stated))


def names_a_source(title: str) -> bool:
    """Whether it only says where a text is from, as "Acme handbook" does, but not "Leeds office guide"."""
    said = [word for word in words(_EDITION.sub(" ", title)) if word.sense]
    own = [at for at, word in enumerate(said) if word.sense not in _COMMON]
    is_code = any(map(str.isdigit, said[0].text)) if said else False
    return own == [0] and not is_code and said[-1].sense in _SOURCES and all(w.sense in _KINDS for w in said[1:])


def of_one_pattern(first: str, second: str) -> bool:
    """Whether two titles are of a series, as "Leeds shop" and "York shop" or "X200" and "X300" are."""
    mine, theirs = (set(_LETTERS.findall(title.lower())) for title in (first, second))
    return bool(mine & theirs)


def qualifiers(title: str, things: set[str]) -> str:
    """What a title says before one of these things, or after "for": "Express" in "Express shipping"."""
    ends = [word.start for word in words(title) if word.sense in things - _KINDS]
    return " ".join([title[: max(ends, default=0)], *_FOR.findall(title)])
