"""Checking a chat model's draft, sentence by sentence, against its evidence."""

from citewell.context.checking.checker import Check, Checker
from citewell.context.checking.draft import Draft, Written
from citewell.context.checking.verdict import Verdict

__all__ = ["Check", "Checker", "Draft", "Verdict", "Written"]
