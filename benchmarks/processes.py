"""Whole runs, each in a process of its own, with its time and its memory."""

import json
import os
import pty
import sys
import tempfile
import termios
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from threading import Thread
from typing import NamedTuple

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
        figures = _watched([SCRIPTS / f"{name}.py", study, folder], Path(folder), ROOT, {})
        return Run(*figures[:2], **json.loads((Path(folder) / "run.json").read_text()))


class Watched(NamedTuple):
    """A process's time, the peak memory of it and its children, and its longest silence."""

    seconds: float
    gigabytes: float
    silence: float


def run_command(
    words: Sequence[str], folder: Path, code: Path = ROOT, is_new: bool = False
) -> Watched:
    """Run a checkout's ``lsmlib``, with its cache in ``folder``; if new, numba's and fonts' too."""
    caches = {"NUMBA_CACHE_DIR": str(folder / "numba"), "MPLCONFIGDIR": str(folder / "fonts")}
    start = ["-c", "from lsmlib.cli import main; main()"]
    return _watched([*start, *words], folder, code, caches if is_new else {})


def _watched(words: list, folder: Path, code: Path, more: dict[str, str]) -> Watched:
    """Run on a terminal. Memory is read every 200 ms, and what processes share counts once."""
    own = os.environ | {"LSMLIB_CACHE": str(folder / "cache"), "PYTHONPATH": str(code), **more}
    own.pop("PYTHONDONTWRITEBYTECODE", None)  # An installation has its bytecode.
    (screen, terminal), peak, said = pty.openpty(), 0, list[bytes]()
    termios.tcsetwinsize(terminal, (24, 100))
    times, line = [time.perf_counter()], [sys.executable, *words]
    process = psutil.Popen(line, cwd=folder, env=own, stdout=terminal, stderr=terminal)
    os.close(terminal)

    def listen() -> None:
        with suppress(OSError), open(screen, "rb", 0) as shown:
            while text := shown.read(4096):
                times.append(time.perf_counter())
                said.append(text)

    Thread(target=listen, daemon=True).start()
    (waiting := Thread(target=process.wait)).start()
    waiting.join(None if more else 0)  # Reading the memory takes time from the cores.
    while waiting.is_alive():
        with suppress(psutil.Error):
            family = (member.memory_full_info() for member in process.children(recursive=True))
            sizes = [process.memory_full_info(), *family]
            peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))
        waiting.join(0.2)
    times = [*times, time.perf_counter()]
    if process.returncode:
        raise RuntimeError(f"{words} failed: {b''.join(said)[-2000:].decode(errors='replace')}")
    return Watched(times[-1] - times[0], peak / 1e9, max(b - a for a, b in pairwise(times)))
