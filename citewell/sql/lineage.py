"""Where a result's values come from: their unit, whether the query made them up, and what an aggregate passed over."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

from citewell.sql.engine import LoadedTable
from citewell.sql.jobs import QueryTable
from citewell.sql.names import folded
from citewell.sql.validation import DIALECT, stored_tables

_KEEPING = (
    *(exp.Alias, exp.Paren, exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil, exp.Cast, exp.Nullif, exp.Filter),
    *(exp.Window, exp.IgnoreNulls, exp.Order, exp.Min, exp.Max, exp.Median, exp.Sum, exp.Avg, exp.AnyValue),
    *(exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.Lag, exp.Lead, exp.ArgMax, exp.ArgMin),
)
"""Their value is that of their first argument, or has its unit."""
_COUNTING = (exp.Count, exp.CountIf, exp.RowNumber, exp.Rank, exp.DenseRank, exp.PercentRank, exp.CumeDist, exp.Ntile)
_SKIPPING = (exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Median, exp.Count, exp.Stddev, exp.Variance, exp.Quantile)


@dataclass(frozen=True, kw_only=True)
class ColumnOrigin:
    unit: str | None = None
    literal: bool = False
    figure: bool = False
    """Whether a literal holds a number other than 0 and 1."""
    cells: frozenset[tuple[str, str]] = frozenset()
    """The stored tables and columns whose empty cells reach it."""
    period: str | None = None


@dataclass(frozen=True, kw_only=True)
class Gap:
    """An aggregate over a column that has empty cells."""

    table: str
    column: str
    in_table: int
    counting: str
    """A query for how many of them it met."""


class Lineage:
    def __init__(self, sql: str, held: Sequence[QueryTable], loaded: Sequence[LoadedTable]) -> None:
        self._tables = {table.stored_as: table for table in loaded}
        self._known: dict[tuple[int, int], ColumnOrigin] = {}
        self._tree = tree = sqlglot.parse_one(sql, dialect=DIALECT)
        stored = {tuple(map(folded, n)): t.stored_as for h, t in zip(held, loaded, strict=True) for n in h.names}
        for table in stored_tables(tree):
            name, alias = tuple(folded(part.name) for part in table.parts), table.args.get("alias")
            table.set("alias", alias or exp.TableAlias(this=table.this.copy()))
            table.set("this", exp.to_identifier(stored.get(name, table.name)))
            table.set("db", None)
        for column in tree.find_all(exp.Column):
            column.set("db", None)
        schema: dict[str, object] = {t.stored_as: {column.name: "unknown" for column in t.columns} for t in loaded}
        try:
            self._scopes = traverse_scope(
                qualify(tree.copy(), dialect=DIALECT, schema=schema, validate_qualify_columns=False)
            )
        except (SqlglotError, RecursionError):
            self._scopes = []
        self._scope_of = {id(scope.expression): scope for scope in self._scopes}

    def origins(self, count: int) -> list[ColumnOrigin]:
        """One for each of the result's columns."""
        root = self._scopes[-1].expression if self._scopes else None
        if isinstance(root, exp.Query) and len(root.selects) == count and not root.is_star:
            return [self._output(root, at) for at in range(count)]
        return [self._untraced()] * count

    def gaps(self) -> Iterator[Gap]:
        for scope in self._scopes:
            found = [c for call in scope.find_all(*_SKIPPING) for c in _operands(call.this) if c.table]
            for column in dict.fromkeys(found):
                for stored_as, name in sorted(self._of(column, scope).cells):
                    table = self._tables[stored_as]
                    if empty := table.empty[name]:
                        yield Gap(table=table.label, column=name, in_table=empty, counting=self._count(column, scope))

    def _count(self, column: exp.Column, scope: Scope) -> str:
        query = exp.select(exp.Count(this=exp.Star()) - exp.Count(this=column.copy()))
        whole = scope.expression.copy()
        for clause in ("with_", "from_", "joins", "where"):
            query.set(clause, whole.args.get(clause))
        if not query.ctes:
            query.set("with_", self._scopes[-1].expression.copy().args.get("with_"))
        return query.sql(dialect=DIALECT)

    def _untraced(self) -> ColumnOrigin:
        """For a column that cannot be followed: any number that the query selects by itself may be in it."""
        selected = [each.unalias() for select in self._tree.find_all(exp.Select) for each in select.expressions]
        made_up = any(not each.find(exp.Column, exp.Star, exp.Columns, exp.PositionalColumn) for each in selected)
        made_up = made_up or bool(self._tree.find(exp.Values)) or any(s.args.get("replace") for s in selected)
        return ColumnOrigin(literal=made_up, figure=made_up)

    def _output(self, query: exp.Expr, at: int) -> ColumnOrigin:
        query = query.unnest()
        key = id(query), at
        if key not in self._known:
            # A recursive query meets its own column, which adds nothing to what its first part says.
            self._known[key] = ColumnOrigin(literal=True)
            if isinstance(query, exp.SetOperation) and not query.args.get("by_name"):
                sides = [query.left, query.right] if isinstance(query, exp.Union) else [query.left]
                self._known[key] = _either(self._output(side, at) for side in sides)
            elif isinstance(query, exp.Select) and at < len(query.selects) and id(query) in self._scope_of:
                self._known[key] = self._of(query.selects[at], self._scope_of[id(query)])
            else:
                self._known[key] = self._untraced()
        return self._known[key]

    def _of(self, node: exp.Expr, scope: Scope) -> ColumnOrigin:
        if isinstance(node, exp.Column):
            return self._column(node, scope)
        if isinstance(node, exp.Query):
            return self._output(node, 0)
        if isinstance(node, (*_COUNTING, exp.Exists)):
            return ColumnOrigin()
        if isinstance(node, exp.Star | exp.Columns | exp.TableColumn | exp.PositionalColumn):
            return self._untraced()
        if isinstance(node, exp.Literal | exp.Placeholder):
            text = node.name if isinstance(node, exp.Literal) else "2"
            return ColumnOrigin(
                literal=True, figure=text not in ("0", "1", "0.0", "1.0") and any(map(str.isdigit, text))
            )
        if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
            unit = node.args["unit"].name.lower()
            return replace(self._of(node.this, scope), period=unit if unit in ("year", "quarter", "month") else None)
        if isinstance(node, _KEEPING) and node.this:
            inner = self._of(node.this, scope)
            # SUM(CASE WHEN … THEN 1 ELSE 0 END) is a count.
            if isinstance(node, exp.Sum | exp.Avg) and inner.literal and not inner.figure:
                return ColumnOrigin()
            return replace(inner, cells=frozenset()) if isinstance(node, exp.AggFunc) else inner
        if branches := _branches(node):
            chosen = _either(self._of(branch, scope) for branch in branches)
            return replace(chosen, cells=frozenset()) if isinstance(node, exp.Coalesce) else chosen
        return _combined(node, [self._of(operand, scope) for operand in node.iter_expressions()])

    def _column(self, column: exp.Column, scope: Scope) -> ColumnOrigin:
        around: Scope | None = scope
        while around and column.table not in around.sources:
            around = around.parent
        source = around.sources[column.table] if around else None
        if isinstance(source, exp.Table) and source.name in self._tables:
            for own in self._tables[source.name].columns:
                if folded(own.name) == folded(column.name):
                    return ColumnOrigin(unit=own.unit, cells=frozenset({(source.name, own.name)}))
        elif isinstance(source, Scope):
            made = source.expression
            if isinstance(made, exp.Values):
                return ColumnOrigin(literal=True, figure=True)
            made = made.this.unnest() if isinstance(made, exp.Lateral) else made
            if isinstance(made, exp.Query) and column.name in (names := source.outer_columns or made.named_selects):
                return self._output(made, names.index(column.name))
        return self._untraced()


