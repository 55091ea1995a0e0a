import geopandas as gpd
import numpy as np
import pytest
import shapely
import yaml

AREA = shapely.box(4e5, 3.4e6 - 4500, 4e5 + 4200, 3.4e6)


@pytest.fixture
def parcels():
    """Polygons over the planted study, from far under a cell to a square kilometre."""
    random = np.random.default_rng(0)
    spread = np.repeat([[2100], [400], [25]], [60, 200, 25], axis=0)
    seeds = np.array(AREA.centroid.coords) + spread * random.uniform(-1, 1, (len(spread), 2))
    cells = shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=AREA)
    shapes = shapely.intersection(shapely.get_parts(cells), AREA)
    columns = {"code": [f"{k:04}" for k in range(len(shapes))], "class": "=x", "fid": 7.5}
    columns |= {"wet": random.random(len(shapes)), "soil": random.choice(["a", "b"], len(shapes))}
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=32648)


@pytest.fixture
def on_polygons(planted):
    """Write the planted study with these polygons as its units, and return its file."""

    def write(frame, name="units.shp", effect=1.0, seed=0, **entries):
        path = planted(effect, 600, seed)
        frame.to_file(path.parent / name)
        study = yaml.safe_load(path.read_text("utf-8")) | {"units": {"path": name, "id": "code"}}
        study = {key: value for key, value in (study | entries).items() if value is not None}
        path.write_text(yaml.safe_dump(study, sort_keys=False), "utf-8")
        return path

    return write
