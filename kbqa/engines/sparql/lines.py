"""The patterns for a query's lines: each row, with one choice among the values of each path.

Every path is joined, also for a condition, and whoever selects from the lines takes them DISTINCT.
So nothing depends on whether a property has one value or several.
"""

import math
from collections.abc import Iterable

from kbqa.catalog.schema import ANYTHING, Relation
from kbqa.engines.engine import QueryError
from kbqa.engines.sparql import constants
from kbqa.engines.sparql.amounts import Form, text_of
from kbqa.engines.sparql.blocks import NOTHING, Block
from kbqa.engines.sparql.expressions import Context, Expressions
from kbqa.engines.sparql.needs import Steps, named_in, needed_by, starts_of
from kbqa.query import tree
from kbqa.query.tree import SELF, Condition, Exists, Path, Step, Value
from kbqa.sources.endpoints.terms import braced, iri, is_foreign, select, string, values
from kbqa.sources.graphs.statements import BLANK_PREFIX


class Lines(Expressions):
    """Those that meet the conditions, and in which each `needed` path leads somewhere. With
    `outer`, they go on from that one's rows."""

    def __init__(
        self,
        context: Context,
        root: str,
        block: Block,
        conditions: Iterable[Condition | None] = (),
        needed: Iterable[Path] = (),
        outer: "Lines | None" = None,
    ) -> None:
        super().__init__(context, root, block)
        own = [part for condition in conditions for part in tree.conjuncts(condition)]
        self._where, self._is_outermost = tree.all_of(own), outer is None
        self._scope = block.scope if outer is None else object()
        self._needed = starts_of(needed).union(*map(needed_by, own))
        row = outer.term(SELF) if outer else block.variable((), self.catalog.type(root).noun)
        self._terms: dict[Steps, str] = {(): row}
        block.bound.add(row)
        if outer is None and root != ANYTHING:
            block.triples.append(self._membership(row, root))
        for steps in sorted(self._needed, key=repr):
            self.term(Path(steps))
        for condition in own:
            self._require(condition)

    def _require(self, condition: Condition) -> None:
        if isinstance(condition, Exists):
            Lines(self.context, self.root, self.block, [condition.condition], outer=self)
            return
        for path, named in named_in(condition).items():
            iris = [own for things in named for own in self.iris(things)]
            if len(iris) == sum(len(things.ids) for things in named) > 0 and _is_direct(path, self):
                rows = ([own] for own in dict.fromkeys(iris))
                self.block.anchors.append(values([self.term(path)], rows))
                if isinstance(condition, tree.Compare):
                    return
        self.block.filters.append(self.condition(condition))

    def parts(self) -> list[str]:
        block, row = self.block, self._terms[()]
        if not self._is_outermost or block.anchors or block.triples:
            return block.parts()
        self.context.reads_everything = True
        other, verb = (block.variable(name, name) for name in ("other", "verb"))
        ends = f"{{ {row} {verb} {other} }} UNION {{ {other} {verb} {row} }}"
        return [
            braced(select([row], ends, f"FILTER(!isLiteral({row}))", distinct=True)),
            *block.parts(),
        ]

    def _membership(self, term: str, name: str) -> str:
        ways = []
        for predicate, kind, is_text in self.triples.classes(name):
            if is_text:
                said = self.block.variable((term, "class"), "class")
                ways.append(f"{term} {iri(predicate)} {said} FILTER(STR({said}) = {string(kind)})")
            elif not kind.startswith(BLANK_PREFIX):
                ways.append(f"{term} {iri(predicate)} {iri(kind)} .")
        if not ways:
            raise QueryError(f"The class {name!r} has no IRI by which a query could name it.")
        is_triple = len(ways) == 1 and ways[0].endswith(".")
        return ways[0] if is_triple else " UNION ".join(map(braced, ways))

    def term(self, path: Path) -> str:
        steps, block = path.steps, self.block
        if steps in self._terms:
            return self._terms[steps]
        start, step = Path(steps[:-1]), steps[-1]
        relation = self.catalog.relation(step)
        hint = self.catalog.type(step.owner).noun if step.inverse else relation.label
        end = self._terms[steps] = block.variables.of((self._scope, steps), hint)
        if not step.inverse:
            patterns = self._fact(block.joinable(self.term(start)), relation, end)
        elif self.is_thing(start) and relation.kind == "link":
            patterns = self._fact(end, relation, block.joinable(self.term(start)))
            patterns += [self._membership(end, step.owner)] if step.owner != ANYTHING else []
        else:
            patterns = [self._with_the_same(start, step, end)]
        if steps not in self._needed:
            block.steps.append(f"OPTIONAL {braced(*patterns)}")
        else:
            (block.triples if _is_direct(path, self) else block.steps).extend(patterns)
            block.bound.add(end)
        return end

    def _fact(self, subject: str, relation: Relation, end: str) -> list[str]:
        """Like a file's reader, it opens lists, and drops empty texts and translations."""
        verb = iri(relation.key)
        if self.context.is_tidy(relation):
            return [f"{subject} {verb} {end} ."]
        tests = []
        if relation.key in self.triples.traits.lists:
            verb += "/(rdf:rest*/rdf:first)*"
            tests = [f"FILTER(!sameTerm({end}, rdf:nil) && NOT EXISTS {{ {end} rdf:first [] }})"]
        other = self.block.variable((end, "english"), "english")
        english = f'{{ {subject} {verb} {other} FILTER(langMatches(LANG({other}), "en")) }}'
        is_kept = f'STR({end}) != "" && IF({is_foreign(end)}, NOT EXISTS {english}, true)'
        return [f"{subject} {verb} {end} .", f"FILTER(!isLiteral({end}) || {is_kept})", *tests]

    def _with_the_same(self, start: Path, step: Step, end: str) -> str:
        """From a value back to the rows that have it, in whatever spelling."""
        held = Path((step.reversed(),))
        owners = Lines(
            self.context, step.owner, Block(self.block.variables, object()), needed=[held]
        )
        is_alike = self.sort_of(start) == owners.sort_of(held) != "text"
        mine, theirs = (
            own.identity(path) if is_alike else f"LCASE({own.text(path)})"
            for own, path in ((self, start), (owners, held))
        )
        key, found = self.block.joinable(mine, self.hint(start)), owners.block.bind(theirs, "same")
        shown = [f"({owners.term(SELF)} AS {end})", f"({owners.block.or_blank(found)} AS {key})"]
        return braced(select(shown, *owners.parts(), f"FILTER(BOUND({found}))"))

    def value(self, value: Value) -> str:
        if isinstance(value, Path):
            return self.text(value) if self.sort_of(value) == "text" else self._amount(value, False)
        return self._listed(value.step) if isinstance(value, tree.Listed) else super().value(value)

    def in_utc(self, value: Value) -> str:
        is_date = isinstance(value, Path) and self.sort_of(value) == "date"
        return (
            self._amount(value, True) if isinstance(value, Path) and is_date else self.value(value)
        )

    def _amount(self, path: Path, in_utc: bool) -> str:
        term, relation = self.term(path), self.catalog.relation(path.steps[-1])
        if relation.problem:
            return NOTHING
        every = self.triples.forms(relation)
        forms = [form for form in every if not (in_utc and form.has_offset)]
        key = relation.key, forms == every
        if key not in self.context.tables:
            self.context.tables[key] = self._odd_values(relation, forms)
        odd = self.context.tables[key]
        amount = self._looked_up(term, odd, key) if any(own for _, own in odd) else NOTHING
        for form in reversed(forms):
            is_only = amount == NOTHING and not odd and self.context.is_tidy(relation)
            amount = form.value if is_only else f"IF({form.test}, {form.value}, {amount})"
        if term not in self.block.bound and amount != "\0":  # some servers would cast a blank
            amount = f"IF(BOUND(\0), {amount}, {NOTHING})"
        return self.block.bind(amount.replace("\0", term), f"{term} value")

    def _odd_values(self, relation: Relation, forms: list[Form]) -> list[tuple[str, str]]:
        """Each one's text and its value in SPARQL, which is empty if it has none."""
        literals = self.triples.odd_literals(relation, forms)
        if not literals:
            return []
        texts = list(map(text_of, literals))
        numbers = self.triples.amounts(relation).numbers(texts)
        self.context.spellings[relation.key].update(zip(numbers or (), texts, strict=False))
        written = constants.moment if relation.kind == "date" else constants.number
        pairs = dict.fromkeys(
            (string(literal.value), "" if math.isnan(number) else written(number))
            for literal, number in zip(literals, numbers or (), strict=False)
        )
        if numbers is None or len(dict(list(pairs))) < len(pairs):
            raise self.triples.refusal(f"the values of {relation.label} are in forms that clash")
        return list(pairs)

    def _looked_up(self, term: str, odd: list[tuple[str, str]], key: object) -> str:
        block = self.block
        text = block.joinable(f"STR({term})", f"{term} text")
        amount = block.variable((term, key), f"{term} read")
        if block.is_new(amount):
            table = values([text, amount], (pair for pair in odd if pair[1]))
            block.steps.append(f"OPTIONAL {braced(select([text, amount], table))}")
        return amount

    def _listed(self, step: Step) -> str:
        path, listed = Path((step,)), self.block.variable(step, self.hint(Path((step,))))
        if self.block.is_new(listed):
            where = [Exists(self._where)] if self._where else []
            inner = Lines(
                self.context, self.root, Block(self.block.variables, object()), where, [path]
            )
            row, text = inner.term(SELF), inner.block.bind(inner.text(path), "item")
            items = select([row, inner.term(path), text], *inner.parts(), distinct=True)
            joined = f'(GROUP_CONCAT({text}; SEPARATOR="; ") AS {listed})'
            renamed = f"BIND({row} AS {self.term(SELF)})"
            shown = [self.term(SELF), joined]
            rows = select(
                shown, braced(f"{items} ORDER BY {text}"), renamed, then=f"GROUP BY {shown[0]}"
            )
            self.block.steps.append(f"OPTIONAL {braced(rows)}")
        return listed

    def condition(self, condition: Condition) -> str:
        if not isinstance(condition, Exists):
            return super().condition(condition)
        block, where = Block(self.block.variables, object()), [condition.condition]
        parts = Lines(self.context, self.root, block, where, outer=self).parts()
        if not block.has_subquery:
            return f"EXISTS {braced(*parts)}"
        # Servers differ on what a subquery inside EXISTS sees of the row.
        inner = Lines(self.context, self.root, Block(self.block.variables, object()), where)
        meets = self.block.variable(object(), "meets")
        shown = [f"({inner.term(SELF)} AS {self.term(SELF)})", f"(true AS {meets})"]
        self.block.steps.append(f"OPTIONAL {braced(select(shown, *inner.parts(), distinct=True))}")
        return f"BOUND({meets})"


def _is_direct(path: Path, lines: Lines) -> bool:
    """Whether plain triples lead there, with no step back from a value."""
    return all(
        lines.is_thing(Path(path.steps[:place])) and lines.catalog.relation(step).kind == "link"
        for place, step in enumerate(path.steps)
        if step.inverse
    )
