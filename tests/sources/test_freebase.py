import json
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbqa import KBQA, KBQAError, ReadOptions
from kbqa.sources import read_files
from kbqa.sources.graphs import freebase_facts
from kbqa.store.index import Index
from kbqa.store.source import KBSource

SITE = "www.freebase.com/"
OLD_DRAMA, DRAMA = "07s9rl0", "02822"
GENRE_FACTS = (
    f"{SITE}m/{OLD_DRAMA}\t{SITE}film/film_genre/films_in_this_genre\t{SITE}m/f\n"
    f"{SITE}m/f\t{SITE}film/film/genre\t{SITE}m/{OLD_DRAMA}\n"
)
FACT = f"{SITE}m/a\t{SITE}x/y/z\t{SITE}m/b\n"


def written(path, text):
    path.write_text(text, "utf-8")
    return path


def name_line(key, name, predicate="type.object.name"):
    return f'<fb:m.{key}>\t<fb:{predicate}>\t"{name}"\t.\n'


ids = st.sampled_from(["a", "b", "c_1", "é"])
lines = st.tuples(ids, ids, st.lists(ids, min_size=1, max_size=4), st.sampled_from(["", " ", "\n"]))


@given(st.lists(lines, min_size=1, max_size=12), st.integers(1, 400))
def test_facts_are_the_same_wherever_a_block_ends(tmp_path_factory, rows, block):
    text = "".join(
        f"{SITE}m/{s}\t{SITE}p/q/{r}\t{' '.join(f'/m/{o}' for o in objects)}{padding}\n"
        for s, r, objects, padding in rows
    )
    path = written(tmp_path_factory.mktemp("facts") / "facts.txt", text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(freebase_facts, "_BLOCK_CHARACTERS", block)
        graph = read_files([path], ReadOptions())
    relations, facts = list(graph.relations), graph.facts
    triples = zip(facts[::3], facts[1::3], facts[2::3], strict=True)
    assert [(graph.keys[s], relations[r], graph.keys[o]) for s, r, o in triples] == [
        (f"m.{s}", f"p.q.{r}", f"m.{o}") for s, r, objects, _ in rows for o in objects
    ]
    assert graph.freebase_relations == set(graph.relations.values())
    assert graph.reports[0].details["lines"] == text.count("\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{SITE}m/a\t{SITE}x/y/z\n", "is not subject"),
        (f"{FACT.strip()} \0\n", "is not subject"),
        (FACT[:-4], "is cut short"),
    ],
)
def test_a_bad_line_is_named_in_a_later_block(tmp_path, monkeypatch, line, cause):
    monkeypatch.setattr(freebase_facts, "_BLOCK_CHARACTERS", 200)
    with pytest.raises(KBQAError, match=f"line 21: 'www.* {cause}"):
        read_files([written(tmp_path / "facts.txt", f"{FACT}\n" * 10 + line)], ReadOptions())


def test_a_replaced_id_has_its_successors_name(tmp_path):
    facts = written(tmp_path / "facts.txt", GENRE_FACTS)
    names = written(tmp_path / "names.txt", name_line(DRAMA, "drama") + name_line("f", "Low Tide"))
    qa = KBQA.open(facts, options=ReadOptions(names=[names]))
    film = qa.ask("name a drama film")
    assert (film.subject.id, film.answers[0].label) == (f"m.{OLD_DRAMA}", "Low Tide")
    (genre,) = qa.ask("what genre is the film Low Tide?").answers
    assert (genre.id, genre.label) == (f"m.{OLD_DRAMA}", "drama")


@pytest.mark.parametrize(
    ("files", "label"),
    [
        ([name_line(DRAMA, "drama"), GENRE_FACTS], "drama"),
        (
            [
                GENRE_FACTS,
                name_line(DRAMA, "drama"),
                name_line(DRAMA, "Drama", "type.object.en_name"),
            ],
            "Drama",
        ),
        ([GENRE_FACTS, name_line(DRAMA, "drama") + name_line(OLD_DRAMA, "play")], "play"),
    ],
    ids=["names first", "cased later", "own name"],
)
def test_a_replaced_ids_label(tmp_path, files, label):
    paths = [written(tmp_path / f"{number}.txt", text) for number, text in enumerate(files)]
    index = KBSource.of(paths).open()
    old = index.find(f"m.{OLD_DRAMA}")
    assert (index.label(old), index.names.bearers("drama")[0].tolist()) == (label, [old])


def test_the_sample_is_evaluated_with_no_download(run):
    sample = Path(run("fetch", "sample").out.strip())
    done = run("evaluate", sample / "questions.txt", "--kb", sample / "kb", "--json")
    report = json.loads(done.out)
    assert (report["questions"], report["kb"]["facts"]) == (32, 107)
    assert report["accuracy"] >= 0.9


def test_on_windows_an_index_keeps_no_hold_on_its_files(freebase, tmp_path, monkeypatch):
    folder = shutil.copytree(freebase.index, tmp_path / "José")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        index = Index(folder)
    for path in folder.iterdir():
        with path.open("r+b") as file:  # a mapping would show the zeros
            file.write(bytes(path.stat().st_size))
    nodes = index.names.bearers("silver harbour")[0].tolist()
    assert sorted(map(index.key, nodes)) == ["m.b0", "m.f0"]
