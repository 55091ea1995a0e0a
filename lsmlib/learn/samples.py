"""Samples: the landslides and a background, drawn from cells, rows or polygons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_consistent_length

from lsmlib.core.errors import InputError
from lsmlib.core.factor import factors_of
from lsmlib.core.study import MAPPED, Study
from lsmlib.statistics.fitting import fit_logistic


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Factors ``X`` and labels ``y`` (1 for a landslide); unpacks as ``model.fit(*samples)``.

    The index of ``X`` has the levels ``cell``, ``x``, ``y``, ``group``, ``zone`` and ``year``.
    There they reach the steps that need them, and can never become a model's input.

    Parameters
    ----------
    X
        The factors, one row a sample.
    y
        1 for a landslide, and 0 for other ground.
    """

    X: pd.DataFrame
    y: NDArray

    def __post_init__(self) -> None:
        check_consistent_length(self.X, self.y)
        object.__setattr__(self, "y", np.asarray(self.y))

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: NDArray) -> "Samples":
        return Samples(self.X.iloc[rows], self.y[rows])

    def __repr__(self) -> str:
        return f"{self.y.sum():,} landslide samples and {(self.y == 0).sum():,} others"

    @property
    def landslides(self) -> "Samples":
        """The landslide rows."""
        return self[self.y == 1]

    @property
    def background(self) -> "Samples":
        """The other rows. Until they are balanced or filtered, they stand for the area."""
        return self[self.y == 0]

    @property
    def places(self) -> NDArray:
        """The rows' x and y, in metres."""
        return positions(self.X)

    def read_from(self, study: Study) -> "Samples":
        """Return the same cells with the factors of another form of the same study."""
        return self._with(study.table(level(self.X, "cell")))

    def _with(self, table: pd.DataFrame) -> "Samples":
        table.attrs = self.X.attrs | table.attrs
        return Samples(table.set_axis(self.X.index), self.y)

    def beside(self, study: Study, ending: str) -> "Samples":
        """Add the factors that other units have at the rows' places, with an ending to their names.

        Rows that the other study does not map are left out.
        """
        cells = study.units.locate(positions(self.X))
        known = (cells >= 0) & (study.status.take(cells) == MAPPED)
        own, added = self.X[known], study.table(cells[known]).add_suffix(ending)
        both = own.assign(**{name: column.array for name, column in added.items()})
        both.attrs["factors"] = factors_of(own) | {n + ending: f for n, f in study.factors.items()}
        return Samples(both, self.y[known])

    def thin(self, landslides: int, background: int, seed: int = 0) -> "Samples":
        """Return at most so many rows of each kind, drawn at random."""
        random = np.random.default_rng(seed)
        kinds = (self.y == 1, landslides), (self.y == 0, background)
        rows = [random.permutation(np.flatnonzero(kind))[:most] for kind, most in kinds]
        return self[np.sort(np.concatenate(rows))]


def level(X: pd.DataFrame, name: str) -> NDArray:
    """Return one level of a sample table's index."""
    if name not in X.index.names:
        raise InputError(
            f"This step needs each row's {name}. Put it in the index, as `draw_samples` does."
        )
    return X.index.get_level_values(name).to_numpy()


def zones_of(X: pd.DataFrame) -> NDArray:
    """Return each row's zone, from the index or else a column; without either, all are in one."""
    if "zone" in X.index.names:
        return level(X, "zone")
    return X["zone"].to_numpy() if "zone" in X else np.zeros(len(X), int)


def zones_among(X: pd.DataFrame, known: Sequence[str]) -> NDArray:
    """Return each row's zone, as numbered in the study that had the ``known`` names, if any."""
    if not known:
        return zones_of(X)
    zones, names = zones_of(X) if "zone" in X else level(X, "zone"), X.attrs.get("zones", known)
    if tuple(names) == tuple(known):
        return zones
    if not names or not set(names) <= set(known):
        raise InputError(
            f"The model needs zones among {'; '.join(known)}, and these rows have "
            f"{'; '.join(names) or 'none'}."
        )
    return np.array([known.index(name) for name in names], zones.dtype)[zones]


def positions(X: pd.DataFrame) -> NDArray:
    """Return x and y of a sample table's rows, in metres."""
    return np.column_stack([level(X, "x"), level(X, "y")])


def groups_of(X: Any) -> NDArray:
    """Return the groups that no split may part; in a plain table each row is its own."""
    grouped = isinstance(X, pd.DataFrame) and "group" in X.index.names
    return level(X, "group") if grouped else np.arange(len(X))


