"""What a command found, what it records of itself, and the one way in which that is published."""

import json
import os
import platform
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from html import escape
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

import pandas as pd
import rasterio
from matplotlib.figure import Figure

from lsmlib.core.cache import source_hash
from lsmlib.core.folders import study_id
from lsmlib.core.parallel import meanwhile
from lsmlib.core.study import Study
from lsmlib.report import display
from lsmlib.report.briefing import Briefing
from lsmlib.report.fonts import require_fonts
from lsmlib.report.handover import write_plan
from lsmlib.report.page import report_page
from lsmlib.report.style import for_print
from lsmlib.studies.check import ledger_table

METRICS_FORMAT = 1
PACKAGES = (
    *("lsmlib", "numpy", "scipy", "pandas", "scikit-learn", "numba", "rasterio"),
    *("geopandas", "pyproj", "pykrige", "matplotlib", "papermill"),
)


def versions() -> dict[str, str]:
    """Return the versions of Python, GDAL and the packages that results depend on."""
    xgboost = next(own for name in ("xgboost-cpu", "xgboost") for own in distributions(name=name))
    found = {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}
    return {**found, "xgboost": xgboost.version, "gdal": rasterio.__gdal_version__}


def provenance(parameters: Mapping[str, Any], inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Return what it takes to make a result again, with no path outside the study's folder."""
    files: dict[str, Any] = {}
    for path, digest in inputs.items():
        name = Path(path).name if path.startswith("../") else path
        while name in files or (name != path and name in inputs):
            name += "~"
        files[name] = digest
    return {
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "parameters": without_folders(dict(parameters)),
        **({"study_id": study_id(parameters["study"])} if "study" in parameters else {}),
        "inputs": files,
        "versions": versions(),
        "source": source_hash(),
    }


def without_folders(value: Any) -> Any:
    """Return parameters with each path cut to its last name.

    >>> without_folders({"study": "../me/study.yml", "kernel": "Matern 5/2", "more": ["~/a.tif"]})
    {'study': 'study.yml', 'kernel': 'Matern 5/2', 'more': ['a.tif']}
    """
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_folders(item) for item in value]
    if isinstance(value, str | Path) and len((path := Path(value)).parts) > 1:
        is_path = path.anchor or path.parts[0] in ("..", "~") or os.path.exists(path)
        return path.name if is_path or isinstance(value, Path) else value
    return str(value) if isinstance(value, Path) else value


def study_metrics(study: Study) -> dict[str, Any]:
    """Return the counts of cells and landslides."""
    used, dropped = len(study.landslides), {why: int(n) for why, n in study.dropped.items()}
    return {
        "cells": int(study.cells),
        "cells_extrapolated": study.extrapolated,
        "cells_without_data": {name: int(count) for name, count in study.missing.items()},
        "ledger": study.ledger,
        "overruled": list(study.overruled),
        "landslides": {"read": used + sum(dropped.values()), "used": used, "dropped": dropped},
    }


def model_metrics(holdout: pd.Series, spatial: pd.DataFrame) -> dict[str, Any]:
    """Return both AUCs of each model that was cross-validated."""
    return {
        name: {"auc_holdout": round(float(holdout[name]), 6), **spatial_metrics(*row)}
        for name, row in spatial.iterrows()
    }


def spatial_metrics(area: float, low: float, high: float) -> dict[str, Any]:
    """Return a spatial AUC and its interval, under their names in ``metrics.json``."""
    area, *interval = (round(min(1.0, max(0.0, float(value))), 6) for value in (area, low, high))
    return {"auc_spatial": area, "auc_spatial_interval": interval}


def map_skill(metrics: Mapping[str, Any]) -> tuple[float, ...]:
    """Return the spatial AUC to quote for a run's map, and the limits of its interval."""
    scores = metrics.get("winner") or metrics["models"][metrics["mapped_model"]]
    return scores["auc_spatial"], *scores["auc_spatial_interval"]


