"""What each released format version stored must open. Add samples; never rebuild these."""

import json
import shutil

import pytest

from kbqa import KBQAError
from kbqa.commonsense import CommonsenseModel

QUERIES = [("hammer", "UsedFor"), ("personx wins", "xReact"), ("kitchen", "smells of")]


@pytest.mark.parametrize("kind", ["whole", "adapter"])
def test_commonsense_1_generates_as_it_did(kind, samples, monkeypatch):
    monkeypatch.setenv("KBQA_BASE_MODEL", str(samples / "whole"))
    recorded = json.loads((samples / "tails.json").read_text("utf-8"))[kind]
    generated = CommonsenseModel(samples / kind).generate_many(QUERIES, top=2)
    for tails, scores in zip(generated, recorded, strict=True):
        assert dict(tails) == pytest.approx(scores, rel=0.01)


def test_an_adapter_refuses_another_base(samples, tiny_base, monkeypatch):
    monkeypatch.setenv("KBQA_BASE_MODEL", str(tiny_base))
    with pytest.raises(KBQAError, match="has other weights"):
        CommonsenseModel(samples / "adapter").generate(*QUERIES[0])


def test_a_cut_copy_is_noticed(samples, tmp_path):
    weights = shutil.copytree(samples / "whole", tmp_path / "model") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:500])
    with pytest.raises(KBQAError, match="missing or truncated"):
        CommonsenseModel(weights.parent)
