"""Which cells are mapped, and which factors vary on them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.errors import InputError
from lsmlib.core.layer import Layer
from lsmlib.core.study import MAPPED, NO_DATA, OUTSIDE
from lsmlib.factors.recipes import Ground
from lsmlib.factors.store import Stored, write_layer

CONSTANT = "it is constant over the study area"


@dataclass(frozen=True)
class Coverage:
    """The ``status``, ``cells`` and ``missing`` of a study."""

    status: Layer
    cells: int
    missing: dict[str, int]


def find_coverage(
    status: Layer, ground: Ground, boundary: Stored | None, needed: Mapping[str, Stored]
) -> Coverage:
    """Write each cell's status. Without a boundary, the area is where the DEM has data."""
    missing: Counter[str] = Counter()
    mapped = []

    def bands() -> Iterator[NDArray]:
        for rows in ground.store.bands():
            inside = ~np.isnan((boundary or ground.dem).values[rows])
            band = np.where(inside, np.uint8(MAPPED), np.uint8(OUTSIDE))
            for name, stored in needed.items():
                gaps = inside & (
                    stored.gaps[rows] if stored.gaps else np.isnan(stored.values[rows])
                )
                missing[name] += int(np.count_nonzero(gaps))
                band[gaps] = NO_DATA
            mapped.append(int(np.count_nonzero(band == MAPPED)))
            yield band

    write_layer(status, ground.store.grid.shape, bands(), np.uint8)
    if not sum(mapped):
        worst = ", ".join(f"{name} lacks {count:,}" for name, count in (+missing).most_common(5))
        raise InputError(
            f"No cell of the study area has data for every factor ({worst or 'it has no cells'}). "
            "Check the boundary, and remove or replace the layer that misses the DEM's data."
        )
    return Coverage(status, sum(mapped), dict(+missing))


def varies(values: NDArray) -> bool:
    """Tell whether values differ by more than rounding. NaN does not count."""
    low = np.fmin.reduce(values, axis=None, initial=np.inf)
    high = np.fmax.reduce(values, axis=None, initial=-np.inf)
    return bool(high - low > 3e-7 * max(abs(low), abs(high)))


def varies_where_mapped(layer: Layer, status: Layer, bands: Iterator[slice]) -> bool:
    """Tell whether a layer varies on the mapped cells, reading no more of it than needed."""
    seen = np.empty(0, np.float32)
    for rows in bands:
        values = np.append(layer[rows][status[rows] == MAPPED], seen)
        if varies(values):
            return True
        seen = values[~np.isnan(values)][:1]
    return False
