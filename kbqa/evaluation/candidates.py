"""Candidate subjects that stand in for the linker's: the gold ones, Yin's, or saved ones."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from kbqa.answering.pipeline import Pipeline
from kbqa.english.words import split_words
from kbqa.errors import KBQAError
from kbqa.evaluation.locating import locate_mention
from kbqa.evaluation.question_files import Question, numbered_lines
from kbqa.folders import replacing
from kbqa.linking.linked import TOP_K
from kbqa.linking.mentions import Candidate
from kbqa.linking.reranking import top_candidates
from kbqa.sources.graphs.freebase import freebase_id
from kbqa.store.index import Index

GOLD = "gold"
_TEMPERATURE = 4.0  # undoes the scale on which the pipeline reads another linker's scores
_SAVED_SHAPE = '{"question": "...", "candidates": [{"id": "m.0x", "span": [4, 9], "score": 0.5}]}'


class FixedLinker:
    """Gives one question's candidates. Two questions with one text may have different ones."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self._candidates = candidates

    def link(self, question: str, limit: int) -> Sequence[Candidate]:
        return sorted(self._candidates, key=lambda candidate: -candidate.score)[:limit]


def read_candidates(
    source: str, questions: Sequence[Question], index: Index
) -> list[list[Candidate]]:
    """For each question, its candidates. `source` is "gold" or a file with a line for each."""
    if source == GOLD:
        _need_subjects(questions, "--candidates gold")
        return [_placed(q, [(q.subject, 1.0)], index) for q in questions]
    path = Path(source)
    lines = [(f"{path.name}, line {number}", line) for number, line in numbered_lines(path)]
    if len(lines) != len(questions):
        raise KBQAError(
            f"{path.name} has {len(lines):,} lines for {len(questions):,} questions. "
            "Give the candidates that were made for this question file."
        )
    pairs = zip(lines, questions, strict=True)
    if lines[0][1].startswith("{"):
        return [_saved_line(line, place, question) for (place, line), question in pairs]
    _need_subjects(questions, "Yin's format")
    return [_placed(q, _yin_line(line, place, q), index) for (place, line), q in pairs]


def linked_candidates(pipeline: Pipeline, text: str) -> list[Candidate]:
    """The linker's own, less the preference for prominent entities, which a replay adds again."""
    linked = pipeline.link(text)
    question, found = linked.question, top_candidates(linked.mentions, pipeline.layout, TOP_K)
    scores = found.linked - pipeline.layout.style.weights["prominence"] * found.prominence
    best = scores.max(initial=-math.inf)
    return [
        Candidate(
            pipeline.index.key(node),
            question.characters(found.mentions[owner].span),
            float(f"{math.exp((score - best) / _TEMPERATURE):.5g}"),
        )
        for node, owner, score in zip(found.nodes, found.owners, scores, strict=True)
    ]


def write_candidates(
    path: Path, questions: Sequence[Question], candidates: Iterable[Sequence[Candidate]]
) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        for question, own in zip(questions, candidates, strict=True):
            line = {"question": question.text, "candidates": [c._asdict() for c in own]}
            file.write(json.dumps(line) + "\n")


def _need_subjects(questions: Sequence[Question], what: str) -> None:
    if not questions[0].subject:
        raise KBQAError(
            f"{what} needs questions with gold subjects, as SimpleQuestions has. "
            "For other files, give candidates that --save-candidates wrote."
        )


def _yin_line(line: str, place: str, question: Question) -> list[tuple[str, float]]:
    """The first field is the answer. It shows that the files are in step, and is no candidate."""
    gold, *fields = line.split()
    if freebase_id(gold) != question.subject:
        raise KBQAError(
            f"{place}: it starts with {gold[:40]!r}, but its question's subject is "
            f"{question.subject}. Give the candidates that were made for this question file."
        )
    try:
        scored = [
            (freebase_id(k), float(s)) for k, s in zip(fields[::2], fields[1::2], strict=True)
        ]
        if not all(0 <= score < math.inf for _, score in scored):
            raise ValueError
    except ValueError as error:
        raise KBQAError(
            f"{place}: expected the gold id, then candidates such as `m.0btc7 0.93`, "
            "with no score below 0. Correct the line."
        ) from error
    scale = max([1.0, *(score for _, score in scored)])
    return [(key, score / scale) for key, score in scored]


def _saved_line(line: str, place: str, question: Question) -> list[Candidate]:
    try:
        record = json.loads(line)
        text = record["question"]
        candidates = [
            Candidate(c["id"], tuple(c["span"]), c["score"]) for c in record["candidates"]
        ]
        for key, (start, end), score in candidates:
            if not (isinstance(key, str) and 0 <= start < end <= len(text) and 0 <= score <= 1):
                raise ValueError
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise KBQAError(
            f"{place}: expected {_SAVED_SHAPE}, with spans inside the question and scores from "
            "0 to 1. Correct the line."
        ) from error
    if text != question.text:
        raise KBQAError(
            f"{place} is for {text!r}, not {question.text!r}. "
            "Give the candidates that were made for this question file."
        )
    return candidates


def _placed(
    question: Question, scored: Iterable[tuple[str, float]], index: Index
) -> list[Candidate]:
    """Ids come without mentions, so each gets the words that are most like its name."""
    places = split_words(question.text)
    words, candidates = [place.text for place in places], []
    for key, score in scored:
        node = index.find(key)
        if node is not None and (span := locate_mention(words, node, index, least_similarity=0)):
            characters = places[span[0]].start, places[span[1] - 1].end
            candidates.append(Candidate(key, characters, score))
    return candidates
