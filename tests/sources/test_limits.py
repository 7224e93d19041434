import gzip
import io

import pytest
from openpyxl import Workbook

from kbqa.errors import KBQAError

FACT = "<a:a> <a:p> "


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.csv", lambda: "a,b\n" + "1," * 2_000_001, "line 2 has over 4,000,000 characters"),
        ("a.csv", lambda: "a,b\n" + "1," * 20_000, "row 2 has 20,001 cells"),
        ("a.json", lambda: f'[{{"a": 1, "b": "{"x" * 1_000_001}"}}]', "--exclude-column"),
        ("a.ttl", lambda: f'{FACT}"{"x" * 1_000_001}".', "over 1,000,000 characters"),
        ("a.ttl", lambda: f'{FACT}"{"x" * 17_000_000}".', "over 1,000,000 characters"),
        ("a.ttl", lambda: FACT + "[ <a:p> " * 201 + "1" + "]" * 201 + ".", "200 levels"),
        ("a.nt", lambda: FACT + f"<<( {FACT}" * 101 + '"1"' + " )>>" * 101 + ".", "200 levels"),
    ],
)
def test_too_much_is_refused(read, name, make, message):
    with pytest.raises(KBQAError, match=message):
        read({name: make().encode()})


def test_brackets_in_text_are_no_nesting(read):
    brackets = "(" * 300
    long_text = f'"""{(brackets + chr(10)) * 2000}"""'
    turtle = f"# {brackets}\n<a:{brackets}> <a:p> '{brackets}', {long_text}; <a:q> {long_text}."
    assert read({"a.ttl": turtle.encode()}).details["facts"] == 3


def test_a_small_file_that_expands_too_far(read):
    with pytest.raises(KBQAError, match="expands to over 8 MB"):
        read({"a.csv.gz": gzip.compress(b"a,b\n" + b"1,2\n" * 2_200_000)})


def test_a_huge_file_is_refused_unread(read, tmp_path):
    with (path := tmp_path / "a.csv").open("wb") as file:
        file.write(b"name,age\n" + b"Ada,1\n" * 20_000)
        file.truncate(3 * 2**30)
    with pytest.raises(KBQAError, match="limit for its format is 2 GB"):
        read([path])


def test_one_stray_cell_in_a_workbook(read):
    book, file = Workbook(), io.BytesIO()
    book.active.append(["name", "age"])
    book.active["E1000000"] = "x"
    book.save(file)
    with pytest.raises(KBQAError, match="stray cells"):
        read({"a.xlsx": file.getvalue()})
