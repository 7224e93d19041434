"""`KBQA`, which the command line, the web app and evaluation all call."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from kbqa.answering.deciding import concluded, decide, described, pick
from kbqa.answering.explaining import explain
from kbqa.answering.fallbacks import Fallbacks
from kbqa.answering.given import checked_reading, including, whole_table
from kbqa.answering.opening import bundled_matcher, open_pipeline, open_remote
from kbqa.answering.pipeline import DEFAULT_MIN_CONFIDENCE, Pipeline
from kbqa.answering.reading import Analysis
from kbqa.answering.teaching import reading_giving, teach
from kbqa.corrections.storing import Correction, Corrections
from kbqa.deadline import DEFAULT_SECONDS, checked_limit, limited_to
from kbqa.engines.rows import rows_of
from kbqa.errors import KBQAError, SourceError, TimeLimitError
from kbqa.folders import data_folder
from kbqa.linking.mentions import Linker
from kbqa.linking.patterns import written_pattern
from kbqa.linking.question import check_question
from kbqa.mhmn.chooser.choosing import is_pool
from kbqa.mhmn.matcher import Matcher
from kbqa.mhmn.model_folder import ModelFolder
from kbqa.mhmn.views import MAX_STEPS, written_path
from kbqa.progress import Progress
from kbqa.query.json_form import query_from_json
from kbqa.result import Reason, Result
from kbqa.sources import ReadOptions, is_frame, read_records
from kbqa.sources.graph import Graph
from kbqa.store.source import KBSource, PathLike

Record = Mapping[str, Any]
_Method = TypeVar("_Method", bound=Callable[..., Any])


def _timed(method: _Method) -> _Method:
    @wraps(method)
    def within_limit(qa: "KBQA", *arguments: Any, **options: Any) -> Any:
        with limited_to(checked_limit(qa.time_limit)):
            return method(qa, *arguments, **options)

    return cast(_Method, within_limit)


class KBQA:
    """Answers questions from one KB. Threads may share it. Make one with `open` or `from_*`.

    A question that takes over `time_limit` seconds raises TimeLimitError. Set it to 0 for none.
    """

    time_limit: float = DEFAULT_SECONDS

    def __init__(
        self,
        pipeline: Pipeline,
        name: str,
        min_confidence: float | None = None,
        fallbacks: Fallbacks | None = None,
    ) -> None:
        self._opened, self.name, self._fallbacks = pipeline, name, fallbacks or Fallbacks()
        self.min_confidence = _threshold(min_confidence, DEFAULT_MIN_CONFIDENCE)
        if self._fallbacks.links is not None:
            self._fallbacks.links.attach(pipeline.index, name)

    @property
    def _pipeline(self) -> Pipeline:
        self._opened = self._opened.latest()
        return self._opened

    @classmethod
    def open(
        cls,
        kb: PathLike | Iterable[PathLike] | Any = None,
        model: PathLike | None = None,
        *,
        options: ReadOptions | None = None,
        min_confidence: float | None = None,
        linker: Linker | None = None,
        links: PathLike | None = None,
        commonsense: bool | PathLike | None = None,
    ) -> "KBQA":
        """`kb` is an index folder, a file, several files, a data frame, a dict of frames by
        name, or the URL of a database or a SPARQL endpoint; without it, the world KB.

        `links` is a link model's folder. With it, a missing fact gets guesses. With
        `commonsense`, True or a model's folder, everyday questions get generated answers.
        """
        fallbacks = load_fallbacks(links, commonsense)
        if is_frame(kb) or isinstance(kb, Mapping):
            options = options or ReadOptions()
            graph = read_records(kb, options)
            pipeline = _pipeline_over(graph, model, options.date_order).linked_by(linker)
            return cls(pipeline, "records", min_confidence, fallbacks)
        source = KBSource.of(kb, options)
        return open_source(source, load_matcher(model), min_confidence, linker, None, fallbacks)

    @classmethod
    def from_triples(
        cls, triples: Iterable[Sequence[Any]], model: PathLike | None = None
    ) -> "KBQA":
        from kbqa.sources.graphs.triples import read_triples

        return cls(_pipeline_over(read_triples(triples), model, None), "triples")

    @classmethod
    def from_records(
        cls,
        records: Iterable[Record] | Mapping[str, Iterable[Record]],
        model: PathLike | None = None,
        *,
        options: ReadOptions | None = None,
    ) -> "KBQA":
        """`records` are the rows of a table, or several tables by their names."""
        options = options or ReadOptions()
        return cls(
            _pipeline_over(read_records(records, options), model, options.date_order), "records"
        )

    @_timed
    def ask(
        self, question: str, min_confidence: float | None = None, *, reading: int | None = None
    ) -> Result:
        """`reading` is the number of one of an earlier result's alternatives."""
        threshold = _threshold(min_confidence, self.min_confidence)
        analysis = self._pipeline.analyse(question, threshold == 0 or reading is not None)
        result = decide(analysis, (analysis.by or self._pipeline).index, threshold, reading)
        return self._with_guesses(result, analysis, threshold, reading)

    @_timed
    def run(self, tree: Mapping[str, Any]) -> Result:
        """Run a query that is given as its JSON, such as a result's `tree` that was edited."""
        reading = checked_reading(query_from_json(dict(tree)), self._pipeline)
        return concluded(described(reading.words, reading), reading, self._pipeline.index)

    @_timed
    def with_all_rows(self, result: Result) -> Result:
        """The result with its whole table, past the 1,000 rows that `ask` and `run` give."""
        if result.total_rows <= len(result.rows):
            return result
        return replace(result, rows=rows_of(whole_table(result, self._pipeline)))

    def _with_guesses(
        self, result: Result, analysis: Analysis, threshold: float, reading: int | None
    ) -> Result:
        pipeline = analysis.by or self._pipeline
        for guesser in self._fallbacks.guessers:
            result = guesser.fill(result, analysis, pipeline, threshold, reading)
        return result

    def ask_many(
        self, questions: Iterable[str], min_confidence: float | None = None
    ) -> list[Result]:
        if isinstance(questions, str):
            raise KBQAError("ask_many takes a list of questions. For one question, call ask.")
        return [self.ask(question, min_confidence) for question in questions]

    @_timed
    def explain(self, question: str, *, reading: int | None = None) -> dict[str, Any]:
        """The result, with its candidates, the attention heat map and the views' weights."""
        analysis = self._pipeline.analyse(question, self.min_confidence == 0 or reading is not None)
        return explained(self, analysis, reading)[1]

    def score_relations(self, pattern: str, relations: Iterable[str]) -> list[float]:
        """A logit for each. `<e>` marks the entity, `..` joins a chain and `^` reverses a step.

        Freebase relations, given with no others, are scored as the pool of one subject.
        """
        check_question(pattern)
        index = self._pipeline.index
        paths = []
        for text in relations:
            paths.append(written_path(text, index.relations_by_key))
            if len(paths[-1]) > MAX_STEPS:
                raise KBQAError(
                    f"{text!r} chains {len(paths[-1])} relations. The limit is {MAX_STEPS}."
                )
        encoded = self._pipeline.matcher.encode(written_pattern(pattern))
        if is_pool(paths) and (chooser := self._pipeline.chooser):
            scores = chooser.read(encoded).scores(paths)
            return [scores[path] for path in paths]
        encoded.score(sorted(paths))
        return [encoded.scores[path].relation for path in paths]

    @_timed
    def teach(
        self,
        question: str,
        answer: str | Sequence[str] | None = None,
        *,
        reading: int | None = None,
        tree: Mapping[str, Any] | None = None,
    ) -> Correction:
        """From now on, read this wording in the way that gives `answer`, as the reading with that
        number, or as the query `tree`, which is one of this question's results' and may be edited.
        """
        pipeline = self._pipeline
        if sum(given is not None for given in (answer, reading, tree)) != 1:
            raise KBQAError(
                "Give either the right answer or the right reading, and only one of them."
            )
        if answer is None:
            analysis = pipeline.analyse(question, persistent=True)
            pipeline = analysis.by or pipeline
            if tree is not None:
                analysis, reading = including(analysis, query_from_json(dict(tree)), pipeline)
            found = pick(analysis, reading or 0)
            labels = [shown.label for shown in found.outcome.answers(3)]
        else:
            pipeline = pipeline.knowing(question)
            labels = list(map(str, answer)) if isinstance(answer, list | tuple) else [str(answer)]
            fitting = reading_giving(labels, question, pipeline.taught_only()) if labels else None
            if fitting is None:
                raise KBQAError(
                    f"No reading of the question gives {', '.join(labels)!r}. Check that the KB "
                    f"holds that answer, within {MAX_STEPS} facts of something the question names."
                )
            found = fitting
        return teach(found, pipeline.link(question).question, ", ".join(labels), pipeline)

    def corrections(self) -> list[Correction]:
        return list(self._pipeline.corrections.listed())

    def forget(self, number: int) -> Correction:
        """Remove a correction, counted from 1 in the order of `corrections`."""
        return self._pipeline.corrections.remove(number)

    def info(self) -> dict[str, Any]:
        return {"name": self.name, **self._pipeline.index.summary()}


