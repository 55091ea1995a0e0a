"""A chapter's notebook run through papermill, with a report."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from lsmlib.catalog import study_file
from lsmlib.core.errors import InputError
from lsmlib.runs.parameters import check_parameters, notebook_of
from lsmlib.runs.publish import USUAL, check_folder, publishing
from lsmlib.runs.report import report_html
from lsmlib.runs.run import default_folder, study_name
from lsmlib.studies.check import check_study


class OwnKernel(AsyncKernelManager):
    """Starts this Python, whatever other kernel of the same name the user has installed."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        if zmq.has("curve"):
            self.transport_encryption = "auto"


def execute_chapter(chapter: str, parameters: Mapping[str, Any]) -> tuple[Path, dict[str, Any]]:
    """Check the parameters and the study, run the notebook, and return the folder and metrics."""
    check_parameters(chapter, parameters)
    study = study_name(chapter, parameters.get("study", "synthetic"))
    path = study_file(study, parameters.get("size", "paper"), parameters.get("seed", 0))
    name = check_study(path).name
    folder = Path(parameters.get("output_dir") or default_folder(chapter, name)).expanduser()
    check_folder(folder, [*USUAL, "report.ipynb", "report.html"])
    with publishing(folder) as staging:
        notebook = _execute(chapter, {**parameters, "output_dir": str(staging)})
        _name_folder(notebook, str(staging), str(folder))
        _drop_progress_bars(notebook)
        nbformat.write(notebook, staging / "report.ipynb")
        (staging / "report.html").write_text(report_html(notebook, f"{name}: {chapter}"), "utf-8")
    return folder, json.loads((folder / "metrics.json").read_bytes())


def _execute(chapter: str, parameters: dict[str, Any]) -> nbformat.NotebookNode:
    try:
        return papermill.execute_notebook(
            str(notebook_of(chapter)),
            None,
            parameters,
            progress_bar={"desc": chapter, "leave": False, "disable": None},
            kernel_manager_class=OwnKernel,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename in ("InputError", "OSError"):
            raise InputError(error.evalue) from None
        raise


def _drop_progress_bars(notebook: nbformat.NotebookNode) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [out for out in cell.outputs if not out.get("text", "").startswith("\r")]


def _name_folder(notebook: nbformat.NotebookNode, staging: str, folder: str) -> None:
    """Make the report name the folder where its results end up, so that it can be rerun."""
    notebook.metadata.papermill["parameters"]["output_dir"] = folder
    for cell in notebook.cells:
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.source = cell.source.replace(json.dumps(staging), json.dumps(folder))
