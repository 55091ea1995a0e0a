"""Sentences, tables and figures as HTML in which users' names stay text."""

import base64
import re
import sys
from collections.abc import Callable, Mapping
from html import escape
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lsmlib.core.parallel import has_workers
from lsmlib.core.percent import percent
from lsmlib.core.study import Study
from lsmlib.report.page import BRIEFING
from lsmlib.report.style import png_of

LONGEST_OPEN_TABLE = 16
Html = str | Callable[[], str]
T = TypeVar("T")


def say(text: str) -> None:
    """Show a sentence that was computed.

    Parameters
    ----------
    text
        The sentence. It is never read as markup.
    """
    text = re.sub(r"(?<= )-(?=\d+\.\d)", "−", text)
    show_html(f"<p>{escape(text)}</p>", text)


def listing(names: Any, empty: str = "none") -> str:
    """Join names as a sentence would.

    Parameters
    ----------
    names
        The names.
    empty
        What to say if there are none.

    Returns
    -------
    str
        The names with commas, and *and* before the last.

    Examples
    --------
    >>> listing(["slope", "aspect", "geology"])
    'slope, aspect and geology'
    >>> listing(["RF, all", "RF, screened"])
    'RF, all; and RF, screened'
    """
    *rest, last = [str(name) for name in names] or [empty]
    between, before = ("; ", "; and ") if ", " in "".join([*rest, last]) else (", ", " and ")
    return f"{between.join(rest)}{before}{last}" if rest else last


def skill_statement(area: float, low: float, high: float) -> str:
    """Say what an AUC in spatial folds, and its interval, amount to.

    >>> skill_statement(0.52, 0.47, 0.57)[:22]
    'This map has no skill:'
    """
    score = f"{area:.2f} (95% interval {max(0, low):.2f} to {min(1, high):.2f})"
    if high < 0.5:
        return (
            f"This map has no skill, and is worse than a coin: its AUC in spatial folds is {score}."
            " Do not plan by it."
        )
    if low <= 0.5 and area >= 0.6:
        return (
            f"This map's skill is not established: its AUC in spatial folds, {score}, varies so "
            "much between regions that the 0.5 of a coin cannot be ruled out. Do not plan by it."
        )
    if low <= 0.5:
        return (
            f"This map has no skill: its AUC in spatial folds, {score}, "
            "cannot be told from the 0.5 of a coin. Do not plan by it."
        )
    return (
        f"In regions that it has not seen, the method ranks a landslide above other ground "
        f"{percent(area)} of the time: its AUC in spatial folds is {score}."
    )


def extrapolation_statement(study: Study) -> list[str]:
    """Say how much of a map lies outside the surveyed area, if any does."""
    statement = (
        f"{percent(study.extrapolated / study.cells)} of the map is extrapolated: "
        "nobody looked for landslides there, so it gave no sample, and no score speaks for it. "
        "The figures hatch it, and extrapolated.tif marks it."
    )
    return [statement] if study.extrapolated else []


def size_statement(scores: pd.Series) -> str:
    """Say what a unit's area alone scores, from a row of `area_alone`."""
    return (
        f"A unit's area alone tells the failed units from the others with an AUC of "
        f"{scores['failed or not']:.2f}. The background is drawn by size to take that away: in the "
        f"spatial folds, area alone scores {scores['AUC']:.2f} (95% interval {scores['low']:.2f} "
        f"to {scores['high']:.2f})."
    )


def show_table(table: pd.DataFrame | pd.Series, caption: str, folded: bool = False) -> None:
    """Show a table under its caption, folded if it is long.

    Parameters
    ----------
    table
        The table.
    caption
        What stands beside it.
    folded
        Fold it, however short.
    """
    show_html(table_html(table, caption, folded), shown_table(table, caption)[1])


def shown_table(table: pd.DataFrame | pd.Series, caption: str) -> tuple[str, str]:
    """Return a table and its caption as HTML, and as text."""
    cells = pd.DataFrame(table).astype(object).map(format_value)
    return table_html(table, caption), f"{caption}\n{cells.to_string()}"


