"""Whether one result is right, by the rule of its kind of question."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kbqa.api import KBQA, pipeline_of
from kbqa.deadline import limited_to
from kbqa.errors import KBQAError
from kbqa.evaluation.ambiguity import is_ambiguous
from kbqa.evaluation.question_files import Question
from kbqa.linking.question import check_question
from kbqa.linking.reranking import top_candidates
from kbqa.query.gold import comparable
from kbqa.result import Cell, Result

Row = dict[str, Any]


def is_askable(text: str) -> bool:
    try:
        check_question(text)
    except KBQAError:
        return False
    return True


def is_right(question: Question, labels: Sequence[str], rows: Sequence[Sequence[Cell]]) -> bool:
    """`rows` hold the asked columns. An empty gold set asks for no answer."""
    if question.rows is not None:
        return question.rows.is_met_by(rows)
    return set(map(comparable, labels)) == set(map(comparable, question.answers))


def judge_answers(qa: KBQA, question: Question, first_only: bool = False) -> Row:
    if is_askable(question.text):
        with limited_to(0):  # accuracy must not depend on how busy the machine is
            result = qa.ask(question.text, 0 if first_only else None)
    else:
        result = Result(question.text, "no_entity", reason="no_name")
    labels = [answer.label for answer in result.answers]
    asked = [place for place, column in enumerate(result.columns) if column.asked]
    rows = [[row[place] for place in asked] for row in result.rows]
    if first_only:
        right = bool(labels) and labels[0].casefold() in map(str.casefold, question.answers)
    else:
        right = is_right(question, labels, rows)
    has_gold = bool(question.answers or (question.rows and question.rows.rows))
    error = result.reason or ("wrong_answer" if has_gold else "not_declined")
    return {
        "question": question.text,
        "kind": question.kind,
        "gold": question.answers if question.rows is None else sorted(question.rows.rows, key=repr),
        "predicted": labels if question.rows is None else rows,
        "status": result.status,
        "confidence": result.confidence,
        "query": result.query,
        "right": right,
        "error": None if right else error,
    }


def judge_fact(qa: KBQA, question: Question) -> Row:
    """Right when the best reading's subject and relation are both the gold ones."""
    pipeline = pipeline_of(qa)
    index, ranks = pipeline.index, {"linker": 0, "reranked": 0}
    subject, path, is_namesake = None, [], False
    if is_askable(question.text):
        analysis = pipeline.analyse(question.text)
        search = analysis.search or pipeline.search(analysis.linked)
        gold, candidates = index.find(question.subject), search.candidates
        linked = top_candidates(search.linked.mentions, pipeline.layout).nodes.tolist()
        # Mentions that were not worth reading keep their place, after the re-ranked ones.
        reranked = (
            candidates.nodes[np.argsort(-candidates.reranked, kind="stable")].tolist() + linked
        )
        for stage, nodes in (("linker", linked), ("reranked", reranked)):
            ranks[stage] = len(set(nodes[: nodes.index(gold)])) + 1 if gold in nodes else 0
        if analysis.readings:
            best = analysis.readings[0].outline
            subject, path, own = best.subject.id, list(best.path), index.find(best.subject.id)
            span = search.linked.question.span_at(*best.subject.span)
            is_namesake = any(
                m.span == span and own in m.nodes and gold in m.nodes
                for m in search.linked.mentions
            )
    if subject != question.subject:
        error = (
            "wrong_namesake" if is_namesake else "wrong_entity" if ranks["linker"] else "not_linked"
        )
    else:
        error = "" if path == [(question.relation, False)] else "wrong_relation"
    return {
        "question": question.text,
        "gold": [question.subject, question.relation],
        "predicted": [subject, "..".join(step.relation for step in path)],
        "right": not error,
        "error": error or None,
        "ranks": ranks,
        "ambiguous": is_ambiguous(question, index),
    }
