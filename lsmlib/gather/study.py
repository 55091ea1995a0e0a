"""``lsmlib gather``: the area of an inventory, its open layers, and a study file over them."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import rasterio
import shapely
from pydantic import ValidationError
from pyproj import CRS
from tqdm import tqdm

from lsmlib.core import web
from lsmlib.core.errors import InputError, full_disk, inline, suggestion, write_errors
from lsmlib.core.language import in_degrees
from lsmlib.factors.shapes import enclosed
from lsmlib.gather.rasters import write_raster
from lsmlib.gather.sources import LAYERS, SOURCES, Area, OpenSource
from lsmlib.gather.vectors import write_vector
from lsmlib.io import columns
from lsmlib.io.crs import LONLAT, between
from lsmlib.io.dates import when
from lsmlib.io.entries import Inventory, Source
from lsmlib.io.features import Features, crs_of, project, read_features, typical_place
from lsmlib.io.files import hash_file, offline
from lsmlib.io.study_file import DEFAULT_FACTORS
from lsmlib.studies.inventory import MIN_LANDSLIDES, dates_of, read_inventory
from lsmlib.studies.outlines import write_polygons
from lsmlib.studies.scan import landslide_keys, readable
from lsmlib.studies.words import says

MOST_KM2, MOST_KM = 25_000, 400
# Metres of ground beyond the study area: for flow and distances, and for the nearest fault.
_WIDE, _FAULTS = 5000, 45_000
RECORD, _GUESS = "gathered.json", "boundary.gpkg"
_SEEN_LATER = r"(surve|imag|photo|mapp|digiti|observ|detect|inspect|visit|record|report)\w*|map"
_TERRAIN = DEFAULT_FACTORS | {name: {"terrain": name} for name in ("spi", "sti")}


class Job(NamedTuple):
    """One file to make. ``doubt`` says why it may show the landslides' own scars."""

    source: OpenSource
    year: int | None = None
    doubt: str = ""

    @property
    def file(self) -> str:
        """Its name in the folder."""
        stem = self.source.layer if self.source.years else self.source.name
        ending = "gpkg" if self.source.is_vector else "tif"
        return f"{stem}_{self.year}.{ending}" if self.year else f"{stem}.{ending}"


