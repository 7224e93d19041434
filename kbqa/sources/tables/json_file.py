"""JSON and JSON Lines files of records."""

import json
import re
from pathlib import Path
from typing import Any

from kbqa.errors import KBQAError
from kbqa.sources.files import format_suffix, open_text, plain_path
from kbqa.sources.options import ReadOptions
from kbqa.sources.tables.records import RecordReader, nesting_error
from kbqa.sources.tables.table import Table

_SPACE = re.compile(r"\s*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
# Numbers stay as they were written: 1.50 is not 1.5.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    with open_text(path, options) as file:
        documents = _documents(file.read(), path.name)
    name = plain_path(path).stem
    by_line = format_suffix(path) in (".jsonl", ".ndjson") and all(
        isinstance(document, dict) for document in documents
    )
    if len(documents) == 1 and not by_line:
        return RecordReader(path.name, "json", options).tables(documents[0], name)
    return RecordReader(path.name, "jsonl", options).tables(documents, name)


def _documents(text: str, file: str) -> list[Any]:
    """The values that follow each other in the text, whether or not each has a line."""
    documents = []
    position = 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            document, position = _DECODER.raw_decode(text, space.end())
            documents.append(document)
        if _SURROGATE_ESCAPE.search(text):
            json.dumps(documents, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        at_end = not text[error.pos :].strip() or error.msg.startswith("Unterminated")
        remedy = (
            "The file seems cut short."
            if at_end
            else "JSON needs double quotes, and allows no comments and no comma after a last item."
        )
        found = "" if at_end else f" at {text[error.pos : error.pos + 20].splitlines()[0]!r}"
        raise KBQAError(
            f"{file}, line {error.lineno}, column {error.colno}: not valid JSON{found} "
            f"({error.msg.removesuffix(' at')}). {remedy}"
        ) from error
    except RecursionError as error:
        raise nesting_error(file) from error
    except UnicodeEncodeError as error:
        raise KBQAError(
            f"{file}: {error.object[error.start]!a} is half of a character. Remove that escape."
        ) from error
    return documents
