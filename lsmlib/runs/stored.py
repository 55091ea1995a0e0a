"""The folder ``model/`` of a run: the mapped model's fitted numbers, its recipe and its samples."""

import hashlib
import io
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import rasterio
from pydantic import BaseModel, Field, ValidationError

from lsmlib.core.errors import InputError
from lsmlib.core.factor import Factor
from lsmlib.core.study import MAPPED, Study
from lsmlib.learn.pipelines import Origin, fit_models, origin_of, susceptibility
from lsmlib.learn.samples import Samples, level
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.surface import Surface
from lsmlib.maps.trust import Applicability, applicability_of, nearest_rows
from lsmlib.runs.model_data import as_numbers, as_table, describe, npz_of, pack, rebuild, unpack

FORMAT, CHECKED_ROWS, TOLERANCE = 2, 2000, 1e-4
SETTINGS, TRAINING, FITTED = "model/model.json", "model/training.npz", "model/fitted.npz"
DOMAIN = "model/applicability.npz"
_OF_DOMAIN = ("factors_", "encoding_", "weights_", "rows_", "spacing_", "threshold_")
_LEVELS = ("cell", "x", "y", "group", "zone", "year")
_ROWS_AT_ONCE = 256
_FITTING = ("python", "xgboost", "scikit-learn", "numpy", "scipy")


class Record(BaseModel):
    """The contents of ``model.json``. The guide says what each key means."""

    format: Literal[1, 2]
    name: str
    study: str
    synthetic: bool
    model: Any
    member: str | None
    factors: dict[str, Factor]
    classes_seen: dict[str, list[str]]
    added_factors: dict[str, dict[str, Any]]
    units: Literal["cells", "units", "rows"]
    cell_size: float | None
    crs: str
    layout: str
    zones: list[str]
    zone_centres: list[tuple[float, float]]
    class_breaks: list[list[float]]
    training_sha256: str
    fitted_sha256: str | None = None
    applicability_sha256: str | None = None
    reach_angle: float | None = Field(None, ge=0, le=90)
    reach_outlines: int = 0


@dataclass(frozen=True, eq=False)
class StoredRun:
    """A run's record, its training samples, and its model, checked.

    ``notes`` holds a sentence for each way in which the model is not the one that made the map.
    """

    record: Record
    samples: Samples
    model: Any
    notes: tuple[str, ...] = ()


def store_model(
    folder: Path, classes: ClassMap, added: dict[str, dict[str, Any]], inside: Surface | None = None
) -> None:
    """Write the model behind a map, and that behind ``inside``, its map of applicability.

    ``added`` holds the entries that the method added to the study file.
    """
    surface, study = classes.surface, classes.surface.study
    if not (origin := origin_of(surface.model)):
        raise InputError("the map does not come from `fit_models` and `predict_maps`")
    model, samples, member = origin
    description, (X, y) = describe(model), samples
    if not (set(_LEVELS) <= set(X.index.names) and set(X) <= set(study.factors)):
        raise InputError("its samples do not come from `draw_samples`")
    arrays: dict[str, Any] = {name: X.index.get_level_values(name) for name in _LEVELS}
    arrays |= {f"factor_{k}": as_numbers(X[name]) for k, name in enumerate(X)}
    (folder / TRAINING).parent.mkdir()
    check = susceptibility(surface.model, _checked(X))
    (folder / TRAINING).write_bytes(npz_of(arrays | {"landslide": y, "index": check}, {}))
    if fitted := _fitted_numbers(surface.model, description, _checked(X), check, study.factors):
        (folder / FITTED).write_bytes(fitted)
    area, domain = inside and inside.model, None
    if type(area) is Applicability and set(area.factors_) <= set(X):
        domain = pack([getattr(area, name) for name in _OF_DOMAIN], "")
        (folder / DOMAIN).write_bytes(domain)
    by_zone = len(classes.breaks) > 1 or any(
        f'"step": "{step}"' in json.dumps(description) for step in ("ByZone", "AddZone")
    )
    record = Record(
        format=2,
        name=surface.name,
        study=study.name,
        synthetic=study.synthetic,
        model=description,
        member=member,
        factors={name: study.factors[name] for name in X},
        classes_seen={n: classes_of(study, n) for n in X if study.factors[n].categories},
        added_factors=added,
        units=study.units.noun,  # type: ignore[arg-type]
        cell_size=cell_size_of(study),
        crs=study.crs.to_wkt(),
        layout=layout_of(study),
        zones=list(study.zone_names) * by_zone,
        zone_centres=list(study.zone_centres) * by_zone,
        class_breaks=classes.breaks.clip(-1e30, 1e30).tolist(),
        training_sha256=_digest((folder / TRAINING).read_bytes()),
        fitted_sha256=_digest(fitted) if fitted else None,
        applicability_sha256=_digest(domain) if domain else None,
        reach_angle=study.context.reach_angle,
        reach_outlines=study.context.measured,
    )
    (folder / SETTINGS).write_text(record.model_dump_json(indent=1) + "\n", "utf-8")


