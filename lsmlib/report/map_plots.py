"""Maps of classes, surfaces, zones, folds and factors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy.spatial import KDTree

from lsmlib.core.factor import Factor
from lsmlib.core.study import MAPPED, Study
from lsmlib.kernels.arrays import distinct_rows
from lsmlib.learn.class_weights import Classes
from lsmlib.learn.samples import Samples, positions
from lsmlib.learn.squares import Squares
from lsmlib.learn.validation import Validation
from lsmlib.maps.files import colour_scale
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.surface import Surface
from lsmlib.report.fonts import wrapped
from lsmlib.report.study_plots import add_dots, add_legend
from lsmlib.report.style import COLOURS, WIDTH, Canvas, label_of, short, short_names, styled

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
        colours = classes.colours[classes[canvas.part].astype(int) - 1]
        canvas.paint(panel, colours, palette=classes.colours)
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
            panel.legend(
                handles=keys,
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                ncols=2,
                borderaxespad=1.8,
            )
        else:
            key = figure.colorbar(scale, ax=panel, location="bottom", shrink=0.75)
            key.set_label(MEANINGS[kind])
            key.ax.locator_params("x", nbins=5)
    if keys := canvas.keys():
        add_legend(figure, keys)
    return figure


@styled
def plot_layers(study: Study, names: Sequence[str | int], label: str) -> Figure:
    """Draw continuous factors that share a unit, on one colour scale.

    Parameters
    ----------
    study
        The open study.
    names
        The factors to draw, or years of its rain.
    label
        The label of the colour scale.
    """
    canvas = Canvas.of(study, 600)
    figure, axes = canvas.panels(len(names))
    layers = [
        (study.layers[n] if isinstance(n, str) else study.rain[n])[canvas.part] for n in names
    ]
    shown = np.concatenate([layer[canvas.status == MAPPED] for layer in layers])
    scale = ScalarMappable(Normalize(shown.min(), shown.max()), "YlGnBu")
    for panel, name, layer in zip(axes, names, layers, strict=True):
        canvas.paint(panel, scale.to_rgba(layer))
        panel.set_title(short(str(name).strip("()").capitalize()))
    figure.colorbar(scale, ax=axes, label=label, location="bottom", shrink=0.4)
    return figure


@styled
def plot_places(study: Study, places: Mapping[str, NDArray], factor: str | None = None) -> Figure:
    """Draw sets of places over the terrain, or over a continuous factor.

    Parameters
    ----------
    study
        The open study.
    places
        Rows of x and y, by the label of their key.
    factor
        The factor that colours the ground.
    """
    canvas = Canvas.of(study, 700)
    figure, (axes,) = canvas.panels(1)
    colours = np.full((*canvas.status.shape, 4), 0.97)
    if factor:
        values = study.layers[factor][canvas.part]
        pale = ListedColormap(colormaps["Blues"](np.linspace(0.55, 0.02, 64)))
        scale = ScalarMappable(Normalize(*np.nanquantile(values, [0, 0.9])), pale)
        colours, label = scale.to_rgba(values), label_of(short(factor), study.factors[factor])
        figure.colorbar(scale, ax=axes, label=label, shrink=0.7, extend="max")
    canvas.paint(axes, colours)
    inks = COLOURS[1], COLOURS[0], "black", *COLOURS[2:]
    pairs = zip(places.items(), inks, strict=False)
    keys = [add_dots(axes, xy, label, ink) for (label, xy), ink in pairs]
    for key in keys:
        key.set_sizes([np.clip(4000 / max(1, sum(map(len, places.values()))), 1.5, 22)])
    add_legend(figure, keys)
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
    canvas.paint(axes, colours.take(study.zones[canvas.part], axis=0, mode="clip"), palette=colours)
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


MOST_MAPS, MOST_NAMED = 24, 17
# In points: the letters of a small map's key, and its lines.
_KEY_SIZE, _LINE = 7.5, 9.5
# Okabe and Ito's, and then Paul Tol's. Grey stands for the classes without a name.
_CLASS_COLOURS = to_rgba_array(
    [
        *COLOURS[:6],
        *("#F0E442", "#332288", "#882255", "#999933", "#117733", "#AA4499"),
        *("#44AA99", "#DDCC77", "#99DDFF", "#661100", "#FFAABB", "#BBCC33"),
    ]
)


@styled
def plot_factors(study: Study, classes: Classes | None = None) -> Figure:
    """Draw a small map of each of the first 24 factors.

    Colours span the middle 96% of a measurement, and name up to 18 classes.

    Parameters
    ----------
    study
        The study.
    classes
        A fitted :class:`Classes`, to draw each measurement in its classes.
    """
    canvas, names = Canvas.of(study, 220), list(study.factors)[:MOST_MAPS]
    west, south, east, north = canvas.bounds
    across = 3 if east - west > 1.6 * (north - south) else 4
    columns, width = min(across, len(names)), WIDTH / across
    # Sizes are in inches, and set by hand: a layout engine would take seconds over so many keys.
    height = float(np.clip((width - 0.2) * (north - south) / (east - west), 0.7, 2.2))
    shown, letters = canvas.status == MAPPED, (72 * width - 22) / _KEY_SIZE
    layers = {name: study.layers[name][canvas.part] for name in names}
    keys = {name: _key(study.factors[name], layers[name][shown], letters) for name in names}
    lines = [sum(text.count("\n") + 1 for text in key.values()) for key in keys.values()]
    starts = range(0, len(names), across)
    rows = [height + max(0.65, 0.4 + max(lines[k : k + across]) * _LINE / 72) for k in starts]
    figure, size = Figure((width * columns, sum(rows))), np.tile([width * columns, sum(rows)], 2)
    for number, name in enumerate(names):
        row, column = divmod(number, across)
        left, bottom = width * column + 0.1, sum(rows[row:]) - 0.22 - height
        axes = figure.add_axes(tuple([left, bottom, width - 0.2, height] / size))
        factor, values = study.factors[name], layers[name]
        if factor.categories:
            colours = _classes(axes, keys[name], values)
        else:
            key = figure.add_axes(tuple([left + 0.2, bottom - 0.12, width - 0.6, 0.07] / size))
            if classes is None:
                colours = _measures(key, factor, values, shown)
            else:
                colours = _steps(key, classes, name, values)
        is_stepped = factor.categories or classes is not None
        palette = distinct_rows(colours.reshape(-1, 4))[0] if is_stepped else None
        canvas.paint(axes, colours, palette=palette, ticks=number == 0)
        axes.xaxis.set_ticks_position("top")
        title = label_of(short(name, 22), factor)
        axes.set_title(title, fontsize=7.5, pad=3 if row else 13, y=1)
    return figure


def _key(factor: Factor, values: NDArray, letters: float) -> dict[int, str]:
    """Return the whole names of a factor's commonest classes by their codes; the rest under −1."""
    if not factor.categories:
        return {}
    codes, counts = np.unique(values.astype(int), return_counts=True)
    # The line that would say "1 more" can name that class.
    first = codes[np.argsort(-counts, kind="stable")][: MOST_NAMED + (len(codes) == MOST_NAMED + 1)]
    names = short_names([factor.categories[code] for code in first], 80)
    found = {int(k): "\n".join(wrapped(n, letters)) for k, n in zip(first, names, strict=True)}
    return found | ({-1: f"{len(codes) - len(first)} more"} if len(codes) > len(first) else {})


