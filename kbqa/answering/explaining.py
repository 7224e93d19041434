"""Why a question was read as it was, in the values that the model itself computed."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from kbqa.answering.browsing import describe
from kbqa.answering.pipeline import Pipeline
from kbqa.answering.reading import Analysis
from kbqa.chains.search import Search
from kbqa.engines.lookup import Hop
from kbqa.english.words import PLACEHOLDER
from kbqa.linking.patterns import Span, pattern_of
from kbqa.mhmn.views import MAX_STEPS, PathViews, whole_type_step
from kbqa.mhmn.vocabulary import Vocabulary
from kbqa.result import PathStep, Result, Subject

CANDIDATES_SHOWN = 8
_DIGITS = 4


def explain(result: Result, analysis: Analysis, pipeline: Pipeline) -> dict[str, Any]:
    """JSON-safe. The attention and the views are M-HMN's, for the reading's subject and path."""
    search = analysis.search or pipeline.search(analysis.linked)
    explanation: dict[str, Any] = {
        "result": result.to_dict(),
        "candidates": _candidates(search, pipeline),
        "attention": None,
        "views": [],
    }
    if result.subject and analysis.readings:
        span, path = _views(result.subject, result.path, search)
        explanation |= _matching(span, path, search, pipeline.matcher.vocabulary)
    return explanation


def _views(subject: Subject, path: list[PathStep], search: Search) -> tuple[Span | None, PathViews]:
    layout, known = search.layout, search.layout.index.relation_ids
    hops = tuple(Hop(known[key], inverse) for key, inverse in path if key in known)
    span = search.linked.question.span_at(*subject.span)
    for chain in search.chains if span else ():
        if chain.anchor.mention.span == span and [h[:2] for h in chain.hops] == [
            h[:2] for h in hops
        ]:
            return span, chain.views
    views = tuple(layout.views(hop.relation, hop.inverse, -1) for hop in hops)
    return span, (views if span and views else (whole_type_step(subject.label), *views))[:MAX_STEPS]


def reading_number(result: Result) -> int:
    """The number of the result's own reading: the one that its alternatives lack."""
    taken = {alternative.number for alternative in result.alternatives}
    return min(set(range(len(taken) + 1)) - taken)


def _candidates(search: Search, pipeline: Pipeline) -> dict[str, Any]:
    candidates, question = search.candidates, search.linked.question
    reranked: list[int] = np.argsort(-candidates.reranked, kind="stable").tolist()

    def described(row: int) -> dict[str, Any]:
        return describe(pipeline.index, int(candidates.nodes[row])) | {
            "mention": question.typed(candidates.mentions[candidates.owners[row]].span),
            "linker_rank": row + 1,
            "linker_score": round(float(candidates.linked[row]), _DIGITS),
            "reranked_rank": reranked.index(row) + 1,
            "reranked_score": round(float(candidates.reranked[row]), _DIGITS),
        }

    return {
        "total": len(reranked),
        "before": [described(row) for row in range(len(reranked))[:CANDIDATES_SHOWN]],
        "after": [described(row) for row in reranked[:CANDIDATES_SHOWN]],
    }


def _matching(
    span: Span | None, path: PathViews, search: Search, vocabulary: Vocabulary
) -> dict[str, Any]:
    affinity, weights = search.encoded(span).attention(path)
    relation_tokens: list[str] = []
    rows: list[list[float]] = []
    for step, matrix in zip(path, affinity, strict=True):
        # The network matches a view's first few tokens after the opening one. The rest is padding.
        ids = vocabulary.view_ids(step.name)[len(vocabulary.opening) :][: len(matrix)]
        relation_tokens += _tokens(ids, vocabulary)
        rows += matrix[: len(ids)].astype(float).round(_DIGITS).tolist()
    texts = {
        "subject type": path[0].subject,
        "relation name": " > ".join(step.name for step in path),
        "object type": path[-1].object,
    }
    pattern_ids = vocabulary.pattern_ids(pattern_of(search.linked.question.words, span))
    return {
        "attention": {
            "question_tokens": _tokens(pattern_ids, vocabulary),
            "relation_tokens": relation_tokens,
            "affinity": rows,
        },
        "views": [
            {"name": name, "text": text, "weight": round(weight, _DIGITS)}
            for (name, text), weight in zip(texts.items(), weights.tolist(), strict=True)
        ],
    }


def _tokens(ids: list[int], vocabulary: Vocabulary) -> list[str]:
    placeholder = vocabulary.word_ids(PLACEHOLDER)
    name = _token_namer(vocabulary)
    return [PLACEHOLDER if i in placeholder else name(i) or "" for i in ids]


@lru_cache(maxsize=2)
def _token_namer(vocabulary: Vocabulary) -> Callable[[int], str | None]:
    """A tokenizer names its tokens only once compiled, which is too slow to repeat."""
    return vocabulary.tokenizer.compile().id_to_token
