"""The steps of ``with_lsmlib.py`` with the usual packages alone: ``plain.py STUDY FOLDER``.

It is written as a careful analyst would write it: whole rasters in float32, only the county's
cells kept, prediction on two cores and a part at a time. Its search grows one forest for each
depth; ``GridSearchCV`` would grow 4.6 times as many trees, and flatter the comparison.
"""

import json
import sys
from pathlib import Path
from time import perf_counter

import geopandas as gpd
import mapclassify
import numpy as np
import pyflwdir
import rasterio
import yaml
from numpy.typing import NDArray
from rasterio.features import rasterize
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, train_test_split

TREES = [10, 25, 50, 75, 95, 100, 125, 150, 175]
DEPTHS = [4, 6, 8, 10, 12, 15, 18, 21]
study_file, folder = map(Path, sys.argv[1:])
study = yaml.safe_load(study_file.read_text(encoding="utf-8"))
random = np.random.default_rng(0)


def read(name: str) -> NDArray:
    with rasterio.open(study_file.parent / name) as raster:
        assert (raster.shape, raster.transform) == (shape, transform), f"{name} is off the grid"
        return raster.read(1, masked=True, out_dtype="float32").filled(np.nan)


def burn(name: str, column: str | None = None) -> NDArray:
    features = gpd.read_file(study_file.parent / name).to_crs(crs)
    values = features[column].factorize()[0] + 1 if column else np.ones(len(features))
    pairs = zip(features.geometry, values, strict=True)
    return rasterize(pairs, shape, transform=transform, dtype="uint8")


def terrain(z: NDArray) -> dict[str, NDArray]:
    east, north = ndimage.sobel(z, 1) / (8 * size), -ndimage.sobel(z, 0) / (8 * size)
    gradient, aspect = np.hypot(east, north), np.arctan2(-east, -north)
    flow = pyflwdir.from_dem(np.nan_to_num(z, nan=-9999), -9999, transform=transform)
    catchment = np.maximum(flow.upstream_area("cell"), 1).astype(np.float32) * size
    q, p = np.gradient(z, -size, size)
    r, t = (ndimage.correlate1d(z, [1, -2, 1], axis) / size**2 for axis in (1, 0))
    s, squared = np.gradient(p, -size, axis=0), np.maximum(p * p + q * q, 1e-14)
    return {
        "elevation": z[inside],
        "slope": np.degrees(np.arctan(gradient))[inside],
        "eastness": np.sin(aspect)[inside],
        "northness": np.cos(aspect)[inside],
        "plan": (-100 * (r * q * q - 2 * s * p * q + t * p * p) / squared)[inside],
        "profile": (100 * (r * p * p + 2 * s * p * q + t * q * q) / squared)[inside],
        "relief": ndimage.morphological_gradient(z, 3)[inside],
        "twi": np.log(catchment / np.maximum(gradient, 0.001))[inside],
    }


def table(rows: NDArray) -> NDArray:
    columns = [values[rows] for values in numbers.values()]
    columns += [codes[rows] == code for codes, known in categories for code in known]
    return np.column_stack(columns)


def tuned_forest(rows: NDArray) -> RandomForestClassifier:
    X, y = table(rows), is_slide[rows]
    areas = np.zeros((len(DEPTHS), len(TREES)))
    for fitted, scored in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        for row, depth in zip(areas, DEPTHS, strict=True):
            largest = RandomForestClassifier(max(TREES), max_depth=depth, random_state=0)
            trees = largest.fit(X[fitted], y[fitted]).estimators_
            votes = np.cumsum([tree.predict_proba(X[scored])[:, 1] for tree in trees], axis=0)
            row += [roc_auc_score(y[scored], votes[count - 1]) for count in TREES]
    best = np.unravel_index(areas.argmax(), areas.shape)
    settings = {"max_depth": DEPTHS[best[0]], "n_estimators": TREES[best[1]]}
    return RandomForestClassifier(**settings, n_jobs=2, random_state=0).fit(X, y)


def write(name: str, values: NDArray, nodata: float) -> None:
    full = np.full(shape, nodata, values.dtype)
    full[inside] = values
    place = {"crs": crs, "transform": transform, "nodata": nodata, "dtype": full.dtype}
    options = {"compress": "deflate", "level": 1, "overview_resampling": "nearest"}
    with rasterio.open(folder / name, "w", "COG", *shape[::-1], 1, **place, **options) as raster:
        raster.write(full, 1)


clock = [perf_counter()]
with rasterio.open(study_file.parent / study["dem"]["path"]) as dem:
    shape, transform, crs, size = dem.shape, dem.transform, dem.crs, dem.res[0]
inside = burn(study["boundary"]) == 1
zones = burn(study["zones"]["path"], study["zones"]["column"])[inside]
numbers, categories = terrain(read(study["dem"]["path"])), []
for name, entry in study["factors"].items():
    if "distance_to" in entry:
        distance = ndimage.distance_transform_edt(burn(entry["distance_to"]) == 0, size)
        numbers[name] = distance[inside].astype(np.float32)
    elif "vector" in entry or entry.get("categorical"):
        layer = (
            burn(entry["vector"], entry["column"]) if "vector" in entry else read(entry["raster"])
        )
        categories.append((layer[inside], np.unique(layer[inside])))
    elif "raster" in entry:
        numbers[name] = read(entry["raster"])[inside]

clock.append(perf_counter())
is_slide = burn(study["inventory"])[inside] == 1
samples = np.r_[np.flatnonzero(is_slide), random.choice(np.flatnonzero(~is_slide), 40_000, False)]
strata = 2 * zones[samples] + is_slide[samples]
training, test = train_test_split(samples, test_size=0.2, stratify=strata, random_state=0)
balanced = {}
for zone in np.unique(zones):
    own = training[zones[training] == zone]
    slides, others = own[is_slide[own]], own[~is_slide[own]]
    balanced[zone] = np.r_[slides, random.choice(others, len(slides), replace=False)]
parent = tuned_forest(np.concatenate(list(balanced.values())))
forests = {
    zone: tuned_forest(rows) if len(rows) >= 60 else parent for zone, rows in balanced.items()
}

clock.append(perf_counter())
index = np.empty(len(zones), np.float32)
for zone, forest in forests.items():
    cells = np.flatnonzero(zones == zone)
    for part in np.array_split(cells, len(cells) // 250_000 + 1):
        index[part] = forest.predict_proba(table(part))[:, 1]

clock.append(perf_counter())
write("susceptibility.tif", index, np.nan)
classes = np.empty(len(index), np.uint8)
for zone in forests:
    classes[zones == zone] = mapclassify.NaturalBreaks(index[zones == zone], 5).yb + 1
write("classes.tif", classes, 0)
clock.append(perf_counter())

report = {
    "cells": len(index),
    "auc": roc_auc_score(is_slide[test], index[test]),
    "test_rows": np.bincount(is_slide[test]).tolist(),
    "steps": dict(zip(["factors", "fit", "map", "classes and files"], np.diff(clock), strict=True)),
}
(folder / "run.json").write_text(json.dumps(report))
