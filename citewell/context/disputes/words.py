"""The words that say what a statement is about, apart from those that only word it."""

import re
from dataclasses import dataclass
from functools import lru_cache

from citewell.models.analyzer import terms

_WORD = re.compile(r"[가-힣]+|[^\W_가-힣]+(?:(?:&|-(?=[A-Z]*\d))[^\W_가-힣]+)*(?:['’][a-z]{1,2}\b)?")
_PARTICLE = re.compile(
    r"(?<=..)(?:(?:에게|에서|께서|으로|[에로])(?:부터)?[는도의]?|부터|까지|마다|이?[며고]|[은는이가을를의도와과만])$"
    r"|(?<=^.)[은는을를]$"
)
_PREDICATE = re.compile(
    r"(?:[합됩입]니[다까]|[하되인]나요|[한인]가요|[한된이]다|이?에요|예요|[해돼]요|[하되](?:[며고면지는]|세요|실|시면)"
    r"|[하되]어야|해야|하여|하며|(?<=..)[할한된될])$"
)
_OTHER_VERB = re.compile(r"(?:니[다까]|[나가세어아]요|[는었았]다)$")
_LIGHT = """
    about above after again ago all already also although always among another anyone approximately around back based
    because before below between both circa could currently due during each either else entire even ever every everyone
    everything flat further general generally here however just later least less like long longer more most must nearly
    neither never no non none nor normally not now off often old once one only onto other out over own per please prior
    roughly same shall since some soon still such through throughout together too typically under until up upon us
    usually very via well whether while whole within without yes yet cannot can't don't won't doesn't isn't aren't may
    might ought able accept allow apply become bring came carry choose come consist entitle equal expect find forbid
    forbidden next get give given go got grant happen held hold include join last lose made make need note offer permit
    prohibit provide put quickly reach receive remember reminder require run said say see serve set stand state take
    taken use want welcome went worth ask ban eligible possible occur locate situate amount number total value figure
    level rate limit cap maximum minimum max min period window length duration deadline date day week month year hour
    minute time daily weekly monthly yearly hourly term size sum full standard current new latest detail item rule
    company organisation organization firm people person name thing kind type percent percentage exactly
    mandatory compulsory obligatory optional voluntary necessary 필수 의무 선택 하루 시간당
    얼마 얼마나 며칠 언제 누가 누구 어디 무엇 몇 어떻게 이내 안 뒤 후
    이후 전 수 것 등 및 또는 최대 최소 가능 불가 불가능 허용 금지
    기간 기한 금액 한도 회사 매년 매월 매일 매주 내용 항목 구분 모든 경우 기준
    동안 지급 제공 부여 총 약 받 있 없 않 하 되 주 월 연
"""
_SAME = """
    cost price fee charge priced 요금 가격 비용
    employee staff worker employ workforce headcount colleague personnel 직원 임직원 근로자 사원
    customer client buyer shopper 고객 구매자
    leave holiday vacation pto 휴가 연차
    keep kept retain retention store stored 보관 보존
    refund refundable return 환불 반품
    pay paid payable payment payday
    reimburse reimbursable
    approve approval approver authorise authorize sign 승인 결재
    change rotate reset renew expire replace
    start begin began commence open
    end close finish
    submit file hand
    home remote remotely 재택 재택근무 원격근무
    meal food lunch 식대 식비
    allowance budget stipend
    revenue sales turnover 매출 매출액
    buy bought purchase order
    delivery deliver shipping ship postage 배송 배송비
    respond response reply
    headquarters headquartered hq
    warranty guarantee guaranteed
    provider supplier vendor
    probation probationary
    resign resignation quit
    hotel accommodation lodging
    founded established
    salary wage 급여 월급
"""


def _stem(word: str) -> str:
    if "가" <= word[0] <= "힣":
        bare = _PREDICATE.sub("", word)
        return bare if bare != word else "" if _OTHER_VERB.search(word) else _PARTICLE.sub("", word)
    return next(iter(terms(word)), "")


def _stems(words: str) -> frozenset[str]:
    return frozenset(word if not word.isascii() else _stem(word) for word in words.split())


_LIGHT_STEMS = _stems(_LIGHT)
_MEASURE_STEMS = _stems("limit cap rate maximum minimum deadline period window size 한도 기한 기간 금액")
_SENSES = {stem: _stem(line.split()[0]) for line in _SAME.strip().split("\n") for stem in _stems(line)}


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    sense: str
    """One stem for all its forms and everyday synonyms. Empty if it says nothing of the subject."""
    is_name: bool


def words(text: str) -> list[Word]:
    return [
        Word(found[0], found.start(), found.end(), _sense(found[0]), _is_name(found[0], text[: found.start()][-3:]))
        for found in _WORD.finditer(text)
    ]


def senses(text: str) -> set[str]:
    return set(map(_sense, _WORD.findall(text))) - {""}


def measures(text: str) -> set[str]:
    """The words such as "limit" and "rate", which say nothing until one knows of what."""
    return set(map(_stem, _WORD.findall(text))) & _MEASURE_STEMS


def without_particle(word: str) -> str:
    return _stem(word) if "가" <= word[0] <= "힣" else word


@lru_cache(maxsize=20_000)
def _sense(word: str) -> str:
    stem = "usa" if word == "US" else _stem(word)
    is_particle = len(stem) == 1 and not stem.isascii()
    return "" if stem in _LIGHT_STEMS or stem.isdigit() or is_particle else _SENSES.get(stem, stem)


def _is_name(word: str, before: str) -> bool:
    opens = not before.strip() or before.rstrip()[-1] in ".:?!>|" or "\n" in before
    is_code = any(map(str.isdigit, word)) and any(map(str.isupper, word))
    return is_code or (word[0].isupper() and not opens and word != "I")
