from dataclasses import replace

import pytest

from kbqa import KBQA, KBQAError, ReadOptions
from kbqa.api import pipeline_of
from kbqa.evaluation.question_files import read_questions
from kbqa.linking.layout import Layout

FINANCE = {"Ada Okafor", "Grace Liu", "Tomas Novak"}
OUTSIDE_LONDON = {"Ada Okafor", "Priya Raman", "José Marín", "Sam Porter", "Sam Whitlock"}


def missed(how):
    """Marks a question that the bundled parser gets wrong, until it gets it right."""
    return pytest.mark.xfail(reason=how, strict=True, raises=AssertionError)


def labels(result):
    return {answer.label for answer in result.answers}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("who does Ada Okafor report to?", {"Grace Liu"}),
        ("who does Ada report to?", {"Grace Liu"}),
        ("Who is Ada's boss?", {"Grace Liu"}),
        ("novak salary", {"48000"}),
        ("what is the salary of Priya Ramen", {"67000"}),
        ("what is Priya's salery", {"67000"}),
        ("which city is jose marin in", {"Madrid"}),
        ("what is Ada Okafor's badge", {"007"}),
        ("what languages does Omar Haddad speak", {"Arabic", "French"}),
        ("who reports to Grace Liu?", {"Ada Okafor", "Tomas Novak", "Sam Porter"}),
        ("who works in Finance?", FINANCE),
        ("which city is Ada Okafor's manager in?", {"London"}),
        ("who has the same manager as Ada Okafor?", {"Tomas Novak", "Sam Porter"}),
        ("how many people work in Legal?", {"3"}),
        ("how many departments are there?", {"3"}),
        ("does Ada Okafor report to Grace Liu?", {"yes"}),
        ("does Ada Okafor report to Omar Haddad?", {"no"}),
        ("is Ada Okafor's salary over 50,000?", {"yes"}),
        ("is Tomas Novak remote?", {"no"}),
        ("who has the highest salary?", {"Grace Liu", "Omar Haddad"}),
        ("who has the lowest salary in Finance?", {"Tomas Novak"}),
        ("who has the earliest start date?", {"Grace Liu"}),
        ("who in Legal speaks French?", {"Omar Haddad", "José Marín"}),
        ("who has a salary under 45k?", {"Sam Porter", "Sam Whitlock"}),
        ("who has a salary between 45000 and 55000?", {"Ada Okafor", "Tomas Novak"}),
        ("who started after 2021?", {"José Marín", "Sam Porter"}),
        ("whose manager is Omar Haddad?", {"Priya Raman", "José Marín", "Sam Whitlock"}),
        ("who earns more, Ada or Tomas?", {"Ada Okafor"}),
        ("who earns more, Sam or Ada?", {"Ada Okafor"}),  # whichever Sam is meant
        ("salary >= 67000", {"Grace Liu", "Omar Haddad", "Priya Raman"}),
        ("who started earlier, Ada, Priya or Tomas?", {"Priya Raman"}),
        ("who earns more than Priya Raman?", {"Grace Liu", "Omar Haddad"}),
        ("does Tomas have a higher salary than Ada?", {"no"}),
        ("what is the total salary in London?", {"230000"}),
        ("what is the average salary in Marketing?", {"41500"}),
        ("who in Finance doesn't speak English?", {"Tomas Novak"}),
        ("who works outside London?", OUTSIDE_LONDON),
        ("department != Legal", {*FINANCE, "Sam Porter", "Sam Whitlock"}),
        ("who has the second lowest salary?", {"Sam Whitlock"}),
        ("which department has the fewest employees?", {"Marketing"}),
        ("average salary by department", {"Finance", "Legal", "Marketing"}),
        ("what is Ada Okafor's salary and city?", {"52000"}),
        ("does everyone in Legal speak French?", {"no"}),
    ],
)
def test_a_table_is_answered(staff_qa, question, expected):
    result = staff_qa.ask(question)
    assert labels(result) == expected, (result.query, result.message)


