"""Writing a study's factors as GeoTIFFs."""

import json
import tempfile
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.errors import RasterioError

from lsmlib.core.errors import InputError
from lsmlib.core.names import safe_file_name
from lsmlib.core.study import MAPPED, OUTSIDE, Study
from lsmlib.inputs.files import SIDECARS, among
from lsmlib.maps.files import write_raster

_SOFTWARE = "lsmlib"


def write_factors(study: Study, folder: str | Path) -> dict[str, Path]:
    """Write each factor as ``folder/NAME.tif``, and return the paths by factor.

    Values are float32, with NaN for no data. Flat ground has a direction of −1. Classes are
    numbered from 1, and the tag ``classes`` names them. The files get their names only when all
    are whole, and a file that this function did not write is never replaced.
    """
    if study.grid is None:
        raise InputError(f"{study.name} is a table of samples, so it has no rasters to write.")
    folder = Path(folder)
    paths = {name: folder / f"{safe_file_name(name)}.tif" for name in study.factors}
    if taken := [p.name for p in paths.values() if p.exists() and not _may_replace(p, study)]:
        raise InputError(
            f"{folder} holds {', '.join(taken)}, which lsmlib must not replace: they are inputs "
            "or were made elsewhere. Choose another folder."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".partial", ".", folder) as scratch:
            drafts = {name: Path(scratch) / f"{index}.partial" for index, name in enumerate(paths)}
            for name, draft in drafts.items():
                _write(study, name, draft)
            for name, draft in drafts.items():
                draft.replace(paths[name])
                for ending in SIDECARS:
                    Path(f"{paths[name]}{ending}").unlink(missing_ok=True)
    except (OSError, RasterioError) as error:
        raise InputError(f"The factors cannot be written to {folder}: {error}.") from None
    return paths


def _may_replace(path: Path, study: Study) -> bool:
    try:
        with rasterio.open(path) as file:
            tags = file.tags()
    except RasterioError:
        return False
    ours = tags.get("TIFFTAG_SOFTWARE") == _SOFTWARE and "factor" in tags
    return ours and not among(study.files, [path])


def _write(study: Study, name: str, path: Path) -> None:
    factor = study.factors[name]
    tags = {"TIFFTAG_SOFTWARE": _SOFTWARE, "study": study.name, "factor": name, "kind": factor.kind}
    tags["synthetic"] = str(study.synthetic).lower()
    if factor.categories:
        tags["classes"] = json.dumps(dict(enumerate(factor.categories, 1)), ensure_ascii=False)
    write_raster(path, study, lambda rows: _values(study, name, rows), tags, (name, factor.unit))


def _values(study: Study, name: str, rows: slice) -> NDArray:
    values, status, kind = study.layers[name][rows], study.status[rows], study.factors[name].kind
    if kind == "circular":
        values[np.isnan(values) & (status == MAPPED)] = -1
    values[status == OUTSIDE] = np.nan
    return values + 1 if kind == "categorical" else values
