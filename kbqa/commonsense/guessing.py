"""Generated tails, as the result of an everyday question that the KB declines."""

from functools import cache, lru_cache, partial
from typing import Any

from kbqa.answering.pipeline import Pipeline
from kbqa.answering.reading import Analysis
from kbqa.commonsense.decoding import Tail
from kbqa.commonsense.known import is_in_kb
from kbqa.commonsense.model import CommonsenseModel, part_for, queries_about, query_of
from kbqa.commonsense.names import has_name
from kbqa.commonsense.prompts import MAX_HEAD_CHARACTERS, NO_TAIL, Query, folded
from kbqa.commonsense.questions import QuestionReader
from kbqa.commonsense.relations import ATOMIC, relation_named
from kbqa.commonsense.sentences import sentence, shown_head, shown_tail
from kbqa.deadline import off_the_clock
from kbqa.english.lexicon import FUNCTION_WORDS, stem
from kbqa.progress import Progress
from kbqa.result import MAX_GUESSES, Answer, PathStep, Result, Subject, guess_table
from kbqa.store.source import PathLike

TAILS_IN_OVERVIEW = 5
_SPARE_TAILS = 2  # in place of those that say nothing
_KEPT_RESULTS = 256


class CommonsenseGuesser:
    def __init__(self, folder: PathLike | None, progress: Progress | None) -> None:
        self._model = CommonsenseModel(folder, progress=progress)
        relations = list(map(relation_named, self._model.relations))
        self._reader_for = cache(partial(QuestionReader, relations))
        # A page asks for a result and then for its explanation.
        self._tails = lru_cache(_KEPT_RESULTS)(self._generate)

    def load(self) -> None:
        for relation in self._model.relations:
            _ = part_for(self._model, relation).gpt

    @off_the_clock()  # the first answer may have to download the model
    def fill(
        self,
        result: Result,
        analysis: Analysis,
        pipeline: Pipeline,
        threshold: float,
        number: int | None,
    ) -> Result:
        if number is not None or result.status == "answered" or result.reason == "ambiguous":
            return result
        linked = pipeline.link(analysis.linked.question.text)
        question = linked.question
        match = self._reader_for(pipeline.matcher).read(question)
        if match is None or match.confidence < threshold:
            return result
        if is_in_kb(linked, match.span, pipeline.index):
            return result
        head, relation = question.typed(match.span), match.relation
        part = part_for(self._model, relation.name)
        said = f"{match.lead} {head}" if relation.source == ATOMIC else head
        if len(said) > MAX_HEAD_CHARACTERS or has_name(question, match.span, part):
            return result
        query = query_of(self._model, (said, relation.name))
        if not (tails := self._tails((query,), MAX_GUESSES)[0]):
            return result
        before = question.places[match.span[0] - 1].text if match.span[0] else ""
        answers = [Answer(tail, tail, score=score) for tail, score in tails]
        return Result(
            result.question,
            "answered",
            round(match.confidence * tails[0].score, 4),
            answers=answers,
            total=len(tails),
            subject=Subject(query.head, head, question.characters(match.span)),
            path=[PathStep(relation.name, False)],
            query=sentence(query, before),
            message="The KB has no answer to this.",
            source="generated",
            **guess_table(relation.title, answers)._asdict(),
        )

    def about(self, head: str) -> dict[str, Any]:
        queries = queries_about(self._model, head)
        found = self._tails(tuple(queries), TAILS_IN_OVERVIEW)
        return {
            "head": shown_head(queries[0].head),
            "source": "generated",
            "relations": [
                {
                    "relation": query.relation,
                    "label": relation_named(query.relation).title,
                    "tails": [tail.to_dict() for tail in tails],
                }
                for query, tails in zip(queries, found, strict=True)
            ],
        }

    def _generate(self, queries: tuple[Query, ...], top: int) -> list[list[Tail]]:
        found = self._model.generate_many(queries, top=top + _SPARE_TAILS)
        return [_shown(tails, query)[:top] for query, tails in zip(queries, found, strict=True)]


def _shown(tails: list[Tail], query: Query) -> list[Tail]:
    """ "Thank personx" and "thank x" are shown alike, so the better one stands for both."""
    shown: dict[str, float] = {}
    for tail, score in tails:
        if _says_something(tail, query.head):
            shown.setdefault(shown_tail(tail, query.relation), score)
    return [Tail(*pair) for pair in shown.items()]


def _says_something(tail: str, head: str) -> bool:
    """A likely tail often repeats its head: a hammer is used to "hammer"."""
    return folded(tail) != NO_TAIL and not _stems(tail) <= _stems(head)


def _stems(text: str) -> set[str]:
    words = folded(text).split()
    content = [word for word in words if word not in FUNCTION_WORDS] or words
    return {stem(word).replace("iz", "is") for word in content}
