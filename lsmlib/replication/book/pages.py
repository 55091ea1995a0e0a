"""The pages on real data, made from each chapter's ``method.ipynb``."""

import base64
import os
import re
from pathlib import Path

import nbformat
from nbformat.v4 import new_markdown_cell
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

import lsmlib as lsm
from lsmlib.core.chapters import chapter_class
from lsmlib.report.display import png_of, show_html
from lsmlib.report.page import BRIEFING
from lsmlib.studies.datasets import DATASETS, DataUnavailable, dataset_study

ONE_RUN = (
    "**This page is one run on one data set, and decides nothing.** A step can gain here and lose "
    "elsewhere, or the reverse. The [verdict](index.md) pools all the data sets."
)


def reachable_datasets() -> list[str]:
    """Return the real data sets that are here, or can be downloaded now.

    With ``LSMLIB_REQUIRE_DATA=1``, as for publishing, a missing one is an error.
    """
    found = []
    for name in DATASETS:
        try:
            dataset_study(name)
        except DataUnavailable:
            if os.environ.get("LSMLIB_REQUIRE_DATA") == "1":
                raise
            continue
        found.append(name)
    return found


def write_real_pages(root: Path, datasets: list[str]) -> None:
    """Write each ``chapters/CHAPTER/on-DATASET.ipynb`` that the table of contents names."""
    contents = (root / "_toc.yml").read_text("utf-8")
    for chapter, dataset in re.findall(r"chapters/(\w+)/on-([\w-]+)", contents):
        folder = root / "chapters" / chapter
        text = nbformat.writes(real_page(folder / "method.ipynb", dataset, dataset in datasets))
        page = folder / f"on-{dataset}.ipynb"
        # An unchanged page keeps its date, so that Sphinx does not read it again.
        if not page.exists() or page.read_text("utf-8") != text:
            page.write_text(text, "utf-8")


def real_page(method: Path, dataset: str, reachable: bool) -> nbformat.NotebookNode:
    """Return a method notebook with papermill's parameters for a data set, or why it is not run."""
    about, chapter = DATASETS[dataset], method.parent.name
    given = {"study": dataset, **getattr(chapter_class(chapter), "grounds", {}).get(dataset, {})}
    notebook = parameterize_notebook(load_notebook_node(str(method)), given)
    title = f"# {chapter_class(chapter).title} on {dataset}\n\n"
    credit = f"The data set: {about.title}. See its [credit and terms](../guide/datasets.md)."
    if reachable:
        opening = notebook.cells[0].source.partition("\n\n")[2]
        notebook.cells[0].source = f"{title}{credit}\n\n{ONE_RUN}\n\n{opening}"
    else:
        notebook.cells = [
            new_markdown_cell(
                f"{title}**This page was not run**, because the data were not on the computer that "
                "built it. To get them, build with a network and without `LSMLIB_OFFLINE`, or set "
                f"`LSMLIB_DATA` to a folder that holds them. {credit}"
            )
        ]
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number:02d}"
    return notebook


def write_cover(path: Path) -> Path:
    """Draw the first page's map: our blend on ``kaghan``'s own factors."""
    if not path.exists():
        study = lsm.open_study("kaghan")
        models = lsm.fit_models({"lsmlib": lsm.our_entry()}, lsm.draw_samples(study))
        classes = lsm.natural_classes(lsm.predict_maps(models, study)["lsmlib"])
        path.write_bytes(png_of(lsm.plot_classes({DATASETS["kaghan"].title: classes})))
    return path


def write_wheel(root: Path, folder: Path) -> Path:
    """Build the library's wheel, which the tutorial offers to those without the repository."""
    from hatchling.builders.wheel import WheelBuilder

    return Path(next(WheelBuilder(str(root)).build(directory=str(folder), versions=["standard"])))


def show_handover(folder: Path) -> None:
    """Show the planner's part of a run's report, and a link that holds its sheet."""
    for cell in nbformat.read(folder / "report.ipynb", 4).cells:
        for output in cell.get("outputs", []):
            if output.get("metadata", {}).get(BRIEFING):
                show_html(output.data["text/html"], output.data["text/plain"])
    sheet = base64.b64encode((folder / "map.pdf").read_bytes()).decode()
    link = (
        f'<a download="map.pdf" href="data:application/pdf;base64,{sheet}">this run’s map.pdf</a>'
    )
    show_html(f"<p>Download {link}.</p>", "The sheet is map.pdf.")
