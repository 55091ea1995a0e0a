"""A model as plain data, and back: its recipe and its fitted numbers. Reading runs no code."""

import io
import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cache, cached_property, partial
from importlib import import_module
from inspect import isabstract, signature
from pkgutil import iter_modules
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline
from sklearn.base import BaseEstimator
from sklearn.preprocessing import LabelBinarizer

from lsmlib.core.errors import InputError
from lsmlib.core.factor import Factor, Meanings
from lsmlib.core.grid import Grid
from lsmlib.kernels.forest import FastForest
from lsmlib.kernels.nodes import Nodes, check_nodes
from lsmlib.kernels.svm import Machine
from lsmlib.learn.foreign import copied
from lsmlib.learn.pipelines import pipeline, steps_of
from lsmlib.learn.squares import Squares

_OURS = ("lsmlib.learn",)
# No estimator of these parts of scikit-learn takes a file's name.
_THEIRS = ("linear_model", "ensemble", "naive_bayes", "svm", "tree", "neural_network", "neighbors")
_GRID = ("west", "north", "cell_size", "height", "width")


def describe(value: Any, inner: Callable[[Any], Any] | None = None) -> Any:
    """Return a model, or one of its settings, as what JSON can hold.

    ``inner`` describes what a pipeline, list or dictionary holds, in place of this function.
    """
    inner = inner or describe
    if isinstance(value, Pipeline):
        return {"steps": inner(steps_of(value))}
    if isinstance(value, BaseEstimator) and _kinds().get(name := _name(type(value))) is type(value):
        settings = BaseEstimator.get_params(value, deep=False)
        if name.startswith("sklearn."):  # One version's default may mean nothing to another.
            usual = signature(type(value)).parameters
            settings = {k: v for k, v in settings.items() if repr(v) != repr(usual[k].default)}
        return {"step": name, "with": {k: describe(v) for k, v in settings.items()}}
    if isinstance(value, Squares):
        columns = {n: as_numbers(column).tolist() for n, column in value.table.items()}
        parts = [getattr(value.grid, key) for key in _GRID], value.table.index, value.land, columns
        return {"squares": describe(parts)}
    if isinstance(value, dict):
        return {"items": inner(list(value.items()))}
    if isinstance(value, list | tuple | np.ndarray | pd.Index):
        return [inner(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not np.isfinite(value):
        return {"number": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(f"a {type(value).__name__} cannot be stored as plain data")


def rebuild(data: Any, factors: dict[str, Factor], inner: Callable | None = None) -> Any:
    """Return what `describe` was given, less the settings that this scikit-learn lacks."""
    inner = inner or partial(rebuild, factors=factors)
    match data:
        case list():
            return [inner(item) for item in data]
        case {"steps": steps}:
            return pipeline(*inner(steps))
        case {"step": name, "with": settings}:
            kind = _kinds()[name]
            known = signature(kind).parameters if name.startswith("sklearn.") else settings
            return kind(**{k: rebuild(v, factors) for k, v in settings.items() if k in known})
        case {"squares": parts}:
            grid, index, land, columns = rebuild(parts, factors)
            table = as_table({n: np.array(c) for n, c in columns.items()}, factors, pd.Index(index))
            return Squares(Grid(None, *grid), table, np.array(land))  # type: ignore[arg-type]
        case {"items": items}:
            return dict(inner(items))
        case {"number": text}:
            return float(text)
    return data


def as_numbers(column: pd.Series) -> np.ndarray:
    """Return a factor's values, with each class as its position."""
    return (column.cat.codes if column.dtype == "category" else column).to_numpy()


def as_table(columns: dict, factors: dict[str, Factor], index: pd.Index) -> pd.DataFrame:
    """Return a table of factors from the arrays of `as_numbers`."""
    for name, values in columns.items():
        if classes := factors[name].categories:
            columns[name] = pd.Categorical.from_codes(values, classes)
    table = pd.DataFrame(columns, index)
    table.attrs["factors"] = Meanings(factors)
    return table


def _name(kind: type) -> str:
    return "sklearn." * kind.__module__.startswith("sklearn.") + kind.__name__


@cache
def _kinds() -> dict[str, type]:
    modules = (f"{p}.{m.name}" for p in _OURS for m in iter_modules(import_module(p).__path__))
    members = (member for module in modules for member in vars(import_module(module)).values())
    ours = [m for m in members if isinstance(m, type) and m.__module__.startswith(_OURS)]
    parts = (import_module(f"sklearn.{part}") for part in _THEIRS)
    theirs = [getattr(part, name) for part in parts for name in part.__all__]
    kinds = (
        k for k in (*ours, *theirs, LabelBinarizer) if isinstance(k, type) and not isabstract(k)
    )
    return {_name(kind): kind for kind in kinds if issubclass(kind, BaseEstimator)}


_STEPS = "steps.json"
# Of scikit-learn's steps, these predict with NumPy alone, where no wrong shape or index does harm.
_PLAIN = ("linear_model", "naive_bayes", "neural_network", "preprocessing")
_FOR_FITTING = ("_optimizer", "_random_state", "_loss_function_", "_unfitted")


def pack(model: Any, recipe: str) -> bytes:
    """Return a NumPy archive of all that a model's steps have learned. ``recipe`` is a label."""
    arrays: dict[str, Any] = {}
    steps: list[Any] = []
    # Each step is held, so that no other gets its id. One that several models share is stored once.
    places: dict[int, tuple[Any, int]] = {}

    def plain(value: Any) -> Any:
        match value:
            case BaseEstimator() if not isinstance(value, Pipeline) and _learned(value):
                if id(value) not in places:
                    step = value if _is_plain(type(value)) else copied(value)
                    if step is None:
                        raise InputError(f"a fitted {type(value).__name__} is not plain data")
                    learned = {name: plain(each) for name, each in _learned(step).items()}
                    places[id(value)] = value, len(steps)
                    steps.append(describe(step) | {"learned": learned})
                return {"fitted": places[id(value)][1]}
            case np.ndarray() if value.dtype == object:
                return {"objects": plain(value.tolist())}
            case np.ndarray():
                arrays[name := f"array_{len(arrays)}"] = value
                return {"array": name}
            case np.floating():
                return {"scalar": plain(value.item()), "type": value.dtype.name}
            case pd.DataFrame():
                return {"table": plain(value.to_dict("tight"))}
            case pd.Series():
                return {"column": plain(value.to_frame())}
            case pd.Index():
                return {"labels": plain(value.tolist())}
            case Factor():
                return {"factor": plain(asdict(value))}
            case FastForest():
                return {"trees": plain(value.nodes._asdict()), "columns": value.columns}
            case Machine():
                return {"machine": plain(value._asdict())}
        return describe(value, plain)

    top = plain(model)
    return npz_of(arrays, {_STEPS: json.dumps({"recipe": recipe, "model": top, "steps": steps})})


def npz_of(arrays: dict[str, Any], texts: dict[str, str]) -> bytes:
    """Return a NumPy archive. NumPy's own would be packed a little tighter, and far more slowly."""
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in (arrays | texts).items():
            with archive.open(name + ".npy" * (name in arrays), "w", force_zip64=True) as member:
                if name in arrays:
                    np.save(member, content, allow_pickle=False)
                else:
                    member.write(content.encode())
    return file.getvalue()


def unpack(content: bytes, factors: dict[str, Factor]) -> tuple[Any, str]:
    """Return what `pack` was given."""
    archive = np.load(io.BytesIO(content), allow_pickle=False)
    given = json.loads(archive[_STEPS])

    @cache
    def fitted(place: int) -> Any:
        data = given["steps"][place]
        if not _is_plain(type(step := rebuild(data, factors))):
            raise ValueError(f"a fitted {data['step']} is never stored")
        vars(step).update({name: value(each) for name, each in data["learned"].items()})
        return step

    def value(data: Any) -> Any:
        match data:
            case {"fitted": place}:
                return fitted(place)
            case {"objects": items}:
                return np.array(value(items), object)
            case {"array": name}:
                return archive[name]
            case {"scalar": number, "type": kind}:
                return np.dtype(kind).type(value(number))
            case {"table": table}:
                return pd.DataFrame.from_dict(value(table), "tight")
            case {"column": table}:
                return value(table).iloc[:, 0]
            case {"labels": labels}:
                return pd.Index(value(labels))
            case {"factor": fields}:
                own = value(fields)
                return Factor(**own | {key: tuple(own[key]) for key in ("categories", "breaks")})
            case {"trees": fields, "columns": int(columns)}:
                check_nodes(nodes := Nodes(**value(fields)), columns)
                return FastForest(nodes, columns)
            case {"machine": fields}:
                return Machine(**value(fields))
        return rebuild(data, factors, value)

    return value(given["model"]), given["recipe"]


def _learned(step: BaseEstimator) -> dict[str, Any]:
    """Return a step's attributes, but for its settings and what it can work out again."""
    state = vars(step)
    if not any(name.endswith("_") for name in state):
        return {}
    settings = BaseEstimator.get_params(step, deep=False)
    learned = {
        name: value
        for name, value in state.items()
        if name not in (*settings, *_FOR_FITTING)
        and not isinstance(getattr(type(step), name, None), cached_property)
    }
    # Members that nobody has asked for are fitted now, since their rows are not stored.
    return learned | ({"members_": step.members_} if hasattr(step, "members_") else {})


def _is_plain(kind: type) -> bool:
    package, _, rest = kind.__module__.partition(".")
    return package != "sklearn" or rest.startswith(_PLAIN) or kind.__name__ == "LinearSVC"
