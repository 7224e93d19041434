"""A small invented KB of who does what to whom, whose questions teach which way a link runs."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from kbqa.folders import resource
from kbqa.parser.training.invented.files import invented_name
from kbqa.parser.training.worked import WorkedKB

_LABELS = ("salary", "city", "age", "country", "rating", "email", "start date", "team", "size")
_SUPERIORS = ("manager", "boss", "supervisor", "line manager")
_HELD_AS = {
    **{verb: verb for verb in ("mentor", "coach", "tutor", "sponsor", "host")},
    **{verb: f"{verb.rstrip('e')}er" for verb in ("manage", "teach", "train", "employ", "review")},
    **{verb: f"{verb.rstrip('e')}or" for verb in ("supervise", "advise", "audit", "operate")},
}
_FILES = ("people", "employees", "members", "team", "contacts", "data", "export")


class Link(NamedTuple):
    """The doer does it to the other. In the wordings, `{d}` is the doer and `{o}` the other."""

    header: str
    from_doer: bool  # the doer is the fact's subject
    doer: list[str]  # questions for the doer
    other: list[str]
    check: list[str]
    the_doer: list[str]  # phrases
    the_other: list[str]
    most: list[str]  # questions for who does it to the most others


def links_kb(rng: Random) -> WorkedKB:
    lines = resource("invented", "verbs.txt").read_text(encoding="utf-8").splitlines()[1:]
    nouns = [line for line in lines if " " not in line]
    roles = [line for line in lines if line.split()[0] in (*_HELD_AS, "report", "answer")]
    chosen = rng.sample(rng.choices((nouns, roles, lines), (3, 2, 5))[0], rng.randint(1, 4))
    links = list(
        {link.header: link for link in (_link(line.split(), rng) for line in chosen)}.values()
    )
    words, label = rng.choice((1, 1, 2)), rng.choice(_LABELS)
    names = list(dict.fromkeys(invented_name(rng, words) for _ in range(rng.randint(7, 16))))
    facts = {link.header: _chains(names, rng) for link in links}
    has_label = rng.random() < 0.4
    if rng.random() < 0.5:
        columns = {header: [own.get(n, "") for n in names] for header, own in facts.items()}
        for header in (label, *rng.sample(_LABELS, rng.randint(0, 5))):
            columns[header] = _values(header, len(names), rng)
        headers = rng.sample(list(columns), len(columns))
        rows = [("name", *headers), *zip(names, *(columns[h] for h in headers), strict=True)]
        file = f"{rng.choice(_FILES)}.csv"
        files, has_label = {file: "".join(",".join(row) + "\n" for row in rows)}, True
    else:
        triples = [(s, header, o) for header, own in facts.items() for s, o in own.items()]
        values = _values(label, len(names), rng)
        triples += [(n, label, v) for n, v in zip(names, values, strict=True)] * has_label
        files = {"facts.tsv": "".join("\t".join(triple) + "\n" for triple in triples)}
    questions: list[tuple[str, str]] = []
    for link in links:
        linked = sorted({*facts[link.header], *facts[link.header].values()})
        for _ in range(2 if len(links) > 2 else 5):
            one, two = rng.sample(linked, 2)
            questions += _questions(link, one, two, label * has_label, rng)
    return WorkedKB(files, rng.sample(questions, min(len(questions), 44)))


def _values(label: str, count: int, rng: Random) -> list[str]:
    if label in ("salary", "age", "rating", "size"):
        return [str(rng.randint(20, 90)) for _ in range(count)]
    if label == "start date":
        return [f"{rng.randint(2001, 2024)}-0{rng.randint(1, 9)}-15" for _ in range(count)]
    return rng.choices([invented_name(rng, 1) for _ in range(4)], k=count)


def _chains(names: list[str], rng: Random) -> dict[str, str]:
    order = rng.sample(names, rng.randint(3, len(names)))
    return {name: rng.choice(order[max(0, i - 2) : i]) for i, name in enumerate(order) if i}


def _link(forms: list[str], rng: Random) -> Link:
    from_doer, who = rng.random() < 0.6, rng.choice(("who", "who", "what"))
    if len(forms) == 1:
        noun = forms[0]
        headers = (f"{noun} of", f"is {noun} of") if from_doer else (noun, noun, f"has {noun}")
        doer = [
            f"who is the {noun} of {{o}}",
            f"who is {{o}}'s {noun}",
            f"{{o}} {noun}",
            f"{noun} of {{o}}",
        ]
        other = [
            f"whose {noun} is {{d}}",
            f"who is {{d}} the {noun} of",
            f"whose {noun} is {{d}}",
            f"who has {{d}} as {noun}",
        ]
        check = [f"is {{d}} the {noun} of {{o}}", f"is {{d}} {{o}}'s {noun}"]
        phrases = [f"{{o}}'s {noun}", f"the {noun} of {{o}}"], [f"those whose {noun} is {{d}}"]
        most = [f"who is the {noun} of the most people"]
    else:
        plain, third, past, done, *rest = forms
        tail = "".join(f" {word}" for word in rest)
        does, says, was = rng.choice((("does", third, "is"), ("did", past, "was")))
        from_doer |= bool(tail)
        headers = (third + tail, says + tail, past + tail) if from_doer else (f"{done} by",) * 2
        doer = [f"{who} {says}{tail} {{o}}"] * 3 + [f"which ones {past}{tail} {{o}}"]
        other = [f"{who} {does} {{d}} {plain}{tail}"] * 3 + [f"{{d}} {says}{tail} {who}"]
        check = [f"{does} {{d}} {plain}{tail} {{o}}"]
        if tail == " to" and plain in ("report", "answer") and rng.random() < 0.6:
            # A link is often held under a noun, and asked for with a verb.
            headers, from_doer = (rng.choice(_SUPERIORS),) * 2, True
        if plain in _HELD_AS and rng.random() < 0.6:
            headers, from_doer = (_HELD_AS[plain],) * 2, False
        if not tail:
            doer += [f"{who} {was} {{o}} {done} by", f"by whom {was} {{o}} {done}"]
            other += [f"{who} {was} {done} by {{d}}", f"{who} has {{d}} {done}"]
            check += [f"{was} {{o}} {done} by {{d}}"]
        phrases = [f"the one who {says}{tail} {{o}}"], [f"the one {{d}} {says}{tail}"]
        most = [f"who {says}{tail} the most people"]
    first, *others = rng.choice(headers).split()
    spellings = (
        " ".join([first, *others]),
        "_".join([first, *others]),
        first + "".join(map(str.title, others)),
    )
    return Link(rng.choice(spellings), from_doer, doer, other, check, *phrases, most)


def _questions(
    link: Link, one: str, two: str, label: str, rng: Random
) -> Iterator[tuple[str, str]]:
    column = f"[{link.header}]"
    for wordings, phrases, is_doer in (
        (link.doer, link.the_doer, True),
        (link.other, link.the_other, False),
    ):
        is_back = is_doer == link.from_doer
        shown, start = ("<>", column) if is_back else (column, "<>")
        where = f'where {start} = "{one}"'
        for wording in rng.sample(wordings, 2):
            yield wording.format(d=one, o=one), f"show {shown} {where}"
        question, phrase = rng.choice(wordings), rng.choice(phrases).format(d=one, o=one)
        if (
            rng.random() < 0.25
            and question.startswith(("who ", "what "))
            and " is " not in question
        ):
            counted = f"how many {question.split(maxsplit=1)[1]}".format(d=one, o=one)
            yield counted, f"show count {shown} {where}"
        if label and rng.random() < 0.4:
            question = rng.choice((f"what is the {label} of {phrase}", f"{label} of {phrase}"))
            yield question, f"show {'' if is_back else f'via {column} '}[{label}] {where}"
        elif rng.random() < 0.55:
            twice = (
                f'show <> where via {column} {column} = "{one}"'
                if is_back
                else f"show via {column} {column} {where}"
            )
            yield question.format(d=phrase, o=phrase), twice
    subject, end = (one, two) if link.from_doer else (two, one)
    yield (
        rng.choice(link.check).format(d=one, o=two),
        f'whether {column} = "{end}" where <> = "{subject}"',
    )
    if rng.random() < 0.15:
        ranked = f"<> highest count {column}" if link.from_doer else f"{column} highest count <>"
        yield rng.choice(link.most), f"show {ranked}"
