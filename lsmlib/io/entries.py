"""The entries of a study file, and the rules that each obeys."""

import codecs
import math
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pyproj import CRS
from pyproj.exceptions import CRSError

from lsmlib.core.errors import Finding, suggestion
from lsmlib.io.files import is_raster
from lsmlib.io.values import metres_in, written

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
FIRST_YEAR, LAST_YEAR = 1000, 2200
Year = Annotated[int, Field(ge=FIRST_YEAR, le=LAST_YEAR)]
SCALED = ("slope", "aspect", "curvature", "plan_curvature", "profile_curvature", "relief", "tpi")
STREAMS = ("distance_to_streams", "slope_length", "drainage_density")
FLOW = ("twi", "spi", "sti", *STREAMS)
TERRAIN = ("elevation", *SCALED, "roughness", "ruggedness", *FLOW)
# Each kind of factor: the keys that it needs, and those that it may have.
KINDS = {
    "terrain": ((), ("radius", "area")),
    "raster": ((), ("categorical", "circular", "names")),
    "vector": (("column",), ("categorical", "names")),
    "distance_to": ((), ()),
    "density_of": (("radius",), ()),
    "krige": (("column",), ()),
    "bedding": ((), ()),
    "column": ((), ("categorical", "circular", "names")),
}
_ANY_KIND = ("unit", "breaks", "independent")


class Entry(BaseModel):
    """A mapping with known keys. An empty value counts as not given."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if "path" in cls.model_fields and isinstance(given, str | Path):
            return {"path": given}
        if not isinstance(given, dict):
            raise ValueError(f"{given!r} must be a mapping, written as {{key: value}}.")
        if unknown := [str(key) for key in given if key not in cls.model_fields]:
            hints = (f"unknown key {k!r}. {suggestion(k, cls.model_fields)}" for k in unknown)
            raise ValueError(" Also, ".join(hints))
        return {key: value for key, value in given.items() if value not in ("", "null", "~", None)}


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple | dict) else [given]


def _several(given: Any) -> list:
    """Return one entry for each file and layer, wherever a list names several."""
    if isinstance(given, list | tuple):
        if not given:
            raise ValueError("the list is empty. Name a file.")
        return [entry for item in given for entry in _several(item)]
    for key in ("path", "layer"):
        if isinstance(given, dict) and isinstance(given.get(key), list):
            return _several([{**given, key: item} for item in given[key]])
    return [given]


def _known(look_up: Callable[[str], object], kind: str) -> AfterValidator:
    """Return the rule that a text names something that ``look_up`` finds."""

    def validate(text: str) -> str:
        with suppress(CRSError, LookupError):
            if look_up(text):
                return text
        raise ValueError(f"{text!r} is not a {kind}.")

    return AfterValidator(validate)


Several = BeforeValidator(_several)
CrsName = Annotated[str, _known(CRS, "known CRS. Write it as EPSG:4326")]
Encoding = Annotated[str, _known(codecs.lookup, "known encoding, as gbk is")]
HeightUnit = Annotated[str, _known(metres_in, "unit of height. Use m, ft, dm, cm, mm or km")]


class Range(Entry):
    """The least and the greatest number or date that ``where`` accepts."""

    min: str = Field("", pattern=r"\d")
    max: str = Field("", pattern=r"\d")

    def __str__(self) -> str:
        return " ".join(f"{w} {end}" for w, end in (("from", self.min), ("to", self.max)) if end)


def _wanted(given: Any) -> Any:
    try:
        return Range.model_validate(given) if isinstance(given, dict) else _listed(given)
    except ValidationError:
        raise ValueError("a range has numbers or dates, as {min: 2010, max: 2015-05-12}.") from None


class Source(Entry):
    """A file, and how to read it."""

    path: Path
    layer: str | None = None
    band: Annotated[int, Field(ge=1)] | None = None
    crs: CrsName | None = None
    nodata: Annotated[tuple[float, ...], BeforeValidator(_listed)] = ()
    encoding: Encoding | None = None
    x: str | None = None
    y: str | None = None
    where: dict[str, Annotated[tuple[str, ...] | Range, BeforeValidator(_wanted)]] = {}
    day_first: bool | None = None
    to_wgs84: tuple[FiniteFloat, ...] = ()

    def __str__(self) -> str:
        return self.path.name

    @property
    def title(self) -> str:
        """The file's name, with what is taken from it."""
        chosen = {n: ", ".join(v) if isinstance(v, tuple) else v for n, v in self.where.items()}
        taken = [self.layer, *(f"{name}: {values}" for name, values in chosen.items())]
        return self.path.name + "".join(f" ({part})" for part in taken if part)

    @property
    def doubts_values(self) -> bool:
        """Whether values that look like NoData are questioned. ``nodata: nan`` stops that."""
        return not any(map(math.isnan, self.nodata))

    def trusted(self) -> Self:
        """Return the same file, with its values unquestioned."""
        return self.model_copy(update={"nodata": (*self.nodata, math.nan)})

    def untagged(self, code: float, where: str = "") -> Finding:
        """Return the finding of a stored value that seems to stand for no data."""
        *given, new = map(yaml.safe_load, map(written, (*self.nodata, code)))
        added = {"If it is NoData": new, "If not": "nan"}
        remedies = {when: {"nodata": [*given, it] if given else it} for when, it in added.items()}
        evidence = f"holds {written(code)}{where}, which looks like untagged NoData."
        return Finding(self, evidence, remedies)

    @field_validator("path")
    @classmethod
    def _existing(cls, path: Path, info: ValidationInfo) -> Path:
        path = (info.context or Path()) / Path(str(path).replace("\\", "/")).expanduser()
        if not os.path.exists(path):
            can_list = os.path.isdir(path.parent) and os.access(path.parent, os.R_OK)
            beside = sorted(os.listdir(path.parent)) if can_list else []
            hint = suggestion(path.name, beside) if beside else "Paths start at the study file."
            if any(letter < " " or letter in "\x85\xa0\u2028\u2029" for letter in str(path)):
                hint = "In double quotes a backslash changes the next letter: use single quotes."
            raise ValueError(f"the file {str(path)!r} does not exist. {hint}")
        return path

    @field_validator("to_wgs84")
    @classmethod
    def _helmert(cls, shift: tuple[float, ...]) -> tuple[float, ...]:
        if len(shift) not in (3, 7):
            raise ValueError("give three shifts in metres, as [dx, dy, dz], or all seven numbers.")
        return shift