def write_json(path: Path, record: Mapping[str, Any]) -> None:
    """Write strict JSON in UTF-8."""
    text = json.dumps(record, indent=1, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", "utf-8")


class Result:
    """What ``run``, ``apply`` or ``score`` found. In a notebook it shows itself.

    Attributes
    ----------
    sentences, tables, metrics
        What it says, its tables by name, and the contents of its ``metrics.json``.
    """

    def __init__(self, study: Study, **metrics: Any) -> None:
        require_fonts(study.context.language)
        self.study, self.sentences = study, list[str]()
        self.tables: dict[str, pd.DataFrame] = {}
        self.files: dict[str, bytes | Callable[[], bytes]] = {}
        self.metrics: dict[str, Any] = {"format": METRICS_FORMAT, **metrics}
        self._html: list[display.Html] = []

    def __repr__(self) -> str:
        return "\n".join(self.sentences)

    def _repr_html_(self) -> str | None:
        return display.wrapped("\n".join(map(display.made, self._html))) if self._html else None

    def _show(self, html: display.Html, text: str) -> None:
        self._html.append(html)

    def say(self, *sentences: str) -> None:
        """Add sentences."""
        self.sentences += sentences
        for text in sentences:
            self._show(f"<p>{escape(text)}</p>", text)

    def table(
        self,
        table: pd.DataFrame | pd.Series,
        name: str,
        caption: str,
        titles: Callable[[str], str] | None = None,
    ) -> None:
        """Show a table, with any ``titles`` for its rows, and keep it for ``tables/NAME.csv``."""
        self.tables[name], self.files[f"tables/{name}.csv"] = (
            pd.DataFrame(table),
            display.csv_of(table),
        )
        self._show(*display.shown_table(table.rename(index=titles) if titles else table, caption))

    def figure(self, figure: Figure, name: str, caption: str) -> None:
        """Show a figure, and keep it at 300 dpi for ``figures/NAME.png``."""
        drawn = meanwhile(for_print, figure)
        self.files[f"figures/{name}.png"] = lambda: drawn()[0]
        self._show(lambda: display.figure_html(drawn()[1], caption), caption)

    def account(self) -> None:
        """Say how the study's files were read, and what was left out."""
        study, noun = self.study, self.study.units.noun.capitalize()
        self.table(ledger_table(study), "ledger", "What was read, used and left out")
        self.say(*(f"Landslides dropped: {n:,} ({why})." for why, n in study.dropped.items()))
        self.say(
            *(f"{noun} left out, where {f} has no data: {n:,}." for f, n in study.missing.items())
        )
        self.say(*(f"Stated in the study file: {text}" for text in study.overruled))
        self.say(*(note for note in study.notes if note not in self.sentences))

    def write(
        self,
        staging: Path,
        briefing: Briefing,
        given: Mapping[str, Any],
        more: Callable[[Path], object] = str,
    ) -> tuple[str, Sequence[str]]:
        """Write all this, the map, and what ``more`` adds, into the folder that `publishing` lends.

        Return the planner's part of the report, and the names in the folder. A notebook is itself
        the rest of its report, so whoever executes it writes that.
        """
        plan, study, tables = briefing.plan, briefing.plan.study, {}
        self.metrics["verdict"], part = briefing.verdict.record(), cache(briefing.html)

        def records() -> None:
            more(staging)
            write_json(staging / "provenance.json", provenance(given, study.inputs))
            part()
            if self._html:
                first, made = briefing.for_the_checker(), map(display.made, self._html)
                record = [first, *(html for html in made if html[3:-4] not in first)]
                self.files["report.html"] = report_page(briefing.page, part(), record).encode()

        if plan.given:
            records()
        else:
            tables = write_plan(staging, briefing, records)
        self.files |= {f"tables/{name}.csv": display.csv_of(t) for name, t in tables.items()}
        for name, content in self.files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_bytes(display.made(content))
        self.metrics |= {"study": study.name, "synthetic": study.synthetic}
        self.metrics |= study_metrics(study)
        write_json(staging / "metrics.json", self.metrics)
        return part(), sorted(path.name for path in staging.iterdir())
