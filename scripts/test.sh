#!/bin/sh
# Sets up .venv with everything, then runs the tests in two processes. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
python3 -m venv .venv
# Most of TensorFlow and Ray is never imported, so modules are compiled when first used.
unset PYTHONDONTWRITEBYTECODE
.venv/bin/python -m pip install --quiet --no-compile -r requirements.txt
# A thread for each process, since threads that wait for a busy core slow both.
OMP_NUM_THREADS=1 .venv/bin/python -m pytest --numprocesses 2 --dist loadfile "$@"