@pytest.mark.parametrize(
    ("question", "status", "reason"),
    [
        ("who does Ada Smith report to?", "no_entity", "unknown_name"),
        ("what is the salary of Ada Novak?", "no_entity", "unknown_name"),
        ("what is the salary of Zelda Quill?", "no_entity", "unknown_name"),
        ("what is Ada Okafor's shoe size?", "no_relation", "no_such_relation"),
        ("what is José Marín's salary?", "no_relation", "not_recorded"),
        ("what is Sam's salary?", "unsure", "ambiguous"),
        ("who in Marketing speaks Tamil?", "no_relation", "no_match"),
        ("Adam's salary", "no_entity", "unknown_name"),
        ("is Ada Okafor in Paris?", "no_entity", "unknown_name"),
        ("who in Legal started last year?", "unsure", "unexplained"),
        ("who earns more, Ada or José?", "no_relation", "not_recorded"),
        ("who earns more than Ada Smith?", "no_entity", "unknown_name"),
        ("who is Ada's manager's manager?", "no_relation", "not_recorded"),
        ("whose manager is Priya Raman?", "no_relation", "no_match"),
        ("who is the manager of Grace Liu?", "no_relation", "not_recorded"),
        ("who is Grace Liu's manager?", "no_relation", "not_recorded"),
        ("hello there", "no_entity", "no_name"),
        ("???", "no_entity", "no_name"),
    ],
)
def test_a_decline_says_which_stage_gave_up(staff_qa, question, status, reason):
    result = staff_qa.ask(question)
    assert (result.status, result.reason, result.answers) == (status, reason, [])
    assert result.message


@pytest.mark.parametrize(
    "question",
    [
        "what is Ada Okafor's blood type?",
        pytest.param("when was Ada born?", marks=missed("it gets the start date")),
        "who is taller, Ada or Grace?",
    ],
)
def test_a_missing_column_is_not_taken_for_another(staff_qa, question):
    assert staff_qa.ask(question).answers == []


def test_a_decline_suggests_what_to_try(staff_qa):
    assert "Ada Okafor" in staff_qa.ask("who does Ada Smith report to?").suggestions
    assert "salary" in staff_qa.ask("what is Ada Okafor's blood type?").suggestions


def test_both_namesakes_are_shown_and_either_can_be_picked(staff_qa):
    result = staff_qa.ask("what is Sam's salary?")
    other = result.alternatives[0]
    assert {result.subject.label, other.subject.label} == {"Sam Porter", "Sam Whitlock"}
    picked = [staff_qa.ask("what is Sam's salary?", reading=n) for n in (0, other.number)]
    assert labels(picked[0]) | labels(picked[1]) == {"39000", "44000"}


def test_a_threshold_of_zero_answers_wherever_a_name_was_linked(staff_qa):
    assert staff_qa.ask("what is Ada Okafor's blood type?", 0).status == "answered"


def test_the_result_shows_the_span_and_the_facts_along_the_way(staff_qa):
    question = "Which city is  ADA OKAFOR's manager in?"
    result = staff_qa.ask(question).to_dict()
    assert question[slice(*result["subject"]["span"])] == "ADA OKAFOR"
    assert result["path"] == [
        {"relation": "manager", "inverse": False},
        {"relation": "city", "inverse": False},
    ]
    shown = [[result["labels"].get(part, part) for part in fact] for fact in result["facts"]]
    assert shown == [["Ada Okafor", "manager", "Grace Liu"], ["Grace Liu", "city", "London"]]


def test_a_row_without_a_name_is_found_by_three_values(data):
    assert labels(KBQA.open(data / "sales.csv").ask("sales for North in Q2 2025")) == {"135"}


def test_a_long_list_is_cut_but_a_count_and_a_total_are_whole():
    rows = [
        {"name": f"Widget {n}", "colour": "red" if n else "blue", "price": 2} for n in range(1501)
    ]
    qa = KBQA.from_records({"products": rows})
    listed = qa.ask("which products are red?")
    assert (len(listed.answers), listed.total, listed.truncated) == (1000, 1500, True)
    assert labels(qa.ask("how many products are red?")) == {"1500"}
    assert labels(qa.ask("what is the total price of the red products?")) == {"3000"}


