"""The paper's way, for Freebase: link, re-rank with M-HMN, and look up in the index."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from kbqa.answering.pipeline import TAUGHT_CONFIDENCE, Pipeline
from kbqa.answering.reading import Analysis, Reading
from kbqa.catalog.schema import ANYTHING
from kbqa.chains.choosing import ChoosingSearch
from kbqa.chains.queries import start_of
from kbqa.chains.search import Chain, Search, rivals_of
from kbqa.corrections.storing import Corrections
from kbqa.corrections.version1 import taught_chain
from kbqa.decision.checker import MOST_READINGS, bundled_checker
from kbqa.decision.coverage import habits_of
from kbqa.decision.doubts import Doubt, left_over, misread_name
from kbqa.decision.lookups import lookup_confidence, shares_of, words_left
from kbqa.engines.lookup import Facts, answers_at, edges_along, facts_of, relation_words
from kbqa.errors import KBQAError
from kbqa.linking.linked import Linked, Linking
from kbqa.linking.style import freebase_style
from kbqa.mhmn.matcher import Matcher
from kbqa.parser.decoding import Parser
from kbqa.parser.operations import Operation, operation_asked
from kbqa.query import tree
from kbqa.query.outline import Outline
from kbqa.query.tree import SELF, Compare, Path, Query, Step
from kbqa.query.wording import of_words
from kbqa.result import MAX_ROWS, Answer, Column, Constraint, PathStep, Subject, Table
from kbqa.store.arrays import among
from kbqa.store.index import Index

_NO_RELATION_LOGIT = -1.0
_CALLED, _SURELY_CALLED = 0.61, 0.88  # under the first, a word such as "which" calls by chance


@dataclass(frozen=True)
class LookupOutcome:
    """`label` is a count, or yes or no, in place of the chain's ends."""

    index: Index
    chain: Chain
    label: str | None = None

    @property
    def is_empty(self) -> bool:
        return not len(self.chain.levels[-1])

    @property
    def content(self) -> Hashable:
        return self.chain.levels[-1].tobytes()

    def is_unrecorded(self) -> bool:
        return self.chain.features.unrecorded

    def answers(self, limit: int) -> list[Answer]:
        if self.label is not None:
            return [Answer(self.label, self.label)]
        return answers_at(self.index, self.chain.levels[-1][:limit])

    def total(self) -> int:
        return len(self.chain.levels[-1]) if self.label is None else 1

    def table(self) -> Table:
        name = relation_words(self.index.relations[self.chain.hops[-1].relation])
        if self.label is None:
            return Table(
                [Column(name, "link")], [[a.label] for a in self.answers(MAX_ROWS)], self.total()
            )
        if self.label.isdigit():
            return Table([Column(f"count of {name}", "number")], [[int(self.label)]], 1)
        return Table([Column("answer", "text")], [[self.label]], 1)

    def facts(self) -> Facts:
        return facts_of(self.index, edges_along(self.index, self.chain.levels, self.chain.hops))


