"""Run the benchmarks on two cores, and fail if any falls short of its target or disagrees."""

import argparse
import importlib
import platform
import sys
from importlib.metadata import version
from pathlib import Path

import psutil

USUAL = (
    *("commands", "exposure", "live_map", "forest", "entry", "applicability", "many_factors"),
    *("svm", "detectors", "breaks", "terrain", "units", "whole_run"),
)
ON_REQUEST = ("growth", "province", "limit", "units_scale")
PACKAGES = (
    *("numpy", "numba", "scikit-learn", "onnxruntime", "rasterio"),
    *("geodetector", "mapclassify", "xarray-spatial"),
)


def main() -> int:
    """Print each case's findings as it ends, and return the exit status."""
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    known = f"{', '.join(USUAL)}; and, only when named, {', '.join(ON_REQUEST)}"
    parser.add_argument("cases", nargs="*", metavar="CASE", default=USUAL, help=known)
    parser.add_argument("--cells", type=int, help="a trial on twins of this many cells")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - {*USUAL, *ON_REQUEST}:
        parser.error(f"unknown case {', '.join(sorted(unknown))}. The cases are {known}.")

    # The cases are imported after this, since libraries count the cores as they load.
    print(_hardware(_keep_to_two_cores()))
    if arguments.cells:
        print(f"A trial at {arguments.cells:,} cells. The targets are set for the full size.")
    short = []
    for name in arguments.cases:
        result = importlib.import_module(f"benchmarks.{name}").run(arguments.cells)
        print(f"\n{name}: {result}", flush=True)
        if not result.passed:
            short.append(name)
    print(f"\nFalls short: {', '.join(short)}." if short else "\nEvery target is met.")
    return 1 if short else 0


def _keep_to_two_cores() -> int:
    """Return the number of cores in use: all of them on macOS, which cannot set a limit."""
    process = psutil.Process()
    if not hasattr(process, "cpu_affinity"):
        return psutil.cpu_count()
    process.cpu_affinity(process.cpu_affinity()[:2])
    return len(process.cpu_affinity())


def _hardware(cores: int) -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return (
        f"{next(models, platform.processor())}, {cores} cores in use, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB, {platform.system()} {platform.machine()}, "
        f"{psutil.cpu_percent(0.5):.0f}% busy at the start\n"
        f"Python {platform.python_version()}, "
        + ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    )


if __name__ == "__main__":
    sys.exit(main())
