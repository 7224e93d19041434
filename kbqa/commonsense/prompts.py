"""How a tuple becomes tokens: the end token, the head, the relation, the tail, the end token."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kbqa.commonsense.base import BaseModel
from kbqa.errors import KBQAError
from kbqa.sources.quoting import encodable

NO_TAIL = "none"  # ATOMIC's answer where a relation does not apply
MAX_HEAD_CHARACTERS = 200
MAX_HEAD_TOKENS, MAX_RELATION_TOKENS, MAX_TAIL_TOKENS = 64, 16, 32
MAX_TOKENS = 1 + MAX_HEAD_TOKENS + MAX_RELATION_TOKENS + MAX_TAIL_TOKENS

_PERSON = re.compile(r"\bperson ?([xyz])\b")


class Query(NamedTuple):
    head: str
    relation: str


class Example(NamedTuple):
    prompt: tuple[int, ...]
    tail: tuple[int, ...]  # with its end token


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def folded(text: str) -> str:
    """Heads are read, and tails compared, in this spelling."""
    return _PERSON.sub(r"person\1", tidy(text).lower())


def checked_head(head: str) -> str:
    if not isinstance(head, str) or not head.strip():
        raise KBQAError('The head is empty. Give a phrase or an event, such as "hammer".')
    if len(head) > MAX_HEAD_CHARACTERS:
        raise KBQAError(
            f"The head has {len(head):,} characters, and the limit is {MAX_HEAD_CHARACTERS}. "
            "Give a short phrase or one event."
        )
    return folded(head)


class Prompts:
    """`phrases` spell each relation in words. With `learned`, each is one new token instead."""

    def __init__(self, base: BaseModel, phrases: Mapping[str, str], learned: bool) -> None:
        self._tokenizer, self.end = base.tokenizer, base.end
        self.spelled = {
            name: self.tokens(text, MAX_RELATION_TOKENS) for name, text in phrases.items()
        }
        added = {name: (token,) for token, name in enumerate(phrases, base.vocabulary_size)}
        self._relations: Mapping[str, tuple[int, ...]] = added if learned else self.spelled

    def prompt(self, query: Query) -> tuple[int, ...]:
        # GPT-2 reads its first token poorly, so that one is not the head's.
        head = self.tokens(query.head, MAX_HEAD_TOKENS)
        return (self.end, *head, *self._relations[query.relation])

    def example(self, query: Query, tail: str) -> Example:
        return Example(self.prompt(query), (*self.tokens(tail, MAX_TAIL_TOKENS - 1), self.end))

    def tokens(self, text: str, limit: int) -> tuple[int, ...]:
        valid = encodable(text)
        encoded = self._tokenizer.encode(
            f" {valid}", add_special_tokens=False, encode_special_tokens=True
        )
        return tuple(encoded.ids)[:limit]

    def text(self, tokens: Sequence[int]) -> str:
        return " ".join(self._tokenizer.decode(list(tokens)).split())
