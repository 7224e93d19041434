"""Reading a million numbers or dates at once, with the results of reading them one by one."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from kbqa.english.numbers import DIGITS, decimal_comma_votes, parse_amount, plain_digits

Floats = NDArray[np.float64]

_AT_ONCE = 500
_NUMBER = r"-?+[0-9]{1,30}+(?:\.[0-9]{1,30}+)?+"
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?Z?)?"
_LEADING_ZERO = re.compile(r"0(?<![0-9.,]0)")
_TO_SHAPE = bytes.maketrans(b"023456789\0", b"1111111110")


def plain_numbers(texts: Sequence[str]) -> Floats:
    """The number of each text that is spelled like `-12.5`, and NaN for the others."""
    return _read_those_like(_NUMBER, texts, lambda fitting: list(map(float, fitting)))


def iso_dates(texts: Sequence[str]) -> Floats:
    """The POSIX seconds of texts such as `2021-05-03 14:30`. NaN says to read one alone."""

    def seconds(fitting: Sequence[str]) -> Floats:
        moments = np.array([text.removesuffix("Z") for text in fitting], "datetime64[us]")
        whole, fraction = np.divmod(moments.astype(np.int64), 10**6)
        return whole + fraction / 1e6

    return _read_those_like(_ISO_DATE, texts, seconds)


def _read_those_like(
    pattern: str, texts: Sequence[str], read: Callable[[Sequence[str]], Floats | list[float]]
) -> Floats:
    one, lines = re.compile(pattern, re.ASCII), re.compile(rf"(?:{pattern}\n)*+", re.ASCII)
    numbers = np.full(len(texts), math.nan)
    for start in range(0, len(texts), _AT_ONCE):
        part, own = texts[start : start + _AT_ONCE], numbers[start : start + _AT_ONCE]
        whole = "\n".join(part) + "\n"
        with suppress(ValueError):  # such as a 31st of February
            if lines.fullmatch(whole) and whole.count("\n") == len(part):
                own[:] = read(part)
            elif places := [at for at, text in enumerate(part) if one.fullmatch(text)]:
                own[places] = read([part[at] for at in places])
    return numbers


def _shapes(texts: Sequence[str]) -> Sequence[str]:
    """`$1,111.11` for `$2,345.60`. A leading zero stays, since `0,123` is no thousand."""
    whole = "\n".join(texts)
    if "\0" in whole or whole.count("\n") != len(texts) - 1:
        return texts
    marked = _LEADING_ZERO.sub("\0", whole).encode(errors="replace")
    return marked.translate(_TO_SHAPE).decode().split("\n")


def comma_votes(texts: Sequence[str]) -> int:
    """As `decimal_comma_votes`."""
    return sum(decimal_comma_votes([shape]) * n for shape, n in Counter(_shapes(texts)).items())


def parse_amounts(texts: Sequence[str], decimal_comma: bool) -> tuple[Floats, list[str]]:
    """Each text's number and unit, or NaN and "". Texts of one shape are parsed as one."""
    numbers, units = np.full(len(texts), math.nan), np.full(len(texts), "", object)
    alike: dict[str, list[int]] = {}
    for at, shape in enumerate(_shapes(texts)):
        alike.setdefault(shape, []).append(at)
    for shape, places in alike.items():
        if len(places) > 1 and (layout := _layout(shape, decimal_comma)):
            span, sign, units[places] = layout
            digits = plain_digits("\n".join([texts[at][span] for at in places]), decimal_comma)
            numbers[places] = sign * np.array(list(map(float, digits.split("\n"))))
            continue
        for at in places:
            if amount := parse_amount(texts[at], decimal_comma):
                numbers[at], units[at] = amount
    return numbers, units.tolist()


def _layout(shape: str, decimal_comma: bool) -> tuple[slice, float, str] | None:
    """Where the digits stand, the sign and the unit, if the amount is no more than those."""
    amount, runs = parse_amount(shape, decimal_comma), list(DIGITS.finditer(shape))
    if amount is None or not amount.number or len(runs) != 1:
        return None
    with suppress(ValueError):
        if abs(amount.number) == float(plain_digits(runs[0][0], decimal_comma)):
            return slice(*runs[0].span()), math.copysign(1, amount.number), amount.unit
    return None
