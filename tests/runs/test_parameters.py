import ast

import nbformat
import pytest

import lsmlib as lsm
from lsmlib.replication.runs import parameters


@pytest.mark.parametrize("chapter", parameters.CHAPTER_NAMES)
def test_every_parameter_has_help_a_rule_and_a_valid_default(chapter):
    cells = nbformat.read(parameters.notebook_of(chapter), 4).cells
    (cell,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
    defaults = {n.targets[0].id: ast.literal_eval(n.value) for n in ast.parse(cell.source).body}
    assert list(defaults) == list(parameters.declared_parameters(chapter))
    assert list(defaults.items())[:4:2] == [("study", "synthetic"), ("seed", 0)]
    assert parameters.notebook_parameters(defaults) == defaults
    assert defaults.items() <= lsm.paper(chapter).model_dump().items()
    assert set(lsm.paper(chapter).model_dump()) - set(defaults) <= {"inner", "map_classes"}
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
