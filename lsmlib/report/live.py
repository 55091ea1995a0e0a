"""The live map: one page that carries its own cells and its own script."""

import base64
import json
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
import shapely
from isal import isal_zlib
from markupsafe import Markup
from matplotlib.colors import to_hex
from numpy.typing import NDArray

from lsmlib.core.language import Text, listed, number, paragraph, share
from lsmlib.core.study import MAPPED
from lsmlib.factors.shapes import simple_parts
from lsmlib.maps.plan import CLASS, DOUBTFUL, DOUBTS, RUNOUT, Plan, by_district
from lsmlib.report import places, wording
from lsmlib.report.page import filled
from lsmlib.report.plan_map import BLUE, BORDER, GREY, INKS, SLIDE, Ranks, strokes
from lsmlib.report.style import Canvas, lonlat_mesh, shading_depth
from lsmlib.studies.context import Places

# A browser holds this many cells. Of a larger map it gets every second or third row and column.
MOST_CELLS, MOST_FEATURES, MOST_VERTICES = 30_000_000, 500_000, 1_500_000
_PIXELS = 2_000_000
# Further marks in a feature's code: its reach is unknown; it is a line; it is a dot.
_UNKNOWN, _LINE, _DOT = 4096, 8192, 16384
_WORDS = {
    "class": Text("Class: {name}."),
    "highest": Text("Highest class: {name}."),
    "unmapped": Text("Not mapped."),
    "within": places.WITHIN,
    "beyond": places.BEYOND,
    "unknown": places.UNKNOWN,
    "trusted": Text("No doubt is marked here."),
    "rank": Text("Rank {rank} in the order for visits."),
    "nearest": Text("Only points are rated. The nearest, row {row}, is {distance} away."),
    "namesake": Text("Match {n} of {count}: search again for the next."),
    "outside": Text("That place is outside the map."),
    "nothing": Text(
        "Nothing of that name is rated here, so its danger is unknown. Type a name on the map, or "
        "two numbers such as {example}."
    ),
    "thinned": Text("The map is drawn with less detail here than in {file}.", file="classes.gpkg"),
    "synthetic": Text("This study is SYNTHETIC: it is not a real place."),
    "reach": wording.REACHED,
    "doubt": wording.DOUBTED,
    "relief": wording.RELIEF,
    "blank": wording.NOT_MAPPED,
    "space": paragraph("", ""),
}


def live_map(plan: Plan, ranks: Ranks | None = None, districts: pd.DataFrame | None = None) -> str:
    """Return the map as a page, for a frame in another."""
    study, canvas = plan.study, Canvas.of(plan.study, 600)
    data = _cells(plan, canvas) if plan.grid else _points(plan, canvas)
    origin, language = np.array(canvas.bounds[:2]).round(), study.context.language
    _, _, lon, lat = lonlat_mesh(study.crs, data["bounds"])

    def layer(name: str, shapes: NDArray, ink: str) -> dict[str, Any]:
        if len(shapes) > MOST_FEATURES:
            name = Text("{layer} (the first {count})", layer=name, count=MOST_FEATURES)
        parts, owners = simple_parts(shapes[:MOST_FEATURES])
        dots = shapely.get_coordinates(parts[shapely.get_dimensions(parts) == 0])
        long = shapely.get_num_coordinates(parts) > 12
        parts[long] = shapely.simplify(parts[long], np.ptp(data["bounds"][::2]) / 20_000)
        lines, part = strokes(parts)
        drawn = {"dots": _packed(dots - origin, "<f4"), "lines": _packed(lines - origin, "<f4")}
        return {"name": language(name), "ink": ink, "owners": _packed(owners[part], "<u4"), **drawn}

    layers = []
    for ink, (name, own) in zip(INKS, plan.shown.items(), strict=False):
        answers = _features(plan, name, own, (ranks or {}).get(name), origin)
        layers.append(layer(wording.layer_name(name), own.shapes, ink) | answers)
    if plan.districts:
        table = by_district(plan) if districts is None else districts
        own = plan.in_view(plan.districts)
        answers = {"figures": [language(_figures(plan, table.loc[name])) for name in own.names]}
        layers.append(layer(wording.DISTRICTS, own.shapes, BORDER) | answers | _names(own, origin))
    layers.append(layer(wording.SLIDES, shapely.points(study.landslide_places()), SLIDE))
    marks = {"class": CLASS, "reach": RUNOUT * bool(plan.angle), "doubt": DOUBTFUL}
    names, doubts = (
        map(language, wording.class_names(plan)[1:]),
        range(0, DOUBTFUL + 1, min(DOUBTS)),
    )
    data |= {
        "view": list(map(float, canvas.bounds)),
        "origin": origin.tolist(),
        "lon": lon.round(7).tolist(),
        "lat": lat.round(7).tolist(),
        "classes": list(zip(names, map(to_hex, plan.classes.colours), strict=True)),
        "marks": marks | {"unknown": _UNKNOWN, "line": _LINE, "dot": _DOT},
        "inks": {"reach": BLUE, "doubt": GREY},
        "depth": shading_depth(plan.classes.colours),
        "firstHigh": plan.first_high,
        "doubts": {each: language(places.doubted(each)) for each in doubts[1:]},
        "synthetic": study.synthetic,
        "words": {key: language(text) for key, text in _WORDS.items()},
        "layers": layers,
    }
    # Inside a script, only "<" can end the element.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    script = files(__package__).joinpath("live.js").read_text("utf-8")
    return filled("live.html", language, script=Markup(f"const DATA = {text};\n{script}"))


