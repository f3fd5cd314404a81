"""What a title or heading says of the subject: "Seoul" in "Seoul office guide", but nothing in "Travel policy"."""

import re

from citewell.context.disputes.words import senses

_COMMON = senses(
    """policy policies handbook manual guide guideline faq frequently asked question answer wiki intranet page portal
    memo notice announcement newsletter update bulletin email message letter minutes meeting notes deck slide
    presentation summary overview introduction about information info reference sheet cheat checklist template form
    draft final copy version revision revised edition old legacy archive official internal personal shared document doc
    file export list table catalogue catalog brochure datasheet specification spec standard procedure process runbook
    playbook book code conduct statement report review plan roadmap charter brief kit pack tips macros help centre
    center knowledge base article section chapter part appendix schedule calendar agreement contract condition
    scope purpose quick key fact welcome onboarding starter hire hiring recruiting career training learning culture
    hr human resources finance accounting accounts payroll legal compliance security privacy it engineering operations
    support service sales marketing press product procurement purchasing facilities admin administration management
    manager board investor executive team department corporate global group all-hands steering employee employment
    customer supplier vendor visitor driver user benefit perk compensation pay expense travel trip leave absence
    attendance work working workplace office hybrid flexible remote equipment data retention backup access login
    password refund billing payment price pricing shipping booking confirmation shop store web website online order
    warranty health safety event contact offer quote tender api technical system business entitlement allowance
    reimbursement eligibility requirement default main first second third a b c v1 v2 v3 md txt pdf docx html
    규정 규칙 정책 지침 안내 안내문 공지 공지사항 매뉴얼 핸드북 가이드
    자주 묻는 질문 인사 총무 재무 경비 출장 복리후생 취업 근무 채용
    신입사원 고객 고객센터 약관 이용약관 사내 보안 메모 개정 사무소 방문"""
)
"""Kinds of document, departments and everyday topics. Documents that differ only in these often state the same rule."""
_HAS_ITS_OWN = re.compile(r"(?i)(\w+) (?:plan|budget|team|project)\b")
"""Each department has a plan and a budget of its own, though all may repeat one policy."""
_EDITION = re.compile(r"(?i)\b(?:v|fy|q|rev)?\d[\w.]*")


def subjects_in(heading: str) -> set[str]:
    if heading.endswith("?"):
        return set()
    said = _EDITION.sub(" ", heading.replace("_", " "))
    owner = _HAS_ITS_OWN.search(said)
    return (senses(said) - _COMMON) | senses(owner[1] if owner else "")
