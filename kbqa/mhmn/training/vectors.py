"""Reading pretrained word vectors."""

from pathlib import Path
from typing import Any

from kbqa.errors import KBQAError
from kbqa.sources.files import read_head
from kbqa.sources.options import ReadOptions


def read_vectors(path: Path) -> Any:
    """GloVe or word2vec text, with or without a header, as gensim's `KeyedVectors`."""
    from gensim.models import KeyedVectors

    first_line = read_head(path, ReadOptions()).partition("\n")[0].split()
    has_header = len(first_line) == 2 and all(map(str.isdigit, first_line))
    try:
        return KeyedVectors.load_word2vec_format(str(path), no_header=not has_header)
    except (ValueError, EOFError, StopIteration, IndexError) as error:
        raise KBQAError(
            f"{path.name} is not GloVe or word2vec text: {error}. "
            "Each line is a word and its numbers."
        ) from error
