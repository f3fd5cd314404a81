"""A query's values as a reader sees them."""

import re

from citewell.core.lines import one_line
from citewell.core.results import QueryColumn, QueryResult, in_days, rounded
from citewell.reports.rendering.elements import GridColumn, TextSpan
from citewell.reports.rendering.labels import ReportLabels
from citewell.reports.rendering.style import NUMBER, grouped, spelled_out, with_unit_named

MISSING = "–"
_PADDED_PLACES = 4
_NAMING = re.compile(
    r"(?:^|(?<!per) )(?:year|yr|fy|id|no|number|code|key|zip|zipcode|postcode|phone|sku|isbn|ean)$"
    r"|^id |(?:연도|년도|^년|^연|번호|코드|사번|학번|아이디)$"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_PLAIN_AMOUNT = re.compile(r"-?(?:0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.([0-9]+))?")
_AMOUNT = re.compile(r"[^\w\s]{0,3}\d[\d.,]* ?\S{0,4}")


def with_unit(number: str, unit: str) -> str:
    if not unit and _YEAR.fullmatch(number):
        return number
    return f"{grouped(rounded(number))}{'' if unit == '%' else ' '}{unit}".strip()


def columns_of(result: QueryResult, words: ReportLabels) -> list[GridColumn]:
    result = in_days(result)
    return [_column(column, [row[n] for row in result.rows], words) for n, column in enumerate(result.columns)]


def written_column(heading: str, cells: list[list[TextSpan]]) -> tuple[GridColumn, list[str | None]]:
    """Of a table in a text, with its values for a workbook, where a bare amount is a number."""
    texts = ["".join(span.text for span in spans) for spans in cells]
    filled = list(filter(None, texts))
    numeric = bool(filled) and all(map(_AMOUNT.fullmatch, filled))
    amounts = {text: match for text in filled if numeric and (match := _PLAIN_AMOUNT.fullmatch(text))}
    places = max((len(match[1] or "") for match in amounts.values()), default=0)
    column = GridColumn(heading, texts, numeric, any("," in text for text in amounts), places, cells)
    return column, [text.replace(",", "") if text in amounts else text or None for text in texts]


def _column(column: QueryColumn, values: list[str | int | bool | None], words: ReportLabels) -> GridColumn:
    numeric = column.type in ("integer", "decimal")
    values = [rounded(v) if numeric and isinstance(v, str) and NUMBER.fullmatch(v) else v for v in values]
    texts = [str(value) for value in values if value is not None] if numeric else []
    places = max((len(match[3] or "") for match in map(NUMBER.fullmatch, texts) if match), default=0)
    amounts = numeric and bool(column.unit or places or not _names_things(column.name, texts))

    def shown(value: str | int | bool | None) -> str:
        if value is None:
            return MISSING
        if isinstance(value, bool):
            return words.yes if value else words.no
        if column.type == "datetime":
            return str(value).replace("T", " ")
        return grouped(str(value), places if places <= _PADDED_PLACES else 0) if amounts else str(value)

    heading = one_line(with_unit_named(spelled_out(column.name), column.unit))
    return GridColumn(heading, [shown(value) for value in values], numeric, amounts, places)


def _names_things(name: str, values: list[str]) -> bool:
    spaced = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    return bool(_NAMING.search(spaced)) or (len(values) > 1 and all(map(_YEAR.fullmatch, values)))
