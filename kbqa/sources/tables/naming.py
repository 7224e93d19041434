"""Which columns name a table's rows, and what kind of thing a row is."""

import re
from dataclasses import dataclass, field
from pathlib import PurePath

from kbqa.english.words import fold, identifier_words
from kbqa.sources.tables import nouns
from kbqa.sources.tables.shapes import is_code, is_date, is_number, is_wordy, share
from kbqa.sources.tables.table import ITEM_BREAK, Column, Table

_PERSON_PARTS = (
    re.compile(r"(?:first|given|fore|christian|f) ?names?|first|given|name (?:first|given)"),
    re.compile(r"middle ?names?|middle|name middle"),
    re.compile(r"(?:last|family|sur|l|second) ?name|last|name (?:last|family)"),
)
_OTHER_NAME_WORDS = nouns.NAME_WORDS | {"short", "formal"}
# Keys of something other than the row, or that two rows may well share.
_NOT_OWN_KEYS = frozenset({"phone", "mobile", "tel", "fax", "zip", "post", "postal", "of"})
_SURNAME_FIRST = re.compile(r"([^\d,]{2,40}), ([^\d,]{1,40})")


@dataclass
class Naming:
    names: list[Column] = field(default_factory=list)
    aliases: list[Column] = field(default_factory=list)
    row_type: str = "row"
    by_key: bool = False  # the name column holds ids, for want of names

    def row_names(self) -> list[str]:
        """Each row's name, or "" where it has none."""
        if len(self.names) == 1 and not self.names[0].is_list:
            return self.names[0].cells
        return [
            " ".join(filter(None, parts)).replace(ITEM_BREAK, " ")
            for parts in zip(*(column.cells for column in self.names), strict=True)
        ]


def guess_naming(
    table: Table, names: list[Column], aliases: list[Column], barred: list[Column]
) -> Naming:
    """Guess what the user did not give. A `barred` column names the rows of another table."""
    columns = [c for c in table.columns if c.nested is None and c not in barred and c.distinct]
    keys = [column for column in columns if is_key(column) or _numbers_rows(column, table)]
    # Rows that belong to another table's, as loans do, are not named by a chance column.
    candidates = [
        column
        for column in columns
        if column not in aliases
        and (
            not (barred or table.is_nested)
            or has_name_header(column)
            or is_about_rows(column, table)
        )
    ]
    naming = Naming(names or _guess_names(table, candidates, keys))
    if not naming.names:
        own = [key for key in keys if _is_own_key(key, table) and key.filled_count == len(key)]
        naming.names, naming.by_key = own[:1], bool(own)
    naming.row_type = _row_type(table, naming)
    naming.aliases = aliases or [
        column
        for column in columns
        if naming.names and column not in naming.names and _is_alias(column, naming, keys, table)
    ]
    return naming


def natural_order(name: str) -> str | None:
    """ "John Smith" for "Smith, John"."""
    match = _SURNAME_FIRST.fullmatch(name)
    return f"{match[2]} {match[1]}" if match else None


def subject_words(column: Column) -> list[str]:
    """What a header is about: "employee" for `Employee ID` and for `employee_name`."""
    plain = nouns.NAME_WORDS | nouns.NAME_QUALIFIERS | nouns.KEY_WORDS | {"first", "last", "ids"}
    return [nouns.singular(word) for word in column.words if word not in plain]


def table_words(table: Table) -> list[str]:
    """What the sheet's name, else the file's, says that the rows are."""
    file = (
        "" if table.parts or table.row_ids is not None else PurePath(table.file).stem.split(".")[0]
    )
    for name in (table.name, file):
        words = re.sub(r"\bq?\d+\b|\d+\b", " ", identifier_words(name)).split()
        for joint in ("by", "of", "in", "for", "per"):
            if joint in words[1:] and words[words.index(joint, 1) - 1] not in nouns.FILLER_WORDS:
                words = words[: words.index(joint, 1)]
        if words := [word for word in words if word[1:] and word not in nouns.FILLER_WORDS]:
            return [*words[:-1], nouns.singular(words[-1])]
    return []


def distinctness(column: Column) -> float:
    return len(column.distinct) / (column.filled_count or 1)


def has_name_header(column: Column) -> bool:
    """Whether the header says no more than "name"."""
    return not nouns.NAME_WORDS.isdisjoint(column.words) and not subject_words(column)


def is_about_rows(column: Column, table: Table) -> bool:
    subject = subject_words(column)
    return bool(subject) and set(subject) <= set(map(nouns.singular, table_words(table)))


