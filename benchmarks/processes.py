"""Whole runs, each in a process of its own, with its time and its memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

import psutil

ROOT = Path(__file__).parents[1]
SCRIPTS = ROOT / "benchmarks" / "scripts"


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
    """Run a script of ``scripts/``."""
    with tempfile.TemporaryDirectory() as folder:
        figures = _watched([SCRIPTS / f"{name}.py", study, folder], Path(folder), ROOT)
        return Run(*figures, **json.loads((Path(folder) / "run.json").read_text()))


def run_command(words: Sequence[str], folder: Path, code: Path = ROOT) -> tuple[float, float]:
    """Run a checkout's ``lsmlib``, with its cache in ``folder``. Return seconds and gigabytes."""
    return _watched(["-c", "from lsmlib.cli import main; main()", *words], folder, code)


def _watched(words: list, folder: Path, code: Path) -> tuple[float, float]:
    """Memory is that of the process and all its children, read every 100 ms."""
    own = os.environ | {"LSMLIB_CACHE": str(folder / "cache"), "PYTHONPATH": str(code)}
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *words], cwd=folder, env=own, stdout=subprocess.DEVNULL)
    (waiting := Thread(target=process.wait)).start()
    while waiting.is_alive():
        with suppress(psutil.NoSuchProcess):
            family = process, *process.children(recursive=True)
            peak = max(peak, sum(member.memory_info().rss for member in family))
        waiting.join(0.1)
    if process.returncode:
        raise RuntimeError(f"{words} ended with status {process.returncode}.")
    return time.perf_counter() - start, peak / 1e9
