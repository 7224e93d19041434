"""What the parser sees: a node for each word, type, relation and category, and their ties."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from typing import TypeAlias

import numpy as np

from kbqa.catalog.schema import Catalog, Relation
from kbqa.english.words import identifier_words, name_key
from kbqa.linking.linked import Holding, Linked, bearers
from kbqa.linking.mentions import Mention, overlap
from kbqa.linking.question import Question
from kbqa.mhmn.vocabulary import MAX_PATTERN_TOKENS, Vocabulary
from kbqa.parser.program import Category, Rows
from kbqa.parser.similarity import Names, Resemblance
from kbqa.query.tree import Step
from kbqa.store.arrays import Floats, Ints

Item: TypeAlias = Rows | Step | Category
WORD_TRAITS, ITEM_TRAITS = 14, 26
TYPED_TRAITS = slice(0, 2)  # those of a word that depend on capitals and quotation marks
_WHOLE_NAME_SCORE = 10.0
_KINDS = ("text", "number", "date", "flag", "link")
_ROLES = ("name", "key", "measure", "category", "time")
_QUOTED = re.compile(r"""["“].+?["”]|(?<!\w)'.+?'(?!\w)""")
_MARKS = re.compile(r"""[,$%<>=!:'/.-]""")


class Tie(IntEnum):
    """How one node stands to another. The first five are those of `Resemblance`."""

    HOLDS_VALUE = len(Resemblance._fields)
    HOLDS_LOOSELY = auto()
    HOLDS_BEST = auto()
    BEARER_HAS = auto()
    BEARER_IS = auto()
    IN_RANGE = auto()
    KIND_FITS = auto()
    NAMES_OWNER = auto()
    NAMES_TARGET = auto()
    TWO_BEFORE = auto()
    ONE_BEFORE = auto()
    ONE_AFTER = auto()
    TWO_AFTER = auto()
    EARLIER = auto()
    SAME_PHRASE = auto()
    OWNER = auto()
    OWNED = auto()
    SIBLING = auto()
    TARGET = auto()
    TARGETED = auto()
    OWNERS_LINK = auto()
    OWNERS_LINKED = auto()
    CATEGORY = auto()
    SELF = auto()


TIES = max(Tie) + 1
_ACROSS = Tie.TWO_BEFORE  # the ties below it join a word to an item
NODE_TRAITS = WORD_TRAITS + ITEM_TRAITS + _ACROSS


@dataclass(frozen=True)
class Limits:
    relations: int = 56
    types: int = 20
    categories: int = 18


@dataclass(frozen=True)
class Scene:
    """The words' nodes come first, then the items'."""

    tokens: Ints
    firsts: Ints  # each word's first token
    word_traits: Floats
    items: tuple[Item, ...]
    texts: tuple[tuple[str, str, str], ...]  # each item's name, its owner's, and an example
    item_traits: Floats
    ties: np.ndarray  # [node, node, tie], from 0 to 255


class Scenes:
    """Makes the scenes of one KB. A large one is cut down to what the question resembles."""

    def __init__(
        self,
        catalog: Catalog,
        holding: Callable[[int], Holding],
        vocabulary: Vocabulary,
        vector: Callable[[str], Floats],
    ) -> None:
        self._catalog, self._holding, self._vocabulary = catalog, holding, vocabulary
        relations = [relation for relation in catalog.relations if relation.offered]
        owners = {name for r in relations for name in (r.owner, r.target)}
        types = [kind for kind in catalog.types.values() if kind.name in owners or kind.is_table]
        types = types or list(catalog.types.values())
        categories = [(r, text) for r in relations if r.is_category for text in r.samples]
        self._items: list[Item] = [Rows(kind.name) for kind in types]
        self._items += [relation.step for relation in relations]
        self._items += [Category(relation.step, text) for relation, text in categories]
        self._numbers = {item: number for number, item in enumerate(self._items)}
        self._relations: list[Relation | None] = [None] * len(types)
        self._relations += [*relations, *(relation for relation, _ in categories)]
        self._sort = np.repeat([0, 1, 2], [len(types), len(relations), len(categories)])
        nouns = [kind.name if len(types) > 1 else kind.noun for kind in types]
        self._labels = [*nouns, *(r.label for r in relations), *(text for _, text in categories)]
        self._names = Names(self._labels, vector)

        def numbers(of_type: Callable[[int], int], of: Callable[[Relation], Item]) -> Ints:
            found = enumerate(self._relations)
            return np.array([self._numbers.get(of(r), -1) if r else of_type(i) for i, r in found])

        self._owner = numbers(int, lambda relation: Rows(relation.owner))
        self._target = numbers(lambda _: -1, lambda relation: Rows(relation.target))
        self._column = numbers(lambda _: -1, lambda relation: relation.step)
        self._target[self._sort == 2] = -1
        self._links = np.zeros((len(types), len(types)), bool)
        self._links[self._owner[self._target >= 0], self._target[self._target >= 0]] = True
        self._traits = np.array([self._item_traits(i) for i in range(len(self._items))], "f")
        self._bounds = np.array([r.bounds if r and r.bounds else (1, 0) for r in self._relations])

    def of(
        self,
        linked: Linked,
        limits: Limits = Limits(),
        needed: Collection[Item] = (),
        hidden: Collection[Step] = (),
    ) -> Scene:
        """For training, the `needed` items are always there, and the `hidden` ones never."""
        mentions = tuple(self._as_whole(mention, linked) for mention in linked.mentions)
        linked = replace(linked, mentions=mentions)
        across = self._across(linked)
        chosen = self._chosen(linked, across, limits, needed, hidden)
        count = len(linked.question.words)
        ties = np.zeros((count + len(chosen), count + len(chosen), TIES), np.float32)
        ties[:count, count:, :_ACROSS] = across[:, chosen]
        ties[count:, :count, :_ACROSS] = across[:, chosen].swapaxes(0, 1)
        _tie_words(linked, ties[:count, :count])
        self._tie_items(chosen, ties[count:, count:])
        ties[..., Tie.SELF] = np.eye(len(ties))
        return Scene(
            *self._tokens(linked.question),
            _word_traits(linked, across[:, chosen]),
            tuple(self._items[number] for number in chosen),
            tuple(map(self._texts, chosen)),
            self._traits[chosen],
            (ties * 255).round().astype(np.uint8),
        )

    def _as_whole(self, mention: Mention, linked: Linked) -> Mention:
        """A capitalised part of a name that fits one row alone is as good as the whole name."""
        if mention.fit != "partial" or mention.score <= 0 or len(mention.nodes) > 1:
            return mention
        is_alone = all(m is mention or not overlap(m.span, mention.span) for m in linked.mentions)
        is_name = all(linked.question.capitalised[slice(*mention.span)])
        if is_alone and is_name and self._holding(int(mention.nodes[0])).type:
            return replace(mention, fit="exact", score=_WHOLE_NAME_SCORE)
        return mention

    def _across(self, linked: Linked) -> Floats:
        resemblance = self._names.compare(linked.question)
        across = np.zeros((*resemblance.covered.shape, _ACROSS), np.float32)
        across[..., : len(resemblance)] = np.stack(resemblance, -1)
        across[..., Tie.NAMES_OWNER] = resemblance.covered[:, self._owner] * (self._sort > 0)
        across[..., Tie.NAMES_TARGET] = resemblance.covered[:, self._target] * (self._target >= 0)
        self._tie_mentions(linked, across)
        is_date = self._traits[:, 3 + _KINDS.index("date")] > 0
        is_time = self._traits[:, 8 + _ROLES.index("time")] > 0
        is_number = self._traits[:, 3 + _KINDS.index("number")] > 0
        low, high = self._bounds.T
        for span, quantity in linked.quantities:
            own = across[slice(*span)]
            if quantity.number is not None:
                inside = (low <= quantity.number) & (quantity.number <= high)
                own[:, is_number & inside, Tie.IN_RANGE] = 1
            if quantity.dates:
                inside = (low < quantity.dates[1]) & (quantity.dates[0] <= high)
                own[:, is_date & inside, Tie.IN_RANGE] = 1
            own[:, is_time if quantity.dates else is_number & ~is_time, Tie.KIND_FITS] = 1
        return across

    def _tie_mentions(self, linked: Linked, across: Floats) -> None:
        explained: set[int] = set()
        for mention in linked.mentions:
            own, words = across[slice(*mention.span)], set(range(*mention.span))
            holds = [Tie.HOLDS_VALUE if mention.fit == "exact" else Tie.HOLDS_LOOSELY]
            if mention.score > 0 and not words & explained:
                holds.append(Tie.HOLDS_BEST)
                explained |= words
            for holding in set(map(self._holding, bearers(mention))):
                holders: set[Item] = {*holding.held_by}
                if holding.type:
                    holders.add(Rows(holding.type))
                    holders.add(Step(holding.type, self._catalog.types[holding.type].name_key))
                had = set(holding.has)
                # Which way such a relation runs is for the wording to say, not for the data.
                both = {s for s in holding.held_by | had if self._catalog.relation(s).reversible}
                for tie in holds:
                    own[:, self._numbered(holders | both), tie] = 1
                if mention.fit == "exact" or mention.score > 0:
                    own[:, self._numbered(had | both), Tie.BEARER_HAS] = 1
                    if (number := self._numbers.get(Rows(holding.type))) is not None:
                        own[:, self._target == number, Tie.BEARER_IS] = 1

    def _numbered(self, items: Collection[Item]) -> list[int]:
        return [self._numbers[item] for item in items if item in self._numbers]

    def _chosen(
        self,
        linked: Linked,
        across: Floats,
        limits: Limits,
        needed: Collection[Item],
        hidden: Collection[Step],
    ) -> list[int]:
        content = np.array(linked.question.is_content)[:, None, None]
        best = (across * content).max(0)
        named = best[:, 1] + best[:, 2] + 0.5 * best[:, 3] + 1.5 * best[:, 4]
        holds = best[:, Tie.HOLDS_BEST] * 2 + best[:, Tie.HOLDS_VALUE] + best[:, Tie.BEARER_HAS] / 2
        score = named + holds + 0.3 * best[:, Tie.IN_RANGE] + 0.3 * best[:, Tie.KIND_FITS]
        is_relation, is_category = self._sort == 1, self._sort == 2
        support = np.zeros(len(score))
        np.maximum.at(support, self._owner[is_relation], score[is_relation])
        score += np.where(
            is_relation, 0.5 * score[self._owner] + 0.2 * support[self._owner], support
        )
        score += is_relation * 0.7 * self._traits[:, 8 + _ROLES.index("name")]
        score += 0.5 * best[:, Tie.NAMES_TARGET]
        # A code such as F resembles no word. A category that is spelled out needs no node.
        score[is_category] = (
            named + 0.4 * named[self._column] + self._traits[:, -3:-1].sum(1) / 3
        )[is_category]
        said = {mention.name for mention in linked.mentions if mention.fit == "exact"}
        for number in np.flatnonzero(is_category & (best[:, 2] > 0)).tolist():
            if name_key(self._labels[number]) in said:
                score[number] = -np.inf
        for number in self._numbered(needed):
            score[[number, self._owner[number]]] = np.inf
            if self._column[number] >= 0:
                score[self._column[number]] = np.inf
        score[np.isin(self._column, self._numbered(hidden))] = -np.inf
        kept = np.zeros(len(score), bool)
        for sort, most in enumerate((limits.types, limits.relations, limits.categories)):
            parents = (np.ones(len(kept), bool), kept[self._owner], kept[self._column])[sort]
            own = np.flatnonzero((self._sort == sort) & parents & (score > -np.inf))
            kept[own[np.argsort(-score[own], kind="stable")[:most]]] = True
        return np.flatnonzero(kept).tolist()

    def _tie_items(self, chosen: list[int], ties: Floats) -> None:
        numbers = np.array(chosen)
        owner, column = self._owner[numbers], self._column[numbers]
        is_type = self._sort[numbers] == 0
        ties[..., Tie.OWNER] = (owner[:, None] == numbers) & ~is_type[:, None]
        ties[..., Tie.SIBLING] = (owner[:, None] == owner) & ~is_type & ~is_type[:, None]
        ties[..., Tie.TARGET] = self._target[numbers][:, None] == owner
        ties[..., Tie.OWNERS_LINK] = self._links[owner[:, None], owner]
        ties[..., Tie.CATEGORY] = (column[:, None] == column) & ~is_type
        for tie in (Tie.OWNER, Tie.TARGET, Tie.OWNERS_LINK):
            ties[..., tie + 1] = ties[..., tie].T

    def _texts(self, number: int) -> tuple[str, str, str]:
        relation, item = self._relations[number], self._items[number]
        name = identifier_words(self._labels[number]) or "blank"
        if relation is None:
            return name, name, name
        header = identifier_words(relation.label) or "blank"
        if isinstance(item, Category):
            return (f"{header} {name}", header, f"{header} {name}")
        owner = identifier_words(self._labels[self._owner[number]]) or "blank"
        if relation.kind not in ("text", "link"):
            return name, owner, name
        return name, owner, " , ".join(map(name_key, relation.samples[:3])) or name

    def _item_traits(self, number: int) -> list[bool]:
        """Only what does not change with a table's size."""
        relation, sort = self._relations[number], self._sort[number]
        kind = self._catalog.types[self._items[self._owner[number]].type]  # type: ignore[union-attr]
        own = [sort == 0, sort == 1, sort == 2]
        own += [bool(relation) and relation.kind == name for name in _KINDS]  # type: ignore[union-attr]
        own += [bool(relation) and relation.role == name for name in _ROLES]  # type: ignore[union-attr]
        own += [kind.is_table, kind.is_named, bool(kind.name_key), len(self._links) == 1]
        if relation is None:
            return own + [False] * (ITEM_TRAITS - len(own))
        own += [relation.many, relation.unique, relation.repeats, relation.reversible]
        own += [relation.key == kind.name_key, relation.has_own_text and bool(relation.target)]
        is_short = len(self._labels[number]) <= 2 and not self._labels[number].isdigit()
        if sort == 2:
            own += [is_short, len(relation.samples) <= 3]
        else:  # which way it runs: "owned by", "parent of"
            last = identifier_words(relation.label).rpartition(" ")[2]
            own += [last == "by", last == "of"]
        return [*own, not relation.samples]

    def _tokens(self, question: Question) -> tuple[Ints, Ints]:
        """With its punctuation and whole words, as far as the encoder has room."""
        vocabulary, ends = self._vocabulary, [0, *(place.end for place in question.places)]
        for marks, pieces in ((2, 4), (0, 2), (0, 1)):
            tokens, firsts = vocabulary.pattern_ids([])[:1], []
            for word, place, end in zip(question.words, question.places, ends, strict=False):
                for mark in _MARKS.findall(question.text[end : place.start])[:marks]:
                    tokens += vocabulary.word_ids(mark)
                firsts.append(len(tokens))
                tokens += vocabulary.word_ids(word)[:pieces]
            tokens += vocabulary.pattern_ids([])[1:]
            if len(tokens) <= MAX_PATTERN_TOKENS:
                break
        return np.array(tokens, np.int32), np.array(firsts, np.int32)


def _tie_words(linked: Linked, ties: Floats) -> None:
    distance = np.arange(len(ties)) - np.arange(len(ties))[:, None]
    for tie, apart in enumerate((-2, -1, 1, 2), Tie.TWO_BEFORE):
        ties[..., tie] = distance == apart
    ties[..., Tie.EARLIER] = distance < 0
    spans = [mention.span for mention in linked.mentions if mention.score > 0]
    for start, end in (*spans, *(span for span, _ in linked.quantities)):
        ties[start:end, start:end, Tie.SAME_PHRASE] = 1


def _word_traits(linked: Linked, across: Floats) -> Floats:
    question = linked.question
    traits = np.zeros((len(question.words), WORD_TRAITS), np.float32)
    traits[:, 0] = question.capitalised
    for match in _QUOTED.finditer(question.text):
        traits[slice(*(question.span_at(*match.span()) or (0, 0))), 1] = 1
    traits[:, 2] = question.is_content
    traits[:, 3] = 1 / (1 + np.exp(1.5 * traits[:, 0] - np.array(question.tags)))
    for (start, end), quantity in linked.quantities:
        traits[start:end, 4] = quantity.number is not None
        traits[start:end, 5] = bool(quantity.dates or quantity.problem)
        traits[start, 6] = traits[end - 1, 7] = 1
    for mention in reversed(linked.mentions):
        start, end = mention.span
        traits[start:end, 8] = mention.fit == "exact"
        traits[start:end, 9] = np.tanh(mention.score / 5)
        traits[start:end, 10:12] = 0
        traits[start, 10] = traits[end - 1, 11] = 1
    traits[:, 12] = [word.isdigit() for word in question.words]
    traits[:, 13] = traits[:, 2] * (across[..., : Tie.IN_RANGE].max((1, 2)) < 0.5)
    return traits


def node_traits(word_traits: Floats, item_traits: Floats, ties: np.ndarray) -> Floats:
    """What the network is told of each node: its own traits, and its strongest tie of each kind."""
    count = len(word_traits)
    traits = np.zeros((len(ties), NODE_TRAITS), np.float32)
    traits[:count, :WORD_TRAITS] = word_traits
    traits[count:, WORD_TRAITS:-_ACROSS] = item_traits
    traits[:, -_ACROSS:] = ties[..., :_ACROSS].max(1) / 255
    return traits
