"""Wikidata's JSON: one entity, a reply of its API, or a dump with an entity on each line."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from kbqa.errors import KBQAError
from kbqa.sources.files import open_text
from kbqa.sources.graph import Graph, SourceReport
from kbqa.sources.graphs.statements import Statements, Target, Text
from kbqa.sources.graphs.wikidata_values import quantity_text, time_text
from kbqa.sources.options import ReadOptions

_ID_LETTERS = {"item": "Q", "property": "P", "lexeme": "L"}


def read(path: Path, options: ReadOptions, graph: Graph) -> None:
    statements = Statements()
    count = 0
    with open_text(path, options) as file:
        for line_number, document in _documents(file, path):
            try:
                for entity in _entities(document, path):
                    _collect(entity, statements)
                    count += 1
            except (KeyError, TypeError, AttributeError) as error:
                cause = (
                    f"{error} is missing" if isinstance(error, KeyError) else "a part is misshapen"
                )
                raise KBQAError(
                    f"{path.name}, from line {line_number}: not a Wikidata entity, as {cause}. "
                    "Download it again, or give --format json for plain records."
                ) from error
    statements.write(graph, SourceReport(path.name, "Wikidata JSON", {"entities": count}))


def _documents(file: TextIO, path: Path) -> Iterator[tuple[int, Any]]:
    """A dump is parsed line by line, since its JSON is many times the size of what is kept."""
    start = []
    for line in file:
        start.append(line)
        if line.strip() not in ("", "["):
            break
    if not start or not _is_whole_object(start[-1]):
        yield 1, _parsed("".join(start) + file.read(), 1, path)
        return
    is_open = False
    for number, line in enumerate(chain(start, file), 1):
        text = line.strip().strip(",")
        if text in ("[", "]"):
            is_open = text == "["
        elif text:
            yield number, _parsed(text, number, path)
    if is_open:
        raise KBQAError(
            f"{path.name}, line {number}: the dump is cut short. Download it again, or end it "
            "with a line that holds ] if you cut it on purpose."
        )


def _is_whole_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line.strip().strip(",")), dict)
    except (ValueError, RecursionError):
        return False


def _parsed(text: str, first_line: int, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise KBQAError(
            f"{path.name}, line {first_line + error.lineno - 1}: not valid JSON ({error.msg}). "
            "Download it again."
        ) from error
    except (ValueError, RecursionError) as error:
        raise KBQAError(f"{path.name}: not Wikidata JSON ({error}). Download it again.") from error


def _entities(document: Any, path: Path) -> list[dict[str, Any]]:
    if isinstance(document, dict) and "error" in document:
        raise KBQAError(
            f"{path.name} is an error reply of Wikidata's API: {document['error']['info']} "
            "Correct the request and download it again."
        )
    found = document if isinstance(document, list) else document.get("entities", [document])
    entities = found.values() if isinstance(found, dict) else found
    return [entity for entity in entities if "missing" not in entity]


def _collect(entity: dict[str, Any], statements: Statements) -> None:
    key = str(entity["id"])
    # Wikidata writes an empty map as [].
    labels, aliases, descriptions, claims = (
        entity.get(part) or {} for part in ("labels", "aliases", "descriptions", "claims")
    )
    for label in labels.values():
        statements.add(key, "label", _text(label["value"], label["language"]))
    for alias in chain.from_iterable(aliases.values()):
        statements.add(key, "alias", _text(alias["value"], alias["language"]))
    if "en" in descriptions:
        statements.add(key, "description", _text(descriptions["en"]["value"]))
    for predicate, stated in claims.items():
        # As in Wikidata's own "truthy" view: the present population, not every census.
        preferred = [claim for claim in stated if claim.get("rank") == "preferred"]
        for claim in preferred or stated:
            value = claim["mainsnak"].get("datavalue")
            if value and claim.get("rank") != "deprecated" and (target := _target(value)):
                statements.add(key, predicate, target)


def _text(text: object, language: object = "") -> Text:
    if not isinstance(text, str) or not isinstance(language, str):
        raise TypeError
    return Text(text, language)


def _target(datavalue: dict[str, Any]) -> Target | None:
    value = datavalue["value"]
    match datavalue["type"]:
        case "wikibase-entityid":
            return str(
                value.get("id") or f"{_ID_LETTERS[value['entity-type']]}{value['numeric-id']}"
            )
        case "string":
            return _text(value)
        case "monolingualtext":
            return _text(value["text"], value["language"])
        case "time":
            return Text(time_text(value["time"], value.get("precision")))
        case "quantity":
            unit = value.get("unit", "1")
            return Text(quantity_text(value["amount"], "" if unit == "1" else unit.split("/")[-1]))
        case "globecoordinate":
            return Text(f"{value['latitude']}, {value['longitude']}")
    return None
