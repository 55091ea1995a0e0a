"""Reading a study file."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from lsmlib.core.errors import InputError, Problems, inline, suggestion
from lsmlib.io.entries import SlopeUnits, StudyFile, UnitFile, sources_in
from lsmlib.io.files import read_text

MAX_FACTORS, MAX_VALUES, MAX_DEPTH = 200, 200_000, 20
DEFAULT_FACTORS: dict[str, dict[str, Any]] = {
    "elevation": {"terrain": "elevation"},
    "slope": {"terrain": "slope"},
    "aspect": {"terrain": "aspect"},
    "plan_curvature": {"terrain": "plan_curvature"},
    "profile_curvature": {"terrain": "profile_curvature"},
    "relief": {"terrain": "relief", "radius": 150},
    "tpi": {"terrain": "tpi", "radius": 300},
    "twi": {"terrain": "twi"},
    "distance_to_streams": {"terrain": "distance_to_streams"},
}
_NEED_A_GRID = (
    *("dem", "inventory", "boundary", "surveyed", "zones"),
    *("cell_size", "rain", "truth", "units"),
)


class _Loader(yaml.BaseLoader):
    """Keeps every value as text, so a column named ``no`` stays one, and refuses a repeated key."""

    count = 0

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        self.count, within = self.count + 1, self.recursive_objects
        if self.count > MAX_VALUES or len(within) > MAX_DEPTH or node in within:
            raise RecursionError
        self.constructed_objects.pop(node, None)  # An alias counts each time that it is used.
        return super().construct_object(node, deep)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                problem = f"the key {key.value!r} appears twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return merged | mapping


def read_study_file(
    path: Path,
    problems: Problems,
    extra_factors: Mapping[str, dict] | None = None,
    units: Any = None,
    kind: type[StudyFile] = StudyFile,
) -> StudyFile:
    """Return a study file's sound entries, and add the faults of the others to ``problems``."""
    given = _parse(path) | ({"units": units} if units else {})
    if choices := list(_open_choices(given)):
        raise InputError(*(f"{path.name}: {choice}" for choice in choices))
    found = []
    for key in [key for key in given if key not in StudyFile.model_fields]:
        found.append(f"unknown key {key!r}. {suggestion(key, StudyFile.model_fields)}")
        del given[key]
    if extra_factors and not kind.to_fit:
        given.setdefault("factors", dict(extra_factors))
    found += _missing_or_misplaced(given, kind.to_fit)
    given.setdefault("name", path.resolve().parent.name if path.stem == "study" else path.stem)
    factors = given.setdefault("factors", DEFAULT_FACTORS if "dem" in given else {})
    has_dem = "dem" in given
    if isinstance(factors, dict):
        given["factors"] = {**factors, **(extra_factors or {})}
    try:
        study = kind.model_validate(given, context=path.parent)
    except ValidationError as error:
        for fault in error.errors():
            found.append(_describe(fault))
            top, *below = fault["loc"]
            if top == "factors" and below:
                given["factors"].pop(below[0], None)
            else:
                given.pop(str(top), None)
        study = kind.model_validate(given, context=path.parent)
    found += _unfit_factors(study, "samples" in given, has_dem)
    problems.extend(f"{path.name}: {problem}" for problem in found)
    study._overruled = tuple(dict.fromkeys(_overruled(study, extra_factors or ())))
    return study


def _overruled(study: StudyFile, added: Collection[str]) -> Iterator[str]:
    """Say each statement of the user's that is taken in place of the evidence."""
    factors = {name: entry for name, entry in study.factors.items() if name not in added}
    if study.surveyed == "all":
        yield "Landslides were sought on all the ground (surveyed: all)."
    if names := ", ".join(name for name, entry in factors.items() if entry.independent):
        yield f"These factors owe nothing to the landslides (independent: true): {names}."
    files = list(sources_in(dict(study) | {"factors": factors, "truth": None}))
    if trusted := ", ".join(dict.fromkeys(str(file) for file in files if not file.doubts_values)):
        yield f"Values of {trusted} that look like NoData, sea or lakes are real (nodata)."
    for file in files:
        if unit := getattr(file, "unit", None):
            yield f"The heights of {file} are in {unit} (unit)."
    for file in study.inventory:
        if (file.label or "").lower() == "none":
            yield f"Every row of {file} is a landslide (label: none)."
        if file.shift:
            moved = "are moved {:,.0f} m east and {:,.0f} m north".format(*file.shift)
            yield f"The landslides of {file} {moved if any(file.shift) else 'lie right'} (shift)."


