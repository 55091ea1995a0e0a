"""Five natural breaks of as many values as Yunyang has cells."""

import mapclassify
import numpy as np
from numpy.typing import NDArray

from benchmarks.measure import Check, Result, speed, timed
from lsmlib.statistics.breaks import classify, natural_breaks
from lsmlib.twins.write import recipe


def run(cells: int | None) -> Result:
    """Time the limits and each value's class, on float32 values skewed like a map's."""
    count = cells or recipe("yunyang").cells
    values = np.random.default_rng(0).beta(0.7, 2, count).astype(np.float32)
    natural_breaks(values[:10_000], 5)

    seconds = {}
    ours, seconds["lsmlib"] = timed(lambda: classify(values, natural_breaks(values, 5)), 3)
    theirs, seconds["mapclassify"] = timed(lambda: mapclassify.NaturalBreaks(values, 5).yb)
    excess = _within_classes(values, ours) / _within_classes(values, theirs) - 1
    variance = Check("within-class variance over mapclassify's, less 1", excess, most=0)
    return Result(f"five classes of {count:,} values", seconds, [speed(seconds, 5), variance])


def _within_classes(values: NDArray, classes: NDArray) -> float:
    means = np.bincount(classes, values) / np.bincount(classes)
    return np.square(values - means[classes]).mean()
