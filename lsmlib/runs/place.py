"""``lsmlib explain``: why one place has its class."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from lsmlib.core.errors import InputError
from lsmlib.core.factor import Factor
from lsmlib.core.language import in_degrees
from lsmlib.core.study import MAPPED, Study
from lsmlib.io.crs import LONLAT, between
from lsmlib.io.files import offline
from lsmlib.learn.class_weights import COMPASS
from lsmlib.learn.explain import shap_values, typical_rows
from lsmlib.learn.pipelines import susceptibility
from lsmlib.maps.files import read_index
from lsmlib.maps.levels import level_names
from lsmlib.maps.plan import DOUBTS, UNLIKE, UNSTEADY
from lsmlib.report import display, wording
from lsmlib.report.style import label_of
from lsmlib.runs.apply import study_for
from lsmlib.runs.result import map_skill
from lsmlib.runs.stored import layout_of, read_record, restore_run

_ANGLE = r"([-+]?\d+(?:\.\d+)?)\s*°?\s*(?:(\d+(?:\.\d+)?)\s*['′]\s*(?:([\d.]+)\s*[\"″])?)?\s*"
_PLACE = re.compile(rf"\s*{_ANGLE}([NSEW]?)\s*[,;\s]\s*{_ANGLE}([NSEW]?)\s*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Explanation:
    """One place's class and index, and each factor's ``value`` and ``share`` in ``table``.

    The shares add up to ``index`` less ``base``, the mean index of the run's other ground.
    """

    sentences: list[str]
    level: str
    index: float
    base: float
    table: pd.DataFrame

    def __repr__(self) -> str:
        table = self.table.rename(index=label_of).to_string(float_format="{:+.3f}".format)
        return "\n".join([*self.sentences, "", table])

    def _repr_html_(self) -> str:
        table = display.table_html(self.table.rename(index=label_of), "Each factor's share")
        return display.wrapped(f"<p>{display.escape(' '.join(self.sentences))}</p>{table}")


@offline()
def explain_place(folder: str | Path, study: str | Path, at: str | tuple) -> Explanation:
    """Say why a run's model gives one place its class, by each factor's SHAP value.

    Parameters
    ----------
    folder
        The folder of an earlier run.
    study
        Its study file, or another that :func:`apply_run` would take.
    at
        The latitude and the longitude in WGS 84: a pair, or text such as ``"34.6N, 73.5E"``.

    Returns
    -------
    Explanation
        It shows itself, and has the ``level``, ``index``, ``base`` and ``table``.
    """
    lat, lon = _degrees(at if isinstance(at, str) else ",".join(f"{own:.8f}" for own in at))
    record = read_record(folder := Path(folder).expanduser())
    area = study_for(record, study)
    cell, where = _cell_at(area, lat, lon)
    run, row = restore_run(folder, record), area.zoned_table(cell)
    index = float(np.float32(susceptibility(run.model, row)[0]))
    limits = np.array(record.class_breaks[min(row.index[0], len(record.class_breaks) - 1)])
    names = level_names(len(limits) + 1)
    level = names[(index >= limits).sum()]
    ground = typical_rows(run.model, run.samples.background.X, 100)
    shares = shap_values(run.model, row, ground, 400_000).iloc[0]
    values = {name: _value(row[name].iloc[0], record.factors[name]) for name in shares.index}
    base = index - shares.sum()
    said = [
        *wording.synthetic(area),
        *run.notes,
        f"{where} is rated “{level}”, class {names.index(level) + 1} of {len(names)}. Its index is "
        f"{display.format_value(index)}, and that of average ground {display.format_value(base)}.",
    ]
    for verb, own in {"raised": shares, "lowered": -shares}.items():
        leading = own[own > 0.1 * shares.abs().max()].index[:3]
        named = [f"{label_of(name, start=False)} ({values[name]})" for name in leading]
        said += [f"It is {verb} most by {display.listing(named)}."] * bool(named)
    if area.surveyed and not area.surveyed.take(cell)[0]:
        said += ["Nobody looked for landslides here, so the map is extrapolated."]
    elif layout_of(area) == record.layout:
        for kind, mark in {"applicability": UNLIKE, "stability": UNSTEADY}.items():
            with suppress(InputError):  # Not every run has each.
                is_doubted = read_index(folder, area, kind).layer.take(cell)[0] < 0.5
                said += [f"The run's map doubts it: {DOUBTS[mark]}."] * bool(is_doubted)
    with suppress(OSError, ValueError, LookupError):  # `model/` may have come alone.
        skill = map_skill(json.loads((folder / "metrics.json").read_bytes()))
        said += [display.skill_statement(*skill)]
    said += ["The shares prove no cause, and the class says nothing of slides from above."]
    table = pd.DataFrame({"value": values, "share": shares}).rename_axis("factor")
    return Explanation(said, level, index, base, table)


def _degrees(text: str) -> tuple[float, float]:
    """Read a latitude and a longitude.

    >>> _degrees("73.25 W 34°30'S"), _degrees("-0.5, 10")
    ((-34.5, -73.25), (-0.5, 10.0))
    """
    angles = []
    if found := _PLACE.fullmatch(text.replace("−", "-")):
        for whole, minutes, seconds, side in (found.groups("")[:4], found.groups("")[4:]):
            size = abs(float(whole)) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
            angles.append(-size if whole[0] == "-" or side.upper() in ("S", "W") else size)
        sides = f"{found[4] or 'N'}{found[8] or 'E'}".upper()
        angles = (
            angles[::-1]
            if re.match("[EW][NS]", sides)
            else angles * bool(re.match("[NS][EW]", sides))
        )
    if not angles or abs(angles[0]) > 90 or abs(angles[1]) > 180:
        raise InputError(
            f"Cannot read {text!r} as a place. Give its latitude and then its longitude, in "
            "degrees with a decimal point, as 34.62,73.51."
        )
    return angles[0], angles[1]


def _cell_at(study: Study, lat: float, lon: float) -> tuple[np.ndarray, str]:
    """Return the mapped unit at a place, or a table's nearest row, and the words for it."""
    name = in_degrees(lat, lon, 5)
    place = np.nan_to_num([between(LONLAT, study.crs).transform(lon, lat)], posinf=1e12)
    west, south, east, north = study.frame()
    cell, where = study.units.locate(place), f"The ground at {name}"
    if study.points is not None and west <= place[0, 0] <= east and south <= place[0, 1] <= north:
        rows = np.flatnonzero(study.status[:] == MAPPED)
        metres, nearest = KDTree(study.points[rows]).query(place)
        cell, where = rows[nearest], f"The nearest row, {metres[0]:,.0f} m from {name},"
    if cell[0] < 0 or study.status.take(cell)[0] != MAPPED:
        x, y = between(study.crs, LONLAT).transform((west + east) / 2, (south + north) / 2)
        raise InputError(
            f"{name} is not mapped: it lies outside {study.name}, or a factor has no data there. "
            f"The middle of the map is at {y:.4f},{x:.4f}, with the latitude first."
        )
    return cell, where


def _value(value: float | str, factor: Factor) -> str:
    if isinstance(value, str):
        return value
    if factor.kind == "circular":
        return "flat" if np.isnan(value) else f"{value:.0f}°, {COMPASS[round(value / 45) % 8]}"
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    unit = f" × {factor.unit}" if factor.unit[:1].isdigit() else f" {factor.unit}".rstrip()
    return number.replace("-", "−") + ("°" if factor.unit == "°" else unit)