class FreebasePipeline(Pipeline):
    teaches_queries = False

    def __init__(
        self, index: Index, matcher: Matcher, parser: Parser, corrections: Corrections
    ) -> None:
        super().__init__(index, matcher, corrections, freebase_style())
        self._parser = parser
        self._chooser = self.chooser  # opened now, so that copies of the pipeline share it
        if self._chooser:
            self.linking = Linking(index, matcher, freebase_style(), self._chooser.phrasebook)

    def search(self, linked: Linked, exhaustive: bool = False) -> Search:
        if self._chooser is None:
            return super().search(linked, exhaustive)
        return ChoosingSearch(
            linked, self.linking, self.layout, self._chooser, self.reranks, exhaustive
        )

    def analyse(self, text: str, persistent: bool = False) -> Analysis:
        linked = self.link(text)
        search, question = self.search(linked), linked.question
        readings, chains = list[Reading](), search.chains
        for correction in self.corrections.by_precedence():
            if not readings and (chain := taught_chain(correction, linked, lambda: search)):
                asked = self._asked(chain, linked)
                asked = (
                    asked if asked.name == correction.operation else Operation(correction.operation)
                )
                readings.append(self._reading(chain, linked, TAUGHT_CONFIDENCE, asked))
        if not chains:
            tagged = [
                i for i, tag in enumerate(question.tags) if tag > 0 and question.is_content[i]
            ]
            return Analysis(linked, search, tuple(readings), left_over(tagged, question, False))

        best, rivals, shares = chains[0], rivals_of(chains[0], chains, False), shares_of(chains)
        left, asked = words_left(best, linked), self._asked(best, linked)
        mention = best.anchor.mention
        doubt = misread_name([mention], left, question, self.index)
        if doubt is None and asked.name == "other":
            doubt = Doubt("unexplained")
        elif doubt is None and rivals and best.features.relation > _NO_RELATION_LOGIT:
            doubt = Doubt("ambiguous", mention.span)
        confidence = min(lookup_confidence(chains, linked), doubt.ceiling if doubt else 1.0)
        confidence *= 1 - TAUGHT_CONFIDENCE if readings else 1
        for chain in dict.fromkeys([best, *rivals, *chains]):
            reading = self._reading(chain, linked, confidence * shares[chain] / shares[best], asked)
            is_new = all(reading.outcome.content != other.outcome.content for other in readings)
            if is_new and len(readings) < MOST_READINGS and (chain is best or reading.has_answer):
                readings.append(replace(reading, doubt=doubt if chain in (best, *rivals) else None))
        strangers = [i for i in left if question.tags[i] > 0]
        worry = left_over(strangers, question, mention.score > 0)
        if best.features.relation < _NO_RELATION_LOGIT and not (worry and mention.score <= 0):
            worry = Doubt("no_such_relation" if mention.score > 0 else "no_name")
        return Analysis(linked, search, tuple(readings), worry)

    def _asked(self, chain: Chain, linked: Linked) -> Operation:
        """The parser doubles a question's time, so it is asked only if a word calls for a job."""
        mention, vocabulary = chain.anchor.mention, self._parser.matcher.vocabulary
        tokens = np.array([vocabulary.word_ids(word)[0] for word in linked.question.words])
        calls = np.delete(habits_of(bundled_checker().habits, tokens), range(*mention.span), 0)
        if (call := calls[:, 1:].max(initial=0)) < _CALLED:
            return Operation()
        label = relation_words(self.index.relations[chain.hops[-1].relation])
        asked = operation_asked(self._parser, linked, mention, label)
        is_undone = call > _SURELY_CALLED and not _is_number(chain, self.index)
        return Operation("other") if asked.name == "list" and is_undone else asked

    def reading_of(self, chain: Chain, linked: Linked, confidence: float) -> Reading:
        return self._reading(chain, linked, confidence, self._asked(chain, linked))

    def reading_for(self, query: Query) -> Reading:
        raise KBQAError("A Freebase index is only looked up, and runs no query. Ask in words.")

    def _reading(
        self, chain: Chain, linked: Linked, confidence: float, asked: Operation
    ) -> Reading:
        index, question, ends = self.index, linked.question, chain.levels[-1]
        relations = [index.relations[hop.relation] for hop in chain.hops]
        start = start_of(chain, question, index)
        node = chain.anchor.nodes[0]
        subject = Subject(index.key(node), index.label(node), start.span or (0, 0), True)
        outline = Outline(subject, tuple(PathStep(relation.key, False) for relation in relations))
        words = subject.label
        for relation in relations:
            words = of_words(relation_words(relation), words)
        path = Path(tuple(Step(ANYTHING, relation.key) for relation in relations))
        shown: tree.Value = path
        label = None
        # A stored number is the count already.
        if asked.name == "count" and not _is_number(chain, index):
            shown, label, words = (
                tree.Aggregate("count", path),
                str(len(ends)),
                f"a count of {words}",
            )
        elif asked.name == "verify" and asked.target is not None:
            nodes, span = asked.target.nodes, question.characters(asked.target.span)
            node = nodes[among(nodes, ends).argmax()]
            target = Subject(index.key(node), index.label(node), span, True)
            shown = tree.Verdict(
                Compare(path, "=", tree.Things((target.id,), target.label, span=span))
            )
            label, words = "yes" if node in ends else "no", f"whether {words} is {target.label}"
            outline = outline._replace(
                constraints=(Constraint("entity", target, (), len(relations)),)
            )
        if label is not None:
            outline = outline._replace(operation=asked.name, is_chain=False)
        query = Query(ANYTHING, (shown,), Compare(SELF, "=", start))
        return Reading(query, words, outline, LookupOutcome(index, chain, label), confidence)


def _is_number(chain: Chain, index: Index) -> bool:
    ends = chain.levels[-1]
    return len(ends) == 1 and index.label(ends[0]).isdigit()
