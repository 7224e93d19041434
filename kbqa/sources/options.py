"""The settings that override what the readers guess, from flags or from a TOML file."""

import difflib
import tomllib
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from kbqa.errors import KBQAError

DATE_ORDERS = ("dmy", "mdy")
# These apply to the whole KB, so a section for one table cannot hold them.
_WHOLE_KB = ("date_order", "names", "tables", "schemas", "only_tables")


@dataclass(frozen=True)
class ReadOptions:
    """How to read files. Whatever is left at its default is guessed.

    A column is written as its header, or as `table.header`, in any letter case.
    """

    encoding: str | None = None
    format: str | None = None
    delimiter: str | None = None
    header_row: int | None = None  # counted from 1; 0 says that there is no header
    name_columns: tuple[str, ...] = ()  # several are joined, as first and last name are
    alias_columns: tuple[str, ...] = ()
    list_columns: tuple[str, ...] = ()
    plain_columns: tuple[str, ...] = ()  # never split into a list
    exclude_columns: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    guess_joins: bool = True
    joins: tuple[str, ...] = ()  # "column=table" or "column=table.column"
    row_type: str | None = None  # what one row is, such as "employee"
    date_order: str | None = None
    names: tuple[str, ...] = ()  # paths of Freebase name files
    # Settings for one file or sheet, by its name. They win over those above.
    tables: tuple[tuple[str, "ReadOptions"], ...] = ()
    decimal_comma: bool | None = None  # whether 1,250 is 1.25, where its column leaves that open
    combine: bool = True  # read files or sheets that have the same columns as one table
    schemas: tuple[str, ...] = ()  # of a database server; without them, all
    only_tables: tuple[str, ...] = ()  # likewise, as "table" or "schema.table"

    def __post_init__(self) -> None:
        # Callers pass lists, paths and lone strings; tuples of text keep the options hashable.
        for field in fields(self):
            if field.default == () and field.name != "tables":
                given = getattr(self, field.name) or ()
                items = (given,) if isinstance(given, str | Path) else given
                object.__setattr__(self, field.name, tuple(map(str, items)))
        if self.date_order not in (None, *DATE_ORDERS):
            raise KBQAError(f"{self.date_order!r} is not a date order. Use dmy or mdy.")
        if self.header_row is not None and self.header_row < 0:
            raise KBQAError(
                f"{self.header_row} is not a header row. Count from 1, or give 0 for no header."
            )

    def overridden_by(self, other: "ReadOptions") -> "ReadOptions":
        """These options, with each setting that `other` does not leave at its default."""
        given = {
            field.name: getattr(other, field.name)
            for field in fields(other)
            if getattr(other, field.name) != field.default
        }
        return replace(self, **given)

    def section(self, *table_names: str) -> "ReadOptions":
        """Only what the sections with these names set. A later name wins."""
        merged = ReadOptions()
        for wanted in table_names:
            for name, settings in self.tables:
                if name.casefold() == wanted.casefold():
                    merged = merged.overridden_by(settings)
        return merged


def load_options(path: str | Path) -> ReadOptions:
    """Read a settings file. `[tables."NAME"]` holds the settings of one file or sheet."""
    path = Path(path)
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise KBQAError(f"{path}: {error.strerror}. Check the settings file's path.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise KBQAError(f"{path.name} is not valid TOML in UTF-8: {error}.") from error

    sections = settings.pop("tables", {})
    if not isinstance(sections, dict) or not all(isinstance(s, dict) for s in sections.values()):
        raise KBQAError(f'{path.name}: write the settings of one table under [tables."NAME"].')
    tables = tuple(
        (name, _checked(section, f'{path.name}, [tables."{name}"]', _WHOLE_KB))
        for name, section in sections.items()
    )
    options = _checked(settings, path.name, ())
    names = tuple(str(path.parent / name) for name in options.names)
    return replace(options, names=names, tables=tables)


def _checked(settings: dict[str, Any], place: str, barred: tuple[str, ...]) -> ReadOptions:
    defaults = {f.name: f.default for f in fields(ReadOptions) if f.name not in barred}
    given = {key.replace("-", "_"): value for key, value in settings.items()}
    for key, value in given.items():
        if key not in defaults:
            near = difflib.get_close_matches(key, defaults, n=1)
            remedy = f"Did you mean {near[0]}?" if near else f"Use {', '.join(defaults)}."
            raise KBQAError(f"{place}: {key!r} is not a setting here. {remedy}")
        if key == "header_row":
            fits, wanted = type(value) is int, "a whole number"
        elif key in ("guess_joins", "decimal_comma", "combine"):
            fits, wanted = isinstance(value, bool), "true or false"
        elif defaults[key] == ():
            items = value if isinstance(value, list) else [value]
            fits, wanted = all(isinstance(item, str) for item in items), "a list of quoted texts"
        else:
            fits, wanted = isinstance(value, str), "a quoted text"
        if not fits:
            raise KBQAError(f"{place}: {key} is {value!r}. Give {wanted}.")
    return ReadOptions(**given)
