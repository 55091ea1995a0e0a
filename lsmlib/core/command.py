"""The process of a command: what reports its death, and the line that shows it at work."""

import ctypes
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import psutil
from tqdm import tqdm

from lsmlib.core.errors import KILLED

# The seconds that an interrupted command has for tidying.
GRACE = 10
T = TypeVar("T")
_status: list[tqdm] = []


def go_on_in_a_child() -> None:
    """Return in a child process. This one waits, and says so if the system kills that.

    A library can swallow an interruption, so this one repeats it, and at last kills the child.
    """
    if not hasattr(os, "fork"):
        return
    parent = os.getpid()
    if not (child := os.fork()):
        return end_with(parent)
    stops = list[int]()

    def insist(number: int) -> None:
        with suppress(ProcessLookupError):
            for _ in range(10 * GRACE):
                os.kill(child, number)
                time.sleep(0.1)
            os.kill(child, signal.SIGKILL)

    def stop(number: int, _: Any) -> None:
        stops.append(number)
        threading.Thread(target=insist, args=(number,), daemon=True).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code < 0:
        print(f"lsmlib: {'interrupted.' if stops else KILLED}", file=sys.stderr, flush=True)
        code = 128 + stops[0] if stops else 1
    os._exit(code)


def end_with(parent: int) -> None:
    """Make this process end when its parent does, even if the parent is killed."""

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def become_a_worker(parent: int) -> None:
    """Make this process silent, free of the locks that a fork copied, and tied to its parent."""
    tqdm.set_lock(threading.RLock())
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    os.dup2(sys.stderr.fileno(), 2)
    end_with(parent)


def tune_process() -> None:
    """Set up a process that has loaded no library yet.

    Our own tasks fill the cores, where the threads of BLAS and OpenMP would only spin. And glibc
    would return each window's arrays to the system, to fault them in again. Huge pages, which
    NumPy and Arrow ask for, take longer to clear than a window takes to compute.
    """
    settings = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
    settings |= {"NUMPY_MADVISE_HUGEPAGE": "0", "ARROW_DEFAULT_MEMORY_POOL": "system"}
    os.environ.update(settings | os.environ)
    warnings.filterwarnings("ignore", module="joblib.parallel")  # Of the tasks that an error drops.
    sys.setswitchinterval(0.0005)  # A thread that returns from a kernel soon gets its turn.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(-3, 2**25)  # M_MMAP_THRESHOLD
        mallopt(-1, 2**27)  # M_TRIM_THRESHOLD
        mallopt(-8, 1)  # M_ARENA_MAX, so that one thread's memory serves the next.


@contextmanager
def at_work(name: str) -> Iterator[None]:
    """On a terminal, show the time and the step of the block's work, after its first second."""
    tqdm.set_lock(threading.RLock())  # Its own needs a process of its own from Python 3.14 on.
    style: dict[str, Any] = {"bar_format": "{desc} {elapsed}{postfix}", "leave": False}
    # Standard error is at times held back, so the line has a copy of its own.
    with (
        open(os.dup(2), "w", errors="replace") as terminal,
        tqdm(
            desc=name, file=terminal, disable=None, ncols=79, nrows=9, delay=1, miniters=0, **style
        ) as line,
    ):
        done = threading.Event()

        def tick() -> None:
            while not done.wait(0.5):
                line.update(0)

        _status.append(line)
        (clock := threading.Thread(target=tick, daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            clock.join()
            _status.clear()


def progress(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield items. Count them on a command's line, or else with a bar if they are slow."""
    if not _status:
        yield from tqdm(items, label, total, delay=3, leave=False)
        return
    line = _status[0]
    before = getattr(line, "postfix", None)
    try:
        line.postfix = f"{before}, {label}" if before else label
        for count, item in enumerate(items, 1):
            line.postfix = f"{f'{before}, ' if before else ''}{label} {count} of {total}"
            yield item
    finally:
        line.postfix = before


def clear_status() -> None:
    """Take the line that shows the work off the terminal, until its next tick."""
    for line in _status:
        line.clear()
