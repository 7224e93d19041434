"""Ways of saying a condition on an invented table's column, each with its program."""

import calendar
import datetime
from random import Random
from typing import Any, NamedTuple

from kbqa.parser.training.records.tables import Column, Table, choices

_SIGNS = {
    ">": ("over {}", "above {}", "more than {}", "greater than {}", "> {}", "higher than {}"),
    "<": ("under {}", "below {}", "less than {}", "lower than {}", "< {}"),
    ">=": ("at least {}", "{} or more", "{} and up", "{} or higher", ">= {}"),
    "<=": ("at most {}", "{} or less", "no more than {}", "up to {}", "<= {}"),
    "=": ("{}", "exactly {}", "= {}"),
}
_PERIOD_SIGNS = {"in": "=", "during": "=", "for": "=", "after": ">", "before": "<", "since": ">="}
_ORDINALS = ("first", "second", "third", "fourth")


class Said(NamedTuple):
    """`form` is adj, noun, place or clause. `name` is the part that stands for the column."""

    form: str
    words: str
    program: str
    name: str = ""


def value_phrases(column: Column, number: int, called: str, rng: Random) -> list[Said]:
    """Of a category's or a flag's value."""
    about: dict[str, Any] = column.about["values"][number]
    cell = column.codes[number]
    token = ("yes", "no")[number] if column.kind == "flag" else f"{{{cell}}}"
    program = f"{column.token} = {token}"
    forms = (form for form in ("adj", "noun", "place", "clause") if about.get(form))
    said = [Said(form, words := rng.choice(choices(about[form])), program, words) for form in forms]
    if column.kind == "category" and rng.random() < 0.2:
        program = f'{column.token} = "{cell}"'
        place = rng.choice(
            (f"with {called} {cell}", f"in {called} {cell}", f"whose {called} is {cell}")
        )
        said = [
            Said("place", place, program, called),
            Said("clause", f"have {called} {cell}", program, called),
        ]
    elif column.kind == "category" and rng.random() < 0.06 and about.get("adj"):
        words, program = choices(about["adj"])[0], program.replace(" = ", " != ")
        said = [
            Said("adj", f"non-{words}", program, words),
            Said("clause", f"are not {words}", program, words),
        ]
    return said


def measure_phrases(column: Column, called: str, rng: Random) -> list[Said]:
    about, (low, high) = column.about, sorted(amount(column, rng) for _ in range(2))
    value = rng.choice((low, high))
    own = {"over": f'> "{value:g}"', "under": f'< "{value:g}"', "some": "> zero", "none": "= zero"}
    keys = [key for key in own if about.get(key)]
    if keys and rng.random() < 0.5:
        key = rng.choice(keys)
        words = rng.choice(choices(about[key]))
        name = max(words.replace("{v}", "|").split("|"), key=len).strip()
        return [
            Said("clause", words.replace("{v}", f"{value:g}"), f"{column.token} {own[key]}", name)
        ]
    if rng.random() < 0.12:
        words, program = f"between {low:g} and {high:g}", f'between "{low:g}" "{high:g}"'
    else:
        sign = rng.choices(list(_SIGNS), (5, 4, 2, 1, 1))[0]
        words, program = rng.choice(_SIGNS[sign]).format(f"{value:g}"), f'{sign} "{value:g}"'
    phrase = rng.choice((f"a {called} of {words}", f"{called} {words}", f"{words} {called}"))
    program = f"{column.token} {program}"
    return [
        Said("place", f"with {phrase}", program, called),
        Said("clause", f"have {phrase}", program, called),
    ]


def amount(column: Column, rng: Random) -> float:
    """A round number within the column's range, and below where %g takes an exponent."""
    return min(float(f"{float(rng.choice(column.cells)):.{rng.choice((1, 2))}g}"), 900_000)


def time_phrases(column: Column, table: Table, rng: Random) -> list[Said]:
    words, program = _period(column, table, rng)
    verb = rng.choice(choices(column.about.get("verb") or "were"))
    return [Said("place", words, program), Said("clause", f"{verb} {words}", program)]


def _period(column: Column, table: Table, rng: Random) -> tuple[str, str]:
    first, last = sorted(rng.sample(column.cells, 2))
    season = next((other for other in table.columns if other.kind == "season"), None)
    if column.kind == "year" and season and rng.random() < 0.6:
        cell = rng.choice(season.codes)
        return f"in {cell} {first}", f'{season.token} = "{cell}" and {column.token} = "{first}"'
    periods = [(first[:4], last[:4])] * 4
    if column.kind == "date":
        periods += zip(_spellings(first), _spellings(last), strict=True)
    one, other = rng.choice(periods)
    is_weekday = one.endswith("days")
    if rng.random() < 0.15 and one != other and not is_weekday:
        if one[-5:] == other[-5:] and one[:-5].isalpha():
            one = one[:-5]  # "from March to May 2021"
        words = rng.choice((f"between {one} and {other}", f"from {one} to {other}"))
        return words, f'{column.token} between "{one}" "{other}"'
    word = rng.choices(list(_PERIOD_SIGNS), (12, 1, 1, 2, 2, 2))[0]
    word = "in" if is_weekday else word
    is_day = sum(part.strip(",").isdigit() for part in one.replace("-", " ").split()) > 1
    said = "on" if word == "in" and (is_day or is_weekday) else word
    return (
        f"{said} {'the ' * ('quarter' in one)}{one}",
        f'{column.token} {_PERIOD_SIGNS[word]} "{one}"',
    )


def _spellings(cell: str) -> list[str]:
    day = datetime.date.fromisoformat(cell)
    month, quarter = calendar.month_name[day.month], (day.month - 1) // 3
    return [
        *(f"{month} {day.year}", f"{month} {day.year}", f"{month[:3]} {day.year}", month, cell),
        *(f"{month} {day.day}, {day.year}", f"{day.day} {month} {day.year}"),
        *(f"Q{quarter + 1} {day.year}", f"{_ORDINALS[quarter]} quarter of {day.year}"),
        f"{calendar.day_name[day.weekday()]}s",
    ]
