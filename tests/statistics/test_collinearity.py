import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.outliers_influence import variance_inflation_factor

from lsmlib.core.errors import InputError
from lsmlib.statistics.collinearity import variance_inflation

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def table():
    generator = np.random.default_rng(0)
    values = generator.normal(size=(300, 4)) @ generator.normal(size=(4, 4))
    return pd.DataFrame(values * [1, 1000, 0.01, 5] + 50, columns=list("abcd"))


def test_vif_equals_statsmodels(table):
    design = table.assign(constant=1.0).to_numpy()
    expected = np.array([variance_inflation_factor(design, column) for column in range(4)])
    result = variance_inflation(table)
    np.testing.assert_allclose(result.vif, expected, rtol=1e-7)
    np.testing.assert_allclose(result.tolerance, 1 / expected, rtol=1e-7)


def test_constant_and_collinear_columns_leave_the_others_alone(table):
    vif = variance_inflation(table.assign(flat=0.1, twin=2 * table.a - table.b)).vif
    assert np.isinf(vif[["a", "b", "flat", "twin"]]).all()
    np.testing.assert_allclose(vif[["c", "d"]], variance_inflation(table).vif[["c", "d"]])


def test_one_column_gaps_and_categories(table):
    assert variance_inflation(table[["a"]]).vif.item() == pytest.approx(1)
    assert np.isinf(variance_inflation(pd.DataFrame({"flat": [1, 1]})).vif.item())
    expected = variance_inflation(table[1:])
    table.loc[0, "a"] = np.nan
    pd.testing.assert_frame_equal(variance_inflation(table), expected)
    with pytest.raises(InputError, match="'rock' holds categories"):
        variance_inflation(table.assign(rock=pd.Categorical([1, 2] * 150)))
