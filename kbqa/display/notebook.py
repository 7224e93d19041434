"""A result as the HTML that a notebook shows."""

from html import escape

from kbqa.display.chart import chart_of
from kbqa.display.svg import chart_svg
from kbqa.display.table import html_table
from kbqa.result import Result

ROWS_SHOWN = 20
_GUESSED = "These are a model's guesses, not facts in the KB."


def result_html(result: Result) -> str:
    parts = [f"<p><strong>{escape(result.question)}</strong></p>"]
    if result.status != "answered":
        parts.append(f"<p>No answer. {escape(result.message)}</p>")
        notes = [f"Try: {', '.join(result.suggestions)}."] if result.suggestions else []
    else:
        chart, rows = chart_of(result), result.rows[:ROWS_SHOWN]
        parts += [chart_svg(chart)] if chart else []
        parts.append(html_table(result.columns, rows))
        notes = [f"The first {len(rows)} of {result.total_rows:,} rows."]
        notes *= result.total_rows > len(rows)
        notes += [f"Read as: {result.query}." if result.source == "kb" else _GUESSED]
        notes += result.assumptions
    parts += [f"<p><small>{escape(note)}</small></p>" for note in notes]
    # With these classes, Jupyter does not take the text between two dollar signs for TeX.
    return f'<div class="kbqa tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
