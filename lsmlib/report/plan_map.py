"""The planner's map as a picture: the classes, what stands on them, and a key for each symbol."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import shapely
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from lsmlib.core.language import Number, Text
from lsmlib.core.parallel import meanwhile
from lsmlib.core.study import MAPPED
from lsmlib.factors.shapes import paths_of, simple_parts
from lsmlib.maps.plan import CLASS, DOUBTFUL, RUNOUT, Plan
from lsmlib.report import wording
from lsmlib.report.fonts import fonts_for, width_of, wrapped
from lsmlib.report.pixels import show_cells
from lsmlib.report.study_plots import add_legend
from lsmlib.report.style import HALO, Canvas, png_of, shading_depth, short, styled

BLUE, GREY, BORDER, SLIDE = "#0057b8", "#4a4a4a", "#5e3c99", "#00e0d0"
WATER, CONTOUR = "#1c9bff", "#3d2410"
# One for each of the twenty layers that a study may have.
INKS = (
    *("#000000", "#00692c", "#b5179e", "#0b5563"),
    *map(to_hex, colormaps["tab20b"]([0, 4, 8, 16, 2, 5, 9, 17])),
    *map(to_hex, colormaps["Dark2"].colors),  # type: ignore[attr-defined]
)
MARKS, DASHES = "osD^", ("-", (0, (5, 1)), (0, (1, 1)), "-.")
SYNTHETIC = Text("SYNTHETIC")
# More vertices than this are drawn as a picture. The size and the room of a name are in points.
_MOST_VERTICES, _NAME_SIZE, _ROOM_OF_A_NAME = 20_000, 6.5, 7000
Ranks = Mapping[str, pd.DataFrame]


def letters_of(plan: Plan, *more: str) -> str:
    """Return each letter of a map's words and names, and of ``more`` text."""
    language = plan.study.context.language
    names = ("".join(places.names) for places in _named(plan).values())
    words = (*language.words.values(), *wording.class_names(plan), *plan.exposure, *names, *more)
    return "".join({*"".join(words)})


def lettering(letters: str) -> Any:
    """Return a context with the fonts for some letters."""
    return rc_context({"font.family": fonts_for(letters)[0]})


@styled
def saved(save: Callable[[Figure], bytes], figure: Figure, letters: str) -> bytes:
    """Return a figure's file. Another process may do this, and must find the fonts anew."""
    with lettering(letters):
        return save(figure)


@styled
def plan_png(plan: Plan, ranks: Ranks) -> Callable[[], bytes]:
    """Start to draw the map for the printed report. Return what gives it."""
    with lettering(letters := letters_of(plan)):
        canvas = Canvas.of(plan.study, 900)
        figure, (axes,) = canvas.panels(1)
        add_legend(figure, draw_plan(axes, plan, canvas, 900))
        canvas.frame(axes, mark=plan.study.context.language(SYNTHETIC))
        write_names(axes, plan, ranks, 0.75 * 72 * figure.get_size_inches())
    return meanwhile(saved, png_of, figure, letters)


def draw_plan(
    axes: Axes, plan: Plan, canvas: Canvas, pixels: int, terrain: "Terrain | None" = None
) -> list[Any]:
    """Draw all layers, with about so many pixels along the longer side. Return their keys."""
    language, (west, south, east, north) = plan.study.context.language, canvas.bounds
    pairs = zip(wording.class_names(plan)[1:], plan.classes.colours, strict=True)
    keys: dict[Any, str] = {Patch(fc=c, ec="#999999"): n for n, c in pairs}
    keys = dict(reversed(keys.items()))
    if canvas.points is None:
        show_cells(axes, _picture(plan, canvas, pixels, bool(terrain)), canvas.bounds)
        hatched: dict[str, Any] = {"facecolor": "white", "linewidth": 0.5}
        if (canvas.status != MAPPED).any():
            keys[Patch(facecolor="#e0e0e0", edgecolor="#999999")] = wording.NOT_MAPPED
        if plan.angle:
            keys[Patch(edgecolor=BLUE, hatch="....", **hatched)] = wording.REACHED
        if plan.shares[DOUBTFUL]:
            keys[Patch(edgecolor=GREY, hatch="////", **hatched)] = wording.DOUBTED
        keys |= terrain.draw(axes, canvas) if terrain else {}
    else:
        keys |= _rows(axes, plan, canvas, pixels)
    if len(slides := plan.study.landslide_places()):
        seen = ((slides >= (west, south)) & (slides <= (east, north))).all(axis=1)
        dot: dict[str, Any] = {"marker": "o", "color": SLIDE, "mec": "black", "mew": 0.1}
        keys[_dots(axes, slides[seen], dot, 1.9 if terrain else 1, 0.7)] = wording.SLIDES
    if plan.districts:
        border = {"color": BORDER, "linewidth": 1.4}
        keys[_lines(axes, _within(plan.districts.shapes, canvas), border)] = wording.DISTRICTS
    for k, (name, places) in enumerate(plan.shown.items()):
        parts, _ = simple_parts(_within(places.shapes, canvas))
        spots = shapely.get_coordinates(parts[shapely.get_dimensions(parts) == 0])
        is_area = 2 * (shapely.get_dimensions(parts) == 2).sum() > len(parts)
        dashes = "-" if is_area or k < 4 else DASHES[k % 4]
        line = _lines(axes, parts, {"color": INKS[k], "linewidth": 0.8, "linestyle": dashes})
        dot = {"color": INKS[k], "marker": MARKS[k % 4], "mec": "white", "mew": 0.4}
        key = [Patch(facecolor="none", edgecolor=INKS[k]) if is_area else line]
        key += [_dots(axes, spots, dot)]
        keys[key[2 * len(spots) > len(parts)]] = wording.layer_name(name)
    for each, label in keys.items():
        # Matplotlib hides a key whose label starts with an underscore.
        each.set_label("\n".join(wrapped(short(language(label), 120).replace("_", " "), 17)))
    return list(keys)


