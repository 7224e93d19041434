"""The FROM clause that a query's paths need, and the SQL for what each path ends at."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from kbqa.catalog.schema import ANYTHING, Catalog, Relation, Type
from kbqa.engines.loading import typed
from kbqa.query.tree import Path, Step
from kbqa.sources.quoting import quoted


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


class Place(NamedTuple):
    """SQL for the end of a path. `row` is empty for a value, and `alias` for an unjoined row."""

    value: str
    text: str
    row: str = ""
    alias: str = ""
    relation: Relation | None = None
    holder: str = ""  # the row whose cell it is

    @property
    def identity(self) -> str:
        return self.row or self.text


class Joins:
    """Each path is joined once, however often the query uses it."""

    def __init__(self, catalog: Catalog, root: str, aliases: Iterator[str]) -> None:
        self._catalog, self._aliases = catalog, aliases
        kind, alias = catalog.type(root), next(aliases)
        source = quoted(kind.table) if kind.is_table else f"({self._members(root, '*')})"
        self._source, self._clauses = source, [f"{source} AS {alias}"]
        self._tables = {alias: source}
        self._places: dict[tuple[Step, ...], Place] = {(): self._row(kind, alias)}

    def sql(self) -> str:
        return "\nLEFT JOIN ".join(self._clauses)

    def place(self, path: Path) -> Place:
        steps = path.steps
        if steps not in self._places:
            relation = self._catalog.relation(steps[-1])
            follow = self._back if steps[-1].inverse else self._forth
            self._places[steps] = follow(steps[:-1], relation)
        return self._places[steps]

    def position(self) -> str:
        """The root row's place in its table, counted from 1."""
        return f"({self._places[()].row} + 1 - (SELECT min(_row) FROM {self._source}))"

    def facts(self, relation: Relation, alias: str) -> str:
        """The condition that picks a relation's facts."""
        owner = relation.owner if self._catalog.types[relation.owner].is_table else ANYTHING
        return f"{alias}.owner = {literal(owner)} AND {alias}.relation = {literal(relation.key)}"

    def _forth(self, steps: tuple[Step, ...], relation: Relation) -> Place:
        start, is_link = self.place(Path(steps)), relation.kind == "link"
        row = start.row or "CAST(NULL AS INTEGER)"
        if not relation.column:
            alias = self._join("_facts", lambda a: f"{a}.subject = {row}", relation)
            is_text = relation.kind in ("text", "link")
            value = f"{alias}.value" if is_text else typed(f"{alias}.number", relation)
            return Place(value, f"{alias}.text", f"{alias}.object" * is_link, "", relation, row)
        table = quoted(self._catalog.types[relation.owner].table)
        if self._tables.get(start.alias) != table:
            start = start._replace(alias=self._join(table, lambda a: f"{a}._row = {row}"))
            self._places[steps] = start
        return self._column(relation, start.alias)._replace(holder=row)

    def _back(self, steps: tuple[Step, ...], relation: Relation) -> Place:
        start, kind = self.place(Path(steps)), self._catalog.types[relation.owner]

        def meets(end: Place) -> str:
            if start.row and end.row:
                return f"{end.row} = {start.row}"
            if start.relation and start.relation.kind == relation.kind != "text":
                return f"{end.value} = {start.value}"
            return f"lower({end.text}) = lower({start.text})"

        if relation.column:
            alias = self._join(quoted(kind.table), lambda a: meets(self._column(relation, a)))
            return self._row(kind, alias)

        def condition(alias: str) -> str:
            value = typed(f"{alias}.number", relation)
            sql = meets(
                Place(value, f"{alias}.text", f"{alias}.object" * (relation.kind == "link"))
            )
            if kind.is_table or kind.name == ANYTHING:
                return sql
            return f"{sql} AND {alias}.subject IN ({self._members(kind.name, '_row')})"

        alias = self._join("_facts", condition, relation)
        return Place(f"{alias}.subject_name", f"{alias}.subject_name", f"{alias}.subject")

    def _join(
        self, table: str, condition: Callable[[str], str], relation: Relation | None = None
    ) -> str:
        alias = next(self._aliases)
        self._tables[alias] = table
        own = f"{self.facts(relation, alias)} AND " if relation else ""
        self._clauses.append(f"{table} AS {alias} ON {own}{condition(alias)}")
        return alias

    def _row(self, kind: Type, alias: str) -> Place:
        names = self._catalog.relation(Step(kind.name, kind.name_key)) if kind.name_key else None
        name = self._column(names, alias).text if names and not names.blanks else f"{alias}._name"
        return Place(name, name, f"{alias}._row", alias if kind.is_table else "")

    @staticmethod
    def _column(relation: Relation, alias: str) -> Place:
        def named(ending: str) -> str:
            return f"{alias}.{quoted(relation.column + ending)}"

        row = named(" (row)") if relation.kind == "link" else ""
        return Place(named(""), named(" (text)" * relation.has_own_text), row, "", relation)

    @staticmethod
    def _members(name: str, columns: str) -> str:
        return f"SELECT {columns} FROM _members WHERE type = {literal(name)}"