def table_html(table: pd.DataFrame | pd.Series, caption: str, folded: bool = False) -> str:
    """Return a table and its caption."""
    cells = pd.DataFrame(table).astype(object).map(format_value)
    numbered = cells.index.names == [None] and pd.api.types.is_integer_dtype(cells.index)
    if cells.index.nlevels == cells.columns.nlevels == 1 and not numbered:
        # The name of the columns is what stands in the corner.
        cells = cells.rename_axis(index=None, columns=cells.index.name or cells.columns.name)
    corner = cells.index.names == [None] and not numbered
    with pd.option_context("display.max_colwidth", None):
        body = cells.to_html(border=0, index=not numbered, index_names=corner, classes="lsm-table")
    body = f'<div class="lsm-scroll" style="overflow-x:auto">{body}</div>'
    if folded or len(cells) > LONGEST_OPEN_TABLE:
        return f"<details><summary>{escape(caption)} ({len(cells)} rows)</summary>{body}</details>"
    return f'<p class="lsm-caption">{escape(caption)}</p>{body}'


def show_steps(pipelines: Mapping[str, Any]) -> None:
    """Show each pipeline's chain of steps.

    Parameters
    ----------
    pipelines
        Pipelines, by name.
    """
    from lsmlib.learn.pipelines import steps_of

    chains = {n: " → ".join(type(s).__name__ for s in steps_of(p)) for n, p in pipelines.items()}
    show_table(pd.Series(chains, name="steps"), "The steps of each pipeline, in order")


def show_figure(figure: Figure, caption: str) -> bytes:
    """Show a figure over its caption, which is also its alt text, and return it as PNG.

    Parameters
    ----------
    figure
        The figure.
    caption
        What stands beside it.
    """
    png = png_of(figure)
    show_html(figure_html(png, caption), caption)
    return png


def figure_html(png: bytes, caption: str) -> str:
    """Return a PNG and its caption as one self-contained element."""
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    image = f'<img src="{source}" alt="{escape(caption)}" style="max-width:100%">'
    return f'<figure>{image}<figcaption class="lsm-caption">{escape(caption)}</figcaption></figure>'


def show_html(html: Html, text: str) -> None:
    """Show HTML, with a plain form for other readers."""
    _display(html, text)


def show_briefing(html: str, text: str, page: Mapping[str, str]) -> None:
    """Show what a report opens with: the planner's part; or without ``page``, the checker's."""
    _display(html, text, metadata={BRIEFING: dict(page)})


def _display(html: Html, text: str, **more: Any) -> None:
    def whole() -> str:
        return wrapped(made(html))

    if (ipython := sys.modules.get("IPython")) and ipython.get_ipython():
        from IPython.display import display

        # Only our own engine has workers, and it waits for them at its end.
        shown = whole if has_workers() else whole()
        display({"text/html": shown, "text/plain": text}, raw=True, **more)
    else:
        print(text)


def made(content: T | Callable[[], T]) -> T:
    """Return some content, and wait for it if it is still being made."""
    return content() if callable(content) else content


def wrapped(html: str) -> str:
    """Put HTML out of reach of the equation renderer."""
    return f'<div class="lsm-output tex2jax_ignore mathjax_ignore">{html}</div>'


def csv_of(table: pd.DataFrame | pd.Series) -> bytes:
    """Return a table as CSV in which no text can act as a spreadsheet's formula.

    >>> csv_of(pd.Series({"=1+1": -2.5}, name="q")).decode("utf-8-sig").split()
    [',q', "'=1+1,-2.5"]
    """
    frame = pd.DataFrame(table).rename(index=_inert, columns=_inert)
    for k, kind in enumerate(frame.dtypes):
        column = frame.iloc[:, k]
        frame.isetitem(k, column.astype(object).map(_inert) if kind.kind == "O" else column)
    frame = frame.rename_axis(index=[_inert(name) for name in frame.index.names])
    return frame.to_csv(lineterminator="\n").encode("utf-8-sig")


def _inert(value: Any) -> Any:
    acts = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if acts else value


def format_value(value: Any) -> str:
    """Return a table's cell as text, with three decimals."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return "–"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        text = f"{value:,.0f}" if abs(float(value)) >= 1000 else f"{value:.3f}"
        return text.replace("-0.000", "0.000").replace("-", "−").replace("inf", "∞")
    return str(value)