def _packed(values: NDArray, kind: str) -> str:
    return base64.b64encode(isal_zlib.compress(np.asarray(values, kind).tobytes(), 2)).decode()


def _cells(plan: Plan, canvas: Canvas) -> dict[str, Any]:
    grid = plan.grid
    assert grid
    step = int(np.ceil((grid.height * grid.width / MOST_CELLS) ** 0.5))
    # Polygons that cut through cells are drawn on finer pixels, and read by their outlines.
    times = max(1, int((_PIXELS / np.prod(grid.shape)) ** 0.5)) if plan.crosses_cells else 1
    codes = plan.finer(np.s_[step // 2 :: step, step // 2 :: step], times)
    size, (height, width) = step * grid.cell_size / times, codes.shape
    return {
        "bounds": [grid.west, grid.north - size * height, grid.west + size * width, grid.north],
        "cells": {"size": size, "width": width, "height": height, "step": step},
        "codes": _packed(codes, "<u2"),
        "shade": _packed((canvas.shade * 15).round(), "u1"),
        "shadeShape": canvas.shade.shape,
        **(_outlines(plan, np.array(canvas.bounds[:2]).round()) if plan.crosses_cells else {}),
    }


def _outlines(plan: Plan, origin: NDArray) -> dict[str, Any]:
    """Return the vertices of the mapped units' rings, and each ring's length, unit and code."""
    codes = plan.of_units()
    parts, unit = simple_parts(np.where(codes > 0, plan.study.units.shapes, None))  # type: ignore[attr-defined]
    rings, part = shapely.get_rings(parts, return_index=True)
    lengths = shapely.get_num_coordinates(rings)
    if lengths.sum() > MOST_VERTICES:
        return {"rough": True}
    return {
        "vertices": _packed(shapely.get_coordinates(rings) - origin, "<f4"),
        "rings": _packed(np.c_[lengths, unit[part], codes[unit[part]]], "<u4"),
    }


def _points(plan: Plan, canvas: Canvas) -> dict[str, Any]:
    assert canvas.points is not None
    shown = np.flatnonzero(canvas.status == MAPPED)
    shown = shown[np.argsort(plan.codes.take(shown) & CLASS, kind="stable")]
    return {
        "bounds": list(map(float, canvas.bounds)),
        "codes": _packed(plan.codes.take(shown), "<u2"),
        "rows": _packed(canvas.points[shown] - np.array(canvas.bounds[:2]).round(), "<f4"),
        "numbers": _packed(shown + 1, "<u4"),
    }


def _names(own: Places, origin: NDArray) -> dict[str, Any]:
    spots = shapely.get_coordinates(shapely.point_on_surface(own.shapes)) - origin
    return {"names": own.names.tolist() if own.names.any() else [], "spots": _packed(spots, "<f8")}


def _features(
    plan: Plan, name: str, own: Places, ranks: pd.DataFrame | None, origin: NDArray
) -> dict[str, Any]:
    """Return the name, place, code and rank of each feature that is drawn, the first rank first."""
    count, kinds = len(own.shapes), shapely.get_dimensions(own.shapes)
    shapes, rank = own.shapes.copy(), np.zeros(count, int)
    codes = (_LINE * (kinds == 1) + _DOT * (kinds == 0)).astype(np.uint16)
    if (rated := plan.rated.get(name)) is not None:
        codes |= rated["class"].to_numpy(np.uint16)
        if plan.angle:
            codes |= (rated["within_reach"] * RUNOUT).to_numpy(np.uint16, na_value=_UNKNOWN)
    if ranks is None and plan.grid:
        spots, drawn = shapely.get_coordinates(shapely.point_on_surface(shapes), return_index=True)
        codes[drawn] |= plan.codes_at(spots) & DOUBTFUL
    elif ranks is not None:
        first = ranks.dropna(subset="rank").drop_duplicates("feature")
        feature = first["feature"].to_numpy(int) - 1
        rank[feature], is_line = first["rank"], kinds[feature] == 1
        codes[feature] |= first["doubt"].to_numpy(np.uint16)
        shapes[feature[is_line]] = shapely.points(first[["x", "y"]].to_numpy(float)[is_line])
    kept = np.flatnonzero(~shapely.is_empty(own.shapes[:MOST_FEATURES]))
    kept = kept[np.argsort(np.where(rank[kept], rank[kept], np.inf), kind="stable")]
    found = {"codes": _packed(codes[kept], "<u2"), "ranks": _packed(rank[kept], "<u4")}
    return found | _names(Places(shapes[kept], own.names[kept]), origin)


def _figures(plan: Plan, row: pd.Series) -> str:
    """Give a district's row of `by_district` in words."""
    if row["barely on the map"]:
        return Text("This district is barely on the map, so its danger is unknown.")
    said = [
        Text(
            "{share} of what is mapped of this district is rated {high}.",
            share=share(row["share in high classes"]),
            high=wording.high_names(plan),
        )
    ]
    if pd.notna(row["rank"]):
        said.append(Text("Rank {rank} among the districts.", rank=number(row["rank"])))
    if pd.notna(row["landslides"]):
        said.append(Text("Recorded landslides: {count}.", count=number(row["landslides"])))
    counts = {name: row.get(f"{name}: features within reach") for name in list(plan.exposure)[:4]}
    within = [
        Text("{layer} ({count})", layer=wording.layer_name(name), count=number(count))
        for name, count in counts.items()
        if pd.notna(count)
    ]
    return paragraph(*said, *within[:1] and [Text("Within reach: {names}.", names=listed(within))])
