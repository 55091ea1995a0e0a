"""Independent tasks on this machine's cores, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from typing import Any, Literal, TypeVar

import cloudpickle
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from lsmlib.core.command import become_a_worker, end_with, progress
from lsmlib.core.errors import KILLED, InputError
from lsmlib.core.imports import import_lightly

# The seconds for which a cluster may have no worker.
PATIENCE = 20
MOST_WORKERS = 12
T = TypeVar("T")
_held, _pools = threading.local(), list[ProcessPoolExecutor]()


def run_tasks(
    function: Callable[[Any, Any], Any],
    shared: Any,
    items: Iterable[Any],
    *,
    total: int,
    label: str,
    prefer: Literal["threads", "processes"],
    scheduler: str | None = None,
) -> Iterator[Any]:
    """Yield ``function(shared, item)`` for each item, in order, with a progress bar if slow.

    Only a few items are in memory at once. With ``scheduler``, the address of a
    ``dask.distributed`` cluster, its workers compute; they need none of the study's files.
    """
    if scheduler:
        results = _on_cluster(function, shared, items, scheduler)
    else:
        results = _on_cores(function, shared, items, total, prefer)
    yield from progress(results, label, total)


def on_idle_cores(function: Callable[[Any, Any], Any], shared: Any, items: list) -> list:
    """Return ``function(shared, item)`` for each item: side by side, unless in a task."""
    if getattr(_held, "is_task", False) or len(items) < 2:
        return [function(shared, item) for item in items]
    return list(
        _on_cores(function, shared, items, len(items), "processes" if _pools else "threads")
    )


@contextmanager
def own_workers(*modules: str) -> Iterator[None]:
    """Keep worker processes that have some modules imported. Only a new process may ask.

    On Linux the workers are forked, and so start at once. That is safe only before any library
    has begun to compute.
    """
    if cpu_count() < 2:
        yield
        return
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    count = min(cpu_count(), MOST_WORKERS)
    _pools.append(pool := ProcessPoolExecutor(count, context, _start, (os.getpid(), modules)))
    try:
        with one_thread():
            pool.submit(int)
            yield
    except BrokenExecutor:
        raise InputError(KILLED) from None
    finally:
        _pools.clear()
        for worker in multiprocessing.active_children():
            worker.kill()
        # The pool would else wait for ever for the rest of a result that was on its way.
        pool._result_queue._writer.close()  # type: ignore[attr-defined]
        pool.shutdown(cancel_futures=True)


def meanwhile(function: Callable[..., T], *arguments: Any) -> Callable[[], T]:
    """Call a function: in one of `own_workers`, or else now. Return what gives its result."""
    if not _pools:
        result = function(*arguments)
        return lambda: result
    future = _pools[0].submit(_call, cloudpickle.dumps((function, arguments)))
    return cache(lambda: pickle.loads(future.result()))


def has_workers() -> bool:
    """Tell whether `meanwhile` returns at once."""
    return bool(_pools)


def _call(task: bytes) -> bytes:
    function, arguments = pickle.loads(task)
    return cloudpickle.dumps(function(*arguments))


def _start(parent: int, modules: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    become_a_worker(parent)
    _pools.clear()
    import_lightly(*modules)
    _held.is_limited = getattr(_held, "is_limited", False) or bool(threadpool_limits(1))


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS and OpenMP to one thread. Finding them is slow, so a nested call does nothing."""
    if getattr(_held, "is_limited", False):
        yield
        return
    with threadpool_limits(1):
        _held.is_limited = True
        try:
            yield
        finally:
            _held.is_limited = False


def _on_cores(
    function: Callable, shared: Any, items: Iterable, total: int, prefer: str
) -> Iterator:
    jobs, items, own = min(total, cpu_count()), iter(items), []
    if prefer == "processes" and jobs > 1 and total % jobs == 1:
        own = [next(items)]  # This process takes the odd one, which would else run last and alone.
    with one_thread(), ExitStack() as stack:
        if prefer == "processes" and _pools:
            once = _Pickled(cloudpickle.dumps(shared))
            waiting = [meanwhile(_as_task, function, once, item) for item in items]
            others: Iterator = (result() for result in waiting)
        else:
            tied = {"initializer": end_with, "initargs": (os.getpid(),)}
            options = tied if prefer == "processes" else {}
            parallel = Parallel(jobs, prefer=prefer, return_as="generator", batch_size=1, **options)
            tasks = (delayed(_as_task)(function, shared, item) for item in items)
            others = stack.enter_context(closing(parallel(tasks)))
        try:
            yield from (_as_task(function, shared, item) for item in own)
            yield from others
        except BrokenExecutor:
            raise InputError(KILLED) from None


class _Pickled(bytes):
    """Arrives in another process as the object that it is the pickle of."""

    def __reduce__(self) -> tuple:
        return pickle.loads, (bytes(self),)


def _as_task(function: Callable, shared: Any, item: Any) -> Any:
    was_task, _held.is_task = getattr(_held, "is_task", False), True
    try:
        return function(shared, item)
    finally:
        _held.is_task = was_task


def _on_cluster(function: Callable, shared: Any, items: Iterable, scheduler: str) -> Iterator:
    with _connect(scheduler) as client:
        # Submitted, not scattered: the scheduler can then restore it when a worker is lost.
        held = client.submit(_Parcel(shared).open, pure=False)
        ahead = 2 * max(1, sum(client.nthreads().values()))
        waiting: deque = deque()
        for item in items:
            waiting.append(client.submit(_Parcel(item).apply, function, held, pure=False))
            if len(waiting) > ahead:
                yield _result(client, waiting.popleft())
        while waiting:
            yield _result(client, waiting.popleft())


def _result(client: Any, future: Any) -> Any:
    """Wait for a task as long as the cluster has a worker, or soon gets one."""
    while True:
        with suppress(TimeoutError):
            future.exception(timeout=1)
        if future.done():
            return future.result()
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            address = client.scheduler.address
            raise InputError(
                f"The Dask scheduler at {address} has had no workers for {PATIENCE} seconds. Start "
                f"one with `dask worker {address}`, or leave `scheduler` empty."
            ) from None


class _Parcel:
    """Keeps Dask from looking inside tuples and dictionaries for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def open(self) -> "_Parcel":
        return self

    def apply(self, function: Callable, shared: "_Parcel") -> Any:
        with threadpool_limits(1):
            return _as_task(function, shared.content, self.content)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: install lsmlib with its [dask] extra.") from None
    try:
        return Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r}. Start one, or leave `scheduler` empty."
        ) from None
