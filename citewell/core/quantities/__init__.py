"""The numbers and dates of a text, as people write them in English and Korean."""

from citewell.core.quantities.amounts import quantities
from citewell.core.quantities.days import dates
from citewell.core.quantities.headings import measure
from citewell.core.quantities.values import Date, Measure, Quantity
from citewell.core.quantities.words import CODE, CURRENCIES

__all__ = ["CODE", "CURRENCIES", "Date", "Measure", "Quantity", "dates", "measure", "quantities"]