def gather(
    inventory: str | Path,
    out: str | Path,
    boundary: str | Path | None = None,
    layers: Sequence[str] = LAYERS,
    say: Callable[[str], object] = print,
    **keys: Any,
) -> Path:
    """Download open layers round an inventory, and return a study file over them.

    Parameters
    ----------
    inventory
        The landslides. They never leave this computer.
    out
        The folder to fill. What it holds from an earlier call is not asked for again, and that
        call's boundary and keys hold unless others are given.
    boundary
        The study area, as a file or as ``"west,south,east,north"`` in degrees. Without it, one is
        drawn round the landslides.
    layers
        The layers to get; all by default.
    say
        What is told each step.
    keys
        The study file's keys beside the inventory's path, such as ``crs`` or ``date``.

    Raises
    ------
    InputError
        If a layer fails. The others are kept, and are in the study file.
    """
    out = Path(out)
    if unknown := [name for name in layers if name not in LAYERS]:
        raise InputError(f"There is no layer {unknown[0]!r}. {suggestion(unknown[0], LAYERS)}")
    earlier, slides_path = _earlier(out), _from(out, Path(inventory))
    given = {key: value for key, value in keys.items() if value is not None}
    if earlier.get("inventory") == slides_path:
        given = earlier["options"] | given
    if boundary is None and (kept := earlier.get("boundary")):
        boundary = out / kept if (out / kept).exists() else kept
    with offline():
        slides, keys = _landslides(Path(inventory), given)
        crs, outline, is_file = _outline(slides, boundary)
    area, place = Area.round(outline, crs, 200), _from(out, Path(str(boundary)))
    record: dict[str, Any] = {"files": {}, **earlier, "inventory": slides_path, "options": given}
    record |= {"area": [crs.to_string(), *area.bounds], "boundary": place if is_file else boundary}
    if record["files"] and earlier["area"] != record["area"]:
        raise InputError(
            f"{out} holds the layers of another area, as the boundary or the landslides have "
            "changed. Name another folder."
        )
    if earlier and not record["files"] and _digest(out / _GUESS) in record.get("written", ()):
        (out / _GUESS).unlink()
    years = when(dates_of(slides.table))["year"]
    first, doubt = _first_year(slides, years, keys.get("date", ""), "date" in given)
    jobs = list(_jobs(years, first, doubt, area))
    say(_where(area))
    say(f"Imagery is left out: {doubt}." if doubt else f"Imagery must be from before {first:.0f}.")
    wanted = [job for job in jobs if job.source.layer in layers and not _has(out, record, job)]
    ours = {*record["files"], *[_GUESS] * ("written" in record)}
    names = [job.file for job in wanted] + [_GUESS] * (not is_file)
    if taken := [name for name in names if name not in ours and (out / name).exists()]:
        raise InputError(
            f"{out / taken[0]} is there already, and is not ours. Name another folder."
        )
    if hosts := dict.fromkeys(web.host_of(web.asked_for(job.source.address)) for job in wanted):
        say(f"These hosts will learn the area's bounds, and no more: {', '.join(hosts)}.")
    failed = _download(wanted, outline, crs, out, record, say)
    if not is_file and not (out / _GUESS).exists():
        write_polygons(out / _GUESS, pd.DataFrame(index=[0]), np.array([outline]), crs)
        record["written"] = [*record.get("written", ()), _digest(out / _GUESS)]
    head = _head(out, {"path": slides_path, **keys}, place if is_file else _GUESS, boundary is None)
    path = _write_study(out, record, [*head, *_entries(jobs, record["files"], boundary is None)])
    if failed:
        rest = f"The other layers are in {path}. Run the same command again to ask for what lacks."
        raise InputError(f"{'; '.join(failed)}. {rest}")
    return path


def _landslides(path: Path, given: dict[str, Any]) -> tuple[Features, dict[str, Any]]:
    """Return the landslides, and the keys with which they were read."""

    def read(keys: dict[str, Any]) -> Features:
        try:
            (part,) = read_inventory([Inventory.model_validate({"path": path, **keys})])
            crs_of(part, None)
        except ValidationError as error:
            raise InputError(str(error.errors()[0]["msg"]).removeprefix("Value error, ")) from None
        except InputError as error:
            hint = " Give `gather` such a key as an option, as --crs EPSG:32648."
            raise InputError(str(error) + hint * bool(re.search("[`{]", str(error)))) from None
        return part

    given = {key: value for key, value in given.items() if value is not None}
    found = landslide_keys(read(given).table, False)[0]
    keys = {key: value for key, value in found.items() if isinstance(value, str)} | given
    slides = read(keys)
    if (found_rows := int((~shapely.is_missing(slides.geometries)).sum())) < MIN_LANDSLIDES:
        raise InputError(
            f"{path.name} has {found_rows} landslides. A study needs {MIN_LANDSLIDES}."
        )
    return slides, keys


