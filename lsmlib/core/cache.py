"""A cache of folders that several runs can share. It mends itself, and keeps to a size."""

import hashlib
import json
import os
import platform
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import joblib
import psutil
from filelock import FileLock

from lsmlib.core.errors import InputError
from lsmlib.core.folders import PACKAGE, cache_folder

_IMPORT = re.compile(r"from(?<!>>> from) (lsmlib[\w.]*) import (\([^)]*\)|.*)")
_PUBLIC, _STUB = re.compile(r"lsm\.(\w+)"), (PACKAGE / "__init__.pyi").read_text("utf-8")
_COMPUTING = ("numpy", "scipy", "pandas", "rasterio", "pyproj", "shapely", "pyogrio", "chardet")
_version = cache(version)


def source_hash(*modules: str) -> str:
    """Return a SHA-256 of the whole library, or of the named modules and all that they import."""
    digest = hashlib.sha256()
    for path in sorted(_imported(modules) if modules else PACKAGE.rglob("*.py")):
        digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()


@cache
def code_hash(module: str) -> str:
    """Return what a module's results depend on: its `source_hash`, and other packages' versions."""
    return " ".join([source_hash(module), *map(_version, _COMPUTING)])


def _imported(modules: tuple[str, ...]) -> set[Path]:
    found, waiting = set(), list(modules)
    while waiting:
        place = PACKAGE.joinpath(*waiting.pop().split(".")[1:])
        path = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
        if path not in found and path.is_file():
            found.add(path)
            text = path.read_text("utf-8")
            public = (
                rf"from \.([\w.]+) import (?:\([^)]*|.*)\b{n}\b" for n in set(_PUBLIC.findall(text))
            )
            waiting += [f"lsmlib.{m}" for name in public for m in re.findall(name, _STUB)]
            for module, names in _IMPORT.findall(text):
                waiting += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    return found


DEFAULT_GIGABYTES = 30
_SIZES = ".sizes.json"
# A run on another machine that shares the cache is taken to be over after so many seconds.
_LONGEST_RUN = 2 * 86_400
_unpruned: dict[Path, int] = {}


def cached_folder(kind: str, key: object, build: Callable[[Path], object], code: str = "") -> Path:
    """Return the cache's folder for ``key``, calling ``build(folder)`` if it is new or damaged.

    ``key`` must hold the inputs' hashes and the settings. The hash of the module ``code``, by
    default that of ``build``, and of all that it imports is added. A folder gets its final name
    only when it is whole, and a second run waits for the first.
    """
    root = cache_folder()
    final = root / kind / joblib.hash((key, code_hash(code or build.__module__)), hash_name="sha1")
    if use_if_whole(final):
        return final
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(final.with_suffix(".lock")):
            size = 0 if use_if_whole(final) else _fill(final, build)
    except OSError as error:
        raise InputError(
            f"The cache {root} cannot be written: {error.strerror or error}. Make room there, or "
            "set LSMLIB_CACHE to another folder."
        ) from None
    _prune(root, size)
    return final


def use_if_whole(folder: Path) -> bool:
    """Claim a folder for this process, and tell whether it has all its files at their full size."""
    with suppress(OSError):  # A read-only cache still serves what it holds.
        (claims := folder.parents[1] / "claims" / f"{os.getpid()}@{platform.node()}").mkdir(
            parents=True, exist_ok=True
        )
        (claims / folder.name).touch()
        os.utime(folder)
    try:
        sizes = json.loads((folder / _SIZES).read_bytes())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False


def _fill(final: Path, build: Callable[[Path], object]) -> int:
    partial = final.with_suffix(".partial")
    for folder in (partial, final):
        shutil.rmtree(folder, ignore_errors=True)
    partial.mkdir()
    try:
        build(partial)
        sizes = {file.name: file.stat().st_size for file in partial.iterdir()}
        (partial / _SIZES).write_text(json.dumps(sizes))
        partial.rename(final)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return sum(sizes.values())


def _prune(root: Path, added: int) -> None:
    """Remove the longest unused folders that no running process has claimed, down to the limit."""
    limit = _limit()
    _unpruned[root] = _unpruned.get(root, limit) + added
    if _unpruned[root] < limit / 100:
        return
    _unpruned[root] = 0
    with suppress(OSError):  # Another run may be pruning too.
        ours = (f for f in root.glob("*/*") if re.fullmatch(r"[0-9a-f]{40}(\.partial)?", f.name))
        folders = sorted(ours, key=lambda folder: folder.stat().st_mtime)
        sizes = [sum(file.stat().st_size for file in folder.iterdir()) for folder in folders]
        excess, claimed = sum(sizes) - limit, set(_claimed(root))
        for folder, size in zip(folders, sizes, strict=True):
            if excess > 0 and folder.stem not in claimed:
                shutil.rmtree(folder)
                folder.with_suffix(".lock").unlink(missing_ok=True)
                excess -= size


def _claimed(root: Path) -> Iterator[str]:
    for claims in (root / "claims").glob("[0-9]*@*"):
        process, _, machine = claims.name.partition("@")
        is_recent = time.time() - claims.stat().st_mtime < _LONGEST_RUN
        if psutil.pid_exists(int(process)) if machine == platform.node() else is_recent:
            yield from os.listdir(claims)
        else:
            shutil.rmtree(claims, ignore_errors=True)


def _limit() -> int:
    given = os.environ.get("LSMLIB_CACHE_GB") or DEFAULT_GIGABYTES
    try:
        return int(float(given) * 1e9)
    except (ValueError, OverflowError):
        raise InputError(f"LSMLIB_CACHE_GB is {given!r}. Give a number of gigabytes.") from None
