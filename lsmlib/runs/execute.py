"""A chapter's notebook run through papermill, in a kernel that leaves nothing behind."""

import json
import logging
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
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
from papermill.translators import translate_parameters

from lsmlib.catalog import study_file
from lsmlib.core.chapters import CHAPTER_NAMES
from lsmlib.core.errors import KILLED, InputError
from lsmlib.core.folders import default_folder
from lsmlib.report.page import report_html
from lsmlib.runs.parameters import check_parameters, for_papermill, notebook_calls, notebook_of
from lsmlib.runs.publish import check_folder, publishing, shown_names
from lsmlib.runs.result import without_folders
from lsmlib.studies.check import check_study

# Without these, glibc returns each window's arrays to the system, and faults them in again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}

_HEAD_START = (
    "from lsmlib.core import parallel as _p; "
    "_p.start_workers({}, ['lsmlib.learn.validation']); "
    "_p.import_for_good(['lsmlib.runs.run']); del _p"
)


def execute_notebook(
    path: Path, parameters: dict[str, Any], folds: int = 0
) -> nbformat.NotebookNode:
    """Return the executed notebook. A user's mistake in it, or its death, is an `InputError`.

    The workers for ``folds`` folds start with the kernel, whose first cells leave cores idle.
    """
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
            own = {
                "stderr": subprocess.DEVNULL,
                "extra_arguments": [
                    *options.get("extra_arguments", ()),
                    f"--IPKernelApp.code_to_run={_HEAD_START.format(folds)}",
                ],
                "env": {**_KEEP_MEMORY, **os.environ, "TMPDIR": scratch},
            }
            await super().start_kernel(**options | own)
            started.append(psutil.Process(self.provisioner.pid))  # type: ignore[union-attr]

        async def shutdown_kernel(self, now: bool = False, restart: bool = False) -> None:  # type: ignore[override]
            # A kernel waits in vain for joblib's helpers, and is then killed with them. Ended
            # alone, it leaves them to free their shared memory.
            with suppress(psutil.Error):
                _kill([kernel for kernel in started if _has_helpers(kernel)])
            await super().shutdown_kernel(now, restart)

    options = {
        "progress_bar": {"desc": path.parent.name, "leave": False, "disable": None},
        "kernel_manager_class": OwnKernel,
    }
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


_WARNINGS_FOLDER = re.compile(r"^.*[\\/](?=[^\\/]+:\d+: \w*Warning: )", re.MULTILINE)


def execute_chapter(chapter: str, parameters: Mapping[str, Any]) -> tuple[Path, dict[str, Any]]:
    """Check the parameters and the study, run the notebook, and return the folder and metrics."""
    settings, source = check_parameters(chapter, parameters), notebook_of(chapter)
    study = check_study(study_file(settings.study_name, settings.size, settings.seed)).study
    chapter, name = chapter if chapter in CHAPTER_NAMES else source.stem, study.name
    folder = Path(settings.output_dir or default_folder(chapter, name)).expanduser()
    command = next(iter(notebook_calls(source, "Run", 0)), "")
    names = [*shown_names(source), "report.ipynb", "report.html"]
    check_folder(folder, command, study, names=names)
    with publishing(folder, shows_progress=True) as staging:
        folds = 0 if settings.scheduler else settings.folds * settings.repeats
        notebook = execute_notebook(source, {**parameters, "output_dir": str(staging)}, folds)
        _show_parameters(notebook, source, parameters)
        _hide_folders(notebook, [staging / "-", folder / "-", folder, source, *study.files])
        _drop_progress_bars(notebook)
        nbformat.write(notebook, staging / "report.ipynb")
        (staging / "report.html").write_text(
            report_html(notebook, f"Landslide susceptibility: {name}"), "utf-8"
        )
    return folder, json.loads((folder / "metrics.json").read_bytes())


def _drop_progress_bars(notebook: nbformat.NotebookNode) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [out for out in cell.outputs if not out.get("text", "").startswith("\r")]


def _show_parameters(
    notebook: nbformat.NotebookNode, source: Path, parameters: Mapping[str, Any]
) -> None:
    """Make the report rerun from the study's folder, and not over its own results."""
    shown = without_folders({n: value for n, value in parameters.items() if n != "output_dir"})
    notebook.metadata.papermill |= {"parameters": shown, "input_path": source.name}
    for cell in notebook.cells:
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.source = translate_parameters("python", "python", shown)


def _hide_folders(notebook: nbformat.NotebookNode, files: Iterable[Path]) -> None:
    """Take the folders of these files, and of any file that warns, out of all cells and outputs."""
    paths = (whole for file in files for whole in (file.absolute(), file.resolve()))
    folders = sorted({str(path.parent) for path in paths if path.parent.name}, key=len)
    either = "|".join(map(re.escape, reversed(folders)))
    known = re.compile(rf"(?<![\w+/.])(?:{either})(?:({re.escape(os.sep)})|(?![\w+.-]))")

    def hidden(text: str) -> str:
        return known.sub(lambda found: "" if found[1] else ".", text)

    for cell in notebook.cells:
        cell.source = hidden(cell.source)
        for output in cell.get("outputs", []):
            if "text" in output:
                output.text = hidden(_WARNINGS_FOLDER.sub("", output.text))
            data = output.get("data", {})
            data |= {kind: hidden(data[kind]) for kind in data if kind.startswith("text/")}
