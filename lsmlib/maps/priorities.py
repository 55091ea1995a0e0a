"""Where to go first: places by the ground at and above them, and slopes by what lies below."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from lsmlib.core.grid import Grid
from lsmlib.core.units import Polygons
from lsmlib.factors.above import STEP, ground_above
from lsmlib.factors.shapes import simple_parts
from lsmlib.io.crs import window_of
from lsmlib.kernels.tracing import traced
from lsmlib.maps.overlay import crossings
from lsmlib.maps.plan import CLASS, DOUBTFUL, RUNOUT, Plan, by_feature

# In metres: the longest stretch of a line, and the side of the squares that part high ground.
STRETCH = SQUARE = 250.0
# The highest class weighs so many times the lowest: of five, each three times the one below.
SPAN = 81.0


@dataclass(frozen=True, eq=False)
class Priorities:
    """Tables in the order of their ``rank``, with a ``shape``, and the ``x`` and ``y`` of a spot.

    Attributes
    ----------
    places
        By layer. A row is a ``feature``, or a ``stretch`` of one. ``source`` is the cell of high
        ground that counts most for it, or −1, and ``spot`` is where it counts.
    slopes
        The high ground that is some place's chief source. A place's ``slope`` is its index here.
    """

    places: dict[str, pd.DataFrame]
    slopes: pd.DataFrame


def class_weights(count: int) -> NDArray:
    """Return the weight of unmapped ground, and of each of so many classes.

    >>> class_weights(5).round().tolist()
    [0.0, 1.0, 3.0, 9.0, 27.0, 81.0]
    """
    return np.r_[0, SPAN ** np.linspace(0, 1, count)]


def threat_from_above(plan: Plan, cells: NDArray) -> tuple[NDArray, NDArray]:
    """Return `ground_above` for those of the cells that are within reach."""
    grid, dem = plan.grid, plan.study.elevation
    found, sources = np.zeros(len(cells)), np.full(len(cells), -1)
    if grid and dem and plan.angle:
        reached = (cells >= 0) & (plan.codes.take(cells) & RUNOUT > 0)
        # Fine cells that lie within a third of a step see the same ground above.
        side, (row, column) = (
            int(STEP / 3 / grid.cell_size) + 1,
            np.divmod(cells[reached], grid.width),
        )
        blocks = row // side * grid.width + column // side
        _, first, back = np.unique(blocks, return_index=True, return_inverse=True)
        wanted = cells[reached][first]
        classes = np.concatenate([plan.codes[w].astype(np.uint8) for w in grid.windows()])
        ground = np.load(dem.path, mmap_mode="r"), classes, class_weights(len(plan.classes.names))
        each = ground_above(*ground, wanted, grid.cell_size, plan.angle, plan.first_high)
        found[reached], sources[reached] = each[0][back], each[1][back]
    return found, sources


def rank_places(plan: Plan) -> Priorities:
    """Rank each layer's places, and the slopes above them."""
    places = {name: _ranked(plan, name) for name in plan.exposure}
    slopes = _slopes(plan, places)
    for table in (*places.values(), slopes):
        table["district"] = _districts(plan, table)
    return Priorities(places, slopes)


def _ranked(plan: Plan, name: str) -> pd.DataFrame:
    grid, given = plan.grid, plan.exposure[name]
    assert grid
    table, lying = _in_stretches(plan, name)
    table["name"], shapes = given.names[table["feature"]], table["shape"].to_numpy()
    table = table.join(by_feature(plan, lying, len(table)).drop(columns="class_name"))
    spots, owner = _spots(plan.clipped(shapes), grid)
    cells, codes = grid.locate(*spots.T), plan.codes_at(spots)
    above, source = threat_from_above(plan, cells)
    weights = class_weights(len(plan.classes.names))
    threat = above + weights[codes & CLASS]
    # The worst spot gives the score. The one that is named must lie in the place's own class.
    is_own = codes & CLASS == table["class"].to_numpy()[owner]
    worst, shown = (_greatest(each, owner, len(table)) for each in (threat, threat + 1e3 * is_own))
    off = shapely.bounds(shapely.point_on_surface(shapes[shown < 0]))[:, :2]
    table[["x", "y"]] = np.vstack([spots, [np.nan] * 2])[shown]
    table.loc[shown < 0, ["x", "y"]] = off
    table["spot"], table["source"] = np.append(cells, -1)[shown], np.append(source, -1)[worst]
    doubts = np.zeros(len(table), np.uint16)
    np.bitwise_or.at(doubts, owner, codes & DOUBTFUL)
    table["doubt"] = doubts
    table["score"] = (weights[table["class"]] + np.append(above, 0)[worst]).round(2)
    reached = table["within_reach"].to_numpy(bool, na_value=False) if plan.angle else False
    order = (table["score"] + 10 * SPAN * reached).where((table["class"] > 0) | reached)
    return _by_rank(table, order)


