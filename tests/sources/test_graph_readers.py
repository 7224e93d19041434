"""RDF, Wikidata JSON, KGTK and plain triples."""

import gzip
import json

import pytest

from kbqa.errors import KBQAError
from kbqa.sources.graph import Graph
from kbqa.sources.graphs import kgtk, rdf, triples, wikidata
from kbqa.sources.options import ReadOptions

PREFIXES = """@prefix : <http://e/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""
XML = """<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE r [{}]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e/">
<rdf:Description rdf:about="#Ada"><e:age>&x;</e:age></rdf:Description></rdf:RDF>"""


@pytest.fixture
def load(tmp_path):
    def load(reader, name, text, graph=None, **options):
        path = tmp_path / name
        data = text.encode(options.get("encoding", "utf-8"))
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return read(reader, path, graph, **options)

    return load


def read(reader, path, graph=None, **options):
    graph = graph or Graph()
    reader.read(path, ReadOptions(**options), graph)
    return graph


def label(graph, node):
    key = graph.keys[node]
    return graph.labels.get(node, "?" if key.startswith("_:") else key)


def facts(graph):
    found = zip(graph.facts[::3], graph.facts[1::3], graph.facts[2::3], strict=True)
    return {(label(graph, s), graph.relation_labels[r], label(graph, o)) for s, r, o in found}


def types(graph):
    found = zip(graph.typings[::2], graph.typings[1::2], strict=True)
    return {(label(graph, node), list(graph.types)[number]) for node, number in found}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.nt", '\ufeff<http://e/Ada> <http://e/age> "1.5" .\r\n'),
        ("a.nq.gz", '<http://e/Ada> <http://e/age> "1.5" <http://e/g> .'),
        ("a.txt", '<http://e/Ada> <http://e/age> "1.5" <http://e/g> .'),
        ("a.ttl", "<Ada> <age> 1.5 ."),
        ("a.trig", "<g> { <Ada> <age> 1.5 }"),
        ("a.rdf", XML.format("<!ENTITY x '1.5'>")),
        ("a.owl", "<Ada> <age> 1.5 ."),
        ("a.jsonld", '{"@context": {"@vocab": "http://e/"}, "@id": "Ada", "age": 1.5}'),
    ],
)
def test_rdf_syntaxes(load, name, text):
    graph = load(rdf, name, text)
    assert facts(graph) == {("Ada", "age", "1.5")}
    assert [(report.file, report.details["facts"]) for report in graph.reports] == [(name, 1)]


def test_rdf_names_types_and_languages(load):
    text = """:c1 rdfs:label "Wien"@de, "Vienna"@en; skos:altLabel "Vindobona", "Bécs"@hu;
        foaf:name "Wean (city)";
        a :BigCity, :k2; :p1 007; :motto "Hallo"@de, "Hello"@en-GB; :song "Lied"@de;
        foaf:homepage <http://e/index.html>; :twin :Tel_Aviv_%28city%29 .
        :p1 rdfs:label "area code" . :k2 rdfs:label "capital" ."""
    graph = load(rdf, "a.ttl", PREFIXES + text)
    assert {fact[1:] for fact in facts(graph)} == {
        ("type", "Big City"),
        ("type", "capital"),
        ("area code", "007"),
        ("motto", "Hello"),
        ("song", "Lied"),
        ("homepage", "http://e/index.html"),
        ("twin", "Tel Aviv (city)"),
    }
    assert types(graph) == {("Vienna", "Big City"), ("Vienna", "capital")}
    assert {"Vienna", "Vindobona", "Tel Aviv", "Wean"} <= set(graph.names)
    assert not {"Wien", "Bécs", "area code", "c1"} & set(graph.names)
    assert "http://e/p1" in graph.relations


def test_name_parts_are_facts_and_a_title_names_only_a_work(load):
    text = """:e1 foaf:givenName "Ada"; foaf:familyName "Okafor"; foaf:nick "Addy" .
        :Bo a :Person; :title "Engineer"; :wrote :b1 . :b1 :hasTitle "Tides" ."""
    graph = load(rdf, "a.ttl", PREFIXES + text)
    assert facts(graph) == {
        ("Ada Okafor", "givenName", "Ada"),
        ("Ada Okafor", "familyName", "Okafor"),
        ("Ada Okafor", "nick", "Addy"),
        ("Bo", "type", "Person"),
        ("Bo", "title", "Engineer"),
        ("Bo", "wrote", "Tides"),
    }
    assert "Addy" in graph.names


def test_lists_are_flattened(load):
    graph = load(rdf, "a.ttl", '<a> <has> (1 ("" 2) <McCartney>); <lacks> () .')
    assert facts(graph) == {("a", "has", "1"), ("a", "has", "2"), ("a", "has", "McCartney")}


def test_blank_nodes_belong_to_their_file(load):
    graph = load(rdf, "b.ttl", "_:x <p> 2 .", load(rdf, "a.ttl", "_:x <p> 1 ."))
    assert len(graph.entities) == 2
    assert not graph.names


@pytest.mark.parametrize("step", [1, -1])
def test_labels_may_be_in_another_file(load, step):
    texts = [":q1 :p1 2; a :k1 .", ':q1 :name "Ada" . :p1 :label "age" . :k1 :label "cat" .']
    graph = Graph()
    for text in texts[::step]:
        load(rdf, "a.ttl", PREFIXES + text, graph)
    assert facts(graph) == {("Ada", "age", "2"), ("Ada", "type", "cat")}
    assert ("Ada", "cat") in types(graph)


def claim(kind, value, rank="normal"):
    return {"rank": rank, "mainsnak": {"datavalue": {"type": kind, "value": value}}}


ADA = {
    "id": "Q1",
    "labels": {"de": {"language": "de", "value": "A"}, "en": {"language": "en", "value": "Ada"}},
    "aliases": [],
    "claims": {
        "P19": [claim("wikibase-entityid", {"entity-type": "item", "numeric-id": 2})],
        "P569": [claim("time", {"time": "+00000001815-12-01T00:00:00Z", "precision": 10})],
        "P2048": [claim("quantity", {"amount": "+1.6", "unit": "http://e/Q11573"})],
        "P1477": [claim("string", "Old"), claim("string", "Byron", "preferred")],
        "P20": [claim("string", "Wrong", "deprecated"), {"mainsnak": {"snaktype": "novalue"}}],
    },
}
LONDON = {"id": "Q2", "labels": {"mul": {"language": "mul", "value": "London"}}}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([ADA, LONDON], indent=1),
        json.dumps({"entities": {"Q1": ADA, "Q2": LONDON, "Q3": {"id": "Q3", "missing": ""}}}),
        f"[\n{json.dumps(ADA)},\n{json.dumps(LONDON)}\n]\n",
        f"{json.dumps(ADA)}\n{json.dumps(LONDON)}\n",
    ],
    ids=["array", "reply", "dump", "lines"],
)
def test_wikidata_layouts(load, text):
    assert facts(load(wikidata, "a.json", text)) == {
        ("Ada", "place of birth", "London"),
        ("Ada", "date of birth", "1815-12"),
        ("Ada", "height", "1.6 m"),
        ("Ada", "birth name", "Byron"),
    }


def test_kgtk_values_labels_and_qualifiers(load):
    rows = [
        "id;node1;label;node2;node2+label",
        "e1;Q1;P31;Q5;'human'@en",
        "e2;Q1;label;Ada|'A'@de",
        "e3;Q1;P569;^1815-12-10T00:00:00Z/11",
        "e4;Q1;P2048;1.6[1.5,1.7]Q11573",
        'e5;Q1;motto;"a\\|b \\"c\\""',
        "e6;e1;P580;^1815-01-01T00:00:00Z/9",
    ]
    graph = load(kgtk, "a.tsv", "\n".join(rows).replace(";", "\t").replace("+", ";"))
    assert facts(graph) == {
        ("Ada", "instance of", "human"),
        ("Ada", "date of birth", "1815-12-10"),
        ("Ada", "height", "1.6 m"),
        ("Ada", "motto", 'a|b "c"'),
    }
    assert types(graph) == {("Ada", "human")}
    assert "qualifiers" in graph.reports[0].notices[0]


@pytest.mark.parametrize(
    "text",
    [
        "sep=|\nAda_O|boss|Bo, Jr\nBo, Jr|code|007\n",
        "Ada_O\tboss\tBo, Jr\r\n\r\n# note\nBo, Jr\tcode\t 007 \t",
        'Staff,,\nSubject,Predicate,Object\nAda_O, boss, "Bo, Jr"\n"Bo, Jr",code,007',
        "head;tail;relation\nAda_O;Bo, Jr;boss\nBo, Jr;007;code",
    ],
)
def test_triple_layouts(load, text):
    graph = load(triples, "a.txt", text)
    assert facts(graph) == {("Ada O", "boss", "Bo, Jr"), ("Bo, Jr", "code", "007")}
    assert list(graph.values) == ["007"]


def test_triples_in_memory():
    graph = triples.read_triples(
        [
            ("P1", "rdfs:label", "Ada"),
            ("P1", "is_a", "staff_member"),
            ["P1", "age", 36],
            ("Bo", "title", "Engineer"),
            ("Bo", "age", None),
        ]
    )
    assert facts(graph) == {
        ("Ada", "type", "staff_member"),
        ("Ada", "age", "36"),
        ("Bo", "title", "Engineer"),
    }
    assert types(graph) == {("Ada", "staff member")}
    assert set(graph.names) == {"Ada", "P1", "Bo"}


@pytest.mark.parametrize("given", [[], ["abc"], [("a", "b")], [(None, "b", "c")], [3]])
def test_bad_triples_in_memory(given):
    with pytest.raises(KBQAError, match="subject, relation, object"):
        triples.read_triples(given)


@pytest.mark.parametrize(
    ("reader", "name", "text", "message"),
    [
        (rdf, "a.ttl", "<a> <b> 1 .\n<a> x:b 1 .", "line 2.*prefix x:"),
        (rdf, "a.ttl", "# nothing", "no facts"),
        (rdf, "a.jsonld", '{"name": "Ada"}', "needs a @context"),
        (rdf, "a.jsonld", '{"@context": "context.json", "a": 1}', "remote @context"),
        (rdf, "a.jsonld", "[" * 5000, "nested too deeply"),
        (rdf, "a.rdf", XML.format('<!ENTITY x SYSTEM "other.txt">'), "external XML entity"),
        (rdf, "a.rdf", XML.format('<!ENTITY x "1">').removesuffix("</rdf:RDF>"), "line 3"),
        (wikidata, "a.json", f"[\n{json.dumps(LONDON)},\n", "cut short"),
        (wikidata, "a.json", f'[\n{json.dumps(LONDON)},\n{{"id"', "line 3: not valid JSON"),
        (wikidata, "a.json", '{"labels": {}}', "'id' is missing"),
        (wikidata, "a.json", '{"error": {"info": "No such id."}}', "No such id"),
        (wikidata, "a.json", json.dumps(LONDON).replace('"London"', "null"), "misshapen"),
        (triples, "a.csv", "a,b,c,d\n", "line 1: 4 cells"),
        (kgtk, "a.tsv", "node1\tlabel\n", "no node2 column"),
        (kgtk, "a.tsv", "node1\tlabel\tnode2\na\tb\n", "line 2: 2 cells"),
        (triples, "a.csv", "a,b,c\nd,e,f\ng,h,i,j\n", "line 3: 4 cells"),
        (triples, "a.csv", 'a,b,c\nd,e,"f\ng,h,i\n', "line 2: a quote is never closed"),
        (triples, "a.csv", "a,b,c\n,e,f\n", "line 2: the subject"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_files_name_the_cause(load, reader, name, text, message):
    with pytest.raises(KBQAError, match=message):
        load(reader, name, text)


def test_other_encodings_need_the_option(load, tmp_path):
    graph = load(rdf, "a.ttl", '<a> <b> "é" .', encoding="cp1252")
    assert facts(graph) == {("a", "b", "é")}
    with pytest.raises(KBQAError, match="--encoding"):
        read(rdf, tmp_path / "a.ttl")


@pytest.mark.parametrize(
    ("reader", "name", "fact"),
    [
        (rdf, "beatles.ttl", ("Love Me Do", "writer", "Paul McCartney")),
        (rdf, "tbbt.nt", ("Sheldon Cooper", "knows", "Penny")),
        (rdf, "tbbt.nq", ("Amy Fowler", "jobTitle", "neurobiologist")),
        (rdf, "GettingStarted_Music_Data.ttl.gz", ("Johnny Cash", "sings", "A Boy Named Sue")),
        (rdf, "schemaorg-current-https.jsonld", ("Book", "subClassOf", "CreativeWork")),
        (wikidata, "wd_Q42.json", ("Douglas Adams", "date of birth", "1952-03-11")),
        (wikidata, "sample-dump-20150815.json.gz", ("Q23", "instance of", "Q5")),
        (kgtk, "kgtk_P279.tsv.gz", ("Q100039327", "subclass of", "Q327333")),
    ],
)
def test_published_files(shared_data, reader, name, fact):
    assert fact in facts(read(reader, shared_data / "user-files" / name))


def test_w3c_syntax_tests_are_read_unless_they_state_nothing(shared_data):
    paths = [path for path in (shared_data / "w3c").rglob("*") if path.suffix in (".nt", ".ttl")]
    refusals = []
    for path in paths:
        try:
            read(rdf, path)
        except KBQAError as error:
            refusals.append(str(error))
    assert len(refusals) < len(paths) / 5
    assert all("holds no facts" in refusal for refusal in refusals)