class Dem(Source):
    """The elevation raster, and the unit of its heights."""

    unit: HeightUnit | None = None


def _spelt(given: Any) -> str:
    return str(given).lower().replace(" ", "_").replace("center", "centre")


class Inventory(Source):
    """The landslides."""

    date: str | None = None
    label: str | None = None
    sample_at: Annotated[Literal["source", "centre"], BeforeValidator(_spelt)] = "centre"
    shift: tuple[FiniteFloat, FiniteFloat] | None = None
    years: Annotated[tuple[Year, ...], BeforeValidator(_listed)] = ()

    @model_validator(mode="after")
    def _dated_one_way(self) -> Self:
        if self.years and (self.date or not is_raster(self.path)):
            wrong = "date" if is_raster(self.path) else "years"
            rule = "`years` dates a raster's bands, and `date` the rows of other files"
            raise ValueError(f"{rule}. Remove `{wrong}` from {self}.")
        return self


class SampleFile(Inventory):
    """A table of landslides and other points, with their factors."""

    label: str
    zone: str | None = None
    shift: None = None


class Zones(Source):
    """Polygons with a column of names, or a raster of classes."""

    column: str | None = None
    names: dict[str, str] = {}


class Labelled(Source):
    """Features, and the column of their names."""

    column: str | None = None


class UnitFile(Source):
    """Polygons that are the mapping units."""

    id: str | None = None


class SlopeUnits(Entry):
    """How slope units are drawn."""

    min_area: Annotated[float, Field(ge=100, allow_inf_nan=False)] | None = None
    circular_variance: Annotated[float, Field(gt=0, lt=1)] = 0.25


class Rain(Entry):
    """Gauges with one row for each gauge and year, or a raster for each of some ``years``."""

    gauges: Source | None = None
    column: str = ""
    year: str = "year"
    years: dict[int, Source] = {}
    unit: str = ""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.years) == bool(self.gauges) or (self.gauges and not self.column):
            raise ValueError("give either `gauges` with their `column`, or rasters as `years`.")
        return self


class Bedding(Entry):
    """Dip and dip direction in degrees, each a raster or one number."""

    dip: Source | float
    dip_direction: Source | float

    @field_validator("dip", "dip_direction", mode="wrap")
    @classmethod
    def _number_or_file(cls, given: Any, _: Any, info: ValidationInfo) -> Source | float:
        try:
            angle = float(given)
        except (TypeError, ValueError):
            return Source.model_validate(given, context=info.context)
        if not 0 <= angle <= (most := 90 if info.field_name == "dip" else 360):
            raise ValueError(f"{given} must lie between 0 and {most} degrees.")
        return angle


