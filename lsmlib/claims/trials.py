"""The scores, fold by fold, that the claims and the contest rest on."""

from typing import Any

import pandas as pd

from lsmlib.catalog import open_study
from lsmlib.core.study import Study
from lsmlib.papers import pipelines
from lsmlib.papers.contest import contest_entries
from lsmlib.papers.entry import terrain_at_scales
from lsmlib.sampling.balance import Balance
from lsmlib.sampling.derived import with_clustered_zones
from lsmlib.sampling.samples import Samples, draw_samples
from lsmlib.sampling.splits import Scheme, make_folds
from lsmlib.sampling.squares import grid_squares
from lsmlib.scores.validation import cross_validate
from lsmlib.screening.weighted import detect_on_squares, detect_rain, rank_stability

SEED, FOLDS, REPEATS = 0, 5, 2
LANDSLIDES, BACKGROUND, SQUARE_BACKGROUND = 1500, 10_000, 60_000
SCALES, SCREENING_SCALE = (1000, 2000, 5000), 2000
CONTEST = "contest"


def prepare(dataset: str, trial: str) -> tuple[Study, dict[str, Any], Samples]:
    """Return the study, pipelines and samples of a trial: a paper's name, or ``contest``."""
    study = area = open_study(dataset)
    if trial == CONTEST:
        models = contest_entries(study, SEED)
        area = open_study(dataset, extra_factors=terrain_at_scales(study))
    elif trial == "hong_kong":
        models = pipelines.hong_kong(grid_squares(study, SCREENING_SCALE), SEED)
        models = {k: m for k, m in models.items() if "screened" in k or "XGBoost" in k}
    else:
        models = getattr(pipelines, trial)(SEED)
    area = area if area.zones else with_clustered_zones(area, seed=SEED)
    samples = draw_samples(area, BACKGROUND, "all" if trial == "wushan" else "one", SEED)
    return area, models, samples.thin(LANDSLIDES, BACKGROUND, SEED)


def run_trial(dataset: str, trial: str, scheme: Scheme) -> dict[str, pd.DataFrame]:
    """Return, by measure, each model's score in each fold."""
    study, models, samples = prepare(dataset, trial)
    validation = cross_validate(models, samples, scheme, FOLDS, REPEATS, SEED)
    scores = {"AUC": validation.areas()}
    if trial == "xiaojin":
        scores["MAE"] = validation.errors()
    if trial == "yunyang" and validation.share_alike("sub-models", "parent") <= 0.5:
        scores["AUC, zones balanced"] = validation.within(Balance(by_zone=True, seed=SEED)).areas()
    if trial == "hong_kong":
        scores |= detector_scores(study, scheme)
    return scores


def detector_scores(study: Study, scheme: Scheme) -> dict[str, pd.DataFrame]:
    """Return the stability of the ranks, and the q of rain, on each fold's training rows."""
    samples = draw_samples(study, SQUARE_BACKGROUND, seed=SEED)
    folds = make_folds(samples.X, samples.y, scheme, FOLDS, REPEATS, SEED)
    parts = [samples[train] for train, _ in folds]
    grids = {str(scale): grid for scale in SCALES if (grid := grid_squares(study, scale))}
    scores = {}
    if len(grids) > 1:
        found = ({k: detect_on_squares(part, grid) for k, grid in grids.items()} for part in parts)
        scores["rank correlation"] = pd.DataFrame([rank_stability(q).mean() for q in found])
    rain = [detect_rain(study, part, SCREENING_SCALE) for part in parts]
    if not any(table.empty for table in rain):
        scores["q"] = pd.DataFrame([table.mean(axis=1) for table in rain])
    return scores
