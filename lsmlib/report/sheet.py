"""The sheet to sign: ``map.pdf``, on A3 at a round scale."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import FuncFormatter
from numpy.typing import NDArray
from scipy.spatial import KDTree

from lsmlib.core.language import Language, Number, Text, number
from lsmlib.core.parallel import meanwhile
from lsmlib.core.study import Study
from lsmlib.report.briefing import Briefing
from lsmlib.report.fonts import width_of, wrapped
from lsmlib.report.plan_map import (
    Ranks,
    Terrain,
    draw_plan,
    lettering,
    letters_of,
    saved,
    write_names,
)
from lsmlib.report.style import Canvas, short, styled, tick_degrees


class _Layout(NamedTuple):
    """In millimetres: the sheet's size, and each part's left, bottom, width and height."""

    page: tuple[float, ...]
    map: tuple[float, ...]
    key: tuple[float, ...]
    inset: tuple[float, ...]
    notes: tuple[float, ...]
    names: tuple[float, ...]


_LAYOUTS = (
    _Layout(
        (420, 297),
        (22, 16, 270, 252),
        (304, 200, 106, 68),
        (304, 132, 106, 60),
        (304, 44, 106, 84),
        (304, 12, 106, 28),
    ),
    _Layout(
        (297, 420),
        (22, 124, 256, 268),
        (22, 44, 84, 70),
        (208, 44, 70, 66),
        (112, 10, 91, 104),
        (22, 12, 84, 28),
    ),
)
_POINT, _ROUND = 25.4 / 72, (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 10)
_CLOSER, _PIXELS = 4, 1800


def round_scale(metres: NDArray, millimetres: Sequence[float]) -> int:
    """Return the largest round scale at which an area fits a frame.

    >>> round_scale(np.array([26_000, 31_000]), (256, 298))
    125000
    """
    least = max(1.0, (1000 * metres / millimetres).max())
    power = 10 ** np.floor(np.log10(least))
    return int(np.ceil(power * next(step for step in _ROUND if step * power >= least)))


def sheet_terrain(study: Study) -> Callable[[], Terrain | None]:
    """Start to find the sheet's contours and streams, which need no map. Return what gives them."""
    return meanwhile(_terrain, replace(study, layers={}, zones=None))


def _terrain(study: Study) -> Terrain | None:
    return Terrain.of(Canvas.of(study, _PIXELS))


@styled
def sheet_pdf(briefing: Briefing) -> Callable[[], bytes]:
    """Start to draw the sheet, turned to give the larger scale. Return what gives it."""
    plan, language = briefing.plan, briefing.plan.study.context.language
    title, notes = language(briefing.title), [short(language(n), 2000) for n in briefing.notes]
    with lettering(letters := letters_of(plan, title, *notes)):
        heading = short(title, 120), language(briefing.in_short)
        figure = _sheet(briefing, heading, notes)
    return meanwhile(saved, partial(_pdf, title), figure, letters)


def _pdf(title: str, figure: Figure) -> bytes:
    about = {"Title": title, "Creator": "lsmlib"}
    FigureCanvasPdf(figure).print_figure(file := BytesIO(), 200, format="pdf", metadata=about)
    return file.getvalue()


