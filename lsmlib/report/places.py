"""Places in words: the ranked ones with their reasons, and where the doubtful ground lies."""

from functools import cache

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from lsmlib.core.language import Text, in_degrees, listed, paragraph, share
from lsmlib.core.study import MAPPED
from lsmlib.io.crs import LONLAT, between
from lsmlib.maps.plan import CLASS, DOUBTFUL, DOUBTS, Plan
from lsmlib.maps.priorities import STRETCH, Priorities
from lsmlib.report.style import Canvas
from lsmlib.report.wording import abridged, class_names, figure, layer_name, some

SLOPES = Text("slopes above them")
RULE = Text(
    "Places that slides can reach come first, in order of how prone their own ground is and the "
    "slopes that face them from above, the nearer slopes counting more."
)
RULE_WITHOUT_HEIGHTS = Text("Places are in order of their own class, as heights are not known.")
RULE_OF_SLOPES = Text("Slopes are in order of the places that they threaten.")
WITHIN, BEYOND = Text("Within reach of slides."), Text("Not within reach of slides.")
UNKNOWN = Text("Whether slides can reach it is unknown.")
_WAYS = (
    *(Text("north"), Text("north-east"), Text("east"), Text("south-east")),
    *(Text("south"), Text("south-west"), Text("west"), Text("north-west")),
)
# A place is near a named one within so many metres.
NEAR = 2000
# The columns that only the maps need.
UNWRITTEN = ["shape", "x", "y", "doubt"]


def doubted(marks: int) -> str:
    """Say why a place with these marks is doubtful."""
    reasons = listed(why for mark, why in DOUBTS.items() if marks & mark)
    return Text("Doubtful, because {reasons}.", reasons=reasons)


def priority_tables(plan: Plan, found: Priorities) -> dict[str, pd.DataFrame]:
    """Return the rows of ``priorities.csv`` by layer, with `UNWRITTEN`; the slopes come last."""
    tables = {name: (t, _reasons(plan, t)) for name, t in found.places.items()}
    if len(slopes := found.slopes):
        name = "slopes" if "slopes" not in map(str.lower, tables) else str(SLOPES)
        tables[name] = slopes.assign(name="", within_reach=True), _threats(plan, found)
    names = np.array([*map(plan.study.context.language, class_names(plan))], object)
    shown, landmarks = {}, _landmarks(plan)
    for name, (table, reasons) in tables.items():
        spots = table[["x", "y"]].to_numpy(float)
        lon, lat = between(plan.study.crs, LONLAT).transform(*spots.T)
        numbers = {n: table.get(n, pd.Series(-1, table.index)) for n in ("feature", "stretch")}
        columns = {
            "rank": table["rank"],
            "name": table["name"],
            "stretch": numbers["stretch"].astype("Int64").where(numbers["stretch"] > 0),
            "near": np.where(table["name"] == "", _near(landmarks, spots), ""),
            "latitude": lat.round(6),
            "longitude": lon.round(6),
            "district": table["district"],
            "class": table["class"].astype(int),
            "class_name": names[table["class"]],
            "within_reach": pd.Series(table.get("within_reach"), table.index, "boolean"),
            "doubtful": (table["doubt"] > 0).astype("boolean").where(table["class"] > 0),
            "reasons": reasons,
            "score": table["score"].where(table["rank"].notna()),
            "feature": (numbers["feature"] + 1).astype("Int64").where(numbers["feature"] >= 0),
            **{name: table[name] for name in UNWRITTEN},
        }
        shown[name] = pd.DataFrame(columns).reset_index(drop=True)
    return shown


def _reasons(plan: Plan, table: pd.DataFrame) -> list[str]:
    grid, names, language = plan.grid, class_names(plan), plan.study.context.language
    assert grid

    @cache
    def words(own: int, reach: int, above: int, way: int, metres: int, marks: int) -> str:
        said = [Text("Its own ground is rated {name}.", name=names[own])]
        said = said if own else [Text("Its own ground is not mapped.")]
        if above:
            said.append(
                Text(
                    "A slope rated {name} stands above it, {metres} m to the {way}.",
                    name=names[above],
                    metres=metres,
                    way=_WAYS[way],
                )
            )
        elif plan.angle and own < plan.first_high:
            said.append((UNKNOWN, BEYOND, Text("Slides from farther up can reach it."))[reach + 1])
        return language(paragraph(*said, *([doubted(marks)] if marks else [])))

    source, has = table["source"].to_numpy(), table["source"].to_numpy() >= 0
    east, north = (grid.centres(source) - grid.centres(table["spot"])).T * has
    metres = np.hypot(east, north)
    keys = (
        table["class"],
        table["within_reach"].astype("Int8").fillna(-1) if plan.angle else table["class"] * 0,
        (plan.codes.take(source) & CLASS) * has,
        np.rint(np.arctan2(east, north) / (np.pi / 4)) % 8,
        np.where(metres < 100, metres.round(-1), (metres / 50).round() * 50),
        table["doubt"],
    )
    return [words(*row) for row in np.array(keys, int).T.tolist()]


