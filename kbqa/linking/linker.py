"""The entity linker: from a question to scored mentions."""

import math
from collections.abc import Callable, Container, Iterable, Mapping

import numpy as np

from kbqa.english.lexicon import stem
from kbqa.errors import KBQAError
from kbqa.linking.mentions import Candidate, Mention, overlap
from kbqa.linking.name_search import Match, exact_matches, loose_matches
from kbqa.linking.question import Question
from kbqa.linking.style import Style
from kbqa.mhmn.chooser.phrasebook import Phrasebook
from kbqa.store.index import Index

_MOST_MENTIONS = 24
_GIVEN_SCALE = 4.0


def weighted(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in features.items())


class NameLinker:
    """`schema_stems` are those of the KB's headers, and `is_english` knows ordinary words.

    Only Freebase has a `phrasebook`.
    """

    def __init__(
        self,
        index: Index,
        style: Style,
        schema_stems: Container[str],
        is_english: Callable[[str], bool],
        phrasebook: Phrasebook | None,
    ) -> None:
        self._index, self._style, self._weights = index, style, style.weights
        self._schema_stems, self._is_english = schema_stems, is_english
        self._phrasebook = phrasebook
        # Among a thousand names a match is no accident; among millions, any phrase is a name.
        size = math.log10(max(len(index.names), 1))
        self._rarity = 0.0 if style.names_everything else min(1.0, max(0.2, (5.2 - size) / 2))

    def mentions(self, question: Question) -> list[Mention]:
        """Every mention found, best first."""
        words, names = question.words, self._index.names
        matches = {(m.span, m.name): m for m in exact_matches(words, names)}
        # A long name explains its words; a name of one word may be the start of a longer one.
        settled = {
            position
            for (start, end), _ in matches
            if end - start > 1 and not any(tag > 0 for tag in self._beside(question, start, end))
            for position in range(start, end)
        }
        if self._style.names_everything:
            settled |= {
                start
                for (start, end), _ in matches
                if end - start == 1 and max(self._beside(question, start, end), default=-1) < 0
            }
        least_tag = -math.inf if self._rarity > 0.2 else -2.0
        eligible = [
            question.is_content[i] and i not in settled and question.tags[i] > least_tag
            for i in range(len(words))
        ]
        correctable = [
            wanted
            and stem(word) not in self._schema_stems
            and (tag > -1 or not self._is_english(word))
            for word, wanted, tag in zip(words, eligible, question.tags, strict=True)
        ]
        for match in loose_matches(words, eligible, correctable, names):
            matches.setdefault((match.span, match.name), match)

        scored = [(self._features(question, match), match) for match in matches.values()]
        ranked = sorted(
            ((weighted(f, self._weights), f, m) for f, m in scored), key=lambda x: -x[0]
        )
        return [
            Mention(match.span, match.name, match.fit, *names.bearers(match.name), features, score)
            for score, features, match in ranked[:_MOST_MENTIONS]
        ]

    def given(self, question: Question, candidates: Iterable[Candidate]) -> list[Mention]:
        """Another linker's candidates, as mentions. Those that the KB lacks are left out."""
        mentions = []
        for key, characters, score in candidates:
            node, span = self._index.find(key), question.span_at(*characters)
            if span is None:
                raise KBQAError(
                    f"The linker gave {key} the span {characters}, which holds no word."
                )
            if node is not None:
                features = {"given": _GIVEN_SCALE * (1 + math.log(max(score, 1e-6)))}
                nodes, aliases = np.array([node]), np.zeros(1, bool)
                mentions.append(
                    Mention(span, key, "exact", nodes, aliases, features, features["given"])
                )
        return sorted(mentions, key=lambda mention: -mention.score)

    def worth_reading(self, mentions: Iterable[Mention]) -> list[Mention]:
        """The mentions, best first, that could still win once relations are scored."""
        kept: list[Mention] = []
        # Freebase questions seldom name two things, while most of their phrases are names.
        alone_above = self._weights["least_filter"] if self._style.names_everything else 0
        for mention in mentions:
            rivals = [
                m.score
                for m in kept
                if mention.score < alone_above or overlap(m.span, mention.span)
            ]
            spans = {m.span for m in kept} | {mention.span}
            if (
                mention.score > max(rivals, default=-math.inf) - self._weights["mention_margin"]
                and len(spans) <= self._style.most_spans
            ):
                kept.append(mention)
        return kept

    @staticmethod
    def _beside(question: Question, start: int, end: int) -> list[float]:
        return question.tags[max(0, start - 1) : start] + question.tags[end : end + 1]

    def _features(self, question: Question, match: Match) -> dict[str, float]:
        span = slice(*match.span)
        content = [
            w for w, c in zip(question.words[span], question.is_content[span], strict=True) if c
        ]
        own = [
            i
            for i in range(*match.span)
            if question.is_content[i] and question.stems[i] not in self._schema_stems
        ]
        is_real_word = match.slips and all(map(self._is_english, content)) and len(content) == 1
        features = {
            "tagged": sum(question.tags[span]),
            "own_words": self._rarity * len(own),
            "only_common_words": float(not content),
            "inflected": float(match.fit == "inflected"),
            "partial": float(match.fit == "partial"),
            "untagged_part": float(match.fit == "partial")
            / (1 + math.exp(max(question.tags[span]))),
            "missing": match.missing,
            "slips": match.slips,
            "corrected_real_word": float(is_real_word),
        }
        if self._phrasebook:
            features["subject_share"] = self._phrasebook.subject_share(question.words[span])
        return features
