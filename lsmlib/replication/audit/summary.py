"""The outcomes of all five audits."""

from functools import cache
from importlib import import_module

import pandas as pd

from lsmlib.replication.audit.numbers import AUDITED, published_numbers, together
from lsmlib.replication.audit.report import DIFFERS, ELSEWHERE, MATCHES, Checks, Evidence


def audit_outcomes(paper: str) -> pd.DataFrame:
    """Return every published number of a paper with its outcome, by id.

    The columns are those of :class:`lsmlib.replication.audit.report.Checks`.
    """
    return _audit(paper).table.copy()


def audit_counts() -> pd.DataFrame:
    """Return how many numbers of each paper match, differ, or need the original data."""
    counts = pd.DataFrame({paper: _audit(paper).counts() for paper in AUDITED}).T
    return counts.rename_axis(index="paper", columns=None)


def audit_findings(paper: str) -> pd.DataFrame:
    """Return the numbers that differ, by id, those that differ in the last digit only at the end.

    The columns are ``place``, ``quantity``, ``printed``, ``computed``, ``basis``, ``cause``,
    ``cause_tested`` (the cause gives the printed number) and ``last_digit``.
    """
    table = _audit(paper).table
    columns = ["place", "quantity", "printed", "computed", "basis", "cause"]
    columns += ["cause_tested", "last_digit"]
    return table.loc[table["outcome"] == DIFFERS, columns].sort_values("last_digit", kind="stable")


def audit_summary(paper: str) -> Evidence:
    """Return a paper's counts in words, and by table."""
    checks = _audit(paper)
    table = checks.table
    repeated = ((table["basis"] == ELSEWHERE) & (table["outcome"] == MATCHES)).sum()
    places = table["place"].where(table.index.str.contains("^(?:table|equation)_"), "Text")
    counts = pd.crosstab(places, table["outcome"]).reindex(columns=checks.counts().index)
    return Evidence(
        f"{checks.reading()} Of those that match, {repeated} only repeat another printed number. "
        f"Of those that differ, {table['last_digit'].sum()} do so only in the last digit, and for "
        f"{table['cause_tested'].sum()} we found a cause that gives what is printed.",
        counts.fillna(0).astype(int).rename_axis(columns=None),
    )


@cache
def _audit(paper: str) -> Checks:
    order = {name: place for place, name in enumerate(published_numbers(paper).index)}
    table = together(
        *(section() for section in import_module(f"{__package__}.{paper}").SECTIONS)
    ).table
    return Checks(table.sort_index(key=lambda ids: ids.map(order)))
