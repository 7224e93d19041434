"""The block under a table, after an empty row, that says something about the table."""

import re

import numpy as np

from kbqa.sources.tables.rows import Rows
from kbqa.sources.tables.shapes import is_figure, is_placeholder, share
from kbqa.sources.tables.table import MAX_COLUMNS, Row, Table, counted

_MOST_ROWS = 50
NOTE = re.compile(
    r"[*#†©]|(?:sources?|notes?|nb|generated|exported|printed|created|updated|last updated"
    r"|end of|copyright|confidential|page \d)\b|\(?\d+ (?:rows?|records?)\b",
    re.IGNORECASE,
)
_STATISTIC = re.compile(
    r".*:|(?:count|n|min|max|minimum|maximum|median|mean|average|std\.? ?dev\.?|standard deviation"
    r"|number of .*|(?:prepared|approved|checked) by)",
    re.IGNORECASE,
)


def without_footer(table: Table, body: Rows) -> Rows:
    gaps = np.flatnonzero(np.diff(body.numbers) > 1) + 1
    if len(gaps) > 2 and 2 * len(gaps) >= len(body) - 1:
        return body  # double spacing parts nothing
    for at in gaps[gaps >= max(2, len(body) - _MOST_ROWS)].tolist():
        above = body.take(slice(at))
        if _is_footer(body.between(at), above.sample()):
            first = next(filter(None, body[at].cells))
            table.notices.append(
                f"Skipped {counted(len(body) - at, 'row')} under the table, from row "
                f"{body[at].number}: {first[:60]!r}."
            )
            return above
    return body


def _filled(row: Row) -> dict[int, str]:
    cells = enumerate(row.cells[:MAX_COLUMNS])
    return {position: cell for position, cell in cells if not is_placeholder(cell)}


def _is_footer(block: list[Row], above: list[Row]) -> bool:
    data = list(map(_filled, above))
    columns = {p: [row[p] for row in data if p in row] for p in set().union(*data)}
    figures = {p for p, cells in columns.items() if share(is_figure, cells) >= 0.66}
    usual = sorted(map(len, data))[len(data) // 2]
    rows = list(filter(None, map(_filled, block)))
    has_marked_rows = any(NOTE.match(row[min(row)]) for row in data if row)  # such as ticket #12

    def words_for_figures(row: dict[int, str]) -> set[str]:
        cells = (row[position] for position in figures & row.keys())
        return {cell for cell in cells if not is_figure(cell) and any(map(str.isalpha, cell))}

    def is_unlike_data(row: dict[int, str]) -> bool:
        is_short = len(rows) > 1 and max(row) <= 1 and 2 * len(row) <= usual
        # Max may be a person.
        is_statistic = _STATISTIC.fullmatch(row[min(row)]) and (len(rows) > 1 or len(row) < usual)
        # One last row may be a person who was "absent".
        has_words = len(words_for_figures(row)) > (len(rows) == 1 and len(row) >= usual)
        is_note = len(rows) > 1 and not has_marked_rows and NOTE.match(row[min(row)])
        return bool(is_short or is_statistic or has_words or is_note)

    if sum(map(len, rows)) < 2:
        return False
    heads_another_table = (
        len(rows) > 1
        and len(words_for_figures(rows[0])) > 1
        and not any(map(is_figure, rows[0].values()))
    )
    return heads_another_table or all(map(is_unlike_data, rows))
