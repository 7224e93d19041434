from dataclasses import asdict

import numpy as np
import pytest

from kbqa import KBQAError
from kbqa.evaluation.intervals import interval, paired_difference
from kbqa.reproducing.folder import RunFolder
from kbqa.reproducing.markdown import markdown_of
from kbqa.reproducing.summary import summarise
from kbqa.reproducing.variants import variant_settings


def test_an_interval_agrees_with_the_normal_approximation():
    margin = 1.96 * np.sqrt(0.9 * 0.1 / 10_000)
    found = interval([True] * 9000 + [False] * 1000)
    assert found == pytest.approx([0.9 - margin, 0.9 + margin], abs=3e-4)


def test_pairing_finds_a_gain_that_overlapping_intervals_hide():
    worse, better = np.arange(1000) < 500, np.arange(1000) < 515
    assert interval(better)[0] < interval(worse)[1]
    assert paired_difference(better, worse)["interval"][0] > 0
    assert paired_difference(better, worse[::-1])["interval"][0] < 0


def test_claims_are_judged_by_their_paired_intervals(tmp_path):
    settings = {name: asdict(s) for name, s in variant_settings("reduced", {}, ()).items()}
    data = dict.fromkeys(("train", "valid", "test", "vectors", "pools", "candidates"))
    data["kb"] = {"files": ["kb.txt"], "entities": 1, "facts": 1}
    folder = RunFolder.start(tmp_path, {"settings": settings["full"], "data": data})
    with pytest.raises(KBQAError, match="No variant"):
        summarise(folder)
    history = [{"minutes": minutes} for minutes in (9, 2, 1)]
    training = {"parameters": 5, "word_parameters": 3, "best_epoch": 2, "history": history}
    for name, count in {"full": 80, "concatenation": 60, "attentive-3": 79, "pooled-3": 95}.items():
        outcomes = {"right": [i < count for i in range(100)], "seen": [i < 90 for i in range(100)]}
        folder.write(
            name, "relations", {"settings": settings[name], "training": training, **outcomes}
        )

    summary = summarise(folder)
    assert [(claim["difference"], claim["verdict"]) for claim in summary["claims"]] == [
        (0.2, "held"),
        (0.01, "within the noise"),
        (-0.15, "did not hold"),
    ]
    pooled = summary["variants"]["pooled-3"]
    assert (pooled["seen"]["accuracy"], pooled["unseen"]["accuracy"]) == (1, 0.5)
    assert (pooled["against_full"]["difference"], pooled["minutes_per_epoch"]) == (0.15, 2)
    page = markdown_of(summary)
    assert "not finished: attentive-1, pooled-1" in page
    assert "| `size` | 100, where `paper` has 300 |" in page
