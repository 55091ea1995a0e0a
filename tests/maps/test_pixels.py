"""Our own drawing of cells and packing of pixels, against Matplotlib and Pillow."""

from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from PIL import Image

from lsmlib.report.pixels import drawn, png, show_cells


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_pillow_reads_the_very_pixels(height, width, seed):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 4), np.uint8)
    picture = Image.open(BytesIO(png(pixels, 300)))
    assert_array_equal(picture, pixels)
    assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.02)


@pytest.mark.parametrize("limits", [(100, 130, 0, 20), (108.3, 121.9, 2.2, 13), (90, 135, -7, 22)])
def test_each_pixel_shows_the_cell_that_matplotlib_puts_there(limits):
    colours = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    ours, theirs = (Figure((4, 3)).subplots() for _ in "ab")
    show_cells(ours, colours, (100, 0, 130, 20))
    theirs.imshow(colours, extent=(100, 130, 0, 20), interpolation="none")
    for axes in (ours, theirs):
        axes.axis(limits)
    found, expected = (drawn(axes.figure, 300).astype(int) for axes in (ours, theirs))
    # A border between cells may fall on the next pixel, and no further.
    near = [np.roll(expected, (a, b), (0, 1)) for a in (-1, 0, 1) for b in (-1, 0, 1)]
    assert (np.abs(found - near).max(axis=-1).min(axis=0) <= 1).mean() > 0.999
    assert (np.abs(found - expected).max(axis=-1) <= 1).mean() > 0.95
