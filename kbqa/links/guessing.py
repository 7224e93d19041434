"""A link model's guesses, as the result of a question whose fact is missing."""

from dataclasses import replace

import numpy as np

from kbqa.answering.pipeline import Pipeline
from kbqa.answering.reading import Analysis
from kbqa.engines.lookup import Hop, relation_words
from kbqa.english.words import name_key
from kbqa.links.dataset import relation_phrase
from kbqa.links.gaps import Gap, ends_of, gap_in
from kbqa.links.model import LinkModel
from kbqa.links.phrases import mention_key
from kbqa.result import MAX_GUESSES, Answer, Result, guess_table
from kbqa.store.arrays import among
from kbqa.store.index import Index
from kbqa.store.source import PathLike

_CONSIDERED = 100  # mentions, of which some will not fit
_MOST_BEARERS = 20


class LinkGuesser:
    def __init__(self, folder: PathLike) -> None:
        self._model = LinkModel(folder)

    def fill(
        self,
        result: Result,
        analysis: Analysis,
        pipeline: Pipeline,
        threshold: float,
        number: int | None,
    ) -> Result:
        """Any other result, and so any stored answer, is given back as it is."""
        gap = gap_in(result, analysis, pipeline, threshold, number)
        if gap is None or not (answers := self._answers(gap, pipeline)):
            return result
        declined, relation = gap.declined, pipeline.index.relations[gap.hop.relation]
        return replace(
            declined,
            status="answered",
            source="predicted",
            confidence=round(declined.confidence * (answers[0].score or 0), 4),
            answers=answers,
            total=len(answers),
            reason=None,
            suggestions=[],
            **guess_table(relation_words(relation), answers)._asdict(),
        )

    def _answers(self, gap: Gap, pipeline: Pipeline) -> list[Answer]:
        index, step, label = pipeline.index, gap.hop, gap.label
        if not label.strip():
            return []
        relation = relation_phrase(index.relations[step.relation])
        triple = (None, relation, label) if step.inverse else (label, relation, None)
        # The model knows namesakes as one mention, so a fact that it knows may be the other's.
        has_namesake = sum(not index.is_value[node] for node in _bearers(index, label)) > 1
        guesses = self._model.predict(*triple, top=_CONSIDERED, new_only=has_namesake)
        fitting = _Fitting(index, step, pipeline.layout.is_tabular)
        answers = []
        for mention, score, _ in guesses:
            if mention_key(mention) == mention_key(label):
                continue
            if not (nodes := _bearers(index, mention)):  # a model of other data knows other things
                answers.append(Answer(mention, mention, score=score))
            elif (node := fitting.best(nodes)) is not None:
                is_entity = not index.is_value[node]
                answers.append(Answer(index.key(node), index.label(node), is_entity, score))
            if len(answers) == MAX_GUESSES:
                break
        return answers


def _bearers(index: Index, label: str) -> list[int]:
    """The nodes with this label, the best connected first."""
    nodes = index.names.bearers(name_key(label))[0][:_MOST_BEARERS].tolist()
    if (found := index.find(label)) is not None and found not in nodes:
        nodes.append(found)
    return [node for node in nodes if mention_key(index.label(node)) == mention_key(label)]


class _Fitting:
    """Which nodes a step could lead to. A salary is no manager, however it scores."""

    def __init__(self, index: Index, step: Hop, is_tabular: bool) -> None:
        self._index, self._step = index, step
        relation = index.relations[step.relation]
        self._kinds = set(map(self._kind, ends_of(index, step.relation, step.inverse).tolist()))
        self._takes_any_value = relation.kind in ("text", "link") and not is_tabular
        # Where each subject has one object, a second would contradict the stored one.
        self._must_be_new = step.inverse and relation.facts == len(index.subjects_of(step.relation))

    def best(self, nodes: list[int]) -> int | None:
        return min(filter(self._fits, nodes), key=lambda n: not self._is_end(n), default=None)

    def _fits(self, node: int) -> bool:
        index, end_type = self._index, self._step.end_type
        if end_type >= 0 and not among(np.array([node]), index.members(end_type))[0]:
            return False
        if self._is_end(node):
            return not self._must_be_new
        is_open = self._takes_any_value or not index.is_value[node]
        return is_open and index.has_label(node) and self._kind(node) in self._kinds

    def _is_end(self, node: int) -> bool:
        step = self._step
        return step.relation in self._index.relations_of(np.array([node]), not step.inverse)

    def _kind(self, node: int) -> tuple[bool, int]:
        """Freebase's things have too many types for their main one to tell."""
        index = self._index
        return bool(index.is_value[node]), -1 if index.is_freebase else int(index.main_types[node])
