"""Examples over the invented tables: a composed question, its route, and near misses."""

from collections.abc import Sequence
from random import Random

from kbqa.evaluation.locating import Located
from kbqa.linking.patterns import Span, pattern_of
from kbqa.mhmn.training.examples import Example, Mistakes, Source, misplaced_pattern
from kbqa.mhmn.training.invented.grammar import PERSON, Grammar, NameStock
from kbqa.mhmn.training.invented.phrases import Phrase
from kbqa.mhmn.training.invented.tables import Hop, Route, Spelling, Table, load_fields
from kbqa.mhmn.views import MAX_STEPS
from kbqa.training.degrees import is_superlative

_PER_SPELLING = 12
_MAX_WORDS = 22
_TYPO_SHARE = 0.05
_FALSE_ANCHOR_SHARE = 0.09


class InventedSource(Source):
    name = "invented tables"

    def __init__(self, size: int, negatives: int, located: Sequence[Located]) -> None:
        self.questions = [None] * size  # composed anew for each epoch
        self._negatives = negatives
        self._fields = load_fields()
        tables = [table for field in self._fields for table in field]
        self._columns = [column for table in tables for column in table.columns]
        invented = [name for table in tables for name in table.names if name != PERSON]
        real = [(" ".join(q.words[slice(*q.span)]), q.relation) for q in located]
        real = [(name, relation) for name, relation in real if name.count(" ") < 3]
        self._names = NameStock(
            [name for name, relation in real if relation.startswith("people.person")] or invented,
            [name for name, _ in real] or invented,
        )

    def validation_examples(self) -> list[Example]:
        return self.training_examples(Random(0), {})

    def training_examples(self, rng: Random, mistakes: Mistakes) -> list[Example]:
        examples: list[Example] = []
        while len(examples) < self.size:
            spelling = Spelling(rng.choice(self._fields), self._columns, rng)
            grammar = Grammar(spelling, self._names, rng)
            for _ in range(_PER_SPELLING):
                try:
                    question = grammar.question()
                except LookupError:
                    continue
                short = all(len(anchor.route) <= MAX_STEPS for anchor in question.anchors)
                if question.anchors and short and len(question.words) <= _MAX_WORDS:
                    examples.append(self._example(question, spelling, rng))
        return examples[: self.size]

    def _example(self, question: Phrase, spelling: Spelling, rng: Random) -> Example:
        words = _with_typo(question.words, rng) if rng.random() < _TYPO_SHARE else question.words
        names = [a.span for a in question.anchors if a.span and a.is_name]
        spans = [a.span for a in question.anchors if a.span]
        anchor = rng.choice([a for a in question.anchors if a.span] or question.anchors)
        gold = anchor.route
        routes = _near_misses(gold, spelling, rng)
        pattern = pattern_of(words, anchor.span)
        if gold and rng.random() < _FALSE_ANCHOR_SHARE:
            false = self._false_anchor(words, spans, gold, spelling, rng)
            if false is not None:
                pattern, routes, gold = *false, ()
        right = [spelling.views(gold)] if gold else []
        wrong = [
            views for views in dict.fromkeys(map(spelling.views, routes)) if views not in right
        ]
        none_weight = 0.35 if gold else 1.0
        return Example(pattern, right, wrong[: self._negatives], words, names, 1.0, none_weight)

    @staticmethod
    def _false_anchor(
        words: Sequence[str], spans: list[Span], gold: Route, spelling: Spelling, rng: Random
    ) -> tuple[tuple[str, ...], list[Route]] | None:
        """An anchor that answering will propose, and that no path should fit."""
        strays = [i for i in range(len(words)) if is_superlative(words, i) and (i, i) not in spans]
        if strays:
            starts = [((column, True),) for column in spelling.columns if column.ordered]
            routes: list[Route] = [*starts, *((*start, gold[-1]) for start in starts)]
            return pattern_of(words, (strays[0], strays[0])), routes
        if spans and rng.random() < 0.5:  # the whole type, for a question that names a part
            routes = [
                ((table, True), *rest) for table in spelling.tables for rest in ((), gold[-1:])
            ]
            return tuple(words), routes
        pattern = misplaced_pattern(words, spans, rng)
        return (pattern, [gold, *_near_misses((), spelling, rng)]) if pattern and spans else None


def _near_misses(gold: Route, spelling: Spelling, rng: Random) -> list[Route]:
    """Other routes from the same anchor, the likeliest confusions first."""
    every: list[Hop] = [(c, inverse) for c in spelling.columns for inverse in (False, True)]
    rng.shuffle(every)
    if not gold:
        starts = [(hop,) for hop in every]
        longer = [
            (*s, rng.choice(after)) for s in starts[:8] if (after := spelling.hops_after(s[0]))
        ]
        return [*longer, *starts]

    first, inverse = gold[0]
    if isinstance(first, Table):
        openings: list[Hop] = [(table, True) for table in spelling.tables]
    elif not inverse or first.target is not None:
        openings = spelling.hops_from(first.target if inverse and first.target else first.table)
    else:  # a value, which other columns of its kind may hold too
        openings = [
            (c, True) for c in spelling.columns if c.ordered == first.ordered and not c.target
        ]
    rng.shuffle(openings)

    def options(position: int) -> list[Hop]:
        hops = spelling.hops_after(gold[position - 1]) if position else openings
        return rng.sample(hops, len(hops))

    close: list[Route] = [gold[:i] for i in range(1, len(gold))]
    if not isinstance(first, Table):
        flipped: list[Hop] = [(place, not backwards) for place, backwards in gold]
        close += [(*gold[:i], flipped[i], *gold[i + 1 :]) for i in range(len(gold))]
        if len(gold) > 1:
            close += [gold[-1:], gold[::-1], (gold[0], gold[-1])]
        if len(gold) < MAX_STEPS:
            close.append((*gold, flipped[-1]))
        if len(gold) == 1:
            close.append((*gold, flipped[0], *gold))
    further: list[Route] = []
    for i in range(len(gold)):
        further += [(*gold[:i], hop, *gold[i + 1 :]) for hop in options(i)[: 14 // len(gold)]]
    if len(gold) < MAX_STEPS:
        further += [(*gold, hop) for hop in options(len(gold))[:7]]
    for opening in openings[:4]:  # detours that end as the gold route does
        route: Route = (opening,)
        while len(route) < MAX_STEPS and (after := spelling.hops_after(route[-1])):
            route += (gold[-1] if gold[-1] in after else rng.choice(after),)
            further.append(route)
    rng.shuffle(further)
    return [*close, *further, *((hop,) for hop in every)]


def _with_typo(words: tuple[str, ...], rng: Random) -> tuple[str, ...]:
    position = rng.randrange(len(words))
    word = words[position]
    if len(word) < 5 or is_superlative(words, position):
        return words
    i = rng.randrange(1, len(word) - 1)
    typo = rng.choice((word[:i] + word[i + 1 :], word[:i] + word[i + 1] + word[i] + word[i + 2 :]))
    return (*words[:position], typo, *words[position + 1 :])
