"""SQL for a server. kbqa writes DuckDB's SQL, and sqlglot turns that into the server's."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from kbqa.sources.databases.dialects import Dialect
from kbqa.sources.quoting import encodable

_MARK = re.compile("\0(\\d+)\0")  # no server allows a NUL in a name
_COMMON_FORMS = {
    "_joined": "CONCAT_WS({all})",  # sqlglot would make it blank if any part is
    "_sorted": "{}",
    "_mean": "AVG({})",
}


class Bound(NamedTuple):
    """A statement whose values stand in it as marks, until a driver binds them."""

    sql: str
    values: tuple[str, ...] = ()

    def within(self, before: str, after: str = "") -> "Bound":
        return Bound(before + self.sql + after, self.values)

    def for_driver(self, style: str) -> tuple[str, tuple[str, ...] | dict[str, str]]:
        """`style` is the driver's `paramstyle`. Names let a server see that two parts are alike."""
        numbers = list(map(int, _MARK.findall(self.sql)))
        if style == "qmark":
            return _MARK.sub("?", self.sql), tuple(self.values[n] for n in numbers)
        sql = _MARK.sub(r"%(v\1)s", self.sql.replace("%", "%%"))
        return sql, {f"v{n}": self.values[n] for n in numbers}

    def written_in(self, dialect: Dialect) -> str:
        def literal(mark: re.Match[str]) -> str:
            return exp.Literal.string(self.values[int(mark[1])]).sql(dialect.sqlglot)

        return _MARK.sub(literal, self.sql)


class Values:
    """The texts of one statement that came from a user or from the data."""

    FIRST = "\0" + "0\0"  # the first value, in SQL that is written for one server

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._lists: dict[str, int] = {}

    def mark(self, text: str) -> str:
        return self.marks([text])

    def marks(self, texts: Iterable[str], form: str = "{}") -> str:
        """A list is one mark, since sqlglot is slow to parse hundreds."""
        sendable = (encodable(text).replace("\0", "\ufffd") for text in texts)
        numbers = (self._numbers.setdefault(text, len(self._numbers)) for text in sendable)
        listed = ", ".join(form.format(f"\0{number}\0") for number in numbers)
        return f"_values({self._lists.setdefault(listed, len(self._lists))})"

    def bound(self, statement: exp.Expr | str, dialect: Dialect) -> Bound:
        """This uses up a parsed statement."""
        tree = parsed(statement) if isinstance(statement, str) else statement
        forms, lists = _COMMON_FORMS | dialect.forms, list(self._lists)
        for call in reversed(list(tree.find_all(exp.Anonymous))):  # the innermost first
            if call.name == "_values":
                call.replace(exp.Var(this=lists[int(call.expressions[0].name)]))
            elif form := forms.get(call.name.lower()):
                parts = [_operand(part).sql(dialect.sqlglot) for part in call.expressions]
                call.replace(exp.Var(this=form.format(*parts, all=", ".join(parts))))
        return Bound(tree.sql(dialect.sqlglot, copy=False), tuple(self._numbers))


def parsed(sql: str) -> exp.Expr:
    return sqlglot.parse_one(sql, "duckdb")


def _operand(node: exp.Expr) -> exp.Expr:
    return exp.paren(node) if isinstance(node, exp.Binary) else node