def _greatest(values: NDArray, owner: NDArray, count: int) -> NDArray:
    """Return the position of each owner's greatest value, the first of equals; or −1."""
    most, found = np.full(count, -np.inf), np.full(count, -1)
    np.maximum.at(most, owner, values)
    best = np.flatnonzero(values == most[owner])[::-1]
    found[owner[best]] = best
    return found


def _by_rank(table: pd.DataFrame, order: pd.Series) -> pd.DataFrame:
    ranks = order.rank(method="min", ascending=False).astype("Int64")
    return table.assign(rank=ranks).sort_values("rank", kind="stable")


def _in_stretches(plan: Plan, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a layer with its long lines on the map cut into stretches; and where each row lies."""
    shapes, lying = plan.exposure[name].shapes, plan.lying[name]
    table = pd.DataFrame({"feature": np.arange(len(shapes)), "stretch": 0, "shape": shapes})
    is_long = (shapely.get_dimensions(shapes) == 1) & (shapely.length(shapes) > STRETCH)
    is_long &= np.isin(table["feature"], lying["feature"][lying["value"] > 0])
    if not is_long.any():
        return table, lying
    assert plan.grid
    frame = plan.grid.bounds + np.array([-1, -1, 1, 1]) * 1e-3
    # An intersection would also cut a line where it crosses itself, and lose its order.
    parts, part = simple_parts(shapely.clip_by_rect(shapely.line_merge(shapes[is_long]), *frame))
    pieces, line = stretches(parts, STRETCH)
    cut = pd.DataFrame({"feature": np.flatnonzero(is_long)[part[line]], "shape": pieces})
    names, own = plan.exposure[name].names[cut["feature"]], plan.lying_in(pieces)
    cut["stretch"] = cut.groupby([names, cut["feature"] * (names == "")]).cumcount() + 1
    whole = lying[~is_long[lying["feature"]]]
    whole = whole.assign(feature=len(cut) + (~is_long).cumsum()[whole["feature"]] - 1)
    return pd.concat([cut, table[~is_long]], ignore_index=True), pd.concat([own, whole])


def stretches(lines: NDArray, longest: float) -> tuple[NDArray, NDArray]:
    """Cut each line into the fewest equal pieces of at most ``longest``. Say whose each is.

    >>> stretches(shapely.linestrings([[[0, 0], [3, 0], [3, 1]]]), 2.5)[0].tolist()
    [<LINESTRING (0 0, 2 0)>, <LINESTRING (2 0, 3 0, 3 1)>]
    """
    places, line = shapely.get_coordinates(lines, return_index=True)
    # One measure runs along all the lines, with a gap between each and the next.
    steps = np.where(np.diff(line) > 0, 1, np.hypot(*np.diff(places, axis=0).T))
    along, numbers = np.r_[0, steps.cumsum()], np.arange(len(lines))
    start, end = along[line.searchsorted(numbers)], along[line.searchsorted(numbers, "right") - 1]
    counts = np.ceil((end - start) / longest).astype(int).clip(1)
    owner, turn = _counted(counts)
    low, high = (start[owner] + (end - start)[owner] * (turn + k) / counts[owner] for k in (0, 1))
    inner = low.searchsorted(along, "right") - 1
    kept = (along > low[inner]) & (along < high[inner])
    piece, at = np.r_[np.tile(np.arange(len(owner)), 2), inner[kept]], np.r_[low, high, along[kept]]
    order = np.lexsort((at, piece))
    vertices = np.transpose([np.interp(at[order], along, axis) for axis in places.T])
    return shapely.linestrings(vertices, indices=piece[order]), owner


def _counted(counts: NDArray) -> tuple[NDArray, NDArray]:
    """Return each position as often as its count, and beside it 0, 1, 2 and so on."""
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts)[owner]


def _spots(shapes: NDArray, grid: Grid) -> tuple[NDArray, NDArray]:
    """Return places that stand for features, and whose each is.

    They lie on each cell that an outline crosses, and inside it a step apart or up to 40 a side.
    """
    boxes, (along, rim) = np.nan_to_num(shapely.bounds(shapes)), crossings(shapes, grid)
    sides = boxes[:, 2:] - boxes[:, :2]
    apart = np.maximum(max(STEP, grid.cell_size), sides.max(axis=1) / 40)
    counts = (sides / apart[:, None]).astype(int) * (shapely.get_dimensions(shapes) == 2)[:, None]
    area, turn = _counted(counts.prod(axis=1))
    inner = boxes[area, :2] + (np.c_[np.divmod(turn, counts[area, 1])] + 0.5) * apart[area, None]
    shapely.prepare(shapes[counts.all(axis=1)])
    inside = shapely.contains_xy(shapes[area], inner)
    return np.vstack([inner[inside], along]), np.r_[area[inside], rim]


def _slopes(plan: Plan, places: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Give each place its ``slope``, and rank those by the sum of their places' scores."""
    grid, units = plan.grid, plan.study.units
    assert grid
    side, below = max(1, round(SQUARE / grid.cell_size)), []
    for table in places.values():
        is_high = (table["spot"] >= 0) & (plan.codes.take(table["spot"]) & CLASS >= plan.first_high)
        cells = np.where(table["source"] >= 0, table["source"], table["spot"].where(is_high, -1))
        row, column = np.divmod(cells, grid.width)
        own = row // side * grid.width + column // side
        own = units.labels.take(cells) if isinstance(units, Polygons) else own
        table["slope"] = np.where((cells >= 0) & bool(plan.angle), own, -1)
        below.append(table[["slope", "score"]].assign(cell=cells).query("slope >= 0"))
    groups = pd.concat(below).sort_values("score", ascending=False, kind="stable").groupby("slope")
    slopes = groups.agg(score=("score", "sum"), cell=("cell", "first"))
    codes = plan.codes.take(slopes["cell"])
    slopes[["x", "y"]] = grid.centres(slopes["cell"])
    slopes["class"], slopes["doubt"] = codes & CLASS, codes & DOUBTFUL
    if isinstance(units, Polygons):
        slopes["shape"] = units.shapes[slopes.index]
    else:
        slopes["shape"] = _high_ground(plan, slopes.index.to_numpy(), side)
    slopes["score"] = slopes["score"].round(2)
    return _by_rank(slopes, slopes["score"])


def _high_ground(plan: Plan, squares: NDArray, side: int) -> NDArray:
    """Return the high ground in each of the numbered squares, of ``side`` cells."""
    grid, found = plan.grid, [(np.empty(0, object), np.empty(0, int))]
    assert grid
    rows, columns = np.divmod(squares, grid.width)
    for row in np.unique(rows):
        window = slice(row * side, min(grid.height, row * side + side))
        numbers = np.zeros(grid.width, np.int32)
        numbers[columns[rows == row]] = np.flatnonzero(rows == row) + 1
        is_high = plan.codes[window] & CLASS >= plan.first_high
        own = numbers[np.arange(grid.width) // side] * is_high
        found.append(traced(own, window_of(grid, window)))
    parts, owners = map(np.concatenate, zip(*found, strict=True))
    order = owners.argsort(kind="stable")
    return shapely.multipolygons(parts[order], indices=owners[order] - 1) if len(parts) else parts


def _districts(plan: Plan, table: pd.DataFrame) -> NDArray:
    """Return the name of the first district that holds each row's spot."""
    if not plan.districts:
        return np.full(len(table), "", object)
    areas, names = plan.districts.shapes, plan.districts.names
    spots = shapely.points(np.nan_to_num(table[["x", "y"]].to_numpy(float), nan=1e15))
    area, spot = shapely.STRtree(spots).query(areas, "intersects")
    first = np.full(len(table), len(areas))
    np.minimum.at(first, spot, area)
    return np.append(names, "")[first]
