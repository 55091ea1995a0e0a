"""What all figures share: one style; and on maps a hillshade, a scale bar and north."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any, ParamSpec, Self, TypeVar

import numpy as np
import shapely
from cycler import cycler
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from PIL import Image
from pyproj import CRS

from lsmlib.core.factor import Factor
from lsmlib.core.study import MAPPED, OUTSIDE, Study
from lsmlib.core.units import Polygons
from lsmlib.io.crs import LONLAT, between
from lsmlib.report.fonts import usual_fonts
from lsmlib.report.pixels import drawn, png, show_cells

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
WIDTH, DPI = 7.5, 130
_ACRONYMS = ("twi", "spi", "sti", "tpi", "tri", "ndvi", "ndwi", "dem", "pga")
P = ParamSpec("P")
R = TypeVar("R")


@cache
def _settings() -> dict[Any, Any]:
    return {
        "font.family": usual_fonts(),
        "font.size": 9,
        "text.parse_math": False,
        "text.hinting": "no_hinting",
        "figure.autolayout": False,
        "figure.constrained_layout.use": False,
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9.5,
        "axes.axisbelow": True,
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "agg.path.chunksize": 10_000,
        "hatch.linewidth": 0.4,
        "grid.color": "#e4e4e4",
        "pdf.compression": 3,
        "savefig.dpi": DPI,
        "savefig.facecolor": "white",
    }


def styled(function: Callable[P, R]) -> Callable[P, R]:
    """Run a function that draws under our settings, and leave the user's own as they are."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        with rc_context(_settings()):
            return function(*args, **kwargs)

    return wrapper


