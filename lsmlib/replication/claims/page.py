"""The parts of the verdicts page."""

from collections.abc import Iterable, Mapping
from html import escape

import numpy as np
import pandas as pd

from lsmlib.core.percent import percent
from lsmlib.replication.claims.figure import plot_claim
from lsmlib.replication.claims.rule import UNDECIDED
from lsmlib.replication.claims.verdicts import (
    CLAIMS,
    CONTROLS,
    LATER,
    SPLITS,
    TITLES,
    outcome,
    pooled,
    untested,
)
from lsmlib.replication.claims.words import interval_of, signed, verdict_of
from lsmlib.replication.papers.base import Claim
from lsmlib.replication.runs.display import listing, say, show_figure, show_html, show_table
from lsmlib.studies.datasets import DATASETS


def anchor_of(claim: Claim) -> str:
    """Return the name of a claim's place on the page."""
    own = [other for other, paper in CLAIMS.items() if paper == CLAIMS[claim]]
    return f"{CLAIMS[claim].replace('_', '-')}-claim-{own.index(claim) + 1}"


def linked_table(page: str = "") -> str:
    """Return the verdicts as HTML, with each claim leading to its evidence on ``page``."""
    head = "".join(f"<th>On {split}</th>" for split in SPLITS.values())
    rows = (
        f"<tr><td><b>{TITLES[paper]}:</b> "
        f'<a href="{page}#{anchor_of(claim)}">{escape(claim.text)}</a></td>'
        + "".join(f"<td>{verdict_of(claim, scheme)}</td>" for scheme in SPLITS)
        + "</tr>"
        for claim, paper in CLAIMS.items()
    )
    return (
        f'<table class="table lsm-verdicts"><thead><tr><th>The claim</th>{head}</tr></thead>'
        f"<tbody>{''.join(rows)}</tbody></table>"
    )


def verdicts_table(datasets: tuple[str, ...] = tuple(DATASETS)) -> pd.DataFrame:
    """Return each claim's verdict on each kind of split."""
    return _by_claim(
        {c: {split: verdict_of(c, s, datasets) for s, split in SPLITS.items()} for c in CLAIMS}
    )


def gains_table(claims: Iterable[Claim], datasets: tuple[str, ...]) -> pd.DataFrame:
    """Return the pooled gains with their intervals."""
    return _by_claim(
        {
            claim: {split: interval_of(pooled(claim, s, datasets)) for s, split in SPLITS.items()}
            for claim in claims
        }
    )


def confirmation_sentence() -> str:
    """Say how many of the decided verdicts the later data sets give by themselves."""
    pairs = [(outcome(c, s), outcome(c, s, LATER)) for c in CLAIMS for s in SPLITS]
    later = [(whole, alone) for whole, alone in pairs if whole != UNDECIDED]
    same = sum(whole == alone for whole, alone in later)
    open_ = sum(alone == UNDECIDED for _, alone in later)
    return (
        f"Of the {len(later)} decided verdicts, these data sets alone give the same in {same}, "
        f"leave {open_} undecided, and give another in {len(later) - same - open_}."
    )


def rates_table() -> pd.DataFrame:
    """Return, by claim and split, how often the rule fires without a gain, and with the paper's."""
    rows: dict[Claim, dict] = {claim: {} for claim in CLAIMS}
    for claim, row in rows.items():
        for scheme in SPLITS:
            found = pooled(claim, scheme)
            row[f"false alarms, {scheme}"] = percent(sum(found.rates(0)))
            row[f"power, {scheme}"] = percent(found.rates(claim.printed())[0])
    return _by_claim(rows)


def alarms_sentence() -> str:
    """Say how often the rule fires without a gain, over all claims that can be judged."""
    rates = pd.Series([sum(pooled(c, s).rates(0)) for c in CLAIMS for s in SPLITS]).dropna()
    return (
        f"Without a gain, the rule fires in {rates.mean():.1%} of the trials; claim by claim, in "
        f"{rates.min():.1%} to {rates.max():.1%}."
    )


def show_claims(paper: str) -> None:
    """Show each of a paper's claims with its test, verdicts and forest plot, and the controls."""
    for claim in (claim for claim, name in CLAIMS.items() if name == paper):
        text = escape(claim.text[0].upper() + claim.text[1:])
        show_html(f'<h3 id="{anchor_of(claim)}">{text}</h3>', claim.text)
        _show_claim(claim)
    if controls := [claim for claim, name in CONTROLS.items() if name == paper]:
        table = gains_table(controls, tuple(DATASETS))
        table = table.set_axis(pd.Index([claim.text for claim in controls], name="comparison"))
        show_table(table, f"Our own comparisons, which help to read {TITLES[paper]}'s verdicts")


def _show_claim(claim: Claim) -> None:
    printed = claim.source
    if not np.isnan(claim.printed()):
        source = claim.source[0].lower() + claim.source[1:]
        printed = f"The paper's gain is {signed(claim.printed())} ({source.removesuffix('.')})."
    say(f"{claim.how} {printed}")
    show_figure(plot_claim(claim), f"By data set and pooled: whether {claim.text}.")
    rows = {}
    for scheme, split in SPLITS.items():
        found = pooled(claim, scheme)
        rows[split] = {
            "verdict": verdict_of(claim, scheme),
            "pooled gain": interval_of(found),
            **({"against": found.rival} if len(claim.rivals) > 1 else {}),
            "in favour": f"{(found.gains.get(found.rival, np.zeros(0)) > 0).sum()} of "
            f"{len(found.gains)}",
            "spread": found.spread,
        }
    show_table(
        pd.DataFrame(rows).rename_axis("on"), "The verdicts, and how much the data sets disagree"
    )
    reasons = {split: untested(claim, scheme) for scheme, split in SPLITS.items()}
    first, second = reasons.values()
    for split, own in ({"both splits": first} if first.equals(second) else reasons).items():
        parts = [f"{listing(names)} ({why})" for why, names in own.groupby(own).groups.items()]
        if parts:
            say(f"Left out on {split}: {'; '.join(parts)}.")


def _by_claim(rows: Mapping[Claim, Mapping]) -> pd.DataFrame:
    papers = CLAIMS | CONTROLS
    table = pd.DataFrame({f"{TITLES[papers[c]]}: {c.text}": row for c, row in rows.items()}).T
    return table.rename_axis("claim")
