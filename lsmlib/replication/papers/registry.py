"""The one list of papers. Each is a module beside this one, and a folder of ``chapters/``."""

from importlib import import_module
from typing import Any

from lsmlib.core.errors import InputError
from lsmlib.inputs.problems import suggestion

PAPERS = ("duwen", "xiaojin", "hong_kong", "wushan", "yunyang")
CHAPTER_NAMES = (*PAPERS, "compare")


def chapter_class(name: str) -> Any:
    """Return the class of a chapter's settings: a paper's, or the contest's."""
    if name not in CHAPTER_NAMES:
        raise InputError(f"There is no chapter {name!r}. {suggestion(name, CHAPTER_NAMES)}")
    module = import_module(f"{__package__}.{name}")
    return getattr(module, name.title().replace("_", ""))


def paper(name: str, **settings: Any) -> Any:
    """Return a :class:`Paper`, with its own values for all but the given settings.

    Parameters
    ----------
    name
        One of ``PAPERS``.
    settings
        Parameters, as in its notebook's first cell.

    Examples
    --------
    >>> list(paper("duwen", seed=1).pipelines())
    ['SI', 'GD-SI', 'GD-GPR-SI']
    """
    return chapter_class(name)(**settings)
