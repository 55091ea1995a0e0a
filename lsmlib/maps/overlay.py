"""The exact length and area of features on each value of a raster, and in each polygon."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from lsmlib.core.grid import Grid
from lsmlib.factors.shapes import segments_of, simple_parts

MEASURES = ["points", "km", "km²"]
# Less than a millimetre, or a square centimetre, is rounding.
_LEAST = np.array([0.5, 1e-6, 1e-10])
_VERTICES, _HALVINGS = 32, 24


def sizes(shapes: NDArray) -> pd.DataFrame:
    """Return each feature's number of points, length of lines and area of polygons."""
    parts, owners = simple_parts(shapes)
    kinds = shapely.get_dimensions(parts)
    each = kinds == 0, shapely.length(parts) * (kinds == 1) / 1e3, shapely.area(parts) / 1e6
    return pd.DataFrame(
        np.transpose([np.bincount(owners, v, len(shapes)) for v in each]), columns=MEASURES
    )


def clipped(shapes: NDArray, frame: tuple[float, ...]) -> NDArray:
    """Return the part of each shape that lies within a box."""
    shapes, boxes = np.array(shapes, object), shapely.bounds(shapes)
    crossing = ((boxes[:, :2] < frame[:2]) | (boxes[:, 2:] > frame[2:])).any(axis=1)
    shapes[crossing] = shapely.intersection(shapes[crossing], shapely.box(*frame))
    return shapes


