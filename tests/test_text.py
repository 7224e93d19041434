from hypothesis import given
from hypothesis import strategies as st

from kbqa.english.words import identifier_words, name_key, split_words


def test_case_accents_and_punctuation_do_not_change_a_name():
    assert name_key("Gulliver's  Travels!") == name_key("gulliver 's travels")
    assert name_key("Łódź") == "lodz"
    assert name_key("C++") != name_key("C")


def test_identifiers_are_spelled_as_words():
    assert {identifier_words(x) for x in ("birthPlace", "birth_place", "Birth Place")} == {
        "birth place"
    }


@given(st.text(st.characters(max_codepoint=127)))
def test_names_and_questions_are_split_alike(text):
    assert name_key(text) == " ".join(word.text for word in split_words(text))
