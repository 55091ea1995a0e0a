"""The Yunyang method from files to map: ``with_lsmlib.py STUDY FOLDER``."""

import json
import sys
from pathlib import Path
from time import perf_counter

import numpy as np

import lsmlib as lsm

study_file, folder = map(Path, sys.argv[1:])
name = "sub-models"

clock = [perf_counter()]
study = lsm.open_study(study_file)
clock.append(perf_counter())
training, test = lsm.split(lsm.draw_samples(study, 40_000), test_share=0.2)
forests = lsm.ByZone(lsm.pipeline(lsm.Encode(), lsm.TunedForest()))
model = lsm.fit_models({name: lsm.pipeline(lsm.Balance(by_zone=True), forests)}, training)[name]
clock.append(perf_counter())
surface = lsm.predict_maps({name: model}, study)[name]
clock.append(perf_counter())
lsm.write_maps(folder, lsm.natural_classes(surface, 5, model[-1].zones_), {})
clock.append(perf_counter())

report = {
    "cells": study.cells,
    "auc": lsm.roc_area(test.y, surface.at(test)),
    "test_rows": np.bincount(test.y).tolist(),
    "steps": dict(zip(["factors", "fit", "map", "classes and files"], np.diff(clock), strict=True)),
}
(folder / "run.json").write_text(json.dumps(report))
