"""The area of applicability on Kaghan, against scikit-learn's exact nearest neighbours."""

from functools import partial

import numpy as np
from sklearn.neighbors import NearestNeighbors

import lsmlib as lsm
from benchmarks.measure import Result, agreement, by_window, speed, timed


def run(cells: int | None) -> Result:
    """Time the search alone, with the factors weighted as in ``compare``."""
    contest = lsm.paper("compare", study="kaghan")
    area = contest.area(contest.open())
    samples = contest.thin(contest.sample(area))
    spatial = lsm.cross_validate({"": lsm.our_entry()}, samples, keep=True)
    found = lsm.Applicability(lsm.fold_importance(spatial, "")).fit(*samples.thin(1000, 2000))
    windows = [found._place(area.table(area.mapped_cells(w))) for w in area.windows(80_000)]
    rows, seconds, checks = np.ascontiguousarray(np.vstack(windows)), {}, []
    ours, seconds["lsmlib"] = timed(lambda: by_window(found.nearest_, windows), 2)
    for algorithm in ("brute", "kd_tree"):  # Its ball tree is several times slower than either.
        peer = NearestNeighbors(n_neighbors=1, algorithm=algorithm, n_jobs=2).fit(found.rows_)
        (theirs, _), seconds[algorithm] = timed(partial(peer.kneighbors, rows))
        checks.append(agreement(f"from {algorithm}", ours, theirs[:, 0], 1e-3))
    work = f"{len(rows):,} cells against {len(found.rows_):,} rows of {rows.shape[1]} columns"
    return Result(work, seconds, [speed(seconds, 3), *checks])
