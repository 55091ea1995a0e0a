import json

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from lsmlib.core.errors import InputError
from lsmlib.core.names import safe_file_name
from lsmlib.studies import export
from lsmlib.studies.draft import draft_study
from lsmlib.studies.export import write_factors
from lsmlib.studies.load import load_study


def test_a_dem_and_a_spreadsheet_run_as_drafted(valley):
    lon, lat = valley.lonlat()
    (valley.folder / "slides.csv").unlink()
    (valley.folder / "dem.tif").rename(valley.folder / "n30e103 #1.tif")
    sheet = pd.DataFrame({"No": range(30), "Latitude": lat, "Longitude": lon, "Date": "2008-05-12"})
    sheet.to_excel(valley.folder / "field notes.xlsx", index=False, startrow=2)
    study = load_study(draft_study(valley.folder))
    assert_array_equal(study.landslides["cell"], valley.cells)
    assert set(study.landslides["year"]) == {2008} and "twi" in study.factors
    with pytest.raises(InputError, match="exists already"):
        draft_study(valley.folder)


def test_a_draft_sorts_a_folder_and_leaves_out_what_leaks(valley):
    valley.raster("ndvi.tif", valley.z / 3000)
    valley.raster("landuse.tif", valley.x // 300 % 4, "uint8")
    valley.raster("landslide_density.tif", valley.z)
    valley.raster("bare.tif", valley.z, crs=None)
    rocks = {"OBJECTID": [1, 2], "rock": ["a", "b"]}
    valley.vector("map.gpkg", valley.halves(), options={"layer": "geology"}, **rocks)
    valley.vector("map.gpkg", [shapely.LineString(valley.points)], options={"layer": "roads"})
    valley.vector("boundary.shp", [shapely.box(400_000, 3_400_000, 401_200, 3_401_800)])
    valley.table("gauges.csv", x=valley.points[:, 0], y=valley.points[:, 1], rain=range(30))
    path = draft_study(valley.folder)
    study = load_study(path)
    kinds = {name: (factor.source, factor.kind) for name, factor in study.factors.items()}
    assert dict(list(kinds.items())[-5:]) == {
        "gauges": ("krige", "continuous"),
        "landuse": ("raster", "categorical"),
        "geology": ("vector", "categorical"),
        "roads": ("distance_to", "continuous"),
        "ndvi": ("raster", "continuous"),
    }
    assert study.cells == 2400
    for name in ("landslide_density.tif", "bare.tif has no CRS"):
        assert f"# Not used: {name}" in path.read_text(encoding="utf-8")


def test_a_draft_of_a_table_leaves_out_what_leaks(valley):
    (valley.folder / "dem.tif").unlink()
    lon, lat = valley.lonlat()
    label = np.tile([1, 0], 15)
    columns = {"FID": range(30), "Slope": np.arange(30) % 7, "depth": label * 2.5}
    valley.table("slides.csv", lon=lon, lat=lat, label=label, **columns)
    assert list(load_study(draft_study(valley.folder)).factors) == ["slope"]


def test_a_draft_needs_something_to_map(valley):
    (valley.folder / "dem.tif").unlink()
    with pytest.raises(InputError, match="needs a DEM"):
        draft_study(valley.folder)
    assert not (valley.folder / "study.yml").exists()


def test_factors_are_written_on_the_dem_with_their_tags(valley):
    rock = {"vector": valley.vector("a.gpkg", valley.halves(), rock=["a", "b"]), "column": "rock"}
    study = valley.load(factors={"坡度": {"terrain": "slope"}, "../rock": rock}, synthetic=True)
    write_factors(study, out := valley.folder / "out")
    paths = write_factors(study, out)
    assert set(out.iterdir()) == set(paths.values()) and paths["坡度"].name == "坡度.tif"
    with rasterio.open(paths["坡度"]) as file:
        assert (file.transform, file.crs) == (valley.transform, valley.crs)
        assert file.tags()["synthetic"] == "true"
        assert_array_equal(file.read(1), study.layers["坡度"][:])
    with rasterio.open(paths["../rock"]) as file:
        assert json.loads(file.tags()["classes"]) == {"1": "a", "2": "b"}
        assert_array_equal(file.read(1), 1 + (valley.x > 400_600))


def test_a_users_file_is_never_replaced(valley):
    before = (valley.folder / valley.raster("slope.tif", valley.z)).read_bytes()
    with pytest.raises(InputError, match=r"slope\.tif, which lsmlib must not replace"):
        write_factors(valley.load(), valley.folder)
    assert (valley.folder / "slope.tif").read_bytes() == before


def test_a_failed_export_leaves_the_earlier_files(valley, monkeypatch):
    study, out = valley.load({"terrain": "aspect"}), valley.folder / "out"
    before = {path: path.read_bytes() for path in write_factors(study, out).values()}

    def fill_the_disk(study, name, rows):
        if name == "it":
            raise OSError("No space left on device")
        return np.zeros(valley.shape)

    monkeypatch.setattr(export, "_values", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        write_factors(study, out)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@given(st.sets(st.text("aA/\\._ ~坡é:\0", max_size=4) | st.sampled_from(["con", "岩" * 300])))
def test_file_names_are_safe_and_never_collide(names):
    safe = {safe_file_name(name).casefold() for name in names}
    assert len(safe) == len(names) and "con" not in safe
    assert all(0 < len(name.encode()) < 240 and not set(name) & set("/\\.:\0 ") for name in safe)
