"""Turning the words that a program points at into values of the column they are compared with."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from kbqa.catalog.schema import Catalog, Relation
from kbqa.english.calendar import month_number, quarter_number, weekdays
from kbqa.english.lexicon import stem
from kbqa.english.numbers import conversion_factor, parse_amount
from kbqa.english.quantities import Quantity, counting_word, find_quantities
from kbqa.english.units import unit_called
from kbqa.english.words import identifier_words, name_key
from kbqa.linking.linked import Holding, Linked, bearers
from kbqa.linking.mentions import Mention
from kbqa.parser.program import CONSTANTS, Category, Given, ProgramError, Token, Words
from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import (
    Comparator,
    Compare,
    Condition,
    Number,
    Path,
    Period,
    Text,
    Things,
    Value,
)
from kbqa.query.wording import label_words, number_text
from kbqa.store.index import Index

_FITS = {"exact": 0, "inflected": 1, "near": 2, "partial": 3}
_MOST_PARTIAL_VALUES = 8
_DIGITS = re.compile(r"\d[\d,]*(?:\.\d+)?")
_SIGN = re.compile(r"""(?<![-=<>!])(!=|<>|[<>]=?|[≠≥≤])[\s$€£¥"'-]*$""")
_SIGNS = {"<>": "!=", "≠": "!=", "≥": ">=", "≤": "<="}
_BETTER_KNOWN = 1.15
_YEAR_SECONDS = 365.2425 * 86400
FLAG_WORDS = {
    "y": 1.0,
    "yes": 1.0,
    "true": 1.0,
    "t": 1.0,
    "n": 0.0,
    "no": 0.0,
    "false": 0.0,
    "f": 0.0,
}


@dataclass
class Findings:
    """What binding one program's values came upon."""

    mentions: list[Mention] = field(default_factory=list)
    unknown: list[Words] = field(default_factory=list)  # names and values that the KB lacks
    ambiguous: Words | None = None
    choices: int = 1  # how many things the ambiguous name fits
    assumptions: list[str] = field(default_factory=list)
    problem: str | None = None  # why a date cannot be compared


