"""The ``lsmlib`` command. Each part imports what it needs, so that the command starts at once."""

import atexit
import gc
import json
import os
import shutil
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from lsmlib.core.chapters import CHAPTER_NAMES
from lsmlib.core.errors import KILLED, InputError

app = typer.Typer(
    help="Landslide susceptibility from a DEM and an inventory.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
STUDY_HELP = "A study file, or the name of a real or synthetic data set, as synthetic:duwen."
Study = Annotated[str, typer.Argument(help=STUDY_HELP)]
TEXT_PARAMETERS = ("study", "output_dir", "scheduler", "road_factor")
# What the heavier commands import. A run's workers would else each import scipy.stats.
_LEARN = "lsmlib.learn.blend", "lsmlib.learn.networks"
_NEEDS = {
    "run": ("scipy.stats", "scipy.optimize", "lsmlib.runs.run", "lsmlib.runs.execute"),
    "apply": ("lsmlib.runs.apply", *_LEARN),
    "explain": ("lsmlib.runs.place", *_LEARN),
    "score": ("lsmlib.runs.score",),
    "factors": ("lsmlib.maps.export",),
    "units": ("lsmlib.maps.export",),
}
_WITH_WORKERS = "run", "apply", "score"


@app.command()
def fetch(dataset: str, out: Annotated[Path, typer.Option(help="A new or empty folder.")]) -> None:
    """Copy a real data set's files, as their makers publish them, into a folder."""
    from lsmlib.studies.datasets import DATASETS, dataset_files

    partial = out / ".partial"
    if out.exists() and set(out.iterdir()) - {partial}:
        raise InputError(f"{out} is not empty. Name a new folder.")
    files = dataset_files(dataset)
    try:
        partial.mkdir(parents=True, exist_ok=True)
        for name, path in files.items():
            shutil.copyfile(path, partial / name)
        for name in files:
            (partial / name).replace(out / name)
    except OSError as error:
        raise InputError(f"The files cannot be written to {out}: {error.strerror}.") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    tell(f"Copied {len(files)} files to {out}. Credit: {DATASETS[dataset].credit}")
    tell(f"Terms: {DATASETS[dataset].terms}")


@app.command()
def gather(
    inventory: Annotated[Path, typer.Argument(help="The landslides: a table, or a GIS file.")],
    out: Annotated[Path, typer.Option(help="The folder to fill.")],
    boundary: Annotated[
        str | None, typer.Option(help="The study area: a file, or west,south,east,north.")
    ] = None,
    layers: Annotated[str, typer.Option(help="Only these, as dem,soil,roads.")] = "",
    crs: Annotated[str | None, typer.Option(help="The landslides' reference system.")] = None,
    date: Annotated[str | None, typer.Option(help="Their column of years or dates.")] = None,
    label: Annotated[str | None, typer.Option(help="A column that marks stable rows.")] = None,
    x: str | None = None,
    y: str | None = None,
    layer: str | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
) -> None:
    """Download a DEM and other open layers round the landslides, and write OUT/study.yml."""
    from lsmlib.gather.study import LAYERS, gather

    keys: dict[str, Any] = {"crs": crs, "date": date, "label": label, "x": x, "y": y}
    keys |= {"layer": layer, "encoding": encoding, "day_first": day_first}
    names = layers.lower().replace(",", " ").split() or LAYERS
    path = gather(inventory, out, boundary, names, tell, **keys)
    tell(f"The study file is {path}. Read it, then run `lsmlib check` on it.")


@app.command()
def init(folder: Annotated[Path, typer.Argument()] = Path()) -> None:
    """Look at the files in FOLDER, and draft a commented study file there."""
    from lsmlib.studies.draft import draft_study

    tell(f"Wrote {draft_study(folder)}. Read it, then run `lsmlib check` on it.")


@app.command()
def check(
    study: Study, out: Annotated[Path | None, typer.Option(help="The picture's folder.")] = None
) -> None:
    """Report all of a study's problems, or count its landslides and draw them on the DEM."""
    from lsmlib.catalog import study_file
    from lsmlib.core.folders import default_folder
    from lsmlib.report.fonts import require_fonts
    from lsmlib.report.study_plots import plot_displacement, plot_study
    from lsmlib.report.style import png_of
    from lsmlib.studies.check import check_study

    def draw(figure: Any, name: str) -> Path:
        (folder := out or default_folder("check", name)).mkdir(parents=True, exist_ok=True)
        (partial := folder / "lsmlib-check.partial").write_bytes(png_of(figure))
        return partial.replace(partial.with_suffix(".png"))

    try:
        found = check_study(study_file(study))
    except InputError as error:
        for shown in (problem for problem in error.problems if getattr(problem, "found", None)):
            picture = draw(plot_displacement(shown.found), shown.about.path.stem)  # type: ignore[attr-defined]
            raise InputError(f"{error}\nThe evidence is drawn in {picture}") from None
        raise
    require_fonts(found.study.context.language)
    picture = draw(plot_study(found.study), found.study.name)
    tell(f"{found}\nSee that the landslides lie right: {picture}")


@app.command()
def factors(study: Study, out: Annotated[Path, typer.Option(help="The folder to fill.")]) -> None:
    """Write each factor as OUT/NAME.tif; or, on polygons, all as OUT/factors.gpkg."""
    from lsmlib.catalog import open_study
    from lsmlib.maps.export import write_factors

    opened = open_study(study)
    write_factors(opened, out)
    tell(f"Wrote {len(opened.factors)} factors to {out}.")


@app.command()
def units(study: Study, out: Annotated[Path, typer.Option(help="The folder to fill.")]) -> None:
    """Write slope units, or the study's own polygons, as units.gpkg, units.tif and a picture."""
    from lsmlib.catalog import study_file
    from lsmlib.maps.export import PICTURE, unit_writers, write_files
    from lsmlib.report.study_plots import plot_study
    from lsmlib.report.style import png_of
    from lsmlib.studies.load import load_units

    found = load_units(study_file(study))
    picture = png_of(plot_study(found))
    paths = write_files(
        found, out, unit_writers(found) | {PICTURE: lambda p: p.write_bytes(picture)}
    )
    tell(f"Wrote {found.shape[0]:,} {found.units}, to {out}.", *found.notes)
    tell(f"See that they lie right: {paths[PICTURE]}")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    context: typer.Context,
    chapter: Annotated[str, typer.Argument(help=f"{', '.join(CHAPTER_NAMES)}, or a notebook.")],
    study: Annotated[str | None, typer.Option(help=STUDY_HELP)] = None,
    out: Annotated[str | None, typer.Option(help="Where results go.")] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same result.")] = None,
) -> None:
    """Run a chapter's method on a study. Set any other parameter with -p NAME VALUE."""
    from lsmlib.core.chapters import entry_title
    from lsmlib.maps.verdict import Verdict
    from lsmlib.report.display import skill_statement
    from lsmlib.report.wording import grade
    from lsmlib.runs.execute import execute_chapter
    from lsmlib.runs.result import map_skill

    options = {"study": study, "output_dir": out, "seed": seed}
    given = {name: value for name, value in options.items() if value is not None}
    folder, metrics = execute_chapter(chapter, _parameters(context.args) | given)
    kind = " (synthetic)" if metrics["synthetic"] else ""
    picked = " The score counts the cost of picking it." if "winner" in metrics else ""
    tell(f"Mapped {metrics['study']}{kind} with {entry_title(metrics['mapped_model'])}.{picked}")
    tell(skill_statement(*map_skill(metrics)), grade(Verdict.read(metrics["verdict"])))
    tell(f"Open {folder / 'report.html'}")


