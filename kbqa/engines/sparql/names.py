"""What a thing is called, in SPARQL. It follows how `sources/graphs` names things."""

from kbqa.engines.sparql.blocks import Block
from kbqa.engines.sparql.triples import Triples
from kbqa.sources.endpoints.terms import any_of, braced, is_foreign, string
from kbqa.sources.graphs.statements import PERSON_WORDS
from kbqa.sources.graphs.traits import HYPHENATED, IRI_TO_WORDS
from kbqa.sources.graphs.vocabulary import Role


def stated_name(block: Block, term: str, triples: Triples) -> str:
    """A variable for the label that the graph gives it. Empty if the graph has no labels."""
    if term not in block.names:
        found = {
            role: _best(block, term, role, predicates, triples)
            for role, predicates in triples.naming.items()
            if predicates
        }
        parts = [found[role] for role in (Role.GIVEN_NAME, Role.FAMILY_NAME) if role in found]
        names = [found[role] for role in (Role.LABEL, Role.NAME) if role in found]
        names += ['CONCAT(STR({}), " ", STR({}))'.format(*parts)] if len(parts) == 2 else []
        if parts:  # half a name is better than a code
            is_code = f'isBlank({term}) || REGEX(STR({term}), "[0-9][^/#]*$")'
            names.append(f"IF({is_code}, COALESCE({', '.join(parts)}), ?unbound)")
        names += [found[Role.TITLE]] if Role.TITLE in found else []
        best = names[0] if len(names) == 1 else f"COALESCE({', '.join(names)})"
        block.names[term] = block.bind(best, f"{term} name") if names else ""
    return block.names[term]


def _best(block: Block, term: str, role: Role, predicates: list[str], triples: Triples) -> str:
    thing, path = block.joinable(term), any_of(predicates)
    name, other = (block.variable((term, role, n), f"{term} {role.name}") for n in range(2))
    tests = []
    if not triples.has_plain_names:
        is_better = f"{_is_text(other)} && {_rank(other)} < {_rank(name)}"
        better = f"FILTER(IF(sameTerm({other}, {name}), false, {is_better}))"
        tests = [
            f"FILTER({_is_text(name)})",
            f"FILTER NOT EXISTS {{ {thing} {path} {other} {better} }}",
        ]
    if role is Role.TITLE and (typing := triples.traits.predicates(Role.TYPE)):  # or it is a job
        is_person = f'REGEX(STR({other}), {string(f"({PERSON_WORDS})[^/#]*$")}, "i")'
        tests.append(
            f"FILTER NOT EXISTS {{ {thing} {any_of(typing)} {other} FILTER({is_person}) }}"
        )
    block.steps.append(f"OPTIONAL {braced(f'{thing} {path} {name}', *tests)}")
    return name


def _is_text(term: str) -> str:
    return f'isLiteral({term}) && STR({term}) != ""'


def _rank(name: str) -> str:
    """Plain English comes first, and then the order of the alphabet."""
    language = f'IF(LANG({name}) IN ("", "en"), "0", IF({is_foreign(name)}, "2", "1"))'
    return f'CONCAT({language}, STR({name}), " ", LANG({name}))'


def name_of(block: Block, term: str, triples: Triples) -> str:
    """An expression for its label or, without one, for the words at the end of its IRI."""
    words = f"STR({term})"
    for pattern, replacement in IRI_TO_WORDS:
        words = f"REPLACE({words}, {string(pattern)}, {string(replacement)})"
    if not (stated := stated_name(block, term, triples)):
        return _unhyphenated(block.bind(words, f"{term} words"))
    # So that the server works on the IRI only where it must.
    words = block.bind(f"IF(BOUND({stated}), ?unbound, {words})", f"{term} words")
    return f"COALESCE(STR({stated}), {_unhyphenated(words)})"


def _unhyphenated(words: str) -> str:
    return f'IF(REGEX({words}, {string(HYPHENATED)}), REPLACE({words}, "-", " "), {words})'
