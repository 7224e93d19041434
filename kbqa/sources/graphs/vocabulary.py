"""What a graph's predicates mean, and what its identifiers are called where they have no label."""

import re
import tomllib
from enum import Enum, auto
from functools import cache
from urllib.parse import unquote

from kbqa.english.words import identifier_words
from kbqa.folders import resource

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"


class Role(Enum):
    LABEL = auto()
    NAME = auto()
    TITLE = auto()
    ALIAS = auto()
    GIVEN_NAME = auto()
    FAMILY_NAME = auto()
    NICKNAME = auto()
    TYPE = auto()
    WEB_LINK = auto()
    OTHER = auto()


_SPELLINGS = {
    Role.LABEL: "label, pref label, preferred label",
    Role.NAME: "name, full name, display name, fn",
    Role.TITLE: "title, headline",
    Role.ALIAS: "alias, aliases, alt label, hidden label, alternate name, alternative name, "
    "also known as, aka, exact synonym",
    Role.GIVEN_NAME: "given name, givenname, first name, firstname, forename",
    Role.FAMILY_NAME: "family name, familyname, last name, lastname, surname",
    Role.NICKNAME: "nick, nickname, nick name",
    Role.TYPE: "type, a, is a, isa, instance of, p31",
    Role.WEB_LINK: "url, homepage, website, page, weblog, image, img, depiction, logo, thumbnail",
}
_ROLES = {words: role for role, text in _SPELLINGS.items() for words in text.split(", ")}
_HONORIFIC = "http://xmlns.com/foaf/0.1/title"
_IRI = re.compile(r"[a-zA-Z][\w+.-]*:\S+")
_WIKIDATA_PROPERTY = re.compile(r"(?:https?://www\.wikidata\.org/(?:entity|prop/direct)/)?(P\d+)")
# Three letters before the joint keep McCartney whole.
_CAMEL_JOINT = re.compile(r"(?<=[^\W\d_][a-z]{2})(?<!Mac)(?=[A-Z][a-z])|(?<=[a-z]Of)(?=[A-Z])")
_QUALIFIED = re.compile(r"(.+) \([^()]+\)")


def role_of(predicate: str) -> Role:
    if predicate == _HONORIFIC:
        return Role.OTHER
    return _ROLES.get(identifier_words(last_part(predicate)).removeprefix("has "), Role.OTHER)


def last_part(identifier: str) -> str:
    """`Person` for `http://schema.org/Person` or `schema:Person`. Other text stays as it is."""
    if not _IRI.fullmatch(identifier):
        return identifier
    trimmed = re.sub(r"(?:#(?:me|this|i|id)?|/)+$", "", identifier)
    return unquote(re.split("[/#]" if "/" in trimmed else "[:#]", trimmed)[-1]) or identifier


def names_in_iri(iri: str) -> list[str]:
    """The last part in words, then other ways in which a question may spell it."""
    part = last_part(iri)
    if "_" in part or " " in part:
        words = " ".join(part.replace("_", " ").split()) or part
    elif re.fullmatch(r"[a-z]+(?:-[a-z]+)+", part):
        words = part.replace("-", " ")
    elif (words := _CAMEL_JOINT.sub(" ", part)) != part:
        return [words, part]
    return list(dict.fromkeys((words, without_qualifier(words))))


def without_qualifier(name: str) -> str:
    """`Chicago` for `Chicago (band)`."""
    qualified = _QUALIFIED.fullmatch(name)
    return qualified[1] if qualified else name


def names_in_text(text: str) -> list[str]:
    if "://" in text:
        return names_in_iri(text)
    return [" ".join(text.replace("_", " ").split()) or text]


def is_code(name: str) -> bool:
    """Whether a name such as `emp17` says nothing about what it stands for."""
    return any(map(str.isdigit, name)) and len(name.split()) <= 2


def wikidata_property(identifier: str) -> str | None:
    match = _WIKIDATA_PROPERTY.fullmatch(identifier)
    return match[1] if match else None


@cache
def wikidata_labels() -> dict[str, str]:
    """Common properties and units, which Wikidata's files use without saying what they are."""
    return tomllib.loads(resource("wikidata_labels.toml").read_text(encoding="utf-8"))
