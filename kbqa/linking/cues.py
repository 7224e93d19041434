"""What a question's general English asks to be done: count, compare, verify and so on."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from kbqa.english.lexicon import AUXILIARIES, NEGATIONS, word_set
from kbqa.english.quantities import Quantity, find_quantities
from kbqa.linking.degrees import is_comparative, is_superlative
from kbqa.linking.patterns import Span
from kbqa.linking.question import Question

_OPERATIONS = {
    "count": r"how many|(?:^|(?<=the )|(?<=total ))(?:number|count) of|^(?:please )?count",
    "average": r"average|mean(?! ?$)|avg",
    "sum": r"total(?:led|ed|s)?|sum|combined|altogether|overall|add(?:ed|s)? up|in all(?! .)",
    "amount": r"how much",
}
_OPERATION = re.compile(
    r"\b(?:" + "|".join(f"(?P<{k}>{v})" for k, v in _OPERATIONS.items()) + r")\b"
)
_REQUEST = re.compile(
    r"(?:(?:please|hey|hi|so|ok) )*(?:(?:can|could|would|will|do) "
    r"(?:you (?:please )?\w+|i (?:see|know|ask))(?: me)?"
    r"(?P<whether> if| whether)?|(?:tell me|check)(?P<if> if| whether))?"
)
_WANTED = re.compile(
    r"(?:(?P<thing>who|whom|whose|where)|(?P<measure>when|(?:in )?wh(?:at|ich) (?:year|date|time)"
    r"|how (?:much|old|long|tall|high|big|heavy|far|wide|deep|fast)))\b"
)
_BEFORE = {
    ">": r"over|above|after|exceed(?:s|ing)?|beyond|past|upwards of|in excess of",
    ">=": r"at least|since|no (?:less|fewer|earlier) than|(?:on|in) or after|a minimum of",
    "<": r"under|below|before|prior to|pre",
    "<=": r"at most|up to|no (?:more|later) than|(?:on|in) or before|within|a maximum of",
}
_AFTER = {
    ">=": r"(?:or|and) (?:more|over|above|later|after|higher|greater|up)|onwards?",
    "<=": r"(?:or|and) (?:less|fewer|under|below|earlier|before|lower)",
}
_SIGN = re.compile(r"([<>]=?|[\u2264\u2265])\s*$")
_SIGNS = {"\u2264": "<=", "\u2265": ">="}
_UNEQUAL = re.compile(r"!=|<>|\u2260")
_ORDINAL = re.compile(r"second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|\d+(?:nd|rd|th)")
_PERIODS = word_set("year month week quarter")
_UNSUPPORTED = word_set("than only median percentage ratio difference versus vs yesterday tomorrow")
_CURRENCY_CODES = word_set("usd eur gbp")


class Comparison(NamedTuple):
    span: Span  # of the number, or of both ends of a range
    cue: tuple[int, ...]  # the other words that it explains
    quantity: Quantity
    sign: str = "="  # or <, <=, >, >=, "between", or "than" and "or", which follow `degree`
    degree: tuple[str, str] = ("", "")  # a comparative, and the word after it
    upper: Quantity | None = None


@dataclass
class Cues:
    operations: dict[str, Span]
    verifies: bool  # it asks for yes or no
    wanted: str  # "thing" for who and where, "measure" for when and how tall, else ""
    superlatives: list[int]
    comparisons: list[Comparison]
    unsupported: list[int]  # negations and the like, which no reading explains
    has_unequal_sign: bool


def read_cues(question: Question, date_order: str | None) -> Cues:
    words = question.words
    text = " ".join(words)
    operations: dict[str, Span] = {}
    for match in _OPERATION.finditer(text):
        start = text.count(" ", 0, match.start())
        operations.setdefault(str(match.lastgroup), (start, start + match[0].count(" ") + 1))
    comparisons = _comparisons(question, date_order)
    taken = {position for comparison in comparisons for position in comparison.cue}
    free = [position for position in range(len(words)) if position not in taken]
    verifies = _verifies(text)
    unsupported = [i for i in free if _is_unsupported(words, i, verifies)]
    return Cues(
        operations,
        verifies,
        str(wanted.lastgroup) if (wanted := _WANTED.match(text)) else "",
        [i for i in free if is_superlative(words, i) and i not in unsupported],
        comparisons,
        unsupported,
        bool(_UNEQUAL.search(question.text)),
    )


def _verifies(text: str) -> bool:
    request = _REQUEST.match(text)
    assert request is not None  # it matches the empty text too
    if request["whether"] or request["if"]:
        return True
    rest = text[request.end() :].split()
    asks_more = word_set("who what which where when how") & set(rest[-2:])
    return (
        bool(rest)
        and rest[0] in AUXILIARIES
        and not asks_more
        and not re.search(r"\b(?:you|i)\b", request[0])
    )


def _is_unsupported(words: list[str], position: int, verifies: bool) -> bool:
    word, before = words[position], words[position - 1] if position else ""
    if word == "no":  # "badge no" is a number
        return before in ("with", "has", "have", "had", "are", "is", "and", "but", "got")
    if word == "t":
        return before.endswith("n")
    if word == "or":
        return words[position + 1 :] != ["not"]
    if word == "not" and before == "or":
        return False
    has_next = position + 1 < len(words)
    if word in ("last", "this", "next"):  # a KB does not know today's date
        return has_next and words[position + 1] in _PERIODS
    if _ORDINAL.fullmatch(word):
        return has_next and is_superlative(words, position + 1)
    if word in ("all", "every", "everyone", "everybody"):
        return verifies and before != "at"
    return word in NEGATIONS or word in _UNSUPPORTED


def _comparisons(question: Question, date_order: str | None) -> list[Comparison]:
    words = question.words
    found: list[Comparison] = []
    for quantity in find_quantities(question.text, date_order):
        span = question.span_at(quantity.start, quantity.end)
        if span is None:
            continue
        last = found[-1] if found else None
        if last and span[0] - last.span[1] <= 2 and last.span[0]:
            pair = words[last.span[0] - 1], words[span[0] - 1]
            if pair in (("between", "and"), ("from", "to"), ("from", "until")):
                found[-1] = Comparison(
                    (last.span[0], span[1]),
                    (last.span[0] - 1,),
                    last.quantity,
                    "between",
                    upper=quantity,
                )
                continue
        comparison = _compared(question, span, quantity)
        if comparison.sign != "=" or words[slice(*span)] != ["one"]:
            found.append(comparison)
        if quantity.dates and span[1] - span[0] == 2:  # "Q2 2025" may be two columns' values
            year = question.places[span[1] - 1]
            found += [Comparison((span[1] - 1, span[1]), (), q) for q in find_quantities(year.text)]
    return found


def _compared(question: Question, span: Span, quantity: Quantity) -> Comparison:
    words, (start, end) = question.words, span
    start -= start > 0 and words[start - 1] in _CURRENCY_CODES
    if sign := _SIGN.search(question.text[: quantity.start]):
        return Comparison(span, (), quantity, _SIGNS.get(sign[1], sign[1]))
    before = re.sub(r"(?: the)?(?: year| age(?: of)?)?$", "", " ".join(words[:start]))
    for name, pattern in _BEFORE.items():
        if match := re.search(rf"\b(?:{pattern})$", before):
            return Comparison(
                span, tuple(range(before.count(" ", 0, match.start()), start)), quantity, name
            )
    if before.endswith(" than"):
        than = before.count(" ")
        for position in range(than - 1, max(-1, than - 5), -1):
            if is_comparative(words[position]):
                degree = words[position], words[position + 1]
                return Comparison(span, (position, than), quantity, "than", degree)
    if question.text[quantity.end :].startswith("+"):
        return Comparison(span, (), quantity, ">=")
    for at in (end, end + 1):  # a unit may come between
        after = words[at : at + 2]
        for name, pattern in _AFTER.items():
            if match := re.match(rf"(?:{pattern})\b", " ".join(after)):
                return Comparison(
                    span, tuple(range(at, at + match[0].count(" ") + 1)), quantity, name
                )
        if len(after) == 2 and after[0] == "or" and is_comparative(after[1]):
            return Comparison(span, (at, at + 1), quantity, "or", (after[1], ""))
    return Comparison(span, (), quantity)
