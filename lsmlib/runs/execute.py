"""A chapter's notebook run from the command line, to its report."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import nbformat

from lsmlib.catalog import study_file
from lsmlib.core.chapters import CHAPTER_NAMES
from lsmlib.core.errors import InputError
from lsmlib.core.folders import default_folder
from lsmlib.report.page import report_html
from lsmlib.runs.engine import execute_notebook
from lsmlib.runs.first_run import compile_ahead
from lsmlib.runs.parameters import check_parameters, notebook_calls, notebook_of, parameter_cell
from lsmlib.runs.publish import check_folder, publishing, shown_names
from lsmlib.runs.result import without_folders
from lsmlib.studies.check import check_study

_WARNINGS_FOLDER = re.compile(r"^.*[\\/](?=[^\\/]+:\d+: \w*Warning: )", re.MULTILINE)


def execute_chapter(chapter: str, parameters: Mapping[str, Any]) -> tuple[Path, dict[str, Any]]:
    """Check the parameters and the study, run the notebook, and return the folder and metrics."""
    settings, source = check_parameters(chapter, parameters), notebook_of(chapter)
    compile_ahead(every_model=chapter == "compare")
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
        if "injected-parameters" in (tags := cell.metadata.get("tags", [])):
            cell.source = parameter_cell(shown)
        elif "parameters" in tags:  # Given one parameter, papermill replaces all the injected ones.
            cell.source += "\n" + parameter_cell(shown).replace("\n", " of this run\n", 1)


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
