"""Replace a folder's results all together or not at all, and touch nothing else in it."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from lsmlib.core.chapters import CHAPTER_NAMES
from lsmlib.core.errors import InputError, full_disk, without_tiff_noise, write_errors
from lsmlib.core.folders import study_id
from lsmlib.core.study import Study
from lsmlib.io.files import SIDECARS, among
from lsmlib.runs.parameters import notebook_calls, notebook_of

WORK = ".lsmlib"
# What the library may write, besides a notebook's tables and figures. A raster comes with a style.
_RECORDS = "metrics.json provenance.json tables/ledger.csv"
_SCORES = "report.html tables/scores.csv tables/classes.csv figures/curves.png"
_MAPS = """susceptibility.tif susceptibility.gpkg classes.tif classes.tif.aux.xml classes.gpkg
    applicability.tif dissimilarity.tif extrapolated.tif reach.tif exposure.gpkg map.pdf
    tables/exposure.csv tables/districts.csv tables/class_summary.csv figures/plan.png
    priorities.gpkg tables/priorities.csv"""
_RUN = f"""{_MAPS} model/model.json model/training.npz model/fitted.npz model/applicability.npz
    tables/caught.csv figures/study.png figures/factors.png
    figures/map_by_landslides.png tables/factor_profiles.csv"""
_OF_EXPOSURE = "exposure.gpkg", "tables/exposure.csv", "priorities.gpkg", "tables/priorities.csv"
_NAMES = {
    "score": _SCORES,
    "apply": f"""{_SCORES} {_MAPS} change.tif class_change.tif tables/change.csv figures/map.png
        figures/applicability.png figures/change.png""",
    "compare": f"{_RUN} uncertainty.tif stability.tif disagreement.tif methods.md references.bib",
}


@dataclass(frozen=True)
class _Owner:
    """The command and the study that results come from."""

    command: str | None
    study: str | None
    study_id: str | None
    hashes: frozenset[str]
    is_placed: bool = True

    def yields_to(self, new: "_Owner") -> bool:
        """The same command may replace results of the same study file, or of an exact copy."""
        is_named = self.study == new.study
        is_there = self.study_id == new.study_id and bool(self.study_id or is_named)
        is_same = is_there and (self.is_placed or bool(self.hashes & new.hashes))
        return self.command == new.command and (is_same or (is_named and self.hashes == new.hashes))


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Lend an empty folder, whose files replace the earlier results when the block succeeds.

    The block must write ``provenance.json``; the list of the run's files is added to it, and
    that list is all that a later run may remove. ``metrics.json`` leaves first and arrives last,
    so results are whole wherever it stands. If the renames are cut short, the next run starts
    by putting the earlier results back. Standard error waits until the block ends.
    """
    work = folder / WORK
    with _locked(folder):
        staging = work / "staging"
        try:
            staging.mkdir(parents=True)
            with without_tiff_noise():
                yield staging
            _swap(staging, folder)
        except write_errors() as error:
            raise OSError(_failure(folder, error)) from error
        finally:
            _recover(folder)


def _failure(folder: Path, error: Exception) -> str:
    """Say what went wrong. If an earlier file is in use, keep the new results beside it."""
    work = folder / WORK
    if isinstance(error, PermissionError) and (work / "plan").exists():
        kept = Path(tempfile.mkdtemp(prefix="new-results-", dir=folder))
        _move(_files(work / "staging"), work / "staging", kept)
        return (
            f"{error.filename} cannot be replaced: is it open in another program? The earlier "
            f"results are unchanged, and the new ones are in {kept}."
        )
    return (
        f"The results were not written, and any earlier ones in {folder} are unchanged. "
        f"{full_disk(error)}"
    )


def check_folder(
    folder: Path, command: str, study: Study, inputs: Iterable[Path] = (), names: Iterable[str] = ()
) -> None:
    """Raise :class:`InputError` unless a command could write to a folder and lose nothing.

    ``command`` is a chapter's name, ``"apply"`` or ``"score"``. ``inputs`` are files that it reads
    besides the study's, and ``names`` are files that it writes besides the usual ones. An empty
    ``command`` is not known yet, and is judged when its results are published.
    """
    mark, hashes = study_id(study.files[0]), frozenset(study.inputs.values())
    with _locked(folder):
        owner = _Owner(command or _owner(folder).command, study.name, mark, hashes)
        if used := among([*study.files, *inputs], [folder / name for name in _listed(folder)]):
            raise InputError(
                f"{used[0]} is an input of the study, and this run would replace it. Copy it "
                "elsewhere, or choose another folder."
            )
        _refuse_foreign(folder, owner, [*needed_names(command, study), *names])


