"""The units that headers and questions name."""

from kbqa.english.lexicon import singulars
from kbqa.english.numbers import conversion_factor
from kbqa.english.words import identifier_words

_SPELLED = {
    **{"kilogram": "kg", "kilo": "kg", "tonne": "t", "ton": "t", "pound": "lb", "ounce": "oz"},
    **{"milligram": "mg", "metre": "m", "meter": "m", "kilometre": "km", "kilometer": "km"},
    **{"centimetre": "cm", "centimeter": "cm", "millimetre": "mm", "millimeter": "mm"},
    **{"inch": "in", "foot": "ft", "feet": "ft", "mi": "mile", "millilitre": "ml"},
}
_DIMENSIONS = ("g", "km", "l", "kb", "s")  # one unit of each


def unit_called(word: str) -> str:
    """The unit as `conversion_factor` knows it, or "" if the word names none."""
    for form in (word, *singulars(word)):
        unit = _SPELLED.get(form, form)
        if unit and any(conversion_factor(unit, other) for other in _DIMENSIONS):
            return unit
    return ""


def unit_in_header(header: str) -> str:
    """ "g" for `mass_g` and for `Mass (grams)`."""
    words = identifier_words(header).split()
    if not words or "per" in words or (len(words) == 1 and not singulars(words[0])):
        return ""
    return unit_called(words[-1])
