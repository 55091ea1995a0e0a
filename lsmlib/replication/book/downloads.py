"""The pages' download buttons: whole sources, which save from a folder as from a server."""

import base64
import json
import re
from pathlib import Path
from typing import Any

_BUTTON = re.compile(r'<a href="([^"]*_sources/[^"]+)"')


def embed_sources(app: Any, error: Exception | None) -> None:
    """Fill in each source's computed passages, and put it inside its own button.

    From a folder, a browser shows a linked notebook as JSON, whatever the link asks for.
    """
    if error:
        return
    passages = app.config.myst_substitutions
    quoted = {name: json.dumps(text)[1:-1] for name, text in passages.items()}
    for page in Path(app.outdir, "chapters").rglob("*.html"):
        html = page.read_text("utf-8")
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
