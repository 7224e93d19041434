"""Which training triples give an evaluation triple away."""

from collections.abc import Iterable
from itertools import product

from kbqa.links.dataset import LEVELS
from kbqa.links.files import Row, split_mentions
from kbqa.links.phrases import mention_key, relation_key


class Leaks:
    """For evaluation triples (i, k, j). Joined phrases are compared by their words alone."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._exact: set[tuple[str, str, str]] = set()
        self._restated: set[tuple[str, str, str]] = set()
        self._linked: set[tuple[str, str]] = set()
        self._after_subject: set[tuple[str, str]] = set()
        self._before_object: set[tuple[str, str]] = set()
        self._sentences: set[str] = set()
        for row in rows:
            subject, k, target = _keys(row)
            self._exact.add((subject, k, target))
            subjects = {subject, *split_mentions(row.subjects)}
            for i, j in product(subjects, {target, *split_mentions(row.objects)}):
                self._restated |= {(i, k, j), (j, k, i)}
                self._linked |= {(i, j), (j, i)}
                self._after_subject.add((i, relation_key(f"{k} {j}")))
                self._before_object.add((relation_key(f"{k} {i}"), j))
                self._sentences.add(relation_key(f"{i} {k} {j}"))

    def levels_keeping(self, row: Row) -> tuple[str, ...]:
        subject, relation, target = triple = _keys(row)
        if triple in self._exact:
            return ()
        if triple in self._restated:
            return LEVELS[:1]
        if (
            (subject, target) in self._linked
            or (subject, relation) in self._after_subject
            or (relation, target) in self._before_object
            or relation_key(subject) in self._sentences
            or relation_key(target) in self._sentences
        ):
            return LEVELS[:2]
        return LEVELS


def _keys(row: Row) -> tuple[str, str, str]:
    return mention_key(row.subject), relation_key(row.relation), mention_key(row.object)
