"""Results of an audit, which read themselves aloud as text and as HTML."""

from dataclasses import dataclass
from html import escape

import pandas as pd

MATCHES, DIFFERS, NEEDS_DATA = OUTCOMES = ("matches", "differs", "needs the original data")
COMPUTED, ELSEWHERE, POSSIBLE = "computed", "elsewhere", "nearest possible"
_SHOWN = 8


@dataclass(frozen=True, eq=False, repr=False)
class Checks:
    """Published numbers with their outcomes.

    Attributes
    ----------
    table
        Indexed by id: ``place``, ``quantity``, ``printed`` and ``computed`` (both text),
        ``outcome``, and ``check``: how the number was checked, or what it needs. ``basis`` says
        what stands under ``computed``: a value that we ``computed``, one printed ``elsewhere`` in
        the paper, or the ``nearest possible``. A number that differs has a ``cause``;
        ``cause_tested`` is true if that cause gives the printed number, and ``last_digit`` if the
        gap is one in the last printed decimal.
    """

    table: pd.DataFrame

    def __add__(self, other: "Checks") -> "Checks":
        return Checks(pd.concat([self.table, other.table]))

    def __repr__(self) -> str:
        lines = [self.reading()]
        for cause, rows in self._findings():
            lines += [*(f"- {row}" for row in rows), cause]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        parts = [f"<p><strong>{escape(self.reading())}</strong></p>"]
        for cause, rows in self._findings():
            items = "<ul>" + "".join(f"<li>{escape(row)}</li>" for row in rows) + "</ul>"
            folded = items if len(rows) <= _SHOWN else _fold(f"{len(rows)} numbers", items)
            parts.append(f"{folded}<p>{escape(cause)}</p>")
        groups = [
            f"<p><em>{escape(str(check))}</em></p>"
            + _html(rows[["quantity", "printed", "computed", "outcome"]])
            for check, rows in self.table.groupby("check", sort=False)
        ]
        return "".join([*parts, _fold("Every number, and how it was checked", "".join(groups))])

    def counts(self) -> pd.Series:
        """Return how many numbers have each outcome."""
        return self.table["outcome"].value_counts().reindex(OUTCOMES, fill_value=0)

    def reading(self) -> str:
        """Return the counts as a sentence."""
        plurals = ("match", "differ", "need the original data")
        said = [
            f"{count:,} {outcome if count == 1 else plural}"
            for (outcome, count), plural in zip(self.counts().items(), plurals, strict=True)
            if count
        ]
        return f"Of {len(self.table):,} numbers: {', '.join(said)}."

    def _findings(self) -> list[tuple[str, list[str]]]:
        differing = self.table[self.table["outcome"] == DIFFERS]
        return [
            (
                f"{cause}{' That gives what is printed.' if tested else ''}",
                [
                    f"{row.quantity} ({row.place}): printed {row.printed}, "
                    f"{row.basis} {row.computed}."
                    for row in rows.itertuples()
                ],
            )
            for (cause, tested), rows in differing.groupby(["cause", "cause_tested"], sort=False)
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """A computed reading with the table behind it. It gives no number an outcome."""

    reading: str
    table: pd.DataFrame
    decimals: int = 3

    def __repr__(self) -> str:
        return f"{self.reading}\n{self._shown().to_string(index=False)}"

    def _repr_html_(self) -> str:
        table = _html(self._shown())
        folded = table if len(self.table) <= _SHOWN else _fold("The table", table)
        return f"<p>{escape(self.reading)}</p>{folded}"

    def _shown(self) -> pd.DataFrame:
        table = self.table.reset_index()
        fractions = table.select_dtypes(float).map(lambda value: f"{value:.{self.decimals}f}")
        return table.assign(**fractions).astype(str)


def _fold(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>{body}</details>"


def _html(table: pd.DataFrame) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)

    body = "".join(row(cells, "td") for cells in table.to_numpy().tolist())
    return (
        '<div style="overflow-x: auto"><table class="table">'
        f"<thead>{row(list(table), 'th')}</thead><tbody>{body}</tbody></table></div>"
    )
