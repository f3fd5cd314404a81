"""Finding that documents give different values for the thing that a question asks. `rulings` decides who is right."""

from citewell.context.disputes.finding import Claim, Dispute, Disputes

__all__ = ["Claim", "Dispute", "Disputes"]
