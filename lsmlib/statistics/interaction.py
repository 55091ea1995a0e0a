"""GeoDetector's interaction detector, and its controls by permutation.

Overlaying two factors never lowers q, and more strata raise it by chance alone, so the kind of
an interaction is no evidence without a control. The controls treat rows as exchangeable: use
them on scattered samples, since on neighbouring cells any smooth layer beats a shuffled one.
"""

from collections.abc import Sequence
from itertools import combinations, compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.errors import InputError
from lsmlib.statistics.strata import Overlays, prepare

KINDS = (
    "nonlinear weakening",
    "single-factor weakening",
    "bivariate enhancement",
    "independent",
    "nonlinear enhancement",
)
_ROUNDING = 1e-10


def interaction_kind(q_first: float, q_second: float, q: float) -> str:
    """Name an interaction by where the pair's q lies among the two single values and their sum.

    Examples
    --------
    >>> interaction_kind(0.1, 0.2, 0.25), interaction_kind(0.1, 0.2, 0.4)
    ('bivariate enhancement', 'nonlinear enhancement')
    """
    if abs(q - q_first - q_second) <= _ROUNDING:
        return KINDS[3]
    if q < min(q_first, q_second) - _ROUNDING:
        return KINDS[0]
    if q <= max(q_first, q_second) + _ROUNDING:
        return KINDS[1]
    return KINDS[2] if q < q_first + q_second else KINDS[4]


def interaction_detector(
    strata: pd.DataFrame, y: ArrayLike, permutations: int = 0, seed: int = 0
) -> pd.DataFrame:
    """GeoDetector's q for the overlay of every two factors (Wang et al. 2010).

    Parameters
    ----------
    strata
        One column of classes for each factor.
    y
        The variable to explain, one number a row.
    permutations
        The number of shuffles.
    seed
        The same seed gives the same result.

    Returns
    -------
    DataFrame
        One row a pair: ``first``, ``second``, ``q_first``, ``q_second``, ``q`` and ``kind``.
        With ``permutations``, also ``p``: how often the pair's q is reached when the factor with
        the lower q is shuffled. It is not corrected for the number of pairs.
    """
    _check_permutations(permutations, least=0)
    factors, response = prepare(strata, y)
    alone = {name: factor.q(response) for name, factor in factors.items()}
    pairs = list(combinations(factors, 2))
    rows = []
    for first, second in pairs:
        q = alone[first], alone[second], factors[first].overlay_q(factors[second], response)
        rows.append((first, second, *q, interaction_kind(*q)))
    table = pd.DataFrame(rows, columns=["first", "second", "q_first", "q_second", "q", "kind"])
    if not permutations:
        return table
    generator = np.random.default_rng(seed)
    numbers, partners = (
        {n: k for k, n in enumerate(factors)},
        Overlays(list(factors.values()), response),
    )
    ordered = [[numbers[name] for name in sorted(pair, key=alone.__getitem__)] for pair in pairs]
    (weak, strong), overlays = np.array(ordered, int).reshape(-1, 2).T, [table["q"].to_numpy(float)]
    for _ in range(permutations):
        shuffled = {name: factor.shuffled(generator) for name, factor in factors.items()}
        overlays.append(np.array([partners.q(each) for each in shuffled.values()])[weak, strong])
    return table.assign(p=_share_reaching_first(np.array(overlays)))


def interaction_test(
    strata: pd.DataFrame, y: ArrayLike, factor: str, permutations: int = 199, seed: int = 0
) -> tuple[str, float]:
    """Test whether ``factor`` adds more to the q of any other factor than chance does.

    The factor is shuffled. Its gain with each partner is standardised over the shuffles and the
    true order, and the largest of them is the statistic, so that one p covers all partners. A
    gain from the factor's own effect counts too: the test is meant for factors with little.

    Parameters
    ----------
    strata
        One column of classes for each factor.
    y
        The variable to explain, one number a row.
    factor
        The column to test.
    permutations
        The number of shuffles.
    seed
        The same seed gives the same result.

    Returns
    -------
    tuple
        The partner with the largest standardised gain, and the family-wise p, which is at least
        1 / (``permutations`` + 1).
    """
    _check_permutations(permutations, least=1)
    return interaction_tests(strata, y, [factor], permutations, seed)[0]


def interaction_tests(
    strata: pd.DataFrame, y: ArrayLike, names: Sequence[str], most: int, seed: int, level: float = 1
) -> list[tuple[str, float]]:
    """Run `interaction_test` for several factors.

    The shuffles go on in steps, from 199 up to ``most``, only while p could still come under
    ``level``.
    """
    factors, response = prepare(strata, y)
    if (len(factors) < 2 and len(names)) or not set(names) <= set(factors):
        raise InputError(
            f"The test needs {names[0]!r} and at least one other factor, and has {list(factors)}."
        )
    overlays, found = Overlays(list(factors.values()), response), []
    for name in names:
        generator, others = np.random.default_rng(seed), [key != name for key in factors]
        drawn, count = [overlays.q(factors[name])], min(199, most)
        while True:
            drawn += [
                overlays.q(factors[name].shuffled(generator)) for _ in range(count + 1 - len(drawn))
            ]
            values = np.array(drawn)[:, others]
            spread = values.std(axis=0)
            gains = (values - values.mean(axis=0)) / np.where(spread > _ROUNDING, spread, np.inf)
            p = float(_share_reaching_first(gains.max(axis=1)))
            # So many shuffles have reached it that all the rest could not bring p down.
            if count == most or p * (count + 1) > 3 + level * (most + 1):
                break
            count = min(4 * count, most)
        found.append((list(compress(factors, others))[gains[0].argmax()], p))
    return found


def _share_reaching_first(draws: NDArray) -> NDArray:
    return (draws >= draws[0] - _ROUNDING).mean(axis=0)


def _check_permutations(permutations: int, least: int) -> None:
    if permutations < least:
        raise InputError(f"permutations is {permutations}. Give {least} or more, such as 199.")
