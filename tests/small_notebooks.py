"""Copy the method notebooks at the small size, for nbval to run: small_notebooks.py FOLDER."""

import shutil
import sys
from pathlib import Path

import nbformat
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

SMALL = {"size": "small", "background": 3000, "folds": 3, "repeats": 1, "fold_landslides": 400}
OWN = {"compare": {"resamples": 2}, "wushan": {"training_cells": 1000}}

if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for source in Path(__file__).parents[1].glob("chapters/*/method.ipynb"):
        chapter = source.parent.name
        values = {**SMALL, **OWN.get(chapter, {}), "output_dir": str(folder / chapter)}
        notebook = parameterize_notebook(load_notebook_node(str(source)), values)
        nbformat.write(notebook, folder / f"{chapter}.ipynb")