def test_a_chain_leaves_out_its_start():
    qa = KBQA.from_triples(
        [
            ("Salt Road", "director", "Ines Vale"),
            ("Night Ferry", "director", "Ines Vale"),
            ("Dry Season", "director", "Bo Lund"),
        ]
    )
    assert labels(qa.ask("films by the director of Salt Road", 0)) == {"Night Ferry"}


def test_a_chain_passes_through_a_blank_node(tmp_path):
    path = tmp_path / "cafes.ttl"
    path.write_text(
        "@prefix : <http://example.org/> .\n"
        ':Blue_Heron :address [ :city "Derby" ; :postcode "DE1" ] .\n'
    )
    assert labels(KBQA.open(path).ask("what city is Blue Heron in?")) == {"Derby"}


def test_dates_that_could_be_either_way_round_are_not_guessed():
    rows = [
        {"name": "Ann Lee", "start date": "03/04/2020"},
        {"name": "Bo Day", "start date": "04/03/2020"},
    ]
    question = "who has the earliest start date?"
    assert "--date-order" in KBQA.from_records(rows).ask(question).message
    assert labels(KBQA.from_records(rows, options=ReadOptions(date_order="dmy")).ask(question)) == {
        "Bo Day"
    }


def test_the_world_kb_answers_when_none_is_named():
    qa = KBQA.open()
    results = qa.ask_many(["what is the capital of Kenya?", "what is the capital of Wakanda?"])
    assert [labels(result) for result in results] == [{"Nairobi"}, set()]


def test_an_ordinary_word_is_not_taken_for_a_code_or_a_part_of_a_name():
    qa = KBQA.open()
    by_chance = ["what is a cup used for?", "what are pens made of?", "where do fish live?"]
    assert [result.answers for result in qa.ask_many(by_chance)] == [[], [], []]
    assert labels(qa.ask("which currency has the code cup?")) == {"Cuban Peso"}
    assert labels(qa.ask("what is the capital of the uk")) == {"London"}


def test_namesakes_are_told_apart_by_their_relations(freebase):
    qa = KBQA.open(freebase.index)
    book, film = qa.ask_many(["who wrote quiet harbour", "who directed quiet harbour"])
    assert book.facts == [("m.b4", "book.written_work.author", "m.author4")]
    assert film.subject.id == "m.f4"


def open_slice(shared_data):
    folder = shared_data / "simplequestions"
    return KBQA.open(
        folder / "freebase-slice.txt",
        options=ReadOptions(names=[folder / "freebase-slice.name.txt"]),
    )


def test_mentions_out_of_reach_are_not_read_and_change_no_answer(shared_data):
    qa, unpruned = open_slice(shared_data), open_slice(shared_data)
    layout = pipeline_of(unpruned).layout
    weights = {name: own for name, own in layout.style.weights.items() if name != "reach"}
    pipeline_of(unpruned).layout = Layout(layout.index, replace(layout.style, weights=weights))
    path = shared_data / "simplequestions" / "annotated_fb_data_valid.txt"
    questions = [question.text for question in read_questions(path)[:40]]

    def patterns_read(qa):
        return sum(len(pipeline_of(qa).analyse(text).search.patterns) for text in questions)

    assert patterns_read(qa) < patterns_read(unpruned)
    assert [r.query for r in qa.ask_many(questions)] == [
        r.query for r in unpruned.ask_many(questions)
    ]


def test_gullivers_travels_on_the_slice(shared_data):
    qa = open_slice(shared_data)
    assert labels(qa.ask("who wrote the book gulliver's travels")) == {"Jonathan Swift"}
    assert (
        qa.ask("who produced the film gulliver's travels").path[0].relation
        == "film.film.produced_by"
    )