def draw_samples(
    study: Study, background: int = 20_000, cells: Literal["one", "all"] = "one", seed: int = 0
) -> Samples:
    """Return the landslides, and a uniform random sample of surveyed cells that none covers.

    Each method draws its own non-landslides from that background, inside its training set. On
    polygons it is drawn by their size, and a polygon's rows form one group.

    Parameters
    ----------
    study
        The open study.
    background
        The most cells without a landslide to draw.
    cells
        ``"one"`` takes one cell for each landslide, ``"all"`` every cell that it covers.
    seed
        The same seed gives the same result.
    """
    slides = study.landslides
    if cells == "all":
        slides = slides.iloc[study.footprints["landslide"].to_numpy()]
        slides = slides.assign(cell=study.footprints["cell"].to_numpy())
    if "x" not in slides:
        slides = _with_places(study, slides)
    if study.units.weights is None:
        others = _free_rows(study, background, seed)
    else:
        slides, others = rows_by_size(study, slides, background, seed)
    rows = pd.concat([slides, others], ignore_index=True)
    return Samples(_table(study, rows), np.repeat([1, 0], [len(slides), len(others)]))


def move_landslides(study: Study, samples: Samples, cells: int, seed: int = 0) -> Samples:
    """Move each landslide by so many cells in one of eight directions, as a mapping error would.

    A landslide that would leave the mapped area stays where it is. Only the factors change:
    the index keeps the true positions, so that the folds stay the same.

    Parameters
    ----------
    study
        The open study.
    samples
        The landslides and the other rows.
    cells
        The distance, in cells.
    seed
        The same seed gives the same result.

    Returns
    -------
    Samples
        The samples with the factors of the new places.
    """
    steps = np.array([(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j])
    side = study.units.raster.cell_size if study.units.raster else 0
    shift = np.random.default_rng(seed).choice(steps, len(samples)) * cells * side
    moved = study.units.locate(positions(samples.X) + shift)
    allowed = (samples.y == 1) & (moved >= 0) & (study.status.take(moved) == MAPPED)
    return samples._with(study.table(np.where(allowed, moved, level(samples.X, "cell"))))


def _table(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    table = study.zoned_table(rows["cell"].to_numpy())
    index = rows.assign(zone=table.index.to_numpy())[["cell", "x", "y", "group", "zone", "year"]]
    return table.set_axis(pd.MultiIndex.from_frame(index))


def _with_places(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    x, y = study.coordinates(rows["cell"].to_numpy()).T
    return rows.assign(x=x, y=y)


def _free_rows(study: Study, count: int, seed: int) -> pd.DataFrame:
    rows = _with_places(study, pd.DataFrame({"cell": _free_cells(study, count, seed)}))
    place = rows.groupby(["x", "y"]).ngroup()
    return rows.assign(group=study.landslides["group"].max() + 1 + place)


def _free_cells(study: Study, count: int, seed: int) -> NDArray:
    taken = np.unique(study.footprints["cell"].to_numpy())
    free = study.cells - study.extrapolated - len(taken)
    if free < 10:
        raise InputError(
            f"{study.name}: only {free} cells or rows have no landslide, and a model needs at "
            "least 10. Widen the area, or add rows without a landslide."
        )
    ranks = np.sort(np.random.default_rng(seed).choice(free, min(count, free), replace=False))
    chosen, seen = [], 0
    for window in study.windows():
        cells = np.sort(study.surveyed_cells(window))
        cells = cells[~np.isin(cells, taken)]
        first, last = np.searchsorted(ranks, [seen, seen + len(cells)])
        chosen.append(cells[ranks[first:last] - seen])
        seen += len(cells)
    return np.concatenate(chosen)


# No stable unit stands in for more than so many times its share of the failed ones.
MOST_WEIGHT = 3


def rows_by_size(
    study: Study, slides: pd.DataFrame, count: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return landslides, and a background with ``cell``, ``x``, ``y`` and ``group``.

    Landslides that fell at random would hit a unit in proportion to its area. So does the
    background, which includes the units that hold landslides.

    Where units are only marked as failed, the stable ones are drawn by the odds that a unit of
    their size has failed. Failed units of a size at which hardly any is stable are thinned.
    """
    random = np.random.default_rng(seed)
    units = np.concatenate([study.surveyed_cells(window) for window in study.windows()])
    chances = study.units.areas(units)
    if not study.units.counted:
        failed = np.isin(units, slides["cell"])
        odds = _relative_odds(np.log(chances)[:, None], failed)
        kept = units[random.random(len(units)) * odds < MOST_WEIGHT]
        slides, count = slides[slides["cell"].isin(kept)], min(count, int((~failed).sum()))
        chances = np.where(failed, 0, np.minimum(odds, MOST_WEIGHT))
    drawn = np.sort(random.choice(units, count, p=chances / chances.sum()))
    x, y = study.units.scatter(drawn, random).T
    return slides, pd.DataFrame({"cell": drawn, "x": x, "y": y, "group": drawn})


def _relative_odds(sizes: NDArray, failed: NDArray) -> NDArray:
    model = fit_logistic(
        sizes, failed, 100, 0.5 / np.where(failed, failed.mean(), 1 - failed.mean()), 1e-10
    )
    return np.exp(model.decision_function(sizes))
