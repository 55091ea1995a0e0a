"""Copy the method notebooks at the small size, for nbval to run: small_notebooks.py FOLDER."""

import shutil
import sys
from pathlib import Path

import nbformat
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

SMALL = {"size": "small", "background": 3000, "folds": 3, "repeats": 1, "fold_landslides": 400}
OWN = {"compare": {"resamples": 2}, "wushan": {"training_cells": 1000}}
# The claims and the contest refit the library's pipelines, which must be the notebook's own.
SAME = """
from lsmlib.papers import pipelines

few = train.thin(100, 1000)
library = pipelines.{chapter}({arguments})
shared = [name for name in methods if name in library]
ours, theirs = (lsm.fit_models({{n: each[n] for n in shared}}, few) for each in (methods, library))
assert shared
for name in ours:
    assert (lsm.susceptibility(ours[name], few.X) == lsm.susceptibility(theirs[name], few.X)).all()
"""

if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for source in Path(__file__).parents[1].glob("chapters/*/method.ipynb"):
        chapter = source.parent.name
        values = {**SMALL, **OWN.get(chapter, {}), "output_dir": str(folder / chapter)}
        notebook = parameterize_notebook(load_notebook_node(str(source)), values)
        if chapter != "compare":
            check = SAME.format(chapter=chapter, arguments="squares" * (chapter == "hong_kong"))
            notebook.cells.append(nbformat.v4.new_code_cell(check))
        nbformat.write(notebook, folder / f"{chapter}.ipynb")
