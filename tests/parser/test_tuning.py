import json

import pytest

from kbqa import KBQA

pytest.importorskip("keras", reason="the train extra is not installed")


def test_the_parser_learns_a_teams_own_words_from_sql_and_from_rows(run, data, tmp_path):
    kb, model = data / "orders.csv", tmp_path / "model"
    lines = [
        {"question": f"{opening}blorp in the {region}", "sql": sql}
        for opening in ("", "show the ", "what is the ")
        for region in ("North", "South")
        for sql in [f"SELECT max(Units) FROM orders WHERE Region = '{region}'"]
    ]
    lines.append({"question": "blorp for Ann Lee", "rows": [[10]]})
    (tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert KBQA.open(kb).ask("blorp in the West", 0).rows != [[30]]

    trained = run("train", "--train", tmp_path / "own.jsonl", "--kb", kb, "--out", model, "--json")
    assert trained.status == 0, trained.err
    assert json.loads(trained.out)["parser"]["history"][-1]["own"] == 1
    tuned = KBQA.open(kb, model)
    assert tuned.ask("blorp in the West").rows == [[30]]
    assert tuned.ask("total units by region").rows == [["North", 23], ["South", 5], ["West", 36]]
