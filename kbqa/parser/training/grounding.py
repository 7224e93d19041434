"""Finding, in its question, each value that a gold program gives as text."""

from rapidfuzz import fuzz

from kbqa.catalog.schema import Catalog, Relation
from kbqa.english.dates import parse_date
from kbqa.english.numbers import parse_amount
from kbqa.english.quantities import counting_word
from kbqa.english.words import name_key
from kbqa.linking.linked import Linked
from kbqa.parser.binding import FLAG_WORDS
from kbqa.parser.program import Category, Given, Program, ProgramError, Token, Words
from kbqa.query.tree import Step

_LEAST_LIKENESS = 70


class Meant(Given):
    """A cell that the question means and does not spell."""


def grounded(program: Program, linked: Linked, catalog: Catalog) -> Program:
    """Raises ProgramError where the question does not say a value."""
    tokens: list[Token] = []
    relation = None
    for token in program:
        if isinstance(token, Step):
            relation = catalog.relation(token)
        elif token in ("take", "nth", "count", "missing"):
            relation = None
        if isinstance(token, Given):
            options = _options(token, relation, linked)
            if not options:
                raise ProgramError(f"the question does not say {token.text!r}")
            token = next((option for option in options if option not in tokens), options[0])
        tokens.append(token)
    return tuple(tokens)


def _options(given: Given, relation: Relation | None, linked: Linked) -> list[Token]:
    key, words = name_key(given.text), [place.text for place in linked.question.places]
    size = len(key.split())
    spans = [Words(start, start + size) for start in range(len(words) - size + 1)] * bool(size)
    exact: list[Token] = [s for s in spans if " ".join(words[s.start : s.end]) == key]
    if relation and relation.kind == "flag" and key in (*FLAG_WORDS, "0", "1"):
        return ["yes" if FLAG_WORDS.get(key, key == "1") else "no"]
    samples = relation.samples if relation and relation.is_category else ()
    category: list[Token] = []
    category += [Category(relation.step, s) for s in samples if relation and name_key(s) == key][:1]
    if isinstance(given, Meant):
        is_said = exact and len(key) > 2
        return exact if is_said else category or _alike(key, words, 50)
    amount, period = parse_amount(given.text), parse_date(given.text, None)
    equal: list[Token] = [
        Words(*span)
        for span, quantity in linked.quantities
        if (amount and quantity.number == amount.number) or (period and quantity.dates == period)
    ]
    if amount and not equal:
        equal = [Words(i, i + 1) for i, w in enumerate(words) if counting_word(w) == amount.number]
    if amount and not (equal or exact) and amount.number in (0, 1):
        return ["one" if amount.number else "zero"]
    if (
        len(key) <= 2
        and category
        and not amount
        and not any(
            linked.question.is_content[span.start] for span in exact if isinstance(span, Words)
        )
    ):
        return category
    named: list[Token] = [Words(*m.span) for m in linked.mentions if m.name == key]
    found = (equal or exact if amount else exact or equal) or named[:1]
    return found or _alike(key, words, 90) or category or _alike(key, words, _LEAST_LIKENESS)


def _alike(key: str, words: list[str], least: float) -> list[Token]:
    spans = [(start, end) for end in range(len(words) + 1) for start in range(max(0, end - 8), end)]
    likeness, span = max((fuzz.ratio(key, " ".join(words[slice(*s)])), s) for s in spans)
    return [Words(*span)] if likeness >= least and not key.isdigit() else []