def _threats(plan: Plan, found: Priorities) -> list[str]:
    """Say what lies below each slope: each layer's count, and the first of its names."""
    below: dict[int, list[str]] = {slope: [] for slope in found.slopes.index}
    for name, table in found.places.items():
        own = table[table["slope"] >= 0]
        shapes = own["shape"].to_numpy()
        km = shapely.length(shapes) * (shapely.get_dimensions(shapes) == 1) / 1000
        groups = own.assign(name=own["name"].where(own["name"] != ""), km=km).groupby("slope")
        sums = groups.agg(count=("km", "size"), km=("km", "sum"), first=("name", "first"))
        for slope, count, km, first in sums.fillna("").itertuples():
            count = Text("{n} km", n=figure(km)) if km else count
            values = {"layer": layer_name(name), "count": count, "name": abridged(first)}
            named = Text("{layer} ({count}, first {name})", **values) if first else ""
            below[slope].append(named or Text("{layer} ({count})", **values))
    said = (Text("It is the chief threat to: {places}.", places=some(v, 3)) for v in below.values())
    return [
        plan.study.context.language(paragraph(text, *([doubted(marks)] if marks else [])))
        for text, marks in zip(said, found.slopes["doubt"], strict=True)
    ]


def _landmarks(plan: Plan) -> tuple[NDArray, NDArray]:
    """Return x and y of the named features that are no lines, and their names."""
    spots, names = [np.empty((0, 2))], [np.empty(0, object)]
    for places in plan.shown.values():
        kept = (places.names != "") & (shapely.get_dimensions(places.shapes) != 1)
        spots.append(shapely.get_coordinates(shapely.point_on_surface(places.shapes[kept])))
        names.append(places.names[kept])
    return np.vstack(spots), np.concatenate(names)


def _near(landmarks: tuple[NDArray, NDArray], spots: NDArray) -> NDArray:
    known = np.nan_to_num(spots, nan=1e15, posinf=1e15, neginf=1e15)
    return np.append(landmarks[1], "")[KDTree(landmarks[0]).query(known, 1, 0, 2, NEAR)[1]]


def first_apart(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Return the first rows, less those that one visit covers: unnamed, or one road, and close."""
    kept, spots = list[int](), table[["x", "y"]].to_numpy(float)
    names, left = table["name"].to_numpy(), np.ones(len(table), bool)
    while left.any() and len(kept) < count:
        kept.append(first := int(left.argmax()))
        left &= (names != names[first]) | (np.hypot(*(spots - spots[first]).T) > STRETCH)
    return table.iloc[kept]


def place_of(row: pd.Series) -> str:
    """Name a row of `priority_tables`: by its name, or else by where it is."""
    where = in_degrees(row["latitude"], row["longitude"], 5)
    if row["near"]:
        return Text("{place}, near {name}", place=where, name=abridged(row["near"]))
    if row["name"] and pd.notna(row["stretch"]):
        return Text("{name}, at {place}", name=abridged(row["name"]), place=where)
    return abridged(row["name"], 60) or where


def doubtful_places(plan: Plan) -> list[str]:
    """Name the three parts of the map, of six by six, that hold the most doubtful ground."""
    canvas = Canvas.of(plan.study, 300)
    west, south, east, north = canvas.bounds
    codes, spots = plan.codes[canvas.cells][canvas.status == MAPPED], canvas.points
    if spots is None:
        steps = (np.argwhere(canvas.status == MAPPED) + 0.5) / canvas.status.shape
        spots = [west, north] + steps[:, ::-1] * [east - west, south - north]
    else:
        spots = spots[canvas.status == MAPPED]
    steps = (spots - [west, south]) / [east - west, north - south]
    parts, is_doubtful = (6 * steps).astype(int).clip(0, 5) @ [6, 1], codes & DOUBTFUL > 0
    counts, found = np.bincount(parts, is_doubtful), list[str]()
    for part in np.argsort(-counts, kind="stable")[: min(3, (counts > 0).sum())]:
        own = np.flatnonzero((parts == part) & is_doubtful)
        first = own[np.hypot(*(spots[own] - np.median(spots[own], axis=0)).T).argmin()]
        lon, lat = between(plan.study.crs, LONLAT).transform(*spots[first])
        place, (across, up) = in_degrees(lat, lon, 4), steps[first] - 0.5
        if name := _near(_landmarks(plan), spots[[first]])[0]:
            place = Text("{place}, near {name}", place=place, name=abridged(name))
        way = _WAYS[round(np.arctan2(across, up) / (np.pi / 4)) % 8]
        found.append(
            Text(
                "In the {way}, {share} of the ground round {place} is doubtful.",
                way=way if np.hypot(across, up) > 1 / 6 else Text("middle"),
                share=share(len(own) / (parts == part).sum()),
                place=place,
            )
        )
    return [paragraph(*found)] * bool(found)
