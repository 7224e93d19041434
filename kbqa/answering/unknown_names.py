"""Which words of a question may name something that a sample lacks."""

from kbqa.answering.pipeline import DEFAULT_MIN_CONFIDENCE
from kbqa.answering.reading import Analysis
from kbqa.english.words import name_key
from kbqa.linking.header_words import HeaderWords
from kbqa.query import tree

_LONGEST_NAME = 8  # words
_MOST_PHRASES = 100


def phrases_to_look_up(analysis: Analysis, headers: HeaderWords) -> list[str] | None:
    """As they were typed, the longest first. None if the question was understood as it is."""
    linked, question = analysis.linked, analysis.linked.question
    spans = [mention.span for mention in linked.mentions if mention.fit == "exact"]
    known = {place for span in spans for place in range(*span)}
    known |= {place for place, stem in enumerate(question.stems) if stem in headers.stems}
    unknown = {p for p, is_content in enumerate(question.is_content) if is_content} - known
    strangers = (question.places[p] for p in unknown if question.capitalised[p])
    if _is_sure(analysis) and all(_is_in_a_value(word.start, analysis) for word in strangers):
        return None
    count = len(question.words)
    # Known words may make an unknown name together, as one row's first name and another's last.
    phrases = [
        question.typed((start, start + length))
        for length in range(min(count, _LONGEST_NAME), 0, -1)
        for start in range(count - length + 1)
        if (start, start + length) not in spans
        and question.is_content[start + length - 1]
        and (length > 1 or start in unknown)
    ]
    return list(dict.fromkeys(phrases))[-_MOST_PHRASES:]


def names_found(analysis: Analysis) -> list[str]:
    """As they were typed, and as the things in the best reading spell them."""
    question, mentions = analysis.linked.question, analysis.linked.mentions
    typed = [question.typed(mention.span) for mention in mentions if mention.fit == "exact"]
    nodes = (node for best in analysis.readings[:1] for node in tree.every_node(best.query))
    return list(dict.fromkeys([*typed, *(n.label for n in nodes if isinstance(n, tree.Things))]))


def names_not_typed(analysis: Analysis) -> list[str]:
    """Those of the things in the best reading that the question calls something else."""
    text = analysis.linked.question.text
    return [
        node.label
        for best in analysis.readings[:1]
        for node in tree.every_node(best.query)
        if isinstance(node, tree.Things)
        and node.span
        and name_key(text[slice(*node.span)]) != name_key(node.label)
    ]


def _is_in_a_value(character: int, analysis: Analysis) -> bool:
    """Of the best reading, as the month in "March 2024" is."""
    nodes = tree.every_node(analysis.readings[0].query)
    spans = (node.span for node in nodes if isinstance(node, tree.Constant) and node.span)
    return any(start <= character < end for start, end in spans)


def _is_sure(analysis: Analysis) -> bool:
    """A near spelling or a part of a name may be another row's whole name."""
    if not analysis.readings:
        return False
    best, text = analysis.readings[0], analysis.linked.question.text
    if best.doubt or best.names_unknown or best.confidence < DEFAULT_MIN_CONFIDENCE:
        return False
    for node in tree.every_node(best.query):
        if isinstance(node, tree.Contains):
            return False
        if isinstance(node, tree.Text | tree.Things) and node.span:
            labels = node.values if isinstance(node, tree.Text) else (node.label,)
            if name_key(text[slice(*node.span)]) not in map(name_key, labels):
                return False
    return True
