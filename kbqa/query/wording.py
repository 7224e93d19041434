"""A query in plain English."""

from kbqa.catalog.schema import Catalog
from kbqa.query import tree
from kbqa.query.clauses import Clauses
from kbqa.query.kinds import kind_of
from kbqa.query.nouns import (
    as_noun,
    label_words,
    listed,
    number_text,
    of_words,
    ordinal,
    plural,
    row_noun,
)
from kbqa.query.tree import SELF, Aggregate, Compare, Condition, Path, Query, Sort, Value

__all__ = ["Wording", "in_words", "label_words", "number_text", "of_words"]

_DIRECTIONS = {"date": ("earliest", "latest"), "text": ("A", "Z"), "link": ("A", "Z")}
_FEWEST_DETAILS = 4  # fewer columns than these are named one by one


def in_words(query: Query, catalog: Catalog) -> str:
    """Such as "the total sales for each region, among the orders whose year is 2024"."""
    return Wording(catalog, query.root).query(query)


class Wording(Clauses):
    def query(self, query: Query, each: str = "each") -> str:
        if query.missing:
            return f'"{query.missing.text}", which the KB lacks'
        subject, rest = self._subject(tree.conjuncts(query.where))
        match query.select:
            case (tree.Verdict() as verdict,) if not query.group:
                return self._verdict(verdict, subject, rest)
        if query.is_aggregated or query.distinct:
            return self._groups(query, subject, rest, each) + self._sorting(query)
        return self._rows(query, subject, rest, each) + self._sorting(query)

    def subquery(self, query: Query, each: str) -> str:
        words = Wording(self._catalog, query.root).query(query, each)
        is_long = any(mark in words for mark in (", ", " whose ", " that ", " for which "))
        return f"({words})" if is_long else words

    def chain(self, path: Path, start: str) -> str:
        """Such as "the city of the manager of Ada"."""
        is_every = start.startswith("each ")
        for step in path.steps:
            name = label_words(self._catalog.relation(step).label)
            if not step.inverse:
                start = of_words(name, start)
            elif is_every and self._is_plain_link(step):
                start = f"each {row_noun(step.owner, self._catalog)} of {start}"
            else:
                start = start.replace("each ", "any ", 1) if is_every else start
                start = (
                    f"each {row_noun(step.owner, self._catalog)} whose {as_noun(name)} is {start}"
                )
        return start

    def _subject(self, conditions: list[Condition]) -> tuple[str, list[Condition]]:
        """The rows that one condition names or ranks, if any does, and the other conditions."""
        for condition in conditions:
            rest = [other for other in conditions if other is not condition]
            match condition:
                case Compare(Path(()), "=", tree.Things() | tree.Text() as named):
                    return self.value(named), rest
                case Compare(Path(()), "=", Query(root, (Path(()),)) as inner) if (
                    root == self._root and inner.is_ranked and rest == tree.conjuncts(inner.where)
                ):
                    return self.query(inner), []
        return "", conditions

    def _verdict(self, verdict: tree.Verdict, subject: str, rest: list[Condition]) -> str:
        condition, checked = verdict.condition, tree.conjuncts(verdict.condition)
        if tree.has_aggregate(condition):
            return f"whether {self.sentence(condition)}{self._scope(subject, rest)}"
        if subject and not rest:
            return f"whether, for {subject}, {self.sentence(condition)}"
        if not (subject or verdict.every):
            return f"whether there is any {self._noun} {self.whose([*rest, *checked])}"
        rows = f"{subject or f'every {self._noun}'} {self.whose(rest)}".rstrip()
        return f"whether {rows} is one {self.whose(checked)}"

    def _rows(self, query: Query, subject: str, rest: list[Condition], each: str) -> str:
        if subject:
            if_so = f", where {self.sentence(tree.And(tuple(rest)))}" if rest else ""
            if not query.is_ranked:
                return self._cells(query, subject) + if_so
            if query.order and not isinstance(query.order[0].key, tree.Position):
                return f"{self._cells(query, subject)}{if_so}, with {self._extremes(query)}"
        if query.is_ranked:
            scope = self._scope(subject, rest, "those")
            return self._cells(query, self._best(query, [self._noun])) + scope
        return self._cells(query, f"{each} {self._noun} {self.whose(rest)}".rstrip())

    def _cells(self, query: Query, rows: str) -> str:
        match query.select:
            case (Path() as path,):
                return self.chain(path, rows)
        if len(query.select) >= max(_FEWEST_DETAILS, len(self._catalog.owned[self._root])):
            shown = {self.heading(value) for value in query.select}
            if all(r.label in shown for r in self._catalog.owned[self._root]):
                return f"all details of {rows}"
        return f"{listed([self.the(value) for value in query.select])} of {rows}"

    def _groups(self, query: Query, subject: str, rest: list[Condition], each: str) -> str:
        keys = query.group if query.is_aggregated else query.select
        shown = [value for value in query.select if value not in keys]
        figures = listed([self.the(value) for value in shown])
        having = f" {self.whose(tree.conjuncts(query.having))}" if query.having else ""
        if not keys:
            if query.having:
                return f"{figures}{self._scope(subject, rest)}, if {self.sentence(query.having)}"
            return figures + self._over(shown, subject, rest)
        names = [self.value(key) for key in keys if key not in query.within]
        if query.is_ranked and names:
            groups = self._best(query, names) + (f", of those{having}" if having else "")
        else:
            different = " different" * (each == "each" and not query.is_aggregated)
            groups = f"{each}{different} {listed([self.value(key) for key in keys])}{having}"
        joint = ", for " if " whose " in figures else " for "
        return (figures + joint) * bool(shown) + groups + self._scope(subject, rest)

    def _over(self, shown: list[Value], subject: str, rest: list[Condition]) -> str:
        """The rows that figures are taken over, where there are no groups."""
        if not all(isinstance(value, Aggregate) and not value.where for value in shown):
            return self._scope(subject, rest)
        if rest and not subject:
            if shown == [Aggregate("count", SELF)]:
                return f" {self.whose(rest, several=True)}"
            if all(isinstance(value, Aggregate) and value.function != "count" for value in shown):
                return f" of the {plural(self._noun)} {self.whose(rest, several=True)}"
        is_own = subject and not rest and Aggregate("count", SELF) not in shown
        return f" of {subject}" if is_own else self._scope(subject, rest)

    def _scope(self, subject: str, rest: list[Condition], rows: str = "") -> str:
        if subject:
            return f", for {subject}" + (
                f", where {self.sentence(tree.And(tuple(rest)))}" if rest else ""
            )
        rows = rows or f"the {plural(self._noun)}"
        return f", among {rows} {self.whose(rest, several=True)}" if rest else ""

    def _best(self, query: Query, names: list[str]) -> str:
        """Such as "the 3 products with the highest price"."""
        is_one = query.limit in (None, 1)
        things = listed(names) if is_one else f"{query.limit} {plural(names[0])}"
        if not is_one and len(names) > 1:
            things = f"{query.limit} combinations of {listed(names)}"
        within = f" for each {listed([self.value(v) for v in query.within])}" * bool(query.within)
        if query.order and not isinstance(query.order[0].key, tree.Position):
            return f"the {things} with {self._extremes(query)}{within}"
        is_last = bool(query.order) and query.order[0].descending
        place = "last" if is_last else "first"
        if query.nth and query.nth > 1:
            place = ordinal(query.nth) + " last" * is_last
        return f"the {place} {things}{' in the file' * bool(query.order)}{within}"

    def _extremes(self, query: Query) -> str:
        place = f"{ordinal(query.nth)} " if query.nth and query.nth > 1 else ""
        first, *rest = (
            f"{self._function('max' if sort.descending else 'min', sort.key)} {self._key(sort)}"
            for sort in query.order
        )
        return " and then the ".join([f"the {place}{first}", *rest])

    def _key(self, sort: Sort) -> str:
        key = sort.key
        words = "name" if key == SELF else self.value(key)
        if isinstance(key, Aggregate) and key.function in ("min", "max"):
            # Not "the highest highest price".
            return words.replace(self._function(key.function, key.of), f"{key.function}imum", 1)
        return words

    def _sorting(self, query: Query) -> str:
        if query.is_ranked or not query.order:
            return ""
        keys = []
        for sort in query.order:
            ends = _DIRECTIONS.get(kind_of(sort.key, self._catalog), ("lowest", "highest"))
            first, last = ends[::-1] if sort.descending else ends
            keys.append(f"{self._key(sort)} from {first} to {last}")
        return f", sorted by {', then by '.join(keys)}"
