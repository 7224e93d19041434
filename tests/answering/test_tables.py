import json

import pytest

from kbqa import KBQA, KBQAError


@pytest.fixture(scope="module")
def orders(data):
    return KBQA.open(data / "orders.csv")


def asked_rows(result):
    places = [place for place, column in enumerate(result.columns) if column.asked]
    return [[row[place] for place in places] for row in result.rows]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("total revenue by region", [["North", 312.6], ["South", 255.05], ["West", 82.65]]),
        ("which region has the highest revenue?", [["North"]]),
        ("top 2 customers by revenue", [["Bob Ray"], ["Ann Lee"]]),
        ("how many orders are there?", [[7]]),
        ("how many orders have a weight between 20 and 25 thousand?", [[1]]),
        ("total units per year", [[2023, 49], [2024, 15]]),
        ("total revenue by month in 2024", [["2024-01", 150], ["2024-03", 165.15]]),
        ("how many orders were there in June 2023?", [[0]]),
        ("what share of units came from the West?", [[56.25]]),
        ("median units", [[4]]),
        ("which customers bought pens but not lamps?", [["Cleo Marsh"]]),
    ],
)
def test_an_analysts_question_gets_its_table(orders, question, expected):
    result = orders.ask(question)
    assert asked_rows(result) == expected, (result.query, result.message)


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("top 5 countries by population", {"China", "India"}),
        ("which continent has the most countries?", {"Africa"}),
        ("How many countries are in Africa?", {"54"}),
    ],
)
def test_the_bundled_kb_ranks_groups_and_counts(question, first):
    result = KBQA.open().ask(question)
    assert result.answers[0].label in first
    assert result.total == (5 if "5" in question else 1)


def test_a_supporting_column_is_not_asked(orders):
    result = orders.ask("which two regions have the highest total units?").to_dict()
    assert [(c["name"], c["asked"]) for c in result["columns"]] == [
        ("Region", True),
        ("total Units", False),
    ]
    assert result["rows"] == [["West", 36], ["North", 23]]
    assert [answer["label"] for answer in result["answers"]] == ["West", "North"]
    assert result["subject"]["span"] == [0, 0]


def test_a_list_of_values_comes_with_each_rows_name(staff_qa):
    result = staff_qa.ask("list the salaries in Marketing")
    assert result.rows == [["Sam Porter", 39000], ["Sam Whitlock", 44000]]
    assert [answer.label for answer in result.answers] == ["39000", "44000"]


def test_who_is_gives_a_rows_own_facts(staff_qa):
    (row,) = staff_qa.ask("who is Priya Raman?").rows
    assert {"Priya Raman", "Legal", 67000, "2017-01-23", "English; Tamil"} <= set(row)


def test_an_edited_tree_can_be_run(orders):
    tree = json.loads(json.dumps(orders.ask("total units by region").tree))
    tree["select"][1]["function"] = "max"
    assert orders.run(tree).rows == [["North", 10], ["South", 2], ["West", 30]]
    tree["root"] = "invoices"
    with pytest.raises(KBQAError, match="invoices"):
        orders.run(tree)


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("average revenue", "1 blank cell was left out"),
        ("total units in 2024", "under Order Date, and not Ship Date"),
        ("units by product", "added up"),
        ("how many orders have a weight over 10 kg?", "10 kg was taken as 10000 g"),
    ],
)
def test_what_was_assumed_is_said(orders, question, said):
    result = orders.ask(question)
    assert result.status == "answered"
    assert said in " ".join(result.assumptions)


@pytest.mark.parametrize("question", ["what is my salary?", "what is her salary?", "and in Legal?"])
def test_a_question_that_needs_context_is_declined(staff_qa, question):
    assert staff_qa.ask(question).status != "answered"


def test_nobody_is_no_reason_to_read_the_question_backwards(staff_qa):
    result = staff_qa.ask("who does Tomas Novak manage?")
    assert (result.status, result.reason) == ("no_relation", "no_match")
    assert result.path == [("manager", True)]


def test_a_frame_goes_in_and_comes_out():
    pandas = pytest.importorskip("pandas", reason="pandas is not installed")
    frame = pandas.DataFrame({"region": ["North", "South", "North"], "sales": [1.5, 2.0, 3.0]})
    result = KBQA.open(frame).ask("total sales by region")
    assert result.to_pandas().values.tolist() == [["North", 4.5], ["South", 2.0]]


def test_a_results_repr_is_short():
    rows = [{"name": f"Widget {'x' * 80} {n}", "colour": "red"} for n in range(300)]
    result = KBQA.from_records({"products": rows}).ask("list all products " + "please " * 50, 0)
    assert result.total == 300
    assert len(repr(result)) <= 500
