from pathlib import Path

import pytest

import lsmlib as lsm
from lsmlib.replication.book.readme import with_verdicts
from lsmlib.replication.claims import stored, trials, verdicts
from lsmlib.replication.claims.rule import UNTESTED
from lsmlib.replication.claims.verdicts import CLAIMS, TITLES
from lsmlib.studies.datasets import DATASETS

SLICE = [("ecuador", trial) for trial in (*TITLES, trials.CONTEST)]
SLICE += [(dataset, "duwen") for dataset in DATASETS if dataset != "ecuador"]


@pytest.mark.real
@pytest.mark.parametrize(("dataset", "trial"), SLICE)
def test_stored_scores_are_not_stale(dataset, trial):
    study, models, samples = trials.prepare(dataset, trial)
    record = stored.stored_record(dataset, trial, "spatial")
    assert record["inputs"] == study.inputs, "the data changed: run `make verdicts`"
    train, test = lsm.make_folds(*samples, "spatial", 5, 2, 0)[0]
    found = lsm.area_table(lsm.roc_curves(lsm.fit_models(models, samples[train]), samples[test]))
    expected = stored.stored_scores(dataset, trial, "spatial")["AUC"].iloc[0].to_dict()
    # Iterative fits round differently on another kind of processor.
    assert found["AUC"].to_dict() == pytest.approx(expected, abs=0.002), "run `make verdicts`"


def test_every_claim_has_an_outcome_on_every_real_data_set():
    table = verdicts.effects_table()
    assert len(table) == len(CLAIMS) * len(DATASETS) * 2
    untested = table["outcome"] == UNTESTED
    assert (table.loc[untested, "reason"] != "").all()
    assert table.loc[~untested, ["gain", "low", "high"]].notna().all(axis=None)


def test_the_readme_has_the_stored_verdicts():
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    assert readme == with_verdicts(readme), "run `make verdicts`"


@pytest.mark.real
def test_recomputing_resumes_until_the_code_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "FOLDER", tmp_path)
    monkeypatch.setitem(trials.SETTINGS, "repeats", 1)
    monkeypatch.setitem(trials.SETTINGS, "folds", 2)
    trial = "ecuador", "duwen", "random"
    assert [stored.refresh(*trial), stored.refresh(*trial)] == [True, False]
    monkeypatch.setattr(stored, "source_hash", lambda *folders: "changed")
    assert stored.refresh(*trial)
