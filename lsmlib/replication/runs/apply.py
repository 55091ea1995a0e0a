"""``lsmlib apply``: a run's model and class limits on another area, or on a scenario."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from pyproj import CRS
from scipy.spatial import KDTree

from lsmlib.catalog import study_file
from lsmlib.core.study import Study
from lsmlib.maps.files import read_index, write_maps
from lsmlib.maps.levels import ClassMap
from lsmlib.maps.surface import Surface, predict_maps, surface_of
from lsmlib.maps.trust import applicability_of
from lsmlib.planning.files import write_plan
from lsmlib.planning.plan import Plan
from lsmlib.plots.maps import plot_classes, plot_surfaces
from lsmlib.replication.runs import wording
from lsmlib.replication.runs.briefing import store
from lsmlib.replication.runs.publish import check_folder
from lsmlib.replication.runs.sheet import Sheet
from lsmlib.sampling.samples import draw_samples, positions
from lsmlib.studies.inventory import MIN_LANDSLIDES
from lsmlib.studies.target import load_target
from lsmlib.use.matching import matched
from lsmlib.use.stored import SETTINGS, StoredRun, layout_of, read_record, restore_run


def apply_run(folder: str | Path, study: str | Path, out: str | Path) -> Sheet:
    """Map a study with the model and class limits of the run in ``folder``, and write to ``out``.

    The study needs no landslides. If it has some, the map is scored on them; and where it covers
    the run's own area, the change is written too.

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
    Sheet
        What was found. It shows itself in a notebook, and has the ``metrics``.
    """
    folder, out = Path(folder).expanduser(), Path(out).expanduser()
    record = read_record(folder)
    area = matched(load_target(study_file(study), record.added_factors), record)
    area = replace(area, synthetic=area.synthetic or record.synthetic)
    is_scenario = layout_of(area) == record.layout and area.crs == CRS(record.crs)
    if is_scenario and not area.context.reach_angle:
        own = replace(area.context, reach_angle=record.reach_angle, measured=record.reach_outlines)
        area = replace(area, context=own)
    check_folder(out, inputs=[*area.files, folder / SETTINGS])
    run = restore_run(folder, record)
    surface = predict_maps({record.name: run.model}, area)[record.name]
    classes, sheet = ClassMap(surface, np.array(record.class_breaks)), Sheet("apply", area)
    sheet.metrics |= {"mapped_model": record.name, "class_breaks": record.class_breaks}
    sheet.say(f"This map of “{area.name}” uses the model {record.name} from “{record.study}”.")
    sheet.figure(plot_classes({area.name: classes}), "map", "Classes, with the run's own limits.")
    surfaces = _applicability(sheet, run, area)
    if is_scenario:
        surfaces |= _change(sheet, classes, folder)
    _score(sheet, classes, run)
    sheet.gaps()
    given = {"run": str(folder), "study": str(study), "training": record.training_sha256}
    plan, model = Plan(classes, surfaces), f"the model {record.name}, fitted on {record.study}"
    for sentence in wording.reach(plan):
        sheet.say(sentence)

    def write(staging: Path) -> None:
        write_maps(staging, classes, surfaces)
        notes = wording.sheet_notes(plan, model, date.today(), "The report has its scores.")
        store(staging, write_plan(staging, plan, wording.title(area), notes).tables, {})

    sheet.publish(out, area.name, given, write)
    return sheet


def _applicability(sheet: Sheet, run: StoredRun, area: Study) -> dict[str, Surface]:
    surfaces = applicability_of(run.model, run.samples).maps(replace(area, surveyed=None))
    sheet.metrics["share_not_applicable"] = outside = round(
        float(1 - surfaces["applicability"].values().mean()), 6
    )
    sheet.say(f"{outside:.1%} of the map is unlike the training data: no score holds there.")
    chart = plot_surfaces({"applicability": surfaces["applicability"]})
    sheet.figure(chart, "applicability", "Where the ground is like the model's training data.")
    return surfaces


def _change(sheet: Sheet, classes: ClassMap, folder: Path) -> dict[str, Surface]:
    """Compare a map with the run's own, on the ground that both map."""
    study, now = classes.surface.study, classes.surface.layer
    before = ClassMap(read_index(folder, study), classes.breaks)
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
    sheet.metrics |= {
        "share_moved_up": round(float(up), 6),
        "share_moved_down": round(float(down), 6),
    }
    sheet.say(f"Against the run's own map, {up:.1%} moves to a higher class, and {down:.1%} lower.")
    index = pd.Index(classes.names, name="before")
    measure = "The km²" if study.units.cover_area else "The rows"
    caption = f"{measure} that move from each class (rows) to each (columns)"
    sheet.table(pd.DataFrame(table, index, classes.names), "change", caption)

    def steps(window: slice) -> np.ndarray:
        old = before[window].astype(int)
        return np.where(old > 0, classes[window] - old, np.nan)

    surfaces = {
        "change": surface_of(study, "change", lambda w: now[w] - before.surface.layer[w]),
        "class_change": surface_of(study, "class_change", steps),
    }
    if up or down:
        sheet.figure(plot_surfaces({"change": surfaces["change"]}), "change", "The index's change.")
        sheet.say("The change is what the model associates with the new layer, and no forecast.")
    return surfaces


def _score(sheet: Sheet, classes: ClassMap, run: StoredRun) -> None:
    study = classes.surface.study
    if len(study.landslides) < MIN_LANDSLIDES or study.cells - len(study.landslides) < 10:
        sheet.say("The map is not scored here: that needs 10 landslides, and other ground.")
        sizes = {"cells": classes.cells.sum(axis=0), "share": classes.area.sum(axis=0)}
        table = pd.DataFrame(sizes, classes.names).eval("share = share / share.sum()")
        sheet.table(table, "classes", "The size of each class")
        return
    sheet.score(classes, draw_samples(study))
    if study.crs == CRS(run.record.crs):
        apart, _ = KDTree(positions(run.samples.landslides.X)).query(study.landslide_places())
        if seen := int((apart < 1).sum()):
            sheet.say(f"The model was fitted on {seen:,} of these landslides, which flatters it.")
