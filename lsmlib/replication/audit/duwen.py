"""The Duwen paper's numbers, recomputed."""

from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq

from lsmlib.replication.audit import numbers
from lsmlib.replication.audit.checks import Cause, farthest
from lsmlib.replication.audit.numbers import limits_in_labels, per_group, shares, together
from lsmlib.replication.audit.report import Checks, Evidence
from lsmlib.statistics.geodetector import q_from_counts
from lsmlib.statistics.weights import empty_class_weight, frequency_ratio, statistical_index

PAPER = numbers.Publication("duwen")
FACTORS = {
    "roads": "Distance from roads (m)",
    "rivers": "Distance from main rivers (m)",
    "altitude": "Altitude (m)",
    "hydropower": "Distance from hydropower stations (m)",
    "erosion": "Soil erosion intensity",
    "stratigraphy": "Stratigraphy",
    "land_cover": "Land cover",
    "aspect": "Aspect",
    "slope": "Slope (°)",
    "relief": "Degree of relief (m)",
    "twi": "TWI",
    "lithology": "Lithology",
    "plan_curvature": "Plan curvature",
    "profile_curvature": "Profile curvature",
}
_DRAWS = 4000


def class_limits() -> Checks:
    """Set Table 1's limits against the labels of Table 2."""
    labels = limits_in_labels(PAPER.table("table_2"), PAPER.table("table_1"))
    check = "Set against the class labels of Table 2."
    return PAPER.column("table_1", "limit").same_as(labels, check)


def class_weights() -> Checks:
    """Recompute Table 2's shares and weights from its counts."""
    check = "Equation 4 on the counts, and the paper's rule for a class without landslides."
    index = _index()
    weights = index.replace(-np.inf, empty_class_weight(index))
    return together(
        PAPER.column("table_2", "weight").compare(weights, check),
        shares(PAPER, "table_2", "factor"),
        PAPER.column("table_2", "cells", "landslides").need("the factor maps and the inventory"),
    )


def weights_in_text() -> Checks:
    """Check what the text says of the largest and the smallest weights."""
    table, index = PAPER.table("table_2"), _index()
    ordered = index.groupby(table["factor"]).agg(lambda rows: sorted(rows, reverse=True))
    keys = [key for key in FACTORS if f"top_{key}" in PAPER.numbers.index]
    other = {"relief": "twi", "twi": "relief"}
    extremes = {
        "weight_least": index[np.isfinite(index)].min(),
        "weight_empty": empty_class_weight(index),
    }
    return PAPER.compare(extremes, "From all weights.") + PAPER.compare(
        {f"top_{key}": ordered[FACTORS[key]][0] for key in keys},
        "The largest of the factor's weights.",
        Cause(
            "The values for relief and TWI may have changed places.",
            [ordered[FACTORS[other.get(key, key)]][0] for key in keys],
        ),
        Cause(
            "The class with the largest weight may have been overlooked for the second.",
            [ordered[FACTORS[key]][1] for key in keys],
        ),
    )


def q_values() -> Checks:
    """Recompute q with non-landslides drawn at random from Table 2's cells."""
    random = _simulated_q(0)
    ours, printed = random.loc[list(FACTORS.values())], PAPER.pick(*(f"q_{k}" for k in FACTORS))
    far = _simulated_q(_fitted_distance())["q"][ours.index]
    nearer = np.abs(far - printed.values) < np.abs(ours["q"] - printed.values)
    ranked = [key for key in FACTORS if f"rank_{key}" in PAPER.numbers.index]
    ranks = random["q"].rank(ascending=False)
    streams, bound = random["q"]["Distance from streams (m)"], PAPER["q_streams_bound"]
    return together(
        printed.compare(
            ours["q"],
            "The mean over random draws, give or take three standard errors of a mean of ten.",
            Cause(
                "Non-landslides may have been drawn away from landslides. "
                "That moves q toward the printed value.",
                where=nearer,
            ),
            Cause(
                "Ground away from landslides may be as steep and as rough as theirs. "
                "Table 2 cannot show that."
            ),
            slack=3 * ours["error"],
        ),
        PAPER.compare({f"rank_{k}": ranks[FACTORS[k]] for k in ranked}, "The rank of that mean."),
        PAPER.compare(
            {"q_streams_bound": max(streams, bound)}, "The bound, if that mean keeps it."
        ),
    )