def _classes(axes: Axes, key: dict[int, str], values: NDArray) -> NDArray:
    palette, top = np.full((max(key, default=0) + 2, 4), 0.8), -4.0
    for k, (code, text) in enumerate(key.items()):
        palette[code] = _CLASS_COLOURS[k] if code >= 0 else 0.8
        style: dict[str, Any] = {"fontsize": _KEY_SIZE, "va": "top", "linespacing": 1.2}
        for words, ink, left in (("■", palette[code], 0), (text, "black", 9)):
            place = (0, 0), (left, top), "axes fraction", "offset points"
            axes.annotate(words, *place, color=ink, **style)
        top -= _LINE * (text.count("\n") + 1)
    return palette.take(np.nan_to_num(values).astype(int), axis=0, mode="clip")


def _measures(key: Axes, factor: Factor, values: NDArray, shown: NDArray) -> NDArray:
    is_round = factor.kind == "circular"
    low, high = (0, 360) if is_round else np.quantile(values[shown], [0.02, 0.98])
    scale = ScalarMappable(Normalize(low, high), "twilight" if is_round else "viridis")
    key.imshow([np.linspace(low, high, 64)], scale.cmap, aspect="auto")
    key.set_axis_off()
    for side, value in enumerate((low, high)):
        value = 0 if abs(value) < 1e-6 * (high - low) else value
        _under(key, side, value)
    return np.where(np.isnan(values)[..., None], 0.8, scale.to_rgba(values))


def _steps(key: Axes, classes: Classes, name: str, values: NDArray) -> NDArray:
    """Colour a measurement by its classes. The key gives the first limit and the last."""
    breaks, is_round = classes.breaks_[name], classes.factors_[name].kind == "circular"
    count = len(classes.labels_[name]) - is_round
    shades = np.arange(count) / (count if is_round else max(1, count - 1))
    palette = colormaps["twilight" if is_round else "viridis"](shades)
    key.imshow([palette], aspect="auto")
    key.set_axis_off()
    for k in {0, count - 2} if count > 1 else ():
        _under(key, (k + 1) / count, breaks[k])
    codes = classes.column(pd.DataFrame({name: values.ravel()}), name).codes
    return np.vstack([palette, [0.8] * 4])[codes.reshape(values.shape)]


def _under(key: Axes, place: float, value: float) -> None:
    text = (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2g}").replace("-", "−")
    key.text(place, -0.5, text, ha="center", va="top", fontsize=_KEY_SIZE, transform=key.transAxes)


@styled
def plot_squares(study: Study, squares: Squares, names: Sequence[str]) -> Figure:
    """Draw continuous factors as the detector sees them, with one value a square.

    Parameters
    ----------
    study
        The study.
    squares
        From :func:`grid_squares`.
    names
        The factors to draw.
    """
    canvas, grid = Canvas.of(study, 500), squares.grid
    west, south, east, north = canvas.bounds
    rows, columns = canvas.status.shape
    x = west + (np.arange(columns) + 0.5) * (east - west) / columns
    y = north - (np.arange(rows) + 0.5) * (north - south) / rows
    places = squares.table.index.get_indexer(grid.locate(*np.meshgrid(x, y)).ravel()).reshape(
        rows, columns
    )
    figure, axes = canvas.panels(len(names))
    for panel, name in zip(axes, names, strict=True):
        values = squares.table[name].to_numpy()
        scale = ScalarMappable(Normalize(*np.nanquantile(values, [0.02, 0.98])), "viridis")
        canvas.paint(
            panel, scale.to_rgba(values[places]), (places >= 0) & (canvas.status == MAPPED)
        )
        label = label_of(short(name), study.factors[name])
        figure.colorbar(scale, ax=panel, label=label, location="bottom", shrink=0.75)
    return figure
