"""Cross-validation, and the checks that its folds allow."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.chapters import Scheme
from lsmlib.core.errors import InputError
from lsmlib.core.factor import factors_of
from lsmlib.core.parallel import run_tasks
from lsmlib.core.study import Study
from lsmlib.learn.balance import Sampler
from lsmlib.learn.pipelines import fit_parts, indices, selected_factors, threshold_of
from lsmlib.learn.samples import Samples, level
from lsmlib.learn.scores import Curve, ranking_curve
from lsmlib.learn.splits import Folds, has_places, make_folds, spatial_blocks
from lsmlib.statistics.ranking import Estimate, areas_without, block_estimate, roc_area, share_below
from lsmlib.studies.words import says

# The blocks into which each fold's ground is cut, for the intervals.
BLOCKS = 4


@dataclass(frozen=True, eq=False)
class Validation:
    """What a cross-validation found.

    Parameters
    ----------
    samples
        The rows.
    folds
        Each fold's training and test positions.
    count
        The number of folds in one repeat.
    predictions
        For each fold, every model's index on its test rows.
    models
        For each fold, the fitted models that were asked to be kept.
    selected
        For each fold, how many factors each model's screening kept.
    thresholds
        For each fold, the index above which each model calls a landslide, or NaN.
    """

    samples: Samples
    folds: Folds
    count: int
    predictions: list[pd.DataFrame]
    models: list[dict[str, Any]]
    selected: list[dict[str, int]] = field(default_factory=list)
    thresholds: list[dict[str, float]] = field(default_factory=list)

    def areas(self, rows: NDArray | None = None) -> pd.DataFrame:
        """Return the AUC by fold and model; with the mask ``rows``, on those rows alone."""
        found = []
        for (_, test), predicted in zip(self.folds, self.predictions, strict=True):
            used = np.ones(len(test), bool) if rows is None else rows[test]
            y = self.samples.y[test][used]
            if len(set(y)) == 2:
                found.append({m: roc_area(y, predicted[m].to_numpy()[used]) for m in predicted})
        return pd.DataFrame(found, columns=self.predictions[0].columns)

    def curves(self) -> dict[str, Curve]:
        """Return each model's ROC curve over all folds, from its ranks within each."""
        slides, others = [], []
        for (_, test), predicted in zip(self.folds, self.predictions, strict=True):
            failed = self.samples.y[test] == 1
            ranks = predicted.apply(lambda index, f=failed: share_below(index, np.sort(index[~f])))
            slides.append(ranks[failed])
            others.append(ranks[~failed])
        first, second = pd.concat(slides), pd.concat(others)
        return {
            name: ranking_curve(first[name].to_numpy(), second[name].to_numpy()) for name in first
        }

    def within(self, sampler: Sampler) -> "Validation":
        """Return the results on those of each fold's test rows that a sampler keeps."""
        kept = [sampler.rows(self.samples[test].X, self.samples.y[test]) for _, test in self.folds]
        folds = [(train, test[rows]) for (train, test), rows in zip(self.folds, kept, strict=True)]
        predictions = [each.iloc[rows] for each, rows in zip(self.predictions, kept, strict=True)]
        return replace(self, folds=folds, predictions=predictions)

    def share_alike(self, first: str, second: str) -> float:
        """Return the share of test landslides to which two models give the very same index."""
        slides = np.concatenate([self.samples.y[test] for _, test in self.folds]) == 1
        predicted = pd.concat(self.predictions)[slides]
        return float((predicted[first] == predicted[second]).mean())

    def errors(self) -> pd.DataFrame:
        """Return the mean absolute error by fold and model, as on balanced samples.

        It is NaN for an index that leaves [0, 1], and so is no probability.
        """
        labels = (self.samples.y[test] for _, test in self.folds)
        pairs = zip(self.predictions, labels, strict=True)
        errors = pd.DataFrame([p.sub(y, axis=0).abs().groupby(y).mean().mean() for p, y in pairs])
        errors.loc[:, (pd.concat(self.predictions) - 0.5).abs().max() > 0.5] = np.nan
        return errors

    def accuracies(self) -> pd.DataFrame:
        """Return the accuracy at an index of a half by fold and model, as on balanced samples."""
        calls = [(predicted > 0.5).astype(float) for predicted in self.predictions]
        return 1 - replace(self, predictions=calls).errors()

    def summary(self, rows: NDArray | None = None) -> pd.DataFrame:
        """Return each model's mean AUC over the folds, with a 95% interval.

        The interval is of the AUC that these fitted models would reach, in these regions, on
        another inventory that arose in the same way.
        """
        names = self.predictions[0].columns
        found = [block_estimate(self.jackknifed(name, rows), self.count) for name in names]
        table = pd.DataFrame(found, pd.Index(names, name="model"))
        return table.rename(columns={"value": "AUC"})[["AUC", "low", "high"]].clip(0, 1)

    def difference(self, first: str, second: str) -> Estimate:
        """Return by how much the first model's AUC exceeds the second's, fold by fold."""
        pairs = zip(self.jackknifed(first), self.jackknifed(second), strict=True)
        return block_estimate([ours - theirs for ours, theirs in pairs], self.count)

    def jackknifed(self, name: str, rows: NDArray | None = None) -> list[NDArray]:
        """Return each fold's AUC, followed by its AUCs without each block of its ground."""
        found = []
        for (_, test), predicted, blocks in zip(
            self.folds, self.predictions, self._blocks, strict=True
        ):
            used = np.ones(len(test), bool) if rows is None else rows[test]
            if 0 < (y := self.samples.y[test][used]).sum() < len(y):
                _, numbers = np.unique(blocks[used], return_inverse=True)
                found.append(areas_without(y, predicted[name].to_numpy()[used], numbers))
        return found

    @cached_property
    def _blocks(self) -> list[NDArray]:
        random, parts = np.random.default_rng(0), (self.samples[test] for _, test in self.folds)
        if has_places(self.samples.X):
            return [spatial_blocks(part.X, part.y, BLOCKS, random) for part in parts]
        return [random.integers(BLOCKS, size=len(part)) for part in parts]

    def describe(self, first: str, second: str) -> str:
        """Put :meth:`difference` into words."""
        value, _, low, high = self.difference(first, second)
        kind = "gain" if low > 0 else "loss" if high < 0 else ""
        if not (value or low or high):
            return "nothing: the two rank the test rows alike"
        reading = f"a {kind} in this one run" if kind else "which may be chance"
        return f"{value:+.3f} (95% interval {low:+.3f} to {high:+.3f}), {reading}".replace("-", "−")


