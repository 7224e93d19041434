"""The FROM clause over a server's own tables. Nothing is joined or numbered until it is used."""

from collections.abc import Callable, Iterator
from functools import cached_property

from kbqa.catalog.schema import Relation
from kbqa.engines.databases.mapping import Mapped, Mapping
from kbqa.engines.engine import QueryError
from kbqa.query.tree import Path, Step
from kbqa.sources.databases.sampling import table_order
from kbqa.sources.databases.statements import Values
from kbqa.sources.quoting import quoted


def name_of(table: Mapped, columns: tuple[str, ...], alias: str) -> str:
    texts = [table.readers[column].text(alias) for column in columns]
    return texts[0] if len(texts) == 1 else _joined(texts, " ")


def _joined(texts: list[str], separator: str) -> str:
    return f"nullif(_joined('{separator}', {', '.join(texts)}), '')"


class RowPlace:
    """A row of a table. It has the attributes of the local engine's `Place`."""

    holder = ""
    relation: Relation | None = None

    def __init__(self, joins: "ServerJoins", kind: str, join: Callable[[], str]) -> None:
        self.joins, self.kind, self._join = joins, kind, join
        self.table = joins.mapping.tables[kind]

    @cached_property
    def alias(self) -> str:
        return self._join()

    @property
    def row(self) -> str:
        keys = [f"{self.alias}.{quoted(name)}" for name in self.table.stored.key]
        if len(keys) > 1:
            return " || '|' || ".join(f"replace(_text({key}), '|', '|:')" for key in keys)
        return keys[0] if keys else self.joins.number(self.alias)

    @property
    def identity(self) -> str:
        return self.row

    @property
    def text(self) -> str:
        return self.value

    @cached_property
    def value(self) -> str:
        table = self.table
        options = [name_of(table, table.names, self.alias)] if table.names else []
        if table.labels:
            options.append(_joined([self._label_part(name) for name in table.labels], ", "))
        if not options:
            options.append(f"{self.joins.values.mark(self.kind + ' row ')} || _text({self.row})")
        return options[0] if len(options) == 1 else f"coalesce({', '.join(options)})"

    def _label_part(self, column: str) -> str:
        cell = self.joins.forth(self, Step(self.kind, column))
        if isinstance(cell, LinkPlace) and cell.table.names:
            return f"coalesce({name_of(cell.table, cell.table.names, cell.alias)}, {cell.text})"
        return cell.text


class LinkPlace(RowPlace):
    """The row that a cell points at. A cell that points at none shows its own text."""

    def __init__(self, start: RowPlace, relation: Relation) -> None:
        joins, self._start, self.relation = start.joins, start, relation
        self._reader = start.table.readers[relation.key]
        self._link = start.table.links[relation.key]

        def join() -> str:
            child = start.alias
            return joins.join(relation.target, lambda own: joins.linked(relation, child, own))

        super().__init__(joins, relation.target, join)

    @property
    def is_declared(self) -> bool:
        return self._link.is_declared

    @property
    def holder(self) -> str:  # type: ignore[override]
        return self._start.row

    @property
    def row(self) -> str:
        if self.is_declared and self._link.columns == self.table.stored.key:
            return self._reader.bare(self._start.alias)
        return super().row

    @property
    def identity(self) -> str:
        return self.row if self.is_declared else f"lower({self.text})"

    @property
    def text(self) -> str:
        return self._reader.text(self._start.alias)

    @cached_property
    def value(self) -> str:
        name = super().value
        return name if self.is_declared else f"coalesce({name}, {self.text})"


class CellPlace:
    row = ""

    def __init__(self, start: RowPlace, relation: Relation) -> None:
        self._start, self.relation = start, relation
        self.reader = start.table.readers[relation.key]
        self.value = self.reader.value(start.alias, start.joins.values)
        self.text = self.reader.text(start.alias)
        self.identity = self.value if self.reader.is_typed else self.text

    @property
    def holder(self) -> str:
        return self._start.row


