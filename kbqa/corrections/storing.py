"""A KB's corrections: a readable, versioned file in the data folder."""

import json
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kbqa.english.words import PLACEHOLDER
from kbqa.errors import KBQAError
from kbqa.folders import replacing
from kbqa.query.json_form import query_from_json

CORRECTIONS_VERSION = 2


@dataclass(frozen=True)
class Correction:
    """Questions worded as `pattern` are read as the query `tree`, with the names and numbers that
    stand at each `<e>`. Without a tree, they follow `path` from what stands at the one `<e>`."""

    pattern: str
    path: list[dict[str, str | bool]]  # as in a result
    question: str
    answer: str
    whole_type: str = ""  # where the path starts, if the pattern has no `<e>`
    operation: str = "list"
    tree: dict[str, Any] | None = None


class Corrections:
    """Without a path they last as long as the object. Another process's changes are picked up."""

    def __init__(self, path: Path | None = None, kb: str = "") -> None:
        self.path, self._kb = path, kb
        self._entries: list[Correction] = []
        self._state: tuple[int, int, int] | None = None
        self._lock = threading.RLock()

    def listed(self) -> list[Correction]:
        """Oldest first."""
        if self.path is None:
            return self._entries
        with self._lock:
            stat = self.path.stat() if self.path.is_file() else None
            state = stat and (stat.st_mtime_ns, stat.st_size, stat.st_ino)
            if state != self._state:
                self._entries = _read(self.path) if state else []
                self._state = state
            return self._entries

    def by_precedence(self) -> list[Correction]:
        """A wording that spells a name out comes before one with a slot there; then the newest."""
        return sorted(reversed(self.listed()), key=lambda entry: entry.pattern.count(PLACEHOLDER))

    def add(self, correction: Correction, replaced: Container[Correction] = ()) -> None:
        with self._editing() as entries:
            entries[:] = [
                *(e for e in entries if e != correction and e not in replaced),
                correction,
            ]

    def remove(self, number: int) -> Correction:
        """Counted from 1, in the order of `listed`."""
        with self._editing() as entries:
            if not 1 <= number <= len(entries):
                raise KBQAError(
                    f"There is no correction {number}: this KB has {len(entries)}. "
                    "`kbqa teach --list` numbers them."
                )
            return entries.pop(number - 1)

    @contextmanager
    def _editing(self) -> Iterator[list[Correction]]:
        from filelock import FileLock

        if self.path is not None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock, FileLock(f"{self.path}.lock") if self.path else nullcontext():
            entries = list(self.listed())
            yield entries
            if self.path is not None:
                content = {
                    "format": "kbqa-corrections",
                    "version": CORRECTIONS_VERSION,
                    "kb": self._kb,
                    "corrections": [asdict(entry) for entry in entries],
                }
                with replacing(self.path) as draft:
                    text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
                    draft.write_text(text, encoding="utf-8", errors="replace")
            self._entries = entries


def _read(path: Path) -> list[Correction]:
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        if content["version"] > CORRECTIONS_VERSION:
            raise KBQAError(
                f"{path} has corrections format {content['version']}, from a newer kbqa. "
                "Upgrade kbqa."
            )
        corrections = [Correction(**entry) for entry in content["corrections"]]
        if not all(step.keys() == {"relation", "inverse"} for c in corrections for step in c.path):
            raise ValueError("a step needs a relation and inverse")
        for correction in corrections:
            if not (isinstance(correction.pattern, str) and isinstance(correction.question, str)):
                raise ValueError("a pattern and a question are text")
            if correction.tree is not None:
                query_from_json(correction.tree)
        return corrections
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise KBQAError(
            f"{path} is not a valid corrections file ({error}). Mend or remove it."
        ) from error
