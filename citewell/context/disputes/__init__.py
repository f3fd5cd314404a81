"""Finding that documents give different values for the thing that a question asks. Who is right is not decided here."""

from citewell.context.disputes.finding import Claim, Dispute, Disputes

__all__ = ["Claim", "Dispute", "Disputes"]
