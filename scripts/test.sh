#!/bin/sh
# Sets up .venv with everything, then runs the tests. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
python3 -m venv .venv
.venv/bin/python -m pip install --quiet -r requirements.txt
.venv/bin/python -m pytest "$@"
