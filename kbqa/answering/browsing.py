"""Looking around a KB: completion, entities, an overview, and questions to start from."""

from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from kbqa.answering.deciding import decide
from kbqa.answering.given import tables_of
from kbqa.answering.pipeline import DEFAULT_MIN_CONFIDENCE, Pipeline
from kbqa.corrections.storing import Correction
from kbqa.engines.lookup import relation_words
from kbqa.english.lexicon import FUNCTION_WORDS
from kbqa.english.words import fold, identifier_words, split_words
from kbqa.query import tree
from kbqa.query.json_form import query_from_json
from kbqa.query.wording import label_words
from kbqa.result import PathStep
from kbqa.store.arrays import Ints, sample
from kbqa.store.index import Index
from kbqa.store.schema import Relation

PAGE_SIZE = 50
ORDERS = ("file", "name", "-name")
_NAME_WORDS = 6  # how far back in a question a name may begin
_NAMES_READ = 500  # of those with a prefix, which may be millions
_SURNAME_LETTERS = 3
_HINT_RELATIONS = 6
_COLUMNS_COMPARED = 40
_UNMATCHED_SHOWN = 10
_SHORT_LABEL = 40
_EXAMPLE_RELATIONS = 24
_EXAMPLE_TRIES = 30


def describe(index: Index, node: int) -> dict[str, Any]:
    """A node, with a hint that tells it from its namesakes."""
    return {"id": index.key(node), "label": index.label(node), "hint": _hint(index, node)}


def _hint(index: Index, node: int) -> str:
    nodes, label = np.array([node]), index.label(node)
    if index.is_value[node]:
        holders = index.relations_of(nodes, inverse=True)[:2]
        return ", ".join(relation_words(index.relations[relation]) for relation in holders)
    relations = index.relations_of(nodes)[:_HINT_RELATIONS]
    relations.sort(key=lambda relation: index.relations[relation].kind not in ("link", "text"))
    ends = [int(index.follow(nodes, relation)[0]) for relation in relations]
    details = [index.type_label(node), *(index.label(end) for end in ends if index.has_label(end))]
    telling = [text for text in dict.fromkeys(details) if text not in label]
    return ", ".join([text for text in telling if len(text) <= _SHORT_LABEL][:3])


def told_apart(index: Index, namesakes: list[int]) -> list[dict[str, Any]]:
    """Each with the first few of the columns in which they differ, as its hint."""
    cells = [
        {
            relation: index.label(index.follow(np.array([node]), relation)[0])
            for relation in index.relations_of(np.array([node]))[:_COLUMNS_COMPARED]
        }
        for node in namesakes
    ]
    relations = dict.fromkeys(relation for own in cells for relation in own)
    kinds = {relation: len({own.get(relation) for own in cells}) for relation in relations}
    differing = sorted((r for r in relations if kinds[r] > 1), key=lambda r: -kinds[r])
    is_one_type = len(set(map(index.type_label, namesakes))) == 1
    described = []
    for node, own in zip(namesakes, cells, strict=True):
        shown = [r for r in differing if r in own and len(own[r]) <= _SHORT_LABEL][:3]
        hint = ", ".join(f"{relation_words(index.relations[r])}: {own[r]}" for r in shown)
        described.append(describe(index, node) | ({"hint": hint} if hint and is_one_type else {}))
    return described


def complete(index: Index, text: str, limit: int = 8) -> list[dict[str, Any]]:
    """Names that the end of `text` may begin, or a later word of which it may begin. Each has the
    `text` with that name written out."""
    words = split_words(text)[-_NAME_WORDS:]
    for first in range(len(words)):
        typed = [word.text for word in words[first:]]
        prefix = " ".join(typed) + " " * text[-1].isspace()
        if len(prefix) < 2 or (FUNCTION_WORDS.issuperset(typed) and not _is_capitalised(text)):
            continue
        nodes = _bearers(index, index.names.starting_with(prefix), limit)
        if " " not in prefix and len(prefix) >= _SURNAME_LETTERS:
            nodes += _bearers(index, _names_with_word(index, prefix), limit)
        if nodes:
            return _completions(
                index, list(dict.fromkeys(nodes))[:limit], text[: words[first].start]
            )
    return []


def _names_with_word(index: Index, prefix: str) -> Iterator[str]:
    for word in index.names.words.iterkeys(prefix):
        yield from map(index.names.text, index.names.holding(word)[:_NAMES_READ].tolist())


def _bearers(index: Index, names: Iterator[str], limit: int) -> list[int]:
    """Those of the best-known names, with namesakes side by side."""
    found = [index.names.bearers(name) for name in islice(names, _NAMES_READ)]
    if not found:
        return []
    firsts, aliases = (np.array([own[side][0] for own in found]) for side in (0, 1))
    ranked = np.lexsort((firsts, -index.degrees(firsts), aliases))[:limit].tolist()
    return [node for place in ranked for node in found[place][0][:limit].tolist()]