def read_record(folder: Path) -> Record:
    """Return a run's record, or say why the folder holds none."""
    if not (folder / SETTINGS).is_file():
        is_run = (folder / "provenance.json").is_file()
        why = (
            "its run stored no model: `skipped` in its metrics.json says why"
            if is_run
            else "it is not a run's folder"
        )
        raise InputError(f"{folder} lacks {SETTINGS}, so {why}.")
    try:
        given = json.loads((folder / SETTINGS).read_bytes())
        if given["format"] > FORMAT:
            raise InputError(f"{folder} has format {given['format']}, from a later lsmlib. Update.")
        return Record.model_validate(given)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        key = f" at {error.errors()[0]['loc'][0]!r}" if isinstance(error, ValidationError) else ""
        raise _damaged(folder, f"{SETTINGS} cannot be read{key}") from None


def restore_run(folder: Path, record: Record) -> StoredRun:
    """Read a run's model, and see that it gives the stored predictions.

    A run without fitted numbers is fitted again. If that gives another model, the notes say so.
    """
    training = io.BytesIO(_read(folder, TRAINING, record.training_sha256))
    fitted = _read(folder, FITTED, record.fitted_sha256) if record.fitted_sha256 else None
    try:
        with np.load(training, allow_pickle=False) as arrays:
            index = pd.MultiIndex.from_arrays([arrays[name] for name in _LEVELS], names=_LEVELS)
            columns = {name: arrays[f"factor_{k}"] for k, name in enumerate(record.factors)}
            samples = Samples(as_table(columns, record.factors, index), arrays["landslide"])
            expected = arrays["index"]
        recipe = rebuild(record.model, record.factors)
        if fitted:
            model, label = unpack(fitted, record.factors)
            model.origin_ = Origin(recipe, samples, record.member)
        else:
            model = fit_models({"(model)": recipe}, samples)[record.member or "(model)"]
        apart = np.abs(susceptibility(model, _checked(samples.X)) - expected)
    except Exception as error:  # Wrong numbers can fail in NumPy, pandas or numba in any way.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise _damaged(folder, f"model/ describes no model of lsmlib's ({cause})") from None
    if fitted and label != _label(record.model):
        raise _damaged(folder, f"the settings in {SETTINGS} were changed after fitting")
    if not fitted and record.units == "cells":
        # Other trees may part the few checked rows alike, and yet give another map.
        with suppress(OSError, ValueError):
            mapped = _mapped_index(folder, level(samples.X, "cell"))
            found = np.abs(susceptibility(model, samples.X) - mapped)
            apart = np.append(apart, found[np.isfinite(mapped)])
    if apart.max() <= TOLERANCE:
        return StoredRun(record, samples, model)
    if fitted or not np.isfinite(apart).all():
        raise _damaged(folder, f"the model's index differs from the run's by {apart.max():.2g}")
    note = (
        "This is not the run's own model but a refit, as the run stored no fitted numbers. At its "
        f"samples, the index differs from the run's by up to {apart.max():.2g}, and by "
        f"{apart.mean():.2g} on average; any change from the run's map includes that. For the "
        f"exact model, install {_made_with(folder)}, and leave {SETTINGS} as the run wrote it."
    )
    return StoredRun(record, samples, model, (note,))


