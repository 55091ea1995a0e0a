"""Somebody's susceptibility map, as a raster or as polygons, on a study's grid."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lsmlib.core.errors import InputError
from lsmlib.inputs import columns
from lsmlib.inputs.entries import Source
from lsmlib.inputs.features import read_features
from lsmlib.inputs.files import is_raster
from lsmlib.inputs.rasters import open_raster
from lsmlib.inputs.resampling import sample_values
from lsmlib.studies.words import words_of

MOST_CLASSES = 12
_LEVELS = ("none", "very low", "low", "moderate", "medium", "high", "very high", "extreme")


def map_entry(path: Path, column: str | None = None, **options: Any) -> dict[str, Any]:
    """Return the study-file entry that reads a map. With few values, or words, it has classes."""
    if not path.exists():
        raise InputError(f"The map {path} does not exist.")
    given = {"path": path.absolute(), **{k: v for k, v in options.items() if v is not None}}
    try:
        source = Source.model_validate(given)
    except ValueError as error:
        raise InputError(f"{path.name}: {error.errors()[0]['msg']}") from None  # type: ignore[attr-defined]
    if is_raster(path):
        values = sample_values(open_raster(source))[0]
        values = np.unique(values[~np.isnan(values)])
        has_classes = len(values) <= MOST_CLASSES and bool((values % 1 == 0).all())
        return {"raster": given, "categorical": has_classes, "circular": False}
    table = read_features(source).table
    names = list(table.rows.columns)
    column = column or (names[0] if len(names) == 1 else table.find("susceptibility"))
    if column is None:
        raise InputError(f"{source}: name the map's column with --column: {', '.join(names)}.")
    few = table.text(column).nunique() <= MOST_CLASSES
    has_classes = few or columns.is_mostly_text(table, column)
    return {"vector": given, "column": column, "categorical": has_classes}


def class_order(names: Sequence[str], order: Sequence[str], coded: bool) -> list[str]:
    """Return a map's classes, lowest first: as told, by their codes, or by the usual words.

    >>> class_order(["High", "Low", "Very_Low"], [], coded=False)
    ['Very_Low', 'Low', 'High']
    """
    if not order and (coded or all(n.lstrip("-").replace(".", "").isdigit() for n in names)):
        return list(names)
    key = columns.class_key if order else words_of
    known = [key(name) for name in order or _LEVELS]
    if unknown := [name for name in names if key(name) not in known]:
        raise InputError(
            f"The order of the map's classes is not known for: {'; '.join(unknown)}. List them "
            "all, lowest first, as --order 'first,second,third'."
        )
    return sorted(names, key=lambda name: known.index(key(name)))
