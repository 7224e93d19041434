"""RDF in its common syntaxes. Nothing that a file refers to is ever fetched."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO
from urllib.parse import quote
from xml.etree import ElementTree

# The parser and not the store, which rewrites literals: 007 would become 7.
from pyoxigraph import BlankNode, DefaultGraph, Literal, NamedNode, Quad, RdfFormat, parse

from kbqa.errors import KBQAError
from kbqa.sources.files import format_suffix, open_text, plain_path, read_head
from kbqa.sources.graph import Graph, SourceReport
from kbqa.sources.graphs.literals import literal_text
from kbqa.sources.graphs.nesting import check_nesting
from kbqa.sources.graphs.statements import BLANK_PREFIX, Statements, Target, Text
from kbqa.sources.graphs.traits import Traits
from kbqa.sources.graphs.vocabulary import RDF
from kbqa.sources.limits import long_value_error
from kbqa.sources.options import ReadOptions

# By suffix or by --format, without punctuation.
SYNTAXES = {
    **dict.fromkeys(("nt", "ntriples"), RdfFormat.N_TRIPLES),
    **dict.fromkeys(("nq", "nquads"), RdfFormat.N_QUADS),
    **dict.fromkeys(("ttl", "turtle", "n3"), RdfFormat.TURTLE),
    **dict.fromkeys(("xml", "rdfxml"), RdfFormat.RDF_XML),
    **dict.fromkeys(("json", "jsonld"), RdfFormat.JSON_LD),
    "trig": RdfFormat.TRIG,
}

_FIRST, _REST, _NIL = RDF + "first", RDF + "rest", RDF + "nil"
_XML_START = re.compile(r"<[?!]|<[\w:.-]+\s")
_QUAD_LINE = re.compile(r'^(?:(?:<[^>]*>|_:\S+|"[^"]*"\S*)[ \t]+){4}\.\s*$', re.MULTILINE)


def read(path: Path, options: ReadOptions, graph: Graph) -> None:
    syntax = _syntax(path, options)
    report = SourceReport(path.name, syntax.name)
    statements, traits = Statements(), Traits.of(graph.rdf)
    # Without the folder, so that the keys of relative IRIs do not depend on where the file is.
    base = "file:///" + quote(plain_path(path).name, errors="replace")
    if syntax not in (RdfFormat.RDF_XML, RdfFormat.JSON_LD) and path.is_file():
        check_nesting(path, options)
    with open_text(path, options, newline="") as file:
        try:
            quads = parse(_checked(file, syntax, path), syntax, base_iri=base)
            _collect(quads, statements, traits, report, file_number=len(graph.reports))
        except SyntaxError as error:
            raise _syntax_error(path, syntax, error) from error
        except MemoryError as error:
            if "buffer maximal size" not in str(error):  # the parser's own limit on one token
                raise
            raise long_value_error(path.name, "Shorten it, or close its quote.") from error
    if not statements.about and syntax == RdfFormat.JSON_LD:
        raise KBQAError(
            f"{path.name} gives no facts as JSON-LD, which needs a @context that defines its keys. "
            'Add one, such as {"@vocab": "https://schema.org/"}, or give --format json.'
        )
    _write(statements, traits, graph, report)


def read_quads(quads: Iterable[Quad], report: SourceReport) -> Graph:
    """The graph that a file of these would give."""
    graph, statements, traits = Graph(), Statements(), Traits()
    _collect(quads, statements, traits, report, file_number=0)
    _write(statements, traits, graph, report)
    return graph


def _write(statements: Statements, traits: Traits, graph: Graph, report: SourceReport) -> None:
    _flatten_lists(statements, traits)
    names = traits.stated_names(statements)
    statements.write(graph, report)
    traits.note_written(statements, names, graph)
    graph.rdf = traits.stored()


def _syntax(path: Path, options: ReadOptions) -> RdfFormat:
    for name in (options.format or "", format_suffix(path)):
        if syntax := SYNTAXES.get(re.sub("[^a-z0-9]", "", name.lower())):
            return syntax
    head = read_head(path, options).lstrip()
    if _XML_START.match(head):
        return RdfFormat.RDF_XML
    if re.match(r'[\[\s]*\{\s*"', head):
        return RdfFormat.JSON_LD
    # TriG includes Turtle, which includes N-Triples.
    return RdfFormat.N_QUADS if _QUAD_LINE.search(head) else RdfFormat.TRIG


def _checked(file: IO[str], syntax: RdfFormat, path: Path) -> IO[str]:
    """XML and JSON go through Python's parsers first, which give lines and bound the nesting."""
    if syntax not in (RdfFormat.RDF_XML, RdfFormat.JSON_LD):
        return file
    text = file.read()
    try:
        if syntax == RdfFormat.JSON_LD:
            json.loads(text, parse_int=str)
            return io.StringIO(text)
        # This also expands entities within expat's limits, and drops the declared encoding.
        return io.StringIO(ElementTree.tostring(ElementTree.fromstring(text.lstrip()), "unicode"))
    except RecursionError as error:
        raise KBQAError(f"{path.name} is nested too deeply. Export it as N-Triples.") from error
    except (json.JSONDecodeError, ElementTree.ParseError) as error:
        if re.search(r"<!ENTITY\s[^>\"']*\b(?:SYSTEM|PUBLIC)\b", text):
            raise KBQAError(
                f"{path.name} uses an external XML entity, which is never fetched. "
                "Put the entity's text in the file."
            ) from error
        raise SyntaxError(str(error)) from error


