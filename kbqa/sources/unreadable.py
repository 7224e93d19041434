"""Counting the cells that are not of their column's kind, and so take no part in a total."""

from typing import Any

import numpy as np

from kbqa.english.columns import read_column
from kbqa.sources.graph import SourceReport
from kbqa.sources.tables.coded import Coded


def report_unreadable(report: SourceReport, header: str, cells: Coded, **reading: Any) -> None:
    """`reading` holds what `read_column` should know of the file."""
    column = read_column(cells.texts, header=header, **reading)
    if column.numbers is None or column.problem:
        return
    is_unread = np.isnan(column.numbers)
    if count := int(is_unread[cells.codes].sum()):
        report.details.setdefault("unreadable_cells", {})[header] = count
        report.notices.append(
            f"{header}: {count:,} of {len(cells.codes):,} cells cannot be read as a {column.kind}, "
            f"such as {cells.texts[is_unread.argmax()][:40]!r}."
        )