def cross_validate(
    models: Mapping[str, Any],
    samples: Samples,
    scheme: Scheme = "spatial",
    folds: int = 5,
    repeats: int = 1,
    seed: int = 0,
    *,
    keep: bool = False,
    scheduler: str | None = None,
) -> Validation:
    """Cross-validate, spatially by default: refit each whole pipeline, and predict each fold.

    All models meet the same test rows: the fold's landslides and its unfiltered background.

    Parameters
    ----------
    models
        Unfitted pipelines, by name.
    samples
        The landslides and the other rows.
    scheme
        ``"spatial"``, ``"random"`` or ``"within zones"``.
    folds
        The number of folds.
    repeats
        The times that the folds are drawn.
    seed
        The same seed gives the same result.
    keep
        Keep each fold's fitted models.
    scheduler
        The address of a Dask cluster that fits the folds.

    Returns
    -------
    Validation
        The folds and their predictions. Its ``summary()`` gives each model's AUC.
    """
    pairs = make_folds(samples.X, samples.y, scheme, folds, repeats, seed)
    if len(pairs) < 2:
        raise InputError(f"Only one {scheme} fold can be scored. Add landslides or other rows.")
    results = run_tasks(
        _fit_fold,
        (models, samples, keep),
        pairs,
        total=len(pairs),
        label=f"{scheme} folds",
        prefer="processes",
        scheduler=scheduler,
    )
    return Validation(samples, pairs, folds, *map(list, zip(*results, strict=True)))


def _fit_fold(shared: tuple, fold: tuple[NDArray, NDArray]) -> tuple:
    models, samples, keep = shared
    fitted, test = fit_parts(models, samples[fold[0]]), samples[fold[1]]
    predicted = pd.DataFrame(indices(fitted, test.X))
    selected = {name: len(selected_factors(m) or samples.X.columns) for name, m in fitted.items()}
    limits = {name: threshold_of(model) for name, model in fitted.items()}
    return predicted, fitted if keep else {}, selected, limits


_ROAD = r"(dist(ance)?(to)?)?(road|highway)s?(dist(ance)?)?|(?<!铁)路"


