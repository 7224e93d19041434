"""Finding, on the server, the rows that a question may name."""

from collections.abc import Callable, Sequence

from kbqa.engines.databases.joins import name_of
from kbqa.engines.databases.mapping import Mapped
from kbqa.sources.databases.sampling import Rows, has_key, select_rows
from kbqa.sources.databases.statements import Values

ROWS_LOOKED_UP = 50  # for each table and question
_MOST_PARTS = 4

_Search = Callable[[Mapped, Sequence[str], Values], list[str]]


def rows_named(phrases: Sequence[str], tables: Sequence[Mapped], rows: Rows) -> Rows | None:
    """The sample with those rows, or None if it has them all. The searches that an index can
    serve come first, and the one that reads whole tables only if they find nothing new."""
    for searches in ((_by_key, _by_name), (_by_any_text,)) if phrases else ():
        found = {
            table.stored: [row for s in searches for row in _found(s, table, phrases, rows)]
            for table in tables
        }
        if wider := rows.adding(found):
            return wider
    return None


def _found(
    search: _Search, table: Mapped, phrases: Sequence[str], rows: Rows
) -> list[tuple[str, ...]]:
    values = Values()
    conditions = [own for own in search(table, phrases, values) if own != "false"]
    clauses = f"WHERE {' OR '.join(conditions)} LIMIT {ROWS_LOOKED_UP}"
    return select_rows(rows.database, table.stored, clauses, values) if conditions else []


def _spellings(phrases: Sequence[str]) -> list[str]:
    return list(
        dict.fromkeys(own for text in phrases for own in (text, text.title(), text.upper()))
    )


def _by_key(table: Mapped, phrases: Sequence[str], values: Values) -> list[str]:
    keys = [table.stored.columns[name] for name in table.stored.key]
    if len(keys) != 1 or keys[0].storage not in ("number", "text"):
        return []
    return [
        has_key(keys[0], "t", _spellings([text for text in phrases if " " not in text]), values)
    ]


def _by_name(table: Mapped, phrases: Sequence[str], values: Values) -> list[str]:
    if len(table.names) > 1:
        return [_is_among(name_of(table, table.names, "t"), phrases, values)]
    columns = [table.stored.columns[name] for name in table.names if (name,) != table.stored.key]
    return [has_key(c, "t", _spellings(phrases), values) for c in columns if c.storage == "text"]


def _by_any_text(table: Mapped, phrases: Sequence[str], values: Values) -> list[str]:
    """A word with a capital may also be a part of a name, such as a first name."""
    readers = [r for r in table.readers.values() if r.column.storage in ("text", "other")]
    conditions = [_is_among(reader.text("t"), phrases, values) for reader in readers]
    if len(table.names) == 1 and table.readers[table.names[0]] in readers:
        name = f"' ' || lower({name_of(table, table.names, 't')}) || ' '"
        parts = [text for text in phrases if text.istitle()][:_MOST_PARTS]
        conditions += [f"strpos({name}, {values.mark(f' {part.lower()} ')}) > 0" for part in parts]
    return conditions


def _is_among(text: str, phrases: Sequence[str], values: Values) -> str:
    """The server lowers both sides, since it may do so for ASCII letters alone."""
    return f"lower({text}) IN ({values.marks(phrases, 'LOWER({})')})"
