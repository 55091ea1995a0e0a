import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import yaml
from pyproj import Transformer

from lsmlib.studies.load import load_study


class Valley:
    """A small study with known heights, whose files a test can write again in another form."""

    crs, west, north, size, shape = "EPSG:32648", 400_000.0, 3_401_800.0, 30.0, (60, 50)
    transform = rasterio.Affine(size, 0, west, 0, -size, north)
    cells = np.arange(30) * 71 + 410

    def __init__(self, folder):
        self.folder = folder
        self.x, self.y = self.centres(self.transform, self.shape)
        self.z = self.heights(self.x, self.y)
        self.points = np.column_stack([self.x.flat[self.cells], self.y.flat[self.cells]])
        self.raster("dem.tif", self.z)
        self.table("slides.csv", x=self.points[:, 0], y=self.points[:, 1])

    @staticmethod
    def centres(transform, shape):
        rows, columns = np.mgrid[: shape[0], : shape[1]] + 0.5
        return transform.c + transform.a * columns, transform.f + transform.e * rows

    def heights(self, x, y):
        x, y = x - self.west, y - self.north
        return 1500 + 0.3 * x + 0.1 * y + 40 * np.sin(x / 250) * np.cos(y / 300)

    def slope(self, x, y):
        p = self.heights(x + 0.5, y) - self.heights(x - 0.5, y)
        q = self.heights(x, y + 0.5) - self.heights(x, y - 0.5)
        return np.degrees(np.arctan(np.hypot(p, q)))

    def raster(self, name, values, dtype="float32", driver="GTiff", **options):
        options = {"crs": self.crs, "transform": self.transform, "dtype": dtype, **options}
        with rasterio.open(self.folder / name, "w", driver, *values.shape[::-1], 1, **options) as f:
            f.write(values.astype(dtype), 1)
        return name

    def raster_in(self, name, crs, sides, field):
        """Write a field, given in the valley's coordinates, on a grid that covers the valley."""
        there = Transformer.from_crs(self.crs, crs, always_xy=True)
        west, south, east, north = there.transform_bounds(399_800, 3_399_800, 401_700, 3_402_000)
        transform = rasterio.Affine(sides[0], 0, west, 0, -sides[1], north)
        shape = int((north - south) / sides[1]), int((east - west) / sides[0])
        values = field(*there.transform(*self.centres(transform, shape), direction="INVERSE"))
        return self.raster(name, values, crs=crs, transform=transform)

    def vector(self, name, geometries, to=None, options=None, **columns):
        frame = geopandas.GeoDataFrame(columns, geometry=list(geometries), crs=self.crs)
        frame.to_crs(to or self.crs).to_file(self.folder / name, **options or {})
        return name

    def table(self, name, **columns):
        pd.DataFrame(columns).to_csv(self.folder / name, index=False)
        return name

    def lonlat(self):
        return Transformer.from_crs(self.crs, 4326, always_xy=True).transform(*self.points.T)

    def halves(self):
        """Return two polygons: the western 20 columns, and the rest."""
        return shapely.box([399_900, 400_600], 3_399_900, [400_600, 401_600], 3_401_900)

    def write(self, factor=None, **entries):
        factors = {"slope": {"terrain": "slope"}, **({"it": factor} if factor else {})}
        base = {} if "samples" in entries else {"dem": "dem.tif", "inventory": "slides.csv"}
        given = {**base, "factors": factors, **entries}
        text = yaml.safe_dump({k: v for k, v in given.items() if v is not None}, sort_keys=False)
        (self.folder / "study.yml").write_text(text)
        return self.folder / "study.yml"

    def load(self, factor=None, **entries):
        return load_study(self.write(factor, **entries))


class Hills(Valley):
    """A wider area of rolling hills, with 160 landslides at random."""

    north, shape = 3_404_800.0, (160, 160)
    transform = rasterio.Affine(30, 0, 400_000, 0, -30, north)
    cells = np.sort(np.random.default_rng(5).choice(160 * 160, 160, replace=False))

    def heights(self, x, y):
        x, y = x - self.west, y - self.north
        return 1200 + 160 * np.sin(x / 330 + np.cos(y / 710)) * np.sin(y / 410 + 1) + 0.01 * y

    def slides(self, allowed, count=160, name="slides.csv", seed=0):
        """Write an inventory of points at random among the allowed cells, and return the cells."""
        cells = np.sort(np.random.default_rng(seed).choice(np.flatnonzero(allowed), count, False))
        self.table(name, x=self.x.flat[cells], y=self.y.flat[cells])
        return cells


@pytest.fixture
def hills(valley):
    return Hills(valley.folder)


@pytest.fixture
def valley(tmp_path, monkeypatch):
    monkeypatch.setenv("LSMLIB_CACHE", str(tmp_path / "缓存 cache"))
    (folder := tmp_path / "my 山谷").mkdir()
    return Valley(folder)
