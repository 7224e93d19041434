"""Finding the table in a grid of cells: its header, and what above and below is not data."""

import re
from array import array
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbqa.errors import KBQAError
from kbqa.sources.tables.coded import Coded
from kbqa.sources.tables.footers import NOTE, without_footer
from kbqa.sources.tables.rows import Rows
from kbqa.sources.tables.shapes import is_figure, is_link, is_number, is_wordy, is_year, share
from kbqa.sources.tables.table import MAX_COLUMNS, Column, Row, Table, counted
from kbqa.sources.tables.totals import without_totals

MAX_TITLE_ROWS = 30
_ROWS_SAMPLED = 200
_RULE = re.compile(r"[-=:+ ]{3,}|```\w*")
_UNIT = re.compile(r"[(\[].{1,20}[)\]]|(?:in )?[^\d\s]{1,8}[23]?|[$€£]?'?000s?")


class NoHeaderError(KBQAError):
    """The grid's first row is data."""


class Merge(NamedTuple):
    """Merged cells. Rows are counted from 1, columns from 0, and both ends are included."""

    top: int
    left: int
    bottom: int
    right: int


def fill_table(
    table: Table, rows: Rows, merges: Sequence[Merge] = (), *, ragged: bool = False
) -> list[int]:
    """Give the table its columns, and return their positions in the grid.

    In a `ragged` grid, as CSV is, a row that is longer than the header is a mistake.
    """
    rules = rows.where_all(lambda _, cell: _RULE.fullmatch(cell))
    rows = rows.without(at for at in rules if _is_rule(rows[at].cells))
    if not rows:
        return []
    header, body = _split_header(table, rows, merges)
    body = without_footer(table, body)
    alike = body.where_all(lambda position, cell: [cell] == header[position : position + 1])
    body = _without_units(table, body.without(at for at in alike if body[at].cells == header))
    body = without_totals(table, _without_notes(table, body))
    if ragged:
        _check_lengths(table, header, body)
    table.row_numbers = array("i", body.numbers.tobytes())

    positions: list[int] = []
    seen: Counter[str] = Counter()
    for position in sorted({*body.columns, *(at for at, title in enumerate(header) if title)}):
        title = header[position] if position < len(header) else ""
        cells = _cells_of(body, position, merges)
        if not title and (not any(cells.texts) or (not positions and _is_row_counter(cells))):
            continue
        title = " ".join(title.split()) or f"column {position + 1}"
        seen[title] += 1
        if seen[title] > 1:
            table.notices.append(f"Two columns are headed {title!r}. The later one is numbered.")
            title = f"{title} {seen[title]}"
        table.columns.append(Column(title, cells))
        positions.append(position)
    if len(positions) > MAX_COLUMNS:
        raise KBQAError(
            f"{table.place} has {len(positions):,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Put each thing in a row, not in a column."
        )
    return positions


def _split_header(table: Table, rows: Rows, merges: Sequence[Merge]) -> tuple[list[str], Rows]:
    wanted = table.options.header_row
    if wanted == 0:
        table.details["header_row"] = 0
        return [""] * int(rows.lengths.max()), rows
    if wanted is None:
        at = _guess_header(rows.between(0, _ROWS_SAMPLED), merges)
        _refuse_data_as_header(table, rows[at], rows.between(at + 1, at + _ROWS_SAMPLED))
        if at:
            table.notices.append(f"Skipped {counted(at, 'row')} above the header.")
    else:
        at = next((i for i, number in enumerate(rows.numbers) if number == wanted), -1)
        if at < 0:
            raise KBQAError(
                f"{table.place}: row {wanted} is empty, so it cannot be the header. "
                "Give --header-row the number that an editor shows, counted from 1."
            )
    table.details["header_row"] = rows[at].number
    end = at + 1
    while end + 1 < len(rows) and _heads_next_row(rows[end - 1], rows[end], merges):
        end += 1
    if end > at + 1:
        return _joined_header(rows.between(at, end), merges), rows.take(slice(end, None))
    if wanted is None and _is_group_row(rows[at], rows.between(end, _ROWS_SAMPLED)):
        both = rows.between(at, end + 1)
        return _joined_header(both, _implied_merges(*both)), rows.take(slice(end + 1, None))
    return rows[at].cells, rows.take(slice(end, None))


def _filled(row: Row) -> set[int]:
    return {position for position, cell in enumerate(row.cells) if cell}


def _is_data(cell: str) -> bool:
    return (is_figure(cell) and not is_year(cell)) or is_link(cell)


