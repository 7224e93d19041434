"""Terms and clauses in SPARQL's syntax. Whatever a user or a graph says is written here."""

import re
from collections.abc import Iterable

from pyoxigraph import BlankNode, Literal, NamedNode

from kbqa.sources.graphs.vocabulary import RDF, RDFS, XSD
from kbqa.sources.quoting import encodable

Term = NamedNode | BlankNode | Literal
Row = dict[str, Term]  # by variable, with its question mark

BLANK = "<urn:kbqa:blank>"  # in place of an unbound variable, which would join with everything
_PREFIXES = {"rdf": RDF, "rdfs": RDFS, "xsd": XSD}


def iri(address: str) -> str:
    """Raises ValueError for what is no IRI."""
    for prefix, start in _PREFIXES.items():
        if re.fullmatch(re.escape(start) + "[a-zA-Z]+", address):
            return f"{prefix}:{address.removeprefix(start)}"
    return str(NamedNode(address))


def string(text: str) -> str:
    written = str(Literal(encodable(text)))
    # Some servers decode \u before they parse, also where its backslash is escaped.
    written = re.sub(r"\\\\([uU]?)", lambda m: r"\\" + (m[1] and _escape(m[1])), written)
    return "".join(c if c.isprintable() else _escape(c) for c in written)


def _escape(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04X}" if code < 0x10000 else f"\\U{code:08X}"


def written(term: Term) -> str:
    """An IRI, or a literal's text."""
    return iri(term.value) if isinstance(term, NamedNode) else string(term.value)


def any_of(predicates: Iterable[str]) -> str:
    return "|".join(map(iri, predicates))


def is_foreign(term: str) -> str:
    return f'!REGEX(LANG({term}), "^(en|en-.*|mul)?$", "i")'


def braced(*parts: str) -> str:
    body = "\n".join(filter(None, parts))
    if "\n" not in body and len(body) < 80:
        return f"{{ {body} }}"
    return "{\n  " + body.replace("\n", "\n  ") + "\n}"


def select(shown: Iterable[str], *parts: str, distinct: bool = False, then: str = "") -> str:
    """`then` holds the clauses from GROUP BY on."""
    head = f"SELECT {'DISTINCT ' * distinct}{' '.join(dict.fromkeys(shown))}"
    return f"{head} WHERE {braced(*parts)} {then}".rstrip()


def values(variables: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names, lines = list(variables), [" ".join(row) for row in rows]
    if len(names) == 1:
        return f"VALUES {names[0]} {{ {' '.join(lines)} }}"
    return f"VALUES ({' '.join(names)}) {{ {' '.join(f'({line})' for line in lines)} }}"


def with_prefixes(query: str) -> str:
    used = (f"PREFIX {p}: <{start}>\n" for p, start in _PREFIXES.items() if f"{p}:" in query)
    return "".join(used) + query
