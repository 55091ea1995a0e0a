"""The rules by which a printed number gets its outcome."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from lsmlib.replication.audit import report
from lsmlib.replication.audit.report import DIFFERS, ELSEWHERE, MATCHES, NEEDS_DATA, Checks

NO_CAUSE = "We found no cause."


@dataclass(frozen=True, eq=False)
class Cause:
    """An innocent reason why numbers might differ.

    With ``gives``, the values that it leads to, it is named only where it gives the printed
    number, to its rounding and ``slack``. Without, it is a guess, named wherever ``where`` is true.
    """

    text: str
    gives: ArrayLike | None = None
    slack: ArrayLike = 0
    where: ArrayLike = True


@dataclass(frozen=True, eq=False)
class Printed:
    """Some published numbers: ``place``, ``quantity`` and ``printed`` digits, by id."""

    rows: pd.DataFrame

    def __getitem__(self, chosen: ArrayLike) -> "Printed":
        return Printed(self.rows[np.asarray(chosen)])

    @property
    def values(self) -> NDArray:
        """The numbers as floats."""
        return self.rows["printed"].to_numpy(dtype=float)

    @property
    def rounding(self) -> NDArray:
        """Half a unit of each number's last printed digit."""
        return 0.5 * 10.0 ** -self._decimals()

    def agree(self, computed: ArrayLike, slack: ArrayLike = 0) -> NDArray:
        """Tell where a value within ``slack`` of the computed one rounds to the printed one."""
        margin = (self.rounding + np.asarray(slack)) * (1 + 1e-9)
        return np.isclose(self.values, np.asarray(computed, dtype=float), rtol=0, atol=margin)

    def compare(
        self,
        computed: ArrayLike,
        check: str,
        *causes: Cause,
        slack: ArrayLike = 0,
        basis: str = report.COMPUTED,
    ) -> Checks:
        """Set the numbers against computed ones: each matches or differs.

        ``slack`` is how far the computed values are themselves uncertain, because they come from
        rounded numbers or from sampling.
        """
        ours = np.broadcast_to(np.asarray(computed, dtype=float), len(self.rows))
        differs = ~self.agree(ours, slack)
        near = np.isclose(self.values, ours, rtol=0, atol=3 * self.rounding)
        near &= self._decimals() > 0
        cause, tested = np.full(len(ours), "", dtype=object), np.zeros(len(ours), dtype=bool)
        for candidate in self._ranked(causes, ours, near, basis):
            named = differs & (cause == "") & np.asarray(candidate.where)
            if candidate.gives is not None:
                named &= self.agree(candidate.gives, candidate.slack)
            cause[named], tested[named] = candidate.text, candidate.gives is not None
        return Checks(
            self.rows.assign(
                computed=list(map(_digits, ours, self._decimals())),
                outcome=np.where(differs, DIFFERS, MATCHES),
                check=check,
                basis=basis,
                cause=cause,
                cause_tested=tested,
                last_digit=differs & near,
            )
        )

    def same_as(self, others: ArrayLike, check: str, *causes: Cause) -> Checks:
        """Set exact numbers, such as class limits, against their other mention."""
        return self.compare(others, check, *causes, slack=-self.rounding, basis=ELSEWHERE)

    def screen(self, nearest_possible: ArrayLike, check: str, *causes: Cause) -> Checks:
        """Test only whether the numbers are possible. One that is still needs the data."""
        table = self.compare(nearest_possible, check, *causes, basis=report.POSSIBLE).table
        table.loc[table["outcome"] == MATCHES, ["outcome", "computed"]] = NEEDS_DATA, ""
        return Checks(table)

    def need(self, what: str) -> Checks:
        """Say that the numbers cannot be checked without ``what``."""
        return self.screen(self.values, f"Needs {what}.")

    def _decimals(self) -> NDArray:
        exponents = [Decimal(text).as_tuple().exponent for text in self.rows["printed"]]
        return np.array([-power if isinstance(power, int) else 0 for power in exponents])

    def _ranked(
        self, causes: tuple[Cause, ...], ours: NDArray, near: NDArray, basis: str
    ) -> list[Cause]:
        """Put the causes that can be tested before the guesses, and the general ones last."""
        scale = 10.0 ** self._decimals()
        cut, ours_to_round = np.trunc(ours * scale) / scale, near & (basis != ELSEWHERE)
        return [
            *(cause for cause in causes if cause.gives is not None),
            Cause("The last digit may have been cut off, not rounded.", cut, where=ours_to_round),
            *(cause for cause in causes if cause.gives is None),
            Cause("Only the last digit differs, perhaps from rounding in two steps.", where=near),
            Cause(NO_CAUSE),
        ]


def nearest_share(shares: ArrayLike, total: ArrayLike, whole: float = 1) -> NDArray:
    """Return the nearest shares that a whole number out of ``total`` can make.

    Examples
    --------
    >>> nearest_share([30], 4, whole=100)
    array([25.])
    """
    step = whole / np.asarray(total)
    return np.round(np.asarray(shares) / step) * step


def farthest(candidates: ArrayLike, target: float) -> float:
    """Return the value farthest from the target, so that it matches only if all do."""
    values = np.asarray(candidates, dtype=float)
    return float(values[np.abs(values - target).argmax()])


def _digits(value: float, decimals: int) -> str:
    """Write a computed value with one digit more than is printed, unless that digit is 0."""
    text = f"{np.round(value, 12):.{decimals + 1}f}"
    return text.removesuffix("0").removesuffix(".")
