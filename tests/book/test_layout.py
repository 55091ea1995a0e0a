"""The mapping library stands without ``replication``, and hides no route."""

import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
from numpy.testing import assert_array_equal

import lsmlib as lsm
from lsmlib.core.folders import PACKAGE
from lsmlib.kernels import arrays, forest
from lsmlib.runs.stored import read_record, restore_run, store_model

SCRIPT = """
import sys
import lsmlib as lsm

study, output_dir, folds, repeats = sys.argv[1], "run", 2, 1
run = lsm.Run("mine", globals())
samples = lsm.draw_samples(run.study, 1500)
methods = {"regression": lsm.pipeline(lsm.Encode(scale=True), lsm.Logistic())}
models = lsm.fit_models(methods, samples)
classes = lsm.natural_classes(lsm.predict_maps(models, run.study)["regression"])
spatial = lsm.cross_validate(methods, samples, folds=folds)
run.finish(classes, lsm.score_models(models, samples)["AUC"], spatial, None)
applied = lsm.apply_run("run", study, "applied")
scored = lsm.score_map("applied/susceptibility.tif", study, "scored")
assert applied.metrics["auc"] == scored.metrics["auc"] > 0.7
assert lsm.__file__.startswith(sys.argv[2]) and not any("replication" in m for m in sys.modules)
"""


def test_a_study_is_mapped_applied_and_scored_without_replication(planted, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "lsmlib", ignore=shutil.ignore_patterns("replication"))
    (tmp_path / "data").symlink_to(PACKAGE.parent / "data")
    words = [sys.executable, "-c", SCRIPT, str(planted()), str(tmp_path)]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    applied, scored = (
        (tmp_path / f"{n}/report.html").read_text("utf-8") for n in ("applied", "scored")
    )
    assert "Live map" in applied and "lies in harm" in applied and "lies in harm" not in scored
    assert "Low does not mean safe" in applied and "Low does not mean safe" in scored


def test_a_pickled_model_still_carries_its_recipe(study, samples, tmp_path):
    fitted = lsm.fit_models({"m": lsm.pipeline(lsm.Encode(), lsm.Forest(10))}, samples)
    again = pickle.loads(pickle.dumps(fitted))
    store_model(tmp_path, lsm.natural_classes(lsm.predict_maps(again, study)["m"]), {})
    stored = restore_run(tmp_path, read_record(tmp_path)).model
    assert_array_equal(
        lsm.susceptibility(stored, samples.X), lsm.susceptibility(fitted["m"], samples.X)
    )


def test_a_kernel_that_falls_back_says_so_once(monkeypatch, caplog):
    X = np.random.default_rng(0).random((300_000, 3), np.float32)
    expected = lsm.Forest(5).fit(X[:500], X[:500, 0] > 0.5).index(X)
    arrays.say_once.cache_clear()
    monkeypatch.setattr(forest, "block_kernel", None)
    monkeypatch.setattr("lsmlib.kernels.growing.grow_forest", None)
    for _ in range(2):
        assert np.allclose(lsm.Forest(5).fit(X[:500], X[:500, 0] > 0.5).index(X), expected)
    assert caplog.text.count("The fast kernel for trees failed") == 1
    assert caplog.text.count("The fast kernel for growing trees failed") == 1
