"""The check that comes before any import of Keras."""

import os
from importlib.util import find_spec

from kbqa.errors import KBQAError


def require_train_extra(*modules: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise KBQAError(
            f"This needs {missing[0]}, which is not installed. "
            'In the project\'s folder, run: pip install ".[train]"'
        )
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
