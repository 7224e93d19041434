"""Examples from SimpleQuestions for Wikidata, which asks properties in both directions."""

import json
from collections.abc import Iterable
from pathlib import Path
from random import Random

from kbqa.english.words import name_key
from kbqa.errors import KBQAError
from kbqa.evaluation.locating import Located
from kbqa.evaluation.question_files import read_questions
from kbqa.linking.patterns import pattern_of
from kbqa.mhmn.network.settings import Settings
from kbqa.mhmn.training.examples import Example, Mistakes, Source
from kbqa.mhmn.views import PathViews, plain_step

LABELS_FILE = "property_labels.json"
_PER_PROPERTY = 170  # per epoch: ten properties have most of the questions


class WikidataSource(Source):
    """The file has no names, so mentions come from the same questions in SimpleQuestions."""

    def __init__(self, path: Path, located: Iterable[Located], settings: Settings) -> None:
        self.name, self._negatives = path.name, settings.negatives
        try:
            self._labels = json.loads(path.with_name(LABELS_FILE).read_text(encoding="utf-8"))
        except (OSError, ValueError) as error:
            raise KBQAError(f"{path.name} needs a valid {LABELS_FILE} beside it.") from error
        by_words = {question.words: question for question in located}
        self.questions: list[tuple[str, Located]] = []
        for question in read_questions(path):
            twin = by_words.get(tuple(name_key(question.text).split()))
            if twin and f"P{question.relation[1:]}" in self._labels:
                self.questions.append((question.relation, twin))
        if not self.size:
            raise KBQAError(f"{path.name} needs the same split of SimpleQuestions given with it.")

    def validation_examples(self) -> list[Example]:
        return self.training_examples(Random(0), {})

    def training_examples(self, rng: Random, mistakes: Mistakes) -> list[Example]:
        by_property: dict[str, list[Located]] = {}
        for code, question in self.questions:
            by_property.setdefault(code, []).append(question)
        asked, every = list(by_property), list(self._labels)
        examples = []
        for gold, questions in by_property.items():
            reverse = ("R" if gold[0] == "P" else "P") + gold[1:]
            for question in rng.sample(questions, min(len(questions), _PER_PROPERTY)):
                codes = [reverse, *rng.choices(asked, k=self._negatives * 2 // 3)]
                codes += rng.choices(every, k=self._negatives - len(codes))
                start = question.relation.split(".")[-2:][0] if rng.random() < 0.3 else ""
                wrong = [self._views(code, start) for code in dict.fromkeys(codes) if code != gold]
                pattern = pattern_of(question.words, question.span)
                examples.append(
                    Example(pattern, [self._views(gold, start)], wrong, none_weight=0.2)
                )
        return examples

    def _views(self, code: str, start_type: str) -> PathViews:
        label = self._labels[f"P{code[1:]}"]
        if code[0] == "R":
            return (plain_step(label, value_type=start_type, inverse=True),)
        return (plain_step(label, start_type),)
