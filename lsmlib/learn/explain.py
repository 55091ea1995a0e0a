"""What a fitted model leans on: importances, response curves and SHAP values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import comb

from lsmlib.core.factor import Meanings, factors_of
from lsmlib.core.parallel import run_tasks
from lsmlib.learn.boosting import BoostedTrees
from lsmlib.learn.encoding import Encode
from lsmlib.learn.pipelines import origin_of, selected_factors, steps_of, susceptibility
from lsmlib.learn.samples import Samples
from lsmlib.learn.validation import Validation
from lsmlib.statistics.ranking import roc_area

_VALUES_AT_ONCE = 5_000_000


def permutation_importance(
    model: Any, samples: Samples, repeats: int = 3, seed: int = 0
) -> pd.Series:
    """Return the fall in AUC when each factor is shuffled among held-out samples.

    Factors that say the same thing cover for each other, so each of them looks small.

    Parameters
    ----------
    model
        A fitted pipeline.
    samples
        Held-out samples.
    repeats
        The number of shuffles.
    seed
        The same seed gives the same result.
    """
    random = np.random.default_rng(seed)
    X, y = samples
    whole = roc_area(y, susceptibility(model, X))
    falls, rows = {}, np.tile(np.arange(len(y)), repeats)
    # The copies for many factors go through the model as one table.
    together = max(1, _VALUES_AT_ONCE // (len(rows) * X.shape[1]))
    for start in range(0, X.shape[1], together):
        names, columns = list(X.columns[start : start + together]), {}
        for name in X:
            taken = np.tile(rows, (len(names), 1))
            if name in names:
                orders = [random.permutation(len(y)) for _ in range(repeats)]
                taken[names.index(name)] = np.concatenate(orders)
            columns[name] = X[name].array.take(taken.ravel())
        copies = pd.DataFrame(columns, X.index.take(np.tile(rows, len(names))))
        copies.attrs = X.attrs
        found = susceptibility(model, copies).reshape(len(names), repeats, -1)
        for name, parts in zip(names, found, strict=True):
            falls[name] = whole - np.mean([roc_area(y, part) for part in parts])
    return pd.Series(falls).sort_values(ascending=False, kind="stable")


def fold_importance(
    validation: Validation, name: str, rows: int = 1000, seed: int = 0
) -> pd.Series:
    """Return a model's mean permutation importance on the held-out folds of a validation.

    Each fold lends at most ``rows`` landslides and as many other rows.

    Parameters
    ----------
    validation
        From :func:`cross_validate` with ``keep=True``.
    name
        The model's name in the validation.
    rows
        The most rows of each kind from a fold.
    seed
        The same seed gives the same result.
    """
    folds = zip(validation.models, validation.folds, strict=True)
    parts = [
        (models[name], validation.samples[test].thin(rows, rows, seed))
        for models, (_, test) in folds
    ]
    found = run_tasks(
        lambda _, part: permutation_importance(part[0], part[1], 1, seed),
        None,
        parts,
        total=len(parts),
        label="importance",
        prefer="threads",
    )
    return pd.concat(list(found), axis=1).mean(axis=1).sort_values(ascending=False, kind="stable")


def impurity_importance(model: Any) -> pd.Series:
    """Return each factor's share of a forest's decrease in impurity, on its training rows.

    Parameters
    ----------
    model
        A fitted pipeline that ends in :class:`Encode` and a forest.
    """
    *_, encoding, forest = steps_of(model)
    return encoding.by_factor(forest.feature_importances_).sort_values(ascending=False)


def response_curves(model: Any, samples: Samples, names: Sequence[str]) -> dict[str, pd.Series]:
    """Partial dependence: the mean index as one factor at a time is set to a range of values.

    The other factors keep the samples' own values, so some of the combinations do not occur.

    Parameters
    ----------
    model
        A fitted pipeline.
    samples
        The landslides and the other rows.
    names
        The factors to vary.

    Returns
    -------
    dict[str, pd.Series]
        For each factor, the mean index by its value.
    """
    X, curves = samples.X, {}
    for name in names:
        kind = factors_of(X)[name].kind
        if kind == "categorical":
            values = pd.Categorical(X[name].value_counts().index[:10], dtype=X[name].dtype)
        elif kind == "circular":
            values = np.linspace(0, 359, 17)
        else:
            values = np.unique(X[name].quantile(np.linspace(0.02, 0.98, 17)))
        copies = _with_column(pd.concat([X] * len(values)), name, values.repeat(len(X)))
        means = susceptibility(model, copies).reshape(len(values), -1).mean(axis=1)
        curves[name] = pd.Series(means, values)
    return curves


def shap_values(
    model: Any, X: pd.DataFrame, background: pd.DataFrame | None = None, budget: int = 200_000
) -> pd.DataFrame:
    """SHAP values of any model: each factor's share in each row's index.

    A row's shares add up to its index, less the mean index of the background. They are exact
    where the budget allows every set of factors, and otherwise come from random orders of them.
    :class:`BoostedTrees` without a background give XGBoost's exact TreeSHAP, in log odds.

    Parameters
    ----------
    model
        A fitted pipeline or estimator.
    X
        The factors, one row a sample.
    background
        The rows that stand for average ground. By default, 16 of the non-landslides that
        :func:`fit_models` gave the model, or else of ``X``, spread evenly over its index.
    budget
        About how many rows the model may be asked for. Two orders are the least.

    Returns
    -------
    pd.DataFrame
        One column for each factor that the model keeps, the largest shares first.
    """
    *steps, last = steps_of(model)
    is_boosted = isinstance(last, BoostedTrees) and steps and isinstance(steps[-1], Encode)
    if is_boosted and background is None:
        from xgboost import DMatrix

        encoded = DMatrix(steps[-1].transform(X).to_numpy())
        parts = last.booster_.predict(encoded, pred_contribs=True)
        shares = pd.DataFrame(parts[:, :-1].T).groupby(np.array(steps[-1].sources_)).sum().T
        shares.attrs["scale"] = "log odds"
    else:
        if background is None:
            origin = origin_of(model)
            background = typical_rows(model, origin.samples.background.X if origin else X)
        shares = _shapley(model, X, background, budget)
    order = shares.abs().mean().sort_values(ascending=False, kind="stable").index
    return shares[order].set_axis(X.index)


def typical_rows(model: Any, X: pd.DataFrame, count: int = 16) -> pd.DataFrame:
    """Return rows at even steps through the ranks of a model's index: a background for SHAP.

    Parameters
    ----------
    model
        A fitted pipeline.
    X
        The factors, one row a sample.
    count
        The number of rows.
    """
    X = X.iloc[:: max(1, len(X) // 5000)]
    order = np.argsort(susceptibility(model, X), kind="stable")
    return X.iloc[np.unique(order[((np.arange(count) + 0.5) * len(X) / count).astype(int)])]


def _shapley(model: Any, X: pd.DataFrame, background: pd.DataFrame, budget: int) -> pd.DataFrame:
    """Set each row against each background row. The shap package would take only numbers."""
    kept = set(selected_factors(model) or X.columns)
    names = [name for name in X if name in kept or not kept <= set(X.columns)]
    both, width = pd.concat([X, background[X.columns]], ignore_index=True), len(names)
    both = both.astype({name: "category" for name in X if X[name].dtype == "category"})
    pairs, random = len(X) * len(background), np.random.default_rng(0)
    is_exact = pairs * 2**width <= budget
    orders = 2 * max(1, budget // (2 * pairs * (width + 1)))
    count = 2**width if is_exact else orders * (width + 1)
    shares, step = np.zeros((len(X), width)), max(1, _VALUES_AT_ONCE // (count * X.shape[1]))
    for start in range(0, pairs, step):
        rows, others = np.divmod(np.arange(start, min(pairs, start + step)), len(background))
        if is_exact:
            sets = np.arange(count)[None, :, None] >> np.arange(width) & 1 == 1
        else:  # Each order is taken backwards too, which is exact for effects of two factors.
            ranks = random.random((len(rows), orders // 2, width)).argsort()
            ranks = np.concatenate([ranks, width - 1 - ranks], axis=1)
            sets = (ranks[:, :, None] < np.arange(width + 1)[:, None]).reshape(-1, count, width)
        own, columns = rows.repeat(count), {}
        for name in X:
            is_own = sets[..., names.index(name)] if name in names else np.ones((1, count), bool)
            taken = np.where(is_own, rows[:, None], len(X) + others[:, None]).ravel()
            columns[name] = both[name].array.take(taken)
        mixed = pd.DataFrame(columns, X.index.take(own), copy=False)
        mixed.attrs = X.attrs | {"factors": Meanings(factors_of(X))}
        found = susceptibility(model, mixed).reshape(len(rows), count)
        if is_exact:
            others_in = sets[0].sum(axis=1, keepdims=True) - sets[0]
            gains = found @ (np.where(sets[0], 1, -1) / (width * comb(width - 1, others_in)))
        else:
            rises = np.diff(found.reshape(len(rows), orders, -1))
            gains = np.take_along_axis(rises, ranks, -1).mean(axis=1)
        np.add.at(shares, rows, gains / len(background))
    return pd.DataFrame(shares, columns=names)


def _with_column(X: pd.DataFrame, name: str, values: Any) -> pd.DataFrame:
    changed = X.copy(deep=False)
    changed[name] = values
    return changed
