"""GeoDetector's interaction detector, and its controls by permutation.

Overlaying two factors never lowers q, and more strata raise it by chance alone, so the kind of
an interaction is no evidence without a control. The controls treat rows as exchangeable: use
them on scattered samples, since on neighbouring cells any smooth layer beats a shuffled one.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from lsmlib.core.errors import InputError
from lsmlib.statistics.strata import prepare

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
    ordered = [sorted(pair, key=alone.__getitem__) for pair in pairs]
    overlays = [table["q"].tolist()]
    for _ in range(permutations):
        shuffled = {name: factor.shuffled(generator) for name, factor in factors.items()}
        overlays.append(
            [shuffled[weak].overlay_q(factors[strong], response) for weak, strong in ordered]
        )
    return table.assign(p=_share_reaching_first(np.array(overlays)))


def interaction_test(
    strata: pd.DataFrame, y: ArrayLike, factor: str, permutations: int = 199, seed: int = 0
) -> tuple[str, float]:
    """Test whether ``factor`` adds more to the q of any other factor than chance does.

    The factor is shuffled. Its gain with each partner is standardised over the shuffles and the
    true order, and the largest of them is the statistic, so that one p covers all partners. A
    gain from the factor's own effect counts too: the test is meant for factors with little.

    Returns
    -------
    partner, p
        The partner with the largest standardised gain, and the family-wise p, which is at least
        1 / (``permutations`` + 1).
    """
    _check_permutations(permutations, least=1)
    partners, response = prepare(strata, y)
    if factor not in partners or len(partners) < 2:
        raise InputError(
            f"The test needs {factor!r} and at least one other factor, and has {list(partners)}."
        )
    tested = partners.pop(factor)
    generator = np.random.default_rng(seed)
    overlays = np.empty((permutations + 1, len(partners)))
    for draw in range(permutations + 1):
        order = tested.shuffled(generator) if draw else tested
        overlays[draw] = [order.overlay_q(partner, response) for partner in partners.values()]
    spread = overlays.std(axis=0)
    gains = (overlays - overlays.mean(axis=0)) / np.where(spread > _ROUNDING, spread, np.inf)
    return list(partners)[gains[0].argmax()], float(_share_reaching_first(gains.max(axis=1)))


def _share_reaching_first(draws: NDArray) -> NDArray:
    return (draws >= draws[0] - _ROUNDING).mean(axis=0)


def _check_permutations(permutations: int, least: int) -> None:
    if permutations < least:
        raise InputError(f"permutations is {permutations}. Give {least} or more, such as 199.")
