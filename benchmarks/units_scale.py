"""``lsmlib units`` from file to files, on Kaghan's DEM mirrored out to a county and a province."""

import tempfile
from pathlib import Path

from benchmarks.inputs import mirrored_kaghan
from benchmarks.measure import Check, Result
from benchmarks.processes import run_command

COUNTY = 5_800_000


def run(cells: int | None) -> Result:
    """Time both sizes from a cold cache. A small run first lets numba compile."""
    sizes = 100_000, cells or COUNTY, 10 * (cells or COUNTY)
    _, (county, _), (province, gigabytes) = map(_measure, sizes)
    checks = [
        Check("peak memory of the province in GB", gigabytes, most=4),
        Check("times the county's time", province / county, most=12),
    ]
    return Result("slope units at two sizes", {"county": county, "province": province}, checks)


def _measure(cells: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as name:
        study = mirrored_kaghan(Path(name), cells)
        return run_command(("units", str(study), "--out", "out"), Path(name))[:2]
