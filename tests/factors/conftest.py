import numpy as np
import pytest
from scipy.ndimage import gaussian_filter


@pytest.fixture
def hills():
    noise = np.random.default_rng(0).normal(size=(70, 90))
    return (800 + 900 * gaussian_filter(noise, 4) + noise).astype(np.float32)
