import os

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("real") and not os.environ.get("LSMLIB_DATA"):
        pytest.skip("set LSMLIB_DATA to run the tests on real data")
