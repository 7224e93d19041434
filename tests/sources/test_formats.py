import pytest

from kbqa.errors import KBQAError
from kbqa.sources import ReadOptions
from kbqa.sources.formats import recognise


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "www.freebase.com/m/1\twww.freebase.com/a/b/c\twww.freebase.com/m/2", "freebase"),
        ("a.txt", "<fb:m.1>\t<fb:type.object.name>\tAda", "freebase"),
        ("a.txt", "# note\n<http://a> <http://b> <http://c> .", "rdf"),
        ("a", "@prefix : <http://a> .", "rdf"),
        ("a.json", '{"@context": {}, "name": "Ada"}', "rdf"),
        ("a.json", '{"id": "Q1", "labels": {}}', "wikidata"),
        ("a.json", '[{"id": "Q1", "labels": ["bug"]}]', "json"),
        ("a.tsv", "id\tnode1\tlabel\tnode2\n1\tQ1\tP1\tQ2", "kgtk"),
        ("a.csv", "Subject,Predicate,Object\nAda,knows,Ben", "triples"),
        ("a.txt", "Alien|directed_by|Scott\nAlien|year|1979", "triples"),
        ("a.csv", "Ada,works at,Acme\nBen,born in,York", "triples"),
        ("a.tsv", "ada\tknows\tben\nben\tlikes\ttea", "triples"),
        ("a.csv", "name,reports_to,team\nAda,Ben,Red\nBen,,Red", "csv"),
        ("a.csv", "Subject,Teacher,Room\nMaths,Ada,1\nArt,Ben,2", "csv"),
        ("a.csv", "name,role,city\nAda,head of,Leeds\nBen,sales,York", "csv"),
        ("a.csv", "Country,2020,2021\nFrance,1,2\nSpain,2,3", "csv"),
        ("a.xls", "name\tage\nAda\t36", "csv"),
    ],
)
def test_recognition(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert recognise(tmp_path / name, ReadOptions()) == expected


@pytest.mark.parametrize("top", ["subject_id,edge,target\n", "Facts about us,,\n\n"])
def test_a_header_or_title_over_triples_is_no_fact(read, top):
    kb = read({"a.csv": top + "Ada,works_at,Acme\nBen,works_at,Bolt\n"})
    assert list(kb.graph.relations) == ["works_at"]


def test_the_format_can_be_given(read):
    kb = read({"a.csv": "source,relation,target\nAda,knows,Ben\n"}, format="CSV")
    assert kb.get("Ada", "target") == {"Ben"}


@pytest.mark.parametrize(
    ("content", "message"), [(b"%PDF-1.7", "is a PDF"), (b"<!DOCTYPE html>", "is a web page")]
)
def test_other_kinds_of_file_are_named(read, content, message):
    with pytest.raises(KBQAError, match=message):
        read({"a.csv": content})


def test_published_country_codes(read, shared_data):
    kb = read([shared_data / "user-files" / "country-codes.csv"])
    assert len(kb.entities) == 249
    assert kb.get("Namibia", "ISO3166-1-Alpha-2") == {"NA"}
    assert kb.get("Canada", "Continent") == {"NA"}
    assert kb.get("Albania", "Languages") == {"sq", "el"}
    assert {"ALB", "Albanie"} <= kb.names["Albania"]
    assert kb.names["Albania"].isdisjoint({"Tirana", "Lek"})
    assert kb.details["joins"] == []


def test_published_people(read, shared_data):
    kb = read([shared_data / "user-files" / "people.csv"])
    assert len(kb.entities) == 87
    assert kb.get("Jabba Desilijic Tiure", "mass") == {"1,358"}
    assert kb.get("R2-D2", "skin_color") == {"white", "blue"}
    assert len(kb.get("Luke Skywalker", "desc")) == 1


def test_library(read, shared_data):
    kb = read([shared_data / "own-kb" / "library" / "kb.csv"])
    assert kb.get("Sleep, Explained", "ISBN") == {"0036987441"}
    assert kb.get("Sleep, Explained", "subjects") == {"health", "science"}


def test_a_table_setting_is_not_silently_ignored(read):
    with pytest.raises(KBQAError, match="--exclude-column applies to tables"):
        read({"a.csv": "Ada,works_at,Acme\nBen,works_at,Bolt\n"}, exclude_columns="pay")
