"""Verifies a draft as it streams in, passes each settled sentence on, and mends the Markdown around what is removed."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import dropwhile

from citewell.context.statements import CitedSentence
from citewell.core.trace import Checked, ModelCall, Trace
from citewell.models.registry import Models
from citewell.verification.draft import DraftLine, DraftSplitter, Segment, unmarked
from citewell.verification.hypothesis import Hypothesis
from citewell.verification.judge import Reviewer
from citewell.verification.local import Check, LocalChecker
from citewell.verification.premises import squeezed
from citewell.verification.scoring import Scorer
from citewell.verification.verdicts import Grounds, Judge, Verdict, VerifiedDraft

Say = Callable[[CitedSentence], None]

_REPEATED = Verdict("refuted", "repeated")


class Verifier:
    """The entry point of verification. It makes one `StreamVerifier` for each draft."""

    def __init__(self, models: Models, timeout: float) -> None:
        """`timeout` is the seconds that a local model may take over one sentence."""
        self._models = models
        self._timeout = timeout

    def stream(self, grounds: Grounds, judge: Judge | None, trace: Trace, say: Say) -> "StreamVerifier":
        """For one draft. Without a judge, only the local checks are made and nothing is rewritten."""
        return StreamVerifier(self._models, Scorer(self._models, self._timeout, trace), grounds, judge, trace, say)


class StreamVerifier:
    """Verifies one draft: `feed` it the model's text as that arrives, and then `close` it.

    Sentences after an unsettled one wait, so that the judge's verdict or a rewrite can take its place.
    """

    def __init__(
        self, models: Models, scorer: Scorer, grounds: Grounds, judge: Judge | None, trace: Trace, say: Say
    ) -> None:
        self._models = models
        self._scorer = scorer
        self._grounds = grounds
        self._judge = judge
        self._trace = trace
        self._splitter = DraftSplitter()
        self._writer = _MarkdownWriter(say)
        self._waiting: deque[Check] = deque()
        self._draft: list[str] = []
        self._seen: set[object] = set()
        self._checked: list[Checked] = []
        self._removed = 0
        self._lost_opening: bool | None = None

    def feed(self, text: str) -> None:
        self._draft.append(text)
        self._take(self._splitter.feed(text))

    def close(self, *, whole: bool) -> VerifiedDraft:
        """Checks the rest, and then asks the judge once and for one rewrite, if anything needs them."""
        self._take(self._splitter.close(whole=whole))
        # The judge's own call is about to come after the draft's.
        call = self._trace.drafts.calls[-1] if self._trace.drafts.calls else ModelCall(model="", prompt="")
        checks = [self._checker.check_again(check) if _may_come_later(check) else check for check in self._waiting]
        for check in self._reviewed(checks, self._judge) if self._judge and checks else checks:
            self._release(check)
        self._waiting.clear()
        self._writer.close(whole=whole)
        call.verdicts += self._checked
        return VerifiedDraft(self._writer.shown, self._removed, bool(self._lost_opening))

    @cached_property
    def _checker(self) -> LocalChecker:
        """Made late, since a draft that only calls a tool has no sentences."""
        return LocalChecker(self._grounds, self._scorer)

    def _take(self, segments: Iterable[Segment]) -> None:
        for segment in segments:
            if self._is_repeated(segment):
                self._waiting.append(Check(Hypothesis(segment, "", has_versions=False), _REPEATED))
            else:
                self._waiting.append(self._checker.check(segment))
            while self._waiting and self._is_settled(self._waiting[0]):
                self._release(self._waiting.popleft())

    def _is_repeated(self, segment: Segment) -> bool:
        """Small models say the same thing over and over."""
        key = (squeezed(segment.text), segment.parents)
        is_known = key in self._seen and segment.kind == "sentence" and not segment.introduces
        self._seen.add(key)
        return is_known

    def _is_settled(self, check: Check) -> bool:
        if self._judge is None:
            return not _may_come_later(check)
        return not check.verdict.open and not _may_be_rewritten(check)

    def _reviewed(self, checks: list[Check], judge: Judge) -> list[Check]:
        count, draft = self._models.tokens().ceiling, "".join(self._draft)
        reviewer = Reviewer(judge, self._grounds, self._checker, count, self._trace, draft)
        reviewer.settle([check for check in checks if check.verdict.open])
        failed = [at for at, check in enumerate(checks) if _may_be_rewritten(check)]
        failed = [at for at in failed if checks[at].hypothesis.segment.kind in ("sentence", "row")]
        for place, text in reviewer.rewrite([checks[at] for at in failed]).items():
            old = checks[failed[place]]
            words, cited = unmarked(" ".join(text.split()))
            words = words.removesuffix("|").rstrip() if old.hypothesis.segment.kind == "row" else words
            segment = replace(old.hypothesis.segment, text=words, cited=cited)
            if words and not self._is_repeated(segment) and (new := self._checker.check(segment)).verdict.is_cited:
                self._record(old)
                # Its children know it as the segment that it was.
                checks[failed[place]] = replace(new, replaces=old.hypothesis.segment)
        return checks

    def _release(self, check: Check) -> None:
        verdict, segment = check.verdict, check.hypothesis.segment
        is_kept = verdict.name != "refuted" and not (self._grounds.strict and verdict.name == "unverified")
        is_kept = is_kept and not self._writer.is_orphan(segment)
        if verdict is not _REPEATED:
            self._record(check)
            self._removed += not is_kept
            if self._lost_opening is None and verdict.name != "conversational":
                self._lost_opening = not is_kept
        if is_kept:
            doubt = verdict.detail if verdict.name == "unverified" else ""
            self._writer.show(check.replaces or segment, CitedSentence(segment.text, verdict.excerpts, doubt=doubt))
        else:
            self._writer.skip(segment)

    def _record(self, check: Check) -> None:
        verdict, segment = check.verdict, check.hypothesis.segment
        used = {each.passage.id for each in verdict.excerpts if not each.passage.made}
        cited = {each.excerpt.passage.id for each in self._checker.premises.of(segment.cited)}
        if segment.kind not in ("rule", "columns") or verdict.name == "refuted":
            self._checked.append(
                Checked(
                    sentence=segment.text,
                    supported=verdict.is_cited,
                    verdict=verdict.name,
                    reason=verdict.reason,
                    detail=verdict.detail,
                    repaired=not used <= cited,
                )
            )


def _may_be_rewritten(check: Check) -> bool:
    return check.verdict.name == "refuted" and check.verdict.reason not in ("repeated", "action")


def _may_come_later(check: Check) -> bool:
    """Whether a later working may give one of its figures."""
    verdict = check.verdict
    return verdict.reason in ("number", "date") or (verdict.open and bool(check.hypothesis.quantities))


class _MarkdownWriter:
    """Gives each sentence that is shown the line breaks, bullet or number that it needs."""

    def __init__(self, say: Say) -> None:
        self.shown = 0
        self._say = say
        self._held: list[tuple[Segment, CitedSentence]] = []
        """Headings, lead-ins and column names that wait for something to stand under them."""
        self._emptied: set[Segment] = set()
        """Those that something was removed from under."""
        self._lost: set[Segment] = set()
        self._lines: set[DraftLine] = set()
        """Those that something of is shown, or held."""
        self._line: DraftLine | None = None
        self._gap = ""
        self._numbers: dict[str, tuple[DraftLine, int]] = {}
        """By indent, the last numbered line of the draft and the number last shown there."""

    def is_orphan(self, segment: Segment) -> bool:
        """A row without its header, or an inner item without its outer one, would be read as part of another."""
        lost = (parent for parent in segment.parents if parent in self._lost and parent.line not in self._lines)
        return any(parent.kind == "columns" or parent.line.is_item for parent in lost)

    def skip(self, segment: Segment) -> None:
        self._lost.add(segment)
        self._emptied.update(segment.parents)
        if segment.line not in self._lines:
            self._gap = max(self._gap, segment.line.gap)
            self._number(segment.line, is_shown=False)

    def show(self, segment: Segment, sentence: CitedSentence) -> None:
        self._lines.add(segment.line)
        if segment.introduces and (segment.kind != "sentence" or not sentence.excerpts):
            self._held.append((segment, sentence))
            return
        for held, words in self._held:
            if held in segment.parents or held.line is segment.line or held not in self._emptied:
                self._write(held, words)
            else:
                self._lines.discard(held.line)
                self.skip(held)
        self._held.clear()
        self._write(segment, sentence)

    def close(self, *, whole: bool) -> None:
        """A bold line may be a whole answer, and only look like a heading."""
        for held, words in self._held:
            if whole and held.kind == "heading" and not held.line.bullet and held not in self._emptied:
                self._write(held, words)

    def _write(self, segment: Segment, sentence: CitedSentence) -> None:
        line, lead = segment.line, " "
        if line is not self._line:
            # A blank line would end a table.
            gap = line.gap if segment.kind == "row" else max(self._gap, line.gap, "\n")
            lead = gap * bool(self.shown) + line.indent + self._number(line, is_shown=True)
            self._line, self._gap = line, ""
        is_marked = bool(sentence.excerpts or sentence.doubt)
        text, tail = sentence.text + "\n" * (segment.kind == "code" and is_marked), " |" * (segment.kind == "row")
        if segment.kind == "columns":
            text, _, rule = text.partition("\n")
            text, tail = (text.removesuffix("|").rstrip(), f" |\n{rule}") if is_marked else (sentence.text, "")
        self._say(replace(sentence, text=text, lead=lead, tail=tail))
        self.shown += 1

    def _number(self, line: DraftLine, *, is_shown: bool) -> str:
        """Its bullet. A number is one more than the last that was shown, unless the draft starts a new list."""
        if not line.bullet[:1].isdigit():
            return line.bullet
        written = _number_of(line)
        last, shown = self._numbers.get(line.indent, (None, 0))
        shown = shown if last and (last is line or _number_of(last) + 1 == written) else written - 1
        self._numbers[line.indent] = (line, shown + is_shown)
        return str(shown + 1) + "".join(dropwhile(str.isdecimal, line.bullet))


def _number_of(line: DraftLine) -> int:
    return int(line.bullet.rstrip(".) \t"))
