import numpy as np
import rasterio.features
import shapely
from hypothesis import example, given
from hypothesis import strategies as st

from lsmlib.core.grid import Grid
from lsmlib.kernels.tracing import traced


@given(st.integers(1, 30), st.integers(1, 30), st.floats(0, 1), st.integers(0, 999))
@example(40, 40, 0.62, 0)
@example(3, 3, 0, 0)
def test_the_polygons_are_gdals_and_valid(height, width, share, seed):
    random, grid = np.random.default_rng(seed), Grid(None, 4e5, 3e6, 30, height, width)
    values = np.where(random.random(grid.shape) < share, 3, random.integers(0, 3, grid.shape))
    values = values.astype(np.uint8) * (share > 0)
    theirs = list(rasterio.features.shapes(values, values > 0, 4, grid.transform))
    shapes, found = traced(values, grid)
    assert shapely.is_valid(shapes).all()
    expected = [(shapely.geometry.shape(shape).normalize().wkb, int(k)) for shape, k in theirs]
    assert sorted(zip(shapely.to_wkb(shapely.normalize(shapes)), found, strict=True)) == sorted(
        expected
    )
