"""Screening by GeoDetector's q, as the Duwen and Xiaojin papers do it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from lsmlib.sampling.balance import Balance
from lsmlib.screening.classes import Classes
from lsmlib.screening.selector import Selector
from lsmlib.statistics.geodetector import factor_detector
from lsmlib.statistics.interaction import interaction_tests


class DetectorScreen(Selector):
    """GeoDetector: keep the factors whose q is at least ``least_q`` and p under ``alpha``.

    q and p are means over ``draws`` of as many non-landslides as landslides. The factors leave
    in falling order of q. If none passes, the strongest stays, so that a map can be made.

    Parameters
    ----------
    classes
        How factors are cut; five natural classes by default.
    draws
        The number of draws of non-landslides.
    least_q
        The least q of a kept factor.
    alpha
        The level of its p.
    rescue
        Also keep a failed factor that adds to some other factor's q more than its own shuffled
        copies do. The level ``alpha`` is shared among the failed factors (Bonferroni).
    seed
        The same seed gives the same result.

    Attributes
    ----------
    table_ : DataFrame
        q, both p values and the outcome, by factor.
    """

    def __init__(
        self,
        classes: Classes | None = None,
        draws: int = 10,
        least_q: float = 0.01,
        alpha: float = 0.05,
        rescue: bool = False,
        seed: int = 0,
    ) -> None:
        self.classes = classes
        self.draws = draws
        self.least_q = least_q
        self.alpha = alpha
        self.rescue = rescue
        self.seed = seed

    def _fit(self, X: pd.DataFrame, y: NDArray) -> None:
        strata = clone(self.classes or Classes()).fit_transform(X, y)
        seeds = np.random.default_rng(self.seed).integers(2**31, size=self.draws)
        draws = [Balance(seed=seed).fit_resample(strata, y) for seed in seeds]
        found = [factor_detector(*draw)[["q", "p", "p_anova"]] for draw in draws]
        table = pd.concat(found).groupby(level=0, sort=False).mean()
        table = table.sort_values("q", ascending=False, kind="stable")
        passed = (table["q"] >= self.least_q) & (table["p"] < self.alpha)
        passed.iloc[0] |= not passed.any()
        table["outcome"] = np.where(passed, "kept", "dropped")
        self.table_ = self._rescue(table, *draws[0]) if self.rescue else table
        self.selected_ = list(self.table_.index[self.table_["outcome"] != "dropped"])

    def reasons(self) -> dict[str, str]:
        """Say of each factor that failed whether its q or its p was the cause."""
        return {
            str(name): f"{row.outcome}: "
            + ("q is too small" if row.q < self.least_q else f"p = {row.p:.2f}")
            for name, row in self.table_.query("outcome != 'kept'").iterrows()
        }

    def _rescue(self, table: pd.DataFrame, strata: pd.DataFrame, y: NDArray) -> pd.DataFrame:
        failed = table.index[table["outcome"] == "dropped"]
        level = self.alpha / max(1, len(failed))
        # Enough shuffles that a p of half the level can be reached.
        shuffles = max(199, int(np.ceil(2 / level)))
        tests = interaction_tests(strata, y, list(failed), shuffles, self.seed, level)
        tested = pd.DataFrame(tests, index=failed, columns=["partner", "p_interaction"])
        found = tested[tested["p_interaction"] <= level]
        # An interaction needs both of its factors.
        table.loc[failed.intersection([*found.index, *found["partner"]]), "outcome"] = "rescued"
        return table.join(tested)
