"""The numbers and dates of a text, as people write them in English and Korean."""

from citewell.core.text.quantities.amounts import quantities
from citewell.core.text.quantities.days import dates
from citewell.core.text.quantities.headings import measure
from citewell.core.text.quantities.values import Date, Measure, Quantity
from citewell.core.text.quantities.words import CODE, CURRENCIES

__all__ = ["CODE", "CURRENCIES", "Date", "Measure", "Quantity", "dates", "measure", "quantities"]
