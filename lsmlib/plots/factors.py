"""Maps of the factors themselves, by cell and by square."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

from lsmlib.core.factor import Factor
from lsmlib.core.study import MAPPED, Study
from lsmlib.plots.canvas import Canvas
from lsmlib.plots.style import WIDTH, short, short_names, styled
from lsmlib.sampling.squares import Squares

MOST_MAPS, MOST_NAMED = 24, 6


@styled
def plot_factors(study: Study) -> Figure:
    """Draw a small map of each of the first 24 factors.

    Colours span the middle 96% of a measurement, and name the commonest classes.

    Parameters
    ----------
    study
        The study.
    """
    canvas, names = Canvas.of(study, 220), list(study.factors)[:MOST_MAPS]
    west, south, east, north = canvas.bounds
    across = 3 if east - west > 1.6 * (north - south) else 4
    columns, width = min(across, len(names)), WIDTH / across
    # Sizes are in inches, and set by hand: a layout engine would take seconds over so many keys.
    height = float(np.clip((width - 0.2) * (north - south) / (east - west), 0.7, 2.2))
    is_classed = [bool(study.factors[name].categories) for name in names]
    starts = range(0, len(names), across)
    rows = [height + (1.1 if any(is_classed[k : k + across]) else 0.65) for k in starts]
    figure, size = Figure((width * columns, sum(rows))), np.tile([width * columns, sum(rows)], 2)
    for number, name in enumerate(names):
        row, column = divmod(number, across)
        left, bottom = width * column + 0.1, sum(rows[row:]) - 0.22 - height
        axes = figure.add_axes(tuple([left, bottom, width - 0.2, height] / size))
        factor, values = study.factors[name], study.layers[name][canvas.part]
        if factor.categories:
            colours = _classes(axes, factor, values, canvas.status == MAPPED)
        else:
            key = figure.add_axes(tuple([left + 0.2, bottom - 0.12, width - 0.6, 0.07] / size))
            colours = _measures(key, factor, values, canvas.status == MAPPED)
        canvas.paint(axes, colours)
        axes.set_title(
            short(name, 22) + f" ({factor.unit})" * bool(factor.unit), fontsize=7.5, pad=3
        )
    return figure


def _classes(axes: Axes, factor: Factor, values: NDArray, shown: NDArray) -> NDArray:
    counts = np.bincount(values[shown].astype(int), minlength=len(factor.categories))
    present = (counts > 0).sum()
    # The line that would say "1 more" can name that class.
    named = MOST_NAMED if present > MOST_NAMED + 1 else present
    first = np.argsort(-counts, kind="stable")[:named]
    palette = np.full((len(counts), 4), 0.8)
    palette[first] = colormaps["Set2"](np.arange(len(first)))
    lines = short_names([factor.categories[code] for code in first], 24)
    rest = present - len(first)
    lines += [f"{rest} more"] * bool(rest)
    for k, (text, colour) in enumerate(zip(lines, [*palette[first], "0.8"], strict=False)):
        for words, ink, left in (("■", colour, 0), (text, "black", 8)):
            axes.annotate(
                words,
                (0, 0),
                (left, -9 - 7.5 * k),
                "axes fraction",
                "offset points",
                color=ink,
                fontsize=6.5,
            )
    return palette.take(np.nan_to_num(values).astype(int), axis=0, mode="clip")


def _measures(key: Axes, factor: Factor, values: NDArray, shown: NDArray) -> NDArray:
    is_round = factor.kind == "circular"
    low, high = (0, 360) if is_round else np.quantile(values[shown], [0.02, 0.98])
    scale = ScalarMappable(Normalize(low, high), "twilight" if is_round else "viridis")
    key.imshow([np.linspace(low, high, 64)], scale.cmap, aspect="auto")
    key.set_axis_off()
    for side, value in enumerate((low, high)):
        value = 0 if abs(value) < 1e-6 * (high - low) else value
        text = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2g}"
        key.text(
            side,
            -0.5,
            text.replace("-", "−"),
            ha="center",
            va="top",
            fontsize=6.5,
            transform=key.transAxes,
        )
    return np.where(np.isnan(values)[..., None], 0.8, scale.to_rgba(values))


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
        values, unit = squares.table[name].to_numpy(), study.factors[name].unit
        scale = ScalarMappable(Normalize(*np.nanquantile(values, [0.02, 0.98])), "viridis")
        canvas.paint(
            panel, scale.to_rgba(values[places]), (places >= 0) & (canvas.status == MAPPED)
        )
        label = short(name) + f" ({unit})" * bool(unit)
        figure.colorbar(scale, ax=panel, label=label, location="bottom", shrink=0.75)
    return figure
