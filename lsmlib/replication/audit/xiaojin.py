"""The Xiaojin paper's numbers, recomputed."""

import numpy as np
import pandas as pd
from pyproj import Geod
from scipy.constants import Julian_year

from lsmlib.replication.audit.checks import Cause, Reading, farthest, nearest_share
from lsmlib.replication.audit.numbers import Publication, per_group, shares, together
from lsmlib.replication.audit.report import Checks, Evidence
from lsmlib.statistics.geodetector import q_from_counts
from lsmlib.statistics.weights import seed_cell_area_index

PAPER = Publication("xiaojin")


def factor_counts() -> Checks:
    """Count the factors of Table 1."""
    clusters = PAPER.table("table_1")["cluster"].str.lower().str.replace(" ", "_")
    counts = {f"factors_{name}": count for name, count in clusters.value_counts().items()}
    return PAPER.compare({"factors": len(clusters), **counts}, "Counted in Table 1.")


def seed_cell_indices() -> Checks:
    """Recompute Table 2's shares and SCAI from its counts, and what the text says of them."""
    table = PAPER.table("table_2")
    table["ours"] = per_group(table, "model", seed_cell_area_index)
    index = table.pivot(index="model", columns="class", values="ours")
    statements = {
        "models_high_under_one": (index["High"] < 1).sum(),
        "models_low_over_three": (index["Low"] > 3).sum(),
        "rank_svm_scai": index["High"].rank()["SVM"],
    }
    return together(
        PAPER.column("table_2", "scai").compare(
            table["ours"],
            "SCAI from the counts.",
            Reading(
                "The printed shares are divided, not the counts.",
                table["cells_percent"] / table["landslides_percent"],
            ),
        ),
        shares(PAPER, "table_2", "model"),
        PAPER.compare(statements, "From the recomputed SCAI."),
        PAPER.column("table_2", "cells", "landslides").need("the four maps and the inventory"),
    )


def q_scale() -> Evidence:
    """Set the printed q of elevation beside the q of the paper's own maps."""
    rows = {}
    for model, classes in PAPER.table("table_2").groupby("model"):
        landslides, cells = classes["landslides"], classes["cells"]
        others = (cells - landslides) / (cells - landslides).sum() * PAPER["non_landslides"]
        rows[model] = [float(q_from_counts(landslides, n)) for n in (cells, landslides + others)]
    table = pd.DataFrame(rows, index=["q on all cells", "q on a balanced sample"]).T
    whole, balanced = table.max()
    return Evidence(
        f"The best of the four maps has q = {whole:.4f} on all cells, and {balanced:.2f} on a "
        f"sample with as many non-landslides as landslides. The paper gives elevation alone "
        f"{PAPER['q_elevation']:.2f}, which is {PAPER['q_elevation'] / whole:.0f} times the first.",
        table.rename_axis("model"),
        decimals=4,
    )


def accuracies() -> Checks:
    """Test whether the two accuracies of SVM are possible on sets of the stated sizes."""
    checks = []
    for name, share in (("accuracy_svm", "test"), ("accuracy_svm_training", "training")):
        fraction = PAPER[f"{share}_percent"] / 100
        size = fraction * PAPER["samples"]
        spread = np.sqrt(size * (1 - fraction))
        exact = np.array([np.floor(size), np.ceil(size)])
        chance = np.arange(round(size - spread), round(size + spread) + 1)
        checks.append(
            PAPER.pick(name).screen(
                _nearest_accuracy(name, exact),
                "The nearest accuracy that a set of the stated size allows.",
                Reading(
                    "Each sample is given its set by chance, so that a set is a few samples "
                    "larger or smaller.",
                    _nearest_accuracy(name, chance),
                ),
            )
        )
    lead = PAPER["accuracy_svm"] - PAPER["accuracy_others_bound"]
    return together(*checks, PAPER.compare({"accuracy_lead": lead}, "From the text's own bound."))


def statements() -> Checks:
    """Check which factor and which set of factors the text puts first, and the map's classes."""
    q = pd.Series({key: PAPER[f"q_{key}"] for key in ("elevation", "land_use", "road", "river")})
    errors = pd.Series({key: PAPER[f"mae_{key}"] for key in ("all", "screened", "rescued")})
    stated = {
        "rank_elevation": q.rank(ascending=False)["elevation"],
        "rank_mae_rescued": errors.rank()["rescued"],
        "map_classes": PAPER.table("table_2")["class"].nunique(),
    }
    return PAPER.compare(stated, "From Table 2 and the printed q and MAE.")


def totals() -> Checks:
    """Recompute the counts, the area and the rivers' runoff in the text."""
    sums = PAPER.table("table_2").groupby("model")[["cells", "landslides"]].sum()
    derived = {
        "samples": PAPER["landslides"] + PAPER["non_landslides"],
        "validation_percent": 100 - PAPER["training_percent"] - PAPER["test_percent"],
    }
    south, north = (_area_in_arc_seconds(side) for side in ("south", "north"))
    rivers = ("fubian", "xiaojin")
    runoff = {f"{river}_runoff": PAPER[f"{river}_flow"] * Julian_year / 1e9 for river in rivers}
    return together(
        PAPER.compare(
            {name: farthest(sums[name], PAPER[name]) for name in sums},
            "Summed in Table 2. The sum must hold for every model.",
        ),
        PAPER.compare(derived, "From other numbers in the text."),
        PAPER.compare(
            {"area": PAPER["cells"] * PAPER["cell_size"] ** 2 / 1e6},
            "The number of cells times the area of one.",
            Reading(
                "The cells are two arc seconds wide, twice those of the DEM. At the county's "
                "latitudes they are then smaller than their nominal size.",
                (south + north) / 2,
                slack=abs(south - north) / 2,
            ),
        ),
        PAPER.compare(
            runoff,
            "The mean flow over a year.",
            Cause("The rivers may have changed places, though that gives only one of the two."),
        ),
    )


def repeats() -> Checks:
    """Set the numbers that the text repeats against their other mention."""
    return PAPER.repeats()


def rest_of_text() -> Checks:
    """List the numbers in the text that nothing printed can check."""
    return PAPER.rest_of_text()


SECTIONS = (factor_counts, seed_cell_indices, accuracies, statements, totals, repeats, rest_of_text)


def _nearest_accuracy(name: str, sizes: np.ndarray) -> float:
    possible = nearest_share(PAPER[name], sizes, whole=100)
    return possible[np.abs(possible - PAPER[name]).argmin()]


def _area_in_arc_seconds(side: str) -> float:
    """Return the area, in km², of all cells if each were two arc seconds wide at that border."""
    low, step = PAPER[f"{side}_degrees"] + PAPER[f"{side}_minutes"] / 60, 2 / 3600
    corners = [0, step, step, 0], [low, low, low + step, low + step]
    return PAPER["cells"] * Geod(ellps="WGS84").polygon_area_perimeter(*corners)[0] / 1e6
