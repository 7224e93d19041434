from dataclasses import asdict

import numpy as np
import pytest

from kbqa import KBQAError
from kbqa.evaluation.intervals import interval, paired_difference
from kbqa.reproducing.folder import RunFolder
from kbqa.reproducing.markdown import markdown_of
from kbqa.reproducing.seeds import claims_across_seeds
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
    assert summary["across_seeds"] == []
    page = markdown_of(summary)
    assert "not finished: attentive-1, pooled-1" in page
    assert "| `size` | 100, where `paper` has 300 |" in page

    for name, count in {"full": 81, "concatenation": 60}.items():
        again = {"settings": settings[name] | {"seed": 2}, "right": [i < count for i in range(100)]}
        folder.write(f"{name}-2", "relations", folder.read(name, "relations") | again)
    assert "| +20.00, +21.00 | +20.50 [+14.15, +26.85] | held |" in markdown_of(summarise(folder))


def test_a_gain_that_the_seeds_disagree_on_is_within_the_noise():
    shared = asdict(variant_settings("reduced", {}, ["full"])["full"])

    def result(count, **changes):
        return {"settings": shared | changes, "right": [i < count for i in range(100)]}

    results = {f"a{seed}": result(count, seed=seed) for seed, count in enumerate((90, 80, 82, 99))}
    results |= {f"b{seed}": result(81, seed=seed, merge="concatenation") for seed in range(3)}
    results["other"] = result(0, seed=3, merge="concatenation", size=7)
    (claim,) = claims_across_seeds(results, shared)
    assert (claim["seeds"], claim["differences"]) == ([0, 1, 2], [0.09, -0.01, 0.01])
    assert claim["interval"] == pytest.approx([-0.1015, 0.1615], abs=2e-4)
    assert claim["verdict"] == "within the noise"