def _parse(path: Path) -> dict[str, Any]:
    if not path.is_file() or path.stat().st_size > 1e6:
        fault = " is not a study file" if path.is_file() else ": there is no such study file"
        raise InputError(f"{path}{fault}. `lsmlib init FOLDER` drafts one.")
    text = read_text(path)[0].replace("\xa0", " ").expandtabs(2)
    wide = " Type : and , as on an English keyboard, not ： and ，." * bool(set(text) & set("：，"))
    try:
        given = yaml.load(text, _Loader)
    except RecursionError:
        limits = f"{MAX_VALUES:,} values, with its aliases written out, or of {MAX_DEPTH} levels"
        raise InputError(f"{path.name} is over the limit of {limits} of nesting.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path.name}, line {mark.line + 1}" if mark else path.name
        raise InputError(
            f"{where}: not valid YAML: {getattr(error, 'problem', error)}. Write each key once, "
            f"as `key: value`, indent with spaces, and put backslashes in single quotes.{wide}"
        ) from None
    if not isinstance(given, dict):
        raise InputError(f"{path.name}: a study file needs lines such as `dem: dem.tif`.{wide}")
    return {key: value for key, value in given.items() if value not in ("", "null", "~", {})}


def _open_choices(given: dict[str, Any], above: str = "") -> Iterator[str]:
    """Yield a message for each ``{choose: [...]}`` that a draft left to its user."""
    for key, value in given.items():
        if isinstance(value, dict) and isinstance(offered := value.get("choose"), list):
            listed = "; ".join(map(inline, offered))
            among = f"Choose from: {listed}" if offered else "The folder offers no candidate"
            yield f"{above}{key} is not chosen yet. {among}. Put yours in place of {{choose: …}}."
        elif isinstance(value, dict):
            yield from _open_choices(value, f"{above}{key}.")


def _describe(fault: Any) -> str:
    where = ".".join(part for part in fault["loc"] if isinstance(part, str) and "[" not in part)
    if fault["type"] == "missing":
        return f"{where} is missing. Add it."
    if fault["type"] == "value_error":
        return f"{where}: {fault['ctx']['error']}"
    rule = fault["msg"].replace("Input should", "it should").replace("tuple", "list, as [1, 2]")
    return f"{where} is {fault['input']!r}, but {rule}."


def _missing_or_misplaced(given: dict[str, Any], to_fit: bool) -> list[str]:
    if "samples" not in given:
        remedy = "A study needs an inventory with a dem or factor rasters, or a table as samples."
        factors = given.get("factors")
        entries = factors.values() if isinstance(factors, dict) else ()
        has_raster = any(isinstance(entry, dict) and "raster" in entry for entry in entries)
        has_polygons = "units" in given  # Slope units without a DEM have their own message.
        needed = ["dem"] * (not (has_raster or has_polygons)) + ["inventory"] * to_fit
        return [f"{key} is missing. {remedy}" for key in needed if key not in given]
    keys = (k for k in _NEED_A_GRID if k in given and str(given[k]).lower() != "all")
    found = [f"{key} does not go with samples. Remove one." for key in keys]
    if "factors" not in given:
        found.append("factors is missing. List the columns to use, as `slope: {column: Slope}`.")
    return found


def _unfit_factors(study: StudyFile, is_table: bool, has_dem: bool) -> list[str]:
    found = []
    if len(study.factors) > MAX_FACTORS:
        found.append(f"{len(study.factors)} factors are over the limit of {MAX_FACTORS}.")
    if isinstance(study.units, SlopeUnits) and not (has_dem or is_table):
        found.append("slope units are drawn from a DEM. Add `dem`, or give your own as a file.")
    if not has_dem and any(part.sample_at == "source" for part in study.inventory):
        found.append("`sample_at: source` needs a DEM, to find a landslide's upper part.")
    has_columns = is_table or isinstance(study.units, UnitFile)
    for name, entry in study.factors.items():
        if not name.strip():
            found.append("a factor has no name. Give it one.")
        if is_table and entry.kind != "column":
            found.append(f"factors.{name}: {entry.kind} needs a DEM. A table has only columns.")
        if not (is_table or has_dem) and entry.kind in ("terrain", "bedding"):
            found.append(f"factors.{name}: {entry.kind} needs a DEM. Add `dem`, or remove it.")
        if (study.inventory or not study.to_fit) and not has_columns and entry.kind == "column":
            found.append(f"factors.{name}: a column needs its file. Add vector or krige.")
    return found + made_from_inventory(study) * study.to_fit


def made_from_inventory(study: StudyFile) -> list[str]:
    """Return a fault for each factor that reads the inventory's own file."""
    inventory = {(part.path.resolve(), part.layer) for part in study.inventory}
    return [
        f"factors.{name} is made from the inventory. That is data leakage, and would make every "
        "score too optimistic. Remove it."
        for name, entry in study.factors.items()
        if any((file.path.resolve(), file.layer) in inventory for file in sources_in(entry))
    ]