def test_relations_need_not_be_in_the_kb(staff_qa):
    relations = ["people.person.place_of_birth", "people.person.gender", "birthPlace", "shoe size"]
    born, gender, camel, shoe = staff_qa.score_relations("where was <e> born", relations)
    assert born > gender
    assert camel > shoe
    assert staff_qa.score_relations("where was <e> born", relations[::-1]) == [
        shoe,
        camel,
        gender,
        born,
    ]


@pytest.mark.parametrize(("question", "cause"), [(" ", "empty"), ("why " * 200, "limit")])
def test_an_empty_or_long_question_is_refused(staff_qa, question, cause):
    with pytest.raises(KBQAError, match=cause):
        staff_qa.ask(question)


@missed("it is declined")
def test_a_relation_that_ends_in_of_keeps_its_direction():
    qa = KBQA.from_triples(
        [("Ann Roe", "parent_of", "Bob Roe"), ("Bob Roe", "parent_of", "Dan Roe")]
    )
    assert labels(qa.ask("who is the parent of Bob Roe?")) == {"Ann Roe"}


def test_a_named_type_narrows_a_shared_property():
    assert "Bouvet Island" not in labels(KBQA.open().ask("which countries are in Antarctica?"))


def test_mixed_currencies_are_not_added():
    qa = KBQA.from_records([{"name": "Pen", "price": "$5"}, {"name": "Ink", "price": "€7"}])
    assert qa.ask("what is the total price?").reason == "not_comparable"


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("which plays are comedies?", {"Salt Air", "Night Ferry"}),
        pytest.param(
            "which comedies did Mira Voss direct?", {"Salt Air"}, marks=missed("it is declined")
        ),
        ("which plays opened in Feb?", {"Salt Air"}),
        ("which plays opened in may", {"Low Tide", "Night Ferry"}),
        ("how many plays are at the Corn Hall?", {"2"}),
    ],
)
def test_a_value_is_found_in_its_usual_forms(question, expected):
    header = ("play", "play type", "director", "opening month", "venue")
    rows = [
        ("Salt Air", "comedy", "Mira Voss", "February", "Corn Hall"),
        ("Low Tide", "tragedy", "Mira Voss", "May", "Old Mill"),
        ("Night Ferry", "comedy", "Ken Adair", "May", "Corn Hall"),
    ]
    result = KBQA.from_records([dict(zip(header, row, strict=True)) for row in rows]).ask(question)
    assert labels(result) == expected, (result.query, result.message)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is Dr Wrona's pass rate?", {"78"}),
        pytest.param(
            "what percentage of Tomasz Wrona's pupils pass?", {"78"}, marks=missed("it is declined")
        ),
        ("who is the oldest tutor?", {"Ida Marsh"}),
    ],
)
def test_titles_stored_shares_and_ages(question, expected):
    header = ("tutor", "pass rate", "joined", "date of birth")
    rows = [
        ("Tomasz Wrona", "78", "2001-04-02", "1975-03-09"),
        ("Ida Marsh", "64", "2015-09-01", "1958-11-21"),
    ]
    result = KBQA.from_records([dict(zip(header, row, strict=True)) for row in rows]).ask(question)
    assert labels(result) == expected, (result.query, result.message)


def test_a_thing_that_the_table_lacks_is_not_every_row(tmp_path):
    (tmp_path / "tools.csv").write_text("tool,used for\nhammer,judging\nsaw,music\ndrill,\n")
    qa = KBQA.open(tmp_path / "tools.csv")
    assert qa.ask("what is a wrench used for").answers == []
    assert qa.ask("what is a tool used for?", 0).total == 2


def test_a_chain_may_come_back_along_the_relation_that_it_left_by():
    cast = {"Salt Road": ("Ines Vale", "Bo Lund"), "Dry Season": ("Ines Vale", "Kit Marr")}
    facts = [(film, "actor", actor) for film, actors in cast.items() for actor in actors]
    qa = KBQA.from_triples([*facts, ("Night Ferry", "actor", "Ola Wren")])
    qa.teach("who zorps with Bo Lund", "Ines Vale")
    assert labels(qa.ask("who zorps with Ines Vale")) == {"Bo Lund", "Kit Marr"}
