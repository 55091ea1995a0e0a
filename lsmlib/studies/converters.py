"""Turning each real data set's published files into those that its study file names."""

import json
import shutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
import shapely
from numpy.typing import NDArray
from rasterio import Affine
from rasterio.enums import MergeAlg
from rasterio.features import rasterize

from lsmlib.io.entries import Source
from lsmlib.io.vectors import read_vector

Files = dict[str, Path]


def _copy(files: Files, folder: Path, *prefixes: str) -> None:
    for name, path in files.items():
        if name.startswith(prefixes or ""):
            shutil.copyfile(path, folder / name)


def _read_r(path: Path) -> pd.DataFrame:
    import rdata

    with warnings.catch_warnings():
        # Spatial classes of R come back as plain lists, which is what is needed.
        warnings.filterwarnings("ignore", "Missing constructor for R class")
        if path.suffix == ".Rds":
            return rdata.read_rds(path)
        (table,) = rdata.read_rda(path).values()
    return table


def _write_hong_kong_raster(path: Path, values: NDArray, transform: Affine) -> None:
    place = {"crs": "EPSG:2326", "transform": transform, "nodata": 0, "compress": "deflate"}
    height, width = values.shape
    with rasterio.open(path, "w", "GTiff", width, height, 1, dtype=values.dtype, **place) as f:
        f.write(values, 1)


def _hong_kong(files: Files, folder: Path) -> None:
    def read(name: str) -> Any:
        return json.loads(files[name].read_text(encoding="utf-8"))

    _copy(files, folder, "Geology", "Region", "Rainstorm", "Landslide", "Roads", "Habitat")
    terrain, origin = read("hk-dtm5m.json"), read("hk-georef.json")
    heights = np.array(terrain["elev"], np.int16).reshape(terrain["h"], terrain["w"])
    west, north = origin["bE"] - origin["aE"] / 2, origin["bN"] - origin["aN"] / 2
    transform = Affine(origin["aE"], 0, west, 0, origin["aN"], north)
    _write_hong_kong_raster(folder / "dem.tif", heights, transform)

    box, rings = read("hk-texbb.json")["texbb"], read("hk-b50k-landcover.json")
    corner, span = [box["E0"], box["N1"]], [box["E1"] - box["E0"], box["N0"] - box["N1"]]
    cover = np.full(heights.shape, 5, np.uint8)
    for code, kind in enumerate(("wood", "veg", "barren", "water"), 1):
        shapes = [shapely.Polygon(np.array(r) * span + corner) for r in rings[kind] if len(r) > 3]
        # Holes are listed as rings too, such as the islands in the sea: an even count is outside.
        count = rasterize(shapes, cover.shape, transform=transform, merge_alg=MergeAlg.add)
        cover[count % 2 == 1] = code
    _write_hong_kong_raster(folder / "land_cover.tif", cover, transform)

    samples = pd.read_csv(files["samples_HK_noTS.csv"], encoding="utf-8-sig")
    samples.to_csv(folder / "samples.csv", index=False)
    samples.loc[samples["label"] == 1, ["X", "Y"]].to_csv(folder / "landslides.csv", index=False)


def _ecuador(files: Files, folder: Path) -> None:
    _copy(files, folder, "ta.tif")
    points = _read_r(files["lsl.rda"])
    points.loc[points["lslpts"] == "TRUE", ["x", "y"]].to_csv(
        folder / "landslides.csv", index=False
    )
    shell, *holes = map(np.asarray, _read_r(files["study_mask.rda"])["geometry"].iloc[0])
    (folder / "study_mask.geojson").write_text(shapely.to_geojson(shapely.Polygon(shell, holes)))


def _wenchuan(files: Files, folder: Path) -> None:
    units = _read_r(files["landslide_data_chapter27.RData"])
    units.drop(columns=["count", "area_slide"]).to_csv(folder / "slope_units.csv", index=False)


def _south_tyrol(files: Files, folder: Path) -> None:
    places = _read_r(*files.values())
    places["x"], places["y"] = np.vstack(places.pop("geom")).T
    hourly = places.columns.str.match(r"day\d") & (places.columns != "day5.00")
    places.loc[:, ~hourly].to_csv(folder / "places.csv", index=False)


def _dominica(files: Files, folder: Path) -> None:
    units = pd.read_csv(files["ULHAlandslides.csv"]).dropna(how="all")
    shares = units.iloc[:, -11:]
    units["lithology"] = shares.assign(other=1 - shares.sum(axis=1)).idxmax(axis=1)
    units = units.merge(pd.read_csv(files["ULHAcoords.csv"]), on="SU_ID", validate="1:1")
    units.to_csv(folder / "slope_units.csv", index=False)


def _vejle(files: Files, folder: Path) -> None:
    places = shapely.get_coordinates(read_vector(Source(path=files["test_train_aoi.shp"]))[1])
    points = pd.read_csv(files["sample_points.csv"]).assign(x=places[:, 0], y=places[:, 1])
    points.to_csv(folder / "points.csv", index=False)


def convert(name: str, files: Files, folder: Path) -> None:
    """Fill a folder with a data set's study files. Most are read as they are published."""
    converters: dict[str, Callable[[Files, Path], None]] = {
        **dict.fromkeys(("hong-kong", "hong-kong-entli", "hong-kong-table"), _hong_kong),
        **{"ecuador": _ecuador, "wenchuan": _wenchuan},
        **{"south-tyrol": _south_tyrol, "dominica": _dominica, "vejle": _vejle},
    }
    converters.get(name, _copy)(files, folder)
