from random import Random

from kbqa.mhmn.training.invented.phrases import anchored, fill, plain
from kbqa.mhmn.training.invented.source import InventedSource


def test_a_template_keeps_each_anchors_place_and_route():
    author = anchored("Ines Vale", True).then(("author", True))
    books = fill("{n} by {v}", n=plain("book"), v=author)
    longest = fill("the longest {n} that exist[s]", False, (("pages", True),), n=books)
    assert " ".join(longest.words) == "the longest book by ines vale that exists"
    assert [(a.span, a.route) for a in longest.then(("year", False)).anchors] == [
        ((1, 1), (("pages", True), ("year", False))),
        ((4, 6), (("author", True), ("year", False))),
    ]


def test_examples_are_seeded_varied_and_never_contradict_themselves():
    source = InventedSource(1500, 20, [])
    examples = source.training_examples(Random(1), {})
    assert examples == source.training_examples(Random(1), {})
    assert {len(e.gold[0]) if e.gold else 0 for e in examples} == {0, 1, 2, 3}
    assert all(e.pattern.count("<e>") <= 1 and not set(e.gold) & set(e.wrong) for e in examples)
