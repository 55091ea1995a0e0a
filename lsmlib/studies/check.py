"""Checking a study without computing its costly factors."""

from dataclasses import dataclass
from pathlib import Path

from lsmlib.core.factor import Factor
from lsmlib.core.study import Study
from lsmlib.studies.cautions import inventory_cautions
from lsmlib.studies.load import load_study


@dataclass(frozen=True, eq=False, repr=False)
class Check:
    """A sound study without its costly layers, which may yet prove constant."""

    study: Study

    def __repr__(self) -> str:
        study, usable = self.study, len(self.study.landslides)
        cells, size = study.units.noun, " by ".join(f"{length:,}" for length in study.shape)
        lines = [
            f"{study.name}: no problems found.",
            f"{size} {study.units}, in {study.crs.name}; {study.cells:,} {cells} can be mapped",
            *(f"  {n:,} {cells} lack data for {name}" for name, n in study.missing.items()),
            *[f"  {study.extrapolated:,} lie outside the surveyed area"] * bool(study.extrapolated),
            f"Landslides: {usable:,} usable of {usable + sum(study.dropped.values()):,}",
            *(f"  {n:,} dropped: {reason}" for reason, n in study.dropped.items()),
            f"Factors: {len(study.factors)}",
            *(f"  {name}: {_describe(factor)}" for name, factor in study.factors.items()),
            *(f"  {name} is left out: {reason}" for name, reason in study.left_out.items()),
            *(f"Exposure: {name}" for name in study.context.exposure),
            *(f"Note: {text}" for text in study.notes),
            *(f"Caution: {text}" for text in inventory_cautions(study)),
        ]
        return "\n".join(lines)


def _describe(factor: Factor) -> str:
    detail, names = factor.unit, factor.categories
    if names:
        detail = f"{len(names)} classes: {'; '.join(names[:30])}{'; …' * (len(names) > 30)}"
    return f"{factor.kind}, {detail}" if detail else factor.kind


def check_study(path: str | Path) -> Check:
    """Read all of a study's files, and say what it holds, or raise all its problems."""
    return Check(load_study(path, costly=False))
