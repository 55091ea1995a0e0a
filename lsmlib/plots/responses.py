"""Charts of how a model answers to each factor."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lsmlib.core.factor import Factor, factors_of
from lsmlib.plots.style import COLOURS, panels, short, short_names, styled
from lsmlib.screening.smoothing import SmoothedWeights


@styled
def plot_smoothing(models: Mapping[str, SmoothedWeights]) -> Figure:
    """Draw each continuous factor's class weights, and each model's curve through them.

    Parameters
    ----------
    models
        Fitted :class:`SmoothedWeights`, by name.
    """
    first = next(iter(models.values()))
    figure, axes = panels(len(first.curves_), 3, 2.1)
    for panel, name in zip(axes, first.curves_, strict=True):
        for label, model in models.items():
            panel.plot(model.curves_[name], linewidth=1.1, label=label)
        panel.plot(first.centres_[name], "ko", markersize=3.5, label="class weight")
        panel.set_xlabel(_label(name, first.cut_.factors_[name]))
    figure.supylabel("Weight", fontsize=9)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


@styled
def plot_responses(curves: Mapping[str, pd.Series], factors: Mapping[str, Factor]) -> Figure:
    """Partial dependence plots: the mean index against each factor.

    Parameters
    ----------
    curves
        From :func:`response_curves`.
    factors
        The study's ``factors``.
    """
    figure, axes = panels(len(curves), 3, 2.6, sharey=True)
    for panel, (name, curve) in zip(axes, curves.items(), strict=True):
        if factors[name].kind == "categorical":
            panel.plot(curve.to_numpy(), "o")
            _name_ticks(panel, curve.index)
        else:
            panel.plot(curve)
        panel.set_xlabel(_label(name, factors[name]))
        panel.grid(axis="y")
    figure.supylabel("Mean index", fontsize=9)
    return figure


@styled
def plot_shap(values: pd.DataFrame, X: pd.DataFrame, top: int = 10) -> Figure:
    """Draw each row's SHAP value for the leading factors, coloured by the factor's value.

    Parameters
    ----------
    values
        From :func:`shap_values`.
    X
        The factors, one row a sample.
    top
        The most factors to show.
    """
    names = values.columns[:top]
    figure, (axes,) = panels(height=1 + 0.32 * len(names))
    spread = np.linspace(-0.3, 0.3, len(values))[np.argsort(np.sin(np.arange(len(values))))]
    for k, name in enumerate(names):
        ordered = factors_of(X)[name].kind == "continuous"
        colour = {"c": 100 * X[name].rank(pct=True)} if ordered else {"color": COLOURS[-1]}
        axes.scatter(values[name], k + spread, s=4, linewidths=0, **colour).set_clim(0, 100)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set_yticks(range(len(names)), short_names(names))
    axes.set(xlabel="SHAP value (log odds)", ylim=(len(names) - 0.5, -0.5))
    figure.colorbar(axes.collections[0], label="Percentile of the factor (grey: no order)")
    return figure


def _label(name: str, factor: Factor) -> str:
    return f"{short(name, 30)} ({factor.unit})" if factor.unit else short(name, 30)


def _name_ticks(axes: Axes, names: pd.Index) -> None:
    labels = short_names(names, 16)
    axes.set_xticks(range(len(labels)), labels, rotation=60, ha="right", fontsize=7)
