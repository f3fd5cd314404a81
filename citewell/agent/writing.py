"""An answer that a chat model writes. A sentence goes to the user once it has passed its check, and never before."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from citewell.agent.composing import Said, Telling
from citewell.agent.ladder import NOT_A_FALLBACK, Calls, Start
from citewell.context import prompts
from citewell.context.checking import Check, Checker, Draft, Verdict, Written
from citewell.context.evidence import Evidence
from citewell.context.history import History
from citewell.context.packing import Barred, Packed, Packer
from citewell.context.prompts import Prompt
from citewell.context.untrusted import render
from citewell.core.trace import Checked, Trace, traced
from citewell.models.analyzer import terms
from citewell.models.chat import ChatFailure, ChatModel
from citewell.models.registry import Models
from citewell.retrieval.planning import Planner
from citewell.store.catalog import Catalog

_DECLINES = re.compile(
    rf"\W*(?:{prompts.NO_ANSWER}|(?i:no[ _]answer\W*$|I (?:do not|don['’]t|cannot|can['’]t) (?:know|answer|find)"
    r"|(?:the )?(?:provided |given )?(?:documents?|evidence|context)"
    r" (?:do|does)(?: not|n['’]t) (?:say|answer|contain|mention)))"
)
_UNCLEAR = re.compile(rf"\W*{prompts.UNCLEAR}\b\W*(.*)")
_MOST_REWRITTEN = 8
_SAME_SENTENCE = 0.3
"""The share of a failed sentence's terms that its rewrite keeps."""


@dataclass(frozen=True, kw_only=True)
class Task:
    prompt: Prompt
    question: str
    history: History
    evidence: Sequence[Evidence]
    barred: Barred
    in_order: bool = False
    """Whether the evidence is a document's sections, and not a ranking."""
    fallback: Sequence[Said] = ()
    """The quoted answer. It stands in for a conclusion that was removed."""
    lead: str = "\n"


@dataclass(frozen=True, kw_only=True)
class Writing:
    """What came of a draft. Its sentences have been told already."""

    model: str
    stood: int = 0
    removed: int = 0
    whole: bool = True
    declined: bool = False
    choices: list[str] = field(default_factory=list)


class Writer:
    def __init__(self, models: Models, checker: Checker, catalog: Catalog, planner: Planner) -> None:
        self._catalog = catalog
        self._planner = planner
        self._models = models
        self._checker = checker

    def write(self, start: Start, task: Task, calls: Calls, telling: Telling) -> Writing | None:
        """None if the answer has to be quoted, with the reason in the trace's `degraded`."""
        task = replace(task, evidence=[replace(piece, id=str(at)) for at, piece in enumerate(task.evidence, 1)])
        trace, quoted = calls.trace, "The answer is quoted instead."
        writing = calls.descend(start, lambda model: self._attempt(model, task, calls, telling), "chat_model", quoted)
        if writing is None or writing.declined or writing.choices:
            return writing
        if not writing.whole:
            trace.degrade("reply_cut_off", "The chat model's reply was cut off. Only its whole sentences were used.")
        if not writing.stood:
            trace.degrade("draft_unsupported", f"The documents supported nothing that the chat model wrote. {quoted}")
            return None
        if writing.removed:
            count = f"{writing.removed} sentence{'s' * (writing.removed > 1)}"
            trace.degrade(NOT_A_FALLBACK, f"The checks removed {count} that the documents do not support.")
        return writing

    def _attempt(self, model: ChatModel, task: Task, calls: Calls, telling: Telling) -> Writing:
        with calls.trace.span("prompt") as span:
            packed = self._pack(model, task, task.prompt)
            span.candidates = [
                traced(piece.passages[0], dropped=None if piece in packed.evidence else "window")
                for piece in task.evidence
            ]
            dropped = f"; dropped: {', '.join(packed.dropped)}" if packed.dropped else ""
            span.note = f"{task.prompt.version}; at most {packed.tokens:,} of {model.window:,} tokens{dropped}"
        with calls.trace.span("written") as span:
            span.note = model.name
            sieve = _Sieve(self._check(packed, task, calls), task, calls.trace, telling)
            try:
                reply = calls.ask(model, task.prompt, packed.request, sieve.feed)
            except ChatFailure:
                telling.take_back()
                raise
            sieve.close(whole=reply.whole)
            if sieve.failed and not sieve.declined and sieve.unclear is None:
                self._rewrite(model, task, calls, sieve)
            sieve.release()
        options = [option.strip(" .?*\"'") for option in (sieve.unclear or "").split("|")]
        shown = " ".join(passage.chunk.searched for piece in packed.evidence for passage in piece.passages).casefold()
        # Its options are model output like any other: only those that the documents name are passed on.
        known = list(dict.fromkeys(option for option in options if 2 < len(option) < 80 and option.casefold() in shown))
        return Writing(
            model=model.name,
            stood=sieve.stood,
            removed=len(sieve.failed),
            whole=reply.whole,
            declined=sieve.declined and not sieve.stood,
            choices=known[:6] if len(known) > 1 and not sieve.stood else [],
        )

    def _rewrite(self, model: ChatModel, task: Task, calls: Calls, sieve: "_Sieve") -> None:
        """One more try, for all the failed sentences together. If it fails too, they are simply removed."""
        failed = [render("sentence", slot.text[:500], problem=slot.problem) for slot in sieve.failed[:_MOST_REWRITTEN]]
        try:
            packed = self._pack(model, task, prompts.REWRITE, failed)
            reply = calls.ask(model, prompts.REWRITE, packed.request)
        except ChatFailure:
            return
        draft, check = Draft(), self._check(packed, task, calls)
        for written in (*draft.feed(reply.text), *draft.close(whole=reply.whole)):
            written = _unescaped(written)
            verdict = _recorded(check, written, calls.trace)
            if verdict.supported:
                sieve.replace(written.text, verdict)

    def _pack(self, model: ChatModel, task: Task, prompt: Prompt, closing: Sequence[str] = ()) -> Packed:
        return Packer(self._models.tokens().ceiling, model.window).pack(
            prompt,
            task.question,
            history=task.history,
            evidence=task.evidence,
            barred=task.barred,
            closing=closing,
            in_order=task.in_order,
        )

    def _check(self, packed: Packed, task: Task, calls: Calls) -> Check:
        with self._catalog.read() as tx:
            glossary = self._planner.glossary(tx, calls.tenant)
        return self._checker.against(packed.evidence, task.question, calls.trace, task.barred, glossary)


