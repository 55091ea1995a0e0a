"""What a sound study holds: its ledger, its factors at a glance, and what is doubtful."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.factor import Factor
from lsmlib.core.language import Text
from lsmlib.core.percent import percent
from lsmlib.core.study import MAPPED, Study
from lsmlib.studies.load import load_study

REPEAT, _SAMPLE = "repeats another row in every column", 40_000


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """A sound study. A large one lacks its costly layers, which may yet prove constant."""

    study: Study

    def __repr__(self) -> str:
        study, profiles = self.study, factor_profiles(self.study)
        cells, size = study.units.noun, " by ".join(f"{length:,}" for length in study.shape)
        lines = [
            f"{study.name}: no problems found.",
            f"{size} {study.units}, in {study.crs.name}; {study.cells:,} {cells} can be mapped",
            *[f"  {study.extrapolated:,} lie outside the surveyed area"] * bool(study.extrapolated),
        ]
        for what, entry in study.ledger.items():
            subject = what[0].upper() + what[1:]
            lines.append(f"{subject}: {entry['used']:,} usable of {entry['read']:,}")
            lines += [f"  {n:,} dropped: {reason}" for reason, n in entry["left_out"].items()]
        lines.append(f"Factors: {len(study.factors)}")
        for name, factor in study.factors.items():
            seen = "computed in the run"
            if name in profiles.index:
                span, commonest, area = profiles.loc[name]
                seen = f"{span}; commonest {commonest}; own AUC {area:.3f}"
            names = "; ".join(factor.categories[:30]) + "; …" * (len(factor.categories) > 30)
            detail = f"{len(factor.categories)} classes: {names}" if names else factor.unit
            lines += [f"  {name}: {factor.kind}{detail and ', ' + detail}", f"    {seen}"]
        lines += [f"  {name} is left out: {reason}" for name, reason in study.left_out.items()]
        lines += [f"Exposure: {name}" for name in study.context.exposure]
        lines += [f"Overruled: {text}" for text in study.overruled]
        lines += [f"Note: {text}" for text in study.notes]
        lines += [f"Caution: {text}" for text in inventory_cautions(study)]
        return "\n".join(lines)


def check_study(path: str | Path) -> Check:
    """Read all of a study's files, and say what it holds, or raise all its problems."""
    return Check(load_study(path, costly=False))


def ledger_table(study: Study) -> pd.DataFrame:
    """Return the ledger with one row a subject, and its reasons in words."""
    table = pd.DataFrame.from_dict(study.ledger, "index")
    reasons = ("; ".join(f"{n:,} ({why})" for why, n in out.items()) for out in table["left_out"])
    table["left out"] = [text or "none" for text in reasons]
    return table.drop(columns="left_out")


def factor_profiles(study: Study) -> pd.DataFrame:
    """Return each factor's range, its commonest value, and the AUC that it reaches alone.

    They are of the landslides and up to 40,000 other places. A measurement counts in its better
    direction. Classes, and eight sectors of a bearing, are rated on one half, and scored on
    the other.
    """
    slides, step = study.landslides["cell"].to_numpy(), study.cells // _SAMPLE + 1
    size = int(np.prod(study.shape))
    drawn = np.random.default_rng(0).choice(size, size // step, replace=False, shuffle=False)
    sought = study.surveyed.take(drawn) if study.surveyed else True
    is_free = (study.status.take(drawn) == MAPPED) & ~np.isin(drawn, study.footprints["cell"])
    others = drawn[is_free & sought]
    cells, y = np.r_[slides, others], np.arange(len(slides) + len(others)) < len(slides)
    rows = {
        name: _profile(study.factors[name], layer.take(cells), y)
        for name, layer in study.layers.items()
    }
    return pd.DataFrame.from_dict(rows, "index", columns=["range", "commonest", "own AUC"])


def _profile(factor: Factor, values: NDArray, y: NDArray) -> tuple[str, str, float]:
    distinct, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    value, span = distinct[counts.argmax()], f"{np.nanmin(values):.4g} to {np.nanmax(values):.4g}"
    said = "flat" if np.isnan(value) else f"{value:.6g}"
    if factor.categories:
        span, said = f"{len(distinct)} classes", factor.categories[int(value)]
    commonest = f"{said} ({percent(counts.max() / len(values))})"
    if factor.kind != "continuous":
        kinds = place if factor.categories else np.nan_to_num(values // 45, nan=8).astype(int)
        half = np.random.default_rng(0).integers(0, 2, len(y))
        pair, size = 2 * kinds + half, 2 * kinds.max() + 2
        rates = (np.bincount(pair, y, size) + y.mean()) / (np.bincount(pair, None, size) + 1)
        _, place, counts = np.unique(rates[pair ^ 1], return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[place]
    area = (ranks[y].mean() - y.sum() / 2) / (~y).sum() if y.any() and not y.all() else np.nan
    return span, commonest, max(area, 1 - area) if factor.kind == "continuous" else area


def inventory_cautions(study: Study) -> list[str]:
    """Say what is doubtful about a study's landslides."""
    places = study.landslide_places()
    count, distinct = len(places) + study.dropped.get(REPEAT, 0), len(np.unique(places, axis=0))
    stacked = Text(
        "The {count} landslides lie in only {few} different cells or places. Are their "
        "coordinates rounded, or the cells too large?",
        count=count,
        few=distinct,
    )
    few = Text("With landslides in only {n} places, a map is little more than a guess.", n=distinct)
    return [
        text for text, holds in ((stacked, distinct < count / 2), (few, distinct < 50)) if holds
    ]
