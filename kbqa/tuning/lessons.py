"""Programs for a user's own questions, found from their SQL or from their answers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random

from kbqa.answering.querying import QueryPipeline
from kbqa.engines.outcome import TableOutcome
from kbqa.linking.linked import Linked
from kbqa.parser.decoding import Breadth
from kbqa.parser.program import AGGREGATES, ORDERS, Program, ProgramError, Words
from kbqa.parser.training.examples import Example, Lessons
from kbqa.parser.training.from_sql import program_of
from kbqa.parser.training.grounding import grounded
from kbqa.query.tree import Step

_BREADTH = Breadth(24, 18.0)
_VARIED, _MOST_TRIED = 4, 400


class OwnLessons:
    """Collects the examples. `is_needed` says whether the parser gets any of them wrong."""

    def __init__(self, pipeline: QueryPipeline) -> None:
        self._pipeline, self._setting = pipeline, pipeline.setting
        self._lessons = Lessons(pipeline.index, pipeline.parser.matcher, Random(0))
        self.examples: list[Example] = []
        self.is_needed = False

    def add(self, text: str, sql: str, is_right: Callable[[TableOutcome], bool]) -> bool:
        """False if no program was found."""
        linked = self._pipeline.link_for_parser(text)
        parse = self._pipeline.parser.parse(self._setting.scenes.of(linked), _BREADTH)
        written = [own.program for own in parse.programs]
        with suppress(ProgramError):
            if sql:
                catalog = self._setting.catalog
                program = grounded(program_of(sql, catalog), linked, catalog)
            else:
                program = self._giving(written, linked, is_right)
            self.examples += self._lessons.examples(linked, program)
            self.is_needed |= written[:1] != [program]
            return True
        return False

    def _giving(
        self, written: Sequence[Program], linked: Linked, is_right: Callable[[TableOutcome], bool]
    ) -> Program:
        """The likeliest that gives the answer, and uses as many of the question's values as any."""
        varied = (other for program in written[:_VARIED] for other in self._variants(program))
        best: tuple[int, Program] | None = None
        most = max(map(_quoted, written[:_VARIED]), default=0)
        for program in islice(dict.fromkeys([*written, *varied]), _MOST_TRIED):
            if best is None or _quoted(program) > best[0]:
                with suppress(ProgramError):
                    query, findings = self._setting.query(program, linked)
                    outcome = None if findings.unknown else self._pipeline.run(query)
                    if outcome and not outcome.is_empty and is_right(outcome):
                        best = _quoted(program), program
            if best and (best[0] >= most or best[1] == written[0]):
                break
        if best is None:
            raise ProgramError("no program gives the answer")
        return best[1]

    def _variants(self, program: Program) -> Iterator[Program]:
        for place, token in enumerate(program):
            others: Sequence[Step | str] = next((g for g in (AGGREGATES, ORDERS) if token in g), ())
            if isinstance(token, Step):
                others = [r.step for r in self._setting.catalog.owned[token.owner] if r.offered]
            yield from ((*program[:place], other, *program[place + 1 :]) for other in others)


def _quoted(program: Program) -> int:
    return sum(isinstance(token, Words) for token in program)
