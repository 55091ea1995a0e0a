"""The stored scores as verdicts, tables and sentences."""

from functools import cache

import pandas as pd

from lsmlib.replication.claims.rule import HOLDS, NO_DIFFERENCE, REVERSED, UNTESTED, Verdict, decide
from lsmlib.replication.claims.stored import SCHEMES, stored_scores
from lsmlib.replication.claims.trials import CONTEST, SETTINGS
from lsmlib.replication.papers.base import Claim
from lsmlib.replication.papers.registry import PAPERS, chapter_class
from lsmlib.replication.runs.display import listing
from lsmlib.statistics.ranking import fold_estimate
from lsmlib.studies.datasets import DATASETS

TITLES = {name: chapter_class(name).title for name in PAPERS}
CLAIMS = {claim: name for name in PAPERS for claim in chapter_class(name).claims}
HELD_OUT, FOLDS = ("AUC", "AUC, zones balanced", "MAE"), SETTINGS["folds"]
SHORT = {
    HOLDS: "▲ HOLDS",
    REVERSED: "▼ REVERSED",
    NO_DIFFERENCE: "no difference",
    UNTESTED: "untested",
}
MOST_BEHIND, LEAD_ON_RASTERS = 0.005, 0.02


@cache
def verdict(claim: Claim, dataset: str, scheme: str = "spatial") -> Verdict:
    """Return a claim's verdict on one data set."""
    try:
        scores = stored_scores(dataset, CLAIMS[claim], scheme)
    except FileNotFoundError:
        return Verdict(UNTESTED, reason="it has not been run yet")
    if claim.measure not in scores:
        return Verdict(UNTESTED, reason=claim.needs)
    return decide(claim.gains(scores[claim.measure]), FOLDS, claim.measure in HELD_OUT)


def effects_table() -> pd.DataFrame:
    """Return the outcome and effect of every claim, data set and kind of fold."""
    rows = []
    for claim in CLAIMS:
        for dataset in DATASETS:
            for scheme in SCHEMES:
                found = verdict(claim, dataset, scheme)
                row = {"paper": TITLES[CLAIMS[claim]], "claim": claim.text, "data set": dataset}
                row |= {"folds": scheme, "outcome": found.outcome, "measure": claim.measure}
                row |= {"against": found.rival, "reason": found.reason}
                effect = found.effect._asdict() if found.effect else {}
                rows.append({**row, **effect, "printed": claim.printed()})
    return pd.DataFrame(rows).rename(columns={"value": "gain"}).drop(columns="error")


def outcomes_table(scheme: str = "spatial") -> pd.DataFrame:
    """Return the outcomes, claims by data sets."""
    rows = {
        f"{TITLES[CLAIMS[c]]}: {c.text}": {
            d: SHORT[verdict(c, d, scheme).outcome] for d in DATASETS
        }
        for c in CLAIMS
    }
    return pd.DataFrame(rows).T


def claim_sentence(claim: Claim) -> str:
    """Say on which data sets a claim holds, is reversed, shows no difference or is untested."""
    parts = []
    for outcome in SHORT:
        where = [dataset for dataset in DATASETS if verdict(claim, dataset).outcome == outcome]
        if where:
            every = "all five" if outcome in (HOLDS, REVERSED) else "any of the five"
            places = f"{every} data sets" if len(where) == len(DATASETS) else listing(where)
            parts.append(f"{outcome.removesuffix(' here')} on {places}")
    return f"It {'; it '.join(parts)}."


def tally(paper: str | None = None, scheme: str = "spatial") -> pd.Series:
    """Count the outcomes of one paper's claims, or of all, over the data sets."""
    claims = [claim for claim in CLAIMS if paper in (None, CLAIMS[claim])]
    found = [verdict(claim, dataset, scheme).outcome for claim in claims for dataset in DATASETS]
    return pd.Series({outcome: found.count(outcome) for outcome in SHORT})


def tally_sentence(paper: str | None = None, scheme: str = "spatial") -> str:
    """Put :func:`tally` into words."""
    counts = tally(paper, scheme)
    return (
        f"In {counts.sum() - counts[UNTESTED]} tests on {scheme} folds, a claim holds in "
        f"{counts[HOLDS]}, is reversed in {counts[REVERSED]} and shows no difference in "
        f"{counts[NO_DIFFERENCE]}."
    )


def contest_table() -> pd.DataFrame:
    """Return each entry's mean spatial AUC on each data set, the best on average first."""
    table = pd.DataFrame({d: stored_scores(d, CONTEST, "spatial")["AUC"].mean() for d in DATASETS})
    order = (table - table.loc["lsmlib"]).mean(axis=1).sort_values(ascending=False).index
    return table.loc[order]


def entry_table() -> pd.DataFrame:
    """Return our entry's lead over the best paper on each data set, and whether it meets our aim.

    The aim is a lead of 0.02 on a raster data set, and to be at most 0.005 behind on a table.
    """
    rows = {}
    for name, dataset in DATASETS.items():
        areas = stored_scores(name, CONTEST, "spatial")["AUC"]
        best = areas[list(TITLES)].mean().idxmax()
        lead = fold_estimate(areas["lsmlib"] - areas[best], FOLDS)
        aim = -MOST_BEHIND if dataset.table else LEAD_ON_RASTERS
        rows[name] = {"best paper": TITLES[best], "our lead": lead.value, "low": lead.low}
        rows[name] |= {"high": lead.high, "aim": aim, "met": lead.value >= aim}
    return pd.DataFrame(rows).T


def contest_sentence() -> str:
    """Say how a plain baseline, and our entry, fare against the best of the papers' pipelines."""
    areas, entry = contest_table(), entry_table()
    plain = (areas.loc["logistic regression"] > areas.loc[list(TITLES)].max()).sum()
    leads, sure = entry["our lead"], entry.index[entry["low"] > 0]
    certainty = f"is beyond chance on {listing(sure)}" if len(sure) else "may be chance on each"
    return (
        f"On the same spatial folds, plain logistic regression scores above all five papers' "
        f"methods on {plain} of the {len(entry)} data sets. Our own blend's lead over the best "
        f"paper is {leads.min():+.3f} to {leads.max():+.3f} in AUC, which {certainty}."
    ).replace(" -0", " −0")


def aim_sentence() -> str:
    """Say where our entry falls short of our aim."""
    short = [name for name, met in entry_table()["met"].items() if not met]
    return f"It falls short on {listing(short)}." if short else "Its mean scores meet that aim."
