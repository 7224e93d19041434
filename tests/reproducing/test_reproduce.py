import json
import re
import shutil
from pathlib import Path

import pytest

from kbqa.reproducing import running
from kbqa.reproducing.variants import variant_settings

TINY = (
    *("--epochs", 2, "--set", "size=8", "--set", "attention_size=4", "--set", "hidden_size=8"),
    *("--variant", "full", "--variant", "pooled-1"),
)


@pytest.mark.usefixtures("untraced")
def test_a_killed_run_goes_on_and_reports(run, fetch_pools, documented, freebase, monkeypatch):
    command = (*documented("for 2 cores"), *TINY)
    model = Path("small-run/variants/full/model/model.json")

    def killed(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(running, "measure_attention", killed)
        assert run(*command).status != 0
    trained = model.stat().st_mtime_ns
    partial = json.loads(run(*documented("--report-only"), "--json").out)
    assert (list(partial["variants"]), partial["attention"]) == (["full"], None)

    fetch_pools()  # too late for this run
    done = run(*command, "--json")
    assert done.status == 0, done.err
    assert model.stat().st_mtime_ns == trained
    assert "Measuring full: relations" not in done.err
    report = json.loads(done.out)
    full, pooled = report["variants"].values()
    assert pooled["changes"] == {"matching": "pooled", "views": 1}
    assert pooled["word_parameters"] < pooled["parameters"] < full["parameters"]
    assert (full["seen"]["questions"], full["unseen"]["questions"]) == (9, 3)
    assert len(full["history"]) == len(pooled["history"]) == 2
    evaluated = json.loads(
        run(*documented("full/model")[:4], "--model", model.parent, "--json").out
    )
    assert report["end_to_end"]["reranked"]["accuracy"] == evaluated["accuracy"]
    assert [r["rerank"] for r in report["end_to_end"].values()] == [True, False, True]
    assert sum(report["attention"]["mean_view_weights"].values()) == pytest.approx(1, abs=1e-3)
    page = Path("small-run/report/report.md").read_text()
    figures = [Path("small-run/report", name) for name in re.findall(r"\]\((.*)\)", page)]
    assert [figure.read_bytes()[1:4] for figure in figures] == [b"PNG"] * 5

    assert run(*documented("--save-candidates")).status == 0
    assert "candidates: linked.jsonl" in run(*documented("full/model")).out
    assert "other values of: epochs" in run(*command, "--epochs", 3).err
    assert "other values of: test" in run(*command, "--test", freebase.train).err

    for folder in ("data", "small-run/report", model.parent):
        shutil.rmtree(folder)
    assert json.loads(run(*documented("--report-only"), "--json").out) == report
    assert Path("small-run/report/report.md").read_text() == page


@pytest.mark.usefixtures("untraced")
def test_the_fetched_pools_are_trained_and_measured_on(run, fetch_pools):
    fetch_pools()
    command = (
        "reproduce",
        "--budget",
        "reduced",
        *TINY[2:8],
        "--epochs",
        1,
        "--variant",
        "pooled-1",
    )
    done = run(*command, "--json")
    assert done.status == 0, done.err
    variant = json.loads(done.out)["variants"]["pooled-1"]
    assert variant["questions"] == 4
    assert list(variant["history"][0]["by_file"]) == ["valid.replace_ne.withpool"]
    assert "train.replace_ne.withpool: 6 usable questions" in done.err
    assert "`train.replace_ne.withpool`" in Path("reproduction/report/report.md").read_text()
    assert "other values of: valid, pools" in run(*command, "--no-published-pools").err


@pytest.mark.parametrize(
    ("flags", "train", "valid"),
    [
        ((), ["train", "train-pools"], "valid-pools"),
        (("--no-published-pools",), ["train"], "valid"),
    ],
)
def test_train_takes_the_fetched_pools(run, fetched, fetch_pools, monkeypatch, flags, train, valid):
    given = []

    def stop(settings, files, *_):
        given.append((files.train, files.valid))
        raise KeyboardInterrupt

    fetch_pools()
    monkeypatch.setattr("kbqa.mhmn.training.run.train", stop)
    run("train", "--preset", "paper", "--out", "model", *flags)
    assert given == [([fetched[role] for role in train], [fetched[valid]])]


def test_variants_differ_only_in_what_they_compare(documented):
    variants = variant_settings("reduced", {"epochs": 7}, ())
    compared = {(s.matching, s.merge, s.views) for s in variants.values()}
    shared = {repr(vars(s) | {"matching": 0, "merge": 0, "views": 0}) for s in variants.values()}
    assert (len(compared), len(shared), variants["pooled-1"].epochs) == (6, 1, 7)
    own = variant_settings("reduced", {}, [a for a in documented("one-view") if ":" in a])
    assert [(s.views, s.seed) for s in own.values()] == [(1, 1), (3, 2)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--variant", "fill"), "is not a variant"),
        (("--variant", "full:views=1"), "is not a variant"),
        (("--variant", "a:seed=2", "--variant", "a:seed=3"), "Two variants are called a"),
        (("--variant", "a:size=7"), "Give an even number"),
        (("--set", "views=1"), "--variant mine:views=1"),
        (("--pools", "pools.txt"), "Add --relations"),
        (("--test", "pools.txt"), "pools.txt is not a SimpleQuestions file"),
        (("--candidates", "pools.txt"), "1 lines for 12 questions"),
        (("--out", "data"), "left alone"),
        (("--report-only",), "there is no such folder"),
    ],
)
def test_bad_input_stops_the_run_before_it_starts(run, fetched, documented, arguments, message):
    Path("pools.txt").write_text("1\t2\twho wrote #head_entity#\n")
    done = run(*documented("paper-run"), *arguments)
    assert done.status == 1
    assert message in done.err
    assert not Path("paper-run").exists()


def test_the_default_data_must_be_fetched(run, tmp_path):
    assert "kbqa fetch simplequestions" in run("reproduce", "--out", tmp_path / "run").err
