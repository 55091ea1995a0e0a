"""The Yunyang method from files to map: ``with_lsmlib.py STUDY FOLDER``."""

import json
import sys
from pathlib import Path
from time import perf_counter

import numpy as np

from lsmlib.maps.files import write_maps
from lsmlib.maps.levels import natural_classes
from lsmlib.maps.surface import predict_maps
from lsmlib.models.base import fit_models
from lsmlib.papers import pipelines
from lsmlib.sampling.samples import draw_samples
from lsmlib.sampling.splits import split
from lsmlib.statistics.ranking import roc_area
from lsmlib.studies.load import load_study

study_file, folder = map(Path, sys.argv[1:])
name = "sub-models"

clock = [perf_counter()]
study = load_study(study_file)
clock.append(perf_counter())
training, test = split(draw_samples(study), test_share=0.2)
model = fit_models({name: pipelines.yunyang()[name]}, training)[name]
clock.append(perf_counter())
surface = predict_maps({name: model}, study)[name]
clock.append(perf_counter())
write_maps(folder, natural_classes(surface, 5), {})
clock.append(perf_counter())

report = {
    "cells": study.cells,
    "auc": roc_area(test.y, surface.at(test)),
    "test_rows": np.bincount(test.y).tolist(),
    "steps": dict(zip(["factors", "fit", "map", "classes and files"], np.diff(clock), strict=True)),
}
(folder / "run.json").write_text(json.dumps(report))
