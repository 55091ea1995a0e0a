"""``lsmlib apply``: a run's model and class limits on another area, or on a scenario."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pyproj import CRS

from lsmlib.catalog import study_file
from lsmlib.core.errors import InputError, suggestion
from lsmlib.core.factor import Factor
from lsmlib.core.language import Number, Text, paragraph, share
from lsmlib.core.study import MAPPED, Study
from lsmlib.factors.reach import DEFAULT_ANGLE
from lsmlib.io.columns import class_key
from lsmlib.io.files import offline
from lsmlib.learn.added import recoded, with_zones_round
from lsmlib.learn.pipelines import susceptibility
from lsmlib.learn.samples import draw_samples, level, positions
from lsmlib.maps.files import read_index
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.plan import Plan
from lsmlib.maps.surface import Surface, compute_surfaces, surface_of
from lsmlib.maps.trust import Applicability, applicable
from lsmlib.maps.verdict import Verdict
from lsmlib.report import wording
from lsmlib.report.briefing import Briefing
from lsmlib.report.display import listing
from lsmlib.report.handover import start_polygons
from lsmlib.report.map_plots import plot_classes, plot_surfaces
from lsmlib.report.record import angle
from lsmlib.report.sheet import sheet_terrain
from lsmlib.runs.judging import add_score, landslides_seen, unfair_scoring
from lsmlib.runs.publish import check_folder, publishing
from lsmlib.runs.result import Result
from lsmlib.runs.stored import (
    SETTINGS,
    Record,
    StoredRun,
    cell_size_of,
    classes_of,
    layout_of,
    read_record,
    restore_applicability,
    restore_run,
)
from lsmlib.studies.ground import UPSAMPLED
from lsmlib.studies.load import load_target

# Slope and curvature change with the cells' size. Within this share, they hardly do.
CELL_TOLERANCE = 0.05
REMADE = Text("The first map's method could not be repeated exactly, so classes may differ.")
SEEN = Text("Landslides recorded here helped to make the map, so they cannot test it.")
COARSE = Text("The heights here are known in less detail, so slopes may be rated too low.")


def study_for(record: Record, study: str | Path) -> Study:
    """Open a study as a run's model needs it."""
    area = matched(load_target(study_file(study), record.added_factors, record.factors), record)
    return replace(area, synthetic=area.synthetic or record.synthetic)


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
        elif own.source == wanted.source and own.area != wanted.area:
            yield f"the factor {name!r} needs the model's `area`, {wanted.area:g}."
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


@offline()
def apply_run(folder: str | Path, study: str | Path, out: str | Path) -> Result:
    """Map a study with the model and class limits of the run in ``folder``, and write to ``out``.

    The study needs no landslides. If it has some that give a fair score, the map is scored on them;
    and where it covers the run's own area, the change is written too.

    Parameters
    ----------
    folder
        The folder of an earlier run.
    study
        A study file, or a known study's name.
    out
        The folder for the results.

    Returns
    -------
    Result
        What was found. It shows itself in a notebook, and has the ``metrics``.
    """
    folder, out = Path(folder).expanduser(), Path(out).expanduser()
    record = read_record(folder)
    area = study_for(record, study)
    if is_same_ground := layout_of(area) == record.layout and area.crs == CRS(record.crs):
        area = _with_runs_angle(area, record)
    check_folder(out, "apply", area, [folder / SETTINGS])
    terrain, run = sheet_terrain(area), restore_run(folder, record)
    result = Result(area, command="apply")
    domain = restore_applicability(folder, run)
    surfaces = compute_surfaces(_rated, (run.model, domain), area)
    surface = replace(surfaces.pop("index"), name=record.name, model=run.model)
    classes = ClassMap(surface, np.array(record.class_breaks))
    before = read_index(folder, area) if is_same_ground else None
    given = {"run": folder, "study": str(study), "training": record.training_sha256}
    with publishing(out) as staging:
        polygons = start_polygons(staging, classes)
        briefing = _findings(result, Plan(classes, surfaces), before, run, domain, folder)
        result.write(staging, replace(briefing, terrain=terrain, polygons=polygons), given)
    return result