def _sheet(briefing: Briefing, heading: tuple[str, str], notes: Sequence[str]) -> Figure:
    plan, ranks = briefing.plan, briefing.ranks
    canvas, language = Canvas.of(plan.study, _PIXELS), plan.study.context.language
    corners = np.reshape(canvas.bounds, (2, 2))
    metres = corners[1] - corners[0]
    layout = min(_LAYOUTS, key=lambda each: (metres / each.map[2:]).max())
    scale, size = round_scale(metres, layout.map[2:]), np.array(layout.page, float)
    figure = Figure(tuple(size / 25.4))
    terrain = briefing.terrain() if briefing.terrain else Terrain.of(canvas)

    def framed(box: tuple, shown: Canvas, middle: NDArray, scale: float) -> tuple[Axes, list]:
        axes = figure.add_axes(tuple(np.array(box) / np.tile(size, 2)), xticks=[], yticks=[])
        pixels = np.ptp(np.reshape(shown.bounds, (2, 2)), axis=0).max() * 1000 / scale * 6
        keys, half = draw_plan(axes, plan, shown, int(pixels), terrain), np.array(box[2:]) * scale
        across, up = np.transpose([middle - half / 2000, middle + half / 2000])
        axes.set(xlim=across, ylim=up, aspect="auto")
        axes.spines[:].set_visible(True)
        write_names(axes, plan, ranks, np.array(box[2:]) / _POINT)
        return axes, keys

    axes, keys = framed(layout.map, canvas, corners.mean(axis=0), scale)
    _graticule(axes, plan.study)
    paper = figure.add_axes((0, 0, 1, 1), xlim=(0, size[0]), ylim=(0, size[1]))
    paper.set_axis_off()
    middle, about = _closer_look(plan.study, ranks, corners.mean(axis=0))
    sides = np.array(layout.inset[2:]) * scale / _CLOSER / 1000
    middle = middle.clip(*np.sort([corners[0] + sides / 2, corners[1] - sides / 2], axis=0))
    near = Canvas.of(plan.study, 700, (*middle, 1.1 * sides.max()))
    framed(layout.inset, near, middle, scale / _CLOSER)
    axes.add_patch(
        Rectangle(tuple(middle - sides / 2), *sides, fill=False, lw=1.5, ls="--", zorder=3)
    )
    keys.append(Patch(fill=False, lw=1.5, ls="--", label=language(Text("frame of the inset"))))
    caption = Text("Inset: {about}, 1:{scale}", about=about, scale=round(scale / _CLOSER))
    left, bottom, width, height = layout.inset
    _fitted(paper, (left, bottom + height + 1.5), language(caption), 7.5, width)
    _fitted(paper, (22, size[1] - 14), heading[0], 17, size[0] - 40)
    _fitted(paper, (22, size[1] - 20.5), heading[1], 11, size[0] - 40)
    _scale_and_north(paper, layout.key, scale, language)
    _key(paper, layout.key, keys, language)
    _notes(paper, layout.notes, notes)
    _signatures(paper, layout.names, language)
    return figure


def _closer_look(study: Study, ranks: Ranks, middle: NDArray) -> tuple[NDArray, str]:
    """Return the inset's place and its subject: the first in rank, or the densest landslides."""
    for table in ranks.values():
        if table["rank"].notna().any():
            return table[["x", "y"]].to_numpy(float)[0], Text("where to go first")
    if len(slides := study.landslide_places()):
        apart = KDTree(slides).query(slides, [min(20, len(slides))])[0]
        return slides[apart.argmin()], Text("where landslides are densest")
    return middle, Text("the middle of the map")


def _fitted(paper: Axes, at: tuple[float, float], text: str, points: float, width: float) -> None:
    paper.text(*at, text, fontsize=min(points, width / _POINT / max(1, width_of(text))))


def _key(paper: Axes, box: tuple[float, ...], keys: list[Any], language: Language) -> None:
    """Draw the keys under the scale, in the columns that give them the largest letters."""
    left, bottom, width, height = box
    labels = [key.get_label().split("\n") for key in keys]
    widest = max(width_of(line) for lines in labels for line in lines) + 4

    def points(columns: int) -> float:
        parts = np.array_split([len(lines) for lines in labels], columns)
        rows = max(part.sum() for part in parts) + 1.2
        return min(8, width / _POINT / columns / widest, (height - 21) / _POINT / rows / 1.6)

    columns = max((1, 2, 3), key=points)
    place: dict[str, Any] = {"bbox_to_anchor": (left, bottom + height - 20), "loc": "upper left"}
    place |= {"bbox_transform": paper.transData, "borderaxespad": 0, "borderpad": 0}
    tight: dict[str, Any] = {"columnspacing": 1, "labelspacing": 0.4, "alignment": "left"}
    place |= {"title": language(Text("How likely landslides are")), "title_fontsize": 8.5}
    paper.legend(handles=keys, ncols=columns, fontsize=points(columns), **place, **tight)


