"""The papers' central claims: what is compared with what, and the paper's own effect."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from lsmlib.core.published import published_table

TITLES = {
    "duwen": "Duwen",
    "xiaojin": "Xiaojin",
    "hong_kong": "Hong Kong",
    "wushan": "Wushan",
    "yunyang": "Yunyang",
}
HELD_OUT = ("AUC", "AUC, zones balanced", "MAE")


@dataclass(frozen=True)
class Claim:
    """That ``subject`` scores better than each of ``rivals`` by ``measure``.

    Attributes
    ----------
    printed
        Returns the paper's own gain over its nearest rival, or NaN if it prints none.
    needs
        Why a study may be unable to feed the measure.
    """

    paper: str
    text: str
    measure: str
    subject: str
    rivals: tuple[str, ...]
    printed: Callable[[], float]
    needs: str = ""

    def gains(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Return the subject's gain over each rival in each fold. A lower error is a gain."""
        gains = scores[list(self.rivals)].rsub(scores[self.subject], axis=0)
        return -gains if self.measure == "MAE" else gains


def _text(paper: str, first: str, *others: str) -> Callable[[], float]:
    def difference() -> float:
        table = published_table(paper, "text")
        numbers = table.set_index("id")["printed"]
        return float(numbers[first]) - float(numbers[list(others)].astype(float).mean())

    return difference


def _steadier_ranks() -> float:
    q = published_table("hong_kong", "table_3").pivot(index="factor", columns="scale")
    pairs = list(combinations(q["plain"].columns, 2))
    gain = q["weighted"].corr("spearman") - q["plain"].corr("spearman")
    return float(np.mean([gain.loc[pair] for pair in pairs]))


def _hong_kong_areas() -> pd.DataFrame:
    table = published_table("hong_kong", "table_5").query("scale == '2 km'")
    return table.pivot(index="model", columns="factors", values="auc")


def _screening_gain() -> float:
    return float(_hong_kong_areas().eval("screened - all")["Xgboost"])


def _boosting_lead() -> float:
    areas = _hong_kong_areas()["screened"]
    return float(areas["Xgboost"] - areas.drop("Xgboost").max())


def _own_rain_gain() -> float:
    q = published_table("hong_kong", "table_4").groupby("factor")["weighted"].mean()
    return float(q["The rainy season precipitation"] - q["The average rainy season rainfall"])


def _elimination_gain() -> float:
    areas = published_table("wushan", "table_5")["auc"]
    return float(areas.max() - areas.iloc[0])


def _zoning_gain() -> float:
    return -_text("yunyang", "auc_parent", *(f"auc_zone_{k}" for k in range(1, 5)))()


CLAIMS = (
    Claim(
        "duwen", "Screening raises the AUC", "AUC", "GD-SI", ("SI",),
        _text("duwen", "auc_gd_si", "auc_si"),
    ),
    Claim(
        "duwen", "Smoothing the weights raises it again", "AUC", "GD-GPR-SI", ("GD-SI",),
        _text("duwen", "auc_gd_gpr_si", "auc_gd_si"),
    ),
    Claim(
        "xiaojin", "Dropping redundant factors lowers the error", "MAE",
        "without redundant", ("all factors",),
        _text("xiaojin", "mae_all", "mae_screened"),
    ),
    Claim(
        "xiaojin", "Keeping an interacting factor lowers it further", "MAE",
        "with rescued", ("without redundant",),
        _text("xiaojin", "mae_screened", "mae_rescued"),
    ),
    Claim(
        "xiaojin", "The SVM is the best of the cluster", "AUC", "SVM", ("ANN", "naive Bayes", "LR"),
        lambda: float("nan"),
    ),
    Claim(
        "hong_kong", "Weighted q ranks factors more stably", "rank correlation",
        "weighted", ("plain",), _steadier_ranks,
        "it needs a grid that holds 20 squares at two of the paper's scales",
    ),
    Claim(
        "hong_kong", "The top factors beat all factors", "AUC",
        "XGBoost, screened", ("XGBoost, all",), _screening_gain,
    ),
    Claim(
        "hong_kong", "XGBoost is best", "AUC",
        "XGBoost, screened", ("LR, screened", "RF, screened", "ANN, screened"), _boosting_lead,
    ),
    Claim(
        "hong_kong", "A year's own rain explains more than the mean", "q",
        "(the year's rain)", ("(mean rain)",), _own_rain_gain,
        "it needs rain by year and dated landslides",
    ),
    Claim(
        "wushan", "Dropping low-gain factors helps", "AUC", "SVM", ("SVM, no elimination",),
        _elimination_gain,
    ),
    Claim(
        "wushan", "The SVM is best", "AUC", "SVM", ("ANN", "CART", "LR"),
        _text("wushan", "auc_svm", "auc_ann"),
    ),
    Claim(
        "yunyang", "Sub-models beat the parent", "AUC, zones balanced", "sub-models", ("parent",),
        _zoning_gain, "most test landslides lie in zones too small for a sub-model",
    ),
)  # fmt: skip
