"""Whether a text file writes 1,5 or 1.5. One program wrote it, so all its columns tell."""

from kbqa.english.numbers import decimal_comma_votes, parse_amount
from kbqa.sources.tables.shapes import is_date, is_figure, share
from kbqa.sources.tables.table import Table, spread


def note_decimal_comma(table: Table) -> None:
    """Set `details["decimal_comma"]`, unless the file leaves it open."""
    if table.options.decimal_comma is not None:
        table.details["decimal_comma"] = table.options.decimal_comma
        return
    # Other formats have typed numbers, which are always spelled with a point.
    if "delimiter" not in table.details:
        return
    proven: set[bool] = set()
    doubtful: list[str] = []
    for column in table.columns:
        texts = column.distinct
        if share(lambda text: is_figure(text) and not is_date(text), spread(texts)) < 0.66:
            continue
        marked = [t for t in spread([t for t in texts if "," in t or "." in t]) if not is_date(t)]
        if votes := decimal_comma_votes(marked):
            proven.add(votes > 0)
        else:
            doubtful += [t for t in marked if parse_amount(t) != parse_amount(t, True)][:1]
    if len(proven) == 1:
        table.details["decimal_comma"] = proven.pop()
    elif doubtful and (proven or table.details["delimiter"] == ";"):
        # Spreadsheets part cells by semicolons where the comma is taken.
        if comma := not proven and any("," in text for text in doubtful):
            table.details["decimal_comma"] = True
        if amount := parse_amount(doubtful[0], comma):
            table.notices.append(
                f"{doubtful[0]} is read as {amount.number:.15g}. If that is wrong, give "
                f"{'--decimal-point' if comma else '--decimal-comma'}."
            )
