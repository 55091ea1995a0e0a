"""Maps over a hillshade."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy.spatial import KDTree

from lsmlib.core.study import MAPPED, Study
from lsmlib.maps.files import colour_scale
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.surface import Surface
from lsmlib.plots.canvas import Canvas
from lsmlib.plots.study import add_dots, add_legend
from lsmlib.plots.style import COLOURS, short, short_names, styled
from lsmlib.sampling.samples import Samples, positions
from lsmlib.scores.validation import Validation

MEANINGS = {
    "susceptibility": "Susceptibility index",
    "uncertainty": "Standard deviation of the index",
    "stability": "Share of refits in the same class",
    "dissimilarity": "Dissimilarity index",
    "disagreement": "Range of percentiles",
    "change": "Change in the index",
}


@styled
def plot_classes(
    maps: Mapping[str, ClassMap], landslides: Samples | None = None, detail: float | None = None
) -> Figure:
    """Draw class maps side by side, with held-out landslides on top.

    Parameters
    ----------
    maps
        Class maps, by name.
    landslides
        Samples whose landslides are drawn.
    detail
        Draw only a square of so many metres, where those landslides are densest.
    """
    first = next(iter(maps.values()))
    canvas = Canvas.of(first.surface.study, 900 if len(maps) == 1 else 600)
    if detail and landslides is not None and canvas.points is None:
        places = positions(landslides.landslides.X)
        near = KDTree(places).query_ball_point(places, detail / 2, np.inf, return_length=True)
        canvas = Canvas.of(first.surface.study, 600, (*places[near.argmax()], detail))
    figure, axes = canvas.panels(len(maps))
    keys: list[Any] = _patches(first.names, first.colours) + canvas.keys()
    for panel, (title, classes) in zip(axes, maps.items(), strict=True):
        canvas.paint(panel, classes.colours[classes[canvas.part].astype(int) - 1])
        panel.set_title(short(title, 44))
    if landslides is not None and canvas.points is None:
        places = positions(landslides.landslides.X)
        places = places[((places >= canvas.bounds[:2]) & (places <= canvas.bounds[2:])).all(axis=1)]
        keys += [[add_dots(panel, places, "held-out landslides", "#00b0f0") for panel in axes][-1]]
    add_legend(figure, keys)
    return figure


@styled
def plot_surfaces(surfaces: Mapping[str, Surface]) -> Figure:
    """Draw surfaces by their kind: susceptibility, uncertainty, applicability and so on.

    Parameters
    ----------
    surfaces
        Surfaces by kind, such as ``"uncertainty"``.
    """
    canvas = Canvas.of(next(iter(surfaces.values())).study, 600)
    figure, axes = canvas.panels(len(surfaces))
    for panel, (kind, surface) in zip(axes, surfaces.items(), strict=True):
        colours, low, high = colour_scale(kind, surface)
        scale = ScalarMappable(Normalize(low, high), colours)
        canvas.paint(panel, scale.to_rgba(surface.layer[canvas.part]))
        panel.set_title(kind.capitalize())
        if kind == "applicability":
            keys = _patches(("outside", "inside"), scale.to_rgba(np.array([0, 1])))
            panel.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
        else:
            key = figure.colorbar(scale, ax=panel, location="bottom", shrink=0.75)
            key.set_label(MEANINGS[kind])
            key.ax.locator_params("x", nbins=5)
    if keys := canvas.keys():
        add_legend(figure, keys)
    return figure


@styled
def plot_layers(study: Study, names: Sequence[str], label: str) -> Figure:
    """Draw continuous factors that share a unit, on one colour scale.

    Parameters
    ----------
    study
        The open study.
    names
        The factors to draw.
    label
        The label of the colour scale.
    """
    canvas = Canvas.of(study, 600)
    figure, axes = canvas.panels(len(names))
    layers = [study.layers[name][canvas.part] for name in names]
    shown = np.concatenate([layer[canvas.status == MAPPED] for layer in layers])
    scale = ScalarMappable(Normalize(shown.min(), shown.max()), "YlGnBu")
    for panel, name, layer in zip(axes, names, layers, strict=True):
        canvas.paint(panel, scale.to_rgba(layer))
        panel.set_title(short(name.strip("()").capitalize()))
    figure.colorbar(scale, ax=axes, label=label, location="bottom", shrink=0.4)
    return figure


@styled
def plot_zones(study: Study) -> Figure:
    """Draw the zones and the landslides.

    Parameters
    ----------
    study
        A study with zones.
    """
    assert study.zones
    canvas = Canvas.of(study)
    figure, (axes,) = canvas.panels(1)
    colours = _apart(len(study.zone_names))
    canvas.paint(axes, colours.take(study.zones[canvas.part], axis=0, mode="clip"))
    keys: list[Any] = _patches(study.zone_names, colours)
    if canvas.points is None:
        keys.append(add_dots(axes, study.landslide_places(), "landslides", "black"))
    add_legend(figure, keys)
    return figure


@styled
def plot_folds(study: Study, validation: Validation) -> Figure:
    """Draw the test rows of each fold in the first repeat.

    Parameters
    ----------
    study
        The open study.
    validation
        From :func:`cross_validate`.
    """
    canvas = Canvas.of(study)
    figure, (axes,) = canvas.panels(1)
    canvas.paint(axes, np.ones((*canvas.status.shape, 4)))
    folds = [validation.samples[test] for _, test in validation.folds[: validation.count]]
    colours = _apart(len(folds))
    for rows, colour in zip(folds, colours, strict=True):
        x, y = positions(rows.X).T
        axes.scatter(x, y, s=3, color=colour, linewidths=0)
    dots = add_dots(axes, positions(validation.samples.landslides.X), "landslides", "black")
    add_legend(figure, [*_patches([f"fold {k + 1}" for k in range(len(folds))], colours), dots])
    return figure


def _apart(count: int) -> NDArray:
    if count > 6:
        return colormaps["turbo"](np.linspace(0.05, 0.95, count))
    return 0.75 * to_rgba_array(COLOURS[:count]) + 0.25


def _patches(names: Sequence[str], colours: NDArray) -> list[Patch]:
    pairs = zip(short_names(names, 24), colours, strict=True)
    return [Patch(facecolor=c, edgecolor="#999999", label=n) for n, c in pairs]
