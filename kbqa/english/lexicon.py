"""Closed classes of English words, and a light stemmer."""

from functools import lru_cache


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


AUXILIARIES = word_set("is are was were am do does did has have had can could will would should")
NEGATIONS = word_set(
    "not no never without except excluding neither nor non none nobody cannot dont doesnt didnt "
    "isnt arent wasnt werent hasnt havent hadnt cant wont lack lacks lacking "
    "outside besides apart unlike"
)
TITLES = word_set("mr mrs ms dr miss prof sir")
# Words that build a question, and say nothing about what it asks for.
_BUILDING_WORDS = word_set(
    "a an the this that these those there here it its he she they them him his her their theirs i "
    "me my we us our you your s t d ll ve re m who whom whose what whats whos which when where "
    "wheres why how of in on at to for from by with about as into onto out up off per via and or "
    "but if so than then also too be been being get gets got getting go goes going any all some "
    "each every both either other others else another one ones anyone anybody anything someone "
    "somebody something everyone everything many much please tell show give list find name names "
    "named know like want need look see let say says hey hi hello thanks just exactly again now "
    "ever currently really may might must shall across among within together same thing things "
    "kind sort type called listed recorded"
)
FUNCTION_WORDS = AUXILIARIES | TITLES | _BUILDING_WORDS
_ENDINGS = ("ation", "ment", "ing", "ion", "ed", "er", "or", "e")
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman"}


def singulars(word: str) -> list[str]:
    """What the word would be in the singular, if it is a plural."""
    if word in _IRREGULAR:
        return [_IRREGULAR[word]]
    if len(word) < 3 or not word.endswith("s") or word.endswith("ss"):
        return []
    forms = [word[:-3] + "y"] if word.endswith("ies") else []
    forms += [word[:-2]] if word.endswith(("sses", "xes", "ches", "shes", "oes", "uses")) else []
    return [*forms, word[:-1], *([word[:-3] + "f"] if word.endswith("ves") else [])]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The same for "directed", "director" and "directs"."""
    word = next(iter(singulars(word)), word)
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending)
            break
    if len(word) > 3 and (word[-1] == word[-2] or word[-1] in "iy"):
        return word[:-1]
    return word
