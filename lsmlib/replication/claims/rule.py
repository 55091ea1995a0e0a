"""The rule that turns paired scores into a verdict. It was fixed before any claim was run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from lsmlib.statistics.ranking import Estimate, fold_estimate

HOLDS, REVERSED = "holds", "is reversed"
NO_DIFFERENCE, UNTESTED = "shows no difference", "cannot be tested here"
LEVEL = 0.95


@dataclass(frozen=True)
class Verdict:
    """An outcome, with the effect behind it or the reason that there is none."""

    outcome: str
    effect: Estimate | None = None
    rival: str = ""
    reason: str = ""


def decide(gains: pd.DataFrame, folds: int, held_out: bool = True) -> Verdict:
    """Judge a claim by its gain over each rival (columns) in each fold (rows).

    It holds if the 95% interval of every gain lies above 0. It is reversed if any lies below 0,
    at a level shared among the rivals. The effect shown is the smallest gain. If every gain is
    exactly 0, the step under test never acted.

    Parameters
    ----------
    held_out
        The gains were scored on each fold's test rows. Otherwise they are statistics of its
        training rows, and the interval is the grouped jackknife's.
    """
    if not gains.to_numpy().any():
        return Verdict(UNTESTED, reason="the step changes nothing in any fold")
    estimate = fold_estimate if held_out else jackknife_estimate
    effects = {rival: estimate(gain, folds, LEVEL) for rival, gain in gains.items()}
    shared = 1 - (1 - LEVEL) / len(effects)
    if all(effect.low > 0 for effect in effects.values()):
        outcome = HOLDS
    elif any(estimate(gain, folds, shared).high < 0 for _, gain in gains.items()):
        outcome = REVERSED
    else:
        outcome = NO_DIFFERENCE
    rival = min(effects, key=lambda name: effects[name].value)
    return Verdict(outcome, effects[rival], rival)


def jackknife_estimate(values: pd.Series, folds: int, level: float = LEVEL) -> Estimate:
    """Return the mean of a statistic computed with each of ``folds`` groups left out in turn."""
    mean, error = float(values.mean()), float(np.sqrt((folds - 1) * values.var(ddof=0)))
    reach = float(stats.t.ppf((1 + level) / 2, folds - 1)) * error
    return Estimate(mean, error, mean - reach, mean + reach)