def _collect(
    quads: Iterable[Quad],
    statements: Statements,
    traits: Traits,
    report: SourceReport,
    file_number: int,
) -> None:
    keys: dict[str, str] = {}  # so that each IRI is held once
    from_json = report.format == RdfFormat.JSON_LD.name
    quoted_triples, has_named_graphs = 0, False

    def key_of(term: NamedNode | BlankNode) -> str:
        text = term.value
        if text not in keys:
            # The parser's ids for blank nodes are random, and a file's own are only its own.
            is_blank = isinstance(term, BlankNode)
            keys[text] = f"{BLANK_PREFIX}b{file_number}.{len(keys)}" if is_blank else text
        return keys[text]

    for quad in quads:
        subject, term = quad.subject, quad.object
        target: Target
        if isinstance(term, Literal):
            target = Text(literal_text(term, from_json), term.language or "")
        elif isinstance(term, NamedNode | BlankNode):
            target = key_of(term)
        else:
            quoted_triples += 1
            continue
        if isinstance(subject, NamedNode | BlankNode):
            owner, predicate = key_of(subject), key_of(quad.predicate)
            statements.add(owner, predicate, target)
            if isinstance(target, str):
                traits.note_entity(predicate, target)
            elif isinstance(term, Literal):
                traits.note_literal(predicate, term, target)
            has_named_graphs |= not isinstance(quad.graph_name, DefaultGraph)
    traits.files += not (has_named_graphs or quoted_triples)
    if quoted_triples:
        report.notices.append(f"{quoted_triples:,} quoted triples (RDF-star) were left out.")


def _flatten_lists(statements: Statements, traits: Traits) -> None:
    cells = {
        key: facts
        for key, facts in statements.about.items()
        if key.startswith(BLANK_PREFIX) and facts.keys() & {_FIRST, _REST}
    }

    def members(targets: list[Target]) -> Iterator[Target]:
        pending, seen = targets[::-1], {_NIL}
        while pending:
            target = pending.pop()
            if isinstance(target, Text) or (target not in cells and target != _NIL):
                yield target
            elif target not in seen:  # a malformed list can be a loop
                seen.add(target)
                pending += cells[target].get(_REST, []) + cells[target].get(_FIRST, [])

    for key, facts in list(statements.about.items()):
        if key in cells and facts.keys() <= {_FIRST, _REST, RDF + "type"}:
            del statements.about[key]
            continue
        for predicate, targets in facts.items():
            if (cells or _NIL in targets) and (flat := list(members(targets))) != targets:
                targets[:] = flat
                traits.lists.add(predicate)


def _syntax_error(path: Path, syntax: RdfFormat, error: SyntaxError) -> KBQAError:
    if "remote context" in error.msg or "LoadDocumentCallback" in error.msg:
        return KBQAError(
            f"{path.name} has a remote @context, which is never fetched. Put the context itself "
            'in the file, or replace it with one such as {"@vocab": "https://schema.org/"}.'
        )
    place = f"{path.name}, line {error.lineno}" if error.lineno else path.name
    cause = re.sub(r"^Parser error [^:]*: ", "", error.msg)[:300].rstrip(".")
    remedy = (
        "Add a @prefix line for it at the top."
        if "has not been declared" in cause
        else "Correct the file, or name its real syntax with --format."
    )
    return KBQAError(f"{place}: not valid {syntax.name}. {cause[:1].upper()}{cause[1:]}. {remedy}")