@app.command()
def apply(
    run: Annotated[Path, typer.Argument(help="The folder of an earlier run.")],
    study: Annotated[str, typer.Option(help=STUDY_HELP)],
    out: Annotated[Path, typer.Option(help="Where results go.")],
) -> None:
    """Map another area, or a scenario, with a run's model and class limits."""
    from lsmlib.runs.apply import apply_run

    tell(f"{apply_run(run, study, out)}\nOpen {out / 'report.html'}")


@app.command()
def explain(
    run: Annotated[Path, typer.Argument(help="The folder of an earlier run.")],
    study: Annotated[str, typer.Option(help=STUDY_HELP)],
    at: Annotated[str, typer.Option(help="The place, as LATITUDE,LONGITUDE.")],
) -> None:
    """Say why a run gives one place its class: each factor's value, and its share."""
    from lsmlib.runs.place import explain_place

    tell(explain_place(run, study, at))


@app.command()
def score(
    path: Annotated[Path, typer.Argument(metavar="MAP", help="A raster, or polygons.")],
    study: Annotated[str, typer.Option(help=STUDY_HELP)],
    out: Annotated[Path, typer.Option(help="Where results go.")],
    column: Annotated[str | None, typer.Option(help="The polygons' column.")] = None,
    order: Annotated[str, typer.Option(help="The classes, lowest first, as a,b,c.")] = "",
    blank: Annotated[
        str | None, typer.Option(help="What ground without a value is: lowest, or unknown.")
    ] = None,
    nodata: Annotated[
        list[str] | None, typer.Option(help="A value that is no data, or a class that is no level.")
    ] = None,
    layer: str | None = None,
    band: int | None = None,
    crs: str | None = None,
    encoding: str | None = None,
    to_wgs84: Annotated[str, typer.Option(help="The datum's shift in metres, as dx,dy,dz.")] = "",
) -> None:
    """Score any susceptibility map on a study's landslides. Nothing is fitted."""
    from lsmlib.runs.score import score_map

    options: dict[str, Any] = {"nodata": nodata, "layer": layer, "band": band, "crs": crs}
    options |= {"encoding": encoding, "to_wgs84": to_wgs84 and to_wgs84.strip("[]").split(",")}
    found = score_map(path, study, out, order, blank=blank, column=column, **options)
    tell(f"{found}\nOpen {out / 'report.html'}")


