"""The wheel. The tests marked `installs` download packages, and run only with `-m installs`."""

import json
import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = {"kbqa": "kbqa", "resources": "kbqa_resources", "web": "kbqa_web"}
MOST_BYTES = 480_000_000
IMPORT_EVERY_MODULE = """
import importlib, pkgutil, kbqa
for module in pkgutil.walk_packages(kbqa.__path__, "kbqa."):
    try:
        module.name.endswith("__main__") or importlib.import_module(module.name)
    except ModuleNotFoundError as error:
        print(error.name)
"""
# Python tells a hook of each use of a socket. The hook exits, since an error could be caught.
RUN_OFFLINE = """
import os, sys
def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print(event, arguments, file=sys.stderr, flush=True)
        os._exit(9)
sys.addaudithook(refuse_network)
from kbqa.cli import main
main(sys.argv[1:])
"""
ORDERS = """\
order_id,customer,region,revenue
1001,Acme,North,120.10
1002,Birch,South,80.25
1003,Acme,North,30.20
1004,Cobalt,West,45.00
1005,Birch,South,19.75
1006,Dune,North,10.05
"""


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*arguments, **options):
    return output(sys.executable, "-m", "uv", *arguments, **options)


def files_in(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        path for path in files if not any(p.startswith((".", "__pycache__")) for p in path.parts)
    }


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    ignored = shutil.ignore_patterns(".*", "build", "tests", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, folder / "source", ignore=ignored)
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", folder, source)
    shutil.rmtree(source)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def site(wheel):
    shutil.unpack_archive(wheel, wheel.parent / "site", "zip")
    return wheel.parent / "site"


def assert_revenue_is_totalled_offline(python, folder):
    (folder / "orders.csv").write_text(ORDERS)
    question = ("ask", "total revenue by region", "--kb", folder / "orders.csv")
    lines = python("-c", RUN_OFFLINE, *question).splitlines()
    cells = (re.search(r"(North|South|West)\W+([\d.]+)", line) for line in lines)
    totals = sorted((found[1], float(found[2])) for found in cells if found)
    assert totals == [("North", 160.35), ("South", 100), ("West", 45)]


def test_a_wheel_holds_every_file(site):
    for own, installed in FOLDERS.items():
        assert files_in(site / installed) == files_in(ROOT / own)


def test_a_wheel_answers_offline_outside_the_checkout(site, tmp_path):
    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site), "KBQA_CACHE": str(tmp_path / "cache")}
        return output(sys.executable, *arguments, cwd=tmp_path, env=environment)

    places = (
        "import kbqa, kbqa_web, kbqa_resources;"
        "print(kbqa.__file__, kbqa_web.__file__, kbqa_resources.__file__)"
    )
    assert python("-c", places).count(str(site)) == 3
    assert python("-c", RUN_OFFLINE, "ask", "what is the capital of Kenya?").startswith("Nairobi\n")
    assert_revenue_is_totalled_offline(python, tmp_path)


@pytest.fixture(scope="module", params=["highest", "lowest-direct"])
def python(request, wheel, tmp_path_factory):
    """Runs Python where only the wheel and its dependencies are installed."""
    folder = tmp_path_factory.mktemp("installed")
    program = folder / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    output(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    install = ["pip", "install", "--python", program]
    if request.param == "highest":  # compiled as pip does, so that the size is what a user gets
        install.append("--compile-bytecode")
    versions = ("--resolution", request.param, "--only-binary", ":all:")
    uv(*install, *versions, "-r", ROOT / "pyproject.toml")
    uv(*install, "--no-deps", "--no-cache", wheel)
    environment = os.environ | {"KBQA_CACHE": str(folder / "cache")}
    yield lambda *arguments: output(program, "-I", *arguments, cwd=folder, env=environment)
    shutil.rmtree(folder)


@pytest.mark.installs
@pytest.mark.parametrize("python", ["highest"], indirect=True)
def test_a_base_install_is_small(python):
    site = Path(python("-c", "import kbqa; print(kbqa.__file__)").strip()).parents[1]
    size = sum(path.stat().st_size for path in site.rglob("*"))
    print(f"The base install takes {size / 1e6:.0f} MB.")
    assert (site.name, size <= MOST_BYTES) == ("site-packages", True)


@pytest.mark.installs
def test_a_base_install_lacks_only_the_extras(python):
    extras = {"gensim", "keras", "keras_hub", "matplotlib", "onnx", "ray"}
    assert set(python("-c", IMPORT_EVERY_MODULE).split()) <= extras


@pytest.mark.installs
def test_a_base_install_answers(python, data, tmp_path):
    def ask(*arguments):
        return json.loads(python("-m", "kbqa", "ask", *arguments, "--json"))["rows"]

    sample = Path(python("-m", "kbqa", "fetch", "sample").strip())
    seen = [datetime(2024, 3, 1, 9, tzinfo=UTC)] * 2
    pets = pa.table({"name": ["Rex", "Tib"], "age": [3, 9], "seen": seen})
    pq.write_table(pets, tmp_path / "pets.parquet")
    assert ask("what is the capital of Kenya?") == [["Nairobi"]]
    assert ask("what is the average salary in Marketing?", "--kb", data / "staff.csv") == [[41500]]
    assert ask("what is the age of Rex?", "--kb", tmp_path / "pets.parquet") == [[3]]
    assert ask("where was Maren Tolliver born?", "--kb", sample / "kb") == [["Pellam"]]
    assert_revenue_is_totalled_offline(python, tmp_path)


@pytest.mark.installs
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
@pytest.mark.parametrize(
    "platform",
    [
        "x86_64-manylinux_2_28",
        "aarch64-manylinux_2_28",
        "x86_64-pc-windows-msvc",
        "x86_64-apple-darwin",
        "aarch64-apple-darwin",
    ],
)
def test_every_dependency_has_a_wheel(platform, version):
    target = (
        "--python",
        sys.executable,
        "--python-platform",
        platform,
        "--python-version",
        version,
    )
    pins = uv(
        *("pip", "compile", ROOT / "pyproject.toml", "--only-binary", ":all:", *target),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"},
    )
    assert "\nonnxruntime==" in pins
