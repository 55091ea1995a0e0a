"""The comparison's one-screen summary, and its map to pan and zoom."""

from collections.abc import Mapping, Sequence
from html import escape

from lsmlib.maps.levels import ClassMap
from lsmlib.maps.surface import Surface
from lsmlib.plots.explorer import explorer_html
from lsmlib.runs.display import listing, show_html
from lsmlib.statistics.ranking import Estimate


def skill_statement(skill: Estimate) -> str:
    """Say what an AUC on unseen regions amounts to.

    >>> skill_statement(Estimate(0.52, 0.02, 0.47, 0.57))[:22]
    'This map has no skill:'
    """
    score = f"{skill.value:.2f} (95% interval {max(0, skill.low):.2f} to {min(1, skill.high):.2f})"
    if skill.low <= 0.5:
        return (
            f"This map has no skill: its AUC on unseen regions, {score}, cannot be told from "
            "the 0.5 of a coin. Do not plan by it."
        )
    return (
        f"In regions that it has not seen, the method ranks a landslide above other ground "
        f"{skill.value:.0%} of the time: an AUC of {score}."
    )


def show_summary(
    classes: ClassMap,
    skill: Estimate,
    surfaces: Mapping[str, Surface],
    leading: Sequence[str],
    cautions: Sequence[str],
) -> None:
    """Show what a reader must know before using the map."""
    study = classes.surface.study
    whole, cells = "area" if study.grid else "rows without a landslide", classes.cells.sum(axis=0)
    points = [
        *(["This study is synthetic: it is not a real place."] if study.synthetic else []),
        skill_statement(skill),
        f"The map comes from the entry {classes.surface.name}, fitted on {study.name}'s "
        f"landslides. It leans most on {listing(leading)}.",
        f"The class {classes.names[-1]} covers {cells[-1] / cells.sum():.0%} of the {whole}. On "
        f"average {surfaces['stability'].values().mean():.0%} of refits give a place its class.",
        f"{1 - surfaces['applicability'].values().mean():.1%} of the map is unlike the "
        "training data. The score does not hold there.",
        *cautions,
        "The index ranks places. It is not a probability of failure, says nothing of when or how "
        "far a slope will move, and does not replace a site investigation.",
    ]
    items = "".join(f"<li>{escape(point)}</li>" for point in points)
    show_html(f"<ul>{items}</ul>", "\n".join(points))


def show_explorer(classes: ClassMap, surfaces: Mapping[str, Surface]) -> None:
    """Show a map to pan and zoom, with the classes, the surfaces and the landslides as layers."""
    show_html(explorer_html(classes, surfaces), "A map to pan and zoom.")
