import bz2
import gzip
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kbqa.errors import KBQAError

CLEAN = "Name,Team,Age\nAda Okafor,Red,36\nBen Müller,Blue,41\nChen Wei,Red,29\n"
HEADER, BODY = CLEAN.split("\n", 1)


def test_a_row_is_an_entity_and_a_cell_a_fact(read):
    kb = read({"staff.csv": CLEAN})
    assert len(kb.facts) == 6
    assert kb.get("Ben Müller", "Age") == {"41"}
    assert list(kb.graph.types) == ["employee"]
    assert json.loads(json.dumps(kb.details))["name_columns"] == ["Name"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", " ,  "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("Red", ' "Red" '),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Staff list\n" + CLEAN,
        "Staff list,,\nExported:,2024-03-01,\n\n" + CLEAN,
        "Staff list, by team\n\n" + CLEAN,
        "Staff list, March 2024\n" + CLEAN.replace(",", ";"),
        "Who,,Figures\n" + CLEAN,
        f"{HEADER}\n,,years\n{BODY}",
        f"{HEADER}\n---,---,---\n{BODY}",
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("Chen", f"{HEADER}\nChen"),
        CLEAN + "Total,,106\n",
        CLEAN + "Average,,35\n\nSource: the personnel office\n",
        CLEAN + "\nAges are those at the end of the year\n",
        "".join(f"{n},{row}\n" for n, row in zip(["", 0, 1, 2], CLEAN.splitlines(), strict=True)),
        gzip.compress(CLEAN.encode(), mtime=0),
        bz2.compress(CLEAN.encode()),
    ],
)
def test_an_untidy_file_reads_like_the_clean_one(read, content):
    assert read({"staff.csv": content}).facts == read({"staff.csv": CLEAN}).facts


def test_rows_that_only_resemble_totals_or_notes_are_kept(read):
    kb = read({"firms.csv": "name,land,staff\nShell,UK,9\nTotal,France,8\nNewco,,\n"})
    assert set(kb.names) == {"Shell", "Total", "Newco"}
    assert "Total Recall" in read({"f.csv": "title,year\nAlien,1979\nTotal Recall,1990\n"}).names


def test_decimal_commas_do_not_hide_the_semicolon(read):
    kb = read({"a.csv": "Prices, March\nname;price\nTea;3,5\nJam;4,25\n"})
    assert kb.get("Jam", "price") == {"4,25"}


def test_a_two_row_header_is_joined(read):
    kb = read({"a.csv": "Shop,2023,,2024,\n,Sales,Cost,Sales,Cost\nEast,1,2,3,4\nWest,5,6,7,8\n"})
    assert kb.get("West", "2024 Cost") == {"8"}


def test_blank_and_repeated_headers_keep_their_columns(read):
    kb = read({"a.csv": "name,phone,phone,\nAda,1,2,x\nBen,3,4,y\n"})
    assert list(kb.graph.relations) == ["phone", "phone 2", "column 4"]


def test_quotes_in_unquoted_tsv_are_text(read):
    kb = read({"a.tsv": 'name\tsays\nAda\t"hello\nBen\tbye\n'})
    assert kb.get("Ben", "says") == {"bye"}


def test_the_header_row_can_be_given(read):
    assert read({"a.csv": "a,b\nname,team\nAda,Red\n"}, header_row=2).get("Ada", "team") == {"Red"}
    assert read({"a.csv": "Ada,36\nBen,41\n"}, header_row=0).get("Ada", "column 2") == {"36"}


def test_another_encoding_is_read_when_it_is_named(read):
    assert "Ben Müller" in read({"a.csv": CLEAN.encode("cp1252")}, encoding="cp1252").names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "Wu, Di,Red,3\n", "a.csv, row 5: 4 cells under a header of 3. Quote a cell that"),
        (CLEAN.replace("Ben", '"Ben'), "row 3: a quote"),
        (CLEAN.replace("Ben", '"Ben').replace("Chen Wei", '"Wei, Chen"'), "row 3: a quote"),
        (CLEAN.replace("Blue", "x" * 200_000), "over 131,072 characters"),
        (HEADER.encode("utf-16-le"), "--encoding"),
        (CLEAN.replace("Blue", "Bl\0ue"), "line 3: a NUL"),
        ("Ada,Red,36,x\nBen,Blue,41,y\n", "no header"),
        ("Ada,Red,F,x\nBen,Red,F,y\n", "no header"),
        (HEADER, "no rows under a header"),
        ("name\nAda\nBen\n", "only one column"),
        (" \n", "is empty"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(KBQAError, match=message):
        read({"a.csv": content})


PIECES = [*',,,;\t|"\n\n\n -[]', "name", "id", "Ada", "Total", "1", "2020", "N/A", "a, b", "kg"]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gives_facts_or_a_message_that_names_the_file(read, text):
    try:
        assert read({"a.csv": text}).facts
    except KBQAError as error:
        assert "a.csv" in str(error)
