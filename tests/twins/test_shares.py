"""The twins against the papers' own tables, with classes made here and not by the generator."""

import numpy as np

from lsmlib.core.published import published_table
from lsmlib.core.study import MAPPED
from lsmlib.statistics.breaks import classify
from lsmlib.studies.load import load_study
from lsmlib.twins.write import recipe, twin_study, write_twin


def classes_of(study, name, cells, printed):
    factor, values = study.factors[name], study.layers[name].take(cells)
    if factor.categories:
        names = [c[:3] if c.startswith("BS") else c for c in factor.categories]
        return np.array([printed.index(n) if n in printed else -1 for n in names])[
            values.astype(int)
        ]
    if factor.breaks:
        return classify(np.nan_to_num(values, nan=359), factor.breaks)
    return np.nan_to_num((values + 22.5) // 45 % 8 + 1).astype(int)


def share_errors(study, name):
    """Return each factor's worst errors in the shares of area and of landslides, in points."""
    table = published_table(name, recipe(name).table.name)
    cells = np.flatnonzero(study.status[:] == MAPPED)
    errors = {}
    for factor, printed in recipe(name).table.rows.items():
        rows = table[table.factor == printed]
        area, landslides = rows.cells.to_numpy(), rows.landslides.to_numpy()
        if (name, factor) == ("wushan", "curvature"):
            area = area[[1, 0, 2, 3]]
        codes = classes_of(study, factor, cells, rows["class"].tolist())
        errors[factor] = [
            100 * np.abs(ours / ours.sum() - theirs / theirs.sum()).max()
            for ours, theirs in [
                (np.bincount(codes, minlength=len(rows)), area),
                (np.bincount(codes, study.truth.take(cells), len(rows)), landslides),
            ]
        ]
    assert list(errors) == list(study.factors)
    return errors


def test_duwen_follows_table_2(tmp_path):
    study = load_study(write_twin(recipe("duwen"), tmp_path, cells=250_000))
    errors = share_errors(study, "duwen")
    assert {f: e for f, e in errors.items() if e[0] > 1 or e[1] > 3} == {}


def test_wushan_follows_table_1_at_the_size_of_the_paper():
    study = load_study(twin_study("wushan"))
    assert (study.cells, len(study.landslides), len(study.footprints)) == (397_289, 165, 25_212)
    assert study.grid.cell_size == 25
    errors = share_errors(study, "wushan")
    assert {f: e for f, e in errors.items() if e[0] > 1 or e[1] > 3} == {}
