import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbqa import KBQAError, ReadOptions
from kbqa.sources.graph import Graph
from kbqa.store import building
from kbqa.store.index import Index
from kbqa.store.source import KBSource

FACT = "www.freebase.com/m/a\twww.freebase.com/x/y/z\twww.freebase.com/m/b"


@given(st.lists(st.tuples(*[st.sampled_from("abcdé")] * 3), min_size=1, max_size=25))
def test_the_index_holds_exactly_the_graphs_facts_in_both_directions(tmp_path_factory, triples):
    graph = Graph()
    for subject, relation, target in triples:
        graph.add_fact(graph.entity(subject), graph.relation(relation), graph.entity(target))
    folder = tmp_path_factory.mktemp("index")
    building.write_index(graph, folder)
    index = Index(folder)
    for inverse in (False, True):
        found = [
            (key, index.relations[relation].key, index.key(end))[:: -1 if inverse else 1]
            for key in graph.entities
            for relation in index.relations_of(np.array([index.find(key)]), inverse)
            for end in index.follow(np.array([index.find(key)]), relation, inverse)
        ]
        assert sorted(found) == sorted(set(triples))


def test_freebase_lines_are_merged_and_cased_names_win(tmp_path):
    (tmp_path / "facts.txt").write_text(f"{FACT} www.freebase.com/m/c\r\n\n{FACT}\n")
    (tmp_path / "names.txt").write_text(
        '<fb:m.a>\t<fb:type.object.name>\t"the \\"end\\""\t.\n<fb:m.b>\t<fb:type.object.name>\t.\n'
        '<fb:m.a>\t<fb:type.object.en_name>\t"The \\"End\\""\t.\n'
    )
    index = KBSource.of(tmp_path / "facts.txt", ReadOptions(names=[tmp_path / "names.txt"])).open()
    assert index.summary()["facts"] == 2
    assert index.label(index.find("m.a")) == 'The "End"'
    assert index.notices() == ["names.txt: Lines that lack a field were left out: 1."]


@pytest.mark.parametrize(
    ("tail", "cause"), [("www.freebase.com/m/a\n", "line 2"), (FACT[:30], "line 2.*cut short")]
)
def test_a_bad_line_is_named(tmp_path, tail, cause):
    (tmp_path / "facts.txt").write_text(f"{FACT}\n{tail}")
    with pytest.raises(KBQAError, match=cause):
        KBSource.of(tmp_path / "facts.txt").open()


def test_a_truncated_or_newer_index_is_refused(freebase, tmp_path):
    folder = shutil.copytree(freebase.index, tmp_path / "index")
    (folder / "out_nodes.npy").write_bytes(b"")
    with pytest.raises(KBQAError, match=r"out_nodes\.npy is missing or truncated"):
        Index(folder)
    (folder / "index.json").write_text(json.dumps({"version": 99}))
    with pytest.raises(KBQAError, match="newer kbqa"):
        Index(folder)


def test_an_interrupted_build_leaves_the_earlier_index(freebase, data, tmp_path, monkeypatch):
    folder = shutil.copytree(freebase.index, tmp_path / "index")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(building, "write_names", interrupt)
    with pytest.raises(KeyboardInterrupt):
        KBSource.of(data / "staff.csv").build(folder)
    assert Index(folder).summary()["facts"] == 48
    assert list(tmp_path.iterdir()) == [folder]


def test_a_folder_of_other_files_is_never_replaced(data, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(KBQAError, match="left alone"):
        KBSource.of(data / "staff.csv").build(tmp_path)


def test_a_file_is_indexed_again_only_when_it_or_the_options_change(tmp_path):
    path = tmp_path / "pets.csv"
    path.write_text("name,kind,age\nRex,dog,3\n")
    first = KBSource.of(path).open()
    written = (first.folder / "index.json").stat().st_mtime_ns
    assert (KBSource.of(path).open().folder / "index.json").stat().st_mtime_ns == written
    assert KBSource.of(path, ReadOptions(exclude_columns=["age"])).open().summary()["facts"] == 1
    path.write_text("name,kind,age\nRex,cat,3\n")
    assert KBSource.of(path).open().find("cat") is not None
    assert not first.folder.exists()
