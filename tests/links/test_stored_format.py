"""What each released format version stored must open. Add samples; never rebuild these."""

import json
import shutil

import pytest

from kbqa import KBQAError
from kbqa.links import LinkModel

QUERIES = [("dante", "lived in"), (None, "was born in", "paris"), ("victor hugo", "once left")]


@pytest.mark.parametrize("kind", ["default", "paper"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_guesses_as_it_did(kind, version, samples):
    samples = samples.with_name(f"links-{version}")
    recorded = json.loads((samples / "guesses.json").read_text("utf-8"))[kind]
    guessed = LinkModel(samples / kind).predict_many(QUERIES, top=3, new_only=True)
    for guesses, scores in zip(guessed, recorded, strict=True):
        assert {g.mention: g.score for g in guesses} == pytest.approx(scores, rel=0.01)


def test_a_later_version_is_refused(samples, tmp_path):
    manifest = shutil.copytree(samples / "paper", tmp_path / "model") / "link-model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 3}))
    with pytest.raises(KBQAError, match="from a newer kbqa"):
        LinkModel(manifest.parent)
