"""Telling a name from an everyday word. A model would invent things about an unknown person."""

from kbqa.commonsense.folder import TrainedModel
from kbqa.commonsense.gpt import GPT
from kbqa.commonsense.likelihood import log_likelihoods
from kbqa.commonsense.prompts import MAX_HEAD_TOKENS, Example
from kbqa.linking.lexicon import FUNCTION_WORDS, TITLES
from kbqa.linking.patterns import Span
from kbqa.linking.question import Question
from kbqa.progress import Progress

_PLACEHOLDERS = ("personx", "persony", "personz")
_CAPITALS_MARGIN = 1.0  # in log-probability


def has_name(question: Question, span: Span, part: TrainedModel) -> bool:
    """By its capitals or, since people also type without them, by those the base GPT expects."""
    words = question.words
    places = [i for i in range(*span) if words[i] not in _PLACEHOLDERS]
    is_generic = span[0] > 0 and words[span[0] - 1] in ("a", "an")
    if any(words[i] in TITLES for i in places[:1]) and len(places) > 1 and words[span[0]] != "miss":
        return True
    if not is_generic and any(question.capitalised[i] for i in places):
        return True
    content = [i for i in places if words[i] not in FUNCTION_WORDS]
    changes = dict.fromkeys([(), *((i,) for i in content), tuple(content)])
    spellings = [
        " ".join(w.title() if i in raised or i == 0 else w for i, w in enumerate(words))
        for raised in changes
    ]
    prompts = part.prompts
    examples = [
        Example((prompts.end,), prompts.tokens(f"{s}?", MAX_HEAD_TOKENS)) for s in spellings
    ]
    plain, *raised = log_likelihoods(GPT(part.base.weights, part.base.heads), examples, Progress())
    return any(figure > plain + _CAPITALS_MARGIN for figure in raised)
