"""Maps as files that a GIS opens with their colours."""

from collections.abc import Callable, Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import rasterio
import rasterio.shutil
from matplotlib import colormaps
from matplotlib.colors import to_hex
from numpy.typing import NDArray
from pyogrio.errors import DataSourceError
from rasterio.errors import RasterioError

from lsmlib.core.errors import InputError
from lsmlib.core.study import MAPPED, Study
from lsmlib.core.units import Polygons
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.surface import Surface, surface_of
from lsmlib.maps.trust import extrapolation_map
from lsmlib.studies.outlines import beside, read_polygons, write_polygons

# The colour map of each kind of surface, and its range where that is fixed.
STYLES: dict[str, tuple[str, tuple[float, float] | None]] = {
    "susceptibility": ("YlOrRd", None),
    "uncertainty": ("Purples", None),
    "stability": ("viridis", (0, 1)),
    "dissimilarity": ("Purples", None),
    "applicability": ("RdPu_r", (0, 1)),
    "extrapolated": ("RdPu", (0, 1)),
    "disagreement": ("Purples", (0, 100)),
    "change": ("RdBu_r", None),
    "class_change": ("RdBu_r", (-2, 2)),
}


def write_maps(
    folder: str | Path, classes: ClassMap, extra: Mapping[str, Surface] | None = None
) -> None:
    """Write the index, its classes and any further surfaces: GeoTIFFs, or one GeoPackage.

    Parameters
    ----------
    folder
        Where the files go.
    classes
        The class map, with its index.
    extra
        More surfaces, by file name.
    """
    surfaces = {"susceptibility": classes.surface, **(extra or {})}
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    study = classes.surface.study
    if beyond := extrapolation_map(study):
        surfaces[beyond.name] = beyond
    if study.grid is None:
        _write_features(folder / "susceptibility.gpkg", classes, surfaces)
        return
    tags = {"STUDY": study.name, "MODEL": classes.surface.name}
    tags["SYNTHETIC"] = "yes: not a real place" if study.synthetic else "no"
    for name, surface in surfaces.items():
        write_raster(folder / f"{name}.tif", study, surface.layer.__getitem__, tags, (name, ""))
        write_style(folder / f"{name}.qml", *colour_scale(name, surface))
    tags |= {f"CLASS_{k}": name for k, name in enumerate(classes.names, 1)}
    colours = dict(enumerate(map(tuple, (255 * classes.colours).round().astype(int).tolist()), 1))
    colours[0] = (0, 0, 0, 0)
    write_raster(folder / "classes.tif", study, classes.__getitem__, tags, ("classes", ""), colours)
    _write_class_names(folder / "classes.tif.aux.xml", classes.names)
    _write_class_style(folder / "classes.qml", classes)


def read_index(folder: Path, study: Study, kind: str = "susceptibility") -> Surface:
    """Return a surface that `write_maps` wrote for a study with these same units."""
    path = folder / (f"{kind}.tif" if study.grid else "susceptibility.gpkg")
    try:
        if grid := study.grid:
            with rasterio.open(path) as file:
                return surface_of(
                    study, "", lambda w: file.read(1, window=((w.start, w.stop), (0, grid.width)))
                )
        table = pyogrio.read_dataframe(path, read_geometry=False)
        if isinstance(study.units, Polygons):
            values = table[kind].to_numpy()[study.units.rows]
        else:
            rows = np.arange(study.shape[0]) + 1
            values = table.set_index("row")[kind].reindex(rows).to_numpy()
    except (RasterioError, DataSourceError, LookupError, ValueError):
        raise InputError(f"{path} is missing or damaged. Copy the run's folder again.") from None
    return surface_of(study, "", values.__getitem__)


