"""The Hong Kong paper of 2023: GeoDetector weighted by frequency ratios, and four models."""

from itertools import combinations, product

import numpy as np
import pandas as pd
from pydantic import Field

import lsmlib as lsm
from lsmlib.replication.papers import base
from lsmlib.replication.papers.base import Claim, Models, Paper, Scores, Steps
from lsmlib.sampling.splits import Scheme
from lsmlib.statistics.weighted_q import Reading


def _steadier_ranks() -> float:
    q = lsm.published_table("hong_kong", "table_3").pivot(index="factor", columns="scale")
    gain = q["weighted"].corr("spearman") - q["plain"].corr("spearman")
    return float(np.mean([gain.loc[pair] for pair in combinations(gain.columns, 2)]))


def _areas() -> pd.DataFrame:
    table = lsm.published_table("hong_kong", "table_5").query("scale == '2 km'")
    return table.pivot(index="model", columns="factors", values="auc")


def _boosting_lead() -> float:
    areas = _areas()["screened"]
    return float(areas["Xgboost"] - areas.drop("Xgboost").max())


def _own_rain_gain() -> float:
    q = lsm.published_table("hong_kong", "table_4").groupby("factor")["weighted"].mean()
    return float(q["The rainy season precipitation"] - q["The average rainy season rainfall"])


class HongKong(Paper):
    title, recommended = "Hong Kong", "XGBoost, screened"
    claims = (
        Claim(
            "Weighted q ranks factors more stably", "weighted", ("plain",), _steadier_ranks,
            "rank correlation",
            "it needs a grid that holds 20 squares at two of the paper's scales",
        ),
        Claim(
            "The top factors beat all factors", "XGBoost, screened", ("XGBoost, all",),
            lambda: float(_areas().eval("screened - all")["Xgboost"]),
        ),
        Claim(
            "XGBoost is best", "XGBoost, screened",
            ("LR, screened", "RF, screened", "ANN, screened"), _boosting_lead,
        ),
        Claim(
            "A year's own rain explains more than the mean", "(the year's rain)", ("(mean rain)",),
            _own_rain_gain, "q", "it needs rain by year and dated landslides",
        ),
    )  # fmt: skip

    test_share: base.Share = 0.2
    scales: list[base.Positive] = Field([1000, 2000, 5000], min_length=1, max_length=50)
    screening_scale: base.Positive = 2000
    reading: Reading = "maximum"
    top: int = Field(7, ge=1, le=200)
    buffer: base.ZeroUp = 100
    clusters: int = Field(8, ge=2, le=100)
    later_from: base.Year | None = None
    background: base.Background = 60_000
    fold_landslides: base.Rows = 2000
    fold_background: base.Background = 20_000

    def make_steps(self, steps: Steps) -> None:
        steps.models = {
            "LR": lsm.Logistic(),
            "RF": lsm.Forest(seed=self.seed),
            "ANN": lsm.Perceptron(seed=self.seed),
            "XGBoost": lsm.BoostedTrees(seed=self.seed),
        }
        steps.balance = lsm.Balance(self.buffer, seed=self.seed)
        steps.reject = lsm.RejectFalseNegatives(self.clusters, seed=self.seed)

    def screen(self, study: lsm.Study | None) -> lsm.WeightedScreen:
        """Return the screening on a study's squares; without any, on single samples."""
        squares = lsm.grid_squares(study, self.screening_scale) if study else None
        return lsm.WeightedScreen(squares, self.top, self.reading)

    def pipelines(self, study: lsm.Study | None = None) -> Models:
        steps = self.steps
        sampling = steps.balance, steps.reject, lsm.Encode(scale=True)
        starts = {"all": sampling, "screened": (self.screen(study), *sampling)}
        pairs = product(steps.models, starts)
        return {f"{m}, {s}": lsm.pipeline(*starts[s], steps.models[m]) for m, s in pairs}

    def scores(self, study: lsm.Study, validation: lsm.Validation, scheme: Scheme) -> Scores:
        """The stability of the ranks, and the q of rain, are those of each fold's training rows."""
        samples = lsm.draw_samples(study, 60_000, seed=self.seed)
        folds = lsm.make_folds(samples.X, samples.y, scheme, self.folds, self.repeats, self.seed)
        parts, scores = [samples[train] for train, _ in folds], {"AUC": validation.areas()}
        grids = {str(s): grid for s in self.scales if (grid := lsm.grid_squares(study, s))}
        if len(grids) > 1:
            found = ({k: lsm.detect_on_squares(p, g) for k, g in grids.items()} for p in parts)
            scores["rank correlation"] = pd.DataFrame([lsm.rank_stability(q).mean() for q in found])
        rain = [lsm.detect_rain(study, part, self.screening_scale) for part in parts]
        if not any(table.empty for table in rain):
            scores["q"] = pd.DataFrame([table.mean(axis=1) for table in rain])
        return scores
