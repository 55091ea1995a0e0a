"""One layer of a folder, and what its contents show it to be."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from lsmlib.core.errors import InputError
from lsmlib.drafts.columns import class_column, with_nodata
from lsmlib.factors.shapes import enclosed
from lsmlib.inputs.class_names import class_names
from lsmlib.inputs.datums import between
from lsmlib.inputs.entries import Source
from lsmlib.inputs.features import Features, read_features
from lsmlib.inputs.files import TABLES
from lsmlib.inputs.rasters import Raster, open_raster, refuse_picture
from lsmlib.inputs.resampling import sample_values
from lsmlib.inputs.site import apply
from lsmlib.inputs.tables import Table, read_table
from lsmlib.inputs.values import MAX_CATEGORIES, untagged_nodata, written
from lsmlib.studies import words
from lsmlib.studies.inventory import MIN_LANDSLIDES

Kind = Literal[
    "spots", "classes", "measurements", "points", "lines", "patches", "outline", "cover",
    "table", "unread", "other",
]  # fmt: skip
_PLACE_WORDS = r"\d+|[nsewrc]|[ns][ew]|(north|south)?(east|west)?|left|right|top|bottom|tile|part"


@dataclass(frozen=True, eq=False)
class Found:
    """A raster, with every ``step``-th cell as its ``sample``, or a table or layer of features.

    Attributes
    ----------
    kind
        ``spots`` and ``patches`` are small areas scattered over a raster and over a layer.
        An ``outline`` is one area, and a ``cover`` is polygons of several classes. A ``table``
        has no known coordinates.
    about
        Its counts, or why it cannot be used.
    """

    paths: tuple[str, ...]
    name: str
    keys: dict[str, Any] = field(default_factory=dict)
    kind: Kind = "unread"
    about: str = ""
    raster: Raster | None = None
    sample: NDArray | None = None
    step: int = 1
    table: Table | None = None
    features: Features | None = None

    def __str__(self) -> str:
        return ", ".join(self.paths) + (f" ({self.keys['layer']})" if "layer" in self.keys else "")

    def entry(self, **keys: Any) -> Any:
        """Return the layer as a study file names it."""
        path = list(self.paths) if len(self.paths) > 1 else self.paths[0]
        return {"path": path, **self.keys, **keys} if self.keys or keys else path

    def says(self, *patterns: str) -> bool:
        """Tell whether its name has one of these words."""
        return words.says("|".join(patterns), self.name)

    @property
    def family(self) -> str:
        """What the names of a raster's tiles share."""
        return " ".join(
            w for w in words.words_of(self.name).split() if not re.fullmatch(_PLACE_WORDS, w)
        )

    def at(self, other: "Found") -> NDArray:
        """Return its values or classes at places that are spread over another layer."""
        crs, (west, south, east, north) = other._extent()
        x, y = np.random.default_rng(0).uniform((west, south), (east, north), (1500, 2)).T
        x, y = between(crs, self._extent()[0]).transform(x, y)
        found = np.full(len(x), np.nan)
        if self.raster and self.sample is not None:
            with np.errstate(invalid="ignore"):
                place = np.array(apply(~self.raster.frame.transform, x, y))[::-1].T // self.step
            inside = ((place >= 0) & (place < self.sample.shape)).all(axis=1)
            found[inside] = self.sample[*place[inside].astype(int).T]
        elif self.features and (column := class_column(self.features.table)):
            spots, shapes = shapely.STRtree(self.features.geometries).query(
                shapely.points(x, y), "within"
            )
            found[spots] = pd.factorize(self.features.table.text(column, symbols=True))[0][shapes]
        return found

    def _extent(self) -> tuple[Any, Any]:
        if self.raster:
            return self.raster.frame.crs, self.raster.frame.bounds
        assert self.features
        return self.features.crs, shapely.total_bounds(self.features.geometries)