def slope_factor(study: Study) -> str | None:
    """Return the factor that is made as slope, or else is named so, or None.

    Parameters
    ----------
    study
        The open study.
    """
    made = [name for name, factor in study.factors.items() if factor.source == "slope"]
    return next(
        iter(made + _named(study, r"(mean.?)?slope(.?(angle|avg|mean|deg\w*))?|坡度")), None
    )


def road_factor(study: Study) -> str | None:
    """Return the factor that is a distance to roads, to judge by its name, or None.

    Parameters
    ----------
    study
        The open study.
    """
    roads = [name for name in _named(study, ".*") if says(_ROAD, name)]
    made = [name for name in roads if study.factors[name].source == "distance_to"]
    named = (name for name in roads if re.search(r"^roads?$|dist|prox|距", name.lower()))
    return next(iter([*made, *named]), None)


def _named(study: Study, pattern: str) -> list[str]:
    names = (name for name, factor in study.factors.items() if factor.kind == "continuous")
    return [name for name in names if re.fullmatch(pattern, name.lower())]


def winner_estimate(validation: Validation, names: Sequence[str]) -> Estimate:
    """Return the AUC of picking the best of ``names``, with the cost of picking.

    The best mean of many is partly luck. So each fold scores the model that won on the other
    folds of its repeat.

    Parameters
    ----------
    validation
        From :func:`cross_validate`.
    names
        The models that compete.
    """
    areas = validation.areas()[list(names)]
    rows = [set(test.tolist()) for _, test in validation.folds]
    jackknifed, scores = {name: validation.jackknifed(name) for name in names}, []
    for fold, own in enumerate(rows):
        apart = [own.isdisjoint(other) for other in rows]
        scores.append(jackknifed[areas[apart].mean().idxmax()][fold])
    return block_estimate(scores, validation.count)


def area_alone(study: Study, validation: Validation) -> pd.DataFrame:
    """Score the polygons' area as an index: in the folds, on all their samples, and naively.

    ``failed or not`` sets each unit with a landslide against each without, as is often done.

    Parameters
    ----------
    study
        A study on polygons.
    validation
        From :func:`cross_validate`.

    Returns
    -------
    pd.DataFrame
        One row, with the AUC in the folds and its interval, ``all samples`` and ``failed or
        not``.
    """
    samples, name = validation.samples, "area alone"
    sizes = study.units.areas(level(samples.X, "cell"))
    predictions = [pd.DataFrame({name: sizes[test]}) for _, test in validation.folds]
    table = replace(validation, predictions=predictions).summary()
    units = np.concatenate([study.surveyed_cells(window) for window in study.windows()])
    failed = np.isin(units, study.landslides["cell"])
    table["all samples"] = roc_area(samples.y, sizes)
    table["failed or not"] = np.nan if failed.all() else roc_area(failed, study.units.areas(units))
    return table


def reliability(validation: Validation, name: str, bins: int = 10) -> pd.DataFrame:
    """Return the mean held-out index, and the share of landslides, in bins of the index.

    Landslides and other rows are weighed equally, as in training.

    Parameters
    ----------
    validation
        From :func:`cross_validate`.
    name
        The model's name in the validation.
    bins
        The number of bins.
    """
    index = np.concatenate([predicted[name] for predicted in validation.predictions])
    y = np.concatenate([validation.samples.y[test] for _, test in validation.folds])
    weight = 1 / np.bincount(y)[y]
    limits = np.quantile(index, np.arange(1, bins) / bins, weights=weight, method="inverted_cdf")
    sums = pd.DataFrame({"index": index * weight, "share of landslides": y * weight, "all": weight})
    sums = sums.groupby(np.searchsorted(limits, index)).sum()
    return sums.div(sums.pop("all"), axis=0).set_index("index")


def nearness(samples: Samples, name: str, share: float = 0.1) -> tuple[float, float]:
    """Return the shares of the area and of the landslides at a distance factor's low end.

    The low end is the ``share`` of the area that is nearest.

    Parameters
    ----------
    samples
        The landslides and the other rows.
    name
        A factor that is a distance.
    share
        The share of the area that counts as near.
    """
    if name not in samples.X or factors_of(samples.X)[name].kind != "continuous":
        raise InputError(f"{name!r} is not a distance among the factors: {', '.join(samples.X)}.")
    distances: NDArray = samples.X[name].to_numpy()
    near = distances <= np.quantile(distances[samples.y == 0], share)
    return float(near[samples.y == 0].mean()), float(near[samples.y == 1].mean())
