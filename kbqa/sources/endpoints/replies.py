"""The rows in an endpoint's reply."""

import hashlib
import json
from typing import Any

from pyoxigraph import (
    BlankNode,
    Literal,
    NamedNode,
    QueryResultsFormat,
    QuerySolutions,
    parse_query_results,
)

from kbqa.sources.endpoints.terms import Row, Term
from kbqa.sources.graphs.vocabulary import XSD
from kbqa.sources.quoting import encodable


def rows_in(body: bytes) -> list[Row]:
    """Raises ValueError unless it is a whole result in SPARQL's JSON or XML."""
    try:
        return _from_xml(body) if body.lstrip().startswith(b"<") else _from_json(body)
    except (SyntaxError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("no SPARQL result") from error


def _from_xml(body: bytes) -> list[Row]:
    found = parse_query_results(body, QueryResultsFormat.XML)
    # The parser takes a document that stops between two results for a whole one.
    if not (isinstance(found, QuerySolutions) and body.rstrip().endswith(b"sparql>")):
        raise ValueError("no rows")
    names = found.variables
    return [{str(n): row[n] for n in names if isinstance(row[n], Term)} for row in found]  # type: ignore[misc]


def _from_json(body: bytes) -> list[Row]:
    """Not with pyoxigraph's parser, which refuses a whole result for Virtuoso's blank nodes or for
    one IRI with a space in it."""
    return [
        {f"?{name}": _term(cell) for name, cell in row.items() if cell["type"] != "triple"}
        for row in json.loads(body)["results"]["bindings"]
    ]


def _term(cell: dict[str, Any]) -> Term:
    text = encodable(cell["value"])
    if cell["type"] == "bnode":
        return blank_node(text)
    try:
        if cell["type"] == "uri":
            return NamedNode(text)
        if cell.get("xml:lang"):
            return Literal(text, language=cell["xml:lang"])
        return Literal(text, datatype=NamedNode(cell.get("datatype", XSD + "string")))
    except ValueError:
        return Literal(text)


def blank_node(identity: str) -> BlankNode:
    return BlankNode("b" + hashlib.sha256(identity.encode()).hexdigest()[:16])
