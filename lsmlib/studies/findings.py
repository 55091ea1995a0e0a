"""Setting an inventory against the ground: is it in its place, all landslides, and complete?"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter
from scipy.spatial import KDTree

from lsmlib.core.errors import Finding
from lsmlib.core.factor import Factor
from lsmlib.core.grid import Grid, Layer
from lsmlib.core.study import Study
from lsmlib.io.entries import StudyFile
from lsmlib.io.tables import Table
from lsmlib.statistics.ranking import share_below
from lsmlib.studies import words
from lsmlib.studies.inventory import NO_LABEL, Records, could_be_label, named_labels, open_columns

# Shifts are tried up to so many metres, or cells if that is more, in steps of at least _FINEST m.
_METRES, _CELLS, _FINEST = 1000, 24, 10
_BLOCKS, _FEWEST, _MOST = 8, 30, 2000
# The peak's height in standard deviations of all shifts; its t over the blocks; its gain in rank.
_PEAK, _T, _GAIN = 3.5, 3.0, 0.04
_NAN = 0x7F80
_ALL = {"surveyed": "all"}
_CODINGS = ("01", "0.01.0", "-11", "12", "falsetrue")
# A void is made of circles without a landslide. Each has a radius of at least this share of the
# area's side, and so much prone ground that it should hold at least so many.
_SIDE_SHARE, _EXPECTED, _CIRCLES = 0.1, 12, 1000
# The void must hold this share of the ground that is like the failing ground, and of all ground.
# Unless it is vast, or lacks so many landslides, it cannot be told from ground that seldom fails:
# then only its part beyond the outermost landslides counts.
_OF_PRONE, _OF_ALL, _MISSING = 0.2, 0.1, 400
_SEA_LEVEL, _LEAST_SPREAD = 2, 0.03


@dataclass(frozen=True, eq=False)
class Displacement:
    """The mean rank of the slope under the landslides, for each shift of all of them.

    Attributes
    ----------
    ranks, step
        One value a shift, with north up and no shift in the middle; and the metres between them.
    shift, before, after
        The best shift, in metres east and north; and the rank without it and with it.
    """

    ranks: NDArray
    step: float
    shift: tuple[int, int]
    before: float
    after: float


def displaced(records: Records, dem: Layer, grid: Grid) -> Iterator[Finding]:
    """Yield each file that lies beside its true place, as it alone or all together show."""
    spots = shapely.bounds(shapely.point_on_surface(records.geometries))[:, :2]
    files = [k for k, source in enumerate(records.sources) if source.shift is None]
    shifts = {k: find_displacement(spots[records.file == k], dem, grid) for k in files}
    if len(files) > 1 and not any(shifts.values()):
        together = find_displacement(spots[np.isin(records.file, files)], dem, grid)
        shifts = dict.fromkeys(files, together)
    for number, found in shifts.items():
        if found:
            east, north = found.shift
            across, up = "west" if east < 0 else "east", "south" if north < 0 else "north"
            evidence = (
                "seems displaced, as by a wrong datum or a web map's coordinates. Moved "
                f"{abs(east):,} m {across} and {abs(north):,} m {up}, its landslides lie on slopes "
                f"steeper than {found.after:.0%} of the ground; as given, than {found.before:.0%}."
            )
            remedies = {"To move them": {"shift": [east, north]}}
            remedies["If they lie right"] = {"shift": [0, 0]}
            finding = Finding(records.sources[number], evidence, remedies)
            finding.found = found
            yield finding


def find_displacement(places: NDArray, dem: Layer, grid: Grid) -> Displacement | None:
    """Return the shift that lays landslides on the slopes, if one stands out.

    Landslides follow the fine pattern of the slopes, which gives a narrow peak. Moving them all
    towards the mountains gives a wide rise, and that is taken off. The peak is picked on seven
    blocks of ground and measured on the eighth, in turn.
    """
    cells = np.unique(grid.locate(*places.T))
    cells = np.random.default_rng(0).permutation(cells[cells >= 0])[:_MOST]
    if len(cells) < _FEWEST:
        return None
    stride = max(1, int(_FINEST / grid.cell_size))
    step = stride * grid.cell_size
    radius = max(_CELLS, int(_METRES / step))
    rows, columns = np.array(np.divmod(cells, grid.width)) // stride
    half = rows.argsort().argsort() * 2 // len(rows)
    block = np.lexsort((columns, half)).argsort() * _BLOCKS // len(rows)
    side = 2 * radius + 1
    ranks = _slope_ranks(dem[::stride, ::stride], radius)
    sums = np.zeros((_BLOCKS, side, side), np.int16)
    for own, row, column in zip(block, rows, columns, strict=True):
        sums[own] += ranks[row : row + side, column : column + side]
    means = sums / (200 * np.bincount(block)[:, None, None]) + 0.5
    fine = (means - uniform_filter(means, (1, radius | 1, radius | 1))).reshape(_BLOCKS, -1)
    pooled, mean = fine.mean(axis=0), means.mean(axis=0)
    held_out = np.array([own[(_BLOCKS * pooled - own).argmax()] for own in fine])
    best = np.unravel_index(pooled.argmax(), mean.shape)
    south, east = np.array(best) - radius
    before, after = float(mean[radius, radius]), float(mean[best])
    if (
        pooled.max() > max(_PEAK * pooled.std(), 2 * pooled[len(pooled) // 2])
        and held_out.mean() > _T * held_out.std(ddof=1) / _BLOCKS**0.5
        and after - before > _GAIN
        and 1 < max(abs(south), abs(east)) < radius
    ):
        return Displacement(mean, step, (round(east * step), round(-south * step)), before, after)
    return None


def _slope_ranks(heights: NDArray, margin: int) -> NDArray:
    """Return each cell's rank by slope, from −100 to 100; 0 without data, and in a margin round."""
    ranks = np.zeros(np.add(heights.shape, 2 * margin), np.int8)
    # The upper half of a float32 sorts as the number does, and NaN comes last.
    keys = np.full(heights.shape, _NAN, np.uint16)
    for top in range(0, len(heights), 256):
        z = heights[top : top + 258]
        squares = (z[2:, 1:-1] - z[:-2, 1:-1]) ** 2 + (z[1:-1, 2:] - z[1:-1, :-2]) ** 2
        keys[top + 1 : top + 1 + len(squares), 1:-1] = squares.view(np.uint32) >> 16
    counts = np.bincount(keys.ravel()[:: keys.size // 10**6 + 1], minlength=2**16)[:_NAN]
    by_key = np.zeros(2**16, np.int8)
    by_key[:_NAN] = 200 * (counts.cumsum() - counts / 2) / (counts.sum() or 1) - 100
    ranks[margin:-margin, margin:-margin] = by_key[keys]
    return ranks


def stable_rows(records: Records, used: NDArray, study: Study, cells: NDArray) -> Iterator[Finding]:
    """Yield each file in which one of a column's two values marks places that are no landslides.

    ``used`` holds the study's landslides' places in the records, and ``cells`` sample the area.
    """
    scores = _standard_scores(study, cells)
    for number, part in enumerate(records.parts):
        table, own = part.table, records.file[used] == number
        rows = used[own] - records.file.searchsorted(number)
        first = named_labels(table)
        for name in sorted(open_columns(table), key=lambda name: name not in first):
            if records.sources[number].label or table.rows[name].nunique() not in (2, 3):
                continue
            text = table.text(name).to_numpy()
            if kind := _landslide_kind(text, rows, scores[:, own], bool(study.elevation)):
                yield _mixed_rows(table, name, kind)
                break


def _standard_scores(study: Study, cells: NDArray) -> NDArray:
    """Return the landslides' ranks by slope, or without a DEM by each factor, one row a measure.

    Over ordinary ground, each has a mean of 0 and a variance of 1.
    """
    slides = study.landslides["cell"].to_numpy()
    if study.elevation:
        pairs = [(_gradient(study, slides), _gradient(study, cells))]
    else:
        pairs = [(layer.take(slides), layer.take(cells)) for layer in study.layers.values()]
    ranks = [share_below(own, np.sort(area[~np.isnan(area)])) for own, area in pairs]
    return (np.reshape(ranks, (-1, len(slides))) - 0.5) * 12**0.5


def _landslide_kind(text: NDArray, rows: NDArray, scores: NDArray, by_slope: bool) -> str | None:
    """Return which of a column's two values marks the landslides, if the other does not.

    Its words may say so. Or the other's places lie on ordinary ground, and either its own do not,
    or the two kinds are equal in number, as samples are drawn. ``scores`` are those of ``rows``.
    """
    kinds, counts = np.unique(text[text != ""], return_counts=True)
    if len(kinds) != 2:
        return None
    for kind, other in (kinds, kinds[::-1]):
        if words.says(words.LANDSLIDE, kind) and words.denies_landslides(other):
            return kind
    marks = text[rows] == kinds[:, None]
    if (sizes := marks.sum(axis=1)).min() < 5:
        return None
    is_drawn = counts[0] == counts[1] and "".join(kinds).lower() in _CODINGS
    for score in scores:
        means = np.array([score[mark].mean() for mark in marks])
        low, high = np.argsort(means if by_slope else np.abs(means))
        are_apart = abs(means[high] - means[low]) > 3.5 * np.sqrt((1 / sizes).sum())
        low_is_ordinary = means[low] * np.sign(means[high]) < abs(means[high]) / 3
        both_are_prone = np.abs(means * np.sqrt(sizes)).min() > 2
        if (are_apart and low_is_ordinary) or (is_drawn and not both_are_prone):
            return kinds[high]
    return None


def _mixed_rows(table: Table, name: str, kind: str) -> Finding:
    counts = table.text(name).value_counts().drop("", errors="ignore").sort_index()
    held = " and ".join(f"{count:,} of {value}" for value, count in counts.items())
    evidence = (
        f"seems to have rows that are not landslides: column {name!r} holds {held}, "
        "and not both kinds are seen to lie on prone ground."
    )
    keys: dict = {"label": name} if could_be_label(table, name) else {"where": {name: kind}}
    return Finding(table.source, evidence, {"If so": keys, "If not": {"label": NO_LABEL}})


def unsurveyed(
    file: StudyFile, records: Records, study: Study, cells: NDArray
) -> Iterator[Finding]:
    """Yield the finding of much sea, or much prone ground, without a landslide; or of a huddle."""
    slides, dem = study.landslides["cell"].to_numpy(), study.elevation
    if dem and not (file.surveyed or file.boundary):
        low, failed = ((dem.take(each) < _SEA_LEVEL).mean() for each in (cells, slides))
        if low > 0.05 and failed < low / 10:
            sea = f"the {low:.0%} of the area that lies near or below sea level"
            remedy = "If that is sea, it would pass for safe ground: give the land as `boundary`"
            remedies = {remedy: {}, "If it is land that was searched": _ALL}
            yield Finding(records, f"has hardly a landslide on {sea}.", remedies, "study")
    assert study.grid
    hull = shapely.multipoints(study.landslide_places()).convex_hull.buffer(study.grid.cell_size)
    among = shapely.intersects_xy(hull, *study.coordinates(cells).T)
    if not file.surveyed and (evidence := _void(study, study.grid, cells, among)):
        remedy = "If nobody looked there, it would pass for safe: give the searched area as"
        remedies = {f"{remedy} `surveyed: FILE`": {}, "If all was searched": _ALL}
        yield Finding(records, evidence, remedies, "study")
    if (share := among.mean()) < _LEAST_SPREAD:
        evidence = f"cannot test a map: all landslides lie in one part, {share:.1%} of the area."
        yield Finding(records, evidence, {"Give a smaller `boundary` or `surveyed` area": {}})


def _void(study: Study, grid: Grid, cells: NDArray, among: NDArray) -> str:
    """Describe the ground that is like the failing ground and yet far from it, if there is much.

    ``among`` marks those of the sampled ``cells`` that lie within the outermost landslides.
    """
    places, count = grid.centres(cells), len(study.landslides)
    x, y = places.T.copy()
    least = _SIDE_SHARE * grid.cell_size * np.sqrt(study.cells - study.extrapolated)
    gaps = KDTree(study.landslide_places()).query(places)[0]
    alike = _like_failing_ground(study, cells, gaps <= least, least)
    empty, wide = np.zeros(len(cells), bool), np.flatnonzero(gaps > least)
    for centre in np.random.default_rng(0).permutation(wide)[:_CIRCLES]:
        circle = (x - x[centre]) ** 2 + (y - y[centre]) ** 2 < gaps[centre] ** 2
        if count * (alike & circle).sum() >= _EXPECTED * alike.sum():
            empty |= circle
    if not (void := alike & empty).any() or empty.mean() < _OF_ALL:
        return ""
    share, missing = void[alike].mean(), count * void.sum() / max(1, int((alike & ~empty).sum()))
    is_sure = missing >= _MISSING or share >= 2.25 * _OF_PRONE
    if (share if is_sure else (void & ~among)[alike].mean()) < _OF_PRONE:
        return ""
    east, north = (places[void].mean(axis=0) - places.mean(axis=0)) / places.std(axis=0).clip(1)
    offsets = {"north": north, "south": -north, "east": east, "west": -east}
    side = "-".join(name for name, offset in offsets.items() if offset > 0.4)
    return (
        f"has no landslide for a long way round {share:.0%} of the ground that is like theirs"
        f"{side and ', mostly in the ' + side}, where about {missing:,.0f} would be expected."
    )


def _like_failing_ground(study: Study, cells: NDArray, seen: NDArray, radius: float) -> NDArray:
    """Return which cells lie, by every factor, in the range or the classes that fail."""
    slides, places = study.landslides["cell"].to_numpy(), study.coordinates(cells)
    layers = {layer: study.factors[name] for name, layer in study.layers.items()}
    alike = np.ones(len(cells), bool)
    if study.elevation:
        gentlest = np.nanquantile(np.append(_gradient(study, slides), 0), 0.15)
        alike &= _gradient(study, cells) >= gentlest
        layers[study.elevation] = Factor()
    near = KDTree(places).query(places + radius / np.sqrt(2))[1]
    for layer, factor in layers.items():
        values, failing = layer.take(cells), layer.take(slides)
        if classes := len(factor.categories):
            area = np.bincount(values[seen].astype(int), minlength=classes)
            found = np.bincount(failing.astype(int), minlength=classes)
            fails = (found > 0) & (found * seen.sum() >= area * len(slides) / 4)
            alike &= fails[values.astype(int)]
        # A trend across the region, as rain has, can tell any two parts apart, and so says nothing.
        elif factor.kind != "circular" and np.mean((values - values[near]) ** 2) > values.var() / 3:
            low, high = np.quantile(failing, [0.01, 0.99])
            alike &= (values >= low) & (values <= high)
    return alike


def _gradient(study: Study, cells: NDArray) -> NDArray:
    heights, grid = study.elevation, study.grid
    assert heights and grid
    row, column = np.divmod(cells, grid.width)
    middle = row.clip(1, grid.height - 2) * grid.width + column.clip(1, grid.width - 2)
    return np.hypot(*(heights.take(middle + k) - heights.take(middle - k) for k in (1, grid.width)))


def one_sided(file: StudyFile, slides: NDArray, stable: NDArray) -> Iterator[Finding]:
    """Yield the finding of a table whose stable rows cover only a part of its landslides' ground.

    A landslide lies in a void if the circle out to its nearest stable row is wide, and holds so
    many landslides that it should hold stable rows too.
    """
    some = slides[:: -(-len(slides) // _CIRCLES)]
    side = np.sqrt(shapely.convex_hull(shapely.multipoints(slides)).area)
    gaps = KDTree(stable).query(some)[0]
    near = KDTree(slides).query_ball_point(some, gaps, return_length=True)
    bare = (gaps > _SIDE_SHARE * side) & (near * min(1, len(stable) / len(slides)) >= _EXPECTED)
    if bare.mean() >= _OF_PRONE and not file.surveyed:
        evidence = (
            f"has no stable row for a long way round {bare.mean():.0%} of its landslides, so a "
            "row's place gives its label away."
        )
        remedy = "Draw stable rows over all the ground, or keep the part that has both with `where`"
        yield Finding(
            file.samples, evidence, {remedy: {}, "If the table is meant so": _ALL}, "study"
        )
