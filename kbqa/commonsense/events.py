"""ATOMIC's heads are events with a subject: "personx wins a race"."""

import re

from kbqa.commonsense.prompts import folded

_ANYONE = re.compile(r"(?:someone|somebody|a person|x|he|she|i|you|they|we)\b *")
_NAMED = re.compile(r"\bperson[xyz]\b")
_IRREGULAR = {"be": "is", "am": "is", "are": "is", "being": "is", "have": "has", "not": "does not"}
_BASE_FORMS_IN_ING = re.compile(r"[^aeiouy]*ing")  # "sing", "bring"


def is_event(head: str) -> bool:
    return bool(_NAMED.search(folded(head)) or _ANYONE.match(folded(head)))


def as_event(head: str) -> str:
    """Of "someone wins a race", "winning a race" and "win a race" alike."""
    head = folded(head)
    if _NAMED.search(head) and "personx" in head:
        return head
    verb, _, rest = (head[found.end() :] if (found := _ANYONE.match(head)) else head).partition(" ")
    return f"personx {_third_person(verb)} {rest}".strip()


def _third_person(verb: str) -> str:
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    if verb.endswith("ing") and not _BASE_FORMS_IN_ING.fullmatch(verb):
        return f"is {verb}"
    if not verb or re.search(r"[^e]ed$|[^su]s$", verb):
        return verb
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return verb + ("es" if verb.endswith(("s", "x", "z", "ch", "sh", "o")) else "s")
