"""What is done for many cells at once gives what it gives for each alone."""

import csv
import io
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbqa.english.bulk import comma_votes, iso_dates, parse_amounts, plain_numbers
from kbqa.english.dates import parse_date
from kbqa.english.numbers import decimal_comma_votes, parse_amount
from kbqa.english.words import name_key, name_keys
from kbqa.errors import KBQAError
from kbqa.sources.tables import coded, delimited
from kbqa.sources.tables.choices import comparable, comparables
from kbqa.sources.texts import Texts, first_places

TEXTS = st.lists(st.text("aB é\0\n&#+_", max_size=4), max_size=30)
AMOUNTS = st.lists(
    st.from_regex(r"[-$(]?[019]{1,4}([., ][019]{1,3}){0,2}(\)|%| kg|M|e1)?", fullmatch=True)
)


@given(TEXTS)
def test_equal_texts_are_found_even_if_all_hashes_collide(texts):
    places = first_places(Texts(texts), np.zeros(len(texts), np.int64))
    assert places.tolist() == list(map(texts.index, texts))


@given(TEXTS, TEXTS)
def test_a_column_of_many_texts_is_coded_as_one_of_few(first, second):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(coded, "_MANY_TEXTS", 2)
        coder = coded.Coder()
        coder.add(first)
        coder.pad(len(first) + 1)
        coder.add(second)
    column, cells = coder.finish(), [*first, "", *second]
    assert (column.cells(), column.texts) == (cells, list(dict.fromkeys(cells)))
    rest = column.take(np.arange(1, len(cells)))
    assert (rest.cells(), rest.texts) == (cells[1:], list(dict.fromkeys(cells[1:])))


@given(TEXTS)
def test_names_are_spelled_alike(texts):
    assert name_keys(texts) == list(map(name_key, texts))
    assert comparables(texts) == list(map(comparable, texts))


@given(AMOUNTS, st.booleans())
def test_amounts_are_read_alike(texts, decimal_comma):
    texts += [text.replace("1", "7") for text in texts]  # others of the same shapes
    numbers, units = parse_amounts(texts, decimal_comma)
    for text, number, unit, plain in zip(texts, numbers, units, plain_numbers(texts), strict=True):
        assert parse_amount(text, decimal_comma) == (None if math.isnan(number) else (number, unit))
        assert math.isnan(plain) or parse_amount(text) == (plain, "")
    assert comma_votes(texts) == decimal_comma_votes(texts)


def test_dates_are_read_alike():
    texts = ["2021-05-03", "1899-12-31 14:30", "2021-05-03T14:30:15.5Z"]
    assert iso_dates(texts).tolist() == [parse_date(text, None).start for text in texts]
    assert np.isnan(iso_dates(["2021-02-31", "3 May 2021"])).all()


@pytest.mark.parametrize("batch_rows", [1, 2, 3, 1000])
def test_a_cell_may_run_on_beyond_a_batch_of_lines(read, monkeypatch, batch_rows):
    monkeypatch.setattr(delimited, "BATCH_ROWS", batch_rows)
    notes = {"Ada": "calm", "Ben": 'said\n"no"\nto it', "Cy": "late, as ever", "Di": "new"}
    csv.writer(text := io.StringIO()).writerows([("name", "note"), *notes.items()])
    kb = read({"a.csv": text.getvalue().encode()}, plain_columns=("note",))
    assert kb.facts == {(name, "note", note) for name, note in notes.items()}
    assert kb.labels[kb.entities["a:5"]] == "Di"
    with pytest.raises(KBQAError, match="row 3"):
        read({"b.csv": 'name,note\nAda,calm\nBen,"late\nCy,new\nDi,old\n'})
    with pytest.raises(KBQAError, match="line 4: a NUL"):
        read({"c.csv": "name,note\nAda,calm\nBen,late\nCy,\0\n"})
