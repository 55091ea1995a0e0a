"""One run of a method notebook."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lsmlib.core.errors import InputError
from lsmlib.core.folders import default_folder
from lsmlib.core.study import Study
from lsmlib.learn.blend import terrain_at_scales
from lsmlib.learn.pipelines import origin_of
from lsmlib.learn.samples import Samples, level
from lsmlib.learn.validation import Validation, area_alone
from lsmlib.maps.evidence import agreement, procedure_of, stronger, usual_checks
from lsmlib.maps.levels import ClassMap, caught_in_folds, classes_by_landslides
from lsmlib.maps.plan import Plan
from lsmlib.maps.surface import Surface
from lsmlib.maps.trust import applicability_of
from lsmlib.maps.verdict import verdict_in_folds
from lsmlib.report import display, record, wording
from lsmlib.report.briefing import Briefing
from lsmlib.report.display import (
    extrapolation_statement,
    listing,
    say,
    size_statement,
    skill_statement,
)
from lsmlib.report.map_plots import MOST_MAPS, plot_classes, plot_factors
from lsmlib.report.study_plots import plot_study
from lsmlib.runs import result
from lsmlib.runs.methods import methods_files
from lsmlib.runs.parameters import notebook_parameters, settings_of
from lsmlib.runs.publish import check_folder, publishing
from lsmlib.runs.result import Result
from lsmlib.runs.stored import store_model
from lsmlib.statistics.ranking import Estimate
from lsmlib.studies.check import factor_profiles, inventory_cautions


class Run(Result):
    """Checks a notebook's parameters, opens its study, and gathers what it shows.

    Nothing reaches ``output_dir`` until :meth:`finish`, so a run that fails changes nothing.

    Parameters
    ----------
    chapter
        The notebook's folder, such as ``"duwen"``, or any name for a notebook of your own.
    namespace
        The notebook's ``globals()``.

    Attributes
    ----------
    study : Study
        The open :class:`Study`.
    settings : Settings
        The checked parameters. In a paper's chapter they are the :class:`Paper`, with its steps.
    """

    def __init__(self, chapter: str, namespace: Mapping[str, Any]) -> None:
        self.chapter = chapter
        self.parameters = notebook_parameters(chapter, namespace)
        self.settings = settings_of(chapter, self.parameters)
        self.parameters["study"] = self.settings.study
        self._added: dict[str, dict[str, Any]] = {}
        super().__init__(self.open(), chapter=chapter, seed=self.settings.seed)
        folder = self.parameters.pop("output_dir", None) or default_folder(chapter, self.study.name)
        self.folder = Path(folder).expanduser()
        check_folder(self.folder, chapter, self.study)
        self.skipped: dict[str, str] = {}

    def __repr__(self) -> str:
        return f"Run({self.chapter!r}, {self.study!r})"

    def _show(self, html: display.Html, text: str) -> None:
        display.show_html(html, text)

    def open(self, extra_factors: dict[str, dict[str, Any]] | None = None) -> Study:
        """Open the run's study, with more factors if any are given."""
        self._added |= extra_factors or {}
        return self.settings.open(extra_factors)

    def describe(self) -> None:
        """Say what kind of evidence this is, count the cells and landslides, and draw them."""
        study = self.study
        kind = "real data, and other data than the papers' authors had"
        if study.synthetic:
            kind = "synthetic: it shows that the method runs, and nothing about a paper's accuracy"
        say(f"The study {study.name} is {kind}. It has {study.cells:,} {study.units}.")
        count = len(study.factors)
        subject = f"{count} factors are" if count > 1 else "one factor is"
        say(f"Its {subject} {listing(study.factors)}.")
        self.account()
        self.say(*inventory_cautions(study), *extrapolation_statement(study))
        for name, reason in study.left_out.items():
            self.skip(f"the factor {name}", reason)
        caption = "Each factor's range, its commonest value, and the AUC that it reaches alone"
        self.table(factor_profiles(study), "factor_profiles", caption)
        self.figure(plot_study(study), "study", f"The study {study.name} and its landslides.")
        drawn = (
            f"The first {MOST_MAPS} factors" if len(study.factors) > MOST_MAPS else "The factors"
        )
        self.figure(
            plot_factors(study),
            "factors",
            f"{drawn}. Colours span the middle 96% of a measurement.",
        )

    def skip(self, step: str, reason: str) -> None:
        """Say that the study cannot feed a step, and note it for ``metrics.json``."""
        self.skipped[step] = reason
        say(f"Left out: {step}, because {reason}.")

    def planted(self, surface: Surface, found: Sequence[str] | Mapping[str, str]) -> None:
        """On one of our synthetic data sets, say what was planted, and what the method found.

        ``found`` has the factors that it kept, or the leading factor of each zone.
        """
        self.say(*record.against_the_truth(surface, found))

    def recut(self, classes: ClassMap, spatial: Validation) -> ClassMap:
        """Return the classes by ``landslide_shares``, and show them; without those, as they are."""
        shares, name = self.settings.landslide_shares, classes.surface.name
        if not shares or "tables/caught.csv" in self.files:
            return classes
        classes = classes_by_landslides(classes.surface, spatial, shares)
        caption = "The classes that are written, cut to catch set shares of held-out landslides."
        self.figure(
            plot_classes({"Classes by their landslides": classes}), "map_by_landslides", caption
        )
        caption = "The landslides that each class catches, with limits from the other folds"
        self.table(caught_in_folds(spatial, name, shares), "caught", caption)
        return classes

    def write_methods(self, classes: ClassMap, spatial: Validation, random: Validation) -> None:
        """Keep ``methods.md`` and ``references.bib``, for a run that goes as ``compare`` does.

        That is, its map is in natural classes, from a model refitted on all of `draw_samples`.
        """
        given = classes, spatial, random, self.settings, self.tables
        self.files |= methods_files(self.study, *given)

    def finish(
        self,
        classes: ClassMap,
        holdout: pd.Series,
        spatial: Validation,
        selected: Sequence[str] | None,
        surfaces: Mapping[str, Surface] | None = None,
        winner: Estimate | None = None,
        checks: pd.Series | None = None,
        cautions: Sequence[str] = (),
    ) -> None:
        """Write the results in place of any earlier run's, and show the planner's part.

        Parameters
        ----------
        classes
            The map.
        holdout
            Each model's AUC on the paper's split.
        spatial
            The spatial cross-validation.
        selected
            The factors of the mapped model; None for all.
        surfaces
            More maps, by file name.
        winner
            If the mapped model was picked by its spatial AUC: that AUC with the cost of picking.
        checks
            The mapped model's AUC under further tests, by their names. The usual ones are added.
        cautions
            Sentences on where not to trust the map.
        """
        self._refuse_strangers(classes.surface.study, spatial.samples)
        classes = self.recut(classes, spatial)
        study, summary = classes.surface.study, spatial.summary()
        if study.units.weights is not None:
            sizes = area_alone(study, spatial)
            holdout = pd.concat([holdout, sizes["all samples"]])
            summary = pd.concat([summary, sizes[summary.columns]])
            say(size_statement(sizes.iloc[0]))
        metrics = self.metrics
        metrics |= {
            "factors": {
                "all": list(study.factors),
                "selected": list(selected or Plan(classes).factors),
            },
            "models": result.model_metrics(holdout, summary),
            "mapped_model": classes.surface.name,
            "class_breaks": classes.breaks.clip(-1e30, 1e30).tolist(),
            "skipped": self.skipped,
        }
        if winner:
            metrics["winner"] = result.spatial_metrics(winner.value, winner.low, winner.high)
        elif (picking := procedure_of(classes, spatial)) != classes.surface.name:
            metrics["winner"] = result.spatial_metrics(*summary.loc[picking])
        briefing = self._briefing(classes, spatial, dict(surfaces or {}), checks, cautions)

        def store(staging: Path) -> None:
            added = (terrain_at_scales(self.study) | self._added).items()
            try:
                own = {name: entry for name, entry in added if name in study.factors}
                store_model(staging, classes, own, briefing.plan.surfaces.get("applicability"))
            except InputError as error:
                self.skip("the model for `lsmlib apply`", str(error))

        with publishing(self.folder) as staging:
            part, written = self.write(staging, briefing, self.parameters, store)
        display.show_briefing(part, wording.grade(briefing.verdict), briefing.page)
        score = skill_statement(*result.map_skill(metrics))
        display.show_briefing(briefing.for_the_checker(), score, {})
        shown = [name for name in written if not name.endswith((".qml", ".xml"))]
        say(f"The output folder now holds {listing(shown)}.")

    def _refuse_strangers(self, mapped: Study, scored: Samples) -> None:
        """A stale variable in a notebook must not give this study another's map or score."""
        if mapped.files[:1] != self.study.files[:1]:
            raise InputError(f"The run is of {self.study.name}, and the map of {mapped.name}.")
        own = np.r_[mapped.footprints["cell"], mapped.landslides["cell"]]
        if not np.isin(level(scored.landslides.X, "cell"), own).all():
            raise InputError(
                f"The cross-validation's landslides are not those of {mapped.name}. Validate on "
                "samples of the study that is mapped."
            )

    def _briefing(
        self,
        classes: ClassMap,
        spatial: Validation,
        surfaces: dict[str, Surface],
        checks: pd.Series | None,
        cautions: Sequence[str],
    ) -> Briefing:
        surface, given = classes.surface, {} if checks is None else checks.to_dict()
        if "applicability" not in surfaces and (origin := origin_of(surface.model)):
            area = applicability_of(surface.model, origin.samples)
            surfaces |= area.maps(surface.study, self.settings.scheduler, distances=False)
        if self.study.context.exposure and not self.study.units.cover_area:
            self.skip("the exposure", "a table has no class between its rows")
        checks = pd.Series(
            usual_checks(classes, spatial, list(given)).to_dict() | given, dtype=float
        )
        value, low, high = skill = result.map_skill(self.metrics)
        name, better = procedure_of(classes, spatial), stronger(classes, spatial)
        verdict = verdict_in_folds(surface.study, spatial, name, Estimate(value, 0, low, high))
        alike = agreement(classes, spatial)
        points = [
            f"The map was made with {record.method(self.chapter, surface.name)}.",
            record.quality(skill, checks),
            *record.against_slope(verdict),
            *record.beaten(better),
            *record.disagreement(alike),
        ]
        cautions = [*wording.rivals(better, alike), *cautions]
        title = wording.title(surface.study)
        return Briefing(Plan(classes, surfaces), title, verdict, points, spatial, (), cautions)
