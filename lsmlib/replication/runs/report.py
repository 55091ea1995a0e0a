"""An executed notebook as one HTML file that needs no network."""

from html import escape
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

STYLE = """
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: auto; padding: 0 1rem; }
figure { margin: 1rem 0; } img { background: white; }
table { border-collapse: collapse; font-size: .85rem; }
th, td { padding: .2rem .6rem; text-align: right; border-bottom: 1px solid #8884; }
tbody th { text-align: left; } summary { cursor: pointer; }
pre, .math { overflow: auto hidden; } pre { background: #8881; padding: .5rem; font-size: .8rem; }
.lsm-caption, summary { font-size: .9rem; opacity: .85; }
"""


def report_html(notebook: NotebookNode, title: str) -> str:
    """Return the page: cells tagged ``summary`` first, then the rest with their code folded."""
    markdown = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, renderer=_equation)
    first, rest = [], []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts = [markdown.render(cell.source)]
        else:
            parts = [_output(output) for output in cell.get("outputs", [])]
        tags = cell.metadata.get("tags", [])
        if "summary" in tags:
            first += parts
        elif cell.cell_type == "code":
            code = f"<pre>{escape(cell.source)}</pre>"
            if not any(tag.endswith("parameters") for tag in tags):
                code = f"<details><summary>Code</summary>{code}</details>"
            rest += [code, *parts]
        else:
            rest += parts
    return page_html(title, "\n".join(first + rest))


def page_html(title: str, body: str) -> str:
    """Return a whole page."""
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f'<link rel="icon" href="data:,"><title>{escape(title)}</title><style>{STYLE}</style>'
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{body}</body></html>\n'


def _equation(source: str, options: dict[str, Any]) -> str:
    return convert(source, display="block" if options["display_mode"] else "inline")


def _output(output: NotebookNode) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return data["text/html"]
    text = data.get("text/plain") or output.get("text")
    return f"<pre>{escape(text)}</pre>" if text else ""
