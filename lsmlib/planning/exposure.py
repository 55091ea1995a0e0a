"""What lies in each class and within reach: feature by feature, and district by district."""

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from lsmlib.core.polygons import Polygons
from lsmlib.planning.overlay import MEASURES, overlay, sizes, summed
from lsmlib.planning.plan import CLASS, REACH, Plan

UNMAPPED, WITHIN = "not mapped", "within reach"


def lying_in(plan: Plan, shapes: NDArray) -> pd.DataFrame:
    """Return the size of each ``feature`` on each ``value`` of class and reach."""
    grid, units = plan.grid, plan.study.units
    assert grid
    if not isinstance(units, Polygons):
        return overlay(shapes, grid, lambda rows: plan.codes[rows] & (CLASS | REACH))

    def by_reach(parts: NDArray) -> pd.DataFrame:
        return overlay(parts, grid, lambda rows: plan.codes[rows] & REACH)

    # A unit's own outline decides the class, and not the cells under it.
    pieces, feature, unit = cut_by(shapes, units.shapes)
    inside = by_reach(pieces)
    classes = plan.classes[:][unit[inside["feature"]]]
    inside["feature"] = feature[inside["feature"]]
    taken = inside.assign(**{name: -inside[name] for name in MEASURES})
    return summed(
        pd.concat([inside.assign(value=inside["value"] + classes), by_reach(shapes), taken])
    )


def cut_by(shapes: NDArray, areas: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Return the pieces of features in areas, and each piece's feature and area.

    A point on a border joins the first of its areas.
    """
    shapely.prepare(areas)
    area, feature = shapely.STRtree(shapes).query(areas, "intersects")
    pieces, kinds = shapes[feature], shapely.get_dimensions(shapes)[feature]
    crossing = ~shapely.contains_properly(areas[area], pieces)
    pieces[crossing] = shapely.intersection(pieces[crossing], areas[area[crossing]])
    again = pd.Series(feature).duplicated().to_numpy() & (shapely.get_type_id(shapes)[feature] == 0)
    kept = (shapely.get_dimensions(pieces) == kinds) & ~again
    return pieces[kept], feature[kept], area[kept]


def by_feature(plan: Plan, found: pd.DataFrame, count: int) -> pd.DataFrame:
    """Return the highest class that each feature touches, and whether any of it is within reach."""
    classes, reached = np.zeros((2, count), int)
    np.maximum.at(classes, found["feature"], found["value"] & CLASS)
    np.maximum.at(reached, found["feature"], found["value"] & REACH)
    columns = {"class": classes, "class_name": np.array([UNMAPPED, *plan.classes.names])[classes]}
    return pd.DataFrame(columns | ({"within_reach": reached > 0} if plan.angle else {}))


def by_class(plan: Plan, found: pd.DataFrame, count: int) -> pd.DataFrame:
    """Return a layer's features, km and km² in each class, highest first; and those in reach."""
    each, names = by_feature(plan, found, count), [UNMAPPED, *plan.classes.names]

    def totals(features: pd.DataFrame, parts: pd.DataFrame) -> pd.DataFrame:
        table = pd.DataFrame({"features": np.bincount(features["class"], minlength=len(names))})
        for name in ("km", "km²"):
            table[name] = np.bincount(parts["value"] & CLASS, parts[name], len(names)) * 1.0
        return table

    table = totals(each, found)
    if plan.angle:
        reached = totals(each[each["within_reach"]], found[found["value"] & REACH > 0])
        table = table.join(reached.add_suffix(f" {WITHIN}"))
    return table.set_axis(pd.Index(names, name="class"))[::-1]


def by_district(plan: Plan) -> pd.DataFrame:
    """Return each district's ground and features by class, ranked by its share of high ground."""
    assert plan.districts
    areas, study, count = plan.districts.shapes, plan.study, len(plan.districts.shapes)
    if plan.grid:
        found = lying_in(plan, areas)
        unit, ground = "km²", _spread(plan, count, found["feature"], found["value"], found["km²"])
    else:
        rows = shapely.points(study.coordinates(np.arange(study.shape[0])))
        _, row, area = cut_by(rows, areas)
        unit, ground = "rows", _spread(plan, count, area, plan.codes.take(row) & CLASS)
    mapped = ground[list(plan.classes.names)]
    high = mapped.iloc[:, plan.first_high - 1 :].sum(axis=1) / mapped.sum(axis=1)
    slides = cut_by(shapely.points(study.landslide_places()), areas)[2]
    first = {"rank": high.round(9).rank(method="min", ascending=False).astype("Int64")}
    first |= {"share in high classes": high, "landslides": np.bincount(slides, minlength=count)}
    tables = [pd.DataFrame(first), ground.add_prefix(f"{unit} ")]
    for name, places in plan.exposure.items() if plan.grid else ():
        pieces, _, area = cut_by(places.shapes, areas)
        each = by_feature(plan, found := lying_in(plan, pieces), len(pieces))
        marks = each["class"] + REACH * each.get("within_reach", 0)
        tables.append(_spread(plan, count, area, marks).add_prefix(f"{name}: features "))
        for size in (size for size in ("km", "km²") if sizes(places.shapes)[size].any()):
            table = _spread(plan, count, area[found["feature"]], found["value"], found[size])
            tables.append(table.add_prefix(f"{name}: {size} "))
    table = pd.concat(tables, axis=1).set_axis(pd.Index(plan.districts.names, name="district"))
    return table.sort_values("rank", kind="stable")


def _spread(
    plan: Plan, count: int, district: NDArray, values: NDArray, weights: NDArray | None = None
) -> pd.DataFrame:
    """Return sums by district, with a column for each class and one for the reach."""
    names, district, values = (
        [UNMAPPED, *plan.classes.names],
        np.asarray(district),
        np.asarray(values),
    )
    sums = np.bincount(district * len(names) + (values & CLASS), weights, count * len(names))
    table = pd.DataFrame(sums.reshape(count, -1), columns=names).iloc[:, ::-1]
    if plan.angle:
        own = values & REACH > 0
        table[WITHIN] = np.bincount(district[own], None if weights is None else weights[own], count)
    return table
