"""The Yunyang method from files to map, on ten times the cells."""

from concurrent.futures import ProcessPoolExecutor

from benchmarks.inputs import twin_file
from benchmarks.measure import Check, Result
from benchmarks.processes import run_script
from lsmlib.twins.write import recipe, twin_study


def run(cells: int | None) -> Result:
    """Time both sizes from a cold cache of factors. A small run first lets numba compile."""
    # Making the large twin takes much memory, which a process of its own gives back.
    with ProcessPoolExecutor(1) as pool:
        sizes = cells, 10 * (cells or recipe("yunyang").cells)
        studies = list(pool.map(twin_file, ["yunyang"] * 2, sizes))
    run_script("with_lsmlib", twin_study("yunyang", "small"))
    county, province = (run_script("with_lsmlib", study) for study in studies)
    checks = [
        Check("peak memory of the province in GB", province.gigabytes, most=4),
        Check("times the county's time", province.seconds / county.seconds, most=12),
    ]
    seconds = {"county": county.seconds, "province": province.seconds}
    notes = [f"county: {county}", f"province: {province}"]
    return Result("the whole run on a county, and on ten times its cells", seconds, checks, notes)
