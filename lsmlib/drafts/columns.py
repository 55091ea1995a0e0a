"""What a table's columns are for: coordinates, the label, a date, classes or factors."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsmlib.core.errors import InputError
from lsmlib.inputs import columns
from lsmlib.inputs.entries import FactorEntry
from lsmlib.inputs.features import coordinate_columns
from lsmlib.inputs.tables import X_NAMES, Y_NAMES, Table, plain
from lsmlib.inputs.values import MAX_CATEGORIES
from lsmlib.studies import words
from lsmlib.studies.records import NO_LABEL, could_be_label, named_labels
from lsmlib.studies.table_study import read_factor


def with_nodata(table: Table) -> Table:
    """Return a table that takes −9999 for no data, if it holds that."""
    if table.rows.apply(lambda column: column.str.fullmatch(r"-9999([.,]0*)?").any()).any():
        return replace(table, source=table.source.model_copy(update={"nodata": (-9999,)}))
    return table


def landslide_keys(table: Table, is_samples: bool) -> tuple[dict[str, Any], list[str]]:
    """Return the keys beside a table's path, and a comment on each candidate that is left open."""
    keys: dict[str, Any] = {}
    comments = []
    if table.row_word == "line":
        try:
            keys["x"], keys["y"] = coordinate_columns(table)
        except InputError:
            offered = _possible_coordinates(table)
            keys["x"] = keys["y"] = {"choose": list(offered)}
            comments += [f"{n}: from {v.min():.8g} to {v.max():.8g}" for n, v in offered.items()]
    named, others = label_candidates(table, is_samples)
    if len(named) == 1:
        keys["label"] = named[0]
    elif named or others or is_samples:
        keys["label"] = {"choose": (named or others) + [NO_LABEL] * (not is_samples)}
        for name in named or others:
            marked = columns.labels(table, name).sum()
            comments.append(f"{name}: marks {marked:,} of {len(table.rows):,} rows")
    for name in table.rows.columns:
        if words.says(words.DATE, name) and not words.says(r"updat\w*|creat\w*|edit\w*", name):
            with suppress(InputError):
                if not np.isnan(columns.years(table, name)).all():
                    return keys | {"date": name}, comments
    return keys, comments


def label_candidates(table: Table, is_samples: bool) -> tuple[list[str], list[str]]:
    """Return the possible labels that are named as such, and other columns of two values."""
    fit = [name for name in _distinct(table) if could_be_label(table, name)]
    named = named_labels(table)
    if is_samples:
        named = [n for n in fit if n in named or words.says(words.LANDSLIDE, n)]
    others = [name for name in fit if table.text(name).nunique() == 2]
    if any(map(words.denies_landslides, named)):
        return [], list(dict.fromkeys(named + others))
    return named, others


def class_column(table: Table) -> str | None:
    """Return the column that most likely holds a layer's classes."""
    candidates = [
        column
        for column in _distinct(table)
        if 1 < table.text(column, symbols=True).nunique() <= MAX_CATEGORIES
        and not words.says(f"{words.ID}|{words.SIZE}", column)
        and not table.text(column).str.fullmatch(r"-?\d*\.\d*[1-9]\d*").any()
    ]

    def merit(column: str) -> tuple[bool, bool, bool]:
        is_full = bool((table.text(column, symbols=True) != "").all())
        is_named = words.says(words.CLASS_COLUMN, column)
        return is_full, columns.is_mostly_text(table, column), is_named

    return max(candidates, key=merit, default=None)


def column_factors(table: Table, keys: dict[str, Any]) -> Iterator[tuple[str, dict, str]]:
    """Yield each column that has no other role, its entry as a factor, and any reason against."""
    label = keys["label"]
    labels = [label] if isinstance(label, str) else label["choose"]
    places = keys["x"]["choose"] if isinstance(keys.get("x"), dict) else []
    numeric = dict(_numeric(table))
    marks = [columns.labels(table, each) for each in labels]
    for name in _distinct(table):
        if name in keys.values() or plain(name) in (*X_NAMES, *Y_NAMES):
            continue
        entry: dict[str, Any] = {"column": name}
        values = numeric.get(name, np.array([0.5]))
        few = MAX_CATEGORIES if words.says(words.CLASSES, name) else min(12, len(values) / 10)
        is_measured = words.says(r"dist\w*|rain\w*", name)
        if not (is_measured or (values % 1).any()) and len(np.unique(values)) <= few:
            entry["categorical"] = True
        why = _against(table, name, values) or ("it may be the label." if name in labels else "")
        try:
            for is_landslide in [] if why else marks:
                read_factor(table, name, FactorEntry(**entry), is_landslide)
        except InputError as error:
            why = str(error)
        if name in places and not why:
            why = "it may be a coordinate."
        yield name, entry, why


def _against(table: Table, name: str, values: NDArray) -> str:
    if words.says("|".join([words.ID, words.SIZE, words.LANDSLIDE, words.RESULT]), name):
        return "by its name, it may number the rows or describe the landslides themselves."
    if (table.text(name, symbols=True) == "").mean() > 0.2:
        return "it is empty in many rows, which would be dropped."
    if not (values % 1).any():
        if values.min() >= 1800 and values.max() <= 2100 and not words.says(words.DEM, name):
            return "its values look like years."
        steps = np.diff(values)
        is_sorted = max((steps > 0).mean(), (steps < 0).mean()) > 0.9
        if len(np.unique(values)) == len(values) and (is_sorted or len(values) > 200):
            return "it has another whole number in every row, as an id has."
    return ""


def _possible_coordinates(table: Table) -> dict[str, NDArray]:
    """Coordinates vary little beside their size, though one may lie near the equator."""
    varied = {n: v for n, v in _numeric(table) if 2 * len(np.unique(v)) > len(v)}
    large = {n: v for n, v in varied.items() if np.ptp(v) < abs(np.median(v)) / 4}
    return large | {n: v for n, v in varied.items() if len(large) == 1 and np.ptp(v) < 10}


def _distinct(table: Table) -> list[str]:
    """Return the columns but for those whose name repeats, which cannot be told apart."""
    return list(table.rows.columns.drop_duplicates(keep=False))


def _numeric(table: Table) -> Iterator[tuple[str, NDArray]]:
    for name in _distinct(table):
        with suppress(InputError):
            values = columns.numbers(table, name)
            if len(values := values[~np.isnan(values)]) > 1:
                yield name, values