def _completions(index: Index, nodes: list[int], before: str) -> list[dict[str, Any]]:
    by_name: dict[str, list[int]] = {}
    for node in nodes:
        by_name.setdefault(index.label(node).lower(), []).append(node)
    completions = []
    for own in by_name.values():
        entities = [node for node in own if not index.is_value[node]] or own[:1]
        completions += [
            found | {"text": before + found["label"], "has_namesakes": len(entities) > 1}
            for found in told_apart(index, entities)
        ]
    return completions


def _is_capitalised(text: str) -> bool:
    """Whether the last word is: "Can" may begin Canada, except as a question's first word."""
    words = text.split()
    return len(words) > 1 and words[-1][0].isupper()


def entity_page(index: Index, key: str, page: int = 1) -> dict[str, Any] | None:
    """A page of an entity's own facts, then of those that point to it. None if there is none."""
    node = index.find(key)
    if node is None:
        return None
    nodes, start = np.array([node]), (page - 1) * PAGE_SIZE
    groups, total = [], 0
    for inverse in (False, True):
        for number in index.relations_of(nodes, inverse):
            ends, relation = index.follow(nodes, number, inverse), index.relations[number]
            shown = ends[max(start - total, 0) : max(start + PAGE_SIZE - total, 0)]
            total += len(ends)
            if len(shown):
                columns = zip(*index.keys_and_labels(shown), index.is_value[shown], strict=True)
                groups.append(
                    {
                        "relation": relation.key,
                        "label": relation_words(relation),
                        "inverse": inverse,
                        "total": len(ends),
                        "values": [
                            {"id": id_, "label": label, "is_entity": not is_value}
                            for id_, label, is_value in columns
                        ],
                    }
                )
    own = {"type": index.type_label(node), "facts": groups}
    return describe(index, node) | own | _paging(page, total)


def entities_page(
    index: Index, type_label: str | None, page: int = 1, search: str = "", sort: str = "file"
) -> dict[str, Any] | None:
    """A page of a type's members, or of every entity. None if there is no such type."""
    if type_label is None:
        members: Ints = np.flatnonzero(~index.is_value)
    elif type_label in index.types:
        members = index.members(index.types.index(type_label))
    else:
        return None
    if search.strip() or sort != "file":
        wanted, labels = fold(search.strip()), map(fold, index.keys_and_labels(members)[1])
        kept = [pair for pair in zip(labels, members.tolist(), strict=True) if wanted in pair[0]]
        kept = kept if sort == "file" else sorted(kept, reverse=sort == "-name")
        members = np.array([node for _, node in kept], np.int32)
    shown = members[(page - 1) * PAGE_SIZE : page * PAGE_SIZE].tolist()
    entities = [describe(index, node) for node in shown]
    return {"type": type_label, "entities": entities} | _paging(page, len(members))


