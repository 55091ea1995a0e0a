"""The planner's part of a report: a verdict, a map, and where to go first."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from html import escape
from typing import Any

import pandas as pd
from matplotlib.colors import to_hex

from lsmlib.core.language import Text, paragraph, share
from lsmlib.learn.validation import Validation
from lsmlib.maps.evidence import class_summary
from lsmlib.maps.plan import Plan, by_district
from lsmlib.maps.priorities import rank_places
from lsmlib.maps.verdict import Verdict
from lsmlib.report import display, places, record, wording
from lsmlib.report.charts import plot_years
from lsmlib.report.live import live_map
from lsmlib.report.page import filled
from lsmlib.report.plan_map import plot_plan
from lsmlib.report.style import short
from lsmlib.report.wording import figure

# With these limits the part fits three pages.
_MOST_ROWS, _MOST_LAYERS, _MOST_RANKED, _MOST_NAMED = 5, 3, 12, 15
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
    """

    plan: Plan
    title: str
    verdict: Verdict
    points: Sequence[str] = ()
    spatial: Validation | None = None
    warnings: Sequence[str] = ()
    cautions: Sequence[str] = ()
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
        return places.priority_tables(self.plan, rank_places(self.plan)) if has_places else {}

    @cached_property
    def picture(self) -> bytes:
        """The map for the printed report, as PNG."""
        return display.png_of(plot_plan(self.plan, self.priorities))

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
        data: list[str] = [Text("Recorded landslides: {count}.", count=len(study.landslides))]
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
            picture=base64.b64encode(self.picture).decode(),
            live=live_map(plan, self.priorities, self.districts),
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
        plan, tables = self.plan, self.priorities
        if not tables:
            return {}
        if self.verdict.grade == "poor":
            return {"rule": Text("This map is too weak to say where to go first."), "layers": []}
        slopes = [name for name in tables if name not in plan.exposure]
        names = [*list(plan.exposure)[:_MOST_LAYERS], *slopes]
        layers, count = [], min(_MOST_ROWS, _MOST_RANKED // len(names))
        for name in names:
            table = tables[name].dropna(subset="rank")
            keys = ["district"] * bool(plan.districts)
            rows = [
                _row(
                    str(row["rank"]),
                    places.place_of(row),
                    *(short(row[key], 30) or "–" for key in keys),
                    row["reasons"],
                )
                for _, row in table.head(count).iterrows()
            ]
            rest = table[count:].query("name != ''")
            rest = rest["name"][rest["within_reach"].fillna(False)]
            more = [other for other in rest.unique() if other not in {*table["name"][:count]}]
            also = Text("Also within reach: {names}.", names=wording.some(more, _MOST_NAMED))
            head = Text("rank"), Text("place"), *[Text("district")] * len(keys), Text("why")
            title = places.SLOPES if name in slopes else wording.layer_name(name)
            layers += [{"name": title, "head": head, "rows": rows, "more": more and also}]
        rule = paragraph(
            places.RULE if plan.angle else places.RULE_WITHOUT_HEIGHTS,
            *[places.RULE_OF_SLOPES] * len(slopes),
            Text("This is an order for visits, and no forecast. {file} has all.", file=_ALL),
        )
        return {"rule": rule, "layers": [layer for layer in layers if layer["rows"]]}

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
            for size in (size for size in ("features", "km", "km²") if own[size].any()):
                sums = [own[size], own[size][-1:], own[size][: len(own) - plan.first_high]]
                sums += [own[f"{size} within reach"]] if plan.angle else []
                unit = Text("number") if size == "features" else size
                title = Text("{layer} ({count})", layer=wording.layer_name(name), count=unit)
                rows.append(_row(title, *(figure(each.sum()) for each in sums)))
        head = ["", Text("in all"), wording.NOT_MAPPED, wording.high_names(plan)]
        head += [Text("there or within reach")] * bool(plan.angle)
        return _cut_short(head, rows, "tables/exposure.csv")

    def _districts(self) -> list[dict[str, Any]]:
        if (table := self.districts) is None:
            return []
        high = Text("share rated {high}", high=wording.high_names(self.plan))
        first = table[["rank", "share in high classes", "landslides"]].astype(object)
        rows = [
            _row(short(name, 30), figure(rank), share(part), figure(slides))
            for name, rank, part, slides in first.itertuples()
        ]
        head = [Text("district"), Text("rank"), high, wording.SLIDES]
        return _cut_short(head, rows, "tables/districts.csv")


_ALL = "tables/priorities.csv"


def _row(name: str, *cells: str) -> dict[str, Any]:
    return {"name": name, "cells": cells, "colour": ""}


def _cut_short(head: Sequence[str], rows: Sequence[Mapping], file: str) -> list[dict[str, Any]]:
    shown = rows[: _MOST_ROWS + 1]
    part = Text("The first {n} rows of {count}.", n=len(shown), count=len(rows))
    note = paragraph(*[part] * (len(shown) < len(rows)), Text("{file} has more.", file=file))
    return [{"head": head, "rows": shown, "note": note}] * bool(rows)
