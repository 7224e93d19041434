"""Worked KBs: source files, with questions and the programs that answer them, all as text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kbqa.catalog.schema import ANYTHING, Catalog, Relation
from kbqa.english.words import identifier_words
from kbqa.linking.linked import Linked, bearers
from kbqa.parser.program import KEYWORDS, Given, Program, ProgramError, Rows, Token, Words
from kbqa.parser.setting import Setting
from kbqa.parser.training.grounding import Meant, grounded
from kbqa.query.tree import Step

_TOKEN = re.compile(r'\[.*?\](?=[\s,)]|$)|<[\w -]*>(?=[\s,)]|$)|"[^"]*"|\{[^}]*\}|[(),]|[^\s(),]+')


@dataclass(frozen=True)
class WorkedKB:
    files: dict[str, str]
    questions: list[tuple[str, str]]

    @classmethod
    def read(cls, path: Path) -> "WorkedKB":
        _, *parts = re.split(r"^## (.+)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        files = dict(zip(parts[::2], parts[1::2], strict=True))
        lines = [line.rpartition(" => ") for line in files.pop("questions").splitlines()]
        return cls(files, [(question, program) for question, _, program in lines if question])

    def write(self, folder: Path) -> list[Path]:
        for name, text in self.files.items():
            (folder / name).write_text(text, encoding="utf-8")
        return [folder / name for name in self.files]


def assembled(text: str, linked: Linked, setting: Setting) -> Program:
    """A written program as tokens. Raises ProgramError if it does not fit the KB."""
    catalog, parts = setting.catalog, _TOKEN.findall(text)
    named = [_type(part[1:-1], catalog) for part in parts if part[0] == "<" and part[-1] == ">"]
    tokens: list[Token] = []
    for part in parts:
        if part in KEYWORDS:
            tokens.append(part)
        elif part[0] in '"{':
            tokens.append((Given if part[0] == '"' else Meant)(part[1:-1]))
        elif part[0] == "[":
            tokens.append(_relation(part[1:-1], catalog, named).step)
        elif part[0] == "<":
            tokens.append(Rows(_type(part[1:-1], catalog)))
        elif part[0] == "@":
            tokens.append(Words(*map(int, part[1:].split("-"))))
        else:
            raise ProgramError(f"{part} is no token")
    return settled(tuple(tokens), linked, setting)


def settled(program: Program, linked: Linked, setting: Setting) -> Program:
    """With each value found in the question, and each row standing as its name."""
    return tuple(_by_names(grounded(program, linked, setting.catalog), linked, setting))


def _type(name: str, catalog: Catalog) -> str:
    if not name:
        return ANYTHING if ANYTHING in catalog.types else next(iter(catalog.types))
    for kind in catalog.types.values():
        if identifier_words(name) in map(identifier_words, (kind.name, kind.noun)):
            return kind.name
    raise ProgramError(f"the KB has no table {name}")


def _relation(name: str, catalog: Catalog, named: list[str]) -> Relation:
    def spelled(relation: Relation) -> list[str]:
        owner = catalog.types[relation.owner]
        prefixes = ("", f"{owner.name} ", f"{owner.noun} ")
        return [identifier_words(prefix + relation.label) for prefix in prefixes]

    offered = [relation for relation in catalog.relations if relation.offered]
    found = [r for r in offered if name in (r.label, f"{r.owner}.{r.label}")]
    found = found or [r for r in offered if identifier_words(name) in spelled(r)]
    if not found:
        raise ProgramError(f"the KB has no column {name}")
    return min(found, key=lambda relation: relation.owner not in named)


def _by_names(program: Program, linked: Linked, setting: Setting) -> Iterator[Token]:
    """Rows that are shown or named stand as the column that names them, as they do in SQL."""
    padded = ("", *program, "", "")
    for before, token, after, value in zip(padded, program, padded[2:], padded[3:], strict=False):
        if isinstance(token, Rows) and before not in ("count", "rows", "present", "blank", "from"):
            kind = setting.catalog.types[token.type]
            if kind.name_key:
                token = Step(kind.name, kind.name_key)
            elif kind.is_table and not kind.is_named and after in ("=", "!="):
                token = _holder(token, value, linked, setting)
        yield token


def _holder(rows: Rows, value: Token, linked: Linked, setting: Setting) -> Token:
    spans = [(value.start, value.end)] if isinstance(value, Words) else []
    nodes = [node for m in linked.mentions if m.span in spans for node in bearers(m)]
    steps = [s for node in nodes for s in setting.holding(node).held_by if s.owner == rows.type]
    return min(steps, key=repr) if steps else rows