def _within(shapes: NDArray, canvas: Canvas) -> NDArray:
    boxes, frame = shapely.bounds(shapes), canvas.bounds
    return shapes[((boxes[:, :2] <= frame[2:]) & (boxes[:, 2:] >= frame[:2])).all(axis=1)]


def _rows(axes: Axes, plan: Plan, canvas: Canvas, pixels: int) -> dict[Any, str]:
    """Draw a table's rows, the higher classes on top, with rings round the doubtful ones."""
    assert canvas.points is not None
    shown, codes = np.flatnonzero(canvas.status == MAPPED), plan.codes[:]
    shown = shown[np.argsort(codes[shown] & CLASS, kind="stable")]
    size, rings = np.clip(pixels * 15 / len(shown), 2, 30), codes[shown] & DOUBTFUL > 0
    style: dict[str, Any] = {"s": size, "rasterized": len(shown) > 5000}
    x, y = canvas.points[shown].T
    colours = plan.classes.colours[(codes[shown] & CLASS) - 1]
    axes.scatter(x, y, c=colours, edgecolors="none", **style)
    axes.scatter(x[rings], y[rings], c="none", edgecolors=GREY, linewidths=0.6, **style)
    axes.set_facecolor("#d9dde0")
    ring = Line2D([], [], ls="", marker="o", mfc="none", color=GREY)
    return {ring: wording.DOUBTED} if rings.any() else {}


def _picture(plan: Plan, canvas: Canvas, pixels: int, shaded: bool) -> NDArray:
    """Return the classes' colours, with dots where slides reach and stripes for doubt."""
    times = max(1, round(pixels / max(canvas.shade.shape)))
    codes = plan.finer(canvas.cells, times)
    light = (15 * canvas.shade).round().astype(np.uint8).repeat(times, 0).repeat(times, 1)
    steps, colours = np.linspace(0, 1, 16)[:, None], plan.classes.colours[:, None, :3]
    dimmed = 255 * colours * (1 - shaded * shading_depth(plan.classes.colours) * (1 - steps))
    palette = np.r_[np.broadcast_to(200 + 35 * steps, (1, 16, 3)), dimmed].round().astype(np.uint8)
    picture = palette.reshape(-1, 3).take((codes & CLASS) * 16 + light, axis=0)
    down, across = (axis.astype(np.uint16) for axis in np.ogrid[: len(codes), : codes.shape[1]])
    below, turn = (codes & RUNOUT > 0) & (codes & CLASS < plan.first_high), down + across
    picture[(codes & DOUBTFUL > 0) & (turn % 6 == 0)] = 255 * np.array(to_rgb(GREY))
    picture[below & (down % 2 == 0) & (turn % 4 == 0)] = 255 * np.array(to_rgb(BLUE))
    return picture


@dataclass(frozen=True)
class Terrain:
    """The heights of a map's contours, and its streams."""

    levels: NDArray
    streams: NDArray

    @classmethod
    def of(cls, canvas: Canvas) -> Self | None:
        """Find the DEM's own streams, which drain about a 400th of the map or more."""
        from lsmlib.factors.hydrology import OUTLET, drainage

        if (heights := canvas.heights) is None or not (heights > np.nanmin(heights)).any():
            return None
        west, _, east, north = canvas.bounds
        size, (directions, cells, steps) = (east - west) / heights.shape[1], drainage(heights)
        least = max(min(1e6 / size**2, cells.size / 50), cells.size / 400)
        flowing = (cells >= least) & (directions < OUTLET) & np.pad(canvas.status == MAPPED, 1)
        start = np.flatnonzero(flowing)
        rows, columns = np.divmod(np.c_[start, start + steps[directions.take(start)]], len(cells.T))
        links = np.dstack([west + (columns - 0.5) * size, north - (rows - 0.5) * size])
        streams = shapely.line_merge(shapely.multilinestrings(shapely.linestrings(links)))
        locator = MaxNLocator(24, steps=[1, 2, 5])
        levels = np.array(locator.tick_values(np.nanmin(heights), np.nanmax(heights)))
        return cls(levels, shapely.get_parts(shapely.simplify(streams, size)))

    def draw(self, axes: Axes, canvas: Canvas) -> dict[Any, str]:
        """Draw both, and return their keys."""
        assert canvas.heights is not None
        west, _, east, north = canvas.bounds
        size, step = (east - west) / canvas.heights.shape[1], max(canvas.heights.shape) // 350 + 1
        heights = canvas.heights[::step, ::step]
        y, x = (size * (0.5 + step * np.arange(count)) for count in heights.shape)
        if min(heights.shape) > 1 and np.isfinite(heights).any():
            style: dict[str, Any] = {"colors": CONTOUR, "linewidths": 0.25, "linestyles": "-"}
            axes.contour(west + x, north - y, heights, self.levels, alpha=0.7, **style)
        apart = Text("heights, every {n} m", n=Number(f"{self.levels[1] - self.levels[0]:g}"))
        streams = _lines(axes, self.streams, {"color": WATER, "linewidth": 0.9})
        return {Line2D([], [], color=CONTOUR, lw=0.4): apart, streams: Text("streams")}


