"""Where the bundled notebooks, the published tables and the cache are."""

import hashlib
import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the two folders inside the package; a checkout has them beside it.
_ROOT = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent
CHAPTERS = _ROOT / "chapters"
DATA = _ROOT / "data"


def cache_folder() -> Path:
    """Return the folder for converted data, twins and factors: ``LSMLIB_CACHE``, if set."""
    return (
        Path(os.environ.get("LSMLIB_CACHE") or platformdirs.user_cache_dir("lsmlib"))
        .expanduser()
        .resolve()
    )


def source_hash(*subpackages: str) -> str:
    """Return a SHA-256 of the library's source, or of the named subpackages alone."""
    digest = hashlib.sha256()
    for name in subpackages or (".",):
        for path in sorted((PACKAGE / name).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