def colour_scale(kind: str, surface: Surface) -> tuple[str, float, float]:
    """Return the colour map of a kind of surface, and the values at its two ends."""
    colours, limits = STYLES.get(kind, ("viridis", None))
    if limits is None:
        values = surface.values()
        limits = tuple(np.nanquantile(values[:: max(1, len(values) // 100_000)], [0.005, 0.995]))
        if kind == "change":  # White is no change.
            limits = -(most := np.nanmax(np.abs(values)) or 1), most
    return colours, float(limits[0]), float(limits[1])


def write_raster(
    path: Path,
    study: Study,
    values: Callable[[slice], NDArray],
    tags: Mapping[str, str],
    band: tuple[str, str],
    colours: dict | None = None,
    whole: bool = False,
) -> None:
    """Write a cloud-optimized GeoTIFF by window. ``band`` is its name and its unit.

    With ``colours`` or ``whole`` its values are whole numbers, and 0 is no data.
    """
    grid, plain = study.grid, path.with_suffix(".plain")
    assert grid
    dtype = "uint8" if colours else "int32" if whole else "float32"
    kind = {"dtype": dtype, "nodata": 0 if colours or whole else np.nan}
    shape = {"height": grid.height, "width": grid.width, "count": 1}
    place = {"crs": grid.crs.to_wkt(), "transform": grid.transform}
    with rasterio.Env(GDAL_CACHEMAX=32 * 2**20, COG_TMP_COMPRESSION="NONE"):
        with rasterio.open(plain, "w", "GTiff", **shape, **place, **kind) as raster:
            if colours:
                raster.write_colormap(1, colours)
            for rows in study.windows():
                raster.write(values(rows), 1, window=((rows.start, rows.stop), (0, grid.width)))
            raster.update_tags(**tags)
            raster.descriptions, raster.units = zip(band)
        options = {"compress": "deflate", "level": 1, "bigtiff": "if_safer"}
        rasterio.shutil.copy(
            plain, path, "COG", overview_resampling="nearest", num_threads="all_cpus", **options
        )
        plain.unlink()
        # GDAL does not always report a full disk, so the file is read back.
        with rasterio.open(path) as raster:
            for rows in study.windows():
                written = raster.read(1, window=((rows.start, rows.stop), (0, grid.width)))
                if not np.array_equal(written, values(rows), equal_nan=True):
                    raise OSError(f"{path.name} was not written whole.")


def _write_features(path: Path, classes: ClassMap, surfaces: Mapping[str, Surface]) -> None:
    study = classes.surface.study
    rows = np.flatnonzero(study.status[:] == MAPPED)
    columns = {name: surface.layer.take(rows) for name, surface in surfaces.items()}
    numbers = classes[rows]
    columns |= {"class": numbers, "class_name": np.array(classes.names)[numbers - 1]}
    counts = np.bincount(study.landslides["cell"], minlength=study.shape[0])[rows]
    found = pd.array(counts if study.units.counted else counts > 0)
    sought = study.surveyed.take(rows) if study.surveyed else bool(len(study.landslides))
    found[(counts == 0) & ~np.array(sought)] = pd.NA
    columns["landslides" if study.units.counted else "landslide"] = found
    notes = {"STUDY": study.name, "SYNTHETIC": "yes: not a real place" if study.synthetic else "no"}
    write_features(path, study, pd.DataFrame(columns, rows), notes)


def write_features(path: Path, study: Study, table: pd.DataFrame, notes: Mapping[str, str]) -> None:
    """Write a table by unit: as points, or beside the attributes of all the polygons as given."""
    if not isinstance(units := study.units, Polygons):
        points = gpd.points_from_xy(*study.coordinates(table.index.to_numpy()).T, crs=study.crs)
        frame = gpd.GeoDataFrame(table.assign(row=table.index + 1), geometry=points)
        frame.to_file(path, index=False, metadata=dict(notes))
        return
    own, shapes, crs = read_polygons(units.given)
    # These kinds can be empty, as they are where a polygon is not mapped.
    kinds = {
        n: {"i": "Int32", "u": "Int32", "b": "boolean"}.get(t.kind, t)
        for n, t in table.dtypes.items()
    }
    whole = table.astype(kinds)
    write_polygons(path, beside(own, whole.set_axis(units.rows[table.index])), shapes, crs, **notes)


def _write_class_names(path: Path, names: tuple[str, ...]) -> None:
    root = Element("PAMDataset")
    categories = SubElement(SubElement(root, "PAMRasterBand", band="1"), "CategoryNames")
    for name in ("", *names):
        SubElement(categories, "Category").text = name
    ElementTree(root).write(path)


def _write_class_style(path: Path, classes: ClassMap) -> None:
    root, renderer = _qgis_renderer("paletted")
    palette = SubElement(renderer, "colorPalette")
    for k, (name, colour) in enumerate(zip(classes.names, classes.colours, strict=True), 1):
        SubElement(palette, "paletteEntry", value=str(k), color=to_hex(colour), label=name)
    ElementTree(root).write(path)


def write_style(path: Path, colours: str, low: float, high: float) -> None:
    """Write the colours that QGIS gives a raster of the same name."""
    root, renderer = _qgis_renderer("singlebandpseudocolor")
    renderer.attrib |= {"classificationMin": str(low), "classificationMax": str(high)}
    shader = SubElement(renderer, "rastershader")
    ramp = SubElement(shader, "colorrampshader", colorRampType="INTERPOLATED")
    shares = np.linspace(0, 1, 9)
    pairs = zip(low + shares * (high - low), map(to_hex, colormaps[colours](shares)), strict=True)
    for value, colour in pairs:
        SubElement(ramp, "item", value=str(value), color=colour, label=f"{value:.3g}")
    ElementTree(root).write(path)


def _qgis_renderer(kind: str) -> tuple[Element, Element]:
    root = Element("qgis", version="3.22")
    return root, SubElement(SubElement(root, "pipe"), "rasterrenderer", type=kind, band="1")
