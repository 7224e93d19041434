import pytest

from kbqa import KBQA, Candidate
from kbqa.api import pipeline_of

NAMES = [
    "Łódź Express",
    "R2-D2",
    "Spiderman",
    "Gulliver's Travels",
    "Help!",
    "Who",
    "Henry VIII",
    "Apollo 11",
    "Ursula K. Le Guin",
]


@pytest.fixture(scope="module")
def qa():
    return KBQA.from_triples([(name, "year", str(1950 + n)) for n, name in enumerate(NAMES)])


def fits(qa, question):
    return {mention.name: mention.fit for mention in pipeline_of(qa).link(question).mentions}


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("lodz express", "Łódź Express"),
        ("r2d2", "R2-D2"),
        ("spider-man", "Spiderman"),
        ("gullivers travels", "Gulliver's Travels"),
        ("gulliver 's travles", "Gulliver's Travels"),
        ("help", "Help!"),
        ("Who", "Who"),
        ("ursula le guin", "Ursula K. Le Guin"),
    ],
)
def test_a_name_is_found_however_it_is_typed(qa, typed, name):
    question = f"what is the year of {typed}?"
    subject = qa.ask(question).subject
    assert (subject.label, question[slice(*subject.span)]) == (name, typed)


@pytest.mark.parametrize(
    ("typed", "name"), [("Henry VII", "henry viii"), ("Apollo 12", "apollo 11")]
)
def test_another_number_is_another_thing(qa, typed, name):
    assert fits(qa, f"what is the year of {typed}")[name] == "partial"
    assert qa.ask(f"what is the year of {typed}").answers == []


def test_the_namesake_with_the_relation_is_found_among_thousands(tmp_path):
    site = "www.freebase.com/"
    facts = [
        f"{site}m/{n}\t{site}music/recording/artist\t{site}m/a {site}m/b\n" for n in range(3000)
    ]
    facts.append(f"{site}m/3000\t{site}people/person/place_of_birth\t{site}m/c\n")
    (tmp_path / "facts.txt").write_text("".join(facts))
    (tmp_path / "names.txt").write_text(
        "".join(f'<fb:m.{n}>\t<fb:type.object.name>\t"Aurora"\t.\n' for n in range(3001))
    )
    qa = KBQA.open([tmp_path / "facts.txt", tmp_path / "names.txt"])
    assert qa.ask("where was aurora born").subject.id == "m.3000"


def test_another_linker_can_stand_in(freebase):
    class LastWordIsTheBook:
        def link(self, question, limit):
            return [Candidate("m.b7", (question.rindex(" ") + 1, len(question)), 1.0)]

    result = KBQA.open(freebase.index, linker=LastWordIsTheBook()).ask("who wrote zzz")
    assert [answer.id for answer in result.answers] == ["m.author7"]
