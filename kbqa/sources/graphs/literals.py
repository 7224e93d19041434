"""An RDF literal as text that still says what its datatype said."""

import re

from pyoxigraph import Literal

from kbqa.sources.graphs.vocabulary import XSD, last_part

_NUMERIC = re.compile(r"decimal|double|float|.*(?:[iI]nteger|[iI]nt|[lL]ong|[sS]hort|[bB]yte)")
_CANONICAL_DOUBLE = re.compile(r"-?\d\.\d+E-?\d+")
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_DURATION = re.compile(r"P(?:(\d{1,6})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,6})M)?(?:(\d{1,6})S)?)?")
_ZONE = re.compile(r"(?:Z|[-+]\d\d:\d\d)$")
_UNIT_VOCABULARIES = ("dbpedia.org/datatype/", "qudt.org/vocab/unit")
_SYMBOLS = {
    **{"metre": "m", "kilometre": "km", "centimetre": "cm", "millimetre": "mm", "foot": "ft"},
    **{"kilom": "km", "centim": "cm", "millim": "mm", "inch": "in", "squarekilometre": "km²"},
    **{"kilogram": "kg", "kilogm": "kg", "gm": "g", "tonne": "t", "pound": "lb", "percent": "%"},
    **{"usdollar": "USD", "euro": "EUR", "poundsterling": "GBP", "squaremetre": "m²"},
}


def literal_text(literal: Literal, from_json: bool) -> str:
    text, datatype = literal.value, literal.datatype.value
    kind = datatype.removeprefix(XSD)
    if kind == "string" or literal.language:
        return text
    if kind == datatype:
        is_unit = any(vocabulary in datatype for vocabulary in _UNIT_VOCABULARIES)
        if is_unit and _NUMBER.fullmatch(text):
            unit = re.sub(r"[\W_]", "", last_part(datatype)).lower()
            return f"{text} {_SYMBOLS.get(unit, unit)}"
        return text
    if kind == "boolean":
        return {"1": "true", "0": "false"}.get(text.strip(), text)
    if kind == "double" and from_json and _CANONICAL_DOUBLE.fullmatch(text):
        return repr(float(text))  # JSON-LD turns the JSON number 12.5 into "1.25E1"
    if _NUMERIC.fullmatch(kind):
        # Untyped, 00042 would be taken for a code, and "5." for no number.
        return (re.sub(r"^0+(?=\d)", "", text) if len(text) > 4 else text).removesuffix(".")
    if kind in ("gYear", "gYearMonth"):
        return _ZONE.sub("", text)
    if kind in ("duration", "dayTimeDuration") and (span := _DURATION.fullmatch(text)) and span[1]:
        days, hours, minutes, seconds = map(int, span.groups("0"))
        return f"{24 * days + hours}h {minutes}m" + (f" {seconds}s" if seconds else "")
    return text
