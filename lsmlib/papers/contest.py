"""The contest's entries: the five papers, the usual baselines, and our own."""

from typing import Any

from lsmlib.core.study import Study
from lsmlib.models.base import pipeline
from lsmlib.models.combining import Tuned
from lsmlib.models.linear import Additive, Logistic, OneFactor
from lsmlib.models.trees import BoostedTrees, Forest
from lsmlib.papers import pipelines
from lsmlib.papers.entry import our_entry
from lsmlib.sampling.balance import Balance
from lsmlib.sampling.encoding import Encode
from lsmlib.sampling.squares import grid_squares
from lsmlib.scores.checks import slope_factor
from lsmlib.screening.selector import Keep
from lsmlib.screening.weights import ClassWeights

PAPERS = ("duwen", "xiaojin", "hong_kong", "wushan", "yunyang")


def paper_entries(study: Study, seed: int = 0) -> dict[str, Any]:
    """Return the pipeline that each paper recommends, choosing on inner spatial folds."""
    entries = (
        pipelines.duwen(seed, "spatial")["GD-GPR-SI"],
        pipelines.xiaojin(seed, "spatial")["cluster"],
        pipelines.hong_kong(grid_squares(study, 2000), seed)["XGBoost, screened"],
        pipelines.wushan(seed, "spatial")["SVM"],
        pipelines.yunyang(seed, "spatial")["sub-models"],
    )
    return _on_own_factors(study, dict(zip(PAPERS, entries, strict=True)))


def baseline_entries(study: Study, seed: int = 0) -> dict[str, Any]:
    """Return the baselines. Slope alone is among them if the study has a slope."""
    balanced = Balance(seed=seed), Encode()
    boosted = {
        f"depth {depth}, {trees} trees": BoostedTrees(trees, depth, 0.08, 0.7, seed)
        for depth, trees in ((2, 60), (2, 200), (4, 60), (4, 200))
    }
    slope = slope_factor(study)
    entries = {
        **({"slope alone": OneFactor([slope])} if slope else {}),
        "frequency ratio": ClassWeights("frequency_ratio"),
        "weights of evidence": ClassWeights("weights_of_evidence"),
        "logistic regression": pipeline(Encode(scale=True), Logistic()),
        "additive model": pipeline(Encode(), Additive()),
        "random forest": pipeline(*balanced, Forest(leaf=3, seed=seed)),
        "gradient boosting": pipeline(*balanced, Tuned(boosted, "spatial", seed)),
    }
    return _on_own_factors(study, entries)


def contest_entries(study: Study, seed: int = 0) -> dict[str, Any]:
    """Return all entries. Ours, ``lsmlib``, may use factors that were added to ``study``'s own."""
    ours = our_entry(list(study.factors) if study.elevation else None, seed)
    return {**paper_entries(study, seed), **baseline_entries(study, seed), "lsmlib": ours}


def _on_own_factors(study: Study, entries: dict[str, Any]) -> dict[str, Any]:
    keep = Keep(list(study.factors))
    return {name: pipeline(keep, entry) for name, entry in entries.items()}
