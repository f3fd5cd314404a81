"""What a written sentence claims, once its framing is gone and its place in the answer is known."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from citewell.context.checking.polarity import BOUND
from citewell.context.checking.wording import Wording

_SOURCE = (
    r"(?:(?:the|this|our|your|these) )?(?:[\w'’-]+ ){0,3}?(?:polic(?:y|ies)|handbook|runbook|documents?|documentation"
    r"|evidence|sources?|context|text|passages?|information|table|report|filing|guidelines?|excerpts?|list|standard)"
    r"(?: (?:provided|above|given))?"
)
_FRAMING = re.compile(
    rf"^(?:(?:according to|based on|as per|per|under|as (?:stated|shown|noted|described) in) {_SOURCE}, "
    rf"|{_SOURCE} (?:also )?(?:states?|says?|notes?|shows?|indicates?|specif(?:y|ies)|mentions?|explains?)(?: that|:) "
    r"|(?:however|also|additionally|in addition|furthermore|moreover|overall|in (?:short|summary|other words)|therefore"
    r"|so|thus|specifically|finally|first|second|third|next|then|that said|unfortunately|for example|sure), "
    r"|(?:but|and) |(?:please )?(?:note|keep in mind|be aware)(?: that|:) |(?:short )?(?:answer|summary): "
    r"|the answer is:? |(?:\S+ ){0,2}(?:문서|규정|자료|안내|정책|근거)에 (?:따르면|의하면),? "
    r"|(?:또한|그리고|다만|단|그러나|하지만|따라서|즉),? )"
    rf"|,? (?:according to|as (?:stated|shown|noted) in) {_SOURCE}(?=\.?$)",
    re.IGNORECASE,
)
_CLAIMING = re.compile(r"(?i)\d|\b(?:no|not|old|older|previous|former|earlier|proposed|draft)\b")
"""With one of these, a frame is part of the claim."""
_COURTESY = re.compile(
    r"(?i)(?:sure|certainly|of course|okay|hello|hi|thanks?(?: you)?(?: for \w+(?: \w+)?)?|(?:great|good) question"
    r"|(?:i )?hope (?:this|that) helps|(?:please )?(?:let me know|feel free to) .*|is there anything else.*"
    r"|(?:i['’]d be |i['’]m )?(?:happy|glad) to help.*|if you have any (?:other|more|further) questions.*"
    r"|here(?:['’]s| is| are) (?:what|how|a summary|the (?:answer|details|steps))\D*|(?:sources?|references?)(?::.*)?"
    r"|감사합니다|안녕하세요|도움이 되.*|.*문의해 주세요)\W*"
)
_POINTING = re.compile(
    r"(?i)\b(?:here(?:['’]s| is| are)|as follows|the following|these|below|(?:key |main )?(?:steps?|points|details)"
    r"|summary|follow)\b|다음과 같\w+|:$"
)
_YES_OR_NO = re.compile(r"(?i)(?:(yes|네|예)|no|아니요|아니오)(?:\s*[.,!:;—–]+\s*| - |$)")
_LEANS = re.compile(
    r"(?i)(?:it|its|they|their|he|his|she|her|(?:this|that|these|those)(?= (?:is|are|was|were|can|must|\w+s)\b))\b"
    r"|(?:이는|이것은|그것은) "
)
_IT_IS = re.compile(r"(?i)(?:it|that|they)(?: is| was| are| were|['’]s) ((?:\S+ ){0,2}\S*\d\S*(?: \S+){0,2})")
_SITUATION = re.compile(r"(?i)(?:since|because|as|given that|if) (you\w*\b.+?), (?!\d{4})")
AUXILIARY = r"is|are|was|were|do|does|did|can|could|may|must|should|will|would|has|have|had"
_HAS_VERB = re.compile(rf"(?i)\b(?:{AUXILIARY}|cannot|\w+n['’]t|\w{{3,}}ed|get|need)\b|(?<![입니])[다요]\W*$|[^입]니다")
_ASKING = r"how (?:many|much|long|old|often|far|large|big)|what|which|whom?|when|where|why|how"
_KOREAN_TOPIC = re.compile(r"[가-힣][은는] ")
_KOREAN_ASKING = re.compile(r"(?:며칠|얼마|누구|언제|어디|무엇|몇 ?\S*?)(?:인가요|입니까|이?에요|예요)$")
_KOREAN_ENDINGS = {"인가요": "입니다", "한가요": "합니다", "하나요": "합니다", "되나요": "됩니다", "나요": "습니다"}
_FRAGMENT_WORDS = 5


@dataclass(frozen=True)
class Claim:
    text: str
    background: str = ""
    """What says whom or what it is about, if it does not itself: the question, or the sentence before."""
    is_bare: bool = False
    """Whether it is a mere phrase, which says something only as the answer to the question."""
    affirms: bool | None = None
    """Whether it begins with a yes or a no."""
    is_lead_in: bool = False
    has_subject: bool = False
    """Whether it says what it is about, so that its background only adds to that."""

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.text)

    @cached_property
    def backdrop(self) -> Wording:
        return Wording(self.background)

    @property
    def hypothesis(self) -> str:
        return stated(self.background, self.text) if self.is_bare else self.text


def unframed(text: str) -> str:
    """Without "According to the policy," and the like."""
    while (frame := _FRAMING.search(text)) and not _CLAIMING.search(frame[0]):
        text = text[: frame.start()] + text[frame.end() :]
    return text


def names_in_frame(text: str) -> list[str]:
    """As in "According to Acme's policy,"."""
    return [name for name in re.findall(r"(?<= )[A-Z]\w+", text) if name not in unframed(text)]


def announced(lead_in: str) -> str:
    """What a lead-in says besides pointing at its list."""
    return " ".join(_POINTING.sub(" ", unframed(lead_in)).split())


def is_courtesy(text: str) -> bool:
    return _COURTESY.fullmatch(text) is not None


def claim_of(text: str, question: str, before: str, lead_in: str) -> Claim:
    """`before` is the last sentence that the reader saw, and `lead_in` the line over this one if it is an item."""
    text, affirms = unframed(text), None
    if answer := _YES_OR_NO.match(text):
        text, affirms = unframed(text[answer.end() :]), bool(answer[1])
    claim = _without_situation(Claim(text, affirms=affirms), Wording(question))
    if not before and (short := _IT_IS.fullmatch(claim.text)):
        claim = replace(claim, text=short[1])
    is_fragment = not _HAS_VERB.search(claim.text) and len(claim.wording.content) <= _FRAGMENT_WORDS
    if text.endswith(":"):
        return replace(claim, text=announced(text), is_lead_in=True)
    if Wording(announced(lead_in)).content and (is_fragment or not text.endswith(".")):
        return replace(claim, text=f"{announced(lead_in)} {claim.text}")
    is_phrase = is_fragment and len(claim.wording.content) <= 3 and not _KOREAN_TOPIC.search(claim.text)
    if is_phrase and not before and affirms is None:
        return replace(claim, background=question, is_bare=True)
    if _LEANS.match(claim.text) or len(claim.wording.content) < 2:
        return replace(claim, background=before or question)
    if not (is_fragment and claim.wording.amounts and not before):
        return claim
    opening = Wording(BOUND.sub("", claim.text[: claim.wording.amounts[0].start]))
    return replace(claim, background=question, has_subject=len(opening.content) > 1)


def stated(question: str, answer: str = "") -> str:
    """The question as a statement, with the answer in it. The grammar is rough, which an entailment model forgives."""
    asked = next(iter(re.findall(r"[^.?!]+\?", question)), question).strip(" ?")
    answer = answer.rstrip(".")
    if answer and (korean := _KOREAN_ASKING.search(asked)):
        return f"{asked[: korean.start()]}{answer}."
    if not answer and (ending := next(filter(asked.endswith, _KOREAN_ENDINGS), "")):
        return f"{asked.removesuffix(ending)}{_KOREAN_ENDINGS[ending]}."
    asked = re.sub(r"(?i)\b(what|which) (?:year|(?:kind|type|sort) of \w+)\b", r"\1", asked)
    if fronted := re.match(rf"(?i)(?:(\w+ )??(?:{_ASKING})((?: \S+){{0,3}}?) )?({AUXILIARY}) (.+)", asked):
        preposition, noun, verb, rest = (part or "" for part in fronted.groups())
        verb = "" if verb.lower() in ("do", "does", "did") else verb.lower()
        # The verb goes after the subject, which ends at a pronoun or before a participle.
        subject = re.match(r"(?i)(?:I|we|you|it|they|he|she|there)\b|.+?(?= (?:\w{3,}ed|be|have|get)\b)", rest)
        cut = subject.end() if subject else len(rest if answer else " ".join(rest.split()[:2]))
        parts = [rest[:cut], verb, rest[cut:], preposition.lower(), answer, noun if answer[:1].isdigit() else ""]
        return " ".join(" ".join(parts).split()) + "."
    filled, count = re.subn(rf"(?i)\b(?:{_ASKING})\b", lambda _: answer, asked, count=1)
    return f"{filled}." if count else f"{asked} {answer}".strip() + "."


def subject_first(question: str) -> str:
    """The question from its subject on. Nothing if it asks for its subject."""
    fronted = re.match(
        rf"(?i)(?:(?:{_ASKING})(?: \S+){{0,3}}? )?(?:do|does|did|can|could|may|must|should|will) ", question
    )
    return question[fronted.end() :] if fronted else "" if question.isascii() else question


def _without_situation(claim: Claim, question: Wording) -> Claim:
    """ "Since you bought it 20 days ago," repeats the asker, and needs no evidence."""
    opening = _SITUATION.match(claim.text)
    said = Wording(opening[1]) if opening else None
    if not (opening and said and any(word.is_figure for word in said.words) and said.keys <= question.keys):
        return claim
    return replace(claim, text=claim.text[opening.end() :])
