"""A study's terrain and landslides. It needs no model, so `lsmlib check` starts quickly."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from lsmlib.core.study import MAPPED, NO_DATA, OUTSIDE, Study
from lsmlib.report.style import COLOURS, Canvas, panels, styled

GROUND = ListedColormap(colormaps["gist_earth"](np.linspace(0.45, 1, 256)) * 0.6 + 0.4)
GAP, RED = "#7b3294", "#b2182b"


@styled
def plot_study(study: Study) -> Figure:
    """Draw the terrain, the used and the dropped landslides, and where a factor has no data.

    Parameters
    ----------
    study
        The open study.
    """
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
        keys.append(add_dots(axes, np.array(study.lost), "dropped landslides", COLOURS[0]))
    if len(slides):
        keys.insert(0, add_dots(axes, study.landslide_places(), "landslides", RED))
    if keys:
        add_legend(figure, keys)
    return figure


@styled
def plot_displacement(found: Any) -> Figure:
    """Draw how steep the ground under the landslides is for each shift, from a `Displacement`."""
    figure, (axes,) = panels(1, 1, 5, 6.5)
    half = found.step * len(found.ranks) / 2
    image = axes.imshow(100 * found.ranks, extent=(-half, half, -half, half), cmap="viridis")
    figure.colorbar(image, ax=axes, label="Slope under the landslides (mean percentile)")
    axes.plot(0, 0, "X", color="white", mec="black", ms=10, label="as given")
    axes.plot(
        *found.shift, "o", mfc="none", mec=RED, mew=2, ms=16, label=f"shift: {list(found.shift)}"
    )
    axes.set(xlabel="Moved east (m)", ylabel="Moved north (m)")
    axes.set_title("Landslides that lie right have their peak in the middle")
    add_legend(figure, list(axes.lines))
    return figure


def _paint_ground(canvas: Canvas, axes: Axes) -> list[Any]:
    """Colour the study area by height, and its gaps; return the legend's keys."""
    inside, gaps = canvas.status != OUTSIDE, canvas.status == NO_DATA
    heights = np.full(inside.shape, np.nan) if canvas.heights is None else canvas.heights
    known = heights[inside & ~np.isnan(heights)]
    scale = ScalarMappable(Normalize(*(known.min(), known.max()) if len(known) else (0, 1)), GROUND)
    if len(known):
        axes.figure.colorbar(scale, ax=axes, label="Elevation (m)", shrink=0.7, aspect=15)
    colours = scale.to_rgba(np.nan_to_num(heights))
    colours[gaps] = to_rgba(GAP)
    canvas.paint(axes, colours, inside)
    return [Patch(color=GAP, label="a factor has no data")] * bool(gaps.any()) + canvas.keys()


def add_dots(axes: Axes, places: NDArray, label: str, colour: str) -> Any:
    """Draw places, smaller the more they are."""
    size = np.clip(2500 * axes.get_position().width / max(1, len(places)), 0.8, 6)
    return axes.scatter(places[:, 0], places[:, 1], s=size, color=colour, linewidths=0, label=label)


def add_legend(figure: Figure, keys: list[Any]) -> None:
    """Put the keys under a figure, in as many rows as they need."""
    inches = sum(0.35 + 0.07 * max(map(len, key.get_label().split("\n"))) for key in keys)
    columns = -(-len(keys) // int(np.ceil(inches / figure.get_figwidth())))
    tight: dict[str, Any] = {"handlelength": 1.2, "handletextpad": 0.4, "columnspacing": 1.2}
    legend = figure.legend(handles=keys, loc="outside lower center", ncols=columns, **tight)
    for handle in legend.legend_handles:
        if hasattr(handle, "set_sizes"):
            handle.set_sizes([12])  # type: ignore[union-attr]