def _rated(models: tuple, table: pd.DataFrame) -> dict[str, np.ndarray]:
    model, domain = models
    return {"index": susceptibility(model, table), **applicable(domain, table)}


def _findings(
    result: Result,
    plan: Plan,
    before: Surface | None,
    run: StoredRun,
    domain: Applicability,
    folder: Path,
) -> Briefing:
    """Add to a result what is to be said of a new map, and of its change from the run's own."""
    record, classes, area = run.record, plan.classes, result.study
    result.metrics |= {"mapped_model": record.name, "class_breaks": record.class_breaks}
    result.say(
        *wording.synthetic(area),
        f"This map of “{area.name}” uses the model {record.name} from “{record.study}”.",
    )
    scenario = _scenario(result, run, classes.surface, before) if before else []
    result.metrics["scenario"] = bool(scenario)
    upsampled = [note for note in area.notes if UPSAMPLED in note]
    result.say(*scenario, *run.notes, *upsampled)
    warnings = [*scenario, *[REMADE] * bool(run.notes), *[COARSE] * bool(upsampled)]
    name = "Scenario: " * bool(scenario) + area.name
    result.figure(plot_classes({name: classes}), "map", "Classes, with the run's own limits.")
    unlike = _unlike(result, domain, plan.surfaces["applicability"])
    if before:
        changes = _change(result, classes, ClassMap(before, classes.breaks))
        plan = Plan(classes, {**plan.surfaces, **changes})
    if scenario and "share_moved_up" in result.metrics:
        up, down = (share(result.metrics[f"share_moved_{way}"]) for way in ("up", "down"))
        said = Text(
            "Ground that moves to a higher class: {up}; to a lower: {down}.", up=up, down=down
        )
        warnings[0] = paragraph(warnings[0], said)
    verdict = _score(result, classes, run)
    if verdict.grade == "untested" and before and not (scenario or run.notes):
        verdict = _runs_verdict(folder)
    if result.metrics.get("landslides_seen_in_training") and verdict.grade == "untested":
        warnings.append(SEEN)
    result.account()
    title = wording.title(area)
    result.say(*wording.runout(plan), *angle(plan), wording.grade(verdict))
    title = Text("Scenario. {title}", title=title) if scenario else title
    return Briefing(plan, title, verdict, warnings=[*warnings, unlike])


def _with_runs_angle(area: Study, record: Record) -> Study:
    """Keep a run's angle of reach if it was stated, or measured and safer than the default."""
    own, angle = area.context, record.reach_angle
    is_kept = angle and (not record.reach_outlines or angle < DEFAULT_ANGLE)
    if not is_kept or (own.reach_angle and not own.measured):
        return area
    return replace(area, context=replace(own, reach_angle=angle, measured=record.reach_outlines))


def _scenario(result: Result, run: StoredRun, now: Surface, before: Surface) -> list[str]:
    """Say if a map of the run's own ground comes from other layers than the run's."""
    study, X = now.study, run.samples.X
    X = X[study.status.take(level(X, "cell")) == MAPPED]
    found = study.table(level(X, "cell"), list(X))
    changed = [name for name in X if not found[name].equals(X[name].reset_index(drop=True))]
    moves = any((np.abs(now.layer[w] - before.layer[w]) > 1e-4).any() for w in study.windows())
    # A model that is not quite the run's moves the index by itself.
    if not moves or (run.notes and not changed):
        return []
    said = [Text("This is a SCENARIO with changed data, and no map of the ground as it is.")]
    if changed:
        result.say(f"The factors that differ from the run's: {listing(changed)}.")
        names = wording.some(list(wording.subjects(study, changed)), 6)
        said.append(Text("What was changed: {names}.", names=names))
    return [paragraph(*said)]


