"""The numbers that differ, gathered into findings."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from lsmlib.replication.audit.report import DIFFERS, GIVES_IT

BEARS, HARMLESS, LAST_DIGIT = WEIGHTS = (
    "bears on a conclusion",
    "does not change a conclusion",
    "last digit only",
)
_ROUNDING = "Digits may have been cut off, rounded twice, or adjusted to make a column add up."


@dataclass(frozen=True)
class Slip:
    """One slip, with a pattern for the ``ids`` of all numbers that follow from it.

    In ``text``, ``{n}`` is how many of them differ, ``{p[0]}`` what the paper gives for the first,
    and ``{c[0]}`` what that is set against.
    """

    ids: str
    text: str
    weight: str = HARMLESS


def gather(outcomes: pd.DataFrame, slips: Sequence[Slip]) -> pd.DataFrame:
    """Return one row a finding, by rank. Every number that differs is in exactly one."""
    rest, found = outcomes[outcomes["outcome"] == DIFFERS], []
    for slip in slips:
        rows = rest[rest.index.str.fullmatch(slip.ids)]
        if len(rows):
            text = slip.text.format(n=len(rows), p=list(rows["printed"]), c=list(rows["against"]))
            found.append(_finding(rows, text, _causes(rows), slip.weight))
            rest = rest.drop(rows.index)
    if len(unnamed := rest.index[~rest["last_digit"]]):
        raise LookupError(f"{unnamed[0]!r} differs, but is in no slip. Add one to slips.py.")
    if len(rest):
        first = rest.iloc[0]
        text = (
            f"The last digit is off by one in {len(rest)} numbers, such as {first['printed']} "
            f"({first['basis']} {first['against']})."
        )
        cause = _causes(rest) if rest["cause"].nunique() == 1 else _ROUNDING
        found.append(_finding(rest, text, cause, LAST_DIGIT))
    found.sort(key=lambda row: WEIGHTS.index(row[-1]))
    ranks = pd.RangeIndex(1, len(found) + 1, name="rank")
    return pd.DataFrame(found, ranks, ["place", "finding", "cause", "numbers", "weight"])


def _finding(
    rows: pd.DataFrame, text: str, cause: str, weight: str
) -> tuple[str, str, str, int, str]:
    return ", ".join(rows["place"].unique()), text, cause, len(rows), weight


def _causes(rows: pd.DataFrame) -> str:
    causes = list(rows["cause"].unique())
    proven = len(causes) == 1 and rows["cause_tested"].all()
    return " ".join(causes + [GIVES_IT] * int(proven))
