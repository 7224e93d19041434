"""Which cells are blank and which are lists. Both are decided for a whole column."""

import ast
import re
from collections.abc import Callable, Sequence

from kbqa.english.numbers import is_accounting
from kbqa.sources.tables import nouns
from kbqa.sources.tables.shapes import is_date, is_figure, is_link, is_number, is_prose, share
from kbqa.sources.tables.table import ITEM_BREAK, Column, spread

_NEVER_DATA = frozenset(
    {"N/A", "n/a", "N/a", "n.a.", "N.A.", "NULL", "null", "NaN", "nan", "\\N", "<NA>", "(blank)"}
    | {"#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "--", "---"}
)
_DASHES = frozenset("-\u2013\u2014")
_BLANK_AMONG_FIGURES = frozenset(
    spelling
    for word in ("na", "none", "unknown", "nil", "null", "tbd", "tbc", "missing", "?", ".", "..")
    for spelling in (word, word.upper(), word.title())
)
_MARKERS = _NEVER_DATA | _DASHES | _BLANK_AMONG_FIGURES

# A comma comes last: "Smith, John; Lee, Ann" has two items.
_SEPARATORS = ("\n", ";", "|", ",")
# Never inside brackets or a number such as 1,358.
_SPLITTERS = {
    mark: re.compile(rf"{re.escape(mark)}(?![^()]{{0,80}}\))")
    for mark in _SEPARATORS
    if mark != ","
} | {",": re.compile(r"(?!(?<=\d),\d{3}(?!\d)),(?![^()]{0,80}\))")}
_NAME_ENDING = re.compile(r"(?:inc|ltd|llc|plc|co|jr|sr|ii|iii|phd|md|the)\.?", re.IGNORECASE)
_STREET = re.compile(r"\d+\w? [A-Z][\w.]* [A-Z]|.*\b[A-Z]{2} \d{5}\b")
_LONGEST_ITEM_WORDS = 8


def clear_blank_markers(column: Column) -> list[str]:
    """Empty the cells that only say "no value", and return the markers that were met."""
    distinct = column.distinct
    found = _MARKERS.intersection(distinct)
    if not found:
        return []
    others = spread([text for text in distinct if text not in found])
    blanks = set(found & _NEVER_DATA)
    if "+" not in distinct:
        blanks |= found & _DASHES
    if share(is_figure, others) >= 0.9:
        blanks |= found
    elif others and not any(text.isupper() and len(text) <= 5 for text in others):
        # Beside other codes NA is Namibia or North America. Beside words it is R's blank.
        blanks |= found & {"NA"}
    if is_accounting(distinct):
        blanks -= _DASHES
    if blanks:
        column.rewrite(dict.fromkeys(blanks, ""))
    return sorted(blanks)


def split_lists(column: Column, names_row: Callable[[str], bool], *, forced: bool) -> str | None:
    """Split the column's cells if they are lists, and return the separator."""
    distinct = column.distinct
    if distinct and all(text[0] == "[" and text[-1] == "]" for text in distinct):
        parsed = {text: _bracketed_items(text) for text in distinct}
        if None not in parsed.values():
            _rewrite(column, {text: items or [] for text, items in parsed.items()})
            return "[]"
    whole = "".join(distinct)
    for mark in (*_SEPARATORS, "/") if forced else _SEPARATORS:
        if mark in whole and (forced or _holds_lists(column, distinct, mark, names_row)):
            _rewrite(
                column,
                {t: [t] if names_row(t) else _split(t, mark) for t in distinct if mark in t},
            )
            return mark
    return None


def _rewrite(column: Column, items: dict[str, list[str]]) -> None:
    column.rewrite({text: ITEM_BREAK.join(parts) for text, parts in items.items()})
    column.is_list = True


def _bracketed_items(text: str) -> list[str] | None:
    """The items of `['a', 'b']`, as pandas writes a list."""
    try:
        items = ast.literal_eval(text) if len(text) < 10_000 and text.count("[") < 20 else None
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    if isinstance(items, list) and all(isinstance(item, str | int) for item in items):
        return list(filter(None, (str(item).strip() for item in items)))
    return None


def _split(text: str, mark: str) -> list[str]:
    items: list[str] = []
    for part in _SPLITTERS[mark].split(text) if mark in _SPLITTERS else text.split(mark):
        part = part.strip()
        if items and mark == "," and _NAME_ENDING.fullmatch(part) and not part.isupper():
            items[-1] += f", {part}"
        elif part:
            items.append(part.removeprefix("and ") if items else part)
    return items


def _holds_lists(
    column: Column, distinct: list[str], mark: str, names_row: Callable[[str], bool]
) -> bool:
    marked = spread([text for text in distinct if mark in text])
    lists = [items for text in marked if len(items := _split(text, mark)) > 1]
    items = [item for parts in lists for item in parts]
    if not lists or share(names_row, marked) > 0.5:
        return False
    if share(names_row, items) >= 0.8 and not share(is_number, items):
        return True
    words = set(column.words)
    if words & nouns.PROSE_WORDS or share(is_prose, items) > 0.1:
        return False
    if share(lambda item: item.count(" ") >= _LONGEST_ITEM_WORDS, items) > 0.2:
        return False
    if share(lambda text: is_link(text) and text.count("//") == 1, marked) > 0.5:
        return False
    plural = any(map(nouns.is_plural, column.words))
    if mark in ",\n" and not plural and (words & nouns.PLACE_WORDS or share(_STREET.match, marked)):
        return False

    alone = {text for text in distinct if mark not in text}
    firsts = {parts[0] for parts in lists}
    laters = {item for parts in lists for item in parts[1:]}
    # A list's items turn up in any position; a surname or a town always has the same one.
    moving = (firsts & laters) | (alone & laters)
    if mark in ";|":
        return bool(plural or moving or alone & firsts or len(lists) > 1 or len(distinct) < 10)
    if mark == "\n":
        return bool(plural or moving)
    return _commas_part_items(column, marked, lists, len(moving) / len(laters), plural)


def _commas_part_items(
    column: Column, marked: Sequence[str], lists: list[list[str]], moving: float, plural: bool
) -> bool:
    if share(is_date, marked) > 0.3 or share(_STREET.match, marked) > 0.3:
        return False
    items = [item for parts in lists for item in parts]
    all_pairs = all(len(parts) == 2 for parts in lists)
    if share(is_figure, items) > 0.5:
        # Not 1,5 or 12,34,567, nor a latitude and a longitude.
        spaced = share(lambda text: ", " in text, marked) > 0.5
        listed = any(len(parts) > 2 for parts in lists) and share(str.isdigit, items) == 1
        return plural and (spaced or listed) and not set(column.words) & nouns.PLACE_WORDS
    if share(lambda text: ", " not in text, marked) > 0.9 and (moving or not all_pairs):
        return True
    if all_pairs and share(lambda item: item[0].isupper(), items) > 0.9:
        # "Smith, John" and "Portland, Oregon" fill every cell, or put a lone word first.
        always = share(lambda text: "," in text, column.sample) > 0.9
        is_person = not nouns.PERSON_ROLES.isdisjoint(map(nouns.singular, column.words))
        full_names = share(lambda item: " " in item, items) > 0.9
        if is_person or always:
            return moving >= 0.3 or (plural and full_names)
    return plural or moving >= 0.2
