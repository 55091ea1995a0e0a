"""What a planner is told of a map, in a newspaper's words. Each is a `Text`, to be translated."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from lsmlib.core.language import Number, Text, listed, number, paragraph, share
from lsmlib.core.study import Study
from lsmlib.maps.plan import CLASS, DOUBTS, RUNOUT, Plan
from lsmlib.maps.verdict import FAIR, Verdict
from lsmlib.report.style import short
from lsmlib.studies.check import inventory_cautions
from lsmlib.studies.datasets import DATASETS, Dataset

LIMITS = Text(
    "The classes compare ground within this area only. They do not say when a slope will fail, "
    "or how much of it. Low does not mean safe. The map is a first look, and does not replace a "
    "visit by an expert."
)
NOT_MAPPED, SLIDES = Text("not mapped"), Text("recorded landslides")
REACHED, DOUBTED = Text("lower ground within reach"), Text("doubtful ground")
DISTRICTS, RELIEF = Text("districts"), Text("relief")
_PARTS = (".shx", ".dbf", ".prj", ".cpg", ".xml", ".ovr", ".sgrd", ".yml", ".yaml", ".po")
_CLASSES = Text("very low"), Text("low"), Text("moderate"), Text("high"), Text("very high")
_LAYERS = (
    *(Text("villages"), Text("settlements"), Text("places"), Text("buildings"), Text("houses")),
    *(Text("roads"), Text("bridges"), Text("schools"), Text("hospitals")),
)
# What a factor is about, by how it is made or by its usual name.
_ABOUT = {
    Text("height"): "elevation dem",
    Text("steepness"): "slope",
    Text("the way that a slope faces"): "aspect",
    Text("the shape of the ground"): "curvature plan_curvature profile_curvature relief tpi "
    "roughness ruggedness slope_length",
    Text("where water gathers"): "twi spi sti drainage_density",
    Text("distance to streams"): "distance_to_streams distance_to_rivers",
    Text("distance to roads"): "distance_to_roads",
    Text("distance to faults in the rock"): "distance_to_faults",
    Text("the rock"): "geology lithology rock bedding",
    Text("the soil"): "soil soil_depth clay sand silt bulk_density",
    Text("what covers the ground"): "land_cover land_use tree_cover ndvi",
    Text("rain"): "rain rainfall",
}
_PLAIN = {name: words for words, names in _ABOUT.items() for name in names.split()}
_GRADES = {
    "good": Text("This map is good."),
    "fair": Text("This map is only fair."),
    "poor": Text("This map is not to be planned by."),
    "untested": Text("This map has had no fair test here."),
}
_ADVICE = {
    "good": Text(
        "Use it to choose where to inspect first. Have ground rated {high} inspected before "
        "anyone builds on it or below it."
    ),
    "fair": Text(
        "Use it for the broad pattern only. Have steep ground inspected before anyone builds on "
        "it or below it, whatever its class."
    ),
    "poor": Text(
        "Do not allow or refuse building by it. Ask for a better map, and until then treat all "
        "steep ground, and the ground below it, with care."
    ),
    "untested": Text(
        "Do not plan by it until it has been tested on local landslides that did not help to "
        "make it."
    ),
}


def title(study: Study) -> str:
    """Name the map. A public data set has its full name, which is English."""
    known = public(study) if study.context.language.code.startswith("en") else None
    return Text("Where landslides are likely: {area}", area=known.title if known else study.name)


def public(study: Study) -> Dataset | None:
    """Return the public data set that a study is, if it is one."""
    known = DATASETS.get(study.name)
    return known if known and known.credit == study.context.credit else None


def synthetic(study: Study) -> list[str]:
    """Say if the study is made up."""
    return [Text("This study is SYNTHETIC: it is not a real place.")] * study.synthetic


def class_names(plan: Plan) -> list[str]:
    """Name unmapped ground, and then the classes from the lowest: by the office's names, if any."""
    own, names = plan.study.context.language.class_names, list[str]([NOT_MAPPED])
    for k, name in enumerate(plan.given or plan.classes.names, 1):
        usual = (*_CLASSES, Text("level {number}", number=k))
        names.append(own.get(name) or next((text for text in usual if text == name), name))
    return names


