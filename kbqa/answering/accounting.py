"""Which words of a question a reading accounts for, and which operation they ask of it."""

from typing import NamedTuple

from kbqa.answering.layout import Layout
from kbqa.answering.reading import Operation, Reading
from kbqa.english.lexicon import stem
from kbqa.linking.cues import Cues
from kbqa.linking.degrees import WEAK_SUPERLATIVES
from kbqa.linking.question import Question

_GROUPING = ("by", "per", "each")
_SHARES = ("percentage", "ratio")
_SHARE_STEMS = {stem(word) for word in (*_SHARES, "percent", "pct", "rate", "share")}
_NUMBER_STEMS = {"numb", "no", "num", "nr", "id", "count"}


class Account(NamedTuple):
    operation: Operation
    header_words: float  # of the question, found in the reading's own headers and types
    left: list[int]  # positions of the content words that nothing explains
    ignored: list[int]  # those of negations, numbers and the like that it would have to explain


def account_for(reading: Reading, question: Question, cues: Cues, layout: Layout) -> Account:
    stems = {s for step in reading.all_steps for s in layout.header_stems.get(step.relation, ())}
    stems.update(s for type_id in reading.named_types for s in layout.type_stems[type_id])
    anchored = {position for anchor in reading.anchors for position in anchor.explains}
    words = question.words
    in_headers = {i for i, word in enumerate(question.stems) if word in stems} - anchored
    repeats = _repeats(reading, question, layout, in_headers)
    in_headers -= set(repeats.unused)
    operation, used = _operation(reading, words, cues, layout, in_headers)
    explained = anchored | in_headers | used
    if reading.steps and layout.header_stems.get(reading.steps[-1].relation, set()) & _SHARE_STEMS:
        explained |= {i for i, word in enumerate(words) if word in _SHARES}  # a stored one

    demanded = [
        *cues.unsupported,
        *(i for i in cues.superlatives if words[i] not in WEAK_SUPERLATIVES),
    ]
    demanded += [comparison.span[1] - 1 for comparison in cues.comparisons]
    demanded += [span[0] for name, span in cues.operations.items() if name in ("sum", "average")]
    ignored = [i for i in demanded if i not in explained]
    # A header word does not excuse a negation: "not remote" is not a question about `notes`.
    ignored += [i for i in cues.unsupported if i in in_headers and words[i] not in stems]
    left = [i for i in range(len(words)) if question.is_content[i] and i not in explained]
    forwards = bool(reading.steps) and not reading.steps[-1].inverse
    is_flag = forwards and reading.steps[-1].relation in layout.flags
    if operation == "verify" and forwards and not is_flag and all(f.steps for f in reading.filters):
        ignored += left  # "is Ada in Paris" does not ask whether she has a city
    if operation in ("count", "sum", "average"):
        ignored += [
            i for i in left if i and words[i - 1] in _GROUPING and question.stems[i] in layout.stems
        ]
    said = sum(map(layout.words.weight, {question.stems[i] for i in in_headers}))
    said += repeats.used
    return Account(operation, said, left, ignored)


class _Repeats(NamedTuple):
    used: int
    unused: list[int]


def _repeats(reading: Reading, question: Question, layout: Layout, said: set[int]) -> _Repeats:
    """ "Her father's father" needs a step for each time that it says the header."""
    words, stems = question.words, question.stems
    again = [
        i
        for i in sorted(said)
        for earlier in said
        if earlier < i
        and stems[earlier] == stems[i]
        and words[earlier + 1 : i] in (["s"], ["of"], ["of", "the"])
    ]
    if not again:
        return _Repeats(0, [])
    ways = [
        s.inverse for s in reading.all_steps if stems[again[0]] in layout.header_stems[s.relation]
    ]
    used = min(len(again), max(1, ways.count(True), ways.count(False)) - 1)
    return _Repeats(used, again[used:])


def _operation(
    reading: Reading, words: list[str], cues: Cues, layout: Layout, in_headers: set[int]
) -> tuple[Operation, set[int]]:
    index = layout.index
    # A cue inside a name ("Total Recall") is no cue.
    named = {
        position for anchor in reading.anchors if anchor.mention for position in anchor.explains
    }
    asked = {name: span for name, span in cues.operations.items() if span[0] not in named}
    every = {position for span in asked.values() for position in range(*span)}
    counting = {
        i for name in ("count", "amount", "sum") if name in asked for i in range(*asked[name])
    }
    last = reading.steps[-1] if reading.steps and not reading.steps[-1].inverse else None
    kind = index.relations[last.relation].kind if last else "link"

    if any(anchor.kind == "choice" for anchor in reading.anchors):
        return "list", set()
    if cues.verifies and 0 not in named:
        targets = sorted(f.anchor.span for f in reading.filters if not f.steps and f.anchor.span)
        between = set(range(targets[0][1], targets[-1][0])) if targets else set()
        if not targets and last and kind == "text":
            between = {i for i in cues.unsupported if words[i] == "or"}
        # "Is it red or blue?" asks which.
        return ("list", between) if between & set(cues.unsupported) else ("verify", set())
    if last and kind in ("number", "year"):
        has_extreme = any(anchor.kind == "extreme" for anchor in reading.anchors)
        # "The average rating" may be a header, and so is "the total" of an order.
        own = sorted(
            (span[0] in in_headers, span[0], n)
            for n, span in asked.items()
            if n in ("sum", "average")
        )
        if has_extreme:
            return "list", every if not own or own[0][0] else set()
        if own and (kind == "number" or own[0][2] == "average"):
            return ("average" if own[0][2] == "average" else "sum"), every
        if kind == "number":
            return ("sum" if asked and not _is_rate(layout, last.relation) else "list"), every
    if "count" not in asked:
        return "list", set(range(*asked["amount"])) if "amount" in asked else set()
    if last and kind == "text":
        is_header = (
            asked["count"][0] in in_headers and layout.header_stems[last.relation] & _NUMBER_STEMS
        )
        if is_header or layout.holds_amounts(last.relation):
            return "list", counting
    if last and index.is_freebase and "number" in index.relations[last.relation].key:
        return "list", counting
    return "count", counting


def _is_rate(layout: Layout, relation: int) -> bool:
    """Prices and percentages of several rows do not add up unless the question says so."""
    return (
        bool(layout.header_stems[relation] & _RATE_STEMS)
        or " per " in f" {layout.views(relation, False, -1).name} "
    )


_RATE_STEMS = {
    stem(word)
    for word in (
        "price",
        "rate",
        "percent",
        "pct",
        "average",
        "avg",
        "rating",
        "age",
        "salary",
        "wage",
    )
}
