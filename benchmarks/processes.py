"""Whole runs, each in a process of its own and with an empty cache."""

import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SCRIPTS = Path(__file__).parent / "scripts"


@dataclass(frozen=True)
class Run:
    """A script's time with start-up, its peak memory, and what it reported."""

    seconds: float
    gigabytes: float
    cells: int
    auc: float
    test_rows: list[int]
    steps: dict[str, float]

    def __str__(self) -> str:
        steps = ", ".join(f"{name} {seconds:.1f} s" for name, seconds in self.steps.items())
        return f"{self.cells:,} cells, {self.gigabytes:.2f} GB, AUC {self.auc:.3f}; {steps}"


def run_script(name: str, study: Path) -> Run:
    """Run a script of ``scripts/``. Memory is that of all its processes, read every 25 ms."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"LSMLIB_CACHE": str(Path(folder) / "cache")}
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, SCRIPTS / f"{name}.py", study, folder], env=environment
        )
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = process, *process.children(recursive=True)
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.025)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise RuntimeError(f"{name}.py ended with status {process.returncode}.")
        return Run(seconds, peak / 1e9, **json.loads((Path(folder) / "run.json").read_text()))
