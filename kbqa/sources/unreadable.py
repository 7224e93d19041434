"""Counting the cells that are not of their column's kind, and so take no part in a total."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from kbqa.english.columns import read_column
from kbqa.sources.graph import SourceReport


def report_unreadable(
    report: SourceReport, header: str, cells: Iterable[str], **reading: Any
) -> None:
    """`reading` holds what `read_column` should know of the file."""
    counts = Counter(cells)
    texts = list(counts)
    column = read_column(texts, header=header, **reading)
    if column.numbers is None or column.problem:
        return
    unread = [texts[at] for at in np.flatnonzero(np.isnan(column.numbers)).tolist()]
    if unread:
        count = sum(counts[text] for text in unread)
        report.details.setdefault("unreadable_cells", {})[header] = count
        report.notices.append(
            f"{header}: {count:,} of {counts.total():,} cells cannot be read as a {column.kind}, "
            f"such as {unread[0][:40]!r}."
        )
