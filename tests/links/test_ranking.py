"""Both protocols, on cases small enough to work out in full."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbqa import links
from kbqa.links import scoring
from kbqa.links.ranking import cluster_rank, mention_rank, summary

#                  0    1    2    3    4    5    6    7
SCORES = np.array([0.9, 0.8, 0.7, 0.5, 0.5, 0.5, 0.5, 0.1])


def numbers(*items):
    return np.array(items, int)


@pytest.mark.parametrize(
    ("answer", "others", "rank"),
    [
        ([0], [], 1),
        ([2], [], 3),
        ([7, 2], [], 3),  # its best mention counts
        ([2], [0], 2),  # another true answer is removed
        ([2], [0, 1, 2], 1),  # but never the answer itself
        ([3], [], 5),  # 1 + 3 higher + 3 ties // 2
        ([3], [4], 5),  # 1 + 3 + 2 // 2
        ([3, 4], [5], 4),  # 1 + 3 + 1 // 2: its own mentions are no ties
        ([], [], math.inf),
    ],
)
def test_mention_rank(answer, others, rank):
    assert mention_rank(SCORES, numbers(*answer), numbers(*others)) == rank


@pytest.mark.parametrize(
    ("answer", "filtered", "rank"),
    [
        (0, [], 1),
        (1, [], 2),  # the two mentions of cluster 0 count once
        (1, [0], 1),
        (1, [1], 2),  # the answer may be known from training too
        (2, [], 4),  # 1 + {0, 1} + {3, 4} // 2; cluster 0 is higher, and so is no tie
        (2, [3], 3),  # 1 + {0, 1} + {4} // 2
        (9, [], math.inf),
    ],
)
def test_cluster_rank(answer, filtered, rank):
    clusters = numbers(0, 0, 1, 2, 3, 4, 0, 1)
    assert cluster_rank(SCORES, clusters, answer, numbers(*filtered)) == rank


@given(st.lists(st.integers(0, 3), min_size=6, max_size=6), st.sets(st.integers(0, 5)))
def test_the_protocols_agree_where_each_mention_is_a_cluster(scores, others):
    scores, others = np.array(scores, float), numbers(*others)
    assert mention_rank(scores, numbers(0), others) == cluster_rank(scores, np.arange(6), 0, others)


def test_summary():
    figures = summary([1, 2, 10, 50, math.inf])
    assert figures == {"mrr": 0.324, "hits@1": 0.2, "hits@10": 0.6, "hits@50": 0.8}


def test_a_whole_evaluation(samples, tmp_path, write_lines, monkeypatch):
    """Every query ranks the sample's mentions in this order."""
    order = ["rome", "roma", "milan", "paris", "florence", "firenze", "dante", "alighieri", "hugo"]

    def scores(scorer, queries):
        keys = scorer.knowledge.mentions.keys()
        row = [-order.index(key) if key in order else -99 for key in keys]
        return (np.array(row, np.float32) for _ in queries)

    monkeypatch.setattr(scoring.Scorer, "scores", scores)
    write_lines(tmp_path / "train_data.txt", "dante / lived in / rome")
    write_lines(tmp_path / "validation_data_all.txt", "dante / lived in / milan")
    write_lines(
        tmp_path / "test_data.txt",
        "dante / lived in / firenze / dante|||alighieri / firenze|||florence",
        "hugo / lived in / guernsey / hugo / guernsey",
    )
    write_lines(
        tmp_path / "gold_clusters.txt", "rome|||roma", "firenze|||florence", "dante|||alighieri"
    )
    report = links.evaluate(tmp_path, samples / "default")
    assert (report["triples"], report["unrankable_answers"]) == (2, 1)
    # Firenze, as Florence, is behind Paris alone: Rome and Milan are true. Guernsey is unknown.
    assert report["mention_ranking"]["objects"] == summary([2, math.inf])
    # CaRe filters Rome, from training, but not Milan.
    assert report["care"]["objects"] == summary([3, math.inf])
    # Dante is behind 6 mentions of 4 clusters, and Hugo behind 8 of 5.
    assert report["mention_ranking"]["subjects"] == summary([7, 9])
    assert report["care"]["subjects"] == summary([5, 6])
    assert report["care"]["both"] == summary([3, math.inf, 5, 6])


@pytest.mark.parametrize("kind", ["default", "paper"])
def test_the_size_of_a_block_changes_no_rank(kind, samples, monkeypatch):
    model = links.LinkModel(samples / kind)
    queries = [("dante", "lived in"), (None, "is in", "italy"), ("a stranger", "once saw")]

    def rankings():
        return [[guess.mention for guess in top] for top in model.predict_many(queries, top=5)]

    whole = rankings()
    monkeypatch.setattr(scoring, "SCORES_AT_ONCE", 1)
    monkeypatch.setattr(scoring, "_MENTIONS_AT_ONCE", 3)
    assert rankings() == whole