def tell(*lines: object) -> None:
    """Print lines, clear of the one that shows the work."""
    from lsmlib.core.command import clear_status

    clear_status()
    print(*lines, sep="\n", flush=True)


def _parameters(words: list[str]) -> dict[str, Any]:
    if len(words) % 3 or set(words[::3]) - {"-p"}:
        raise InputError(f"Cannot read {' '.join(words)!r}. Give parameters as -p NAME VALUE.")
    return {name: _value(name, text) for name, text in zip(words[1::3], words[2::3], strict=True)}


def _value(name: str, text: str) -> Any:
    import yaml

    if name in TEXT_PARAMETERS:
        return None if text in ("", "None") else text
    with suppress(ValueError):  # YAML takes 1e-3 for text.
        return json.loads(text)
    try:
        return None if text == "None" else yaml.safe_load(text)
    except yaml.YAMLError:
        raise InputError(f"The parameter {name} cannot be {text!r}. A list is '[1, 2]'.") from None


def main() -> None:
    """Run the command; a user's mistake or an interruption ends in a message, not a traceback."""
    # Loading the libraries makes many objects and no garbage, so searching them would be wasted.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for name in ("stdin", "stdout", "stderr"):  # One that is closed must not lend its number.
        setattr(sys, name, getattr(sys, name) or open(os.devnull, "r+"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if len(sys.argv) < 2 or "--help" in sys.argv:
        return app()
    from lsmlib.core import command
    from lsmlib.core.imports import import_lightly

    command.go_on_in_a_child()
    # After all other tidying, taking the libraries apart would only keep the user waiting.
    is_done = False
    atexit.register(lambda: is_done and os._exit(0))
    # A user's own notebook gets a kernel, as it would in Jupyter.
    if is_ours := not any(word.endswith(".ipynb") for word in sys.argv):
        command.tune_process()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        with command.at_work(f"lsmlib {sys.argv[1]}"), ExitStack() as stack:
            modules = _NEEDS.get(name := sys.argv[1], ()) * is_ours
            import_lightly(*modules)
            if modules and name in _WITH_WORKERS:
                from lsmlib.core.parallel import own_workers

                stack.enter_context(own_workers(*modules))
            app()
    except SystemExit as end:
        is_done = not end.code
        raise
    except (InputError, OSError) as error:
        sys.exit(f"lsmlib: {error}")
    except MemoryError:
        sys.exit(f"lsmlib: {KILLED}")
    except _Stopped as stop:
        print("lsmlib: interrupted. No results were changed.", file=sys.stderr)
        sys.exit(128 + stop.args[0])
    finally:  # Nothing is left to interrupt.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)


class _Stopped(BaseException):
    """A signal, with its number."""


def _interrupt(number: int, _: Any) -> None:
    error = sys.exception()
    while error and not isinstance(error, _Stopped):
        error = error.__context__
    if not error:  # A second Ctrl-C must not cut the tidying short.
        raise _Stopped(number)
