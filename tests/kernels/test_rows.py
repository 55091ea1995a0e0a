import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lsmlib.kernels.arrays import distinct_rows

shapes = st.tuples(st.integers(0, 60), st.integers(1, 4))
numbers = st.sampled_from([0.0, -0.0, 1.0, 1 + 2**-23, np.inf, np.nan, -np.nan])


@given(
    arrays(np.float32, shapes, elements=numbers)
    | arrays(np.float64, shapes, elements=numbers)
    | arrays(np.int64, shapes, elements=st.integers(2**60, 2**60 + 2))
    | arrays(np.int8, shapes, elements=st.integers(-1, 1))
    | arrays(bool, shapes),
    st.sampled_from("CF"),
)
def test_equals_a_dictionary_of_rows(X, order):
    seen = {}
    keys = [tuple("missing" if np.isnan(value) else value for value in row) for row in X.tolist()]
    expected = [seen.setdefault(key, len(seen)) for key in keys]
    rows, inverse = distinct_rows(np.asarray(X, order=order))
    assert inverse.tolist() == expected
    assert len(rows) == len(seen)
    np.testing.assert_array_equal(rows[inverse], X, strict=True)


def test_many_rows_that_share_slots():
    X = np.random.default_rng(0).integers(0, 6, (50_000, 6)) / 5
    rows, inverse = distinct_rows(X)
    assert len(rows) == len(np.unique(X, axis=0))
    assert (rows[inverse] == X).all()


def test_refuses_a_single_column_of_values():
    with pytest.raises(ValueError, match="rows and columns"):
        distinct_rows([1, 2])
