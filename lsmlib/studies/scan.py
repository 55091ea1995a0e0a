"""Finding out what the files in a folder hold."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from lsmlib.core.errors import InputError
from lsmlib.inputs.class_names import class_names
from lsmlib.inputs.entries import Source
from lsmlib.inputs.features import Features, read_features
from lsmlib.inputs.files import RASTERS, TABLES, VECTORS, files_of
from lsmlib.inputs.problems import Problems
from lsmlib.inputs.rasters import open_raster, sample_values
from lsmlib.inputs.tables import Table
from lsmlib.inputs.vectors import layers_of

MAX_FILES = 500


@dataclass(frozen=True, eq=False)
class Found:
    """A raster, with a ``sample`` of its values, or a layer or table of ``features``."""

    path: str
    name: str
    keys: dict[str, Any] = field(default_factory=dict)
    sample: NDArray | None = None
    has_class_names: bool = False
    features: Features | None = None

    @property
    def dimension(self) -> int | None:
        """0 for points, 1 for lines and 2 for polygons."""
        if self.features is None:
            return None
        return int(shapely.get_dimensions(self.features.geometries).max())

    def entry(self, **keys: Any) -> str | dict[str, Any]:
        """Return the file as a study file names it."""
        return {"path": self.path, **self.keys, **keys} if self.keys or keys else self.path


def scan_folder(folder: Path) -> tuple[list[Found], list[str]]:
    """Return what a folder and its direct subfolders hold, and why other files are unusable."""
    paths = sorted(
        path
        for path in chain(folder.glob("*"), folder.glob("*/*"))
        if path.suffix.lower() in (*RASTERS, *VECTORS, *TABLES)
        and not any(part.startswith((".", "~$", "__")) for part in path.relative_to(folder).parts)
        and (path.parent == folder or not (path.parent / "metrics.json").exists())
    )
    if len(paths) > MAX_FILES:
        raise InputError(f"{folder} holds over {MAX_FILES} data files. Copy the study's own out.")
    found, problems, tiles = [], Problems(), set[Path]()
    for path in paths:
        with suppress(InputError):
            tiles.update(part.resolve() for part in files_of(path)[1:])
    for path in paths:
        if path.resolve() not in tiles:
            with problems.gathered():
                found += list(_contents(path, path.relative_to(folder).as_posix(), problems))
    return found, problems


def _contents(path: Path, relative: str, problems: Problems) -> Iterator[Found]:
    source = Source(path=path)
    if path.suffix.lower() in RASTERS:
        sample = sample_values(open_raster(source))
        named = bool(class_names(source))
        yield Found(relative, path.stem, sample=sample[~np.isnan(sample)], has_class_names=named)
    elif path.suffix.lower() in TABLES or len(layers := layers_of(path)) == 1:
        features = read_features(source)
        keys = {"nodata": -9999} if _holds_minus_9999(features.table) else {}
        table = replace(features.table, source=source.model_copy(update=keys))
        yield Found(relative, path.stem, keys, features=replace(features, table=table))
    else:
        for layer in layers:
            with problems.gathered():
                features = read_features(Source(path=path, layer=layer))
                yield Found(relative, layer, {"layer": layer}, features=features)


def _holds_minus_9999(table: Table) -> bool:
    return table.row_word == "line" and bool(
        table.rows.apply(lambda column: column.str.fullmatch(r"-9999([.,]0*)?").any()).any()
    )
