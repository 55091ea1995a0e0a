"""Strata as small integers, and the counts and sums from which every detector follows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.compiled import compiled
from lsmlib.core.errors import InputError

MOST_STRATA = 2000


@dataclass(frozen=True)
class Response:
    """The variable to explain: its ``mean``, each row's deviation from it, and SST."""

    mean: float
    deviations: NDArray
    squares: float

    def share(self, squares: float) -> float:
        """Return a sum of squares as a share of SST; 0 if the variable is constant."""
        return min(1.0, squares / self.squares) if self.squares else 0.0


@dataclass(frozen=True)
class Strata:
    """One factor: each row's position in ``labels``. Every label occurs."""

    codes: NDArray
    labels: pd.Index

    def totals(self, response: Response) -> tuple[NDArray, NDArray]:
        """Return each stratum's number of rows and sum of deviations."""
        return _totals(self.codes, len(self.labels), response.deviations)

    def moments(self, response: Response) -> tuple[NDArray, NDArray, NDArray]:
        """Return each stratum's number of rows, mean deviation and inner sum of squares."""
        counts, sums = self.totals(response)
        means = sums / counts
        return counts, means, _inner_squares(self.codes, len(counts), response.deviations)

    def q(self, response: Response) -> float:
        """Return the share of the variance that lies between the strata."""
        counts, sums = self.totals(response)
        return response.share(float(sums @ (sums / counts)))

    def overlay_q(self, other: "Strata", response: Response) -> float:
        """Return q for the strata that two factors form together."""
        sizes = len(self.labels), len(other.labels)
        return response.share(_overlay(self.codes, other.codes, *sizes, response.deviations))

    def shuffled(self, generator: np.random.Generator) -> "Strata":
        """Return the same strata, dealt to the rows at random."""
        return Strata(generator.permutation(self.codes), self.labels)


class Overlays:
    """The q of one factor's overlay with each of many.

    Where the response has two values, as landslides do, each row adds its marks for all the
    factors' strata to one row of a table of counts, in a few vector operations.
    """

    def __init__(self, factors: list[Strata], response: Response) -> None:
        self.factors, self.response = factors, response
        self.levels, self.kinds = np.unique(response.deviations, return_inverse=True)
        self.starts = np.cumsum([0, *(len(each.labels) for each in factors)])
        self.marks = None
        if len(self.levels) == 2 and self.starts[-1] <= 16 * len(factors):
            self.marks = np.zeros((len(self.kinds), self.starts[-1]), np.uint8)
            for each, start in zip(factors, self.starts, strict=False):
                self.marks[np.arange(len(self.kinds)), start + each.codes] = 1

    def q(self, own: Strata) -> NDArray:
        """Return q for each overlay."""
        if self.marks is None:
            return np.array([own.overlay_q(other, self.response) for other in self.factors])
        squares = _marked_squares(
            self.marks, 2 * own.codes + self.kinds, len(own.labels), self.levels
        )
        return np.minimum(1, np.add.reduceat(squares, self.starts[:-1]) / self.response.squares)


def response_of(y: ArrayLike, rows: int) -> Response:
    """Check that ``y`` has a number for each of the rows, and centre it."""
    values = np.asarray(y, dtype=float)
    if values.shape != (rows,) or not rows:
        raise InputError(
            f"y has shape {values.shape} and the strata have {rows} rows. "
            "Give at least one row, and one value of y for each."
        )
    if gaps := np.count_nonzero(~np.isfinite(values)):
        raise InputError(f"y is missing or infinite in {gaps} rows. Leave those rows out.")
    mean = values.mean() if np.ptp(values) else values[0]
    deviations = values - mean
    return Response(float(mean), deviations, float(np.square(deviations).sum()))


def strata_of(column: pd.Series) -> Strata:
    """Number a column's classes in their order. Missing values form one more stratum."""
    codes, labels = _numbered(column)
    if labels.dtype.kind == "f" and (labels != np.round(labels)).any():
        raise InputError(
            f"The factor {column.name!r} holds fractions, and GeoDetector needs classes. "
            "Cut it with classify() first."
        )
    if len(labels) > MOST_STRATA:
        raise InputError(
            f"The factor {column.name!r} has {len(labels):,} classes; the limit is "
            f"{MOST_STRATA:,}. Cut it with classify(), or merge classes."
        )
    if (missing := codes < 0).any():
        codes[missing] = len(labels)
        labels = pd.Index([*labels, None], dtype=object)
    return Strata(codes.astype(np.uint16), labels)


def prepare(strata: pd.DataFrame, y: ArrayLike) -> tuple[dict[str, Strata], Response]:
    """Check and convert the arguments that the detectors share."""
    response = response_of(y, len(strata))
    return {name: strata_of(column) for name, column in strata.items()}, response


def _numbered(column: pd.Series) -> tuple[NDArray, pd.Index]:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "i":
        values = column.to_numpy()
        if values.min() >= 0 and values.max() < MOST_STRATA:
            # Small codes are renumbered by look-up, which is quicker than hashing them.
            used = np.bincount(values) > 0
            return (used.cumsum(dtype=np.int16) - 1)[values], pd.Index(np.flatnonzero(used))
    return pd.factorize(column, sort=True)


@compiled()
def _totals(codes: NDArray, size: int, values: NDArray) -> tuple[NDArray, NDArray]:
    counts, sums = np.zeros(size), np.zeros(size)
    for row in range(len(codes)):
        counts[codes[row]] += 1
        sums[codes[row]] += values[row]
    return counts, sums


@compiled()
def _inner_squares(codes: NDArray, size: int, values: NDArray) -> NDArray:
    # Measured from one of its own values, a constant stratum has a sum of exactly 0.
    origins = np.zeros(size)
    for row in range(len(codes)):
        origins[codes[row]] = values[row]
    counts, sums, squares = np.zeros(size), np.zeros(size), np.zeros(size)
    for row in range(len(codes)):
        code = codes[row]
        offset = values[row] - origins[code]
        counts[code] += 1
        sums[code] += offset
        squares[code] += offset * offset
    return squares - sums * sums / counts


@compiled()
def _overlay(first: NDArray, second: NDArray, height: int, width: int, values: NDArray) -> float:
    counts, sums = np.zeros((height, width), np.int64), np.zeros((height, width))
    for row in range(len(values)):
        counts[first[row], second[row]] += 1
        sums[first[row], second[row]] += values[row]
    return (sums * sums / np.maximum(counts, 1)).sum()


@compiled(error_model="numpy")
def _marked_squares(marks: NDArray, places: NDArray, height: int, levels: NDArray) -> NDArray:
    counts, squares = np.zeros((2 * height, marks.shape[1]), np.int32), np.zeros(marks.shape[1])
    for row in range(len(places)):
        line, own = counts[places[row]], marks[row]
        for column in range(len(own)):
            line[column] += own[column]
    for stratum in range(height):
        for column in range(len(squares)):
            low, high = counts[2 * stratum, column], counts[2 * stratum + 1, column]
            squares[column] += (low * levels[0] + high * levels[1]) ** 2 / max(low + high, 1)
    return squares
