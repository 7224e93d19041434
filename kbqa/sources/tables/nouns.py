"""The English words by which headers and table names say what they hold."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NAME_WORDS = _words("name title label fullname headline hostname filename")
KEY_WORDS = _words(
    "id code key no nr num number ref reference sku isbn issn ean upc uuid guid serial symbol "
    "ticker identifier barcode"
)
ALIAS_WORDS = _words(
    "alias aliases aka nickname nicknames synonym synonyms abbreviation abbr abbrev acronym "
    "username callsign"
)
# With these, "name" is still the row's own: "official name", but not "manager name".
NAME_QUALIFIERS = _words(
    "full display official common short long formal preferred primary main english en eng "
    "original other alternative alternate alt former previous old maiden local native legal "
    "scientific latin botanical brand generic trade nick stage pen user screen s the of "
    "personal general basic details info information"
)
# Those who stand in some relation to a row.
PERSON_ROLES = _words(
    "manager supervisor boss head lead leader owner author writer director editor assignee "
    "reporter mentor teacher tutor instructor coach captain contact customer client borrower "
    "buyer seller rep agent father mother spouse partner creator approver reviewer doctor "
    "driver artist by"
)
OTHER_PARTIES = PERSON_ROLES | _words("supplier vendor manufacturer publisher parent")
# These point at another row of the same table.
SELF_ROLES = _words(
    "manager supervisor boss reports parent mentor father mother spouse predecessor successor "
    "prerequisite depends sire dam"
)
PEOPLE = _words("person employee user member worker contact student player colleague")
# A row of these is known by its number, even where its customer or item is met only once.
EVENTS = _words(
    "order invoice loan booking sale transaction payment shipment delivery purchase visit "
    "appointment reservation claim trip flight match rental receipt"
)
# Headers that say less about a row than its table's name does.
VAGUE = _words("item entry model make record thing entity value subject topic")
HONORIFICS = _words("mr mrs ms miss mx dr prof sir rev")
# Headers of what describes a row and cannot name it.
ATTRIBUTE_WORDS = _words(
    "note notes comment comments remark remarks status address street email phone url type "
    "category colour color gender date time"
)
PROSE_WORDS = _words(
    "description desc note notes comment comments remark remarks summary bio biography abstract "
    "text details review message synopsis plot instructions directions quote"
)
PLACE_WORDS = _words(
    "address addr location place birthplace city town hometown venue headquarters hq street "
    "residence origin coordinates coords position born"
)
# Words of a file's or a sheet's name that do not say what a row is.
FILLER_WORDS = _words(
    "data dataset database db kb table sheet tab list export exported copy final new old all my "
    "our the of master sample file records rows results items entries values info details "
    "directory register roster catalog catalogue report current latest draft v raw clean "
    "untitled tabelle feuil hoja blad tbl"
)

_IRREGULAR = {
    "people": "person",
    "staff": "employee",
    "personnel": "employee",
    "children": "child",
    "men": "man",
    "women": "woman",
    "mice": "mouse",
    "geese": "goose",
    "teeth": "tooth",
    "indices": "index",
    "criteria": "criterion",
    "alumni": "alumnus",
    "fungi": "fungus",
    "analyses": "analysis",
    "diagnoses": "diagnosis",
    "theses": "thesis",
    "quizzes": "quiz",
    "knives": "knife",
    "wives": "wife",
    "lives": "life",
    "leaves": "leaf",
    "inventory": "item",
    "stock": "item",
}
_UNCHANGED = _words("species series news alias atlas canvas gas lens diabetes chassis")
_DROP_S = _words("movies cookies pies ties calories zombies smoothies niches caches menus skus")
_DROP_ES = _words(
    "buses statuses campuses viruses bonuses aliases gases lenses heroes potatoes tomatoes "
    "volcanoes mangoes cargoes"
)


def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word in _DROP_S:
        return word[:-1]
    if word in _DROP_ES or word.endswith(("sses", "shes", "ches", "xes")):
        return word[:-2]
    if word in _UNCHANGED or len(word) < 3 or word.endswith(("ss", "us", "sis", "ics")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("elves", "alves", "olves")):
        return word[:-3] + "f"
    return word.removesuffix("s")


def abbreviates(short: str, word: str) -> bool:
    """Whether `short` is the word with letters left out, as "dept" and "emp" are."""
    letters = iter(word)
    return len(short) >= 3 and short[0] == word[0] and all(letter in letters for letter in short)


def is_plural(word: str) -> bool:
    return singular(word) != word and word.endswith(("s", "people", "children"))
