"""The API reference, by task."""

import re
from typing import Any

import lsmlib

# Each page, and the folders or modules whose public names it holds. The first that fits counts.
PAGES = {
    "notebooks": ("Notebooks and papers", "run display record papers chapters published"),
    "using": ("Use a run", "runs"),
    "figures": ("Draw figures", "report"),
    "studies": ("Open a study", "catalog core"),
    "terrain": ("Compute terrain", "factors"),
    "samples": ("Draw samples and folds", "samples splits squares balance added"),
    "scores": ("Score and explain", "scores validation explain ranking tables"),
    "statistics": ("Classes, weights and GeoDetector", "statistics"),
    "screening": ("Screen factors", "screening weighted_screening class_weights smoothing"),
    "models": ("Fit models", "learn"),
    "maps": ("Make maps", "maps"),
}
ORDER = "studies terrain samples statistics screening models scores maps figures using notebooks"
_ARRAY = re.compile(r"(?<=ndarray)\[[^]]*\], [^]]*dtype\[[^]]*\]\]")
_LIKE = re.compile(r"[~\w.]*Buffer \| .*?_NestedSequence\[[^][]*str\]")
_INHERITED = {"Paper": "\n   :inherited-members: BaseModel"}


def names_by_page() -> dict[str, list[str]]:
    """Return the public functions and classes of each page."""
    found: dict[str, list[str]] = {page: [] for page in ORDER.split()}
    for name in sorted(lsmlib.__all__, key=str.lower):
        if callable(member := getattr(lsmlib, name)):
            home = set(member.__module__.split("."))
            page = next(p for p, (_, parts) in PAGES.items() if home & set(parts.split()))
            found[page].append(name)
    return found


def api_passages() -> dict[str, str]:
    """Return the index of all names, and each page's entries."""
    passages, index = {}, []
    for page, names in names_by_page().items():
        entries = (
            f".. autoclass:: {n}\n   :members:" + _INHERITED.get(n, "")
            if isinstance(getattr(lsmlib, n), type)
            else f".. autofunction:: {n}"
            for n in names
        )
        passages[f"api_{page}"] = (
            "\n\n".join(["```{eval-rst}\n.. currentmodule:: lsmlib", *entries]) + "\n```"
        )
        links = ", ".join(f"{{py:obj}}`~lsmlib.{name}`" for name in names)
        index.append(f"[{PAGES[page][0]}](api/{page}.md)\n: {links}")
    return passages | {"api": "\n\n".join(index)}


def plain_arrays(app: Any, _: str, name: str, *rest: Any) -> None:
    """Show an array's type as ``ndarray``, without NumPy's parameters for its shape and values."""
    hints = app.env.temp_data.get("annotations", {}).get(name, {})
    for key, hint in hints.items():
        hints[key] = _plain(hint)


def plain_fields(*given: Any) -> None:
    """Do as `plain_arrays` for a class's fields, whose types are in its docstring by now."""
    given[-1][:] = (_plain(line) for line in given[-1])


def plain_properties(app: Any, domain: str, kind: str, content: Any) -> None:
    """Do the same for a property, whose type ends its signature."""
    from docutils import nodes

    if kind == "property" and "dtype[" in (hint := content.parent[0][-1]).astext():
        hint[:] = [nodes.Text(": ndarray" + " | None" * hint.astext().endswith("None"))]


def _plain(hint: str) -> str:
    return _LIKE.sub("ArrayLike", _ARRAY.sub("", hint))
