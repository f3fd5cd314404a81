"""The first check, with sqlglot: a statement has to be one SELECT over named tables.

It runs in the query's process, because some statements take a parser exponential time.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from citewell.sql.jobs import ParsedSelect
from citewell.sql.names import folded, quoted
from citewell.sql.refusals import CLOSED_FUNCTION, bad_syntax, not_allowed

DIALECT = "duckdb"
_OPENINGS = (TokenType.SELECT, TokenType.WITH, TokenType.FROM, TokenType.L_PAREN)
_NOT_READING = (exp.DML, exp.DDL, exp.Drop, exp.Command, exp.Into, exp.Lock, exp.Describe, exp.Summarize, exp.Show)
_MULTIPLYING = (exp.Join, exp.SetOperation, exp.Lateral, exp.Explode, exp.Pivot, exp.Cube, exp.Rollup, exp.GroupingSets)
_PARAMETER = re.compile(r"""(?<![\w'"\[\]):]):[^\W\d]""")


def admit(sql: str) -> ParsedSelect:
    try:
        sql = _one_statement(sql)
        tree = sqlglot.parse_one(sql, dialect=DIALECT)
    except ParseError as error:
        first = error.errors[0] if error.errors else {}
        near = f"{first.get('start_context', '')[-30:]}{first.get('highlight', '')[:40]}"
        raise bad_syntax(f"it cannot be read at the end of «{near}», on line {first.get('line', 1)}.") from None
    except SqlglotError:
        raise bad_syntax("a quotation mark or a comment is never closed.") from None
    except RecursionError:
        raise bad_syntax("it is nested too deeply.") from None
    if not isinstance(tree, exp.Query):
        raise not_allowed("The statement is not a SELECT.")
    for node in tree.walk():
        _check(node)
    tables = [tuple(part.name for part in table.parts) for table in stored_tables(tree)]
    if not tables:
        raise not_allowed("The query reads no table.")
    return ParsedSelect(
        sql=sql,
        tables=list(dict.fromkeys(tables)),
        columns=None if _reads_whole_rows(tree) else frozenset(folded(i.name) for i in tree.find_all(exp.Identifier)),
        parameters=frozenset(node.name for node in tree.find_all(exp.Placeholder)),
        multiplies=tree.find(*_MULTIPLYING) is not None,
    )


def stored_tables(tree: exp.Expr) -> list[exp.Table]:
    """The tables that the query does not make itself."""
    return [table for table in tree.find_all(exp.Table, bfs=False) if table.db or not _is_made(table)]


def respelled(sql: str, names: Iterable[str]) -> str:
    """With these columns in their own letter case, which the engine ignores only from A to Z."""
    known = {folded(name): name for name in names if not name.isascii()}
    for token in reversed(sqlglot.tokenize(sql, dialect=DIALECT) if known else []):
        name = known.get(folded(token.text)) if token.token_type in (TokenType.VAR, TokenType.IDENTIFIER) else None
        if name and name != token.text and sql[token.start - 1] != "$":
            sql = sql[: token.start] + quoted(name) + sql[token.end + 1 :]
    return sql


def _one_statement(sql: str) -> str:
    tokens: Sequence[Token] = sqlglot.tokenize(sql, dialect=DIALECT)
    ends = [token.token_type == TokenType.SEMICOLON for token in tokens]
    if all(ends):
        raise bad_syntax("it is empty.")
    if (True, False) in pairwise(ends):
        raise not_allowed("The query holds more than one statement.")
    if tokens[0].token_type not in _OPENINGS:
        raise not_allowed(f"The statement starts with {tokens[0].text[:40]}, and only a SELECT may run.")
    letters = list(sql[: tokens[ends.index(True)].start] if ends[-1] else sql)
    for token in tokens:
        if token.token_type == TokenType.COLON and _PARAMETER.match(sql, token.start):
            letters[token.start] = "$"
    return "".join(letters)


def _check(node: exp.Expr) -> None:
    if isinstance(node, _NOT_READING):
        raise not_allowed(f"The query may only read, and it holds {node.key.upper()}.")
    calls = isinstance(node, exp.Table) and not isinstance(node.this, exp.Identifier)
    if (
        calls
        or isinstance(node, exp.Unnest)
        or (isinstance(node, exp.Lateral) and not isinstance(node.this, exp.Query))
    ):
        raise not_allowed("The query reads from a function or a file, and it may only read tables.")
    if isinstance(node, exp.Func):
        name = node.name if isinstance(node, exp.Anonymous) else node.sql_name()
        if CLOSED_FUNCTION.fullmatch(name):
            raise not_allowed(f"The function {name.lower()[:40]} is not available.")
    if isinstance(node, exp.Placeholder) and not node.name.isidentifier():
        raise bad_syntax("a parameter is written :name.")


def _is_made(table: exp.Table) -> bool:
    """Whether a WITH around the table defines its name, at a place where that definition holds."""
    inner: exp.Expr = table
    while outer := inner.parent:
        if isinstance(outer, exp.With):
            visible = outer.expressions[: (inner.index or 0) + outer.recursive]
        else:
            visible = outer.ctes if isinstance(outer, exp.Query) and not isinstance(inner, exp.With) else []
        if any(folded(cte.alias) == folded(table.name) for cte in visible):
            return True
        inner = outer
    return False


def _reads_whole_rows(tree: exp.Expr) -> bool:
    rows = {folded(table.alias_or_name) for table in tree.find_all(exp.Table)}
    return any(
        isinstance(node, exp.Columns | exp.PositionalColumn | exp.Pivot)
        or (isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count))
        or (isinstance(node, exp.Join) and node.method.upper() == "NATURAL")
        or (isinstance(node, exp.Table) and bool(node.alias_column_names))
        or (isinstance(node, exp.Column) and folded(node.name) in rows)
        for node in tree.walk()
    )