class FactorEntry(Entry):
    """How one factor is made."""

    terrain: Annotated[str, BeforeValidator(_spelt)] | None = None
    raster: Annotated[tuple[Source, ...], Several] = ()
    vector: Source | None = None
    distance_to: Source | None = None
    density_of: Source | None = None
    krige: Source | None = None
    bedding: Bedding | None = None
    column: str | None = None
    radius: Positive | None = None
    area: Positive | None = None
    categorical: bool | None = None
    circular: bool | None = None
    names: dict[str, str] = {}
    unit: str | None = None
    independent: bool = False
    breaks: tuple[FiniteFloat, ...] = ()

    @property
    def kind(self) -> str:
        """The key that says how the factor is made, such as ``raster``."""
        return next((kind for kind in KINDS if kind in self.model_fields_set), "")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.kind:
            raise ValueError(f"a factor needs one of the keys {', '.join(KINDS)}.")
        needed, optional = KINDS[self.kind]
        if self.terrain:
            if self.terrain not in TERRAIN:
                hint = suggestion(self.terrain, TERRAIN)
                raise ValueError(f"unknown terrain factor {self.terrain!r}. {hint}")
            optional = ("radius",) if self.terrain in (*SCALED, "drainage_density") else ()
            optional += ("area",) if self.terrain in STREAMS else ()
        if absent := set(needed) - self.model_fields_set:
            raise ValueError(f"a {self.kind} factor needs the key {absent.pop()!r}. Add it.")
        if extra := self.model_fields_set - {self.kind, *_ANY_KIND, *needed, *optional}:
            kind = self.terrain or self.kind
            raise ValueError(f"{min(extra)!r} does not go with {kind!r}. Remove one of them.")
        if self.circular and (self.categorical or self.names):
            raise ValueError("a factor cannot be both categorical and circular. Remove one.")
        if self.breaks and (self.categorical or self.names or self.bedding):
            raise ValueError("a categorical factor has classes already. Remove its breaks.")
        if any(low >= high for low, high in pairwise(self.breaks)):
            raise ValueError(f"the breaks {list(self.breaks)} must rise. Sort them.")
        return self


class StudyFile(Entry):
    """A whole study file."""

    # Whether a model is to be fitted. Then it needs landslides, and constant factors are left out.
    to_fit: ClassVar[bool] = True
    name: str | None = None
    synthetic: bool = False
    dem: Annotated[tuple[Dem, ...], Several] = ()
    inventory: Annotated[tuple[Inventory, ...], Several] = ()
    samples: SampleFile | None = None
    boundary: Source | None = None
    surveyed: Source | Literal["all"] | None = None
    zones: Zones | None = None
    cell_size: Positive | None = None
    units: SlopeUnits | UnitFile | None = None
    rain: Rain | None = None
    truth: Source | None = None
    factors: dict[str, FactorEntry] = {}
    exposure: Annotated[dict[str, Labelled], Field(max_length=20)] = {}
    districts: Labelled | None = None
    reach_angle: Annotated[float, Field(ge=1, le=60)] | None = None
    credit: str = ""
    language: Source | str = "en"
    class_names: dict[str, str] = {}
    _overruled: tuple[str, ...] = PrivateAttr(())

    @field_validator("exposure", mode="before")
    @classmethod
    def _named_layers(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "path" in given:
            raise ValueError("give each layer a name, as {villages: villages.gpkg}.")
        if len({name.strip().lower() for name in given} - {""}) < len(given):
            raise ValueError("each layer needs a name of its own, whatever its case.")
        return given

    @field_validator("units", mode="wrap")
    @classmethod
    def _drawn_or_given(cls, given: Any, _: Any, info: ValidationInfo) -> Entry | None:
        if isinstance(given, str) and given.lower() in ("slope", "cells"):
            return SlopeUnits() if given.lower() == "slope" else None
        if isinstance(given, dict) and list(given) == ["slope"]:
            return SlopeUnits.model_validate(given["slope"] or {})
        if isinstance(given, str) and not Path(given).suffix:
            raise ValueError(f"{given!r} is not a kind of unit. Write slope, cells or a file.")
        return UnitFile.model_validate(given, context=info.context)

    @field_validator("surveyed", "language", mode="wrap")
    @classmethod
    def _word_or_file(cls, given: Any, _: Any, info: ValidationInfo) -> Source | str:
        words = "all" if info.field_name == "surveyed" else r"[\w -]+"
        if isinstance(given, str) and re.fullmatch(words, given.lower()):
            return given.lower()
        return Source.model_validate(given, context=info.context)


class TargetFile(StudyFile):
    """A study file that is only to be mapped, or to score a map."""

    to_fit = False

    @field_validator("samples", mode="before")
    @classmethod
    def _unlabelled(cls, given: Any) -> Any:
        return {"label": "none", **(given if isinstance(given, dict) else {"path": given})}


def sources_in(entry: object) -> list[Source]:
    """Return all the files that an entry names, at any depth."""
    if isinstance(entry, Source):
        return [entry]
    if isinstance(entry, Entry | dict):
        return sources_in(tuple(dict(entry).values()))
    return [s for item in entry for s in sources_in(item)] if isinstance(entry, tuple) else []


def named(sources: Sequence[Source]) -> str:
    """Return what messages call one file, or several that act as one."""
    return f"{sources[0]} and {len(sources) - 1} more" if len(sources) > 1 else str(sources[0])
