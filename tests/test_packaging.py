import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_answers_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "tests", "*.egg-info")
    )
    site = tmp_path / "site"
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--target",
        site,
        source,
    ]
    subprocess.run(install, check=True, capture_output=True)
    shutil.rmtree(source)
    script = (
        "import kbqa, kbqa.server, kbqa_web, kbqa_resources; from kbqa.cli import main;"
        "print(kbqa.__file__, kbqa_web.__file__, kbqa_resources.__file__);"
        "main(['ask', 'what is the capital of Kenya?'])"
    )
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    places, answer = done.stdout.splitlines()[:2]
    assert (places.count(str(site)), answer) == (3, "Nairobi")
    modules = [{p.relative_to(root) for p in root.glob("kbqa/**/*.py")} for root in (ROOT, site)]
    assert modules[0] == modules[1]
