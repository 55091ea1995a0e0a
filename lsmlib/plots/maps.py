"""Maps over a hillshade."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from lsmlib.core.study import MAPPED, NO_DATA, OUTSIDE, Study
from lsmlib.maps.files import colour_scale
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.surface import Surface
from lsmlib.plots.canvas import Canvas
from lsmlib.plots.style import COLOURS, short, styled
from lsmlib.sampling.samples import Samples, positions
from lsmlib.scores.validation import Validation

GROUND = ListedColormap(colormaps["gist_earth"](np.linspace(0.45, 1, 256)) * 0.6 + 0.4)
GAP, RED = "#7b3294", "#b2182b"
MEANINGS = {
    "susceptibility": "Susceptibility index",
    "uncertainty": "Standard deviation of the index",
    "stability": "Share of refits in the same class",
    "dissimilarity": "Dissimilarity index",
    "disagreement": "Range of percentiles",
    "change": "Change in the index",
}


@styled
def plot_study(study: Study) -> Figure:
    """Draw the terrain, the used and the dropped landslides, and where a factor has no data."""
    canvas = Canvas.of(study)
    figure, (axes,) = canvas.panels(1)
    slides = study.landslides["cell"].to_numpy()
    if canvas.points is None:
        keys = _paint_ground(canvas, axes)
    else:
        stable = canvas.status == MAPPED
        stable[slides] = False
        canvas.paint(axes, np.tile(to_rgba(COLOURS[5]), (len(stable), 1)), stable)
        keys = [Patch(color=COLOURS[5], label="rows without a landslide")]
    if study.lost:
        keys.append(_dots(axes, np.array(study.lost), "dropped landslides", COLOURS[0]))
    if len(slides):
        keys.insert(0, _dots(axes, study.landslide_places(), "landslides", RED))
    if keys:
        add_legend(figure, keys)
    return figure


@styled
def plot_classes(maps: Mapping[str, ClassMap], landslides: Samples | None = None) -> Figure:
    """Draw class maps side by side, with held-out landslides on top."""
    first = next(iter(maps.values()))
    canvas = Canvas.of(first.surface.study, 900 if len(maps) == 1 else 600)
    figure, axes = canvas.panels(len(maps))
    keys: list[Any] = _patches(first.names, first.colours) + canvas.keys()
    for panel, (title, classes) in zip(axes, maps.items(), strict=True):
        canvas.paint(panel, classes.colours[classes[canvas.part].astype(int) - 1])
        panel.set_title(short(title, 44))
    if landslides is not None and canvas.points is None:
        places = positions(landslides.landslides.X)
        keys += [[_dots(panel, places, "held-out landslides", "#00b0f0") for panel in axes][-1]]
    add_legend(figure, keys)
    return figure


@styled
def plot_surfaces(surfaces: Mapping[str, Surface]) -> Figure:
    """Draw surfaces by their kind: susceptibility, uncertainty, applicability and so on."""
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
            figure.colorbar(scale, ax=panel, label=MEANINGS[kind], location="bottom", shrink=0.75)
    if keys := canvas.keys():
        add_legend(figure, keys)
    return figure


@styled
def plot_layers(study: Study, names: Sequence[str], label: str) -> Figure:
    """Draw continuous factors that share a unit, on one colour scale."""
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
    """Draw the zones and the landslides."""
    assert study.zones
    canvas = Canvas.of(study)
    figure, (axes,) = canvas.panels(1)
    colours = _apart(len(study.zone_names))
    canvas.paint(axes, colours.take(study.zones[canvas.part], axis=0, mode="clip"))
    keys: list[Any] = _patches(study.zone_names, colours)
    if canvas.points is None:
        keys.append(_dots(axes, study.landslide_places(), "landslides", "black"))
    add_legend(figure, keys)
    return figure


@styled
def plot_folds(study: Study, validation: Validation) -> Figure:
    """Draw the test rows of each fold in the first repeat."""
    canvas = Canvas.of(study)
    figure, (axes,) = canvas.panels(1)
    canvas.paint(axes, np.ones((*canvas.status.shape, 4)))
    folds = [validation.samples[test] for _, test in validation.folds[: validation.count]]
    colours = _apart(len(folds))
    for rows, colour in zip(folds, colours, strict=True):
        x, y = positions(rows.X).T
        axes.scatter(x, y, s=3, color=colour, linewidths=0)
    dots = _dots(axes, positions(validation.samples.landslides.X), "landslides", "black")
    add_legend(figure, [*_patches([f"fold {k + 1}" for k in range(len(folds))], colours), dots])
    return figure


def _paint_ground(canvas: Canvas, axes: Axes) -> list[Any]:
    """Colour the study area by height, and its gaps; return the legend's keys."""
    inside, gaps = canvas.status != OUTSIDE, canvas.status == NO_DATA
    heights = np.full(inside.shape, np.nan) if canvas.heights is None else canvas.heights
    known = heights[inside & ~np.isnan(heights)]
    scale = ScalarMappable(Normalize(min(known, default=0), max(known, default=1)), GROUND)
    if len(known):
        axes.figure.colorbar(scale, ax=axes, label="Elevation (m)", shrink=0.7, aspect=15)
    colours = scale.to_rgba(np.nan_to_num(heights))
    colours[gaps] = to_rgba(GAP)
    canvas.paint(axes, colours, inside)
    return [Patch(color=GAP, label="a factor has no data")] * bool(gaps.any()) + canvas.keys()


def _apart(count: int) -> NDArray:
    if count > 6:
        return colormaps["turbo"](np.linspace(0.05, 0.95, count))
    return 0.75 * to_rgba_array(COLOURS[:count]) + 0.25


def _dots(axes: Axes, places: NDArray, label: str, colour: str) -> Any:
    size = np.clip(2500 * axes.get_position().width / max(1, len(places)), 0.8, 6)
    return axes.scatter(places[:, 0], places[:, 1], s=size, color=colour, linewidths=0, label=label)


def _patches(names: Sequence[str], colours: NDArray) -> list[Patch]:
    pairs = zip(names, colours, strict=True)
    return [Patch(facecolor=c, edgecolor="#999999", label=short(n, 24)) for n, c in pairs]


def add_legend(figure: Figure, keys: list[Any]) -> None:
    """Put the keys under a figure, in as many rows as they need."""
    inches = sum(0.35 + 0.07 * len(key.get_label()) for key in keys)
    columns = -(-len(keys) // int(np.ceil(inches / figure.get_figwidth())))
    tight: dict[str, Any] = {"handlelength": 1.2, "handletextpad": 0.4, "columnspacing": 1.2}
    legend = figure.legend(handles=keys, loc="outside lower center", ncols=columns, **tight)
    for handle in legend.legend_handles:
        if hasattr(handle, "set_sizes"):
            handle.set_sizes([12])  # type: ignore[union-attr]
