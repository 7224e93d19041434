import json
import os
import signal

import pytest

from kbqa.evaluation.spreading import spread

ray = pytest.importorskip("ray", reason="the extra `cluster` is not installed")
QUESTIONS = [
    f"what is the {column} of {name}"
    for column in ("city", "salary", "zorp")
    for name in ("Ada", "Omar", "Sam")
] * 25


@pytest.fixture(scope="module")
def address():
    context = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=10**8)
    yield context.address_info["gcs_address"]
    ray.shutdown()


def test_results_equal_the_local_ones_in_order(run, data, tmp_path, address):
    (tmp_path / "q.txt").write_text("\n".join(QUESTIONS))
    arguments = ("ask", "--file", tmp_path / "q.txt", "--kb", data / "staff.csv", "--json")
    assert (
        run(*arguments, "--ray", address).out.splitlines()[-225:]
        == run(*arguments).out.splitlines()
    )


def test_evaluation_gives_the_local_report(run, freebase, address):
    arguments = ("evaluate", freebase.valid, "--kb", freebase.index, "--json", "--no-rerank")
    there, here = (
        json.loads(run(*arguments, *more).out) | {"seconds": 0} for more in (("--ray", address), ())
    )
    assert there == here


def test_a_killed_worker_loses_nothing(staff_qa, tmp_path, address):
    marker = tmp_path / "killed"

    def die_once(qa, item):
        if item == 150 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return qa.ask(QUESTIONS[item])

    assert list(spread(die_once, staff_qa, range(225), address)) == staff_qa.ask_many(QUESTIONS)
    assert marker.exists()
