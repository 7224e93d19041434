"""Seeded random queries that make sense for a world."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from random import Random
from typing import get_args

from kbqa.query import tree
from kbqa.query.kinds import kind_of
from kbqa.query.tree import SELF, Aggregate, Compare, Path, Query

from .reference import EPOCH

_SIGNS = get_args(tree.Comparator)
_FUNCTIONS = get_args(tree.Function)
_PERIODS = [
    (datetime(2020, 1, 1), datetime(2021, 1, 1), "2020"),
    (datetime(2020, 2, 1), datetime(2020, 3, 1), "February 2020"),
    (datetime(2020, 12, 31), datetime(2021, 1, 1), "31 December 2020"),
]


def random_queries(world, seeds):
    roots = [name for name in world.catalog.types if name != "thing"]
    for seed in seeds:
        rng = Random(seed)
        yield Maker(world, rng.choice(roots), rng).query()


class Maker:
    def __init__(self, world, root, rng, depth=0):
        self.world, self.catalog, self.root = world, world.catalog, root
        self.rng, self.depth, self.pick = rng, depth, rng.choice
        self.relations = [
            r for r in self.catalog.relations if r.owner != "thing" and r.label != "type"
        ]
        self.is_table = self.catalog.type(root).is_table
        self.used = []

    def chance(self, share):
        return self.rng.random() < share

    def several(self, make, most=2):
        return tuple(dict.fromkeys(make() for _ in range(self.rng.randint(1, most))))

    def kind(self, value):
        return kind_of(value, self.catalog)

    def path(self, *kinds):
        """Often one that shares its start with an earlier one, since those must share a join."""
        while True:
            steps = self.pick(self.used).steps[:1] if self.used and self.chance(0.3) else ()
            for _ in range(self.pick([0, 1, 1, 1, 1, 2, 2, 3]) - len(steps)):
                steps += (self.pick(self._onward(Path(steps))),)
            if not kinds or self.kind(Path(steps)) in kinds:
                self.used.append(Path(steps))
                return Path(steps)

    def _onward(self, path):
        end = self.catalog.end_type(self.root, path)
        if not end:  # from a value back to the rows that have it
            return [path.steps[-1].reversed()]
        own = [r.step for r in self.relations if r.owner == end]
        return own + [r.step.reversed() for r in self.relations if r.target == end]

    def cell_of(self, path):
        relation = self.catalog.last(path)
        things = self.world.members(relation.owner)
        return self.pick([cell for thing in things for cell in thing.cells[relation.key]])

    def amount(self):
        if self.chance(0.8):
            return self.path("number", "flag")
        right = self.path("number") if self.chance(0.6) else tree.Number(self.pick([-2, 0, 1.5]))
        return tree.Arithmetic(self.pick(get_args(tree.Operator)), self.path("number"), right)

    def key(self):
        roll = self.rng.random()
        if roll < 0.15:
            return tree.DatePart(self.pick(get_args(tree.Part)), self.path("date"))
        path = self.path()
        return tree.Cell(path) if roll < 0.6 and self._has_key(path) else path

    def _has_key(self, path):
        relation = self.catalog.last(path)
        return relation and relation.target and self.is_table

    def plain(self):
        roll = self.rng.random()
        if roll < 0.05:
            ends = self.path("date"), self.path("date")
            return tree.Arithmetic(self.pick(["minus", "gap"]), *ends)
        if roll < 0.12 and self.is_table:
            return tree.Position()
        return self.amount() if roll < 0.3 else self.key()

    def aggregate(self, functions=_FUNCTIONS, numeric=False):
        function = self.pick(functions)
        if function == "count":
            of = SELF if self.chance(0.4) else self.key()
        elif function in ("min", "max", "median") and not numeric and self.chance(0.4):
            of = self.path("date") if function == "median" else self.path("date", "text")
        else:
            of = self.amount()
        return Aggregate(function, of, self.condition(1) if self.chance(0.25) else None)

    def figure(self, numeric=False):
        roll = self.rng.random()
        if roll < 0.15:
            return tree.Share(self.aggregate(("count", "sum")))
        if roll < 0.25:
            ends = (self.aggregate(("count", "sum", "mean", "max"), True) for _ in range(2))
            return tree.Arithmetic(self.pick(get_args(tree.Operator)), *ends)
        return self.aggregate(numeric=numeric)

    def condition(self, depth=0):
        roll = self.rng.random() * (1 + depth)
        if roll < 0.35:
            parts = self.condition(depth + 1), self.condition(depth + 1)
            return (tree.And if roll < 0.2 else tree.Or)(parts)
        if roll < 0.55:
            inner = self.condition(depth + 1)
            return self.pick([tree.Not(inner), tree.Exists(inner), tree.Not(tree.Exists(inner))])
        return self._check(self.key())

    def _check(self, left):
        kind, roll = self.kind(left), self.rng.random()
        sign = self.pick(("=", "=", "!=") if kind in ("text", "link") else _SIGNS)
        if isinstance(left, tree.DatePart):
            if kind == "text":
                return Compare(
                    left, sign, tree.Text(("friday", "2020-Q1", "2020-01", "2020-01-01"))
                )
            return Compare(left, sign, tree.Number(self.pick([1, 2, 9, 2020])))
        if isinstance(left, tree.Cell):
            return Compare(left, sign, tree.Text((self.cell_of(left.of).text.lower(),)))
        if roll < 0.12 and left != SELF:
            return tree.Present(left)
        if roll < 0.27 and self.depth < 2:
            return Compare(left, sign, self._subquery(left))
        if roll < 0.35 and (other := self._alike(left, self)):
            return Compare(left, sign, other)
        if roll < 0.4 and self.is_table:
            return Compare(tree.Position(), self.pick(_SIGNS), tree.Number(self.pick([1, 4])))
        if kind == "link":
            things = self.world.members(self.catalog.end_type(self.root, left))
            label = self.pick(things).label
            ids = [thing.id for thing in things if thing.label == label][: self.pick([1, 2])]
            named = tree.Things(tuple(ids), label) if roll < 0.8 else tree.Text((label.upper(),))
            return Compare(left, sign, named)
        return self._against_a_cell(left, sign, self.cell_of(left))

    def _against_a_cell(self, left, sign, cell):
        if self.chance(0.2):
            part = self.pick([cell.text[:2], cell.text[-2:], cell.text[1:3], "%"]) or cell.text
            place = self.pick(["contains", "starts", "ends"])
            return tree.Contains(left, tree.Text((part.swapcase(),)), place)
        if isinstance(cell.value, datetime):
            *ends, label = self.pick(_PERIODS)
            return Compare(
                left, sign, tree.Period(*((e - EPOCH).total_seconds() for e in ends), label)
            )
        if self.catalog.last(left).role == "time" and self.chance(0.5):
            return Compare(left, sign, tree.Period(1980, 1990, "the 1980s"))
        if isinstance(cell.value, Decimal):
            return Compare(left, sign, tree.Number(float(cell.value)))
        if self.chance(0.15):
            return Compare(left, self.pick(_SIGNS[2:]), tree.Text((cell.value,)))
        return Compare(left, sign, tree.Text(self.several(lambda: self.cell_of(left).text.upper())))

    def _alike(self, left, maker):
        """A path of the maker's that can be compared with this one."""
        for _ in range(20):
            other = maker.path()
            maker.used.pop()
            ends = self.catalog.end_type(self.root, left), self.catalog.end_type(maker.root, other)
            if self.kind(other) == self.kind(left) and ends[0] == ends[1]:
                return other
        return None

    def _subquery(self, left):
        maker = Maker(self.world, self.pick(self.relations).owner, self.rng, self.depth + 1)
        if not (shown := self._alike(left, maker)):
            maker, shown = Maker(self.world, self.root, self.rng, self.depth + 1), left
        query = Query(maker.root, (shown,), maker.condition(1) if self.chance(0.6) else None)
        if self.kind(left) == "number" and self.chance(0.5):
            return replace(query, select=(Aggregate(self.pick(["mean", "min", "median"]), shown),))
        if self.chance(0.2):
            return replace(query, group=(shown,), having=maker.having())
        return replace(query, **maker.ranking(maker.plain, ())) if self.chance(0.3) else query

    def having(self):
        bound = tree.Number(self.pick([1, 2, 3, 50]))
        return Compare(self.figure(numeric=True), self.pick(_SIGNS), bound)

    def ranking(self, key, within):
        order = {key(): self.chance(0.5) for _ in range(self.pick([1, 1, 2]))}
        cut = self.pick([{}, {"limit": 1}, {"limit": 3}, {"nth": 2}])
        sorts = tuple(tree.Sort(*pair) for pair in order.items())
        return {"order": sorts, "within": within if cut and self.chance(0.3) else (), **cut}

    def query(self):
        where = self.condition() if self.chance(0.7) else None
        shape = self.pick(
            [self._rows] * 4 + [self._groups] * 4 + [self._figures] * 2 + [self._verdict]
        )
        return replace(shape(), where=where)

    def _rows(self):
        query = Query(self.root, self.several(self.plain, 3))
        if self.chance(0.2):
            keys = self.several(self.key)
            ranking = self.ranking(lambda: self.pick(keys), ()) if self.chance(0.5) else {}
            return Query(self.root, keys, distinct=True, **ranking)
        lists = [r.step for r in self.relations if r.owner == self.root and r.many]
        if lists and self.chance(0.15):
            query = replace(query, select=(*query.select, tree.Listed(self.pick(lists))))
        if self.is_table and self.chance(0.1):
            return replace(query, limit=3)
        return (
            replace(query, **self.ranking(self.plain, (self.key(),))) if self.chance(0.6) else query
        )

    def _figures(self):
        return Query(self.root, self.several(self.figure))

    def _groups(self):
        group = self.several(self.key)
        select = (*group[: self.pick([0, 1, 2])], *self.several(self.figure))
        query = Query(
            self.root, select, group=group, having=self.having() if self.chance(0.3) else None
        )
        keys = [self.figure(), select[-1], group[0], self.path("number", "date")]
        if self.chance(0.5):
            return replace(query, **self.ranking(lambda: self.pick(keys), group[1:]))
        return query

    def _verdict(self):
        condition = self.having() if self.chance(0.2) else self.condition()
        return Query(self.root, (tree.Verdict(condition, self.chance(0.5)),))
