"""``compare`` on 58 million cells: Kaghan, mirrored out."""

import tempfile
from pathlib import Path

from benchmarks.inputs import mirrored_kaghan
from benchmarks.measure import Check, Result
from benchmarks.processes import run_command


def run(cells: int | None, chapter: str = "compare", gigabytes: float = 4) -> Result:
    """Run a chapter from an empty cache. Memory is that of all its processes."""
    with tempfile.TemporaryDirectory() as name:
        study = mirrored_kaghan(Path(name), cells := cells or 58_000_000)
        seconds, peak, _ = run_command(
            ("run", chapter, "--study", str(study), "--out", "out"), Path(name)
        )
    check = Check("peak memory in GB", peak, most=gigabytes)
    return Result(f"{chapter} on {cells:,} cells", {"lsmlib": seconds}, [check])
