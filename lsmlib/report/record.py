"""What the report tells whoever checks the work, in English and in the field's words."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
import pandas as pd

from lsmlib.core.chapters import PAPERS, chapter_class, entry_title
from lsmlib.core.percent import percent
from lsmlib.core.study import Study
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.plan import Plan
from lsmlib.maps.surface import Surface
from lsmlib.maps.verdict import Verdict
from lsmlib.report.display import extrapolation_statement, listing, show_html, skill_statement
from lsmlib.report.live import live_map
from lsmlib.report.wording import public, reference_system, some
from lsmlib.statistics.ranking import Estimate
from lsmlib.twins.recipe import TWINS, recipe

HELD_OUT = (
    "The fair test of the classes is the spatial cross-validation: each region was mapped without "
    "its own landslides, with classes of the same sizes. A test split below is another test."
)


def method(chapter: str, model: str) -> str:
    """Name a run's model for someone who has not read its notebook."""
    if chapter in PAPERS:
        return f"the method of the {chapter_class(chapter).title} paper ({model})"
    kind = f"the model “{model}”"
    if chapter != "compare":
        return kind
    if model in PAPERS:
        kind = f"the method of the {entry_title(model)} paper"
    elif model == "lsmlib":
        kind = "a blend of forests, boosted trees and regressions"
    return f"{kind}, which scored best in a contest"


def quality(skill: Sequence[float], checks: pd.Series) -> str:
    """Give the headline score, and beside it the worst of the checks."""
    text = skill_statement(*skill)
    if checks.empty:
        return text
    worst = f"{checks.min():.2f}, for {checks.idxmin()}"
    if len(checks) == 1:
        return f"{text} Its one further check scores {worst}."
    return f"{text} The worst of its {len(checks)} further checks scores {worst}."


def against_slope(verdict: Verdict) -> list[str]:
    """Give the AUC of slope alone, and the map's lead over it."""
    if verdict.slope_alone is None:
        return []
    lead = " to ".join(f"{end:+.2f}".replace("-", "−") for end in verdict.lead)
    return [
        f"Slope alone scores {verdict.slope_alone:.2f}. The map leads by {lead} (95% interval)."
    ]


def beaten(stronger: pd.Series) -> list[str]:
    """Say if other methods of the same run do clearly better than the map's."""
    if stronger.empty:
        return []
    best = f"“{entry_title(str(stronger.index[0]))}”, with {stronger.iloc[0]:.2f}"
    found = f"another method scores clearly better: {best}"
    if len(stronger) > 1:
        found = f"{len(stronger)} other methods score clearly better, led by {best}"
    found += ". A lead is clear when it is steady from place to place, however small"
    wider = "The command “lsmlib run compare” holds a wider contest, and maps with its winner."
    return [f"In regions kept back for testing, {found}. {wider}"]


def disagreement(alike: pd.Series) -> list[str]:
    """Say how far methods that score alike agree on the classes."""
    if alike.empty:
        return []
    ends = " to ".join(dict.fromkeys(map(percent, (alike.min(), alike.max()))))
    names = listing(entry_title(str(name)) for name in alike.index[:4])
    names = f"among them {names}" if len(alike) > 4 else names
    subject = "One other method scores" if len(alike) == 1 else f"{len(alike)} other methods score"
    return [
        f"{subject} about as well ({names}). Cut to classes of the same sizes, such a map gives "
        f"this one's class to {ends} of the ground."
        + " So the class of one spot is far less sure than the broad pattern."
        * bool(alike.min() < 0.8)
    ]


def data(study: Study, plan: Plan | None) -> list[str]:
    """Describe the study, the factors that the map rests on, and what was overruled."""
    lost = sum(study.dropped.values())
    more = f" ({lost:,} more were left out)" * bool(lost)
    found = [
        f"{len(study.landslides):,} landslides{more}, on {study.cells:,} {study.units}, in "
        f"{reference_system(study)}."
    ]
    if plan:
        used, offered = plan.factors, len(study.factors)
        of = f"{len(used)} of the study's {offered}" if len(used) < offered else len(used)
        found += [f"The map rests on {of} factor{'s' * (offered > 1)}: {some(used, 15)}."]
        found += angle(plan)
    if (known := public(study)) and known.flaw:
        found.append(f"This data set has a known flaw. {known.flaw.replace('`', '')}")
    return [*found, *(f"Stated by the map's maker: {text}" for text in study.overruled)]


def angle(plan: Plan) -> list[str]:
    """Say where the angle of reach is from."""
    context = plan.study.context
    source = "the default, which few slides of 10,000 m³ outrun (after Corominas 1996)"
    if context.measured:
        source = f"which nine in ten of {context.measured:,} mapped outlines exceed"
    elif context.reach_angle:
        source = "as the study file gives it"
    return [f"The angle of reach is {plan.angle:g}°, {source}."] if plan.angle else []


