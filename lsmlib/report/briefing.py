"""The planner's part of a report: a verdict, a map, and where to go first."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from html import escape
from itertools import compress
from typing import Any

import pandas as pd
import shapely
from matplotlib.colors import to_hex

from lsmlib.core.language import Text, listed, paragraph, share
from lsmlib.learn.validation import Validation
from lsmlib.maps.evidence import class_summary
from lsmlib.maps.plan import Plan, by_district
from lsmlib.maps.priorities import rank_places
from lsmlib.maps.verdict import Verdict
from lsmlib.report import display, places, record, wording
from lsmlib.report.charts import plot_years
from lsmlib.report.live import live_map
from lsmlib.report.page import filled
from lsmlib.report.plan_map import Terrain, plan_png
from lsmlib.report.wording import figure

# With these limits the part fits three pages.
_MOST_ROWS, _MOST_LAYERS, _MOST_RANKED, _MOST_NAMED = 5, 3, 12, 15
_TOO_WEAK = Text("This map is too weak to say where to go first.")
_TEST = Text(
    "Recorded landslides helped to make the map, and flatter it. The test is fair: each part of "
    "the area was mapped again without its own landslides."
)


@dataclass(frozen=True, eq=False)
class Briefing:
    """What is said about a map. Each part appears where there is something for it.

    Attributes
    ----------
    spatial
        The map's spatial cross-validation, if it had one.
    warnings, cautions
        What stands first in the report and on the sheet; and more on where not to trust the map.
    points
        What whoever checks the work is told first, in English.
    terrain, polygons
        What waits for the sheet's streams and for ``classes.gpkg``, if those were begun earlier.
    """

    plan: Plan
    title: str
    verdict: Verdict
    points: Sequence[str] = ()
    spatial: Validation | None = None
    warnings: Sequence[str] = ()
    cautions: Sequence[str] = ()
    terrain: Callable[[], Terrain | None] | None = None
    polygons: Callable[[], None] | None = None
    day: date = field(default_factory=date.today)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each class's size and landslides."""
        return class_summary(self.plan.classes, self.spatial)

    @cached_property
    def districts(self) -> pd.DataFrame | None:
        """The districts' table, if there are any."""
        return by_district(self.plan) if self.plan.districts else None

    @cached_property
    def priorities(self) -> dict[str, pd.DataFrame]:
        """The ranked places by layer, and then any slopes above them."""
        has_places = self.plan.grid and self.plan.exposure and not self.plan.given
        tables = places.priority_tables(self.plan, rank_places(self.plan)) if has_places else {}
        if self.verdict.grade == "poor":
            warning = self.plan.study.context.language(paragraph(_TOO_WEAK, ""))
            tables = {name: t.assign(reasons=warning + t["reasons"]) for name, t in tables.items()}
        return tables

    @property
    def ranks(self) -> dict[str, pd.DataFrame]:
        """The `priorities` that the maps and the report show: none, of a poor map."""
        return {} if self.verdict.grade == "poor" else self.priorities

    @property
    def _shown_districts(self) -> pd.DataFrame | None:
        table = self.districts
        return table if table is None or self.verdict.grade != "poor" else table.assign(rank=pd.NA)

    @cached_property
    def picture(self) -> Callable[[], bytes]:
        """What gives the map for the printed report, as PNG."""
        return plan_png(self.plan, self.ranks)

    @property
    def in_short(self) -> str:
        """What stands under the sheet's title."""
        return paragraph(*wording.synthetic(self.plan.study), wording.grade(self.verdict))

    @property
    def notes(self) -> list[str]:
        """The paragraphs on the sheet."""
        return [*self.warnings, *wording.sheet_notes(self.plan, self.day, self.verdict)]

    @property
    def page(self) -> dict[str, str]:
        """The report's language, its title, and the words that open its record."""
        language = self.plan.study.context.language
        opening = Text("For the checker: how this was made (in English)")
        code = language.code.replace("_", "-")
        return {"code": code, "title": language(self.title), "opening": language(opening)}

    def html(self) -> str:
        """Return the planner's part."""
        plan, study, verdict = self.plan, self.plan.study, self.verdict
        judged = filter(None, (wording.evidence(verdict), wording.advice(verdict, plan)))
        lead = [*wording.synthetic(study), *self.warnings, paragraph(*judged)]
        count = len(study.landslides)
        data: list[str] = [Text("Recorded landslides: {count}.", count=count)] if count else []
        data += [wording.years(study.landslides["year"])] if self.spatial else []
        data += [] if plan.given else [wording.basis(plan)]
        doubts = *wording.doubts(plan, self.summary), *places.doubtful_places(plan)
        return filled(
            "briefing.html",
            study.context.language,
            title=self.title,
            kind=verdict.grade,
            grade=wording.grade(verdict),
            lead=lead if plan.given else [*lead, *wording.narrow(plan)],
            headline=wording.headline(plan, self.summary),
            live=live_map(plan, self.ranks, self._shown_districts),
            picture=base64.b64encode(self.picture()).decode(),
            first=self._first(),
            classes=self._classes(),
            runout=wording.runout(plan),
            tables=[*self._exposure(), *self._districts()],
            unrated=paragraph(*wording.unrated(plan, self.districts)),
            doubts=[*doubts, *self.cautions, wording.LIMITS],
            data=[paragraph(*data), wording.sources(study), wording.made(study, self.day)],
        )

    def for_the_checker(self) -> str:
        """Return what opens the record."""
        plan, years = self.plan, self.plan.study.landslides["year"]
        points = [*self.points, *[record.HELD_OUT] * bool(self.spatial)]
        points += record.data(plan.study, None if plan.given else plan)
        html = f"<ul>{''.join(f'<li>{escape(point)}</li>' for point in points)}</ul>"
        if self.spatial and years.nunique() > 1:
            html += display.figure_html(display.png_of(plot_years(years)), "Landslides by year.")
        return html

    def _first(self) -> dict[str, Any]:
        plan, tables = self.plan, self.ranks
        if not tables:
            return {"rule": _TOO_WEAK, "layers": []} if self.priorities else {}
        slopes = [name for name in tables if name not in plan.exposure]
        names = [*list(plan.exposure)[:_MOST_LAYERS], *slopes]
        count = min(_MOST_ROWS, _MOST_RANKED // len(names))
        rule = paragraph(
            places.RULE if plan.angle else places.RULE_WITHOUT_HEIGHTS,
            *[places.RULE_OF_SLOPES] * len(slopes),
            Text("This is an order for visits, and no forecast. {file} has all.", file=_ALL),
        )
        others = [
            Text("{layer} ({count})", layer=wording.layer_name(name), count=places.place_of(row))
            for name in list(plan.exposure)[_MOST_LAYERS:]
            for _, row in tables[name].dropna(subset="rank").head(1).iterrows()
        ]
        if others:
            rule = paragraph(rule, Text("First of the other kinds: {names}.", names=listed(others)))
        layers = [self._listed(name, count) for name in names]
        return {"rule": rule, "layers": [layer for layer in layers if layer["rows"]]}

    def _listed(self, name: str, count: int) -> dict[str, Any]:
        """Return a layer's first places, and a sentence on the rest."""
        plan, table = self.plan, self.ranks[name].dropna(subset="rank")
        first, keys = places.first_apart(table, count), ["district"] * bool(plan.districts)
        rows = [
            _row(
                figure(row["rank"]),
                places.place_of(row),
                *(wording.abridged(row[key]) or "–" for key in keys),
                row["reasons"],
            )
            for _, row in first.iterrows()
        ]
        rest, said = table.drop(first.index), list[str]()
        if (rest["rank"] < first["rank"].max()).any():
            said.append(Text("Neighbours of a listed place are left out here."))
        if tied := int((rest["rank"] == first["rank"].max()).sum()):
            said.append(Text("Others of the same rank as the last: {count}.", count=tied))
        rest = rest[
            (rest["name"] != "")
            & (rest["within_reach"].fillna(False) | (rest["class"] >= plan.first_high))
        ]
        is_road = shapely.get_dimensions(rest["shape"].to_numpy()) == 1
        is_said = rest["name"].duplicated() | rest["name"].isin(first["name"])
        if more := list(rest["name"][~(is_road & is_said)]):
            said.append(Text("Also in harm's way: {names}.", names=wording.some(more, _MOST_NAMED)))
        head = Text("rank"), Text("place"), *[Text("district")] * len(keys), Text("why")
        title = wording.layer_name(name) if name in plan.exposure else places.SLOPES
        return {"name": title, "head": head, "rows": rows, "more": paragraph(*said)}

    def _classes(self) -> dict[str, Any]:
        plan, table = self.plan, self.summary
        head = [Text("class"), "km²" if plan.grid else Text("points"), Text("share of the map")]
        columns = [map(figure, table.iloc[:, 0].astype(object)), map(share, table.iloc[:, 1])]
        if "recorded landslides" in table:
            head.append(wording.SLIDES)
            columns.append(map(figure, table["recorded landslides"].astype(object)))
        if self.spatial:
            head += [Text("share of landslides in the test"), Text("what it means")]
            columns.append(map(share, table["share of held-out landslides"]))
            times = table["times the average"]
            columns.append(map(wording.meaning, times, [bool(plan.grid)] * len(times)))
        names, colours = wording.class_names(plan)[:0:-1], plan.classes.colours[::-1]
        rows = [
            _row(*cells) | {"colour": to_hex(colour)}
            for colour, *cells in zip(colours, names, *columns, strict=True)
        ]
        more = {"kind": "lsm-words", "note": _TEST} if self.spatial else {"kind": "", "note": ""}
        return {"head": head, "rows": rows, **more}

    def _exposure(self) -> list[dict[str, Any]]:
        plan, rows = self.plan, []
        for name, own in plan.exposed.items():
            size = "km" if own["km"].any() else "features"
            sums = [own[size], own[size][-1:], own[size][: len(own) - plan.first_high]]
            sums += [own[f"{size} within reach"]] if plan.angle else []
            unit = Text("number") if size == "features" else size
            title = Text("{layer} ({count})", layer=wording.layer_name(name), count=unit)
            rows.append(_row(title, *(figure(each.sum()) for each in sums)))
        head = ["", Text("in all"), wording.NOT_MAPPED, wording.high_names(plan)]
        head += [Text("there or within reach")] * bool(plan.angle)
        return _cut_short(head, rows, 10, "tables/exposure.csv")

    def _districts(self) -> list[dict[str, Any]]:
        if (table := self._shown_districts) is None:
            return []
        high = Text("share rated {high}", high=wording.high_names(self.plan))
        head = [Text("district"), high, Text("rank"), wording.SLIDES]
        first = table[["share in high classes", "rank", "landslides"]].astype(object)
        known = [True, True, *first.notna().any()[1:]]
        rows = [
            _row(*compress([wording.abridged(name), share(part), *map(figure, counts)], known))
            for name, part, *counts in first.itertuples()
        ]
        return _cut_short([*compress(head, known)], rows, 6, "tables/districts.csv")


_ALL = "tables/priorities.csv"


def _row(name: str, *cells: str) -> dict[str, Any]:
    return {"name": name, "cells": cells, "colour": ""}


def _cut_short(
    head: Sequence[str], rows: Sequence[Mapping], most: int, file: str
) -> list[dict[str, Any]]:
    shown = rows[:most]
    part = Text("The first {n} rows of {count}.", n=len(shown), count=len(rows))
    note = paragraph(*[part] * (len(shown) < len(rows)), Text("{file} has more.", file=file))
    return [{"head": head, "rows": shown, "note": note}] * bool(rows)
