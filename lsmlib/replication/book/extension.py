"""What happens before Sphinx reads the book."""

import base64
import hashlib
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from lsmlib.core.cache import source_hash
from lsmlib.core.folders import DATA
from lsmlib.replication.book.pages import (
    reachable_datasets,
    write_cover,
    write_real_pages,
    write_wheel,
)
from lsmlib.replication.book.passages import passages
from lsmlib.replication.book.reference import plain_arrays, plain_fields, plain_properties
from lsmlib.runs.result import versions

_BUTTON = re.compile(r'<a href="([^"]*_sources/[^"]+)"')
_NOT_TEXT = re.compile(r'(?s)<(script|style|svg)\b.*?</\1>|</?span[^>]*>| (src\w*|href)="[^"]*"')


def embed_texts(app: Any, error: Exception | None) -> None:
    """Put each source, with its passages, inside its own button, and all texts in one script.

    From a folder, a browser shows a linked notebook as JSON, and lets the search fetch no page.
    """
    if error:
        return
    passages, texts = app.config.myst_substitutions, {}
    quoted = {name: json.dumps(text)[1:-1] for name, text in passages.items()}
    for doc in sorted(app.env.found_docs):
        html = (page := Path(app.outdir, f"{doc}.html")).read_text("utf-8")
        texts[doc] = _NOT_TEXT.sub("", html[html.index("<article") : html.rindex("</article>")])
        if button := _BUTTON.search(html):
            source = page.parent / button[1]
            text = source.read_text("utf-8")
            for name, passage in (quoted if source.suffix == ".ipynb" else passages).items():
                text = text.replace(f"{{{{ {name} }}}}", passage)
            source.write_text(text, "utf-8")
            address = (
                f"data:application/octet-stream;base64,{base64.b64encode(text.encode()).decode()}"
            )
            page.write_text(
                html.replace(button[0], f'<a download="{source.name}" href="{address}"'), "utf-8"
            )
    Path(app.outdir, "texts.js").write_text(f"const TEXTS = {json.dumps(texts)};", "utf-8")


def setup(app: Any) -> dict[str, bool]:
    """Register with Sphinx, ahead of the extension that reads the table of contents."""
    app.connect("config-inited", _prepare, priority=100)
    app.connect("autodoc-process-signature", plain_arrays, priority=900)
    app.connect("autodoc-process-docstring", plain_fields, priority=900)
    app.connect("object-description-transform", plain_properties)
    app.connect("build-finished", embed_texts)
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
    wheel = write_wheel(root, root / "_build" / "wheel").relative_to(root)
    config.myst_substitutions["wheel"] = f"{{download}}`{wheel.name} </{wheel.as_posix()}>`"
