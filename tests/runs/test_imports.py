"""A command imports little, and what it puts off works when it is called."""

import subprocess
import sys

SCRIPT = """
import builtins, sys
from lsmlib.cli import _NEEDS
from lsmlib.core.imports import _LATER, import_lightly

usual = builtins.__import__
import_lightly(*_NEEDS["apply"])
assert builtins.__import__ is usual
assert not {"scipy.stats", "pytest", "IPython"} & set(sys.modules)

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import _ranking, roc_auc_score
from sklearn.preprocessing import SplineTransformer
from lsmlib.statistics import geodetector

X, y = np.arange(6.0)[:, None], [0, 0, 1, 0, 1, 1]
assert round(roc_auc_score(y, LogisticRegression().fit(X, y).decision_function(X)), 6) == 0.888889
assert np.allclose(SplineTransformer().fit_transform(X).sum(axis=1), 1)
assert _ranking.rankdata([5, 1, 5]).tolist() == [2.5, 1, 2.5]
assert geodetector.stats.norm.cdf(0) == 0.5
for module, members in _LATER.items():
    __import__(module, fromlist=members)
"""


def test_what_is_put_off_gives_the_right_answers_at_its_first_use():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