def against_the_truth(surface: Surface, found: Sequence[str] | Mapping[str, str]) -> list[str]:
    """Say what was planted in a synthetic data set of ours, and how much of it a method found."""
    study, name = surface.study, surface.study.name.removeprefix("synthetic:")
    if not (study.truth and study.grid and name in TWINS):
        return []
    twin, step = recipe(name), max(1, study.cells // 200_000)
    cells = np.concatenate([study.surveyed_cells(rows)[::step] for rows in study.windows()])
    truth = study.truth.take(cells).astype(float)
    own, best = (
        truth[np.argsort(-index, kind="stable")[: len(cells) // 10]].sum() / truth.sum()
        for index in (surface.layer.take(cells), truth)
    )
    caught = (
        f"The highest tenth of the map holds {percent(own)} of the landslides that the truth "
        f"expects, where the truth's own highest tenth holds {percent(best)}."
    )
    if twin.table:
        ranks = pd.DataFrame([surface.layer.take(cells), truth]).T.corr("spearman").iloc[0, 1]
        return [
            f"Planted here is one weight for each class of all {len(twin.planted)} factors, to "
            "match the paper's counts. None is mere noise, though some are weak, or repeat another."
            f" Of them the screening drops {listing(n for n in twin.planted if n not in found)}. "
            f"The map's index has a rank correlation of {ranks:.2f} with the truth. {caught}"
        ]
    if isinstance(found, Mapping) and twin.zones:
        first = {zone: next(iter(each.drivers)) for zone, each in twin.zones.items()}
        hits = [zone for zone in first if found.get(zone) == first[zone]]
        return [
            f"Planted as the strongest driver is {listing(f'{d} in {z}' for z, d in first.items())}"
            f". The forests rank it first in {len(hits)} of the {len(first)} zones. {caught}"
        ]
    said = [f"Planted here are {listing(twin.planted)}."]
    said += ["A dated landslide also follows its year's rain."] * bool(study.rain)
    if not isinstance(found, Mapping):
        missed = [name for name in twin.planted if name not in found]
        said += [f"The screening keeps all {f'but {listing(missed)}' if missed else 'of them'}."]
        if more := [name for name in found if name not in (*twin.planted, *twin.noise)]:
            said += [f"It also keeps {listing(more)}, with no effect of their own."]
        if twin.interaction:
            factor, partner = twin.interaction.factor, twin.interaction.partner
            fate = "lost" if factor in missed else "kept"
            said += [f"The factor {factor}, which acts only through {partner}, is {fate}."]
        if twin.noise:
            kept = listing(name for name in twin.noise if name in found)
            said += [f"Of the pure noise, {listing(twin.noise)}, it keeps {kept}."]
    return [" ".join([*said, caught])]


FIXED = "This model learns nothing, so its refits cannot differ and its uncertainty says nothing."


def show_summary(
    classes: ClassMap,
    skill: Estimate,
    surfaces: Mapping[str, Surface],
    importance: pd.Series,
    cautions: Sequence[str],
) -> None:
    """Show what a reader must know before using the map.

    Parameters
    ----------
    classes
        The class map.
    skill
        From :func:`winner_estimate`.
    surfaces
        Surfaces by kind, such as ``"uncertainty"``.
    importance
        From :func:`fold_importance`.
    cautions
        Further sentences.
    """
    study, name = classes.surface.study, classes.surface.name
    whole = "area" if study.units.cover_area else "rows without a landslide"
    cells = (classes.area if study.units.cover_area else classes.ground).sum(axis=0)
    leading = listing(importance[importance > 0].index[:3], "no factor")
    points = [
        *(["This study is synthetic: it is not a real place."] if study.synthetic else []),
        skill_statement(skill.value, skill.low, skill.high),
        f"The map comes from the model “{entry_title(name)}”, fitted on {study.name}'s "
        f"landslides. It leans most on {leading}.",
        f"The class “{classes.names[-1]}” covers {percent(cells[-1] / cells.sum())} of the "
        f"{whole}. On average {percent(surfaces['stability'].values().mean())} of refits "
        "give a place its class.",
        *extrapolation_statement(study),
        f"{1 - surfaces['applicability'].values(surveyed=True).mean():.1%} of the "
        f"{'surveyed area' if study.surveyed else 'map'} is unlike the training data. The score "
        "does not hold there.",
        *([] if surfaces["uncertainty"].values().any() else [FIXED]),
        *cautions,
        "The index ranks places. It is not a probability of failure, says nothing of when or how "
        "far a slope will move, and does not replace a site investigation.",
    ]
    items = "".join(f"<li>{escape(point)}</li>" for point in points)
    show_html(f"<ul>{items}</ul>", "\n".join(points))


def show_explorer(classes: ClassMap, surfaces: Mapping[str, Surface]) -> None:
    """Show the live map by itself, with the doubts that the trust surfaces raise.

    Parameters
    ----------
    classes
        The class map.
    surfaces
        Surfaces by kind, such as ``"uncertainty"``.
    """
    page, style = escape(live_map(Plan(classes, surfaces))), "width:100%;height:min(84vh,680px)"
    frame = f'<iframe title="Live map" style="{style};border:0" srcdoc="{page}"></iframe>'
    show_html(frame, "A map to pan and zoom.")
