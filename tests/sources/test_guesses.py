"""Names, types, lists, blanks and joins."""

import pytest

from kbqa.errors import KBQAError
from kbqa.sources import load_options


def lines(text):
    return text.replace(" / ", "\n")


@pytest.mark.parametrize(
    ("file", "text", "names", "row_type"),
    [
        ("x", "id,Book,pages / 1,Dune,400 / 2,Emma,300", ["Book"], "book"),
        ("x", "team,employee_name / Red,Ada / Blue,Ben", ["employee_name"], "employee"),
        ("Films 2024", "director,title / Scott,Alien / Mann,Heat", ["title"], "film"),
        ("people", "title,name / Clerk,Ada / Chef,Ben", ["name"], "person"),
        ("x", "Title,Forename,Surname / Dr,Ada,Li / Mr,Ben,Wu", ["Forename", "Surname"], "person"),
        ("pets", "Pet,Owner first name,Owner last name / Rex,A,Li / Tom,B,Wu", ["Pet"], "pet"),
        ("cars", "make,model,year / Ford,Focus,2019 / Kia,Rio,2020", ["model"], "car"),
        ("orders", "Order No,Customer,Item / A-1,Acme,Nut / A-2,Bolt,Nail", ["Order No"], "order"),
        ("rooms", "Room,Seats / 101,30 / 102,30", ["Room"], "room"),
        ("scores", "name,year,n / Ada,2020,1 / Ada,2021,2 / Ben,2020,3 / Ben,2021,4", [], "score"),
        ("data", "date,high / 2024-01-01,5 / 2024-01-02,6", [], "row"),
    ],
)
def test_name_column_and_row_type(read, file, text, names, row_type):
    kb = read({f"{file}.csv": lines(text)})
    assert (kb.details["name_columns"], list(kb.graph.types)) == (names, [row_type])


def test_codes_and_other_names_are_aliases_and_stay_facts(read):
    kb = read({"a.csv": lines("code,name,nickname,city / 007,James Bond,Jim,London / 9,Q,,Bath")})
    assert kb.names["James Bond"] == {"James Bond", "007", "Jim"}
    assert kb.get("James Bond", "code") == {"007"}
    assert "name" not in kb.graph.relations


def test_a_name_in_two_columns_is_joined(read):
    kb = read({"a.csv": lines("last_name,first_name,age / Okafor,Ada,36 / Li,Ben,41")})
    assert kb.get("Ada Okafor", "last_name") == {"Okafor"}


def test_surname_first_is_also_known_in_natural_order(read):
    kb = read({"a.csv": lines('name,boss / "Li, Ben",Ada Wu / "Wu, Ada",')})
    assert kb.names["Li, Ben"] == {"Li, Ben", "Ben Li"}
    assert kb.get("Li, Ben", "boss") == {"<Wu, Ada>"}


def test_two_rows_with_one_name_are_two_entities_and_neither_is_joined(read):
    kb = read({"a.csv": lines("name,manager / Ada,Cyril / Ada,Cyril / Ben,Ada / Cyril,")})
    assert len(kb.entities) == 4
    assert kb.get("Ben", "manager") == {"Ada"}
    assert "several rows" in kb.notices


def test_unnamed_rows_are_labelled_by_their_leading_values(read):
    kb = read({"sales.csv": lines("region,quarter,sum / North,Q1,5 / North,Q2,6 / South,Q1,7")})
    assert kb.get("North, Q2", "sum") == {"6"}
    assert not kb.graph.names


def first_cell(read, header, cells, **settings):
    rows = "".join(f'Row {chr(97 + n)},"{cell}"\n' for n, cell in enumerate(cells))
    return read({"a.csv": f"name,{header}\n{rows}"}, **settings).get("Row a", header)


@pytest.mark.parametrize(
    ("header", "cells", "items"),
    [
        ("topic", ["war; sea", "art"], {"war", "sea"}),
        ("topic", ["war|sea", "art|sea"], {"war", "sea"}),
        ("colour", ["red, blue", "blue", "green"], {"red", "blue"}),
        ("tags", ["red, blue", "green"], {"red", "blue"}),
        ("tags", ["['a, b', 'c']", "[]"], {"a, b", "c"}),
        ("authors", ["Li, Ben; Wu, Ada", "Ng, Di"], {"Li, Ben", "Wu, Ada"}),
        ("authors", ["Ben Li, Ada Wu", "Di Ng"], {"Ben Li", "Ada Wu"}),
        ("suppliers", ["Acme, Inc., Bolt", "Bolt"], {"Acme, Inc.", "Bolt"}),
        ("parts", ["nut (M4, M5), bolt", "bolt"], {"nut (M4, M5)", "bolt"}),
    ],
)
def test_lists_are_split(read, header, cells, items):
    assert first_cell(read, header, cells) == items


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("author", ["Smith, John", "Lee, Ann", "Homer"]),
        ("authors", ["Smith, John", "Lee, Ann"]),
        ("pages", ["1,358", "200"]),
        ("metres", ["1,5", "2,25", "5"]),
        ("dates", ["March 3, 1965", "May 4, 1815"]),
        ("address", ["1 High St, Leeds", "Leeds"]),
        ("office", ["Portland, Oregon", "Salem, Oregon"]),
        ("notes", ["late; call first", "paid; thanks"]),
        ("about", ["He came to the town in the spring, and he left it again in May.", "None."]),
        ("links", ["https://example.org/a,b;c", "https://example.org/d,e;f"]),
    ],
)
def test_other_cells_stay_whole(read, header, cells):
    assert first_cell(read, header, cells) == {cells[0]}