def restore_applicability(folder: Path, run: StoredRun) -> Applicability:
    """Return the run's own area of applicability. If it stored none, find the model's anew."""
    if not (digest := run.record.applicability_sha256):
        return applicability_of(run.model, run.samples)
    content, area = _read(folder, DOMAIN, digest), Applicability()
    try:
        area.__dict__.update(zip(_OF_DOMAIN, unpack(content, run.record.factors)[0], strict=True))
        area.nearest_ = nearest_rows(area.rows_)
        area.dissimilarity(run.samples.X[:1])
    except Exception:  # As above.
        raise _damaged(folder, f"{DOMAIN} describes no area of applicability") from None
    return area


def classes_of(study: Study, name: str) -> list[str]:
    """Return the classes of a factor that occur on mapped ground."""
    found = (np.unique(study.layers[name][w][study.status[w] == MAPPED]) for w in study.windows())
    codes = np.unique(np.concatenate(list(found))).astype(int)
    return [study.factors[name].categories[code] for code in codes]


def cell_size_of(study: Study) -> float | None:
    """Return the size of the cells from which factors were read, if any were."""
    on_cells = any(factor.source != "column" for factor in study.factors.values())
    return study.units.raster.cell_size if study.units.raster and on_cells else None


def layout_of(study: Study) -> str:
    """Return a hash that two studies share if their units have the same places and order."""
    count = int(np.prod(study.shape))
    places = study.coordinates(np.array([0, count - 1]) if study.grid else np.arange(count))
    return hashlib.sha256(f"{study.shape}{places.round(1).tolist()}".encode()).hexdigest()


def _checked(X: pd.DataFrame) -> pd.DataFrame:
    return X.iloc[:: max(1, len(X) // CHECKED_ROWS)]


def _fitted_numbers(
    model: Any, description: Any, X: pd.DataFrame, index: np.ndarray, factors: dict[str, Factor]
) -> bytes | None:
    """Return the contents of ``fitted.npz``; None if a step's numbers cannot stand in for it."""
    with suppress(Exception):  # A user's step may keep its numbers in any form.
        fitted = pack(model, _label(description))
        if np.allclose(susceptibility(unpack(fitted, factors)[0], X), index, 0, TOLERANCE / 100):
            return fitted
    return None


def _mapped_index(folder: Path, cells: np.ndarray) -> np.ndarray:
    found = np.full(len(cells), np.nan)
    with rasterio.open(folder / "susceptibility.tif") as file:
        for top in range(0, file.height, _ROWS_AT_ONCE):
            part = file.read(1, window=((top, top + _ROWS_AT_ONCE), (0, file.width))).ravel()
            inside = ((places := cells - top * file.width) >= 0) & (places < len(part))
            found[inside] = part[places[inside]]
    return found


def _made_with(folder: Path) -> str:
    with suppress(OSError, ValueError, KeyError, TypeError):
        versions = json.loads((folder / "provenance.json").read_bytes())["versions"]
        return f"what made the run ({', '.join(f'{name} {versions[name]}' for name in _FITTING)})"
    return "the versions of XGBoost and scikit-learn that made the run"


def _read(folder: Path, name: str, digest: str) -> bytes:
    if not (folder / name).is_file() or _digest(content := (folder / name).read_bytes()) != digest:
        raise _damaged(folder, f"{name} is missing or changed")
    return content


def _label(description: Any) -> str:
    return _digest(json.dumps(description, sort_keys=True).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"{folder} is damaged or foreign: {cause}. Copy the run's folder again.")
