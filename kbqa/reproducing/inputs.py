"""The data that all variants share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kbqa.errors import KBQAError
from kbqa.evaluation.candidates import GOLD, read_candidates
from kbqa.evaluation.locating import located_questions
from kbqa.evaluation.question_files import Pool, file_format, read_pools, read_questions
from kbqa.linking.patterns import pattern_of
from kbqa.mhmn.training.data import TrainingFiles, describe_file
from kbqa.store.index import Index


@dataclass(frozen=True)
class Inputs:
    index: Index
    train: Path
    valid: Path
    test: Path
    vectors: Path | None
    pools: Path | None = None  # the published test pools
    relations: Path | None = None
    candidates: str | None = None
    train_pools: Path | None = None

    @property
    def training_files(self) -> TrainingFiles:
        """The pools give the published negatives. Only the questions can teach the tagger."""
        train = [self.train, self.train_pools] if self.train_pools else [self.train]
        return TrainingFiles(train, [self.valid], self.relations, self.vectors)

    def check(self) -> None:
        """Hours of training must not end at a file that cannot be read."""
        for path in (self.train, self.test):
            if file_format(path) != "simplequestions":
                raise KBQAError(
                    f"{path.name} is not a SimpleQuestions file. Give one to --train and --test; "
                    "published test pools go to --pools."
                )
        questions = read_questions(self.test)
        if self.candidates is not None:
            read_candidates(self.candidates, questions, self.index)

    def test_pools(self) -> list[Pool]:
        """Without published pools, each question's is the relations of its gold subject."""
        if self.pools is not None:
            if self.relations is None:
                raise KBQAError("--pools needs the list that its ids count in. Add --relations.")
            return read_pools(self.pools, self.relations)
        index, pools = self.index, []
        for words, span, subject, gold in located_questions(self.test, index):
            own = (index.relations[r].key for r in index.relations_of(np.array([subject])))
            pattern = " ".join(pattern_of(words, span))
            pools.append(Pool(pattern, (gold,), tuple(dict.fromkeys([gold, *own]))))
        return pools

    def describe(self) -> dict[str, Any]:
        """What makes two runs' data the same, wherever the files are kept."""
        roles = ("train", "valid", "test", "vectors", "pools", "relations", "train_pools")
        files = {role: getattr(self, role) for role in roles}
        summary, candidates = self.index.summary(), self.candidates
        return {role: path and describe_file(path) for role, path in files.items()} | {
            "candidates": candidates
            and ({"file": GOLD} if candidates == GOLD else describe_file(Path(candidates))),
            "kb": {
                "files": list(dict.fromkeys(source["file"] for source in summary["sources"])),
                "entities": summary["entities"],
                "facts": summary["facts"],
            },
        }
