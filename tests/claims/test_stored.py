import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import lsmlib as lsm
from lsmlib.core import source
from lsmlib.replication.book.readme import with_verdicts
from lsmlib.replication.claims import stored, trials, verdicts, words
from lsmlib.replication.claims.verdicts import CLAIMS, TITLES
from lsmlib.studies.datasets import DATASETS

SLICE = [("ecuador", trial) for trial in (*TITLES, trials.CONTEST)]
SLICE += [(dataset, "duwen") for dataset in DATASETS if dataset != "ecuador"]


@pytest.mark.real
@pytest.mark.parametrize(("dataset", "trial"), SLICE)
def test_stored_scores_are_not_stale(dataset, trial):
    method, study, models, samples = trials.prepare(dataset, trial, "spatial")
    record = stored.stored_record(dataset, trial, "spatial")
    assert record["inputs"] == study.inputs, "the data changed: run `make verdicts`"
    train, test = lsm.make_folds(*samples, method.folds_of("spatial"), 5, method.repeats, 0)[0]
    found = lsm.area_table(lsm.roc_curves(lsm.fit_models(models, samples[train]), samples[test]))
    scores = stored.stored_scores(dataset, trial, "spatial")
    expected = scores.get("AUC, all rows", scores.get("AUC")).loc[0, found.index].to_dict()
    # Iterative fits round differently on another kind of processor.
    assert found["AUC"].to_dict() == pytest.approx(expected, abs=0.002), "run `make verdicts`"


def test_the_stored_scores_come_from_this_code():
    stale = [
        t
        for t in stored.all_trials()
        if stored.stored_record(*t)["source"] != stored.code_behind(t[1])
    ]
    assert not stale, "run `make verdicts`"


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("kernels/growing.py", "1e-7", "1e-6", True),
        ("factors/hydrology.py", "0.001\n", "0.002\n", True),
        ("replication/papers/entry.py", "0.04", "0.05", True),
        ("models/trees.py", "Random forest, or", "A forest, or", False),
        ("planning/sheet.py", "Grid north", "North", False),
    ],
)
def test_only_code_that_could_change_the_scores_counts(
    tmp_path, monkeypatch, file, old, new, counts
):
    before = stored.code_behind("compare")
    monkeypatch.setattr(source, "PACKAGE", shutil.copytree(source.PACKAGE, tmp_path / "lsmlib"))
    text = (path := tmp_path / "lsmlib" / file).read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")
    assert (stored.code_behind.__wrapped__("compare") != before) == counts


def test_every_trial_is_stored_and_nothing_else():
    expected = {".".join([*trial, "json"]) for trial in stored.all_trials()}
    assert {path.name for path in stored.FOLDER.iterdir()} == expected


@pytest.mark.parametrize("scheme", stored.SCHEMES)
def test_each_data_set_gives_each_claim_a_gain_or_a_reason(scheme):
    for claim in CLAIMS:
        tested = verdicts.pooled(claim, scheme).gains
        assert np.isfinite(tested).all(axis=None)
        for dataset in set(DATASETS) - set(tested.index):
            assert verdicts.gain_on(claim, dataset, scheme)


def test_a_step_counts_only_in_the_folds_where_it_acts(tmp_path, monkeypatch):
    claim = next(claim for claim in CLAIMS if claim.screens)
    monkeypatch.setattr(stored, "FOLDER", tmp_path)

    def gain(acting):
        names = [claim.subject, *claim.rivals]
        areas = {"columns": names, "data": [[0.9, 0.8]] * acting + [[0.8, 0.801]] * (10 - acting)}
        kept = {"columns": names, "data": [[4, 5]] * acting + [[5, 5]] * (10 - acting)}
        record = {"landslides": 500, "scores": {"AUC": areas, "factors": kept}}
        (tmp_path / f"some.{CLAIMS[claim]}.random.json").write_text(json.dumps(record))
        return verdicts.gain_on(claim, "some", "random")

    assert gain(2) == "the step acts in 2 of 10 folds"
    assert gain(5)[0].item() == pytest.approx(0.1)
    assert gain(5)[1] < gain(10)[1]


def test_the_readme_has_the_stored_verdicts():
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    assert readme == with_verdicts(readme), "run `make verdicts`"


@pytest.mark.real
def test_recomputing_resumes_until_the_code_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "FOLDER", tmp_path)
    monkeypatch.setitem(trials.SETTINGS, "folds", 2)
    trial = "ecuador", "duwen", "random"
    assert [stored.refresh(*trial), stored.refresh(*trial)] == [True, False]
    monkeypatch.setattr(stored, "code_behind", lambda trial: "changed")
    assert stored.refresh(*trial)


def test_on_our_data_sets_the_rule_fires_in_2_to_7_percent_of_null_trials():
    rates = [verdicts.pooled(c, scheme).rates(0) for c in CLAIMS for scheme in stored.SCHEMES]
    assert 0.02 <= np.nanmean(np.sum(rates, axis=1)) <= 0.07


@pytest.mark.parametrize("paper", TITLES)
def test_only_a_gain_above_0_is_to_be_relied_on(paper):
    rely, doubt = words.advice(paper)
    for claim in (claim for claim in CLAIMS if CLAIMS[claim] == paper):
        gains = verdicts.pooled(claim, "random").low > 0
        assert (claim.text in rely, claim.text in doubt) == (gains, not gains)
        firm = rely.partition("weaker support")[0]
        assert (claim.text in firm) == (verdicts.outcome(claim, "random") == "holds")
