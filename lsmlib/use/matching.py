"""Seeing that a study's factors mean what a stored model's did."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from pyproj import CRS

from lsmlib.core.errors import InputError
from lsmlib.core.factor import Factor
from lsmlib.core.study import Study
from lsmlib.inputs.columns import class_key
from lsmlib.inputs.problems import suggestion
from lsmlib.sampling.derived import recoded, with_zones_round
from lsmlib.use.stored import Record, cell_size_of, classes_of, layout_of

# Slope and curvature change with the cells' size. Within this share, they hardly do.
CELL_TOLERANCE = 0.05


def matched(study: Study, record: Record) -> Study:
    """Return the study with the model's factors, classes and zones, or raise all that differs."""
    if problems := [*_unit_problems(study, record), *_factor_problems(study, record)]:
        raise InputError(*(f"{study.name}: {problem}" for problem in problems))
    layers = {name: study.layers[name] for name in record.factors}
    for name in record.classes_seen:
        positions = _positions(study.factors[name].categories, record.factors[name].categories)
        layers[name] = recoded(study, layers[name], positions, np.float32)
    return _with_zones(replace(study, factors=record.factors, layers=layers), record)


def _unit_problems(study: Study, record: Record) -> Iterator[str]:
    if {study.units.noun, record.units} == {"cells", "units"}:
        yield (
            f"the model was fitted on {record.units}, and this study has {study.units.noun}. Give "
            "both study files the same `units`."
        )
    size, wanted = cell_size_of(study), record.cell_size
    if size and wanted and abs(size / wanted - 1) > CELL_TOLERANCE:
        yield (
            f"its cell size is {size:.4g} m, and the model's was {wanted:.4g} m. Add "
            f"`cell_size: {wanted:.4g}` if your data are as fine as that, or make a new run."
        )


def _factor_problems(study: Study, record: Record) -> Iterator[str]:
    for name, wanted in record.factors.items():
        if (own := study.factors.get(name)) is None:
            others = [other for other in study.factors if other not in record.factors]
            hint = f" {suggestion(name, others)}" if others else ""
            yield f"the model needs the factor {name!r}, which is missing.{hint}"
        elif own.kind != wanted.kind:
            yield f"the factor {name!r} is {own.kind}, and the model's was {wanted.kind}."
        elif own.unit.strip().casefold() != wanted.unit.strip().casefold():
            yield (
                f"the factor {name!r} has {_unit(own)}, and the model's had {_unit(wanted)}. Bring "
                "its values to the model's unit, and state that as `unit`."
            )
        elif own.source == wanted.source and own.reach != wanted.reach:
            yield (
                f"the factor {name!r} has a `radius` or `area` of {own.reach or 'none'}, and the "
                f"model's had {wanted.reach or 'none'}."
            )
        elif own.categories:
            known, found = record.classes_seen[name], classes_of(study, name)
            if new := [c for c, k in zip(found, _positions(found, known), strict=True) if k < 0]:
                yield (
                    f"the factor {name!r} has classes that the model never met: {'; '.join(new)}. "
                    f"With `names`, call each by one that it knows: {'; '.join(known)}."
                )


def _with_zones(study: Study, record: Record) -> Study:
    if not record.zones:
        return replace(study, zones=None, zone_names=())
    if record.zone_centres:
        if layout_of(study) != record.layout or study.crs != CRS(record.crs):
            raise InputError(
                f"{study.name}: the model has a sub-model for each part of its own area, and those "
                "fit no other. Give both studies `zones` that mean the same, or use another method."
            )
        return with_zones_round(study, np.array(record.zone_centres))
    positions = _positions(study.zone_names, record.zones)
    if not study.zones or min(positions) < 0:
        raise InputError(
            f"{study.name}: the model needs `zones` among {'; '.join(record.zones)}, and this "
            f"study has {'; '.join(study.zone_names) or 'none'}."
        )
    zones = recoded(study, study.zones, positions, np.int16)
    return replace(study, zones=zones, zone_names=tuple(record.zones))


def _positions(names: Sequence[str], known: Sequence[str]) -> list[int]:
    """Return where each name stands among the known ones, in any spelling; or −1."""
    places = {class_key(name): k for k, name in enumerate(known)}
    return [known.index(n) if n in known else places.get(class_key(n), -1) for n in names]


def _unit(factor: Factor) -> str:
    return f"the unit {factor.unit!r}" if factor.unit else "no unit"
