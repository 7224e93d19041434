"""Bounding the nesting of Turtle, whose parser overflows its stack on deeply quoted triples."""

import re
from pathlib import Path

from kbqa.errors import KBQAError
from kbqa.sources.files import open_text
from kbqa.sources.options import ReadOptions

MAX_TURTLE_NESTING = 200
_BLOCK_CHARACTERS = 2**20
# Brackets count only outside strings, IRIs, comments and escapes.
_TOKEN = re.compile(
    r'''(?P<open><<|[\[(])|(?P<close>>>|[\])])|<[^<>\s]*+>|\#[^\r\n]*+|\\.
    |"""(?:[^"\\]++|\\.|"(?!""))*+(?:"""|(?P<cut>\Z))|"(?:[^"\\\n]++|\\.)*+"?'''
    r"""|'''(?:[^'\\]++|\\.|'(?!''))*+(?:'''|(?P<cut_too>\Z))|'(?:[^'\\\n]++|\\.)*+'?""",
    re.VERBOSE | re.DOTALL,
)
_LONGEST_TOKEN = 2**24  # the parser refuses a longer one itself


def check_nesting(path: Path, options: ReadOptions) -> None:
    depth, carried = 0, ""
    with open_text(path, options) as text:
        while block := text.read(_BLOCK_CHARACTERS) + text.readline():
            if len(carried) > _LONGEST_TOKEN:
                return
            block, carried = carried + block, ""
            if not any(mark in block for mark in ("<<", ">>", "[", "]", "(", ")", '"""', "'''")):
                continue
            for token in _TOKEN.finditer(block):
                if token.lastgroup is None:
                    continue
                if token.lastgroup.startswith("cut"):  # a long string goes on in the next block
                    carried = token[0]
                    continue
                depth = depth + 1 if token.lastgroup == "open" else max(0, depth - 1)
                if depth > MAX_TURTLE_NESTING:
                    raise KBQAError(
                        f"{path.name} is nested over {MAX_TURTLE_NESTING} levels deep, the limit. "
                        "Give the inner nodes names, and state their facts apart."
                    )