def overlay(shapes: NDArray, grid: Grid, values: Callable[[slice], NDArray]) -> pd.DataFrame:
    """Return the `sizes` of features by ``feature`` and ``value``. Off the grid the value is 0.

    Lines and outlines are cut where they cross from cell to cell. By Green's theorem, a polygon's
    area on a value is the sum over its pieces of their height times the length of that value to
    their left.
    """
    parts, owners = simple_parts(shapes)
    parts, inner = simple_parts(clipped(parts, grid.bounds))
    owners = owners[inner]
    found = [pd.DataFrame(columns=["feature", "value", *MEASURES], dtype=int)]
    for chunk in np.array_split(np.arange(len(parts)), len(parts) // 100_000 + 1):
        pieces = _pieces(parts[chunk], owners[chunk], grid)
        for rows in grid.windows():
            own = pieces.iloc[slice(*pieces["row"].searchsorted([rows.start, rows.stop]))]
            if len(own):
                found += _in_window(own, values(rows), rows.start, grid.cell_size / 1e3)
    return with_rest(pd.concat(found), sizes(shapes).rename_axis("feature"))


def crossings(shapes: NDArray, grid: Grid) -> tuple[NDArray, NDArray]:
    """Return a place on each piece of the features' lines and outlines, cut at the cells."""
    pieces = _pieces(*simple_parts(shapes), grid)
    steps = pieces[["column", "row"]].to_numpy() + pieces[["into", "down"]].to_numpy()
    return (grid.west, grid.north) + steps * [grid.cell_size, -grid.cell_size], pieces[
        "feature"
    ].to_numpy()


def with_rest(found: pd.DataFrame, whole: pd.DataFrame) -> pd.DataFrame:
    """Sum sizes by feature and value, and give what is left of each whole feature the value 0."""
    rest = whole.sub(found.groupby("feature")[MEASURES].sum(), fill_value=0).reset_index()
    return summed(pd.concat([found, rest.assign(value=0)]))


def summed(found: pd.DataFrame) -> pd.DataFrame:
    """Sum sizes by feature and value, and leave out those that are only rounding."""
    table = found.groupby(["feature", "value"])[MEASURES].sum().astype(float)
    table = table.where(table > _LEAST, 0)
    return table[table.any(axis=1)].reset_index().astype({"feature": int, "value": int})


def _pieces(parts: NDArray, owners: NDArray, grid: Grid) -> pd.DataFrame:
    """Return the pieces of features that lie in one cell each, in cells' units and row by row."""
    (edges, part), kinds = segments_of(parts), shapely.get_dimensions(parts)
    corner, size = [grid.west, grid.north], [grid.cell_size, -grid.cell_size]
    start, end = (edges[:, :2] - corner) / size, (edges[:, 2:] - corner) / size
    segment, middle, share = _cut(start, end)
    step, part = (end - start)[segment] * share[:, None], part[segment]
    column, row = np.floor(middle).clip(0, [grid.width - 1, grid.height - 1]).astype(int).T
    columns = {"feature": owners[part], "row": row, "column": column, "into": middle[:, 0] - column}
    columns |= {"points": kinds[part] == 0, "length": np.hypot(*step.T) * (kinds[part] == 1)}
    columns["down"] = middle[:, 1] - row
    columns["height"] = step[:, 1] * (kinds[part] == 2)
    return pd.DataFrame(columns).sort_values("row", kind="stable")


def _cut(start: NDArray, end: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Cut segments at whole coordinates. Return each piece's segment, middle and share of it."""
    numbers = np.arange(len(start))
    segments, cuts = [numbers, numbers], [np.zeros(len(start)), np.ones(len(start))]
    for a, b in zip(start.T, end.T, strict=True):
        first = np.floor(np.minimum(a, b)) + 1
        counts = (np.ceil(np.maximum(a, b)) - first).clip(0).astype(int)
        own = numbers.repeat(counts)
        lines = first[own] + np.arange(len(own)) - (counts.cumsum() - counts)[own]
        segments.append(own)
        cuts.append((lines - a[own]) / (b - a)[own])
    # One key sorts faster than two. It tells cuts apart to a billionth of their segment.
    order = np.argsort(
        (np.concatenate(segments) << 31) + (np.concatenate(cuts) * 2**30).astype(int), kind="stable"
    )
    segment, cut = np.concatenate(segments)[order], np.concatenate(cuts)[order]
    at = np.flatnonzero(segment[:-1] == segment[1:])
    segment, halfway = segment[at], (cut[at] + cut[at + 1])[:, None] / 2
    return segment, start[segment] + (end - start)[segment] * halfway, cut[at + 1] - cut[at]


def _in_window(pieces: pd.DataFrame, codes: NDArray, top: int, km: float) -> list[pd.DataFrame]:
    at = pieces["row"].to_numpy() - top, pieces["column"].to_numpy()
    features, member = np.unique(pieces["feature"], return_inverse=True)
    found, has_areas = [], pieces["height"].any()
    for value in np.flatnonzero(np.bincount((codes if has_areas else codes[at]).ravel())):
        here = codes[at] == value
        left = (codes == value).cumsum(axis=1)[at] - here * (1 - pieces["into"]) if has_areas else 0
        each = (
            pieces["points"] * here,
            pieces["length"] * here * km,
            pieces["height"] * left * km**2,
        )
        sums = np.transpose([np.bincount(member, size) for size in each])
        table = pd.DataFrame(sums, columns=MEASURES).assign(feature=features, value=value)
        found.append(table[sums.any(axis=1)])
    return found


class Tiling:
    """Polygons that do not overlap, ready for many features to be laid on them."""

    def __init__(self, shapes: NDArray) -> None:
        self.parts, self.owners = _small_parts(shapes)
        self.tree, self.edges = shapely.STRtree(self.parts), _edges(self.parts)

    def overlay(
        self, shapes: NDArray, values: NDArray, mark: int, marked: Callable[[NDArray], pd.DataFrame]
    ) -> pd.DataFrame:
        """Return the `sizes` of features by ``feature`` and their polygons' ``value``.

        ``marked`` is an `overlay` on a raster of 0 and ``mark``, which is added to the value.
        """
        from lsmlib.kernels.overlap import overlaps

        parts, owners = _small_parts(shapes)
        kinds, whole = shapely.get_dimensions(parts), sizes(parts).to_numpy().sum(axis=1)
        pairs, spots = self.tree.query(parts).T, np.flatnonzero(kinds == 0)
        pairs = np.ascontiguousarray(pairs[kinds[pairs[:, 0]] > 0])
        size = overlaps(*_edges(parts), kinds == 2, *self.edges, pairs) / 1e3 ** kinds[pairs[:, 0]]
        spot, tile = self.tree.query(parts[spots], "intersects")
        order = np.lexsort((self.owners[tile], spot))  # On a border, a point joins the first.
        first = order[np.unique(spot[order], return_index=True)[1]]
        kept = size > _LEAST[kinds[pairs[:, 0]]] / 10
        part, tile = np.r_[pairs[kept], np.c_[spots[spot[first]], tile[first]]].T
        size, value = np.r_[size[kept], np.ones(len(first))], values[self.owners[tile]]

        def on_mark(pieces: NDArray) -> NDArray:
            found = marked(pieces).query("value > 0")
            return np.bincount(found["feature"], found[MEASURES].sum(axis=1), len(pieces))

        # Only where a feature has both the mark and none must it be cut.
        some = on_mark(parts)
        is_mixed = (some > 0) & (whole - some > _LEAST[kinds])
        inside = size * ((some > 0)[part] | (value & mark > 0))
        at = np.flatnonzero(is_mixed[part] & (value & mark == 0))
        pieces, tiles = parts[part[at]], self.parts[tile[at]]
        is_tile = (kinds[part[at]] == 2) & np.isclose(shapely.area(tiles), 1e6 * size[at], 1e-9)
        is_cut = ~is_tile & ~np.isclose(whole[part[at]], size[at], 1e-9, 0)
        pieces[is_tile] = tiles[is_tile]
        pieces[is_cut] = shapely.intersection(pieces[is_cut], tiles[is_cut])
        inside[at] = np.minimum(on_mark(pieces), size[at])
        # What lies on no polygon has the value 0, or the mark alone.
        rest = whole - np.bincount(part, size, len(parts))
        left, none = some - np.bincount(part, inside, len(parts)), np.zeros(len(parts), int)
        every = np.r_[part, part, np.tile(np.arange(len(parts)), 2)]
        amounts = np.r_[inside, size - inside, left, rest - left][:, None] * np.eye(3)[kinds[every]]
        table = pd.DataFrame(amounts, columns=MEASURES).assign(feature=owners[every])
        table["value"] = np.r_[value | mark, value, none + mark, none]
        return summed(table[amounts.any(axis=1)])


def _edges(parts: NDArray) -> tuple[NDArray, NDArray]:
    edges, part = segments_of(parts)
    return edges, part.searchsorted(np.arange(len(parts) + 1))


def wholly_in(shapes: NDArray, areas: NDArray) -> NDArray:
    """Return the one area that holds each feature and meets no other; or −1."""
    area, feature = shapely.STRtree(shapes).query(areas, "intersects")
    alone, found = np.bincount(feature)[feature] == 1, np.full(len(shapes), -1)
    shapely.prepare(areas)
    alone[alone] = shapely.covers(areas[area[alone]], shapes[feature[alone]])
    found[feature[alone]] = area[alone]
    return found


def cut_by(shapes: NDArray, areas: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Return the pieces of features in areas, and each piece's feature and area.

    A point or a line on a border belongs to the first of its areas.
    """
    parts, owners = _small_parts(shapes)
    area, part = shapely.STRtree(parts).query(areas, "intersects")
    order = np.lexsort((area, part))
    area, part = area[order], part[order]
    pieces, kinds = parts[part], shapely.get_dimensions(parts)[part]
    turn = np.arange(len(part)) - part.searchsorted(part)
    shapely.prepare(areas)
    crossing = (kinds > 0) & ~shapely.contains_properly(areas[area], pieces)
    pieces[crossing] = shapely.intersection(pieces[crossing], areas[area[crossing]])
    lengths = np.bincount(part, shapely.length(pieces), len(parts))
    twice = (kinds == 1) & (lengths > shapely.length(parts) + 1e-6)[part]
    for back in range(1, turn[twice].max(initial=0) + 1):
        at = np.flatnonzero(twice & (turn >= back))
        pieces[at] = shapely.difference(pieces[at], areas[area[at - back]])
    pieces, own = simple_parts(pieces)
    kept = (shapely.get_dimensions(pieces) == kinds[own]) & ((kinds > 0) | (turn == 0))[own]
    return pieces[kept], owners[part[own[kept]]], area[own[kept]]


def _small_parts(shapes: NDArray) -> tuple[NDArray, NDArray]:
    """Return features as simple parts of few vertices, and whose each is.

    Cutting a part costs its vertices in time and memory, for each area that it meets.
    """
    parts, owners = simple_parts(shapes)
    long = (shapely.get_dimensions(parts) == 1) & (shapely.get_num_coordinates(parts) > _VERTICES)
    stretches = [
        (shapely.linestrings(places[start : start + _VERTICES + 1]), owner)
        for places, owner in zip(
            map(shapely.get_coordinates, parts[long]), owners[long], strict=True
        )
        for start in range(0, len(places) - 1, _VERTICES)
    ]
    found = [(parts[:0], owners[:0]), *(([line], [owner]) for line, owner in stretches)]
    parts, owners = parts[~long], owners[~long]
    for _ in range(_HALVINGS):
        large = shapely.get_num_coordinates(parts) > 4 * _VERTICES
        found.append((parts[~large], owners[~large]))
        boxes = shapely.bounds(parts := parts[large])
        side, rows = (boxes[:, 2:] - boxes[:, :2]).argmax(axis=1), np.arange(len(parts))
        first, second = boxes.copy(), boxes.copy()
        first[rows, side + 2] = second[rows, side] = (boxes[rows, side] + boxes[rows, side + 2]) / 2
        halves = shapely.intersection(np.tile(parts, 2), shapely.box(*np.r_[first, second].T))
        parts, half = simple_parts(halves)
        filled = shapely.get_dimensions(parts) == 2
        parts, owners = parts[filled], np.tile(owners[large], 2)[half[filled]]
    each, whose = zip(*found, (parts, owners), strict=True)
    return np.concatenate(each), np.concatenate(whose)
