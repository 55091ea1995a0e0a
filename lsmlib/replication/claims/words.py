"""The verdicts in words."""

import numpy as np

from lsmlib.replication.claims.rule import HOLDS, REVERSED, SMALLER, UNDECIDED, Pooled
from lsmlib.replication.claims.verdicts import CLAIMS, outcome, pooled
from lsmlib.replication.papers.base import Claim
from lsmlib.studies.datasets import DATASETS


def signed(value: float) -> str:
    """Return a gain with its sign. One near 0 gets a fourth decimal, so that its sign shows.

    >>> signed(-0.0123), signed(0.00042)
    ('−0.012', '+0.0004')
    """
    return f"{value:+.{4 if abs(value) < 0.001 else 3}f}".replace("-", "−")


def interval_of(found: Pooled) -> str:
    """Return a pooled gain with its interval."""
    if np.isinf(found.low):
        count = len(found.gains)
        return (
            f"{signed(found.value)} (only {count} data set{'s' * (count > 1)})"
            if count
            else "untested"
        )
    return f"{signed(found.value)} ({signed(found.low)} to {signed(found.high)})"


def verdict_of(claim: Claim, scheme: str, datasets: tuple[str, ...] = tuple(DATASETS)) -> str:
    """Return a verdict, and for one that is smaller than printed, whether any gain is left."""
    found = outcome(claim, scheme, datasets)
    if found != SMALLER:
        return found
    is_left = pooled(claim, scheme, datasets).low > 0
    return f"{found}, {'a gain is left' if is_left else 'no gain shown'}"


def advice(paper: str) -> tuple[str, str]:
    """Return a sentence on what to rely on in a paper, and one on what not."""
    sound, unsound = [], []
    for claim in (claim for claim, name in CLAIMS.items() if name == paper):
        own, unseen = outcome(claim, "random"), outcome(claim, "spatial")
        if pooled(claim, "random").low <= 0:
            unsound.append(f"{claim.text} ({_AGAINST[own]})")
            continue
        less = ", by less than printed" if own == SMALLER else ""
        sound.append(
            f"{claim.text}{less}{' (on unseen ground too)' * (pooled(claim, 'spatial').low > 0)}"
        )
        if pooled(claim, "spatial").low <= 0:
            sound[-1] += " (among known landslides)"
            unsound.append(f"{claim.text} on unseen ground ({_AGAINST[unseen]})")
    return (
        f"Rely on the finding that {'; and that '.join(sound)}."
        if sound
        else "None of its claims is borne out here.",
        f"Do not assume that {'; or that '.join(unsound)}."
        if unsound
        else "Nothing in it failed our tests.",
    )


def tally_sentence(scheme: str, datasets: tuple[str, ...] = tuple(DATASETS)) -> str:
    """Count the verdicts."""
    found = [outcome(claim, scheme, datasets) for claim in CLAIMS]
    counts = (f"{kind}: {found.count(kind)}" for kind in (HOLDS, SMALLER, REVERSED, UNDECIDED))
    decided = len(found) - found.count(UNDECIDED)
    return f"{decided} of {len(found)} claims are decided ({', '.join(counts)})."


_AGAINST = {
    REVERSED: "we find the reverse",
    SMALLER: "any gain is smaller than printed",
    UNDECIDED: "undecided",
}