def _outline(slides: Features, boundary: str | Path | None) -> tuple[CRS, shapely.Geometry, bool]:
    """Return the area's UTM zone, its outline there, and whether that is in the user's own file."""
    given, is_file = slides, boundary is not None and os.path.exists(boundary)
    if is_file:
        given = read_features(Source(path=Path(str(boundary))))
    elif boundary is not None:
        given = Features(slides.table, np.array([_box(str(boundary))]), LONLAT)
    own = crs_of(given, None)
    lon, lat = between(own, LONLAT).transform(*typical_place(given.geometries))
    crs = CRS.from_epsg((32601 if lat >= 0 else 32701) + int((lon + 180) % 360 // 6))
    shapes = project(given.geometries, own, crs, given.table.source)
    places = project(slides.geometries, crs_of(slides, None), crs, slides.table.source)
    if boundary is None:
        _refuse_strays(slides, places)
        hull = shapely.convex_hull(shapely.multipoints(shapely.get_coordinates(places)))
        outline = hull.buffer(max(500, 0.02 * hull.area**0.5), quad_segs=2)
    else:
        outline = shapely.union_all(enclosed(shapes))
    if outline.is_empty:
        raise InputError(f"{boundary} encloses no area. Give polygons, or close its lines.")
    across, up = np.ptp(np.reshape(outline.bounds, (2, 2)), axis=0) / 1000
    is_torn = shapely.is_empty(shapes).any()
    if across * up > MOST_KM2 or max(across, up) > MOST_KM or is_torn:
        size = "half the Earth" if is_torn else f"{across:,.0f} by {up:,.0f} km"
        raise InputError(
            f"The area spans {size}, over the limit of {MOST_KM2:,} km² and {MOST_KM} km a side. "
            "Give a smaller --boundary."
        )
    if (inside := int(shapely.intersects(outline, places).sum())) < MIN_LANDSLIDES:
        raise InputError(
            f"Only {inside} of the landslides lie within {boundary}, and a study needs "
            f"{MIN_LANDSLIDES}. Are their longitude and latitude swapped, or is the --crs wrong?"
        )
    return crs, outline, is_file


def _refuse_strays(slides: Features, places: np.ndarray) -> None:
    """Refuse to stretch a guessed boundary to a few landslides far from all the others."""
    corners, is_given = shapely.bounds(places)[:, :2], ~shapely.is_missing(slides.geometries)
    metres = np.nan_to_num(np.hypot(*(corners - np.nanmedian(corners, axis=0)).T), nan=np.inf)
    usual = np.quantile(metres[is_given], 0.9, method="lower")
    if len(far := slides.table.rows.index[is_given & (metres > max(10_000, 5 * usual))]):
        raise InputError(
            f"{slides.table.source}, {slides.table.row_word} {far[0]}: this landslide lies far "
            f"from the others{f', as do {len(far) - 1:,} more' * (len(far) > 1)}. Mend any that "
            "is mistyped, or give a --boundary."
        )


def _box(text: str) -> shapely.Geometry:
    try:
        west, south, east, north = map(float, text.split(","))
    except ValueError:
        west = south = east = north = np.nan
    if not (abs(west) <= 180 and abs(east) <= 180 and -90 < south < north < 90):
        raise InputError(f"The boundary {text} is no file, nor west,south,east,north in degrees.")
    return shapely.box(west, south, east + 360 * (east < west), north).segmentize(0.05)


def _jobs(years: np.ndarray, first: float, doubt: str, area: Area) -> Iterator[Job]:
    """Yield each layer's files. Of a layer that can show scars, it is the last from before them."""
    for layer in LAYERS:
        sources = [source for source in SOURCES.values() if source.layer == layer]
        if dated := [Job(source, year) for source in sources for year in source.years]:
            if before := [job for job in dated if (job.year or 0) < first and not doubt]:
                yield max(before, key=lambda job: job.year or 0)
                continue
            why = doubt or f"none is from before the first landslide, in {first:.0f}"
            yield min(dated, key=lambda job: job.year or 0)._replace(doubt=why)
            continue
        for source in sources:
            if not source.each_year_from:
                yield Job(source)
            elif source.latitudes[0] < area.boxes[0][1] and area.boxes[0][3] < source.latitudes[1]:
                own = np.unique(
                    years[(years >= source.each_year_from) & (years < date.today().year)]
                )
                yield from (Job(source, int(year)) for year in own)


def _first_year(slides: Features, years: np.ndarray, column: str, is_given: bool) -> tuple:
    """Return the year of the first landslide, and any reason not to trust that."""
    if np.isnan(first := years.min()):
        return first, "not every landslide has a date"
    if is_given:
        return first, ""
    others = (own.min() for own in readable(slides.table, columns.years).values())
    if any(1800 < other < first for other in others) or says(_SEEN_LATER, column):
        return first, f"{column!r} may not be when they failed. If it is, give it as --date"
    return first, ""


def _where(area: Area) -> str:
    middle, (across, up) = area.shape.centroid, np.ptp(np.reshape(area.bounds, (2, 2)), axis=0)
    lon, lat = between(area.crs, LONLAT).transform(middle.x, middle.y)
    return (
        f"The area is {across / 1000:.0f} by {up / 1000:.0f} km, round {in_degrees(lat, lon, 2)}."
    )


def _earlier(out: Path) -> dict[str, Any]:
    """Return the folder's record of its area, its files and the options that it was made with."""
    if out.is_file():
        raise InputError(f"{out} is a file. Name a folder.")
    if not (out / RECORD).exists():
        return {}
    with suppress(ValueError, TypeError):
        if {"area", "files", "options"} <= set(
            record := dict(json.loads((out / RECORD).read_bytes()))
        ):
            return record
    raise InputError(f"{out / RECORD} is damaged, or is not ours. Name another folder.")


def _digest(path: Path) -> str:
    return hash_file(path) if path.exists() else ""


def _has(out: Path, record: dict, job: Job) -> bool:
    about = record["files"].get(job.file)
    return bool(about) and (about.get("empty") or (out / job.file).exists())


def _download(
    jobs: list[Job], outline: Any, crs: CRS, out: Path, record: dict, say: Callable[[str], object]
) -> list[str]:
    """Make each file, whole or not at all, and return why any failed."""
    failed, dead, has_answered = [], dict[str, str](), False
    out.mkdir(parents=True, exist_ok=True)
    for job in jobs:
        source, host = job.source, web.host_of(job.source.address)
        margin = _FAULTS if source.layout == "geojson" else _WIDE if source.wide else 200
        try:
            if host in dead:
                raise web.Unreachable(dead[host])
            say(f"{job.file}: {source.title} …")
            record["files"][job.file] = _make(job, Area.round(outline, crs, margin), out / job.file)
            _write(out / RECORD, json.dumps(record, indent=1, ensure_ascii=False))
            has_answered = True
        except web.Unreachable as error:
            dead[host] = str(error)
            failed.append(f"{job.file} failed: {error}")
            # Two hosts without an answer, and none with one, mean that there is no network.
            if not has_answered and (len(dead) > 1 or web.is_offline()):
                remedy = "Run again with a network, or set LSMLIB_MIRROR."
                raise InputError(f"{next(iter(dead.values()))}. {remedy}") from None
        except InputError as error:
            failed.append(f"{job.file} failed: {str(error).removesuffix('.')}")
            has_answered = True
        except write_errors() as error:
            raise InputError(f"{out / job.file} cannot be written. {full_disk(error)}") from None
    return failed


def _make(job: Job, area: Area, path: Path) -> dict[str, Any]:
    source = job.source
    about = {"source": source.title, "host": web.host_of(source.address)}
    about |= {"date": str(job.year or source.date), "retrieved": str(date.today())}
    about |= {"credit": source.credit, "licence": source.licence}
    bar = tqdm(desc=job.file, unit="B", unit_scale=True, delay=2, leave=False, disable=None)
    with TemporaryDirectory(prefix=".lsmlib-", dir=path.parent) as folder, bar:
        draft = Path(folder, path.name)
        if source.is_vector:
            about |= write_vector(source, area, draft, about)
        else:
            about |= write_raster(source, job.year, area, draft, bar.update)
            with rasterio.open(draft, "r+") as file:
                file.update_tags(**about)
        if not draft.exists():
            return about | {"empty": True}
        draft.replace(path)
    return about


def _from(folder: Path, path: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _head(out: Path, inventory: dict[str, Any], boundary: str, is_guess: bool) -> list[str]:
    guess = [
        "# Drawn round the landslides, this boundary is a guess about where they were sought.",
        "# Ground in it that nobody searched passes for safe. Give the real one if you know it.",
    ]
    return [
        "# Written by `lsmlib gather`. Read it, then run `lsmlib check`. Paths start at this file.",
        f"name: {inline(out.resolve().name)}",
        f"inventory: {inline(inventory)}",
        *guess * is_guess,
        f"boundary: {inline(boundary)}",
    ]


def _entries(jobs: list[Job], files: dict[str, Any], is_guess: bool) -> list[str]:
    """Return the study file's lines for the layers that are there, each under its source."""
    top = ["# dem: dem.tif  # There is no DEM yet."] * ("dem.tif" not in files)
    if lacking := ", ".join(job.file for job in jobs if job.file not in files):
        top += [f"# Not asked for, or failed: {lacking}. Gather again to get them."]
    factors = [f"{name}: {inline(entry)}" for name, entry in _TERRAIN.items()]
    rain, exposure, credits = {}, {}, dict[str, None]()
    for job in (job for job in jobs if job.file in files):
        source, about, name = job.source, files[job.file], job.source.layer
        credits |= {} if job.doubt else {f"{about['credit']} ({about['licence']})": None}
        note = f"# {about['source']} ({about['date']}). {about['credit']}. {about['licence']}. "
        note = " ".join((note + about.get("note", "")).split())
        if about.get("empty"):
            factors += [
                f"# {about['source']} has no {name} here. That does not mean there are none."
            ]
        elif source.each_year_from:
            rain[job.year] = {"path": job.file, "nodata": "nan"}
            top += [f"# {source.title}. {source.credit}. {source.licence}."] * (len(rain) == 1)
        elif name == "dem":
            top += [note, f"dem: {job.file}"]
        elif name == "places":
            top += [f"# Places: {note[2:]}"]
            exposure[name] = {"path": job.file, "column": "name"}
        elif source.is_vector:
            factors += [note, f"distance_to_{name}: {inline({'distance_to': job.file})}"]
        else:
            factors += [note, *_raster_factor(job)]
    top += [f"rain: {inline({'years': rain, 'unit': 'mm'})}"] * bool(rain)
    top += [f"exposure: {inline(exposure)}"] * bool(exposure)
    credits |= {"The boundary is a guess, drawn round the landslides": None} if is_guess else {}
    top += [f"credit: {inline('. '.join(credits) + '.')}"] * bool(credits)
    factors += ["# No open map of rock is fine enough, and rock matters. Add your own, as:"]
    factors += ["# geology: {vector: geology.gpkg, column: unit}"]
    return [*top, "factors:", *(f"  {line}" for line in factors)]


def _raster_factor(job: Job) -> list[str]:
    source, entry = job.source, dict[str, Any](raster=job.file)
    if source.classes:
        entry |= {"categorical": True, "names": {c[0]: n for n, c in source.classes.items()}}
    else:
        # Its gaps are known, so a common value such as no trees is real.
        entry = {"raster": {"path": job.file, "nodata": "nan"}, "circular": False}
        entry |= {"unit": source.unit} if source.unit else {}
    line = f"{source.layer if source.years else source.name}: {inline(entry)}"
    if not job.doubt:
        dated = (
            f"# If a landslide is from {job.year} or earlier, leave this out: it shows the scar."
        )
        return [dated] * bool(source.years) + [line]
    return [f"# Left out, since it may show the landslides' own scars: {job.doubt}.", f"# {line}"]


def _write_study(out: Path, record: dict, lines: list[str]) -> Path:
    """Write the study file; under the first name whose file, if any, is as we wrote it."""
    text, written = "\n".join(lines) + "\n", record.setdefault("written", [])
    digest = hashlib.sha256(text.encode()).hexdigest()
    names = chain(
        ["study.yml", "study.gathered.yml"], map("study.gathered.{}.yml".format, count(2))
    )
    free = next(out / name for name in names if _digest(out / name) in ("", *written))
    # With nothing new to say, the file that was edited stays the one to use.
    if digest != record.get("last") or not (out / record["study"]).exists():
        _write(free, text)
        record |= {"study": free.name, "last": digest, "written": [*written, digest]}
    _write(out / RECORD, json.dumps(record, indent=1, ensure_ascii=False))
    return out / record["study"]


def _write(path: Path, text: str) -> None:
    (partial := path.with_suffix(".partial")).write_bytes(text.encode())
    partial.replace(path)