def panels(
    count: int = 1, columns: int = 1, height: float = 3.2, width: float = WIDTH, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure with ``count`` axes in rows of ``columns``, each row ``height`` inches."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((width, rows * height), layout="constrained")
    axes = np.ravel(figure.subplots(rows, columns, squeeze=False, **shared)).tolist()
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def short(name: Any, length: int = 34) -> str:
    """Return a name cut to fit a label."""
    text = str(name)
    return text if len(text) <= length else f"{text[: length - 1]}…"


@styled
def png_of(figure: Figure) -> bytes:
    """Return a figure as PNG."""
    return png(drawn(figure, DPI), DPI)


@styled
def for_print(figure: Figure) -> tuple[bytes, bytes]:
    """Return a figure as PNG at 300 dpi, and that picture made smaller for a page."""
    pixels = drawn(figure, 300)
    picture = Image.frombuffer("RGBX", pixels.shape[1::-1], pixels, "raw", "RGBX", 0, 1)
    width, height = (round(side * DPI / 300) for side in picture.size)
    small = picture.resize((width, height), Image.Resampling.BOX)
    return png(pixels, 300), png(np.asarray(small), DPI)


def label_of(name: Any, factor: Factor | None = None, start: bool = True) -> str:
    """Return a factor's name as a journal prints it, with its unit; or for inside a sentence.

    >>> label_of("plan_curvature", Factor(unit="1/100 m")), label_of("tpi at 60 m"), label_of("pH")
    ('Plan curvature (1/100 m)', 'TPI at 60 m', 'pH')
    """
    words = [w.upper() if w in _ACRONYMS else w for w in str(name).replace("_", " ").split()]
    if start and words and words[0].islower():
        words[0] = words[0].capitalize()
    return " ".join(words) + (f" ({factor.unit})" if factor and factor.unit else "")


def short_names(names: Iterable[Any], length: int = 34) -> list[str]:
    """Return names cut to fit labels. Those that would read alike lose their middle instead.

    >>> short_names(["granite, weathered", "granite, fresh", "slate"], 9)
    ['gran…ered', 'gran…resh', 'slate']
    """
    texts = [str(name) for name in names]
    while True:
        cut, half = [short(text, length) for text in texts], (length - 1) // 2
        for k, text in enumerate(texts):
            if (
                len(text) > length
                and sum(short(other, length) == short(text, length) for other in texts) > 1
            ):
                cut[k] = f"{text[:half]}…{text[-half:]}"
        if len(set(cut)) == len(set(texts)):
            return cut
        length += 4


HATCH, MOST_OUTLINES, DEEPEST = "///", 10_000, 0.32
HALO = [withStroke(linewidth=2.5, foreground="white")]


@dataclass(frozen=True, eq=False)
class Canvas:
    """A study thinned to about as many cells as a picture has pixels.

    Attributes
    ----------
    part
        The index that reads the drawn cells from any layer.
    status, shade
        Their status, and their brightness in [0, 1].
    bounds, crs
        West, south, east and north; and their reference system.
    points
        A table study's positions, drawn as dots.
    surveyed
        The drawn cells in which landslides were sought, if not all. The others are hatched.
    heights, outlines
        The drawn cells' elevation, and the borders of polygons.
    cells
        The index that reads the drawn cells from a raster under the units.
    """

    part: Any
    status: NDArray
    shade: NDArray
    bounds: tuple[float, ...]
    crs: CRS
    synthetic: bool = False
    points: NDArray | None = None
    surveyed: NDArray | None = None
    heights: NDArray | None = None
    outlines: Sequence[NDArray] = ()
    cells: Any = Ellipsis

    @classmethod
    def of(cls, study: Study, pixels: int = 900, square: tuple[float, ...] = ()) -> Self:
        """Return the canvas of a study, cropped to its area, or to a square's x, y and side."""
        units, grid = study.units, study.units.raster
        if grid is None or not units.cover_area:
            points, status = study.coordinates(np.arange(study.shape[0])), study.status[:]
            place = study.frame(), study.crs
            return cls(slice(None), status, np.ones(len(points)), *place, study.synthetic, points)

        def view(cells: Any) -> tuple[Any, NDArray]:
            """Return the index that reads these cells from a layer, and their status."""
            if not isinstance(units, Polygons):
                return cells, study.status[cells]
            numbers = units.labels[cells]
            return numbers, np.where(numbers < 0, OUTSIDE, study.status[numbers])

        rough = max(1, max(grid.shape) // 500)
        inside = view(np.s_[::rough, ::rough])[1] != OUTSIDE
        rows, columns = (rough * np.flatnonzero(inside.any(axis=axis)) for axis in (1, 0))
        if square:
            middle = divmod(int(grid.locate([square[0]], [square[1]])[0]), grid.width)
            half = np.array([-1, 1]) * max(2, int(square[2] / grid.cell_size / 2))
            rows, columns = ((k + half).clip(0) for k in middle)
        top, left = max(0, rows[0] - rough), max(0, columns[0] - rough)
        step = max(1, -(-max(rows[-1] - top, columns[-1] - left) // pixels))
        cells = slice(top, rows[-1] + rough + 1, step), slice(left, columns[-1] + rough + 1, step)
        (part, status), size = view(cells), step * grid.cell_size
        # Each drawn pixel is centred on the cell that it shows.
        west = grid.west + (left + 0.5) * grid.cell_size - size / 2
        north = grid.north - (top + 0.5) * grid.cell_size + size / 2
        bounds = (west, north - size * len(status), west + size * status.shape[1], north)
        heights = study.elevation[cells] if study.elevation else None
        shade = np.ones(status.shape) if heights is None else hillshade(heights, size)
        surveyed = study.surveyed[part] if study.surveyed else None
        outlines = _outlines(units.shapes) if isinstance(units, Polygons) else ()
        seen = surveyed, heights, outlines, cells
        return cls(part, status, shade, bounds, study.crs, study.synthetic, None, *seen)

    def panels(self, count: int, columns: int | None = None) -> tuple[Figure, list[Axes]]:
        """Return a figure with room for so many maps of this shape."""
        west, south, east, north = self.bounds
        tall = (north - south) / (east - west)
        columns = min(count, columns or (1 if tall < 0.45 else 3 if tall > 1.05 else 2))
        columns = 2 if (count, columns) == (4, 3) else columns
        height = np.clip(WIDTH / columns * tall * 0.92, 1.4, 5.6)
        width = np.clip(columns * height / tall + 0.5, 5.5, WIDTH)
        return panels(count, columns, height + 0.45, width)

    def picture(self, colours: NDArray, shown: NDArray, depth: float) -> NDArray:
        """Return the cells' colours shaded by the terrain, and pale terrain around them."""
        light = self.shade[..., None]
        inside = colours[..., :3] * (1 - depth + depth * light)
        return (255 * np.where(shown[..., None], inside, 0.8 + 0.2 * light)).astype(np.uint8)

    def paint(
        self,
        axes: Axes,
        colours: NDArray,
        shown: NDArray | None = None,
        palette: NDArray | None = None,
        ticks: bool = True,
    ) -> None:
        """Draw each drawn cell's colour, shaded by the terrain as far as its ``palette`` bears."""
        shown = self.status == MAPPED if shown is None else shown
        west, south, east, north = self.bounds
        if self.points is not None:
            size = np.clip(12_000 / shown.sum() * axes.get_position().width, 1.5, 25)
            x, y = self.points[shown].T
            axes.scatter(x, y, s=size, c=colours[shown], linewidths=0)
            axes.set_facecolor("#d9dde0")
        else:
            depth = DEEPEST if palette is None else shading_depth(palette)
            show_cells(axes, self.picture(colours, shown, depth), self.bounds)
        if self.outlines:
            width = np.clip(12 * axes.get_position().width / len(self.outlines) ** 0.5, 0.1, 0.6)
            axes.add_collection(LineCollection(self.outlines, color="#333333", linewidth=width))
        if self.surveyed is not None:
            beyond = (self.status == MAPPED) & ~self.surveyed
            place: dict[str, Any] = {"extent": (west, east, south, north), "origin": "upper"}
            axes.contourf(beyond, [0.5, 1.5], colors="none", hatches=[HATCH], **place)
        self.frame(axes, ticks)

    def keys(self) -> list[Patch]:
        """Return the legend's key to the hatching, if there is any."""
        key = Patch(facecolor="none", hatch=HATCH, label="not surveyed: extrapolated")
        return [] if self.surveyed is None else [key]

    def frame(self, axes: Axes, ticks: bool = True, mark: str = "SYNTHETIC") -> None:
        """Set the map's limits, and add its coordinates, scale bar and north."""
        west, south, east, north = self.bounds
        axes.set(xlim=(west, east), ylim=(south, north), xticks=[], yticks=[], aspect=1)
        axes.spines[:].set(visible=True, color="#bbbbbb")
        if ticks:
            tick_degrees(axes, self.crs, self.bounds, 3, 7)
            axes.tick_params(length=2.5, pad=1.5, color="#555555")
            for label in axes.get_yticklabels():
                label.set(rotation=90, va="center")
        width = east - west
        power = 10 ** np.floor(np.log10(width / 4))
        length = power * max(step for step in (1, 2, 5) if step * power <= width / 4)
        size = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
        over: dict[str, Any] = {"transform": axes.transAxes, "path_effects": HALO, "zorder": 5}
        axes.plot([0.04, 0.04 + length / width], [0.04] * 2, "k", solid_capstyle="butt", **over)
        axes.text(0.04, 0.055, size, fontsize=7.5, va="bottom", **over)
        axes.text(0.98, 0.98, "▲\nN", fontsize=7.5, ha="right", va="top", linespacing=0.9, **over)
        if self.synthetic:
            axes.text(0.02, 0.98, mark, fontsize=7.5, va="top", weight="bold", **over)


def lonlat_mesh(crs: CRS, bounds: Sequence[float], count: int = 33) -> tuple[NDArray, ...]:
    """Return x, y, longitude and latitude on a mesh from the north-west. It may pass 180°."""
    x, y = np.meshgrid(
        np.linspace(bounds[0], bounds[2], count), np.linspace(bounds[3], bounds[1], count)
    )
    lon, lat = between(crs, LONLAT).transform(x, y)
    return x, y, lon + 360 * np.round((lon[count // 2, count // 2] - lon) / 360), lat


def tick_degrees(
    axes: Axes, crs: CRS, bounds: Sequence[float], count: int, points: float
) -> list[tuple[NDArray, ...]]:
    """Name meridians below a map and parallels on its left. Return each kind's mesh and levels."""
    x, y, lon, lat = lonlat_mesh(crs, bounds)
    edges = (
        (lon, lon[-1], x[-1], "EW", axes.xaxis),
        (lat, lat[::-1, 0], y[::-1, 0], "NS", axes.yaxis),
    )
    found: list[tuple[NDArray, ...]] = []
    for degrees, along, metres, letters, axis in edges:
        locator = MaxNLocator(count, steps=[1, 2, 2.5, 5, 10])
        levels = np.array(locator.tick_values(degrees.min(), degrees.max()))
        found.append((x, y, degrees, levels))
        levels = levels[(levels > along[0]) & (levels < along[-1])]
        signed = ((levels + 180) % 360 - 180).round(6)
        labels = [f"{abs(value):.10g}°{letters[int(value < 0)]}" for value in signed]
        axis.set_ticks(np.interp(levels, along, metres), labels, fontsize=points)
    return found


def shading_depth(palette: NDArray) -> float:
    """Return by what share a palette may be darkened, with each colour far nearest to its own."""
    own, depths = palette[:, :3], np.linspace(0, DEEPEST, 33)
    apart = np.linalg.norm((1 - depths)[:, None, None, None] * own[:, None] - own, axis=-1)
    moved = np.einsum("dkk->dk", apart)
    is_other = (own[:, None] != own).any(axis=-1)
    is_safe = (1.5 * moved <= np.where(is_other, apart, np.inf).min(axis=-1)).all(axis=1)
    return float(depths[np.minimum.accumulate(is_safe)][-1])


def _outlines(shapes: NDArray) -> list[NDArray]:
    """Return the polygons' rings, or none if they are too many to tell apart."""
    rings = shapely.get_rings(shapely.get_parts(shapes)) if len(shapes) <= MOST_OUTLINES else []
    return [shapely.get_coordinates(ring) for ring in rings]


def hillshade(elevation: NDArray, cell_size: float) -> NDArray:
    """Return brightness in [0, 1] under a sun in the north-west; white where there is no data."""
    if min(elevation.shape) < 2:
        return np.ones(elevation.shape)
    south, east = np.gradient(elevation, cell_size)
    light = ((east + south) / 2 + 0.5**0.5) / np.sqrt(east**2 + south**2 + 1)
    return np.nan_to_num(np.clip(light * 1.15, 0, 1), nan=1)
