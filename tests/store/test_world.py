from collections import defaultdict

import pytest

from kbqa.english.columns import read_column
from kbqa.folders import resource
from kbqa.sources.graph import Graph
from kbqa.sources.graphs import rdf
from kbqa.sources.options import ReadOptions

WORLD = resource("world", "world.ttl.gz")


@pytest.fixture(scope="module")
def world():
    """Answer labels, by relation label and then by any name of the subject."""
    graph = Graph()
    rdf.read(WORLD, ReadOptions(), graph)
    names = defaultdict(list)
    for node, name in zip(graph.name_nodes, graph.names, strict=True):
        names[node].append(name)
    answers = defaultdict(lambda: defaultdict(set))
    facts = zip(graph.facts[::3], graph.facts[1::3], graph.facts[2::3], strict=True)
    for subject, relation, target in facts:
        label = graph.labels.get(target, graph.keys[target])
        for name in names[subject]:
            answers[graph.relation_labels[relation]][name].add(label)
    return answers


@pytest.mark.parametrize(
    ("name", "relation", "answers"),
    [
        ("Kenya", "capital", {"Nairobi"}),
        ("Kenya", "continent", {"Africa"}),
        ("Kenya", "currency", {"Kenyan Shilling"}),
        ("Kenya", "official language", {"English", "Swahili"}),
        ("Kenya", "type", {"country"}),
        ("Greenland", "type", {"territory"}),
        ("UK", "calling code", {"+44"}),
        ("USA", "capital", {"Washington"}),
        ("Holland", "borders", {"Belgium", "Germany"}),
        ("Brazil", "capital", {"Brasília"}),
        ("Bombay", "country", {"India"}),
        ("Gold", "chemical symbol", {"Au"}),
        ("Aluminium", "atomic number", {"13"}),
        ("Tin", "melting point", {"231.93 °C"}),
        ("Neon", "category", {"noble gas"}),
        ("Radium", "discovered by", {"Marie Curie", "Pierre Curie"}),
        ("Oxygen", "year of discovery", {"1774"}),
    ],
)
def test_known_facts(world, name, relation, answers):
    assert world[relation][name] == answers


def test_every_country_has_a_capital_and_a_currency(world):
    countries = {name for name, types in world["type"].items() if "country" in types}
    assert len(countries) > 190
    assert countries <= world["capital"].keys() & world["currency"].keys()


@pytest.mark.parametrize("relation", ["population", "area", "density", "melting point"])
def test_measures_compare_by_value(world, relation):
    assert read_column(sorted(set().union(*world[relation].values()))).kind == "number"


def test_file_is_small():
    assert WORLD.stat().st_size < 2_000_000