@dataclass
class _Slot:
    """A sentence's place in the answer."""

    text: str
    lead: str
    said: Said | None
    problem: str = ""


class _Sieve:
    """Passes sentences on in order. Those after a failed one wait, so that its rewrite can take its place."""

    def __init__(self, check: Check, task: Task, trace: Trace, telling: Telling) -> None:
        self.declined = False
        self.unclear: str | None = None
        self.stood = 0
        self._check = check
        self._task = task
        self._trace = trace
        self._telling = telling
        self._draft = Draft()
        self._held: list[_Slot] = []
        self._lead_in: Said | None = None
        self._seen: set[tuple[str, ...]] = set()

    @property
    def failed(self) -> list[_Slot]:
        return [slot for slot in self._held if slot.said is None]

    def feed(self, text: str) -> None:
        for written in self._draft.feed(text):
            self._take(_unescaped(written))

    def close(self, *, whole: bool) -> None:
        for written in self._draft.close(whole=whole):
            self._take(_unescaped(written))

    def replace(self, text: str, verdict: Verdict) -> None:
        """Puts a supported rewrite in the place of the failed sentence that it is most like."""
        words = set(terms(text))
        shares = [len(words.intersection(own := terms(slot.text))) / max(len(set(own)), 1) for slot in self.failed]
        if shares and max(shares) >= _SAME_SENTENCE and self._is_new(text):
            slot = self.failed[shares.index(max(shares))]
            slot.said = Said(text, verdict.excerpts, slot.lead)

    def release(self) -> None:
        passed = [slot.said for slot in self._held if slot.said]
        if passed and not self.stood and self._held[0].said is None:
            # What is left would have lost its conclusion.
            cited = " ".join(excerpt.quote for said in passed for excerpt in said.excerpts)
            if not any(excerpt.quote in cited for said in self._task.fallback for excerpt in said.excerpts):
                passed = [*self._task.fallback, *passed]
            asked = set(terms(self._task.question))
            if not (self._task.fallback or self._task.in_order) and len(asked.intersection(terms(cited))) * 2 < len(
                asked
            ):
                return
        for said in passed:
            self._tell(said)

    def _take(self, written: Written) -> None:
        if _DECLINES.match(written.text):
            self.declined = True
        elif unclear := _UNCLEAR.match(written.text):
            self.unclear = unclear[1]
        elif self._is_new(written.text):
            verdict = _recorded(self._check, written, self._trace)
            said = Said(written.text, verdict.excerpts, written.lead or " ") if verdict.supported else None
            if said and not self._held:
                self._tell(said)
            elif verdict.reason != "filler":
                self._held.append(_Slot(written.text, written.lead or " ", said, verdict.detail))

    def _is_new(self, text: str) -> bool:
        """Small models say the same thing over and over."""
        words = tuple(re.findall(r"\w+", text.casefold()))
        new = words not in self._seen
        self._seen.add(words)
        return new

    def _tell(self, said: Said) -> None:
        """A lead-in waits for what it leads to, and goes if nothing does."""
        if said.text.endswith(":"):
            self._lead_in = said
            return
        lead_in, self._lead_in = self._lead_in, None
        for each in filter(None, (lead_in, said)):
            self._say(each)

    def _say(self, said: Said) -> None:
        self._telling.say_now(said if self.stood else replace(said, lead=self._task.lead + said.lead.lstrip()))
        self.stood += 1


def _unescaped(written: Written) -> Written:
    """A model copies the renderer's `&lt;` as it sees it."""
    return replace(written, text=re.sub("&(?:lt|gt|quot);", lambda escape: html.unescape(escape[0]), written.text))


def _recorded(check: Check, written: Written, trace: Trace) -> Verdict:
    verdict = check.verdict(written)
    trace.drafts.calls[-1].verdicts.append(
        Checked(
            sentence=written.text,
            supported=verdict.supported,
            reason=verdict.reason,
            detail=verdict.detail,
            repaired=verdict.repaired,
        )
    )
    return verdict
