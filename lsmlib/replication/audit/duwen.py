"""The Duwen paper's numbers, recomputed."""

from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import brentq

from lsmlib.replication.audit import numbers
from lsmlib.replication.audit.checks import Cause, Reading, farthest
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
_FLAT = {
    FACTORS["slope"]: "0–12.58",
    FACTORS["relief"]: "0–8.92",
    FACTORS["aspect"]: "Flat",
    FACTORS["plan_curvature"]: "−0.001–0.001 (plan)",
    FACTORS["profile_curvature"]: "−0.001–0.001 (plan)",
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
    """Check the smallest weight, and the one given to a class without landslides."""
    index = _index()
    extremes = {
        "weight_least": index[np.isfinite(index)].min(),
        "weight_empty": empty_class_weight(index),
    }
    return PAPER.compare(extremes, "From all weights.")


def statements() -> Checks:
    """Check which classes and models the text puts first, and the trends that it sees."""
    table = PAPER.table("table_2").set_index(["factor", "class"])
    ranks = table.groupby("factor").rank(ascending=False)
    named = PAPER.table("text").set_index("id")["repeats"].filter(regex="^top_")
    prone = {
        name.replace("top", "prone", 1): ranks["weight"][tuple(cell.split("/")[1:3])]
        for name, cell in named.items()
    }
    weights = {key: table["weight"][name].reset_index(drop=True) for key, name in FACTORS.items()}
    distances = [weights[key] for key in ("roads", "rivers", "hydropower")]
    auc = pd.Series({key: PAPER[f"auc_{key}"] for key in ("si", "gd_si", "gd_gpr_si")})
    others = {
        "rank_forest_area": ranks["cells"]["Land cover", "Forestland"],
        "landslides_highest": table["landslides"][FACTORS["altitude"], ">2600"],
        "landslides_grassland": table["landslides"]["Land cover", "Grassland"],
        "slope_weight_falls": (weights["slope"].diff() < 0).sum(),
        "distances_falling": sum(w.corr(w.index.to_series(), "spearman") < 0 for w in distances),
        **{f"rank_{key}": auc.rank(ascending=False)[key] for key in ("gd_si", "gd_gpr_si")},
    }
    return together(
        PAPER.compare(
            prone,
            "The rank of the named class among its factor's weights.",
            Cause("A class further down the table may have been overlooked."),
        ),
        PAPER.compare(
            {"rank_triassic_area": ranks["cells"]["Stratigraphy", "Triassic"]},
            "Ranked by the cells of Table 2.",
            Cause("The description may come from a source about the wider region."),
        ),
        PAPER.compare(others, "From Table 2 and the printed AUC."),
    )


def q_values() -> Checks:
    """Recompute q with non-landslides drawn at random from Table 2's cells."""
    random = _simulated_q(0)
    ours, printed = random.loc[list(FACTORS.values())], PAPER.pick(*(f"q_{k}" for k in FACTORS))
    far = _simulated_q(_fitted_distance())["q"][ours.index]
    dry = _simulated_q(0, dry=True).loc[ours.index]
    nearer = np.abs(far - printed.values) < np.abs(ours["q"] - printed.values)
    ranked = [key for key in FACTORS if f"rank_{key}" in PAPER.numbers.index]
    ranks = random["q"].rank(ascending=False)
    return together(
        printed.compare(
            ours["q"],
            "The mean over random draws, give or take three standard errors of a mean of ten.",
            Cause(
                "Non-landslides may have been drawn away from landslides. "
                "That moves q toward the printed value.",
                where=nearer,
            ),
            Reading(
                "No non-landslide is drawn on water, whose cells lie in the flattest class.",
                dry["q"],
                3 * dry["error"],
                where=ours.index.isin(list(_FLAT)),
            ),
            slack=3 * ours["error"],
        ),
        PAPER.compare({f"rank_{k}": ranks[FACTORS[k]] for k in ranked}, "The rank of that mean."),
        PAPER.pick("q_streams_bound").at_least(
            random["q"]["Distance from streams (m)"], "The bound must lie above that mean."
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
        minutes.at_most(
            59,
            "Minutes of arc end at 59.",
            Cause("These look like decimal degrees written as minutes."),
        ),
    )


def repeats() -> Checks:
    """Set the numbers that the text repeats against their other mention."""
    swapped = "The values for relief and TWI may have changed places."
    return PAPER.repeats(
        {
            "top_relief": Cause(swapped, PAPER["table_2/TWI/5.67–7.18/weight"]),
            "top_twi": Cause(swapped, PAPER[f"table_2/{FACTORS['relief']}/30.94–43.98/weight"]),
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
    statements,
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
def _simulated_q(distance: float, dry: bool = False) -> pd.DataFrame:
    """Return each factor's mean q, and the standard error of a mean of the paper's draws.

    If ``dry``, the water's cells leave each flat class, as far as it has them.
    """
    generator, result, table = np.random.default_rng(0), {}, PAPER.table("table_2")
    if dry:
        water = PAPER["table_2/Land cover/Water bodies/cells"]
        flat = table["class"] == table["factor"].map(_FLAT)
        table = table.assign(cells=(table["cells"] - water * flat).clip(lower=1))
    for factor, rows in table.groupby("factor"):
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