def _branches(node: exp.Expr) -> list[exp.Expr]:
    """The values that an expression chooses among, without the conditions that choose."""
    if isinstance(node, exp.Case):
        found = [*(branch.args.get("true") for branch in node.args["ifs"]), node.args.get("default")]
    elif isinstance(node, exp.If):
        found = [node.args.get("true"), node.args.get("false")]
    elif isinstance(node, exp.Coalesce | exp.Greatest | exp.Least | exp.Distinct):
        found = [node.this, *node.expressions]
    else:
        found = []
    return [branch for branch in found if branch]


def _either(branches: Iterable[ColumnOrigin]) -> ColumnOrigin:
    """One number from the query among a table's is enough to distrust the column."""
    origins = list(branches)
    units = {origin.unit for origin in origins if not origin.literal}
    figure = any(origin.figure for origin in origins)
    return ColumnOrigin(
        unit=units.pop() if len(units) == 1 else None,
        literal=figure or all(origin.literal for origin in origins),
        figure=figure,
        cells=frozenset(cell for origin in origins for cell in origin.cells),
    )


def _combined(node: exp.Expr, operands: Sequence[ColumnOrigin]) -> ColumnOrigin:
    """Amounts of one unit keep it when they are added. Anything else may scale them."""
    units = {operand.unit for operand in operands}
    literal = all(operand.literal for operand in operands)
    return ColumnOrigin(
        unit=units.pop() if isinstance(node, exp.Add | exp.Sub) and len(units) == 1 else None,
        literal=literal,
        figure=literal and (len(operands) > 1 or any(operand.figure for operand in operands)),
        cells=frozenset(cell for operand in operands for cell in operand.cells),
    )


def _operands(node: exp.Expr | None) -> Iterator[exp.Column]:
    """The columns whose empty cells make an aggregate's argument empty."""
    if isinstance(node, exp.Column):
        yield node
    elif node and not isinstance(node, exp.Coalesce | exp.Query | exp.AggFunc | exp.Predicate):
        for operand in _branches(node) or node.iter_expressions():
            yield from _operands(operand)