def is_key(column: Column) -> bool:
    if column.is_list or _NOT_OWN_KEYS.intersection(column.words):
        return False
    sample = column.sample
    if not column.words or nouns.KEY_WORDS.isdisjoint((column.words[0], column.words[-1])):
        return len(sample) > 2 and share(is_code, sample) >= 0.9 and distinctness(column) >= 0.98
    if column.words[0] in ("no", "num", "number", "nr") and len(column.words) > 1:
        return False  # "no. employees" counts them
    return share(lambda text: text.count(" ") < 3, sample) > 0.9 and distinctness(column) >= 0.98


def _numbers_rows(column: Column, table: Table) -> bool:
    """As `Room` does in rooms.csv, with 101 and 102."""
    return (
        column is table.columns[0]
        and is_about_rows(column, table)
        and share(str.isdigit, column.sample) == 1
        and distinctness(column) == 1
    )


def _is_own_key(key: Column, table: Table) -> bool:
    if is_about_rows(key, table):
        return True
    if nouns.KEY_WORDS.isdisjoint(key.words):
        # Unique codes in the first column, unless they are periods such as Q1.
        return key is table.columns[0] and not {"quarter", "period", "week"} & set(key.words)
    return not subject_words(key) or key is table.columns[0]


def _guess_names(table: Table, columns: list[Column], keys: list[Column]) -> list[Column]:
    own_keys = [key for key in keys if _is_own_key(key, table)]
    scores = {
        column: _name_score(column, table, position, own_keys)
        for position, column in enumerate(c for c in columns if _could_name(c))
    }
    best = max(scores, key=lambda column: scores[column], default=None)
    if best is not None and scores[best] <= 0:
        best = None
    parts = _person_parts(table, columns)
    if parts and not (best and _outranks_person(best, parts, table)):
        whole = set(zip(*(part.cells for part in parts), strict=True))
        if own_keys or len(whole) * 2 >= len(table.row_numbers):
            return parts
    return [best] if best is not None else []


def _outranks_person(column: Column, parts: list[Column], table: Table) -> bool:
    """A pet's or a book's row may also hold the first and last name of its owner or author."""
    if column in parts:
        return False
    if column.words in (["name"], ["full", "name"], ["fullname"]):
        return True
    comes_first = table.columns.index(column) < table.columns.index(parts[0])
    return comes_first and (has_name_header(column) or is_about_rows(column, table))


def _person_parts(table: Table, columns: list[Column]) -> list[Column]:
    """The first, middle and last name, if there are the first and the last."""
    by_owner: dict[str, dict[int, Column]] = {}
    for column in filter(_could_name, columns):
        for start in range(min(3, len(column.words))):
            rest = " ".join(column.words[start:])
            part = next((i for i, p in enumerate(_PERSON_PARTS) if p.fullmatch(rest)), None)
            if part is not None:
                by_owner.setdefault(" ".join(column.words[:start]), {}).setdefault(part, column)
                break
    plain = by_owner.get("", {})
    if 2 in plain and 0 not in plain:  # "Name" beside "Surname"
        given = [c for c in columns if c.words == ["name"]]
        if given and share(lambda text: " " not in text, given[0].sample) > 0.7:
            plain[0] = given[0]
    for owner, parts in sorted(by_owner.items(), key=lambda item: bool(item[0])):
        foreign = owner in nouns.OTHER_PARTIES and owner not in table_words(table)
        if 0 in parts and 2 in parts and not foreign:
            return [parts[0], parts[2]]
    return []


def _could_name(column: Column) -> bool:
    sample = column.sample
    if column.is_list or share(lambda t: t.lower().rstrip(".") in nouns.HONORIFICS, sample) > 0.5:
        return False
    if has_name_header(column):
        return share(is_number, sample) < 0.9
    return share(is_wordy, sample) >= 0.7 and share(_is_mere_code, sample) < 0.8


def _is_mere_code(text: str) -> bool:
    return is_code(text) and (len(text) <= 3 or not text.isalpha())