class Binder:
    """`choice` picks among the things that an ambiguous name fits."""

    def __init__(
        self,
        linked: Linked,
        catalog: Catalog,
        index: Index,
        holding: Callable[[int], Holding],
        choice: int = 0,
    ) -> None:
        self._linked, self._catalog, self._index, self._holding = linked, catalog, index, holding
        self._question, self._choice = linked.question, choice
        self.findings = Findings()

    def span(self, token: Token) -> tree.Span | None:
        return (
            self._question.characters((token.start, token.end))
            if isinstance(token, Words)
            else None
        )

    def typed(self, token: Token) -> str:
        if isinstance(token, Words):
            return self._question.typed((token.start, token.end))
        if isinstance(token, Given | Category):
            return token.text
        if token in CONSTANTS:
            return number_text(CONSTANTS[token])
        raise ProgramError("a value is expected")

    def typed_sign(self, token: Token | None) -> Comparator | None:
        """The sign that stands before a value, as in "age >= 40"."""
        span = self.span(token) if token else None
        found = _SIGN.search(self._question.text[: span[0]]) if span else None
        return cast(Comparator, _SIGNS.get(found[1], found[1])) if found else None

    def counted(self, root: str) -> Path:
        """What counting a table's rows counts. The lines of one order are a single order."""
        noun = name_key(self._catalog.type(root).noun)
        if any(word != noun and stem(word) == stem(noun) for word in self._question.words):
            for key in self._catalog.owned[root]:
                is_own = identifier_words(key.label).split()[:-1] == [noun]
                if is_own and key.role == "key" and not (key.unique or key.target or key.blanks):
                    self._assume(f"Rows with the same {label_words(key.label)} were counted once.")
                    return Path((key.step,))
        return tree.SELF

    def whole_number(self, token: Token) -> int:
        number = self.number(token, None).value
        if number % 1 or not 1 <= number < 2**31:
            raise ProgramError("a count is expected")
        return int(number)

    def comparison(self, root: str, left: Value, sign: Comparator, token: Token) -> Condition:
        if isinstance(left, tree.DatePart) and left.part not in ("year", "hour"):
            left = left.of
        kind = kind_of(left, self._catalog)
        relation = self._relation(left)
        if isinstance(token, Category) and relation:
            self._assume(
                f"The question was taken to mean {token.text} under {label_words(relation.label)}."
            )
        if kind == "date":
            return self._dated(left, sign, token)
        if kind in ("number", "flag"):
            return Compare(left, sign, self._amount(token, relation, left))
        if sign not in ("=", "!="):
            quantity = self._quantity(token)
            if quantity is None or quantity.number is None:
                return Compare(left, sign, Text((self.typed(token),), span=self.span(token)))
            if kind == "link":
                raise ProgramError("a name has no size")
            return Compare(left, sign, self.number(token, None))
        if isinstance(token, Words) and isinstance(left, Path):
            return self._named(root, left, sign, token)
        if token in ("yes", "no") and relation:
            flags = [s for s in relation.samples if FLAG_WORDS.get(s.lower()) == CONSTANTS[token]]
            return Compare(left, sign, Text(tuple(flags or [str(token)])))
        return Compare(left, sign, Text((self.typed(token),), span=self.span(token)))

    def range(self, root: str, left: Value, low: Token, high: Token) -> Condition:
        """In "from March to April 2023" the year is that of both, as is the scale in "5 to 10k"."""
        ends = self._quantity(low), self._quantity(high)
        if ends[0] is None and ends[1] and ends[1].dates and kind_of(left, self._catalog) == "date":
            low = Given(f"{self.typed(low)} {1970 + int(ends[1].dates[0] / _YEAR_SECONDS + 0.01)}")
        elif ends[0] and ends[1] and (ends[0].number or 0) > (ends[1].number or np.inf):
            low, high = high, low
        elif ends[0] and ends[1] and ends[0].number and ends[1].number:
            digits = _DIGITS.search(self._question.text[ends[1].start : ends[1].end])
            written = float(digits[0].replace(",", "")) if digits else np.inf
            if 0 < ends[0].number < written <= ends[1].number / 999:
                low = Given(number_text(ends[0].number * round(ends[1].number / written)))
        return tree.And(
            (self.comparison(root, left, ">=", low), self.comparison(root, left, "<=", high))
        )

    def number(self, token: Token, relation: Relation | None) -> Number:
        quantity, span = self._quantity(token), self.span(token)
        if quantity is None or quantity.number is None:
            words = name_key(self.typed(token)).split()
            found = next(
                (n for word in words if (n := counting_word(word) or month_number(word))), None
            )
            if found is None:
                raise ProgramError("a number is expected")
            return Number(found, span=span)
        if relation and relation.unit and isinstance(token, Words):
            amount = parse_amount(self._question.text[quantity.start : quantity.end])
            after = name_key(self._question.text[quantity.end :]).split()[:1]
            unit = unit_called(
                amount.unit if amount and amount.unit else "".join(after) * (after != ["in"])
            )
            factor = conversion_factor(unit, relation.unit)
            if factor not in (None, 1.0):
                converted = round(quantity.number * cast(float, factor), 9)
                self._assume(
                    f"{number_text(quantity.number)} {unit} was taken as "
                    f"{number_text(converted)} {relation.unit}."
                )
                return Number(converted, span=span)
        return Number(quantity.number, span=span)

    def _relation(self, value: Value) -> Relation | None:
        if isinstance(value, tree.Aggregate) and value.function != "count":
            value = value.of
        return self._catalog.last(value) if isinstance(value, Path) else None

    def _assume(self, sentence: str) -> None:
        self.findings.assumptions.append(sentence)

    def _quantity(self, token: Token) -> Quantity | None:
        overlapping = None
        if isinstance(token, Words):
            for (start, end), quantity in self._linked.quantities:
                if token.start <= start and end <= token.end:
                    return quantity
                if start < token.end and token.start < end:
                    overlapping = quantity
            if overlapping and overlapping.number is not None:
                return overlapping
        # "2023" out of "Q2 2023" may be a column's value of its own.
        alone = find_quantities(self.typed(token), self._index.manifest["date_order"])
        if alone and isinstance(token, Words):
            offset = self._question.places[token.start].start
            return alone[0]._replace(start=alone[0].start + offset, end=alone[0].end + offset)
        return alone[0] if alone else None

    def _amount(self, token: Token, relation: Relation | None, left: Value) -> Number | Period:
        flag = FLAG_WORDS.get(self.typed(token).lower())
        if relation and relation.kind == "flag" and flag is not None:
            return Number(flag, span=self.span(token))
        quantity = self._quantity(token)
        if quantity and quantity.number is None and quantity.dates:
            start, end = (1970 + round(moment / _YEAR_SECONDS) for moment in quantity.dates)
            is_years = isinstance(left, tree.DatePart) or (relation and relation.role == "time")
            if end - start < 2 or not is_years:
                raise ProgramError("a date is no number")
            return Period(start, end, self.typed(token), span=self.span(token))
        return self.number(token, relation)

    def _dated(self, left: Value, sign: Comparator, token: Token) -> Condition:
        typed, span = self.typed(token), self.span(token)
        quantity, words = self._quantity(token), name_key(typed)
        if isinstance(token, Words):  # a part of a date that the question gives whole
            for (start, end), whole in self._linked.quantities:
                if start < token.end and token.start < end and (whole.dates or whole.problem):
                    quantity, typed = whole, self._question.text[whole.start : whole.end]
                    span = whole.start, whole.end
                    break
            words = " ".join(self._question.words[token.start : token.end + 1])
        if quantity and quantity.problem:
            self.findings.problem = quantity.problem
            return Compare(left, sign, Period(0, 0, typed, span=span))
        if (quarter := quarter_number(words)) and quantity and quantity.number and quantity.dates:
            quantity = find_quantities(f"Q{quarter} {quantity.number:.0f}")[0]
        if quantity and quantity.dates:
            return Compare(left, sign, Period(*quantity.dates, typed, span=span))
        if isinstance(left, Path):
            first = "".join(words.split()[:1])
            if quarter:
                return Compare(
                    tree.DatePart("quarter of year", left), sign, Number(quarter, span=span)
                )
            if (month := month_number(first)) and quantity is None:
                return Compare(tree.DatePart("month of year", left), sign, Number(month, span=span))
            if (days := weekdays(first)) and sign in ("=", "!="):
                return Compare(tree.DatePart("weekday", left), sign, Text(days, span=span))
        raise ProgramError("a date is expected")

    def _named(self, root: str, left: Path, sign: Comparator, words: Words) -> Condition:
        relation, span = self._catalog.last(left), self.span(words)
        kind = self._catalog.end_type(root, left)
        fitting = self._fitting(words, relation, kind)
        if not fitting:
            typed = Text((self.typed(words),), span=span)
            known = self._index.names.words
            is_part = all(word in known for word in self._question.words[words.start : words.end])
            if is_part and not kind and not self._mentions_at(words):
                return self._searched(left, sign, typed)
            self.findings.unknown.append(words)
            return Compare(left, sign, typed)
        mention = fitting[0][0]
        self.findings.mentions.append(mention)
        nodes = list(dict.fromkeys(node for _, own in fitting for node in own))
        if relation and not kind:  # one of several columns that name a row together
            nodes = [node for node in nodes if self._index.is_value[node]] or nodes
            if relation.role == "name" and not self._index.is_value[nodes[0]]:
                left, kind = Path(left.steps[:-1]), relation.owner
        labels = [self._index.label(node) for node in nodes]
        if not kind or self._index.is_value[nodes].all():
            if len(fitting) > _MOST_PARTIAL_VALUES:
                return self._searched(left, sign, Text((self.typed(words),), span=span))
            if mention.fit in ("partial", "near"):
                self._assume(
                    f'"{self.typed(words)}" was taken as {", ".join(dict.fromkeys(labels))}.'
                )
            return Compare(left, sign, Text(tuple(dict.fromkeys(labels)), span=span))
        options = self._options(nodes, labels, mention, kind)
        chosen = options[0]
        if len(options) > 1 and self.findings.ambiguous is None:
            self.findings.ambiguous, self.findings.choices = words, len(options)
            chosen = options[self._choice]
        return Compare(left, sign, replace(chosen, span=span))

    def _searched(self, left: Path, sign: Comparator, text: Text) -> Condition:
        self._assume(f'Every cell that contains "{text.values[0]}" was counted as a match.')
        return tree.Contains(left, text) if sign == "=" else tree.Not(tree.Contains(left, text))

    def _mentions_at(self, words: Words) -> list[Mention]:
        """Those that leave no part of a name out: "Ada Smith" is not Ada Okafor."""
        question = self._question
        needed = [
            i
            for i in range(words.start, words.end)
            if question.is_content[i] and (question.capitalised[i] or question.tags[i] > 0)
        ]
        return [
            mention
            for mention in self._linked.mentions
            if mention.span[0] < words.end
            and words.start < mention.span[1]
            and all(mention.span[0] <= i < mention.span[1] for i in needed)
        ]

    def _fitting(
        self, words: Words, relation: Relation | None, kind: str
    ) -> list[tuple[Mention, list[int]]]:
        """The mentions that fit these words best, each with its bearers that suit the column."""

        def suits(node: int) -> int:
            holding = self._holding(node)
            if relation and relation.step in holding.held_by:
                return 2 if holding.type or not relation.target else 1 + (not relation.reversible)
            if not kind:
                is_name = relation and relation.role == "name" and holding.type == relation.owner
                return 2 * bool(is_name)
            is_graph = not self._catalog.types[kind].is_table
            if holding.type == kind:
                return 2
            return int(
                is_graph and not (holding.type and self._catalog.types[holding.type].is_table)
            )

        ranked = []
        for mention in self._mentions_at(words):
            suiting = {node: suits(node) for node in bearers(mention)}
            if best := max(suiting.values(), default=0):
                start, end = mention.span
                unsaid = max(0, start - words.start) + max(0, words.end - end)
                rank = unsaid, mention.fit == "partial", start - end, -best, _FITS[mention.fit]
                nodes = [node for node, fit in suiting.items() if fit == best]
                ranked.append(((*rank, mention.features.get("slips", 0)), mention, nodes))
        least = min((rank for rank, *_ in ranked), default=None)
        return [(mention, nodes) for rank, mention, nodes in ranked if rank == least]

    def _options(
        self, nodes: list[int], labels: list[str], mention: Mention, kind: str
    ) -> list[Things]:
        """Rows that share a name go together. In a graph, a better-known namesake wins."""
        index = self._index
        entities = [
            (n, label) for n, label in zip(nodes, labels, strict=True) if not index.is_value[n]
        ]
        proper = set(mention.nodes[~mention.is_alias].tolist()) if mention.fit == "exact" else set()
        entities = [pair for pair in entities if pair[0] in proper] or entities
        if self._catalog.types[kind].is_table:
            ids: dict[str, list[str]] = {}
            for node, label in sorted(entities):
                ids.setdefault(label, []).append(index.key(node))
            return [Things(tuple(own), label) for label, own in ids.items()]
        degrees = index.degrees(np.array([node for node, _ in entities])) + 1
        least = degrees.max() / _BETTER_KNOWN if mention.fit == "exact" else 0
        order = np.argsort(-degrees, kind="stable").tolist()
        return [
            Things((index.key(entities[i][0]),), entities[i][1])
            for i in order
            if degrees[i] > least
        ]
