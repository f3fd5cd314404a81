"""Searching the documents, as the fixed workflow does: with dates, and with conflicts settled."""

from dataclasses import replace

from pydantic import Field

from citewell.agent.answers.gathering import Finding, Gatherer
from citewell.agent.tools.base import Arguments, Builtin, Call, Intent, Observation
from citewell.core import limits
from citewell.core.query import make_query

PIECES = 4


class _Arguments(Arguments):
    query: str = Field(min_length=1, max_length=limits.MAX_QUESTION_CHARS)


class Search(Builtin):
    name = "search"
    description = "Finds passages in the documents. Ask one whole question."
    Arguments = _Arguments

    def __init__(self, gatherer: Gatherer) -> None:
        self._gatherer = gatherer

    def intent(self, arguments: _Arguments, call: Call) -> Intent:
        make_query(arguments.query)
        return Intent(size=PIECES)

    def observe(self, arguments: _Arguments, call: Call) -> Observation:
        question = make_query(arguments.query).text
        findings = self._gatherer.gather(
            call.principal, call.request, question, "", call.calls.trace, lambda _, found: found
        )
        return observed(findings)


def observed(findings: list[Finding]) -> Observation:
    findings = [replace(finding, evidence=finding.evidence[:PIECES]) for finding in findings]
    evidence = [piece for finding in findings for piece in finding.evidence]
    return Observation(
        evidence=evidence,
        text="" if evidence else "Nothing was found.",
        sources=frozenset(origin for finding in findings for origin in finding.sources()),
        size=len(evidence),
        findings=findings,
    )
