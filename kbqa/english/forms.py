"""The forms of English words, from LemmInflect's dictionary and, past it, by its rules."""

from lemminflect import getAllLemmas, getInflection, getLemma


def is_word(word: str) -> bool:
    return bool(getAllLemmas(word))


def may_be_verb(word: str) -> bool:
    """A word that the dictionary lacks may be one."""
    kinds = getAllLemmas(word)
    return "VERB" in kinds or not kinds


def is_inflected_verb(word: str) -> bool:
    return word not in getAllLemmas(word).get("VERB", (word,))


def is_adverb(word: str) -> bool:
    return "ADV" in getAllLemmas(word) and not may_be_verb(word)


def is_plural(word: str) -> bool:
    return getAllLemmas(word).get("NOUN", (word,))[0] != word


def third_person(verb: str, is_infinitive: bool = False) -> str:
    """ "Found" gives "finds", and as an infinitive "founds"."""
    return _inflected(verb, "VBZ", is_infinitive)


def gerund(verb: str, is_infinitive: bool = False) -> str:
    return _inflected(verb, "VBG", is_infinitive)


def after_plural(verb: str) -> str:
    """ "Is" gives "are", and "has" gives "have"."""
    lemma = getAllLemmas(verb).get("VERB", (verb,))[0]
    return getInflection(lemma, "VBP")[-1] if verb == third_person(verb) != lemma else verb


def _inflected(verb: str, tag: str, is_infinitive: bool) -> str:
    if not (verb.isascii() and verb.replace("-", "").isalpha() and may_be_verb(verb)):
        return verb
    lemmas = getLemma(verb, "VERB") or (verb,)
    lemma = verb if is_infinitive and verb in lemmas else lemmas[0]
    return next(iter(getInflection(lemma, tag)), verb)