def _guess_header(rows: list[Row], merges: Sequence[Merge]) -> int:
    """The first row that spans most of the table, and is not a line about the file."""
    filled = [_filled(row) for row in rows]
    width = sorted(map(len, filled))[len(rows) * 3 // 4]
    for at, row in enumerate(rows[: min(MAX_TITLE_ROWS + 1, len(rows) - 1)]):
        count, following = len(filled[at]), rows[at + 1]
        if count == 1 and max(map(len, filled[at:])) > 1:
            # Only a corner may be blank over two columns, as over a list of labelled numbers.
            if not (width == 2 and filled[at] == {1} and any(map(_is_data, following.cells))):
                continue
            return at
        if _heads_next_row(row, following, merges) or _is_group_row(row, rows[at + 1 :]):
            return at
        first = next(filter(None, row.cells))
        is_full = count >= max(width, 4) and not any(map(is_figure, row.cells))
        if first.endswith(":") and not is_full and not all(c[-1] == ":" for c in row.cells if c):
            continue
        if _is_second_header(row, following, rows[at + 2 :]):
            continue
        has_blank_corner = count > 2 and filled[at] == set(range(1, width))
        if count >= width or (has_blank_corner and following.cells[0]):
            return at
        wider_header_follows = any(
            len(filled[later]) >= width and not any(map(is_figure, rows[later].cells))
            for later in range(at + 1, min(at + 8, len(rows) - 1))
        )
        stands_apart = (
            following.number > row.number + 1
            or len(filled[at + 1]) <= count
            or len(row.cells) < width
            or first.startswith("#")
            or any(map(is_figure, row.cells))
        )
        if count * 2 > width and not (wider_header_follows and stands_apart):
            return at
    return 0


def _is_second_header(row: Row, following: Row, body: list[Row]) -> bool:
    """Whether the next row is fuller or set apart, and has words where figures belong."""
    is_apart = following.number > row.number + 1
    if not (_filled(row) < _filled(following) or is_apart) or any(map(_is_data, following.cells)):
        return False
    if all(_UNIT.fullmatch(cell) for cell in following.cells if cell) and not following.cells[0]:
        return False
    return any(
        len(cell) > 1 and not is_figure(cell) and share(is_figure, _cells_at(body, position)) == 1
        for position, cell in enumerate(following.cells[:MAX_COLUMNS])
        if cell.lower() not in ("n/a", "na", "unknown", "none", "null", "tbd", "tbc")
    )


def _cells_at(rows: list[Row], position: int) -> list[str]:
    return [cells[position] for _, cells in rows if position < len(cells) and cells[position]]


def _without_units(table: Table, body: Rows) -> Rows:
    """Drop a row such as `,kg,$` or `,US dollar,euro` under the header."""
    if len(body) < 2:
        return body
    units = {at: cell for at, cell in enumerate(body[0].cells[:MAX_COLUMNS]) if cell}
    spelled_out = len(units) > 1 and 0 not in units and all(map(is_wordy, units.values()))
    if not spelled_out and not all(map(_UNIT.fullmatch, units.values())):
        return body
    below = body.between(1, _ROWS_SAMPLED)
    least = 0.66 if spelled_out and all(row.cells[0] for row in below) else 0.9
    if any(share(is_figure, _cells_at(below, at)) < least for at in units):
        return body
    shown = ", ".join(units.values())
    table.notices.append(f"Skipped row {body[0].number}, which holds units: {shown}.")
    return body.without([0])


def _refuse_data_as_header(table: Table, header: Row, body: list[Row]) -> None:
    body = [row for row in body if row.cells != header.cells]
    # Among rows with figures, one without any heads a section, and may repeat some headers.
    with_figures = [row for row in body if any(map(is_figure, row.cells))]
    if 2 * len(with_figures) > len(body) and not any(map(is_figure, header.cells)):
        body = with_figures
    columns = [(cell, _cells_at(body, at)) for at, cell in enumerate(header.cells[:MAX_COLUMNS])]
    over_figures = [(cell, cells) for cell, cells in columns if share(_is_data, cells) > 0.8]
    # A table may have a column for each month or size, but then words head some figures too.
    if any(cell and not (is_figure(cell) or is_link(cell)) for cell, _ in over_figures):
        return
    figures = [
        cell
        for cell, cells in over_figures
        if _is_data(cell) and (share(is_number, cells) > 0.5) == is_number(cell)
    ]
    if len(figures) > 1 and figures == [str(n + 1) for n in range(len(figures))]:
        return
    recurring = [cell for cell, cells in columns if cell in cells]
    if figures or len(recurring) > 1:
        raise NoHeaderError(
            f"{table.place}, row {header.number}: {(figures or recurring)[0]!r} looks like data, "
            "so the table seems to have no header. Add a row that names the columns, or give "
            f"--header-row {header.number} if this is it, or --header-row 0 for none."
        )


def _heads_next_row(row: Row, following: Row, merges: Sequence[Merge]) -> bool:
    """Whether the merged cells of this header row have headers of their own beneath them."""
    own = [merge for merge in merges if merge.top <= row.number <= merge.bottom]
    if any(merge.bottom >= following.number for merge in own):
        return True
    unmerged = _filled(row) - {merge.left for merge in own}
    return (
        any(m.right > m.left and all(following.cells[m.left : m.right + 1]) for m in own)
        and unmerged.isdisjoint(_filled(following))
        and not any(map(_is_data, following.cells))
    )


def _is_group_row(row: Row, below: list[Row]) -> bool:
    """Whether this is the top of a two-row header whose merges were lost, as in a CSV export."""
    if len(below) < 2 or below[0].number != row.number + 1:
        return False
    top, second = _filled(row), _filled(below[0])
    if len(top) < 2 or not top & second or any(map(_is_data, row.cells + below[0].cells)):
        return False
    # Where the lower row names every column, and each differently, it is enough alone.
    if top <= second and len({below[0].cells[at] for at in second}) == len(second):
        return False
    under_gaps = [cell for at in second - top if at > min(top) for cell in _cells_at(below[1:], at)]
    is_years = all(is_year(below[0].cells[at]) for at in second - top)
    return share(is_figure, under_gaps) > 0.8 and not (
        is_years and share(is_year, under_gaps) > 0.5
    )


def _implied_merges(top: Row, second: Row) -> list[Merge]:
    starts = sorted(_filled(top))
    ends = [*starts[1:], len(second.cells)]
    return [Merge(top.number, a, top.number, b - 1) for a, b in zip(starts, ends, strict=True)]


def _joined_header(rows: list[Row], merges: Sequence[Merge]) -> list[str]:
    width = max(len(row.cells) for row in rows)
    levels = {row.number: row.cells + [""] * (width - len(row.cells)) for row in rows}
    for merge in merges:
        if cells := levels.get(merge.top):
            for position in range(merge.left + 1, min(merge.right + 1, width)):
                cells[position] = cells[merge.left]
    return [" ".join(filter(None, parts)) for parts in zip(*levels.values(), strict=True)]


def _cells_of(body: Rows, position: int, merges: Sequence[Merge]) -> Coded:
    """A cell merged over several rows belongs to each of them."""
    if position not in body.columns:
        return Coded.of([""] * len(body))
    places = body.places.copy()
    for merge in merges:
        if merge.left == position:
            top, end = body.numbers.searchsorted(np.array([merge.top, merge.bottom + 1], np.int32))
            if top < end and body.numbers[top] == merge.top:
                places[top:end] = places[top]
    return body.columns[position].take(places)


def _is_rule(cells: list[str]) -> bool:
    return _RULE.fullmatch(cells[0] or cells[len(cells) // 2]) is not None and all(
        _RULE.fullmatch(cell) for cell in cells if cell
    )


def _is_row_counter(cells: Coded) -> bool:
    """The unheaded first column that pandas and R write."""
    return len(cells.texts) == len(cells.codes) and any(
        all(text == str(n) for n, text in enumerate(cells.texts, start)) for start in (0, 1)
    )


def _without_notes(table: Table, body: Rows) -> Rows:
    """Drop the lines under the table. A last row that holds only a name is kept."""
    width = max((len(_filled(row)) for row in body.between(0, _ROWS_SAMPLED)), default=0)
    start = len(body)
    highest = max(1, len(body) - MAX_TITLE_ROWS)
    while start > highest and len(_filled(body[start - 1])) <= min(2, width - 1):
        start -= 1
    for at in range(start, len(body)):
        texts = list(filter(None, body[at].cells))
        after_gap = body[at].number > body[at - 1].number + 1
        words = texts[0].count(" ") + 1
        is_sentence = (words > 3 and (after_gap or texts[0].endswith("."))) or words > 8
        if (
            texts[0].endswith(":")
            or (len(texts) == 1 and is_sentence)
            or (NOTE.match(texts[0]) and (len(texts) == 1 or after_gap or ":" in texts[0]))
            or (after_gap and at == len(body) - 1 and len(texts) == 1 and is_number(texts[0]))
        ):
            table.notices.append(
                f"Skipped the note under the table, from row {body[at].number}: {texts[0][:60]!r}."
            )
            return body.take(slice(at))
    return body


def _check_lengths(table: Table, header: list[str], body: Rows) -> None:
    width = len(header)
    long_rows = np.flatnonzero(body.lengths > width)
    # One long row that ends in a blank has a stray separator; many have a trailing one.
    if not (len(long_rows) == 1 and len(body) > 2 and not body[long_rows[0]].cells[width - 1]):
        long_rows = np.flatnonzero(body.filled_from(width))
    if len(long_rows):
        number, cells = body[long_rows[0]]
        mark = table.details.get("delimiter", ",")
        named = {",": "comma", ";": "semicolon", "\t": "tab"}.get(mark, repr(mark))
        raise KBQAError(
            f"{table.place}, row {number}: {len(cells)} cells under a header of {width}. "
            f"Quote a cell that holds a {named}."
        )
    headed = max((at + 1 for at, title in enumerate(header) if title), default=0)
    if len(short := body.numbers[body.lengths < headed]):
        table.notices.append(
            f"{counted(len(short), 'row')} with fewer cells than the header, from row {short[0]}. "
            "The last columns are taken as blank there."
        )