def _paging(page: int, total: int) -> dict[str, int]:
    return {"page": page, "pages": max(1, -(-total // PAGE_SIZE)), "total": total}


def overview(index: Index) -> dict[str, Any]:
    """The counts, how each file was read, and the types and relations, largest first."""
    summary = index.summary()
    sizes = [(len(index.members(number)), label) for number, label in enumerate(index.types)]
    return {
        **{name: summary[name] for name in ("entities", "facts", "values", "sources", "problems")},
        "joins": list(_joins(index)),
        "types": [
            {"label": label, "entities": size} for size, label in sorted(sizes, key=lambda s: -s[0])
        ],
        "relations": [
            {
                "id": relation.key,
                "label": relation_words(relation),
                "facts": relation.facts,
                "kind": relation.kind,
                "subject_type": relation.subject_type,
                "object_type": relation.object_type,
            }
            for relation in sorted(index.relations, key=lambda relation: -relation.facts)
        ],
    }


def _joins(index: Index) -> Iterator[dict[str, Any]]:
    for details in (source["details"] for source in index.manifest["sources"]):
        for join in details.get("joins", ()):
            unmatched: list[str] = []
            relation, kind = index.relation_ids.get(join["column"]), details["row_type"]
            if join["matched"] < join["values"] and relation is not None and kind in index.types:
                ends = index.follow(index.members(index.types.index(kind)), relation)
                unmatched = index.keys_and_labels(ends[index.is_value[ends]][:_UNMATCHED_SHOWN])[1]
            ends_of = {"table": details["table"], "target": join["table"]}
            yield join | ends_of | {"unmatched": unmatched}


def missing_for(correction: Correction, pipeline: Pipeline) -> str | None:
    """A table or a column that the correction needs, if the KB no longer has it."""
    tables = tables_of(pipeline)
    if correction.tree is None or tables is None:
        relations = (str(step["relation"]) for step in correction.path)
        return next((key for key in relations if key not in pipeline.index.relation_ids), None)
    for node in tree.every_node(query_from_json(correction.tree)):
        if isinstance(node, tree.Query) and node.root not in tables.catalog.types:
            return node.root
        if isinstance(node, tree.Step) and not tables.catalog.has(node):
            return node.relation
    return None


def example_questions(
    pipeline: Pipeline, threshold: float = DEFAULT_MIN_CONFIDENCE, limit: int = 6
) -> list[str]:
    """Each has been asked, and was answered by the reading from which it was written."""
    examples, tables = list(islice(_grouped_examples(pipeline, threshold), 1)), tables_of(pipeline)
    for question, key, step in islice(_drafts(pipeline.index), _EXAMPLE_TRIES):
        kind = tables.catalog.type_of(pipeline.index.find(key) or 0) if tables else ""
        if tables and kind and tables.catalog.type(kind).is_sampled:
            continue  # trying it could make a server search a large table
        result = decide(pipeline.analyse(question), pipeline.index, threshold)
        if result.answers and result.subject and (result.subject.id, result.path) == (key, [step]):
            examples.append(question)
        if len(examples) >= limit:
            break
    return examples


def _grouped_examples(pipeline: Pipeline, threshold: float) -> Iterator[str]:
    """Those whose answer has a chart."""
    tables = tables_of(pipeline)
    every = tables.catalog.types.values() if tables else ()
    kinds = [kind for kind in every if kind.is_table and not kind.is_sampled]
    for kind in sorted(kinds, key=lambda kind: -kind.size)[:2]:
        own = tables.catalog.owned[kind.name] if tables else []
        amount = next((r for r in own if r.role == "measure"), None)
        key = next((r for r in own if r.role == "category" and r.kind == "text"), None)
        if amount and key:
            question = (
                f"What is the average {label_words(amount.label)} by {label_words(key.label)}?"
            )
            group, mean = tree.Path((key.step,)), tree.Aggregate("mean", tree.Path((amount.step,)))
            result = decide(pipeline.analyse(question), pipeline.index, threshold)
            meant = tree.Query(kind.name, (group, mean), group=(group,))
            if result.answers and query_from_json(result.tree) == meant:
                yield question


def _drafts(index: Index) -> Iterator[tuple[str, str, PathStep]]:
    """Questions, each with the subject and the step that it is meant to have."""
    used: set[int] = set()
    for position, number in enumerate(_varied_relations(index)):
        relation = index.relations[number]
        subjects = sample(index.subjects_of(number))
        prominent = subjects[np.argsort(-index.degrees(subjects), kind="stable")].tolist()
        named = (node for node in prominent if _is_quotable(index, node))
        subject = min(islice(named, 20), key=lambda node: node in used, default=None)
        if subject is None:
            continue
        used.add(subject)
        name, label = relation_words(relation), index.label(subject)
        value = int(index.follow(np.array([subject]), number)[0])
        if index.label(value) == label:  # the column that names the rows
            continue
        if position % 3 == 2 and _can_be_asked_backwards(relation) and _is_quotable(index, value):
            question = f"Which {relation.subject_type} has the {name} {index.label(value)}?"
            yield question, index.key(value), PathStep(relation.key, True)
        else:
            question = f"What is the {name} of {label}?" if is_noun(name) else f"{label}: {name}?"
            yield question, index.key(subject), PathStep(relation.key, False)


def _varied_relations(index: Index) -> list[int]:
    """The larger relations, each type in turn. Those that make a good sentence come first."""
    by_type: dict[str, list[int]] = {}
    for number, relation in sorted(enumerate(index.relations), key=lambda pair: -pair[1].facts):
        if len(relation.label) <= _SHORT_LABEL or relation.freebase:
            by_type.setdefault(relation.subject_type, []).append(number)
    in_turn = [n for turn in zip_longest(*by_type.values()) for n in turn if n is not None]
    chosen = in_turn[:_EXAMPLE_RELATIONS]
    return sorted(chosen, key=lambda n: not is_noun(relation_words(index.relations[n])))


def is_noun(name: str) -> bool:
    """A guess at whether "the ... of" suits it, as it does not suit "reports to" or "borders"."""
    words = identifier_words(name).split()
    if not words or words[0] in FUNCTION_WORDS or words[-1] in FUNCTION_WORDS or name == "type":
        return False
    return not words[-1].endswith(("ed", "s")) or words[-1].endswith(("ss", "us", "eed"))


def _can_be_asked_backwards(relation: Relation) -> bool:
    is_suited = relation.kind in ("link", "text") and not relation.freebase
    return is_suited and 0 < len(relation.subject_type) <= _SHORT_LABEL and is_noun(relation.label)


def _is_quotable(index: Index, node: int) -> bool:
    return index.has_label(node) and len(index.label(node)) <= _SHORT_LABEL
