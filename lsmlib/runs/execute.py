"""A chapter's notebook run from the command line, to its report."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import nbformat
import numpy as np

from lsmlib.catalog import study_file
from lsmlib.core.chapters import CHAPTER_NAMES
from lsmlib.core.errors import InputError
from lsmlib.core.folders import default_folder
from lsmlib.core.grid import Grid
from lsmlib.core.parallel import has_workers, meanwhile
from lsmlib.factors.distance import distance_to_segments
from lsmlib.factors.reach import reach
from lsmlib.factors.terrain import box_mean
from lsmlib.kernels.forest import FEW_ROWS
from lsmlib.learn.linear import Additive
from lsmlib.learn.svm import SupportVectors
from lsmlib.learn.trees import Forest
from lsmlib.maps.trust import nearest_rows
from lsmlib.report.page import report_html
from lsmlib.runs.engine import execute_notebook
from lsmlib.runs.parameters import check_parameters, notebook_calls, notebook_of, parameter_cell
from lsmlib.runs.publish import check_folder, publishing, shown_names
from lsmlib.runs.result import without_folders
from lsmlib.statistics.breaks import natural_breaks
from lsmlib.studies.check import check_study

_WARNINGS_FOLDER = re.compile(r"^.*[\\/](?=[^\\/]+:\d+: \w*Warning: )", re.MULTILINE)


def execute_chapter(chapter: str, parameters: Mapping[str, Any]) -> tuple[Path, dict[str, Any]]:
    """Check the parameters and the study, run the notebook, and return the folder and metrics."""
    settings, source = check_parameters(chapter, parameters), notebook_of(chapter)
    if has_workers():
        meanwhile(_compile_kernels)
        if chapter == "compare":
            meanwhile(_compile_models)
    study = check_study(study_file(settings.study_name, settings.size, settings.seed)).study
    execute = execute_notebook
    if chapter not in CHAPTER_NAMES:
        from lsmlib.runs.kernel import execute_in_kernel as execute
    chapter, name = chapter if chapter in CHAPTER_NAMES else source.stem, study.name
    folder = Path(settings.output_dir or default_folder(chapter, name)).expanduser()
    command = next(iter(notebook_calls(source, "Run", 0)), "")
    names = [*shown_names(source), "report.ipynb", "report.html"]
    check_folder(folder, command, study, names=names)
    with publishing(folder) as staging:
        notebook = execute(source, {**parameters, "output_dir": str(staging.absolute())})
        if not (staging / "metrics.json").exists():
            raise InputError(f"{source.name} wrote no results. End it with `run.finish(...)`.")
        _show_parameters(notebook, source, parameters)
        _drop_progress_bars(notebook)
        _hide_folders(notebook, [staging / "-", folder / "-", folder, source, *study.files])
        nbformat.write(notebook, staging / "report.ipynb")
        (staging / "report.html").write_text(
            report_html(notebook, f"Landslide susceptibility: {name}"), "utf-8"
        )
    return folder, json.loads((folder / "metrics.json").read_bytes())


def _compile_kernels() -> None:
    """On a first run, compile what comes late, while the study's own kernels are compiled."""
    distance_to_segments(np.zeros((1, 4)), Grid(None, 0, 0, 1, 2, 2))  # type: ignore[arg-type]
    box_mean(np.zeros((2, 2), np.float32), 1, False)
    for kind in (np.float32, np.float64):
        natural_breaks(np.arange(9000, dtype=kind) ** 2, 3)
    reach(np.zeros((2, 2)), np.zeros((2, 2), bool), 30.0, 14.0)
    nearest_rows(np.eye(20, dtype=np.float32))


def _compile_models() -> None:
    """Compile every model's kernels once. Each process of the first folds would else do so."""
    X = np.linspace(0, 1, 2 * FEW_ROWS, dtype=np.float32).reshape(-1, 2)
    for model in (SupportVectors(), Forest(1), Additive()):
        model.fit(X[::200], X[::200, 0] > 0.5).index(X)


def _drop_progress_bars(notebook: nbformat.NotebookNode) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [out for out in cell.outputs if not out.get("text", "").startswith("\r")]


def _show_parameters(
    notebook: nbformat.NotebookNode, source: Path, parameters: Mapping[str, Any]
) -> None:
    """Make the report rerun from the study's folder, and not over its own results."""
    shown = without_folders({n: value for n, value in parameters.items() if n != "output_dir"})
    notebook.metadata.setdefault("papermill", {})
    notebook.metadata.papermill |= {"parameters": shown, "input_path": source.name}
    for cell in notebook.cells:
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.source = parameter_cell(shown)


def _hide_folders(notebook: nbformat.NotebookNode, files: Iterable[Path]) -> None:
    """Take the folders of these files, and of any file that warns, out of all cells and outputs."""
    paths = (whole for file in files for whole in (file.absolute(), file.resolve()))
    folders = sorted({str(path.parent) for path in paths if path.parent.name}, key=len)
    either = "|".join(map(re.escape, reversed(folders)))
    known = re.compile(rf"(?<![\w+/.])(?:{either})(?:({re.escape(os.sep)})|(?![\w+.-]))")

    def hidden(text: str) -> str:
        has_any = any(folder in text for folder in folders)  # Far quicker to tell, in a picture.
        return known.sub(lambda found: "" if found[1] else ".", text) if has_any else text

    for cell in notebook.cells:
        cell.source = hidden(cell.source)
        for output in cell.get("outputs", []):
            if "text" in output:
                output.text = hidden(_WARNINGS_FOLDER.sub("", output.text))
            data = output.get("data", {})
            data |= {kind: hidden(data[kind]) for kind in data if kind.startswith("text/")}
