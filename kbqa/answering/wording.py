"""How well a question's wording suits a reading, beyond the network's score."""

from kbqa.answering.proposing import Proposer
from kbqa.answering.reading import Anchor, Reading

_UNRELATED = 0.25  # the cosine of words that have nothing in common
_PLACING = ("in", "from", "with", "on", "at")
_AGE_STEMS = {"age", "birth", "born"}
_SAME_SCALE = 0.55


def wording_features(reading: Reading, left: list[int], search: Proposer) -> dict[str, float]:
    """Whether the words that no anchor explains paraphrase the reading's headers."""
    question, paraphrases = search.question, search.paraphrases
    headers = paraphrases.headers(reading)
    anchored = {
        position for anchor in reading.anchors if anchor.mention for position in anchor.explains
    }
    free = [
        word
        for i, word in enumerate(question.words)
        if question.is_content[i] and i not in anchored
    ]
    last = reading.steps[-1] if reading.steps else None
    ends_forwards = last is not None and not last.inverse
    asked = paraphrases.nearness(free, [reading.views[-1].name]) if ends_forwards else 0.0
    # "Books over 400 pages" asks for the books, and not for their pages again.
    firsts = [(reading.anchor, reading.steps[:-1]), *((f.anchor, f.steps) for f in reading.filters)]
    echoed = [
        anchor.kind
        for anchor, steps in firsts
        if last and ends_forwards and len(steps) == 1 and steps[0][:2] == (last.relation, True)
    ]
    said = set(question.stems)
    header_stems = [search.layout.header_stems[step.relation] for step in reading.steps]
    is_text = last is not None and search.layout.index.relations[last.relation].kind in (
        "text",
        "link",
    )
    unsaid = [question.words[i] for i in left]
    suits = value_nearness = 0.0
    if last is not None and (is_text or last.inverse):
        suits = paraphrases.suits(question.words[0], last.relation, last.inverse)
        value_nearness = paraphrases.value_nearness(unsaid, last.relation, last.inverse)
    is_chain = len(reading.views) > 1
    return {
        "half_said_headers": sum(bool(h & said) and not h <= said for h in header_stems),
        "echo": float(any(kind != "extreme" for kind in echoed) and reading.operation == "list"),
        "extreme_echo": float("extreme" in echoed),
        "unnamed_whole": float(
            reading.anchor.kind == "type"
            and not reading.anchor.explains
            and not any(h & said for h in header_stems)
        ),
        "wrong_scale": sum(_scale_misfit(anchor, search) for anchor in reading.anchors),
        "wrong_kind": float(_is_wrong_kind(reading, search)),
        "suits_question_word": suits,
        "value_nearness": max(0.0, value_nearness - _UNRELATED),
        "word_order": _word_order(reading, search),
        "wrong_type": float(_misses_named_type(reading, search) or _counts_other(reading, search)),
        "paraphrase": sum(
            max(0.0, paraphrases.nearness([question.words[i]], headers) - _UNRELATED) for i in left
        ),
        "asked_column": asked * (not is_chain),
        "unasked_column": max(0.0, 0.6 - asked) * (is_chain and ends_forwards),
    }


def _scale_misfit(anchor: Anchor, search: Proposer) -> float:
    """From 0 to 1: "the tallest" is about no salary, unless the question names that column."""
    layout = search.layout
    if not anchor.scale or layout.header_stems[anchor.relation].intersection(search.question.stems):
        return 0.0
    if layout.index.relations[anchor.relation].kind != "number":
        ages = [r for r in layout.ordered if layout.header_stems[r] & _AGE_STEMS]
        is_other_date = "age" in anchor.scale and bool(ages) and anchor.relation not in ages
        return float("date" not in anchor.scale or is_other_date)
    header = layout.views(anchor.relation, False, -1).name
    nearness = search.paraphrases.nearness(anchor.scale, [header])
    return min(1.0, max(0.0, (_SAME_SCALE - nearness) / (_SAME_SCALE - _UNRELATED)))


def _is_wrong_kind(reading: Reading, search: Proposer) -> bool:
    """ "When" wants no place, and "who" no number."""
    wanted, layout = search.cues.wanted, search.layout
    if not wanted or reading.operation != "list":
        return False
    last = reading.steps[-1] if reading.steps else None
    if last is None or last.inverse or layout.index.relations[last.relation].kind == "link":
        return wanted != "thing"
    kind = layout.index.relations[last.relation].kind
    if kind == "text":
        return wanted != "thing" and not layout.holds_times_or_amounts(last.relation)
    return kind == "flag" or wanted == "thing"


def _word_order(reading: Reading, search: Proposer) -> int:
    """Bob is the object in "the parent of Bob" for `parent of`, and in "whose boss is Bob"."""
    mention = reading.anchor.mention
    if mention is None or not reading.steps:
        return 0
    header, words = reading.views[0].name.split(), search.question.words
    start, end = mention.span
    clause = words[max(0, start - len(header) - 2) : start]
    is_object = clause[:-1] == ["whose", *header] and clause[-1] in ("is", "was")
    if len(header) > 1 and header[-1] in ("of", "by", "to"):
        is_object |= words[max(0, start - 2) : start] == header[-2:]
        is_object |= header[-1] == "of" and words[end : end + 2] == ["s", header[-2]]
    owned = words[end : end + len(header) + 1] == ["s", *header]
    before, *phrase = ["", *words[:start]][-len(header) - 3 :]
    # In "a town in the country of France", France is the country.
    owned |= phrase == ["the", *header, "of"] and before not in _PLACING
    is_subject = owned and reading.anchor.kind == "entity"
    return (1 if reading.steps[0].inverse else -1) * (is_object - is_subject)


def _misses_named_type(reading: Reading, search: Proposer) -> bool:
    """ "Countries in Europe" are not all the things whose continent is Europe."""
    missed = search.named_types.keys() - reading.named_types
    return bool(missed) and any(
        step.inverse
        and step.end_type < 0
        and missed.intersection(search.layout.subject_types(step.relation))
        for step in reading.steps
    )


def _counts_other(reading: Reading, search: Proposer) -> bool:
    """ "How many hives" counts rows, also where a column is called `hive type`."""
    cue, stems, layout = search.cues.operations.get("count"), search.question.stems, search.layout
    if reading.operation != "count" or cue is None or not reading.steps:
        return False
    nouns = [words for words in search.named_types.values() if cue[1] in words]
    last = reading.steps[-1]
    is_value = not last.inverse and layout.index.relations[last.relation].kind != "link"
    return bool(nouns) and is_value and not layout.header_stems[last.relation] <= set(stems)
