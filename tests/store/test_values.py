from datetime import UTC, datetime
from math import nan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbqa.english.columns import read_column
from kbqa.english.quantities import find_quantities


def at(year, month=1, day=1, *time):
    return datetime(year, month, day, *time, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("texts", "kind", "numbers"),
    [
        (["1,358", "77", "78.2", "unknown"], "number", [1358, 77, 78.2, nan]),
        (["1.234", "2,5", "1.000.000,75"], "number", [1234, 2.5, 1000000.75]),
        (["1,234", "2,500"], "number", [1234, 2500]),
        (["1.234", "2.500"], "number", [1.234, 2.5]),
        (["1\u202f200", "1'300", "12,34,567", "1e3"], "number", [1200, 1300, 1234567, 1000]),
        (["$1,200", "-$5", "$-6", "($7.50)", "8 USD"], "number", [1200, -5, -6, -7.5, 8]),
        (["\u22123", "4-", "+5"], "number", [-3, -4, 5]),
        (["12,50 €", "3 €"], "number", [12.5, 3]),
        (["12%", "7.5 %"], "number", [12, 7.5]),
        (["12 kg", "2kg", "500 g"], "number", [12, 2, 0.5]),
        (["1.2M", "5k", "£3m", "2 billion"], "number", [1.2e6, 5e3, 3e6, 2e9]),
        (["5m", "12 m", "1 km"], "number", [5, 12, 1000]),
        (["3:45", "1:02:03"], "number", [225, 3723]),
        (["1h 30m", "45 min", "PT2H"], "number", [90, 45, 120]),
        (["1st", "2nd", "3rd", "4th"], "number", [1, 2, 3, 4]),
        (["1999", "2020", "n/a"], "year", [1999, 2020, nan]),
        (["428 BC", "AD 79", "1066"], "year", [-428, 79, 1066]),
        (["1999", "4500"], "number", [1999, 4500]),
        (["Yes", "no", "TRUE", "?"], "flag", [1, 0, 1, nan]),
        (["1931-02-03", "1990", "2020-03"], "date", [at(1931, 2, 3), at(1990), at(2020, 3)]),
        (["03/04/2020", "25/12/2020"], "date", [at(2020, 4, 3), at(2020, 12, 25)]),
        (["3/4/20", "12/25/99"], "date", [at(2020, 3, 4), at(1999, 12, 25)]),
        (["2021-05-03", "2021-02-30", "2021/5/3"], "date", [at(2021, 5, 3), nan, at(2021, 5, 3)]),
        (["3rd of May 2021", "May 3, 2021", "03-May-21"], "date", [at(2021, 5, 3)] * 3),
        (
            ["2021-05-03T12:00:00+02:00", "Mon, 3 May 2021 10:00 am", "Mon May 3 10:00:00 2021"],
            "date",
            [at(2021, 5, 3, 10)] * 3,
        ),
        (["0000-01-01"], "date", [at(1) - 366 * 86400]),
    ],
)
def test_column_is_read_by_value(texts, kind, numbers):
    column = read_column(texts, None)
    assert (column.kind, column.problem) == (kind, None)
    assert column.numbers.tolist() == pytest.approx(numbers, nan_ok=True, rel=1e-12)


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["unknown"],
        ["Ada", "Grace", "1984"],
        ["12 Baker Street", "3 High Road"],
        ["3A", "3C", "4F", "5D"],
        ["1.2.10", "2.0.1"],
        ["555 0100", "555-0101"],
        ["April", "May"],
    ],
)
def test_text_has_no_numbers(texts):
    assert read_column(texts, None) == ("text", None, None)


def test_day_and_month_are_not_guessed():
    texts = ["03/04/2020", "05/06/2020"]
    column = read_column(texts, None)
    assert "--date-order" in column.problem
    assert column.numbers.tolist() == pytest.approx([nan, nan], nan_ok=True)
    assert read_column(texts, "mdy").numbers[0] == at(2020, 3, 4)
    assert read_column([*texts, "25/12/2020"], "mdy").numbers[0] == at(2020, 4, 3)


def test_currencies_are_not_compared():
    assert "one currency" in read_column(["$5", "€4"], None).problem


@pytest.mark.parametrize(
    ("text", "number", "dates"),
    [
        ("1,200", 1200, None),
        ("$5k", 5000, None),
        ("2 million", 2e6, None),
        ("three", 3, None),
        ("seventeen", 17, None),
        ("two hundred and fifty-one thousand", 251_000, None),
        ("half a million", 5e5, None),
        ("4.5", 4.5, None),
        ("-4", -4, None),
        ("12kg", 12, None),
        ("15%", 15, None),
        ("3:45", 225, None),
        ("2019", 2019, (at(2019), at(2020))),
        ("1990s", None, (at(1990), at(2000))),
        ("December 2020", None, (at(2020, 12), at(2021))),
        ("3 May 2021", None, (at(2021, 5, 3), at(2021, 5, 4))),
        ("May 3rd, 2021", None, (at(2021, 5, 3), at(2021, 5, 4))),
        ("2021-05-03", None, (at(2021, 5, 3), at(2021, 5, 4))),
        ("25/12/2020", None, (at(2020, 12, 25), at(2020, 12, 26))),
    ],
)
def test_quantity_in_a_question(text, number, dates):
    assert find_quantities(f"over {text}?") == [(5, 5 + len(text), number, dates, None)]


def test_range_is_two_quantities():
    for question in ("from 100-200", "between one hundred and two hundred"):
        assert [quantity.number for quantity in find_quantities(question)] == [100, 200]


def test_digits_in_a_code_are_no_quantity():
    assert find_quantities("may someone own a B52, an A-10 or R2D2?") == []


def test_ambiguous_date_in_a_question():
    assert "--date-order" in find_quantities("after 03/04/2020")[0].problem
    assert find_quantities("after 03/04/2020", "dmy")[0].dates[0] == at(2020, 4, 3)


@given(st.lists(st.text("0123456789 .,-/:$kMTQe()²٣", max_size=12) | st.text(), max_size=4))
def test_any_text_can_be_read(texts):
    numbers = read_column(texts, None).numbers
    assert numbers is None or len(numbers) == len(texts)
    question = " ".join(texts)
    assert all(0 <= q.start < q.end <= len(question) for q in find_quantities(question))