def distant_non_landslides() -> Evidence:
    """Test whether non-landslides drawn away from landslides give the printed q values.

    A class's cells are kept with the chance that no landslide lies within a distance, at the
    class's own density of landslides. The distance is fitted to the q of roads alone.
    """
    distance = _fitted_distance()
    table = pd.DataFrame(
        {
            "printed": {name: PAPER[f"q_{key}"] for key, name in FACTORS.items()},
            "random": _simulated_q(0)["q"],
            "distant": _simulated_q(distance)["q"],
        },
        index=pd.Index(FACTORS.values(), name="factor"),
    )
    gaps = table[["random", "distant"]].sub(table["printed"], axis=0).abs().drop(FACTORS["roads"])
    worse = gaps.index[gaps["distant"] >= gaps["random"]]
    return Evidence(
        f"A distance of {round(distance, -1):.0f} m gives the printed q of roads. It brings "
        f"{len(gaps) - len(worse)} of the other {len(gaps)} factors nearer to their printed q, and "
        f"the mean gap goes from {gaps['random'].mean():.3f} to {gaps['distant'].mean():.3f}. "
        f"It does not help for: {', '.join(worse)}.",
        table,
    )


def smoothing_errors() -> Checks:
    """List Table 3, whose fits cannot be repeated."""
    return PAPER.column("table_3", "rmse").need("the centres of the classes and the fitted kernels")


def totals() -> Checks:
    """Recompute the areas, splits and numbers of factors in the text."""
    factors = PAPER.table("table_2").groupby("factor")
    training = farthest(factors["landslides"].sum(), PAPER["training"])
    test = PAPER["landslides"] - training
    counted = {
        "cells": farthest(factors["cells"].sum(), PAPER["cells"]),
        "training": training,
        "factors": len(factors),
        "stratigraphy_classes": factors.size()[FACTORS["stratigraphy"]],
        "erosion_classes": factors.size()[FACTORS["erosion"]],
        "factors_smoothed": len(PAPER.table("table_3")),
    }
    derived = {
        "area": PAPER["cells"] * PAPER["cell_size"] ** 2 / 1e6,
        "landslide_percent": 100 * PAPER["landslide_area"] / PAPER["area"],
        "landslide_area_mean": PAPER["landslide_area"] / PAPER["landslides"],
        "test": test,
        "training_percent": 100 * training / PAPER["landslides"],
        "test_percent": 100 * test / PAPER["landslides"],
        "factors_significant": len(factors) - PAPER["factors_dropped_by_q"],
        "factors_kept": PAPER["factors_significant"] - PAPER["factors_eliminated"],
    }
    minutes = PAPER.pick(*(f"{side}_minutes" for side in ("west", "east", "south", "north")))
    return together(
        PAPER.compare(counted, "Counted in the tables. A sum must hold for every factor."),
        PAPER.compare(derived, "From other numbers in the text."),
        minutes.screen(
            np.minimum(minutes.values, 59),
            "Minutes of arc end at 59.",
            Cause("Minutes end at 59: these look like decimal degrees written as minutes."),
        ),
    )


def repeats() -> Checks:
    """Set the numbers that the text repeats against their other mention."""
    return PAPER.repeats(
        {
            "auc_si_again": Cause(
                "The AUC of GD-SI may have been typed twice.", PAPER["auc_gd_si"]
            ),
            "factors_again": Cause("Probably a typing slip."),
        }
    )


def rest_of_text() -> Checks:
    """List the numbers in the text that nothing printed can check."""
    return PAPER.rest_of_text()


SECTIONS = (
    class_limits,
    class_weights,
    weights_in_text,
    q_values,
    smoothing_errors,
    totals,
    repeats,
    rest_of_text,
)


def _index() -> pd.Series:
    return per_group(PAPER.table("table_2"), "factor", statistical_index)


def _chances(rows: pd.DataFrame, distance: float) -> NDArray:
    """Return the chance that a non-landslide falls in each class, ``distance`` metres clear."""
    mean_density = PAPER["landslides"] / (PAPER["area"] * 1e6)
    density = mean_density * frequency_ratio(rows["landslides"], rows["cells"])
    clear = (rows["cells"] - rows["landslides"]).to_numpy() * np.exp(-np.pi * distance**2 * density)
    return clear / clear.sum()


@cache
def _simulated_q(distance: float) -> pd.DataFrame:
    """Return each factor's mean q, and the standard error of a mean of the paper's draws."""
    generator, result = np.random.default_rng(0), {}
    for factor, rows in PAPER.table("table_2").groupby("factor"):
        landslides = rows["landslides"].to_numpy()
        others = generator.multinomial(landslides.sum(), _chances(rows, distance), _DRAWS)
        q = q_from_counts(landslides, landslides + others)
        result[factor] = q.mean(), q.std() / np.sqrt(PAPER["draws"])
    return pd.DataFrame(result, index=["q", "error"]).T


def _fitted_distance() -> float:
    table = PAPER.table("table_2")
    rows = table[table["factor"] == FACTORS["roads"]]
    landslides = rows["landslides"].to_numpy()

    def gap(distance: float) -> float:
        others = landslides.sum() * _chances(rows, distance)
        return float(q_from_counts(landslides, landslides + others)) - PAPER["q_roads"]

    return round(brentq(gap, 0, 2000))