def needed_names(command: str, study: Study) -> list[str]:
    """Return the files that a command may write for a study."""
    names = f"{_RECORDS} {_NAMES.get(command, _RUN)}".split()
    names += [name.replace(".tif", ".qml") for name in names if name.endswith(".tif")]
    names += shown_names(notebook_of(command)) if command in CHAPTER_NAMES else []
    needless = {
        "susceptibility.gpkg": study.grid,
        **dict.fromkeys(_OF_EXPOSURE, not study.context.exposure),
        "tables/districts.csv": not study.context.districts,
    }
    return [name for name in names if not needless.get(name)]


def shown_names(notebook: Path) -> list[str]:
    """Return the files of the tables and figures that a notebook names."""
    tables = [f"tables/{name}.csv" for name in notebook_calls(notebook, "table", 1)]
    return tables + [f"figures/{name}.png" for name in notebook_calls(notebook, "figure", 1)]


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / f"{WORK}.lock").acquire()
    except OSError as error:
        raise InputError(
            f"Results cannot be written to {folder}: {error.strerror}. Choose another folder."
        ) from None
    with lock:
        _recover(folder)
        yield


def _refuse_foreign(folder: Path, owner: _Owner, names: list[str]) -> None:
    ours = _listed(folder)
    if ours and not (earlier := _owner(folder)).yields_to(owner):
        other = "another study file named " * (earlier.study_id != owner.study_id)
        whose = f"{earlier.command} on {other * (earlier.study == owner.study)}{earlier.study!r}"
        raise InputError(
            f"{folder} holds the results of {whose if earlier.command else 'an earlier run'}, "
            "which only the same command on the same study replaces. Move that away, or choose "
            "another folder."
        )
    # A file can also stand where a folder is needed.
    parents = {Path(name).parent.as_posix() for name in names}
    taken = [name for name in sorted(parents) if (folder / name).is_file()]
    taken += [name for name in sorted({*names} - {*ours}) if (folder / name).exists()]
    if taken:
        raise InputError(
            f"{folder} holds {', '.join(taken)}, which no earlier run wrote and this run would "
            "replace. Move that away, or choose another folder."
        )


def _owner(folder: Path) -> _Owner:
    metrics, record = _read(folder / "metrics.json"), _read(folder / "provenance.json")
    command, name = metrics.get("chapter") or metrics.get("command"), metrics.get("study")
    hashes = frozenset(record.get("inputs", {}).values())
    if "study_id" in record:
        return _Owner(command, name, record["study_id"], hashes)
    # Version 0.1 kept the path as it was typed. If relative, it may have started anywhere.
    typed = record.get("parameters", {}).get("study", "synthetic")
    mark = study_id(typed)
    return _Owner(command, name, mark, hashes, not mark or Path(typed).is_absolute())


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _listed(folder: Path) -> list[str]:
    names = _read(folder / "provenance.json").get("lsmlib_files", [])
    inside = (name for name in names if not Path(name).anchor and ".." not in Path(name).parts)
    return [name for name in inside if (folder / name).is_file()]


def _files(folder: Path) -> list[str]:
    """List a folder's files, with ``metrics.json`` last."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    visible = (name for name in names if not name.startswith(WORK))
    return sorted(visible, key=lambda name: (name == "metrics.json", name))


def _swap(staging: Path, folder: Path) -> None:
    work, names = folder / WORK, _files(staging)
    _refuse_foreign(folder, _owner(staging), names)
    record = {**json.loads((staging / "provenance.json").read_bytes()), "lsmlib_files": names}
    (staging / "provenance.json").write_text(json.dumps(record, indent=1), "utf-8")
    (work / "plan").write_text(json.dumps(names))
    (work / "earlier").mkdir()
    earlier = _listed(folder)
    stale = (name + ending for name in (*earlier, *names) for ending in SIDECARS)
    extra = [name for name in dict.fromkeys(stale) if (folder / name).is_file()]
    _move(dict.fromkeys([*reversed(earlier), *extra]), folder, work / "earlier")
    (work / "plan").rename(work / "arriving")
    _move(names, staging, folder)
    (work / "earlier").rename(work / "replaced")


def _recover(folder: Path) -> None:
    work = folder / WORK
    if (work / "earlier").is_dir():
        if (work / "arriving").exists():
            for name in reversed(json.loads((work / "arriving").read_text())):
                (folder / name).unlink(missing_ok=True)
            (work / "arriving").unlink()
        _move(_files(work / "earlier"), work / "earlier", folder)
    for _ in range(3):  # A worker may still add a file, until its folder is gone.
        shutil.rmtree(work, ignore_errors=True)


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).rename(target / name)
