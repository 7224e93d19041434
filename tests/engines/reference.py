"""What a query means, worked out with loops over a world's Python objects.

A `line` is one row with one choice among the values of each path: a dict from steps to a cell.
A condition gives True, False, or None where a cell is blank.
"""

import operator
import statistics
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache

from kbqa.query import tree
from kbqa.query.tree import Aggregate, Exists, Path, Query, has_aggregate

from .worlds import Cell, Thing

EPOCH = datetime(1970, 1, 1)
_SIGNS = {"=": operator.eq, "!=": operator.ne, ">": operator.gt, ">=": operator.ge}
_SIGNS |= {"<": operator.lt, "<=": operator.le}
_SEARCHES = {"contains": str.__contains__, "starts": str.startswith, "ends": str.endswith}
_ARITHMETIC = {"minus": operator.sub, "plus": operator.add, "times": operator.mul}
_ARITHMETIC |= {"gap": lambda a, b: abs(a - b), "ratio": lambda a, b: a / b if b else None}
_PARTS = {
    "year": lambda d: Decimal(d.year),
    "quarter": lambda d: f"{d.year}-Q{(d.month + 2) // 3}",
    "month": lambda d: d.isoformat()[:7],
    "day": lambda d: d.isoformat()[:10],
    "weekday": lambda d: d.strftime("%A"),
    "hour": lambda d: Decimal(d.hour),
    "month of year": lambda d: Decimal(d.month),
    "quarter of year": lambda d: Decimal((d.month + 2) // 3),
}


def sortable(value):
    """Things sort by name. Figures are rounded, so that equal ones tie."""
    if isinstance(value, Decimal):
        return round(value, 9)
    return value.label if isinstance(value, Thing) else value


def _same(value):
    return value.lower() if isinstance(value, str) else value


def _any(truths):
    truths = list(truths)
    return True if True in truths else None if None in truths else False


def _not(truth):
    return None if truth is None else not truth


def _all(truths):
    return _not(_any(map(_not, truths)))


def _prefixes(nodes):
    paths = (path for node in nodes for path in tree.paths_in(node, (Exists,)))
    return sorted({p.steps[:n] for p in paths for n in range(1, len(p.steps) + 1)}, key=len)


class Reference:
    def __init__(self, world):
        self.world = world
        self.follow, self.ranks = cache(self._follow), cache(self._ranks)

    def _follow(self, cell, step):
        if cell is None:
            return []
        if not step.inverse:
            return cell.value.cells.get(step.relation, [])
        return [
            Cell(thing, thing.label)
            for thing in self.world.members(step.owner)
            if any(_same(c.value) == _same(cell.value) for c in thing.cells[step.relation])
        ]

    def spread(self, line, nodes):
        """Each way to go on from a line along the paths in these nodes."""
        lines = [line]
        for steps in _prefixes(nodes):
            if steps not in line:
                lines = [
                    own | {steps: cell}
                    for own in lines
                    for cell in self.follow(own[steps[:-1]], steps[-1]) or [None]
                ]
        return lines

    def meets(self, line, condition):
        return any(self.holds(condition, [own], None) for own in self.spread(line, [condition]))

    def lines(self, query, used):
        starts = [{(): Cell(thing, thing.label)} for thing in self.world.members(query.root)]
        lines = [line for start in starts for line in self.spread(start, used)]
        return [line for line in lines if not query.where or self.meets(line, query.where)]

    def _ranks(self, query):
        """The rows, as lists of those that may come in any order."""
        is_grouped = query.is_aggregated or query.distinct
        ranks_rows = query.is_ranked and not is_grouped
        used = [*query.group, *query.order, *query.within, *[query.having] * bool(query.having)]
        if ranks_rows:  # and only then does a list column turn one row into several
            lines = self.lines(query, used)
        else:
            lines = self.lines(query, [*used, *query.select])
            lines = [line for line in lines if self._reaches(line, query)]
        parts = {}
        for group in self._groups(query, lines) if is_grouped else [[line] for line in lines]:
            if not query.having or self.holds(query.having, group, query):
                key = (self.value(value, group, query) for value in query.within)
                key = tuple((v is None, sortable(v), getattr(v, "place", 0)) for v in key)
                parts.setdefault(key, []).append(group)
        ranks = [tied for key in sorted(parts) for tied in self._kept(query, parts[key])]
        if ranks_rows:
            ranks = [
                [[own] for (line,) in tied for own in self._shown(line, query)] for tied in ranks
            ]
        return [
            [tuple(self.value(value, group, query) for value in query.select) for group in tied]
            for tied in ranks
        ]

    def _shown(self, line, query):
        lines = self.spread(line, query.select)
        return [own for own in lines if not query.where or self.meets(own, query.where)]

    def _reaches(self, line, query):
        """Whether each thing exists that the line shows, or shows a cell of, or is sorted by."""
        shown = [v for v in (*query.select, *query.group) if not has_aggregate(v)]
        paths = [path for value in shown for path in tree.paths_in(value)]
        for sort in query.order:
            own = [] if has_aggregate(sort) else tree.paths_in(sort)
            paths += [path for path in own if any(step.inverse for step in path.steps)]
        ends = (p.steps if not p.steps or p.steps[-1].inverse else p.steps[:-1] for p in paths)
        return all(line[steps] for steps in ends)

    def _groups(self, query, lines):
        keys = query.group if query.is_aggregated else query.select
        groups = {} if keys else {(): []}
        for line in lines:
            key = tuple(self.value(value, [line], query) for value in keys)
            if not (query.is_ranked and key and key[0] is None):
                groups.setdefault(key, []).append(line)
        return list(groups.values())

    def _kept(self, query, groups):
        def place(group):
            if query.order or not query.is_ranked:
                return tuple(sortable(self._sort_value(sort, group, query)) for sort in query.order)
            return (group[0][()].value.place,)

        tied = {}
        for group in groups:
            tied.setdefault(place(group), []).append(group)
        places = [key for key in tied if not (query.is_ranked and key[0] is None)]
        for n in reversed(range(len(places[0]) if places else 0)):
            descending = bool(query.order) and query.order[n].descending
            filled = sorted(
                (key for key in places if key[n] is not None),
                key=operator.itemgetter(n),
                reverse=descending,
            )
            places = filled + [key for key in places if key[n] is None]
        before = 0
        for number, key in enumerate(places, 1):
            if (query.limit is None or before < query.limit) and query.nth in (None, number):
                yield tied[key]
            before += len(tied[key])

    def _sort_value(self, sort, group, query):
        if has_aggregate(sort):
            return self.value(sort.key, group, query)
        return self._figure(Aggregate("max" if sort.descending else "min", sort.key), group)

    def value(self, value, lines, query):
        match value:
            case Path(steps):
                return lines[0][steps] and lines[0][steps].value
            case tree.Cell(path):
                return lines[0][path.steps] and lines[0][path.steps].text
            case tree.Listed(step):
                return "; ".join(cell.text for cell in self.follow(lines[0][()], step)) or None
            case tree.Position():
                return Decimal(lines[0][()].value.place)
            case tree.DatePart(part, path):
                return (moment := self.value(path, lines, query)) and _PARTS[part](moment)
            case tree.Number(number):
                return Decimal(str(number))
            case tree.Text(texts):
                return texts[0]
            case Aggregate():
                return self._figure(value, lines)
            case tree.Share(part):
                every = lines if part.where else self.lines(query, [part])
                whole = self._figure(replace(part, where=None), every)
                return 100 * (self._figure(part, lines) or 0) / whole if whole else None
            case tree.Arithmetic(name, left, right):
                ends = [self.value(side, lines, query) for side in (left, right)]
                if None in ends:
                    return None
                days = (Decimal(e.toordinal()) if isinstance(e, datetime) else e for e in ends)
                return _ARITHMETIC[name](*days)
            case tree.Verdict(condition, every):
                cases = [lines] if has_aggregate(condition) else [[line] for line in lines]
                known = {self.holds(condition, own, query) for own in cases} - {None}
                return ("yes" if (all if every else any)(known) else "no") if known else None

    def _figure(self, aggregate, lines):
        cells = {}  # by the rows that hold each one, so that none is taken twice
        for line in lines:
            found = self.value(aggregate.of, [line], None)
            if found is not None and (
                not aggregate.where or self.holds(aggregate.where, [line], None)
            ):
                holders = tuple(line[p.steps[:-1]].value for p in tree.paths_in(aggregate.of))
                cells[holders, found] = found
        values = list(cells.values())
        if aggregate.function == "count":
            return Decimal(len(set(values)))
        if len(values) < 1 + (aggregate.function == "deviation"):
            return None
        if aggregate.function in ("min", "max"):
            return (min if aggregate.function == "min" else max)(values, key=sortable)
        if isinstance(values[0], datetime):
            return EPOCH + statistics.median(moment - EPOCH for moment in values)
        functions = {"sum": sum, "mean": statistics.mean, "median": statistics.median}
        return functions.get(aggregate.function, statistics.stdev)(values)

    def text(self, value, lines, query):
        """As the file spells it. A link reads as the name of what it points at."""
        found = self.value(value, lines, query)
        if isinstance(found, Thing):
            return found.label
        if found is not None and isinstance(value, Path):
            return lines[0][value.steps].text
        return found

    def holds(self, condition, lines, query):
        match condition:
            case tree.And(parts):
                return _all(self.holds(part, lines, query) for part in parts)
            case tree.Or(parts):
                return _any(self.holds(part, lines, query) for part in parts)
            case tree.Not(inner):
                return not self.holds(inner, lines, query)
            case Exists(inner):
                return self.meets({(): lines[0][()]}, inner)
            case tree.Present(path):
                return lines[0][path.steps] is not None
            case tree.Contains(left, tree.Text((part,)), place):
                text = self.text(left, lines, query)
                return None if text is None else _SEARCHES[place](text.lower(), part.lower())
            case tree.Compare():
                return self._compares(condition, lines, query)

    def _compares(self, comparison, lines, query):
        sign, right = comparison.comparator, comparison.right
        left = self.value(comparison.left, lines, query)

        def compared(one, other):
            if one is None or other is None:
                return None
            if sign in ("=", "!="):
                own = (v if isinstance(v, Thing) else _same(sortable(v)) for v in (one, other))
                return _SIGNS[sign](*own)
            return _SIGNS[sign](sortable(one), sortable(other))

        def among(one, others):
            return (_any if sign == "=" else _all)(compared(one, other) for other in others)

        match right:
            case Query():
                found = [row[0] for tied in self.ranks(right) for row in tied if row[0] is not None]
                return among(left, found) if found or sign in ("=", "!=") else None
            case tree.Things(ids):
                return among(left, [thing for thing in self.world.things if thing.id in ids])
            case tree.Text(texts) if sign in ("=", "!="):
                return among(self.text(comparison.left, lines, query), texts)
            case tree.Period(start, end):
                if isinstance(left, datetime):
                    left = (left - EPOCH) / timedelta(seconds=1)
                side = None if left is None else (left >= end) - (left < start)
                return compared(side, 0)
        return compared(left, self.value(right, lines, query))
