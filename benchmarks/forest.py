"""A forest of 175 trees of depth 21 on every cell of the Yunyang twin."""

from collections.abc import Callable
from functools import partial

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier

import lsmlib as lsm
from benchmarks.inputs import model_inputs, twin
from benchmarks.measure import Result, agreement, by_window, speed, timed


def run(cells: int | None) -> Result:
    """Time the prediction alone. Each contender gets the table in the layout that suits it."""
    study = twin("yunyang", cells)
    training, _ = lsm.split(lsm.draw_samples(study), test_share=0.2)
    balance, forest = lsm.Balance(by_zone=True), lsm.TunedForest(trees=[175], depths=[21])
    tables = model_inputs(lsm.pipeline(balance, lsm.Encode(), forest).fit(*training), study)
    forest.index(tables[0][:10])
    ours, own_time = timed(lambda: by_window(forest.index, tables))

    rows = np.empty((study.cells, tables[0].shape[1]), np.float32)
    np.concatenate(tables, out=rows)
    windows = np.array_split(rows, len(tables))
    seconds, checks = {"lsmlib": own_time}, []
    for name, predict in _peers(forest.trees_, rows[:1]).items():
        predict(rows[:10])
        theirs, seconds[name] = timed(partial(_in_turn, predict, windows))
        checks.append(agreement(f"from {name}", ours, theirs, 1e-6))
    leaves = np.mean([tree.get_n_leaves() for tree in forest.trees_])
    work = (
        f"175 trees of {leaves:.0f} leaves, from {len(balance.kept_):,} rows, "
        f"on {len(rows):,} cells of {rows.shape[1]} columns"
    )
    return Result(work, seconds, [speed(seconds, 5), *checks])


def _in_turn(predict: Callable[[NDArray], NDArray], windows: list[NDArray]) -> NDArray:
    return np.concatenate([predict(window) for window in windows])


def _peers(forest: RandomForestClassifier, row: NDArray) -> dict[str, Callable[[NDArray], NDArray]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    converted = to_onnx(forest, row, options={"zipmap": False}).SerializeToString()
    session = onnxruntime.InferenceSession(converted, options, ["CPUExecutionProvider"])
    forest.set_params(n_jobs=2)
    return {
        "scikit-learn": lambda X: forest.predict_proba(X)[:, 1],
        "onnxruntime": lambda X: session.run(["probabilities"], {"X": X})[0][:, 1],
    }
