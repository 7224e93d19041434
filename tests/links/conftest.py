from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest

from kbqa import links

CREWS = [
    ("Mira Voss", "Otto Brandt", "Comedy"),
    ("Ken Adair", "Lena Frost", "Horror"),
    ("Ivo Petrov", "Nadia Quill", "Western"),
    ("Rosa Imre", "Tariq Bell", "Musical"),
]
MISSING = [
    ("Silver Harbour", "directed_by", "Mira Voss"),
    ("Silver Lantern", "has_genre", "Horror"),
    ("Quiet Orchard", "written_by", "Nadia Quill"),
]


@pytest.fixture(scope="session")
def write_lines():
    def write(path, *lines):
        """A line's cells are given with " / " between them."""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(line.replace(" / ", "\t") + "\n" for line in lines), "utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def films(tmp_path_factory):
    """Each director works with one writer in one genre, so the missing facts can be inferred."""
    adjectives = ("Silver", "Quiet", "Broken", "Hollow", "Amber", "Distant", "Frozen", "Crimson")
    titles = map(" ".join, product(adjectives, ("Harbour", "Lantern", "Orchard", "Meadow")))
    facts = [
        (title, relation, name)
        for title, crew in zip(titles, CREWS * len(adjectives), strict=True)
        for relation, name in zip(("directed_by", "written_by", "has_genre"), crew, strict=True)
    ]
    facts += [("Amber Meadow", "has_tags", "comedy"), ("Amber Orchard", "has_tags", "<b>cult</b>")]
    folder = tmp_path_factory.mktemp("films")
    paths = SimpleNamespace(whole=folder / "whole.txt", kb=folder / "films.txt", missing=MISSING)
    for path, kept in ((paths.whole, facts), (paths.kb, [f for f in facts if f not in MISSING])):
        path.write_text("".join("|".join(fact) + "\n" for fact in kept), "utf-8")
    return paths


@pytest.fixture(scope="session")
def film_model(films, private_folders):
    pytest.importorskip("keras", reason="the train extra is not installed")
    settings = {"size": 32, "negatives": 16, "members": 2}
    return links.train(films.kb, films.kb.with_name("model"), settings=settings)


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[1] / "samples" / "links-1"
