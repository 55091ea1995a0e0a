"""What happens before Sphinx reads the book."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Any

from lsmlib.core.folders import DATA
from lsmlib.core.source import source_hash
from lsmlib.replication.book.downloads import embed_sources
from lsmlib.replication.book.pages import reachable_datasets, write_cover, write_real_pages
from lsmlib.replication.book.passages import passages
from lsmlib.replication.book.reference import plain_arrays, plain_fields, plain_properties
from lsmlib.replication.runs.records import versions


def setup(app: Any) -> dict[str, bool]:
    """Register with Sphinx, ahead of the extension that reads the table of contents."""
    app.connect("config-inited", _prepare, priority=100)
    app.connect("autodoc-process-signature", plain_arrays, priority=900)
    app.connect("autodoc-process-docstring", plain_fields, priority=900)
    app.connect("object-description-transform", plain_properties)
    app.connect("build-finished", embed_sources)
    return {"parallel_read_safe": True}


def fingerprint(datasets: list[str]) -> str:
    """Return a hash of all that a notebook's results depend on, but for its own code."""
    digest = hashlib.sha256(f"{source_hash()}{versions()}{datasets}".encode())
    for path in sorted(DATA.rglob("*")):
        if path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _prepare(app: Any, config: Any) -> None:
    os.environ["TQDM_DISABLE"] = "1"
    root, datasets = Path(app.srcdir), reachable_datasets()
    # The notebooks' cache looks at their code alone, so each state of the library gets its own.
    state = root / "_build" / "executed" / fingerprint(datasets)
    state.mkdir(parents=True, exist_ok=True)
    for earlier in set(state.parent.iterdir()) - {state}:
        shutil.rmtree(earlier)
    config.nb_execution_cache_path = str(state / "notebooks")
    write_real_pages(root, datasets)
    cover = write_cover(state / "cover.png") if "kaghan" in datasets else None
    if not cover:
        config.nb_execution_excludepatterns = ["chapters/use/*"]
    config.myst_substitutions = passages(cover and cover.relative_to(root))
