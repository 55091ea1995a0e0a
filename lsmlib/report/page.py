"""The report as one page: the planner's part, and the record of the work folded under it."""

from collections.abc import Mapping, Sequence
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined, Template, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from lsmlib.core.language import Language, Text

# The key in an output's metadata that marks what opens a report.
BRIEFING = "lsmlib_briefing"
STYLE = """
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: auto; padding: 0 1rem; }
figure { margin: 1rem 0; } img { background: white; }
table { border-collapse: collapse; font-size: .85rem; }
th, td { padding: .2rem .6rem; text-align: right; border-bottom: 1px solid #8884; }
tbody th, thead th:first-child { text-align: left; } summary { cursor: pointer; }
pre, .math { overflow: auto hidden; } pre { background: #8881; padding: .5rem; font-size: .8rem; }
.lsm-caption, summary { font-size: .9rem; opacity: .85; }
.lsm-briefing h2 { font-size: 1.7em; line-height: 1.2; margin: .6em 0 .4em; }
#record { border-top: 3px solid #888; margin: 2rem 0; overflow-wrap: break-word; }
#record > summary { font-weight: bold; padding: .7rem 0; }
[data-wide]::before { content: "Wider than the screen: scroll sideways →"; font-size: .8rem;
  display: block; position: sticky; left: 0; }
@media screen and (max-width: 640px) {
  #record figure { overflow-x: auto; } #record figure img { max-width: 720px !important; }
  #record figcaption { position: sticky; left: 0; }
}
@page { size: A4; margin: 15mm; }
@media print { :root { color-scheme: light; } table { font-size: 8.5pt; }
  #record { break-before: page; } #record:not([open]) { display: none; } }
"""
_CUES = """const cues = new ResizeObserver((seen) => requestAnimationFrame(() => seen.forEach(
  ({ target }) => target.toggleAttribute("data-wide", target.scrollWidth > target.clientWidth + 1)
)));
document.querySelectorAll("#record :is(.lsm-scroll, figure)").forEach((it) => cues.observe(it));"""


def filled(name: str, language: Language, **values: Any) -> str:
    """Return one of our templates, with its words and values translated and escaped."""
    code = language.code.replace("_", "-")
    return _template(name).render(Text=Text, language=language, code=code, **values)


@cache
def _template(name: str) -> Template:
    @pass_context
    def translated(context: Context, value: Any) -> str:
        return value if isinstance(value, Markup) else context["language"](value)

    environment = Environment(autoescape=True, finalize=translated, undefined=StrictUndefined)
    return environment.from_string(files(__package__).joinpath(name).read_text("utf-8"))


def report_page(page: Mapping[str, str], part: str, record: Sequence[str]) -> str:
    """Return a whole report. ``page`` is a `Briefing`'s."""
    body = "\n".join(record)
    if part:
        opening = f"<summary>{escape(page['opening'])}</summary>"
        body = f'{part}<details id="record">{opening}<div lang="en">{body}</div></details>'
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f'<link rel="icon" href="data:,"><title>{escape(page["title"])}</title>'
    return (
        f'<!doctype html><html lang="{escape(page["code"])}"><head>{head}<style>{STYLE}</style>'
        f"</head><body>{body}<script>{_CUES}</script></body></html>\n"
    )


def report_html(notebook: Any, title: str) -> str:
    """Return an executed notebook's report, with its code folded."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    markdown = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, renderer=_equation)
    page, part, first, rest = {"code": "en", "title": title}, "", list[str](), list[str]()
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            rest.append(markdown.render(cell.source))
        elif cell.cell_type == "code":
            tags = cell.metadata.get("tags", [])
            label = "Defaults of the parameters" if "parameters" in tags else "Code"
            code = f"<pre>{escape(cell.source)}</pre>"
            folded = f"<details><summary>{label}</summary>{code}</details>"
            rest.append(code if "injected-parameters" in tags else folded)
            for output in cell.outputs:
                if mark := output.get("metadata", {}).get(BRIEFING):
                    page, part = mark, _output(output)
                else:
                    (rest if mark is None else first).append(_output(output))
    return report_page(page, part, [*first, *rest])


def _equation(source: str, options: dict[str, Any]) -> str:
    from latex2mathml.converter import convert

    return convert(source, display="block" if options["display_mode"] else "inline")


def _output(output: Any) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return data["text/html"]
    text = data.get("text/plain") or output.get("text")
    return f"<pre>{escape(text)}</pre>" if text else ""