def load_matcher(model: PathLike | None) -> Matcher:
    return bundled_matcher() if model is None else Matcher(ModelFolder(Path(model).expanduser()))


def load_fallbacks(
    links: PathLike | None, commonsense: bool | PathLike | None, progress: Progress | None = None
) -> Fallbacks:
    """Each package is slow to import, and so is imported only when it is named."""
    guesser = generator = None
    if links is not None:
        from kbqa.links.guessing import LinkGuesser

        guesser = LinkGuesser(links)
    if commonsense:
        from kbqa.commonsense.guessing import CommonsenseGuesser

        generator = CommonsenseGuesser(None if commonsense is True else commonsense, progress)
    return Fallbacks(guesser, generator)


def corrections_of(source: KBSource) -> Corrections:
    return Corrections(data_folder() / "corrections" / f"{source.identity}.json", source.name)


def open_source(
    source: KBSource,
    matcher: Matcher,
    min_confidence: float | None = None,
    linker: Linker | None = None,
    progress: Progress | None = None,
    fallbacks: Fallbacks | None = None,
) -> KBQA:
    if source.address:
        if fallbacks and fallbacks.links:
            raise KBQAError(f"A link model needs all of a KB's facts, and {source.name} is remote.")
        pipeline = open_remote(source.address, source.options, matcher, corrections_of(source))
    else:
        pipeline = open_pipeline(source.open(progress), matcher, corrections_of(source))
    return KBQA(pipeline.linked_by(linker), source.name, min_confidence, fallbacks)


