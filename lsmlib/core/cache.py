"""A cache of folders that several runs can share."""

import shutil
from collections.abc import Callable
from pathlib import Path

import joblib
from filelock import FileLock

from lsmlib.core.folders import cache_folder


def cached_folder(kind: str, key: object, build: Callable[[Path], object]) -> Path:
    """Return the cache's folder for ``key``, calling ``build(folder)`` to fill it if it is new.

    ``key`` must hold all that the contents depend on: hashes of inputs, settings, and the
    hash of the code. A folder gets its final name only when it is whole, and a second run
    waits for the first.
    """
    final = cache_folder() / kind / joblib.hash(key, hash_name="sha1")
    if final.is_dir():
        return final
    final.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(final.with_suffix(".lock")):
        if not final.is_dir():
            partial = final.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                build(partial)
                partial.rename(final)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return final