def _unlike(result: Result, applicability: Applicability, inside: Surface) -> str:
    """Say how much of the ground is unlike the training data, and in what."""
    area = result.study
    result.metrics["share_not_applicable"] = outside = round(float(1 - inside.values().mean()), 6)
    text: str = Text(
        "{share} of the map is unlike the ground that its method learnt from: no test holds there.",
        share=Number(f"{outside:.1%}"),
    )
    result.say(text)
    if outside >= 0.01:
        step = max(1, int(outside * area.cells) // 2000)
        parts = (area.mapped_cells(window) for window in area.windows())
        cells = np.concatenate([part[inside.layer.take(part) == 0][::step] for part in parts])
        causes = applicability.causes(area.table(cells))
        causes = causes[causes >= min(0.1, causes.max())]
        named = listing(f"{name} (on {share(part)} of it)" for name, part in causes.items())
        result.say(f"That ground differs most in {named}.")
        names = wording.some(wording.subjects(area, list(causes.index)), 4)
        text = paragraph(text, Text("That ground differs most in {names}.", names=names))
    chart = plot_surfaces({"applicability": replace(inside, study=replace(area, surveyed=None))})
    result.figure(chart, "applicability", "Where the ground is like the model's training data.")
    return text


def _change(result: Result, classes: ClassMap, before: ClassMap) -> dict[str, Surface]:
    """Compare a map with the run's own, on the ground that both map."""
    study, now = classes.surface.study, classes.surface.layer
    count = len(classes.names) + 1
    moved = np.zeros(count**2)
    for window in study.windows():
        pairs = (before[window].astype(int) * count + classes[window]).ravel()
        km2 = study.units.areas(np.arange(len(pairs)) + study.units.first(window)) / 1e6
        moved += np.bincount(pairs, km2 if study.units.cover_area else None, count**2)
    table = np.reshape(moved, (count, count))[1:, 1:]
    if not table.sum():
        return {}
    up, down = np.triu(table, 1).sum() / table.sum(), np.tril(table, -1).sum() / table.sum()
    result.metrics |= {
        "share_moved_up": round(float(up), 6),
        "share_moved_down": round(float(down), 6),
    }
    result.say(
        f"Against the run's own map, {up:.1%} moves to a higher class, and {down:.1%} lower."
    )
    index = pd.Index(classes.names, name="before")
    measure = "The km²" if study.units.cover_area else "The rows"
    caption = f"{measure} that move from each class (rows) to each (columns)"
    result.table(pd.DataFrame(table, index, classes.names), "change", caption)

    def steps(window: slice) -> np.ndarray:
        old = before[window].astype(int)
        return np.where(old > 0, classes[window] - old, np.nan)

    surfaces = {
        "change": surface_of(study, "change", lambda w: now[w] - before.surface.layer[w]),
        "class_change": surface_of(study, "class_change", steps),
    }
    if up or down:
        result.figure(
            plot_surfaces({"change": surfaces["change"]}), "change", "The index's change."
        )
        result.say("The change is what the model associates with the new layer, and no forecast.")
    return surfaces


def _score(result: Result, classes: ClassMap, run: StoredRun) -> Verdict:
    """Score the map if its landslides allow that. Those that trained it earn it no good word."""
    study = classes.surface.study
    if reasons := unfair_scoring(study):
        result.say("The map is not scored here.", *reasons)
        sizes = {"cells": classes.cells.sum(axis=0), "share": classes.area.sum(axis=0)}
        table = pd.DataFrame(sizes, classes.names).eval("share = share / share.sum()")
        result.table(table, "classes", "The size of each class")
        return Verdict()
    record, places = run.record, positions(run.samples.landslides.X)
    seen = landslides_seen(study, places, CRS(record.crs), record.cell_size or 0)
    result.metrics["landslides_seen_in_training"] = seen
    bias = [
        f"The model was fitted on {seen:,} of these {len(study.landslides):,} landslides, or on "
        "others in the same places. Those that trained it flatter its score."
    ] * bool(seen)
    result.say(*bias)
    verdict = add_score(result, classes, draw_samples(study))
    return Verdict() if seen and verdict.grade != "poor" else verdict


def _runs_verdict(folder: Path) -> Verdict:
    """Return the verdict on a run's own map. ``model/`` may have come alone."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return Verdict.read(json.loads((folder / "metrics.json").read_bytes())["verdict"])
    return Verdict()
