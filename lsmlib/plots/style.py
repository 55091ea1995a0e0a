"""The one style of all figures."""

from collections.abc import Callable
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
