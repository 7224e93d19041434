"""A KB's corrections: a readable, versioned file in the data folder."""

import json
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager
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
        with self._lock, _reporting(self.path, "read"):
            stat = self.path.stat() if self.path.is_file() else None
            state = stat and (stat.st_mtime_ns, stat.st_size, stat.st_ino)
            if state != self._state:
                self._entries = _read(self.path) if state else []
                self._state = state
            return self._entries

    def by_precedence(self) -> list[Correction]:
        """A wording that spells a name out comes before one with a slot there; then the newest."""
        newest_first = self.listed()[::-1]
        return sorted(newest_first, key=lambda entry: entry.pattern.count(PLACEHOLDER))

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

        if self.path is None:
            with self._lock:
                yield (entries := list(self._entries))
                self._entries = entries
            return
        with _reporting(self.path, "written"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, FileLock(f"{self.path}.lock"):
                yield (entries := list(self.listed()))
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
        is_newer = content["version"] > CORRECTIONS_VERSION
        if not is_newer:
            return [_checked(Correction(**entry)) for entry in content["corrections"]]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise _error(
            path, f"is not a valid corrections file ({cause}). Mend or remove it."
        ) from error
    raise _error(path, f"has format {content['version']}, from a newer kbqa. Upgrade kbqa.")


def _checked(entry: Correction) -> Correction:
    texts = entry.pattern, entry.question, entry.answer, entry.whole_type, entry.operation
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("a pattern, question, answer, whole_type and operation are text")
    if not isinstance(entry.path, list) or not all(map(_is_step, entry.path)):
        raise ValueError("each step of a path needs a relation, and inverse as true or false")
    if entry.tree is not None:
        try:
            query_from_json(entry.tree)
        except KBQAError as error:
            raise ValueError(f"the tree of {entry.pattern!r} is no query") from error
    elif not (entry.path or entry.whole_type):
        raise ValueError(f"{entry.pattern!r} has neither a path nor a tree")
    return entry


def _is_step(step: object) -> bool:
    kinds = {key: type(value) for key, value in step.items()} if isinstance(step, dict) else {}
    return kinds == {"relation": str, "inverse": bool}


def _error(path: Path, problem: str) -> KBQAError:
    """The path is only in a note, since a server sends the message to its visitors."""
    error = KBQAError(f"The file of this KB's corrections {problem}")
    error.add_note(f"The file is {path}")
    return error


@contextmanager
def _reporting(path: Path, done: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _error(path, f"cannot be {done}: {error.strerror}.") from error
