"""One graph file's statements, held until its end tells which are names, types and facts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kbqa.english.words import identifier_words, name_key
from kbqa.errors import KBQAError
from kbqa.sources.graph import Graph, SourceReport
from kbqa.sources.graphs.vocabulary import (
    Role,
    is_code,
    last_part,
    names_in_iri,
    names_in_text,
    role_of,
    wikidata_labels,
    wikidata_property,
    without_qualifier,
)
from kbqa.sources.limits import check_value_lengths
from kbqa.sources.tables.coded import Coded
from kbqa.sources.unreadable import report_unreadable

BLANK_PREFIX = "_:"
PERSON_WORDS = "person|employee|staff|manager|professor|teacher|contact"

_ONLY_NAMES = (Role.LABEL, Role.NAME, Role.ALIAS)
_NAMING = (*_ONLY_NAMES, Role.TITLE, Role.GIVEN_NAME, Role.FAMILY_NAME, Role.NICKNAME)
_PERSON_TYPE = re.compile(rf"\b(?:{PERSON_WORDS})\b")
_WIKIDATA_ID = re.compile(r"[PQ]\d+")


class Text(NamedTuple):
    """A literal. The language is lower-case, or "" where none is given."""

    text: str
    language: str = ""

    @property
    def is_english(self) -> bool:
        return self.language == "en" or self.language.startswith("en-")

    @property
    def is_foreign(self) -> bool:
        return self.language not in ("", "mul") and not self.is_english


Target = str | Text  # an entity's key, or a literal


class Statements:
    """`keys_are_names` says that keys are as a person typed them, rather than IRIs or symbols."""

    def __init__(self, *, keys_are_names: bool = False) -> None:
        self.about: dict[str, dict[str, list[Target]]] = {}
        self._roles: dict[str, Role] = {}
        self._keys_are_names = keys_are_names
        self._names_in: Callable[[str], list[str]] = (
            names_in_text if keys_are_names else names_in_iri
        )

    def add(self, subject: str, predicate: str, target: Target) -> None:
        if isinstance(target, str) or target.text:
            self.about.setdefault(subject, {}).setdefault(predicate, []).append(target)

    def role(self, predicate: str) -> Role:
        if predicate not in self._roles:
            self._roles[predicate] = role_of(predicate)
        return self._roles[predicate]

    def unify_predicates(self, graph: Graph, report: SourceReport) -> None:
        """Make one relation of `start date`, `Start_Date` and `STARTDATE`, as people mean it."""
        counts = Counter(predicate for facts in self.about.values() for predicate in facts)
        spellings: dict[str, str] = {}
        for predicate in (*graph.relations, *(p for p, _ in counts.most_common())):
            spellings.setdefault(_folded(predicate), predicate)
        renamed = {p: usual for p in counts if (usual := spellings[_folded(p)]) != p}
        if not renamed:
            return
        for facts in self.about.values():
            for predicate in [p for p in facts if p in renamed]:
                facts.setdefault(renamed[predicate], []).extend(facts.pop(predicate))
        shown = ", ".join(f"{old!r} as {new!r}" for old, new in list(renamed.items())[:5])
        report.notices.append(f"Relations that differ in case or spacing are one: read {shown}.")

    def write(self, graph: Graph, report: SourceReport) -> None:
        if not self.about:
            raise KBQAError(f"{report.file} holds no facts. Check that it is the right file.")
        check_value_lengths(report.file, self._texts(), "Shorten it.")
        earlier_nodes, earlier_facts = len(graph.keys), len(graph.facts)
        predicates = {predicate for facts in self.about.values() for predicate in facts}
        for subject in self.about:
            self._write_names(graph, subject, is_property=subject in predicates)
        self._write_facts(graph)
        unlabelled = self._name_the_rest(graph, earlier_nodes, predicates)
        self._write_types(graph, earlier_facts)
        unlabelled += self._label_relations(graph, predicates)

        report.details["facts"] = (len(graph.facts) - earlier_facts) // 3
        self._count_unreadable(graph, report)
        ids = list(filter(_WIKIDATA_ID.fullmatch, unlabelled))
        if ids and not self._keys_are_names:
            report.notices.append(
                f"Ids with no label in this file: {len(ids):,}, such as {ids[0]}. They are shown "
                "as ids unless another file of the KB labels them."
            )
        graph.reports.append(report)

    def _texts(self) -> Iterator[str]:
        for subject, facts in self.about.items():
            yield subject
            for targets in facts.values():
                yield from (t if isinstance(t, str) else t.text for t in targets)

    def _count_unreadable(self, graph: Graph, report: SourceReport) -> None:
        texts: dict[str, list[str]] = defaultdict(list)
        for facts in self.about.values():
            for predicate, targets in facts.items():
                texts[predicate] += (t.text for t in _in_english(targets) if isinstance(t, Text))
        for predicate, cells in texts.items():
            if cells:
                label = graph.relation_labels.get(graph.relations[predicate], predicate)
                report_unreadable(report, label, Coded.of(cells))

    def _write_names(self, graph: Graph, subject: str, is_property: bool) -> None:
        node = graph.entity(subject)
        names, aliases = self._take_names(subject)
        from_key = [] if subject.startswith(BLANK_PREFIX) else self._names_in(subject)
        # An earlier file that only mentioned the entity named it after its key.
        if names and (node not in graph.labels or graph.labels[node] in from_key):
            graph.set_label(node, names[0])
        # A property called "country" would be taken for the subject of every question on countries.
        if is_property or (wikidata_property(subject) and not self._keys_are_names):
            return
        if names and self._keys_are_names:
            aliases += from_key
        aliases += map(without_qualifier, names)
        for name in dict.fromkeys(names + aliases):
            graph.add_name(node, name, alias=name not in names[:1])

    def _take_names(self, subject: str) -> tuple[list[str], list[str]]:
        """The names, best first, and the aliases. Statements that only name are removed."""
        facts = self.about[subject]
        texts: dict[Role, list[Text]] = defaultdict(list)
        for predicate, targets in facts.items():
            if (role := self.role(predicate)) in _NAMING:
                texts[role] += (t for t in targets if isinstance(t, Text) and t.text.strip())
        names = texts[Role.LABEL] + texts[Role.NAME]
        aliases = texts[Role.ALIAS] + texts[Role.NICKNAME]
        not_facts = list(_ONLY_NAMES)

        given, family = _preferred(texts[Role.GIVEN_NAME]), _preferred(texts[Role.FAMILY_NAME])
        if given and family:
            (aliases if names else names).append(Text(f"{given[0]} {family[0]}"))
        elif not names and (part := given or family):
            if _says_little(subject) or name_key(last_part(subject)) == name_key(part[0]):
                names.append(Text(part[0]))
        elif not names and texts[Role.TITLE] and self._is_named_by_title(subject):
            names = texts[Role.TITLE]
            not_facts.append(Role.TITLE)

        for predicate, targets in facts.items():
            if self.role(predicate) in not_facts:
                targets[:] = [target for target in targets if isinstance(target, str)]
        if not all(name.is_foreign for name in names):
            aliases = [alias for alias in aliases if not alias.is_foreign]
        return _preferred(names), _preferred(aliases)

    def _is_named_by_title(self, subject: str) -> bool:
        """A book's title names it; a person's is a job."""
        if self._keys_are_names and not _says_little(subject):
            return False
        return not any(
            _PERSON_TYPE.search(identifier_words(last_part(t if isinstance(t, str) else t.text)))
            for predicate, targets in self.about[subject].items()
            if self.role(predicate) is Role.TYPE
            for t in targets
        )

    def _write_facts(self, graph: Graph) -> None:
        for subject, facts in self.about.items():
            node = graph.entity(subject)
            for predicate, targets in facts.items():
                for target in _in_english(targets):
                    if isinstance(target, Text):
                        other = graph.value(target.text.strip() or target.text)
                    elif self._is_address(predicate, target):
                        other = graph.value(target.removeprefix("mailto:").removeprefix("tel:"))
                    else:
                        other = graph.entity(target)
                    graph.add_fact(node, graph.relation(predicate), other)

    def _is_address(self, predicate: str, key: str) -> bool:
        if key in self.about:
            return False
        is_link = self.role(predicate) is Role.WEB_LINK and key.startswith("http")
        return is_link or key.startswith(("mailto:", "tel:"))

    def _name_the_rest(self, graph: Graph, first_node: int, predicates: set[str]) -> list[str]:
        labels = []
        for key, node in graph.entities.items():
            if node < first_node or node in graph.labels or key.startswith(BLANK_PREFIX):
                continue
            label, *aliases = self._names_in(key)
            labels.append(label)
            if key in predicates:
                graph.set_label(node, label)
                continue
            graph.add_name(node, label)
            for alias in aliases:
                graph.add_name(node, alias, alias=True)
        return labels

    def _write_types(self, graph: Graph, first_fact: int) -> None:
        """Also for earlier files' facts, where this file is the one that labels the class."""
        typing = {number for key, number in graph.relations.items() if self.role(key) is Role.TYPE}
        facts = graph.facts
        for place in range(0, len(facts) if typing else 0, 3):
            if facts[place + 1] not in typing:
                continue
            target = facts[place + 2]
            key = graph.keys[target]
            if place >= first_fact or key in self.about:
                label = graph.labels.get(target)
                if label or not key.startswith(BLANK_PREFIX):
                    graph.add_type(facts[place], label or names_in_text(key)[0])

    def _label_relations(self, graph: Graph, predicates: set[str]) -> list[str]:
        """Returns the labels that had to be taken from keys."""
        from_keys = []
        for key in list(graph.relations):
            wikidata_id = wikidata_property(key)
            definitions = (key, key.replace("/prop/direct/", "/entity/"))
            if key not in predicates and not any(d in self.about for d in definitions):
                continue
            stated = (graph.labels.get(graph.entities.get(d, -1)) for d in definitions)
            label = next((text for text in stated if text and text != wikidata_id), None)
            if self.role(key) is Role.TYPE and not wikidata_id:
                label = "type"
            label = label or wikidata_labels().get(wikidata_id or "")
            if label is None:
                label = last_part(key)
                from_keys.append(label)
            graph.relation(key, label)
        return from_keys


def _folded(predicate: str) -> str:
    return predicate if "://" in predicate else re.sub(r"[\s_]+", "", predicate).casefold()


def _says_little(key: str) -> bool:
    return key.startswith(BLANK_PREFIX) or is_code(last_part(key))


def _preferred(texts: list[Text]) -> list[str]:
    """Plain English first. Other languages only where there is nothing else."""
    readable = [text for text in texts if not text.is_foreign] or texts
    ordered = sorted(readable, key=lambda text: text.language not in ("en", ""))
    return [" ".join(text.text.split()) for text in ordered]


def _in_english(targets: list[Target]) -> Iterator[Target]:
    has_english = len(targets) > 1 and any(isinstance(t, Text) and t.is_english for t in targets)
    return (t for t in targets if not (has_english and isinstance(t, Text) and t.is_foreign))
