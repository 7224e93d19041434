"""The time limit of a question, in Python and on the command line."""

import json
import threading
import time
from pathlib import Path

import pytest

from kbqa import KBQA, KBQAError, TimeLimitError
from kbqa.deadline import check_time, interruptible, limited_to, off_the_clock, seconds_left

STAFF = Path(__file__).parent / "data" / "staff.csv"
QUESTION = "who does Ada Okafor report to?"
INSTANT = 1e-9


def test_any_code_can_ask_for_the_seconds_left():
    assert seconds_left() is None
    with limited_to(1000):
        assert 500 < seconds_left() <= 1000
        with limited_to(INSTANT):
            assert seconds_left() > 500
    with limited_to(0):
        assert seconds_left() is None
    with limited_to(0.001), pytest.raises(TimeLimitError, match=r"after 0\.001 seconds"):
        time.sleep(0.02)
        seconds_left()


def test_what_is_loaded_once_does_not_count():
    with limited_to(0.001), off_the_clock():
        time.sleep(0.02)
        check_time()
        assert seconds_left() is None


def test_a_blocking_call_is_interrupted_when_nobody_waits_for_it():
    left, interrupted = threading.Event(), threading.Event()

    def check_wanted():
        if left.is_set():
            raise LookupError

    with pytest.raises(LookupError), limited_to(0, check_wanted), interruptible(interrupted.set):
        left.set()
        assert interrupted.wait(60)
        raise OSError("the driver's own word for it")
    assert interrupted.is_set()


def test_a_question_past_its_limit_raises_and_the_next_is_answered():
    qa = KBQA.open(STAFF)
    expected = qa.ask(QUESTION)
    qa.time_limit = INSTANT
    for call in (qa.ask, qa.explain, lambda _: qa.run(expected.tree)):
        with pytest.raises(TimeLimitError, match="time limit"):
            call(QUESTION)
    qa.time_limit = 0
    assert qa.ask(QUESTION) == expected
    qa.time_limit = -1
    with pytest.raises(KBQAError, match="or 0 for none"):
        qa.ask(QUESTION)


def test_the_command_says_that_time_ran_out(run, tmp_path):
    flags = "--kb", STAFF, "--time-limit", INSTANT, "--json"
    alone = run("ask", QUESTION, *flags)
    assert (alone.status, alone.out) == (1, "") and "--time-limit" in alone.err
    (tmp_path / "questions.txt").write_text(f"{QUESTION}\n{QUESTION}\n")
    lines = run("ask", "--file", tmp_path / "questions.txt", *flags).out.splitlines()
    results = [(result["status"], result["reason"]) for result in map(json.loads, lines)]
    assert results == [("unsure", "out_of_time")] * 2
