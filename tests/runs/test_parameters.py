import ast

import nbformat
import pytest
from nbformat.v4 import new_code_cell

import lsmlib as lsm
from lsmlib.runs import parameters
from lsmlib.runs.engine import execute_notebook


@pytest.mark.parametrize("chapter", parameters.CHAPTER_NAMES)
def test_every_parameter_has_help_a_rule_and_a_valid_default(chapter):
    cells = nbformat.read(parameters.notebook_of(chapter), 4).cells
    (cell,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
    defaults = {n.targets[0].id: ast.literal_eval(n.value) for n in ast.parse(cell.source).body}
    assert list(defaults) == list(parameters.declared_parameters(chapter))
    assert list(defaults.items())[:4:2] == [("study", "synthetic"), ("seed", 0)]
    assert parameters.notebook_parameters(chapter, defaults) == defaults
    assert defaults.items() <= lsm.paper(chapter).model_dump().items()
    assert set(lsm.paper(chapter).model_dump()) - set(defaults) <= {"map_classes"}
    assert not any(cell.get("outputs") for cell in cells)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("stduy", "my.yml", "Did you mean 'study'"),
        ("seed", "one", "valid integer"),
        ("seed", True, "valid integer"),
        ("seed", 1.5, "valid integer"),
        ("study", 2020, "-r study"),
        ("size", "tiny", "'paper' or 'small'"),
        ("test_share", 20, "less than 1"),
        ("scales", "[1000]", "-y 'scales"),
    ],
)
def test_a_bad_parameter_is_named(name, value, message):
    with pytest.raises(lsm.InputError, match=message):
        parameters.check_parameters("hong_kong", {name: value})


def test_an_unknown_study_or_chapter_gets_the_nearest_name(tmp_path):
    with pytest.raises(lsm.InputError, match="Did you mean 'kaghan'"):
        lsm.open_study("kagan")
    with pytest.raises(lsm.InputError, match="is a folder"):
        lsm.open_study(tmp_path)
    with pytest.raises(lsm.InputError, match="Did you mean 'hong_kong'"):
        parameters.notebook_of("hong-kong")


@pytest.mark.parametrize("chapter", ["duwen", "mine"])
def test_a_run_that_was_looked_at_does_not_hide_the_parameters(planted, tmp_path, chapter):
    first = f"study = {str(planted())!r}\noutput_dir = {str(tmp_path / 'out')!r}\nseed = 3"
    second = f"import lsmlib as lsm\nrun = lsm.Run({chapter!r}, globals())"
    again = first.replace("seed = 3", "seed = 4\nfolds = 2")
    last = "print(run.study.name, run.folder.name, run.settings.seed, run.settings.folds)"
    notebook = nbformat.read(parameters.notebook_of("duwen"), 4)
    notebook.cells = [new_code_cell(cell) for cell in (first, second, "run", again, second, last)]
    (folder := tmp_path / "{x}").mkdir()
    nbformat.write(notebook, path := folder / "{0}.ipynb")
    assert parameters.declared_parameters(str(path)) == {}
    assert execute_notebook(path, {}).cells[-1].outputs[0].text == "planted out 4 2\n"


def test_only_a_notebook_of_ones_own_has_parameters_of_its_own():
    namespace = {"seed": 1, "seeds": 7, "_hidden": 1, "In": [], "lsm": lsm}
    assert parameters.notebook_parameters("duwen", namespace) == {"seed": 1}
    assert parameters.notebook_parameters("mine", namespace) == {"seed": 1, "seeds": 7}


@pytest.mark.parametrize(
    "cells",
    [
        ["seed = 0\nseeds = 3", "# Parameters\nseeds = 7"],
        ["seed = 0\nseeds = 3", "# Parameters\nsede = 1"] * 2 + ["seed = 0", "# Parameters\n"],
        ["colour = 'red'", "# Parameters\nseed = 0\nseeds = 7"],
        ["# Parameters\nseed = 0", "# Parameters\nseed = 0\nseeds = 7"],
    ],
)
def test_what_is_no_misspelling_is_not_refused(cells):
    namespace = {"In": ["", *cells], "seed": 0, "seeds": 7, "sede": 1}
    assert parameters.notebook_parameters("duwen", namespace)["seed"] == 0
