"""Buildings and roads by class and district, against a GeoPandas overlay and exactextract."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio.features
from exactextract import exact_extract
from exactextract.raster import NumPyRasterSource
from numpy.typing import NDArray

import lsmlib as lsm
from benchmarks.inputs import crowded_kaghan
from benchmarks.measure import Check, Result, agreement, timed
from lsmlib.maps.plan import Plan, by_district

SIZES = {"buildings": "km²", "roads": "km"}


def plan_of(path: Path) -> Plan:
    """Return a quick map of a study, with its features read. It has no runout, as no peer has."""
    study = lsm.open_study(path)
    model = lsm.fit_models({"m": lsm.ClassWeights()}, lsm.draw_samples(study))
    surface = lsm.predict_maps(model, study)["m"]
    plan = Plan(lsm.natural_classes(replace(surface, study=replace(study, elevation=None))))
    assert plan.exposure and plan.districts and plan.codes
    return plan


def ours(plan: Plan) -> tuple[NDArray, NDArray]:
    """Return each feature's highest class, and each district's sizes by layer and class."""
    new = Plan(plan.classes)
    vars(new).update({name: vars(plan)[name] for name in ("exposure", "districts", "codes")})
    table = by_district(new).loc[plan.districts.names]
    columns = [f"{layer}: {size} {n}" for layer, size in SIZES.items() for n in plan.classes.names]
    return np.concatenate([each["class"] for each in new.rated.values()]), table[columns].to_numpy()


def theirs(plan: Plan, way: str) -> tuple[NDArray, NDArray]:
    """Return the same, from the features cut by the districts and then by the classes."""
    crs, grid, highest, sums = plan.study.crs, plan.grid, [], []
    areas = gpd.GeoDataFrame(geometry=plan.districts.shapes, crs=crs).reset_index(names="district")
    if plan.study.grid:
        classes = plan.classes[:]
        raster = NumPyRasterSource(classes, *grid.bounds, nodata=0, srs_wkt=crs.to_wkt())
    if way == "GeoPandas" and plan.study.grid:
        found = rasterio.features.shapes(classes, classes > 0, transform=grid.transform)
        rows = ({"geometry": shape, "properties": {"k": int(k)}} for shape, k in found)
        zones = gpd.GeoDataFrame.from_features(rows, crs)
    elif way == "GeoPandas":
        zones = gpd.GeoDataFrame({"k": plan.classes[:]}, geometry=plan.study.units.shapes, crs=crs)
    for layer, size in SIZES.items():
        own = gpd.GeoDataFrame(geometry=plan.exposure[layer].shapes, crs=crs)
        pieces = own.reset_index(names="feature").overlay(areas)
        if way == "GeoPandas":
            pieces = pieces.overlay(zones.query("k > 0"))
            pieces["size"] = pieces.length / 1e3 if size == "km" else pieces.area / 1e6
        else:
            found = exact_extract(raster, pieces, ["values", "coverage"], output="pandas")
            pieces = pieces.loc[pieces.index.repeat(found["values"].map(len))]
            per = 1e-3 if size == "km" else grid.cell_size**2 / 1e6
            columns = {
                "k": np.concatenate(found["values"]),
                "size": np.concatenate(found["coverage"]),
            }
            pieces = pd.DataFrame(pieces).assign(**columns).eval(f"size = size * {per}")
        highest.append(pieces.groupby("feature")["k"].max().reindex(own.index, fill_value=0))
        table = pieces.pivot_table("size", "district", "k", "sum", fill_value=0)
        sums.append(table.reindex(areas.index, columns=range(1, 6), fill_value=0))
    return np.concatenate(highest), np.hstack(sums)


def run(cells: int | None) -> Result:
    """Time each from features in memory to the tables. A trial takes ``cells`` as the buildings."""
    seconds, checks, count = {}, [], cells or 200_000
    with tempfile.TemporaryDirectory() as folder:
        for kind, units, ways in (
            ("cells", 0, ("exactextract", "GeoPandas")),
            ("units", count // 2, ("GeoPandas",)),
        ):
            plan = plan_of(crowded_kaghan(Path(folder, kind), count, units))
            own, seconds[f"lsmlib on {kind}"] = timed(partial(ours, plan), 2)
            for way in ways:
                other, seconds[f"{way} on {kind}"] = timed(partial(theirs, plan, way))
                checks.append(agreement(f"in km or km² from {way}", own[1], other[1], 1e-4))
                # A corner of under a square centimetre is no contact to us.
                checks.append(
                    Check("share in another class", (own[0] != other[0]).mean(), most=1e-3)
                )
            peer = min(seconds[f"{way} on {kind}"] for way in ways)
            checks.append(
                Check(f"on {kind}, times as fast", peer / seconds[f"lsmlib on {kind}"], 2)
            )
        for name, more in {"features": (4 * count, 0), "vertices of roads": (count, 0, 80)}.items():
            plan = plan_of(crowded_kaghan(Path(folder, name), *more))
            took = timed(partial(ours, plan), 2)[1] / seconds["lsmlib on cells"]
            checks.append(Check(f"times as long with 4 times the {name}", took, most=5))
    return Result(
        f"{count:,} buildings and {count // 10:,} roads in 300 districts", seconds, checks
    )
