import geopandas as gpd
import numpy as np
import pytest
import shapely
import yaml

from lsmlib.runs.execute import execute_chapter

ODD = "</script><img src=x onerror=alert(1)> $\\frac$"
QUICK = {"background": 3000, "folds": 3, "repeats": 1}


@pytest.fixture(scope="session")
def peopled(planted):
    """The planted study with villages, roads, fields and wards, some of them beyond its edge."""

    def write(**entries):
        path, random = planted(**entries), np.random.default_rng(1)
        places = random.uniform([4e5 - 200, 3.4e6 - 4700], [4e5 + 4500, 3.4e6], (120, 2))
        spots = shapely.points(places)
        fields = shapely.difference(shapely.buffer(spots[:15], 170), shapely.buffer(spots[:15], 60))
        wards = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(spots[:5])))
        layers = {
            "villages": (
                {"Name": [ODD, "=1+1", *(f"Village {k}" for k in range(118))], "class": "own"},
                spots,
            ),
            "roads": ({}, shapely.linestrings(places[:60].reshape(-1, 3, 2))),
            "fields": ({}, fields),
            "wards": ({"ward": ["=A", ODD, "b", "c", "b"]}, wards),
        }
        for name, (columns, shapes) in layers.items():
            frame = gpd.GeoDataFrame(columns, geometry=shapes, crs=32648)
            frame.to_crs(4326 if name == "villages" else 32648).to_file(
                path.parent / f"{name}.gpkg"
            )
        study = yaml.safe_load(path.read_text("utf-8"))
        study["exposure"] = {name: f"{name}.gpkg" for name in ("villages", "roads", "fields")}
        study["exposure"]["villages"] = {"path": "villages.gpkg", "column": "name"}
        study["districts"] = {"path": "wards.gpkg", "column": "ward"}
        path.write_text(yaml.safe_dump(study, sort_keys=False), "utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def handed(peopled, tmp_path_factory):
    """The study file and the folder of one run."""
    study, out = peopled(name=ODD, credit=ODD), tmp_path_factory.mktemp("handed")
    execute_chapter("duwen", {"study": str(study), "output_dir": str(out), **QUICK})
    return study, out