def strokes(shapes: NDArray) -> tuple[NDArray, NDArray]:
    """Return the vertices of lines and outlines, with NaN after each; and whose each line is."""
    parts, owners = simple_parts(shapes)
    has_length = shapely.get_dimensions(parts) > 0
    lines, part = paths_of(parts[has_length])
    ends = shapely.get_num_coordinates(lines).cumsum()
    vertices = np.insert(shapely.get_coordinates(lines), ends, np.nan, axis=0)
    return vertices, owners[has_length][part]


def _lines(axes: Axes, shapes: NDArray, style: dict[str, Any]) -> Line2D:
    vertices = strokes(shapes)[0]
    is_dense = len(vertices) > _MOST_VERTICES
    more: dict[str, Any] = {"rasterized": is_dense, "zorder": 2.5}
    if len(vertices) > 5 * _MOST_VERTICES:
        more |= {"linewidth": 0.25, "linestyle": "-"}
    elif style["color"] != WATER:  # A white rim keeps a dark line apart from the dark classes.
        more["path_effects"] = [withStroke(linewidth=style["linewidth"] + 0.7, foreground="white")]
    axes.plot(*vertices.T, **style | more)
    return Line2D([], [], **style)


def _dots(axes: Axes, spots: NDArray, style: dict, least: float = 1.5, times: float = 1) -> Line2D:
    size = np.clip(times * 90 / max(1, len(spots)) ** 0.5, least, 4.5 * times)
    axes.plot(*spots.T, ls="", ms=size, rasterized=len(spots) > 5000, zorder=2 + times, **style)
    return Line2D([], [], ls="", ms=5 * times, **style)


def _named(plan: Plan) -> dict[str, Any]:
    """Return the districts, under no name, and each layer."""
    return ({"": plan.districts} if plan.districts else {}) | plan.shown


def write_names(axes: Axes, plan: Plan, ranks: Ranks, points: NDArray) -> None:
    """Name districts, and places beside their dots, the first in rank first.

    ``points`` is the size of the axes. A name that finds no room, or no font, is left out.
    """
    (west, east), (south, north) = axes.get_xlim(), axes.get_ylim()
    frame, wanted = shapely.box(west, south, east, north), list[tuple]()
    em = _NAME_SIZE * ((east - west, north - south) / points).max()
    for layer, places in _named(plan).items():
        order = np.arange(len(places.shapes))
        if layer in ranks:
            order = ranks[layer]["feature"].unique().astype(int) - 1
        kept = (places.names[order] != "") & (shapely.get_dimensions(places.shapes[order]) != 1)
        order = order[kept][shapely.intersects(frame, places.shapes[order[kept]])][:400]
        spots = shapely.point_on_surface(shapely.intersection(places.shapes[order], frame))
        wanted += zip(places.names[order], spots, [not layer] * len(order), strict=True)
    taken = [spot.buffer(0.35 * em, 1) for _, spot, is_district in wanted if not is_district]
    dots, missing = len(taken), fonts_for("".join(name for name, *_ in wanted))[1]
    for name, spot, is_district in wanted:
        if len(taken) - dots >= points.prod() / _ROOM_OF_A_NAME + 8 or missing & {*name}:
            continue
        half = em * np.array([width_of(name := wording.abridged(name)) / 2, 0.6])
        sides = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]) * (half + 0.55 * em)
        for x, y in np.r_[np.zeros((int(is_district), 2)), sides] + spot.coords[0]:
            room = shapely.box(x - half[0], y - half[1], x + half[0], y + half[1])
            if frame.contains(room) and not shapely.intersects(room, taken).any():
                taken.append(room)
                style: dict[str, Any] = {"fontsize": _NAME_SIZE, "ha": "center", "va": "center"}
                style |= {"color": BORDER, "fontsize": _NAME_SIZE + 1} if is_district else {}
                # The halo is drawn as outlines, so the name is written once more as text.
                for halo in (HALO, []):
                    axes.text(x, y, name, path_effects=halo, zorder=4, **style)
                break
