"""The six notebooks choose and score alike, whichever processor's code computes them."""

import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__, __cpu_features__

pytestmark = [pytest.mark.matrix, pytest.mark.real]
IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
NO_512 = " ".join(name for name in __cpu_dispatch__ if "512" in name or name == "X86_V4")
NEWEST = "SkylakeX" if __cpu_features__.get("AVX512_SKX") else "Sandybridge"
SETTINGS = [
    {"OPENBLAS_CORETYPE": "Haswell" if IS_X86 else "ARMV8"},
    {"OPENBLAS_CORETYPE": NEWEST if IS_X86 else "CORTEXA57", "NPY_DISABLE_CPU_FEATURES": NO_512},
    {"OPENBLAS_CORETYPE": "Nehalem" if IS_X86 else "NEOVERSEN1", "NUMBA_CPU_NAME": "generic"},
]
SLICE = {"background": 3000, "folds": 3, "repeats": 1}


@pytest.mark.parametrize(("given", "seeds"), [(SLICE, "0"), ({}, "012")], ids=["covering", "whole"])
def test_the_same_choices_and_scores(tmp_path, given, seeds):
    script, runs = Path(__file__).with_name("as_script.py"), []
    for number, setting in enumerate(SETTINGS):
        folder = tmp_path / str(number)
        line = [sys.executable, script, folder, json.dumps({"study": "ecuador", **given}), *seeds]
        own = {"LSMLIB_CACHE": str(folder / "cache"), "LOKY_MAX_CPU_COUNT": "1"}
        runs.append(subprocess.Popen(line, env={**os.environ, **setting, **own}))
    assert [run.wait() for run in runs] == [0] * len(SETTINGS)
    first, *others = (
        [json.loads(path.read_bytes()) for path in sorted(folder.glob("*/metrics.json"))]
        for folder in sorted(tmp_path.iterdir())
    )
    assert len(first) == 6 * len(seeds)
    for other in others:
        for ours, theirs in zip(first, other, strict=True):
            assert (ours["factors"], ours["mapped_model"]) == (
                theirs["factors"],
                theirs["mapped_model"],
            )
            for name, scores in ours["models"].items():
                for key in ("auc_holdout", "auc_spatial"):
                    assert theirs["models"][name][key] == pytest.approx(scores[key], abs=0.002)
