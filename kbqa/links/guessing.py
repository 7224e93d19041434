"""A link model's guesses, as the result of a question whose fact is missing."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from kbqa.answering.pipeline import Pipeline
from kbqa.answering.reading import Analysis
from kbqa.engines.lookup import relation_words
from kbqa.errors import KBQAError
from kbqa.links.dataset import relation_phrase
from kbqa.links.drift import Drift
from kbqa.links.gaps import Gap, gap_in
from kbqa.links.model import LinkModel, scorer_of
from kbqa.links.phrases import mention_key
from kbqa.links.roles import Fitting
from kbqa.result import MAX_GUESSES, Answer, Result, guess_table
from kbqa.store.index import Index
from kbqa.store.source import PathLike

_CONSIDERED = 100  # mentions, of which some will not fit
_RETRAIN = "Train it again with `kbqa links train`."
_OLDER = f"The link model is older than the data. {_RETRAIN}"
_OUTGROWN = f"The data has changed too much for the link model to guess. {_RETRAIN}"


class LinkGuesser:
    """Serves one KB, through all of its edits."""

    def __init__(self, folder: PathLike) -> None:
        self._model = LinkModel(folder)
        self._drifts: WeakKeyDictionary[Index, Drift] = WeakKeyDictionary()
        self._is_attached = False

    def attach(self, index: Index, name: str) -> None:
        """Only the first index may be refused: a server must go on serving what an edit brings."""
        if self._drift(index).is_other_kb and not self._is_attached:
            raise KBQAError(
                f"The link model {self._model.path} was trained on another KB: "
                f"{name} shares few or no facts with the {self._model.training['data']} that it "
                "was given. Train one on this KB with `kbqa links train`."
            )
        self._is_attached = True

    def fill(
        self,
        result: Result,
        analysis: Analysis,
        pipeline: Pipeline,
        threshold: float,
        number: int | None,
    ) -> Result:
        """Only a decline is changed, and so never a stored answer."""
        gap = gap_in(result, analysis, pipeline, threshold, number)
        if gap is None:
            return result
        drift = self._drift(pipeline.index)
        if drift.is_other_kb:
            return replace(result, message=f"{result.message} {_OUTGROWN}")
        if not (answers := self._answers(gap, pipeline)):
            return result
        notes = [_OLDER] * drift.has_changed
        declined, relation = gap.declined, pipeline.index.relations[gap.hop.relation]
        return replace(
            declined,
            status="answered",
            source="predicted",
            confidence=round(declined.confidence * (answers[0].score or 0), 4),
            answers=answers,
            total=len(answers),
            reason=None,
            message=" ".join([declined.message, *notes]),
            suggestions=[],
            assumptions=[*declined.assumptions, *notes],
            **guess_table(relation_words(relation), answers)._asdict(),
        )

    def _drift(self, index: Index) -> Drift:
        """A database's index is replaced whenever it is read again, with no call of `attach`."""
        if index not in self._drifts:
            self._drifts[index] = Drift.between(scorer_of(self._model).knowledge, index)
        return self._drifts[index]

    def _answers(self, gap: Gap, pipeline: Pipeline) -> list[Answer]:
        index, step, label = pipeline.index, gap.hop, gap.label
        if not label.strip():
            return []
        relation = relation_phrase(index.relations[step.relation])
        triple = (None, relation, label) if step.inverse else (label, relation, None)
        # A fact that the model knows and the KB lacks was removed, or is a namesake's.
        guesses = self._model.predict(*triple, top=_CONSIDERED, new_only=True)
        fitting = Fitting(index, step, pipeline.layout.is_tabular)
        answers = []
        for mention, score, _ in guesses:
            if mention_key(mention) == mention_key(label):
                continue
            if (node := fitting.node_named(mention)) is not None:
                is_entity = not index.is_value[node]
                answers.append(Answer(index.key(node), index.label(node), is_entity, score))
            if len(answers) == MAX_GUESSES:
                break
        return answers