def _notes(paper: Axes, box: tuple[float, ...], notes: Sequence[str]) -> None:
    left, bottom, width, height = box
    for points in np.arange(8, 2.9, -0.25):  # The largest letters at which all of it fits.
        parts = [wrapped(note, width / _POINT / points) for note in notes]
        if (line := 1.3 * points * _POINT) * sum(len(part) + 0.5 for part in parts) <= height:
            break
    top = bottom + height
    for part in parts:
        for text in part:
            paper.text(left, top := top - line, text, fontsize=points)
        top -= line / 2


def _signatures(paper: Axes, box: tuple[float, ...], language: Language) -> None:
    left, bottom, width, height = box
    across, up = left + width * np.array([0, 0.24, 0.54, 0.8, 1]), bottom + height * np.r_[0:1:5j]
    paper.vlines(across, up[0], up[-1], "black", lw=0.5)
    paper.hlines(up, across[0], across[-1], "black", lw=0.5)
    words = {(0, 2): Text("Author"), (0, 1): Text("Checked by"), (0, 0): Text("Revision")}
    words |= {(1, 3): Text("Name or number"), (2, 3): Text("Signature"), (3, 3): Text("Date")}
    for (column, row), text in words.items():
        room = np.diff(across)[column] - 2
        _fitted(paper, (across[column] + 1, up[row] + 2.5), language(text), 7.5, room)


def _scale_and_north(paper: Axes, box: tuple[float, ...], scale: int, language: Language) -> None:
    left, top = box[0], box[1] + box[3]
    _fitted(paper, (left, top - 4), language(Text("Scale 1:{scale} on A3", scale=scale)), 10, 62)
    most = 0.055 * scale
    power = 10 ** np.floor(np.log10(most))
    metres = power * max(step for step in (1, 2, 4, 5) if step * power <= most)
    length = 1000 * metres / scale
    for k, fill in enumerate("kwkw"):
        paper.add_patch(
            Rectangle((left + k * length / 4, top - 10), length / 4, 1.8, fc=fill, ec="k", lw=0.5)
        )
    unit, per = ("km", 1000) if metres >= 1000 else ("m", 1)
    under: dict[str, Any] = {"fontsize": 7.5, "ha": "center", "va": "top"}
    for part in (0, 0.5, 1):
        label = language(Number(f"{part * metres / per:g}")) + f" {unit}" * (part == 1)
        paper.text(left + part * length, top - 11, label, **under)
    paper.fill(left + np.array([69, 72, 75, 72]), top - np.array([13, 2, 13, 10]), "k")
    paper.text(left + 72, top - 14, language(Text("Grid north")), **under)


def _graticule(axes: Axes, study: Study) -> None:
    """Draw meridians and parallels, named below and on the left, and tick the grid opposite."""
    (west, east), (south, north) = limits = axes.get_xlim(), axes.get_ylim()
    for lines in tick_degrees(axes, study.crs, (west, south, east, north), 6, 8):
        axes.contour(*lines, colors="#333333", linewidths=0.25, linestyles="-")
    language = study.context.language
    metres = FuncFormatter(lambda value, _: f"{language(number(value))} m")
    for other in (axes.secondary_xaxis("top"), axes.secondary_yaxis("right")):
        for each in (other.xaxis, other.yaxis):
            each.set_major_formatter(metres)
        other.tick_params(labelsize=6.5, colors="#555555")
        other.tick_params("y", labelrotation=90)
    axes.set(xlim=limits[0], ylim=limits[1])
