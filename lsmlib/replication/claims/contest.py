"""The contest's stored scores, and our own entry's lead."""

import pandas as pd

from lsmlib.replication.claims.rule import Pooled, pool, weight_of
from lsmlib.replication.claims.stored import stored_record, stored_scores
from lsmlib.replication.claims.trials import CONTEST
from lsmlib.replication.claims.verdicts import LATER, TITLES
from lsmlib.replication.claims.words import interval_of, signed
from lsmlib.replication.runs.display import listing
from lsmlib.studies.datasets import DATASETS

OURS, PLAIN, AIM_ON_RASTERS = "lsmlib", "logistic regression", 0.02


def contest_table() -> pd.DataFrame:
    """Return each entry's mean spatial AUC on each data set, the best on average first."""
    table = pd.DataFrame({d: stored_scores(d, CONTEST, "spatial")["AUC"].mean() for d in DATASETS})
    order = (table - table.loc[OURS]).mean(axis=1).sort_values(ascending=False).index
    return table.loc[order].rename(index=TITLES)


def lead_over(rival: str, datasets: tuple[str, ...] = LATER) -> Pooled:
    """Return our entry's pooled lead over another."""
    areas = contest_table()[list(datasets)]
    leads = (areas.loc[OURS] - areas.loc[rival]).dropna().to_frame(rival)
    sizes = {name: stored_record(name, CONTEST, "spatial")["landslides"] for name in leads.index}
    return pool(leads, pd.Series(sizes).map(weight_of))


def entry_table() -> pd.DataFrame:
    """Return our lead over each other entry, on the data sets that had no part in its design."""
    leads = {name: lead_over(name) for name in contest_table().index.drop(OURS)}
    rows = {
        name: {
            "our lead": interval_of(lead),
            "ahead on": f"{(lead.gains[name] > 0).sum()} of {len(lead.gains)}",
        }
        for name, lead in leads.items()
    }
    return pd.DataFrame(rows).T


def contest_sentence() -> str:
    """Say how a plain baseline, and our entry, fare."""
    areas = contest_table()
    plain = (areas.loc[PLAIN] > areas.loc[list(TITLES.values())].max()).sum()
    return (
        f"On unseen ground, plain logistic regression scores above all the papers' methods on "
        f"{plain} of the {areas.shape[1]} data sets. On the {len(LATER)} that had no part in its "
        f"design, our own blend's lead over it in AUC is {interval_of(lead_over(PLAIN))}."
    )


def aim_sentence() -> str:
    """Say whether our entry meets its two aims."""
    rasters = tuple(name for name in LATER if not DATASETS[name].table)
    lead = lead_over(PLAIN, rasters).value
    leads = {name: lead_over(name) for name in contest_table().index.drop(OURS)}
    behind = [name for name, each in leads.items() if each.value <= 0]
    unsure = [name for name, each in leads.items() if each.value > 0 >= each.low]
    second = f"is not above 0 against {listing(behind)}" if behind else "is above 0 against all"
    doubt = f", but may be chance against {listing(unsure)}" if unsure else ""
    return (
        f"On the later rasters, {listing(rasters)}, it leads logistic regression by "
        f"{signed(lead)}, which {'meets' if lead >= AIM_ON_RASTERS else 'falls short of'} the "
        f"first aim. Its pooled lead {second}{doubt}."
    )
