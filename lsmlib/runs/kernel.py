"""A user's own notebook, which may do anything, in a Jupyter kernel that leaves nothing behind."""

import logging
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
import psutil
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from lsmlib.core.errors import KILLED, InputError
from lsmlib.runs.parameters import for_papermill


def execute_in_kernel(path: Path, parameters: dict[str, Any]) -> nbformat.NotebookNode:
    """Return the executed notebook. A user's mistake in it, or its death, is an `InputError`."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    started: list[psutil.Process] = []

    class OwnKernel(AsyncKernelManager):
        """Starts this Python, whatever other kernel of the same name the user has installed."""

        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
            if zmq.has("curve"):
                self.transport_encryption = "auto"

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            # What cells print reaches the notebook. The rest is the noise of shutting down.
            own = {"stderr": subprocess.DEVNULL, "env": {**os.environ, "TMPDIR": scratch}}
            await super().start_kernel(**options | own)
            started.append(psutil.Process(self.provisioner.pid))  # type: ignore[union-attr]

        async def shutdown_kernel(self, now: bool = False, restart: bool = False) -> None:  # type: ignore[override]
            # A kernel waits in vain for joblib's helpers, and is then killed with them. Ended
            # alone, it leaves them to free their shared memory.
            with suppress(psutil.Error):
                _kill([kernel for kernel in started if _has_helpers(kernel)])
            await super().shutdown_kernel(now, restart)

    options = {"progress_bar": False, "kernel_manager_class": OwnKernel}
    # In the main thread, papermill would take Ctrl-C for itself and report a dead kernel.
    with (
        tempfile.TemporaryDirectory(prefix="lsmlib-", ignore_cleanup_errors=True) as scratch,
        ThreadPoolExecutor(1) as thread,
    ):
        source = for_papermill(path)
        running = thread.submit(papermill.execute_notebook, source, None, parameters, **options)
        try:
            return running.result()
        except RuntimeError as error:  # A death at the start has no class of its own.
            if isinstance(error, DeadKernelError) or "Kernel died" in str(error):
                raise InputError(KILLED) from None
            raise
        except papermill.PapermillExecutionError as error:
            if error.ename in ("InputError", "OSError", "PermissionError", "MemoryError"):
                raise InputError(KILLED if error.ename == "MemoryError" else error.evalue) from None
            raise
        finally:
            while not wait([running], timeout=0.1).done:
                _kill(started)


def _has_helpers(kernel: psutil.Process) -> bool:
    return any("resource_tracker" in " ".join(child.cmdline()) for child in kernel.children())


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