def pipeline_of(qa: KBQA) -> Pipeline:
    """For kbqa's own packages. What it returns is no part of the public interface."""
    return qa._pipeline


def ask_among_others(qa: KBQA, question: str, min_confidence: float | None = None) -> Result:
    """For kbqa's own packages: a failure is a decline that says so, and spares the rest."""
    try:
        return qa.ask(question, min_confidence)
    except (SourceError, TimeLimitError) as error:
        reason: Reason = "source_failed" if isinstance(error, SourceError) else "out_of_time"
        return Result(question, "unsure", reason=reason, message=str(error))


def explained(qa: KBQA, analysis: Analysis, reading: int | None) -> tuple[Result, dict[str, Any]]:
    """For kbqa's own packages: what `ask` and `explain` give, from one analysis."""
    pipeline = analysis.by or qa._pipeline
    decided = decide(analysis, pipeline.index, qa.min_confidence, reading)
    result = qa._with_guesses(decided, analysis, qa.min_confidence, reading)
    explanation = explain(result, analysis, pipeline)
    if result.path != decided.path:  # these would be of another reading
        explanation |= {"attention": None, "views": []}
    return result, explanation


def _pipeline_over(graph: Graph, model: PathLike | None, date_order: str | None) -> Pipeline:
    from kbqa.store.building import passing_index

    index = passing_index(graph, date_order)
    return open_pipeline(index, load_matcher(model), Corrections(), keep=False)


def _threshold(given: float | None, default: float) -> float:
    if given is not None and not 0 <= given <= 1:
        raise KBQAError(f"The minimum confidence is {given}. Give a number from 0 to 1.")
    return default if given is None else given
