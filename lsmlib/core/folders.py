"""Where the bundled notebooks, the published tables and the cache are."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the two folders inside the package; a checkout has them beside it.
_ROOT = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent
CHAPTERS = _ROOT / "chapters"
DATA = _ROOT / "data"


def cache_folder() -> Path:
    """Return the folder for converted data, twins and factors: ``LSMLIB_CACHE``, if set.

    A user without a writable home gets a temporary one, which the run's other processes share.
    """
    if not os.environ.get("LSMLIB_CACHE"):
        try:
            return platformdirs.user_cache_path("lsmlib", ensure_exists=True).resolve()
        except OSError:
            os.environ["LSMLIB_CACHE"] = tempfile.mkdtemp(prefix="lsmlib-")
            atexit.register(shutil.rmtree, os.environ["LSMLIB_CACHE"], ignore_errors=True)
    return Path(os.environ["LSMLIB_CACHE"]).expanduser().resolve()