def _name_score(column: Column, table: Table, position: int, own_keys: list[Column]) -> float:
    """Above 0 for a column that can name the rows. `position` counts only the wordy columns."""
    filled = column.filled_count
    fill, distinct = filled / len(column), distinctness(column)
    words, subject = set(column.words), subject_words(column)
    says_name = not nouns.NAME_WORDS.isdisjoint(words)
    own = is_about_rows(column, table) or any(subject == subject_words(k) != [] for k in own_keys)
    if has_name_header(column) or own:
        # Rows may share a name. But when most do, they are records about the same few things.
        enough = 0.6 if own or "title" not in words or not position else 0.8
        if fill < 0.5 or (distinct < enough and not (own_keys and "name" in words)):
            return 0
        evidence = (
            3.0
            + ("name" in words) * 0.5
            + 0.5 * (column.words == ["name"])
            - bool(words & nouns.KEY_WORDS) * 2
        )
        evidence -= 0.4 * bool(words & nouns.NAME_QUALIFIERS - {"full", "common", "display", "s"})
    else:
        repeats = filled - len(column.distinct)
        if fill < 0.8 or (distinct < 0.85 and (repeats > 1 or filled < 5 or position)):
            return 0
        if words & nouns.ATTRIBUTE_WORDS or (position > 1 and not says_name):
            return 0
        if words & nouns.OTHER_PARTIES and (position or any(map(subject_words, own_keys))):
            return 0
        is_dated = share(is_date, table.columns[0].sample) > 0.9
        kinds = {*table_words(table), *(word for key in own_keys for word in subject_words(key))}
        if (is_dated and repeats) or (own_keys and kinds & nouns.EVENTS):
            return 0
        evidence = 1.0 + says_name - 0.5 * bool(words & (nouns.PROSE_WORDS | nouns.KEY_WORDS))
        evidence -= 0.9 * bool(words & {"make", "brand"})
    english = share(str.isascii, column.sample) / 2 + 0.6 * bool(words & {"en", "english"})
    return evidence + 2 * distinct * fill + english + 1 / (1 + position)


def _is_alias(column: Column, naming: Naming, keys: list[Column], table: Table) -> bool:
    words = set(column.words)
    if words & nouns.ALIAS_WORDS or "known as" in " ".join(column.words):
        return share(lambda text: len(text) < 200, column.sample) > 0.9
    subject = set(subject_words(column))
    if subject & (nouns.OTHER_PARTIES | nouns.SELF_ROLES) - set(naming.row_type.split()):
        return False
    if column in keys:
        # A few shelves, rooms or `team_id`s are all different by chance.
        is_foreign = "id" in words and not subject <= {
            *naming.row_type.split(),
            *table_words(table),
        }
        is_own = bool(words & nouns.KEY_WORDS) and not is_foreign
        return is_own or column is table.columns[0] or len(column) > 30
    if distinctness(column) < 0.9 or share(is_wordy, column.sample) < 0.7:
        return False
    if "name" in words and subject <= set(naming.row_type.split()):
        return not any(part.fullmatch(" ".join(column.words)) for part in _PERSON_PARTS)
    if words & _OTHER_NAME_WORDS and not naming.by_key:
        return _resembles_names(column, naming)
    return False


def _resembles_names(column: Column, naming: Naming) -> bool:
    """Whether many cells share a stem with their row's name, as Albanie does with Albania."""
    step = len(column) // 400 + 1
    names = [" ".join(p) for p in zip(*(c.cells[::step] for c in naming.names), strict=True)]
    pairs = [(a, b) for a, b in zip(names, column.cells[::step], strict=True) if a and b]
    return sum(fold(name)[:4] in fold(cell) for name, cell in pairs) > 0.4 * len(pairs)


def _row_type(table: Table, naming: Naming) -> str:
    if table.options.row_type:
        return table.options.row_type.strip().lower()
    if naming.names:
        column = naming.names[0]
        subject = [word for word in subject_words(column) if word not in nouns.PROSE_WORDS]
        is_person = len(naming.names) > 1 and _PERSON_PARTS[0].fullmatch(" ".join(column.words))
        # Beside a qualifier, as in `CLDR display name`, the other words say whose spelling it is.
        qualified = not {"display", "official"}.isdisjoint(column.words)
        telling = 0 < len(subject) <= 2 and all(w.isalpha() and len(w) > 2 for w in subject)
        words = table_words(table)
        # `emp_name` in employees.csv, or `model` in cars.csv.
        if (
            telling
            and words
            and (subject[-1] in nouns.VAGUE or nouns.abbreviates(subject[-1], words[-1]))
        ):
            telling = subject[-1] == words[-1]
        if telling and not (is_person or qualified):
            return " ".join([*(w for w in column.words if w in subject[:-1]), subject[-1]])
    words = table_words(table)
    if len(words) > 1 and words[-1] in nouns.KEY_WORDS | nouns.NAME_WORDS and not naming.by_key:
        words = [*words[:-2], nouns.singular(words[-2])]  # each row of "airport codes" is one
    if words:
        return " ".join(words)
    if len(naming.names) > 1:
        return "person"
    return "item" if naming.names else "row"