def are_one_layer(first: Found, second: Found) -> bool:
    """Tell whether two files hold one layer: by their names, or by their values."""
    names = {(Path(file.paths[0]).parent, words.words_of(file.name)) for file in (first, second)}
    if len(names) == 1 and Path(first.paths[0]).suffix != Path(second.paths[0]).suffix:
        return True
    if first.features and second.features and first.kind == second.kind != "cover":
        ours, theirs = first.features.geometries, second.features.geometries
        return len(ours) == len(theirs) and bool(shapely.equals_exact(ours, theirs, 1e-6).all())
    kinds = {first.kind, second.kind}
    if not (kinds <= {"classes", "cover"} or kinds == {"measurements"}):
        return False
    pairs = pd.DataFrame({"a": first.at(first), "b": second.at(first)}).dropna()
    if len(pairs) < 100 or pairs.nunique().min() < 2:
        return False
    if "measurements" in kinds:
        return bool((pairs["a"] - pairs["b"]).abs().quantile(0.9) < pairs["a"].std() / 20)
    counts = pd.crosstab(pairs["a"], pairs["b"])
    least = 1 - 0.1 * (1 - max(counts.sum(axis=k).max() for k in (0, 1)) / len(pairs))
    return bool(min(counts.max(axis=k).sum() for k in (0, 1)) > least * len(pairs))


def found_raster(entry: Found, sources: list[Source]) -> Found:
    """Read a raster's sample, and judge it."""
    from scipy.ndimage import label

    raster = open_raster(*(source.model_copy(update={"nodata": (np.nan,)}) for source in sources))
    if raster.tiles[0].colours == "picture":
        raise refuse_picture(sources[0])
    (sample, step), keys = sample_values(raster), dict(entry.keys)
    if (code := untagged_nodata(sample)) is not None:
        sample[sample == code], keys["nodata"] = (
            np.nan,
            int(code) if code % 1 == 0 else float(written(code)),
        )
    if not len(distinct := np.unique(sample[~np.isnan(sample)])):
        raise InputError(f"{raster} holds no data.")
    kind: Kind = "measurements"
    size = "{:,} by {:,} cells".format(*raster.frame.shape)
    about = f"{size}, from {distinct[0]:.6g} to {distinct[-1]:.6g}"
    if not (distinct % 1).any():
        patches = label(sample > 0, np.ones((3, 3)))[1]
        is_coded = class_names(sources[0]) or entry.says(words.CLASSES)
        is_two_valued = len(distinct) <= 2 or entry.says(words.LANDSLIDE)
        if (
            distinct[0] >= 0
            and (sample > 0).mean() < 0.3
            and patches >= MIN_LANDSLIDES
            and is_two_valued
        ):
            kind, about = "spots", f"{size}, with {'about ' * (step > 1)}{patches:,} patches"
        elif len(distinct) <= (MAX_CATEGORIES if is_coded else 30):
            kind, about = "classes", f"{size} of {len(distinct)} classes"
    return replace(
        entry, keys=keys, kind=kind, about=about, raster=raster, sample=sample, step=step
    )


def found_vector(entry: Found, source: Source) -> Found:
    """Read a layer or a table, and judge it."""
    keys = dict(entry.keys)
    if source.path.suffix.lower() in TABLES:
        table = with_nodata(read_table(source))
        source = table.source
        keys |= {"nodata": int(source.nodata[0])} if source.nodata else {}
        entry = replace(
            entry, keys=keys, kind="table", about=f"{len(table.rows):,} rows", table=table
        )
    try:
        features = read_features(source)
    except InputError:
        if entry.table:
            return entry
        raise
    shapes = features.geometries[~shapely.is_missing(features.geometries)]
    dimension = shapely.get_dimensions(shapes).max()
    kind: Kind = "points"
    if dimension == 1:
        areas = enclosed(shapes)
        kind = (
            "outline"
            if 0 < len(areas) < MIN_LANDSLIDES
            and shapely.length(areas).sum() > 0.95 * shapely.length(shapes).sum()
            else "lines"
        )
    elif dimension == 2:
        hull = shapely.convex_hull(shapely.geometrycollections(shapes))
        if len(shapes) >= MIN_LANDSLIDES and shapely.area(shapes).sum() < 0.3 * hull.area:
            kind = "patches"
        else:
            kind = "cover" if class_column(features.table) else "outline"
    about = f"{len(shapes):,} {('point', 'line', 'polygon')[dimension]}{'s' * (len(shapes) > 1)}"
    return replace(entry, kind=kind, about=about, table=features.table, features=features)
