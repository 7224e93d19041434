import json

from hypothesis import given, settings
from hypothesis import strategies as st

PIECES = [
    *("who", "how many", "is", "the", "not", "or", "than", "most", "highest", "average", "total"),
    *("between", "and", "over", "at least", "'s", "same", "2020", "03/04/2020", "5", ">", "½"),
    *("Ada", "Sam", "Grace Liu", "Finance", "Leeds", "salary", "manager", "remote", "start date"),
]


@settings(max_examples=250)
@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map(" ".join)
    | st.text(min_size=1, max_size=60)
)
def test_any_question_gets_a_consistent_result(staff_qa, question):
    question += "?"
    result = json.loads(json.dumps(staff_qa.ask(question).to_dict(), allow_nan=False))
    assert bool(result["answers"]) == (result["status"] == "answered") == (not result["message"])
    assert 0 <= result["confidence"] <= 1
    if result["subject"]:
        start, end = result["subject"]["span"]
        assert 0 <= start <= end <= len(question)
