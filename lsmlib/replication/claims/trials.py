"""The scores, fold by fold, that the claims and the contest rest on."""

from typing import Any

from lsmlib.catalog import open_study
from lsmlib.core.study import Study
from lsmlib.replication.papers.base import Scores
from lsmlib.replication.papers.registry import paper
from lsmlib.sampling.samples import Samples
from lsmlib.sampling.splits import Scheme
from lsmlib.scores.validation import cross_validate

CONTEST = "compare"
SETTINGS = {"seed": 0, "folds": 5, "repeats": 2, "background": 10_000}
SETTINGS |= {"fold_landslides": 1500, "fold_background": 10_000}


def prepare(dataset: str, trial: str) -> tuple[Study, dict[str, Any], Samples]:
    """Return the study, pipelines and samples of a trial: a paper's name, or the contest's."""
    method, study = paper(trial, study=dataset, **SETTINGS), open_study(dataset)
    area = method.area(study)
    return area, method.tested(study), method.thin(method.sample(area))


def run_trial(dataset: str, trial: str, scheme: Scheme) -> Scores:
    """Return, by measure, each model's score in each fold."""
    method, (study, models, samples) = paper(trial, **SETTINGS), prepare(dataset, trial)
    validation = cross_validate(models, samples, scheme, method.folds, method.repeats, method.seed)
    return method.scores(study, validation, scheme)