@pytest.mark.parametrize(
    ("cells", "is_data"),
    [
        (["NA", "FR", "DE"], True),
        (["none", "brown"], True),
        (["Na", "He"], True),
        (["-", "+"], True),
        (["NA", "12", "13"], False),
        (["NA", "Leeds", "York"], False),
        (["unknown", "2020-01-01"], False),
        (["N/A", "FR"], False),
        (["#REF!", "1"], False),
    ],
)
def test_a_marker_is_blank_only_where_it_cannot_be_data(read, cells, is_data):
    assert first_cell(read, "x", cells) == ({cells[0]} if is_data else set())


STAFF = lines(
    "id,name,manager_id,dept_id,grade / 1,Ada,,10,3 / 2,Ben,1,20,2 / 3,Cyril,2.0,30,1 / 4,Di,9,10,1"
)
DEPARTMENTS = lines("id,name,head / 10,Board,ada / 20,Tech,Ben / 30,Sales,Zoe")
BOOKS = lines("title,pages / Dune,400 / Emma,300 / Ulysses,900")


def test_columns_join_by_id_and_by_name(read):
    kb = read({"staff.csv": STAFF, "departments.csv": DEPARTMENTS})
    assert kb.get("Cyril", "manager_id") == {"<Ben>"}
    assert kb.get("Ben", "dept_id") == {"<Tech>"}
    assert kb.get("Board", "head") == {"<Ada>"}
    assert kb.get("Sales", "head") == {"Zoe"}
    assert kb.get("Ada", "grade") == {"3"}
    join = {"column": "head", "table": "staff", "by": "name", "matched": 2, "values": 3}
    assert kb.reports[1].details["joins"] == [join]


def test_one_chance_cell_makes_no_join(read):
    kb = read({"a.csv": lines("name,city / Paris,Leeds / Ben,Paris / Cyril,York / Di,Hull")})
    assert kb.get("Ben", "city") == {"Paris"}


def test_a_list_of_names_is_joined(read):
    kb = read({"a.csv": lines('land,border / France,"Spain, Italy" / Spain,France / Italy,')})
    assert kb.get("France", "border") == {"<Spain>", "<Italy>"}


def test_a_second_table_about_the_same_rows_adds_to_them(read):
    kb = read({"pay.csv": lines("name,salary / Ada,5 / Ben,6"), "staff.csv": STAFF})
    assert len(kb.entities) == 4
    assert len(kb.graph.typings) == 2 * 4
    assert kb.get("Ben", "salary") == {"6"}


def test_events_keep_rows_of_their_own(read):
    loans = lines("book,borrower,due / Dune,Ada,2024-01-01 / Emma,Ben,2024-02-01")
    kb = read({"loans.csv": loans, "books.csv": BOOKS})
    assert kb.get("Dune, Ada, 2024-01-01", "book") == {"<Dune>"}
    assert set(kb.graph.types) == {"loan", "book"}


def test_each_guess_can_be_overridden(read):
    assert first_cell(read, "x", ["a/b", "c"], list_columns="X") == {"a", "b"}
    assert first_cell(read, "tags", ["a; b", "a"], plain_columns="a.tags") == {"a; b"}
    kb = read(
        {"departments.csv": DEPARTMENTS},
        name_columns="head",
        alias_columns="name",
        exclude_columns="ID",
        row_type="Chief",
    )
    assert kb.names["Zoe"] == {"Zoe", "Sales"}
    assert (list(kb.graph.relations), list(kb.graph.types)) == (["name"], ["chief"])
    kb = read({"staff.csv": STAFF}, guess_joins=False, joins="grade=staff.id")
    assert (kb.get("Ben", "manager_id"), kb.get("Ada", "grade")) == ({"1"}, {"<Cyril>"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exclude_columns": "grde"}, "no such column in staff.csv. Did you mean 'grade'"),
        ({"joins": "grade"}, "write column=table"),
        ({"joins": "grade=staf"}, "Did you mean 'staff'"),
        ({"joins": "dept_id=staff"}, "no value of 'dept_id' names a row"),
        ({"sheets": "One"}, "none of the files is a workbook"),
        ({"delimiter": "ab"}, "one character"),
        ({"header_row": 9}, "row 9 is empty"),
        ({"format": "word"}, "no such format"),
    ],
)
def test_a_wrong_setting_is_refused(read, settings, message):
    with pytest.raises(KBQAError, match=message):
        read({"staff.csv": STAFF}, **settings)


def test_a_settings_file_addresses_one_table(read, tmp_path):
    path = tmp_path / "kb.toml"
    path.write_text('[tables."staff.csv"]\nexclude_columns = ["grade"]\nrow_type = "nurse"\n')
    kb = read({"staff.csv": STAFF, "books.csv": BOOKS}, load_options(path))
    assert set(kb.graph.types) == {"nurse", "book"}
    assert "grade" not in kb.graph.relations
    with pytest.raises(KBQAError, match="no file or sheet has that name"):
        read({"books.csv": BOOKS}, load_options(path))
    path.write_text('exclude_column = ["grade"]')
    with pytest.raises(KBQAError, match="Did you mean exclude_columns"):
        load_options(path)