def high_names(plan: Plan) -> str:
    """Name the high classes together."""
    first, *more = class_names(plan)[plan.first_high :]
    if len(more) > 1:
        return Text("{first} or above", first=first)
    return Text("{first} or {second}", first=first, second=more[0]) if more else first


def layer_name(name: str) -> str:
    """Return an exposure layer's name, which is translated if it is a usual English one."""
    return next((text for text in _LAYERS if text == name), short(name, 30))


def abridged(name: str, most: int = 36) -> str:
    """Return a name without its middle, if it is long: its end often tells it from the next."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def grade(verdict: Verdict) -> str:
    """Give the verdict in a sentence."""
    return _GRADES[verdict.grade]


def evidence(verdict: Verdict) -> str:
    """Say what the verdict rests on."""
    if verdict.auc is None:
        return ""
    said = [
        Text(
            "In a test, it rated the site of a landslide above other ground {n} times in 100. "
            "Tossing a coin would do so 50 times.",
            n=number(100 * verdict.auc),
        ),
        *[Text("The test cannot show that it beats the coin.")] * (not verdict.beats_coin),
        *[Text("That lead is too small to rely on.")] * (verdict.beats_coin and verdict.auc < FAIR),
    ]
    n = number(100 * (verdict.slope_alone or 0))
    against = {
        1: Text("Going by steepness alone does so {n} times, which is clearly worse.", n=n),
        0: Text("Going by steepness alone does so {n} times: there is no clear gap.", n=n),
        -1: Text("Going by steepness alone does so {n} times, which is clearly better.", n=n),
        None: Text("It could not be compared with going by steepness alone."),
    }
    return paragraph(*said, against[verdict.against_slope])


def advice(verdict: Verdict, plan: Plan) -> str:
    """Say what to do with a map of this grade."""
    return _ADVICE[verdict.grade].given(high=high_names(plan))


def headline(plan: Plan, summary: pd.DataFrame) -> str:
    """Say how much is in the high classes, and how many held-out landslides they catch."""
    high = summary.iloc[: len(summary) + 1 - plan.first_high].sum()
    size, caught = high.iloc[0], high.get("share of held-out landslides")
    values = {"share": share(high.iloc[1]), "high": high_names(plan)}
    values["size"] = number(size, int(bool(plan.grid and size < 100)))
    if plan.grid:
        said = Text("{size} km², {share} of the area, is rated {high}.", **values)
    else:
        said = Text("{size} points, {share} of all, are rated {high}.", **values)
    if caught is None:
        return said
    held = Text("In the test, such ground held {share} of the landslides.", share=share(caught))
    return paragraph(said, held)


def meaning(times: float, is_area: bool) -> str:
    """Say what a class means, from how dense its held-out landslides are.

    A table sets landslides against its other rows, which gives odds and no density.

    >>> meaning(3, is_area=True)
    'Landslides 3.0 times as common as on average'
    >>> meaning(0.25, is_area=False)
    'Odds of a landslide 4.0 times lower than on average'
    """
    if np.isnan(times):
        return Text("No ground to judge by")
    if not times:
        return Text("No landslide fell here in the test")
    if 0.8 <= times <= 1.25:
        return Text("About average")
    n = number(ratio := max(times, 1 / times), int(ratio < 10))
    return {
        (True, True): Text("Landslides {n} times as common as on average", n=n),
        (True, False): Text("Landslides {n} times rarer than on average", n=n),
        (False, True): Text("Odds of a landslide {n} times as high as on average", n=n),
        (False, False): Text("Odds of a landslide {n} times lower than on average", n=n),
    }[is_area, bool(times > 1)]


def rivals(stronger: pd.Series, alike: pd.Series) -> list[str]:
    """Say if other methods do clearly better, or do as well and give other classes."""
    better = Text(
        "Another way of making the map did clearly better in the test. Ask the map's maker."
    )
    other = Text(
        "Other ways of making the map test as well, yet give up to {share} of the ground another "
        "class. So the class of one spot is far less sure than the broad pattern.",
        share=share(1 - alike.min()),
    )
    return [*[better] * (not stronger.empty), *[other] * bool(alike.min() < 0.8)]


def by_the_roads(ground: float, slides: float) -> str:
    """Warn of landslides that were recorded mostly near roads."""
    return Text(
        "The {ground} of the ground nearest to roads holds {slides} of the landslides. If the "
        "survey followed the roads, remote slopes are rated too low.",
        ground=share(ground),
        slides=share(slides),
    )


def runout(plan: Plan) -> list[str]:
    """Say how much ground slides can reach, and what that leaves out."""
    if not plan.angle:
        return []
    return [
        Text(
            "Slides from ground rated {high} can reach {share} of the map, that ground included. "
            "They are taken to run at most {metres} m for each 100 m that they fall. Mudflows in "
            "streams, and very large slides, run farther. Slides from ground that is not mapped "
            "are not counted.",
            high=high_names(plan),
            share=share(plan.shares[RUNOUT]),
            metres=number(round(100 / np.tan(np.radians(plan.angle)), -1)),
        )
    ]


def years(dated: pd.Series) -> str:
    """Say from when the landslides are."""
    if not dated.count():
        return Text("The landslides have no dates, so the map could not be tested on later ones.")
    commonest, undated = dated.value_counts(normalize=True), int(dated.isna().sum())
    year = f"{commonest.index[0]:.0f}"
    return paragraph(
        Text(
            "{share} of the dated landslides are from {year}.",
            share=share(commonest.iloc[0]),
            year=year,
        ),
        *[Text("The map mostly shows where the storms or earthquakes of that time struck.")]
        * bool(commonest.iloc[0] > 0.5),
        *[Text("Without a date: {count}.", count=undated)] * bool(undated),
    )


def doubts(plan: Plan, summary: pd.DataFrame) -> list[str]:
    """Say why ground is marked as doubtful, and what the map leaves out."""
    study, shares = plan.study, plan.shares
    found: list[str] = [
        Text("{share} of the map is doubtful, because {why}.", share=share(shares[mark]), why=why)
        for mark, why in DOUBTS.items()
        if shares[mark]
    ]
    if len(plan.classes.breaks) > 1:
        found.append(
            Text("Each zone has classes of its own, so classes and ranks in two zones differ.")
        )
    if study.missing:
        found.append(
            Text("Where the data have gaps, ground is not mapped. That does not mean it is safe.")
        )
    if "times the average" in summary and (summary["times the average"].dropna().diff() > 0).any():
        found.append(Text("In the test, some classes could not be told apart."))
    if (known := public(study)) and known.flaw:
        found.append(Text("These data have a known flaw. Ask the map's maker."))
    return [*found, *inventory_cautions(study) * bool(len(study.landslides))]


def reference_system(study: Study) -> str:
    """Name the reference system, with its code if it has one."""
    code = study.crs.to_authority(min_confidence=90)
    return study.crs.name + (f" ({':'.join(code)})" if code else "")


def sources(study: Study) -> str:
    """Name the files, and whose they are."""
    names = dict.fromkeys(f.name for f in study.files if f.suffix.lower() not in _PARTS)
    credit = Text("Credit: {credit}", credit=short(study.context.credit, 1500))
    files = Text("Files: {names}.", names=some(list(names), 10))
    return paragraph(files, *[credit] * bool(study.context.credit))


def subjects(study: Study, names: Sequence[str]) -> list[str]:
    """Say what some factors are about. One that we know nothing of keeps its name."""
    keys = (study.factors[name].source if name in study.factors else "" for name in names)
    pairs = zip(keys, (re.sub(r"[ _]spread$", "", name) for name in names), strict=True)
    found = (_PLAIN.get(key) or _PLAIN.get(n.lower(), n.replace("_", " ")) for key, n in pairs)
    return list(dict.fromkeys(found))


def basis(plan: Plan) -> str:
    """Say what the map looks at."""
    return Text(
        "The map looks at {subjects}.", subjects=some(subjects(plan.study, plan.factors), 12)
    )


def narrow(plan: Plan) -> list[str]:
    """Warn of a map that rests on one factor or two."""
    warning = Text(
        "Beware: this map rests on {subjects} alone. It is blind to every other cause of "
        "landslides, so ground that it rates low may well slide.",
        subjects=some(subjects(plan.study, plan.factors), 2),
    )
    return [warning] * (len(plan.factors) <= 2)


def unrated(plan: Plan, districts: pd.DataFrame | None) -> list[str]:
    """Count the features and the districts of which the map says little or nothing."""
    off, partly = list[str](), list[str]()
    for name, lying in plan.lying.items() if plan.grid else ():
        count, is_off = len(plan.exposure[name].shapes), lying["value"] & CLASS == 0
        rated = lying["feature"][~is_off].unique()
        cut = lying["feature"][is_off].drop_duplicates().isin(rated).sum()
        for own, n in ((off, count - len(rated)), (partly, cut)):
            each = Text("{layer} ({n} of {count})", layer=layer_name(name), n=n, count=count)
            own += [each] * bool(n)
    found: list[str] = [Text("Off the map: {layers}.", layers=some(off, 4))] if off else []
    found += [Text("Partly off the map: {layers}.", layers=some(partly, 4))] if partly else []
    if plan.exposure and not plan.grid:
        layers = some([*map(layer_name, plan.exposure)], 4)
        found.append(
            Text("Only points are rated, so nothing is known of: {layers}.", layers=layers)
        )
    found += [Text("What is not rated is unknown, and may be in danger.")] * bool(found)
    if districts is not None:
        if barely := list(districts.index[districts["barely on the map"]]):
            found.append(
                Text(
                    "Districts that are barely on the map or off it, and so have no rank: {n} of "
                    "{count} ({names}).",
                    n=len(barely),
                    count=len(districts),
                    names=some(barely, 5),
                )
            )
        if len(plan.classes.breaks) > 1:
            found.append(Text("No district is ranked, as each zone has classes of its own."))
    return found


def made(study: Study, day: date) -> str:
    """Date the map, and say if a model translated its words."""
    note = Text("A language model translated these words from English. Have them checked.")
    is_by_model = study.context.language.is_by_model
    return paragraph(Text("Date: {day}.", day=day.isoformat()), *[note] * is_by_model)


def sheet_notes(plan: Plan, day: date, verdict: Verdict) -> list[str]:
    """Return the paragraphs beside the map on the sheet."""
    return [
        paragraph(*filter(None, (grade(verdict), evidence(verdict), advice(verdict, plan)))),
        paragraph(Text("Limits of use."), LIMITS),
        paragraph(basis(plan), *narrow(plan), *runout(plan)),
        Text(
            "Coordinates in metres: {system}. In degrees: WGS 84.",
            system=reference_system(plan.study),
        ),
        sources(plan.study),
        made(plan.study, day),
    ]


def some(names: Sequence[str], most: int) -> str:
    """List the first of some names, and count the others."""
    most += len(names) == most + 1
    more = [Text("{count} more", count=len(names) - most)] * (len(names) > most)
    shown = [name if isinstance(name, Text) else abridged(name, 40) for name in names[:most]]
    return listed([*shown, *more] or ["–"])


def figure(value: float) -> Number:
    """Return a count or a size for a table."""
    if pd.isna(value):
        return Number("–")
    is_whole = isinstance(value, int | np.integer) or value >= 100
    return number(value, 0 if is_whole else 1 + (0 < value < 1))
