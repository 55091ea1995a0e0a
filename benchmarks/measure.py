"""Clocks, and the findings of a case."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.parallel import run_tasks


@dataclass(frozen=True)
class Check:
    """A measured figure and its target. NaN meets no target."""

    what: str
    value: float
    least: float = -np.inf
    most: float = np.inf

    @property
    def passed(self) -> bool:
        """Whether the target is met."""
        return bool(self.least <= self.value <= self.most)

    def __str__(self) -> str:
        target = f"at least {self.least:.3g}" if self.most == np.inf else f"at most {self.most:.3g}"
        return f"{'ok   ' if self.passed else 'SHORT'} {self.what}: {self.value:.4g} ({target})"


@dataclass(frozen=True)
class Result:
    """What was done, how many seconds each contender took, and the checks."""

    work: str
    seconds: Mapping[str, float]
    checks: Sequence[Check]
    notes: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        """Whether every target is met."""
        return all(check.passed for check in self.checks)

    def __str__(self) -> str:
        times = ", ".join(f"{name} {seconds:.3g} s" for name, seconds in self.seconds.items())
        return "\n  ".join([self.work, times, *self.notes, *map(str, self.checks)])


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[Any, float]:
    """Return the result of ``work()``, and its least time on the wall clock in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return result, min(times)


def speed(seconds: Mapping[str, float], least: float) -> Check:
    """Check how many times as fast lsmlib is as the fastest of the others."""
    peer = min((name for name in seconds if name != "lsmlib"), key=seconds.__getitem__)
    return Check(f"times as fast as {peer}", seconds[peer] / seconds["lsmlib"], least=least)


def agreement(what: str, ours: ArrayLike, theirs: ArrayLike, most: float) -> Check:
    """Check the largest absolute difference."""
    difference = np.abs(np.asarray(ours, float) - np.asarray(theirs, float)).max()
    return Check(f"largest difference {what}", difference, most=most)


def by_window(predict: Callable[[Any], NDArray], tables: Sequence[Any]) -> NDArray:
    """Predict the windows' tables on threads, as a map is made."""
    parts = run_tasks(
        lambda _, table: predict(table),
        None,
        tables,
        total=len(tables),
        label="windows",
        prefer="threads",
    )
    return np.concatenate(list(parts))
