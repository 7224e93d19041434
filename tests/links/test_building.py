import json

import pytest

from kbqa import KBQAError, links
from kbqa.links.files import Row
from kbqa.links.leakage import Leaks

TESTED = Row("J. Smith", "is defender of", "Liverpool", "John Smith", "Liverpool|||Liverpool FC")
ALL = ("simple", "basic", "thorough")


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("j. smith / Is defender of / liverpool", 0),
        ("Liverpool / is defender of / J. Smith", 1),
        ("John Smith / is defender of / Liverpool FC", 1),
        ("Liverpool FC / is defender of / John Smith", 1),
        ("J. Smith / is player of / Liverpool", 2),
        ("Liverpool FC / signed / John Smith", 2),
        ("J. Smith / is defender of Liverpool / today", 2),
        ("Everton / is defender of John Smith / Liverpool", 2),
        ("John Smith is defender of Liverpool / says / the paper", 2),
        ("the paper / says / J. Smith is defender of Liverpool FC", 2),
        ("J. Smith / is defender of / Everton", 3),
        ("A. Jones / is defender of / Liverpool", 3),
    ],
)
def test_leakage_levels(line, kept):
    assert Leaks([TESTED]).levels_keeping(Row(*line.split(" / "))) == ALL[:kept]


@pytest.fixture
def raw(tmp_path, write_lines):
    lines = [f"p{n} / was born in / town {n}" for n in range(20)]
    lines += [f"person {n} / was born in / town {n}" for n in range(20)]
    lines += [f"p{n} / left / town {n}" for n in range(20)]
    lines += [f"somebody / spoke well of / thing {n}" for n in range(20)]
    clusters = [line for n in range(20) for line in (f"p{n}|||person {n}", f"town {n}")]
    write_lines(tmp_path / "clusters.txt", *clusters)
    return write_lines(tmp_path / "raw.txt", *lines)


def read(folder):
    return {
        path.stem: [tuple(line.split("\t")) for line in path.read_text("utf-8").splitlines()]
        for path in folder.glob("*.txt")
    }


def test_a_benchmark_from_raw_triples(raw, run):
    out, clusters = raw.with_name("built"), raw.with_name("clusters.txt")
    done = run("links", "build", raw, "--out", out, "--clusters", clusters, "--size", 3, "--json")
    files = read(out)
    assert all(len(files[name]) == n for name, n in json.loads(done.out)["triples"].items())
    linked, test = files["validation_data_linked"], files["test_data"]
    assert len(linked) == len(test) == len(files["validation_data_all"]) == 3
    for _, relation, town, subjects, objects in linked + test:
        assert (relation, objects) == ("was born in", town)
        assert subjects == f"p{town[5:]}|||person {town[5:]}"
    assert files["validation_data_mention"] == [(*row[:3], "", "") for row in linked]
    assert all(row[1] != "left" for row in files["validation_data_all"])

    drawn = {row[:3] for row in linked + test + files["validation_data_all"]}
    simple, basic, thorough = ({row[:3] for row in files[f"train_data_{x}"]} for x in ALL)
    assert (len(drawn), len(simple), simple & drawn) == (9, 80 - 9, set())
    assert thorough < basic < simple
    towns = {row[2] for row in test}
    assert {row[1] for row in basic if row[2] in towns} == {"left"}
    assert not [row for row in thorough if row[2] in towns]


def test_the_draw_follows_the_seed_and_not_the_order_of_lines(raw):
    def drawn(seed):
        out = raw.with_name("built")
        links.build_benchmark(raw, out, clusters=raw.with_name("clusters.txt"), size=3, seed=seed)
        return read(out)["test_data"]

    first = drawn(0)
    raw.write_text("".join(reversed(raw.read_text().splitlines(keepends=True))))
    assert drawn(0) == first != drawn(1)


def test_a_folder_keeps_its_splits(tmp_path, write_lines):
    write_lines(tmp_path / "in/train_data.txt", "a / likes / b", "b / knows / a", "a / likes / c")
    write_lines(tmp_path / "in/test_data.txt", "a / knows / b")
    counts = links.build_benchmark(tmp_path / "in", tmp_path / "out")["triples"]
    assert [counts[f"train_data_{level}"] for level in ALL] == [3, 2, 1]
    assert read(tmp_path / "out")["test_data"] == [("a", "knows", "b", "", "")]


def test_what_cannot_be_built(raw):
    out, clusters = raw.with_name("built"), raw.with_name("clusters.txt")
    with pytest.raises(KBQAError, match="--clusters"):
        links.build_benchmark(raw, out)
    with pytest.raises(KBQAError, match="too few triples"):
        links.build_benchmark(raw, out, clusters=clusters, size=30)
    with pytest.raises(KBQAError, match="left alone"):
        links.build_benchmark(raw, raw.parent, clusters=clusters)
    assert not out.exists()
