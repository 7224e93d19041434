"""Examples from (question, answers) pairs: the KB is searched for the paths that give them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from kbqa.answering.opening import bundled_matcher, open_pipeline
from kbqa.answering.teaching import KnownAnswers
from kbqa.chains.search import Chain, Search
from kbqa.corrections.storing import Corrections
from kbqa.engines.lookup import Hop
from kbqa.english.words import name_key
from kbqa.errors import KBQAError
from kbqa.evaluation.question_files import Question, read_questions
from kbqa.linking.patterns import Pattern, pattern_of
from kbqa.mhmn.network.settings import Settings
from kbqa.mhmn.training.examples import Example, Mistakes, Source
from kbqa.mhmn.views import PathViews
from kbqa.progress import Progress
from kbqa.store.index import Index

_LEAST_FIT = 0.6  # F1 of a reading's answers against the given ones
_GOOD_FIT = 0.95  # above it, the slow search of every path is skipped
_PER_PATTERN = 8
_EPOCH_AT_LEAST = 300


class NoPathError(KBQAError):
    """A file has no question for M-HMN to learn from. The parser may still have some."""


class AnswerSource(Source):
    """The bundled model links the questions. Which path is right is told by the answers alone."""

    def __init__(self, path: Path, index: Index, settings: Settings, progress: Progress) -> None:
        self.name, self._negatives = path.name, settings.negatives
        self._pipeline = open_pipeline(index, bundled_matcher(), Corrections())
        self._paths: dict[Pattern, tuple[Hop, ...]] = {}
        questions = read_questions(path)
        Random(settings.seed).shuffle(questions)
        alike: dict[Pattern, list[Example]] = defaultdict(list)
        for question in progress.track(questions, f"Finding paths for {path.name}", len(questions)):
            if self._is_common(question, alike):
                continue
            if example := self._example(question):
                alike[example.pattern].append(example)
        self.questions = [example for group in alike.values() for example in _agreed(group)]
        if not any(example.gold for example in self.questions):
            raise NoPathError(
                f"No path in the KB gives the answers of any question in {path.name}. "
                "Check --kb, and that answers are written as the KB's labels."
            )

    def validation_examples(self) -> list[Example]:
        return self.questions

    def training_examples(self, rng: Random, mistakes: Mistakes) -> list[Example]:
        """Wrong paths are in the bundled model's order, so the first are its own mistakes."""
        hard = self._negatives // 2
        examples = []
        for e in self.questions * min(8, -(-_EPOCH_AT_LEAST // self.size)):
            rest = list(e.wrong[hard:])
            wrong = [*e.wrong[:hard], *rng.sample(rest, min(len(rest), self._negatives - hard))]
            examples.append(
                Example(e.pattern, e.gold, wrong, e.words, e.mentions, 1.0, e.none_weight)
            )
        return examples

    def _is_common(self, question: Question, alike: dict[Pattern, list[Example]]) -> bool:
        """The search is slow, and a wording that has been seen often enough needs no more."""
        words = name_key(question.text).split()
        spans = (
            (i, j) for i in range(len(words)) for j in range(i + 1, min(i + 8, len(words)) + 1)
        )
        return any(len(alike.get(pattern_of(words, span), ())) >= _PER_PATTERN for span in spans)

    def _example(self, question: Question) -> Example | None:
        if question.rows is not None or question.sql:
            return None  # these are for the parser
        known = KnownAnswers(question.answers, self._pipeline.index)
        try:
            linked = self._pipeline.link(question.text)
        except KBQAError:
            return None
        words = linked.question.words
        for exhaustive in (False, True):
            search = self._pipeline.search(linked, exhaustive)
            chains = [*search.chains, *self._known_chains(search)]
            fits = {chain: _f1(*known.agreement(chain.levels[-1])) for chain in chains}
            best_fit = max(fits.values(), default=0.0)
            if best_fit >= _GOOD_FIT or not question.answers:
                break
        if not chains or (question.answers and best_fit < _LEAST_FIT):
            return None
        right = [chain for chain in chains if fits[chain] == best_fit] if question.answers else []
        if not right and not len(chains[0].levels[-1]):
            return None  # declined for a cause that is not the relation's
        lead = (right or chains)[0]
        span = lead.anchor.mention.span
        if exhaustive:  # the next question worded so then tries this path first
            self._paths[pattern_of(words, span)] = lead.hops
        own = [chain for chain in right if chain.anchor.mention.span == span]
        # A longer path that gives the same answers is a detour, unless the shorter is chance.
        shortest = min((len(chain.hops) for chain in own), default=0)
        gold = dict.fromkeys(c.views for c in own if len(c.hops) in (shortest, len(lead.hops)))
        scores = search.encoded(span).scores
        wrong = scores.keys() - {chain.views for chain in own}
        return Example(
            pattern_of(words, span),
            list(gold),
            sorted(wrong, key=lambda path: (-scores[path].relation, path)),
            words if gold else (),
            [span],
            none_weight=0.2 if gold else 0.5,
        )

    def _known_chains(self, search: Search) -> Iterator[Chain]:
        for anchor in dict.fromkeys(chain.anchor for chain in search.chains):
            hops = self._paths.get(pattern_of(search.linked.question.words, anchor.mention.span))
            yield from search.along(anchor, [hops]) if hops else ()


def _f1(recall: float, precision: float) -> float:
    return 2 * recall * precision / (recall + precision) if recall else 0.0


def _agreed(group: list[Example]) -> list[Example]:
    """A path that fits one question by chance seldom fits others with the same wording."""
    votes: Counter[PathViews] = Counter(path for example in group for path in example.gold)
    most = max(votes.values(), default=0)
    agreed = []
    for e in group:
        gold = [path for path in e.gold if votes[path] > 0.7 * most]
        if gold or not e.gold:
            agreed.append(
                Example(e.pattern, gold, e.wrong, e.words, e.mentions, 1.0, e.none_weight)
            )
    return [example for example in agreed if example.gold or example.wrong]
