"""The pattern that finds what bears a name. It asks for whole terms, which a store has indexed."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress

from kbqa.sources.endpoints.describing import Describer
from kbqa.sources.endpoints.terms import BLANK, any_of, braced, iri, select, string, values
from kbqa.sources.graphs.traits import NAMING_ROLES
from kbqa.sources.graphs.vocabulary import Role

MOST_BEARERS = 100
_MOST_HOLDERS = 10_000  # that the server looks at
_SHORT_WORD = 3  # such as "of" and "the", which a title leaves small


def bearers_of(
    phrases: Sequence[str], describer: Describer, namespaces: Sequence[str], known: Container[str]
) -> str:
    """A pattern for ?thing: all that have such a name, some that point at them, and a holder of
    each such value that is not yet `known`."""
    spellings = list({own: None for phrase in phrases for own in _spellings(phrase)})
    naming = any_of(describer.predicates(*NAMING_ROLES, Role.ALIAS, Role.NICKNAME))
    bearers = f"{_texts(spellings, '?name')} ?named {naming} ?name"
    ways = [
        *_by_both_names(spellings, describer),
        select(["(?named AS ?found)"], bearers, distinct=True),
        _one_holder_each(braced(select(["(?named AS ?end)"], bearers))),
    ]
    if unknown := [spelling for spelling in spellings if spelling not in known]:
        ways.append(_one_holder_each(_texts(unknown, "?end")))
    if iris := [[own] for own in _iris(spellings, namespaces)]:
        ways.append(
            select(["?found"], values(["?found"], iris), "?found ?verb ?end", distinct=True)
        )
        ways.append(_one_holder_each(values(["?end"], iris)))
    either = " UNION ".join(braced(f"{way} LIMIT {MOST_BEARERS}") for way in ways)
    # A server that cannot tell that ?thing is bound would join it with every triple.
    return braced(select([f"(COALESCE(?found, {BLANK}) AS ?thing)"], either, distinct=True))


def _one_holder_each(ends: str) -> str:
    holder = "(SAMPLE(?holder) AS ?found)"
    held = select(["?holder", "?verb", "?end"], ends, "?holder ?verb ?end")
    return select([holder], braced(f"{held} LIMIT {_MOST_HOLDERS}"), then="GROUP BY ?verb ?end")


def _texts(spellings: Sequence[str], variable: str) -> str:
    return values([variable], ([own] for spelling in spellings for own in _literals(spelling)))


def _spellings(phrase: str) -> list[str]:
    words = phrase.lower().split()
    title = [w.capitalize() if not n or len(w) > _SHORT_WORD else w for n, w in enumerate(words)]
    capitals = " ".join(word.capitalize() for word in words)
    return [phrase, phrase.lower(), phrase.upper(), phrase.capitalize(), capitals, " ".join(title)]


def _literals(text: str) -> tuple[str, str]:
    return string(text), f"{string(text)}@en"


def _by_both_names(spellings: Sequence[str], describer: Describer) -> Iterator[str]:
    given, family = (describer.predicates(role) for role in (Role.GIVEN_NAME, Role.FAMILY_NAME))
    parts = [own.rpartition(" ")[::2] for own in spellings if " " in own]
    if given and family and parts:
        pairs = (
            pair
            for one, other in parts
            for pair in zip(_literals(one), _literals(other), strict=True)
        )
        patterns = f"?found {any_of(given)} ?given ; {any_of(family)} ?family"
        yield select(["?found"], values(["?given", "?family"], pairs), patterns, distinct=True)


def _iris(spellings: Sequence[str], namespaces: Sequence[str]) -> list[str]:
    found = []
    ends = {joint.join(own.split()): None for own in spellings for joint in ("_", "", "-")}
    for start in namespaces:
        for end in ends:
            with suppress(ValueError):
                found.append(iri(start + end))
    return found
