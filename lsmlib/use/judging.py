"""Scoring a map as it is, on a study's landslides."""

import numpy as np

from lsmlib.core.study import Study
from lsmlib.maps.surface import Surface
from lsmlib.sampling.samples import Samples
from lsmlib.sampling.splits import spatial_blocks
from lsmlib.scores.curves import Curve, ranking_curve
from lsmlib.statistics.blocks import areas_without, block_estimate
from lsmlib.statistics.ranking import Estimate

BLOCKS = 20


def judge(surface: Surface, samples: Samples) -> dict[str, Curve]:
    """Return a map's ``ROC`` and ``Prediction rate`` curves, with intervals from blocks of ground.

    On a grid the ROC curve sets each landslide against all surveyed cells that none covers.
    """
    index, study = surface.at(samples), surface.study
    others = _free_values(surface, study) if study.grid else index[samples.y == 0]
    curves = {
        "ROC": ranking_curve(index[samples.y == 1], others),
        "Prediction rate": surface.rate_curve(samples),
    }
    blocks = spatial_blocks(samples.X, samples.y, BLOCKS, np.random.default_rng(0))
    rough = block_estimate([areas_without(samples.y, index, blocks)], 1)
    reach = rough.high - rough.value

    def with_interval(curve: Curve) -> Curve:
        area = curve.area.value
        estimate = Estimate(area, rough.error, max(0, area - reach), min(1, area + reach))
        return Curve(curve.others, curve.landslides, estimate)

    return {name: with_interval(curve) for name, curve in curves.items()}


def _free_values(surface: Surface, study: Study) -> np.ndarray:
    taken = np.unique(study.footprints["cell"])
    parts = (study.surveyed_cells(window) for window in study.windows())
    return np.concatenate([surface.layer.take(cells[~np.isin(cells, taken)]) for cells in parts])
