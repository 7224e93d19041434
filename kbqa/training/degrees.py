"""Which end of a scale a superlative points to. This labels invented training questions."""

from collections.abc import Sequence

from kbqa.english.lexicon import word_set
from kbqa.english.words import identifier_words
from kbqa.store.schema import Relation

# Stems, which take -er and -est. Any other adjective points to the larger number.
_LOW = word_set(
    "small littl tini low short cheap few light narrow thin slim shallow weak poor cold cool near "
    "clos young new earli soon slow quiet brief tight scarc rar flat faint dim easi mild soft dri "
    "skinni fresh simpl gentl lean spars empti chilli dark"
)
_HIGH = word_set(
    "long tall big old eld heavi wid deep dear rich strong hot warm farth furth pricey prici "
    "costli thick steep loud bright hard tough busi broad"
)
_LATE = word_set("young new lat fresh short brief high larg great bigg furth farth recent")
_QUICK = word_set("fast quick speedi swift")
_BEST = word_set("best top better")
_LEAST = word_set("least worst min minimum minimal bottom first less worse")
_MOST = word_set("most max maximum peak last more") | _BEST
_NOT_DEGREES = word_set(
    "interest forest rainforest request contest harvest protest arrest digest suggest invest "
    "honest modest priest manifest conquest inquest bequest midwest northwest southwest earnest "
    "ingest attest detest retest unrest tempest budapest bucharest everest ernest"
)
# These are as often part of a name or a header ("first name", "top speed").
_WEAK_SUPERLATIVES = word_set("first last top peak bottom best max min maximum minimum minimal")
_SUPERLATIVES = _WEAK_SUPERLATIVES | word_set("most least worst")
_NEGATIVE_QUALITIES = word_set("affordable inexpensive recent recently junior compact economical")
_RANKS = word_set("rank ranking position place placing seed handicap standing")
_TIMES = word_set(
    "time duration minutes mins min seconds secs sec s ms hours hrs days weeks latency lap wait"
)


def is_superlative(words: Sequence[str], position: int) -> bool:
    word = words[position]
    if word in _SUPERLATIVES:
        return not (position and words[position - 1] == "at" and word in ("most", "least"))
    return len(word) > 5 and word.endswith("est") and word not in _NOT_DEGREES


def points_up(word: str, following: str, relation: Relation) -> bool:
    """Whether this degree word asks for the relation's larger values, or its later ones."""
    stem = word.removesuffix("est").removesuffix("er")
    amount = word in _LEAST or word in _MOST
    if relation.kind in ("year", "date"):
        if following.startswith("recent") or following in ("modern", "junior"):
            return word not in _LEAST
        if amount:  # "the most senior" came first, and "the least experienced" last
            return word in ("last", "max", "maximum", "least", "less")
        return stem in _LATE
    header = set(identifier_words(relation.label).split())
    up = word in _MOST if amount else stem not in _LOW
    if word in ("most", "least", "more", "less") and following in _NEGATIVE_QUALITIES:
        return not up
    if header & _RANKS and (
        word in _BEST or word in ("worst", "worse", "bottom") or stem == "high"
    ):
        return not up
    if header & _TIMES and "speed" not in header and (stem in _QUICK or stem == "slow"):
        return not up
    return up
