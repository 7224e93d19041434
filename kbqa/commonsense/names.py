"""Telling a name from an everyday word. A model would invent things about an unknown person."""

from kbqa.commonsense.folder import TrainedModel
from kbqa.commonsense.gpt import GPT
from kbqa.commonsense.known import is_generic
from kbqa.commonsense.likelihood import log_likelihoods
from kbqa.commonsense.prompts import MAX_HEAD_TOKENS, Example, Prompts
from kbqa.english.lexicon import FUNCTION_WORDS, TITLES
from kbqa.linking.patterns import Span
from kbqa.linking.question import Question
from kbqa.progress import Progress

_PLACEHOLDERS = ("personx", "persony", "personz")
# By how much capitals must raise the question's log-probability to show a name.
_EVERYDAY_MARGIN, _UNUSUAL_MARGIN = 3.0, -1.0
_NAME_RANK_RATIO = 2.5


def has_name(question: Question, span: Span, part: TrainedModel) -> bool:
    """By its capitals or, since people also type without them, by those the base GPT expects."""
    words, prompts = [word.text for word in question.places], part.prompts
    places = [i for i in range(*span) if words[i] not in _PLACEHOLDERS]
    has_article = is_generic(question, span)
    if words[span[0]] in TITLES - {"miss"}:
        return True
    if not has_article and any(question.capitalised[i] for i in places):
        return True

    def spelled(raised: tuple[int, ...]) -> Example:
        text = " ".join(w.title() if i in (0, *raised) else w for i, w in enumerate(words))
        return Example((prompts.end,), prompts.tokens(f"{text}?", MAX_HEAD_TOKENS))

    def margin(raised: tuple[int, ...]) -> float:
        is_everyday = has_article or all(_is_everyday(words[i], prompts) for i in raised)
        return _EVERYDAY_MARGIN if is_everyday else _UNUSUAL_MARGIN

    content = tuple(i for i in places if words[i] not in FUNCTION_WORDS)
    changes = list(dict.fromkeys([*((i,) for i in content), content]))
    gpt = GPT(part.base.weights, part.base.heads)
    plain, *figures = log_likelihoods(gpt, list(map(spelled, [(), *changes])), Progress())
    return any(f - plain > margin(raised) for f, raised in zip(figures, changes, strict=True))


def _is_everyday(word: str, prompts: Prompts) -> bool:
    """A common word is one token, and the commoner a token, the lower its number."""
    lower, upper = (prompts.tokens(text, MAX_HEAD_TOKENS) for text in (word, word.title()))
    return len(lower) == 1 and (len(upper) > 1 or upper[0] * _NAME_RANK_RATIO > lower[0])
