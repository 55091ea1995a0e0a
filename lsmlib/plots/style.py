"""The one style of all figures."""

from collections.abc import Callable, Iterable
from functools import cache, wraps
from io import BytesIO
from typing import Any, ParamSpec, TypeVar

import numpy as np
from cycler import cycler
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
WIDTH = 7.5
CHINESE_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "Microsoft YaHei", "SimHei"),
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "WenQuanYi Zen Hei"),
)
P = ParamSpec("P")
R = TypeVar("R")


@cache
def _settings() -> dict[Any, Any]:
    installed = set(font_manager.get_font_names())
    return {
        "font.family": ["DejaVu Sans", *(name for name in CHINESE_FONTS if name in installed)],
        "font.size": 9,
        "text.parse_math": False,
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9.5,
        "axes.axisbelow": True,
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "hatch.linewidth": 0.4,
        "grid.color": "#e4e4e4",
        "savefig.dpi": 130,
        "savefig.facecolor": "white",
    }


def styled(function: Callable[P, R]) -> Callable[P, R]:
    """Run a function that draws under our settings, and leave the user's own as they are."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        with rc_context(_settings()):
            return function(*args, **kwargs)

    return wrapper


def panels(
    count: int = 1, columns: int = 1, height: float = 3.2, width: float = WIDTH, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure with ``count`` axes in rows of ``columns``, each row ``height`` inches."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((width, rows * height), layout="constrained")
    axes = np.ravel(figure.subplots(rows, columns, squeeze=False, **shared)).tolist()
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def short(name: Any, length: int = 34) -> str:
    """Return a name cut to fit a label."""
    text = str(name)
    return text if len(text) <= length else f"{text[: length - 1]}…"


@styled
def png_of(figure: Figure) -> bytes:
    """Return a figure as PNG."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", bbox_inches="tight")
    return buffer.getvalue()


def short_names(names: Iterable[Any], length: int = 34) -> list[str]:
    """Return names cut to fit labels. Those that would read alike lose their middle instead.

    >>> short_names(["granite, weathered", "granite, fresh", "slate"], 9)
    ['gran…ered', 'gran…resh', 'slate']
    """
    texts = [str(name) for name in names]
    while True:
        cut, half = [short(text, length) for text in texts], (length - 1) // 2
        for k, text in enumerate(texts):
            if (
                len(text) > length
                and sum(short(other, length) == short(text, length) for other in texts) > 1
            ):
                cut[k] = f"{text[:half]}…{text[-half:]}"
        if len(set(cut)) == len(set(texts)):
            return cut
        length += 4