class ServerJoins:
    def __init__(self, mapping: Mapping, root: str, aliases: Iterator[str], values: Values) -> None:
        self.mapping, self.values, self._aliases = mapping, values, aliases
        self._tables: dict[str, Mapped] = {}
        self._conditions: dict[str, str] = {}
        self._numbered: set[str] = set()
        self._onward: dict[tuple[RowPlace | CellPlace, Step], RowPlace | CellPlace] = {}
        alias = self.join(mapping.catalog.type(root).name, lambda _: "")
        self.root = RowPlace(self, root, lambda: alias)

    def sql(self) -> str:
        return " LEFT JOIN ".join(
            f"{self._source(alias)} AS {alias}" + f" ON {condition}" * bool(condition)
            for alias, condition in self._conditions.items()
        )

    def place(self, path: Path) -> RowPlace | CellPlace:
        place: RowPlace | CellPlace = self.root
        for step in path.steps:
            place = self._back(place, step) if step.inverse else self.forth(place, step)
        return place

    def position(self) -> str:
        self.check_has_order()
        return self.number(self.root.alias)

    def check_has_order(self) -> None:
        if not self.root.table.stored.key:
            raise QueryError(f"The rows of {self.root.kind} have no order, since it has no key.")

    def number(self, alias: str) -> str:
        self._numbered.add(alias)
        return f"{alias}._kbqa_row"

    def join(self, kind: str, condition: Callable[[str], str]) -> str:
        alias = next(self._aliases)
        self._tables[alias] = self.mapping.tables[kind]
        self._conditions[alias] = condition(alias)
        return alias

    def forth(self, start: RowPlace | CellPlace, step: Step) -> RowPlace | CellPlace:
        if (start, step) not in self._onward:
            relation = self.mapping.catalog.relation(step)
            if not isinstance(start, RowPlace) or start.kind != step.owner:
                raise QueryError(f"The path does not reach {step.owner} before {step.relation}.")
            make = LinkPlace if relation.kind == "link" else CellPlace
            self._onward[start, step] = make(start, relation)
        return self._onward[start, step]

    def linked(self, relation: Relation, child: str, parent: str) -> str:
        """A guessed join leaves out a name that several rows have, as it does in files."""
        table, target = (self.mapping.tables[name] for name in (relation.owner, relation.target))
        link, cell = table.links[relation.key], table.readers[relation.key]
        first = target.stored.columns[link.columns[0]]
        is_bare = link.is_declared or cell.column.storage == first.storage == "number"

        def key(alias: str) -> str:
            if is_bare:
                return f"{alias}.{quoted(first.name)}"
            return f"lower({name_of(target, link.columns, alias)})"

        own = cell.bare(child) if is_bare else f"lower({cell.text(child)})"
        if link.is_declared or (is_bare and first.name in target.stored.unique):
            return f"{own} = {key(parent)}"
        other = next(self._aliases)
        shared = (
            f"SELECT {key(other)} FROM {target.stored.sql} AS {other} WHERE {key(other)} IS NOT "
            f"NULL GROUP BY {key(other)} HAVING count(*) > 1"
        )
        return f"{own} = {key(parent)} AND {key(parent)} NOT IN ({shared})"

    def _back(self, start: RowPlace | CellPlace, step: Step) -> RowPlace | CellPlace:
        if (start, step) not in self._onward:
            relation = self.mapping.catalog.relation(step)
            reader = self.mapping.tables[step.owner].readers[step.relation]

            def meets(alias: str) -> str:
                if isinstance(start, RowPlace) and relation.target:
                    is_target = start.kind == relation.target
                    return self.linked(relation, alias, start.alias) if is_target else "false"
                if start.relation and start.relation.kind == relation.kind != "text":
                    return f"{reader.value(alias, self.values)} = {start.value}"
                return f"lower({reader.text(alias)}) = lower({start.text})"

            alias = self.join(step.owner, meets)  # at once, since it makes one row several
            self._onward[start, step] = RowPlace(self, step.owner, lambda: alias)
        return self._onward[start, step]

    def _source(self, alias: str) -> str:
        """Rows without a key are numbered in the order of their cells, the same way each time."""
        table = self._tables[alias]
        if alias not in self._numbered:
            return table.stored.sql
        order = table_order(table.stored, "own", self.mapping.database) or [
            f"own.{quoted(name)}"
            if c.storage in ("number", "time")
            else f"_text(own.{quoted(name)})"
            for name, c in table.stored.columns.items()
        ]
        number = f"row_number() OVER (ORDER BY {', '.join(order)}) AS _kbqa_row"
        return f"(SELECT own.*, {number} FROM {table.stored.sql} AS own)"
