import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsmlib.replication.audit.checks import NO_CAUSE, Cause, Printed, nearest_share
from lsmlib.replication.audit.report import DIFFERS, MATCHES, NEEDS_DATA


def printed(*digits, quantity="weight"):
    return Printed(pd.DataFrame({"place": "Table 1", "quantity": quantity, "printed": digits}))


@pytest.mark.parametrize(
    ("digits", "computed", "outcome"),
    [
        ("0.15", 0.1549, MATCHES),
        ("0.150", 0.1549, DIFFERS),
        ("0.15", 0.1551, DIFFERS),
        ("3.463e-4", 3.4634e-4, MATCHES),
        ("3.463e-4", 3.464e-4, DIFFERS),
        ("-inf", -np.inf, MATCHES),
        ("-inf", -9, DIFFERS),
        ("1", np.nan, DIFFERS),
    ],
)
def test_the_printed_digits_set_the_margin(digits, computed, outcome):
    assert printed(digits).compare(computed, "").table.outcome.item() == outcome


@given(st.floats(-1000, 1000), st.integers(0, 4))
def test_a_rounded_number_matches_and_one_two_units_off_does_not(value, decimals):
    numbers = printed(*(f"{x:.{decimals}f}" for x in (value, value + 2 * 10.0**-decimals)))
    assert numbers.compare(value, "").table.outcome.tolist() == [MATCHES, DIFFERS]


def test_a_cause_is_called_tested_only_where_it_gives_the_printed_number():
    causes = Cause("guess", where=[True, True, False, True]), Cause("sign", [-1, -2, -3, -4])
    table = printed("-1", "7", "9", "4").compare([1, 2, 3, 4], "", *causes).table
    assert table.cause.tolist() == ["sign", "guess", NO_CAUSE, ""]
    assert table.cause_tested.tolist() == [True, False, False, False]


def test_a_number_that_is_merely_possible_does_not_match():
    shares = printed("0.25", "0.30")
    table = shares.screen(nearest_share(shares.values, 4), "").table
    assert table.outcome.tolist() == [NEEDS_DATA, DIFFERS]


def test_exact_numbers_get_no_margin():
    assert printed("8", "8").same_as([8, 8.5], "").table.outcome.tolist() == [MATCHES, DIFFERS]


def test_the_verdict_is_in_plain_text_and_labels_stay_text_in_html():
    checks = printed("0.09", quantity="<b>").compare(0.099, "")
    assert "1 differs" in repr(checks)
    assert "printed 0.09, computed 0.099" in repr(checks)
    assert "<b>" not in checks._repr_html_()
