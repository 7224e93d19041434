"""Evaluation triples as queries, each with its answer and the answers to filter."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kbqa.links.files import Row, split_mentions
from kbqa.links.phrases import UNSEEN, Phrases, mention_key, relation_key
from kbqa.links.queries import Query
from kbqa.store.arrays import Ints


class Case(NamedTuple):
    query: Query
    answer: str
    mentions: list[str]  # all of the answer's


def cases_of(rows: Iterable[Row]) -> Iterator[Case]:
    """For each triple, the query for its object and then the query for its subject."""
    for row in rows:
        subject, target = mention_key(row.subject), mention_key(row.object)
        relation = relation_key(row.relation)
        yield Case(Query(subject, relation, False), target, [target, *split_mentions(row.objects)])
        yield Case(Query(target, relation, True), subject, [subject, *split_mentions(row.subjects)])


def true_answers(cases: Sequence[Case], rows: Iterable[Row]) -> dict[Query, list[Case]]:
    """What the rows give as answers to the cases' queries. The rows are streamed."""
    queries = {case.query for case in cases}
    relations = {query.relation for query in queries}
    found = defaultdict(list)
    for case in cases_of(row for row in rows if relation_key(row.relation) in relations):
        if case.query in queries:
            found[case.query].append(case)
    return found


def seen(mentions: Phrases, keys: Iterable[str]) -> Ints:
    numbers = mentions.find(keys)
    return numbers[numbers != UNSEEN]
