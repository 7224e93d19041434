"""How likely a model finds tails that are given."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbqa.commonsense.gpt import GPT, CachedTree
from kbqa.commonsense.prompts import Example
from kbqa.progress import Progress

ROW_TOKENS = 128  # the longest example must fit


class Target(NamedTuple):
    example: int  # its position in the row
    node: int  # whose state predicts the token
    token: int


class Row(NamedTuple):
    tree: CachedTree
    targets: list[Target]


def packed(examples: Iterable[Example]) -> Iterator[list[Example]]:
    """Runs of examples that fit a row. Neighbours that begin alike share their nodes."""
    tree, run = CachedTree(), list[Example]()
    for example in examples:
        tokens = example.prompt + example.tail[:-1]
        if run and len(tree) + tree.lacking(tokens) > ROW_TOKENS:
            yield run
            tree, run = CachedTree(), []
        tree.add(tokens)
        run.append(example)
    if run:
        yield run


def row_of(examples: Iterable[Example]) -> Row:
    """Only the tails' tokens are targets."""
    row = Row(CachedTree(), [])
    for number, (prompt, tail) in enumerate(examples):
        nodes = row.tree.add(prompt + tail[:-1])[len(prompt) - 1 :]
        row.targets.extend(Target(number, *pair) for pair in zip(nodes, tail, strict=True))
    return row


def log_likelihoods(gpt: GPT, examples: Sequence[Example], progress: Progress) -> list[float]:
    runs = list(packed(examples))
    totals: list[float] = []
    for run in progress.track(runs, "Scoring tails", len(runs)):
        row = row_of(run)
        owners, nodes, tokens = np.array(row.targets).T
        asked, places = np.unique(nodes, return_inverse=True)
        chances = gpt.next_tokens(gpt.read([row.tree])[0][asked])
        totals += np.bincount(owners, chances[places, tokens]).tolist()
    return totals


def perplexity(examples: Sequence[Example], totals: Sequence[float]) -> float:
    """For each token of the tails, with their end tokens."""
    loss = -sum(totals) / sum(len(example.tail) for example in examples)
    return math.exp(min(loss, 50.0))
