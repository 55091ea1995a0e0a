"""Replace a folder's results all together or not at all, and touch nothing else in it."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from lsmlib.core.errors import InputError
from lsmlib.inputs.files import SIDECARS, among

WORK = ".lsmlib"
USUAL = ("metrics.json", "provenance.json", "susceptibility.tif", "classes.tif", "map.pdf")


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Lend an empty folder, whose files replace the earlier results when the block succeeds.

    The block must write ``provenance.json``; the list of the run's files is added to it, and
    that list is all that a later run may remove. ``metrics.json`` leaves first and arrives last,
    so results are whole wherever it stands. If the renames are cut short, the next run starts
    by putting the earlier results back.
    """
    work = folder / WORK
    with _locked(folder):
        staging = work / "staging"
        staging.mkdir(parents=True)
        try:
            yield staging
            _swap(staging, folder)
        except OSError as error:
            raise OSError(_failure(folder, error)) from error
        finally:
            _recover(folder)


def _failure(folder: Path, error: OSError) -> str:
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
        f"Is the disk full? The cause: {error.__cause__ or error}"
    )


def check_folder(folder: Path, names: Iterable[str] = USUAL, inputs: Iterable[Path] = ()) -> None:
    """Raise :class:`InputError` if the folder cannot take such files, or would lose an input."""
    with _locked(folder):
        if used := among(inputs, [folder / name for name in _listed(folder)]):
            raise InputError(
                f"{used[0]} is an input of the study, and this run would replace it. Copy it "
                "elsewhere, or choose another folder."
            )
        _refuse_foreign(folder, names)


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


def _refuse_foreign(folder: Path, names: Iterable[str]) -> None:
    ours = _listed(folder)
    taken = [name for name in names if (folder / name).exists() and name not in ours]
    if taken:
        raise InputError(
            f"{folder} holds {', '.join(taken)}, which no earlier run wrote and this run would "
            "replace. Move that away, or choose another folder."
        )


def _listed(folder: Path) -> list[str]:
    try:
        names = json.loads((folder / "provenance.json").read_bytes())["lsmlib_files"]
    except (OSError, ValueError, KeyError, TypeError):
        return []
    inside = (name for name in names if not Path(name).anchor and ".." not in Path(name).parts)
    return [name for name in inside if (folder / name).is_file()]


def _files(folder: Path) -> list[str]:
    """List a folder's files, with ``metrics.json`` last."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    visible = (name for name in names if not name.startswith(WORK))
    return sorted(visible, key=lambda name: (name == "metrics.json", name))


def _swap(staging: Path, folder: Path) -> None:
    work, names = folder / WORK, _files(staging)
    _refuse_foreign(folder, names)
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
    shutil.rmtree(work, ignore_errors=True)


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).rename(target / name)
