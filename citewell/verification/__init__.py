"""Gives every sentence, list item and table row of a model's draft a verdict, before the user sees it.

`draft` cuts the Markdown up, `local` checks each piece with code and the entailment model, `judge` asks the chat model
about what is left open, and `stream` passes on what stands. docs/verification.md describes the verdicts.
"""

from citewell.verification.stream import StreamVerifier, Verifier
from citewell.verification.verdicts import Grounds, Judge, VerifiedDraft

__all__ = ["Grounds", "Judge", "StreamVerifier", "VerifiedDraft", "Verifier"]
