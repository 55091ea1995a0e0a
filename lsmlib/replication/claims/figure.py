"""The claims' effects, drawn."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from lsmlib.plots.style import COLOURS, panels, styled


@styled
def plot_effects(effects: pd.DataFrame) -> Figure:
    """Draw each claim's gain with its interval, on each data set, beside the paper's own."""
    claims = effects.groupby(["paper", "claim"], sort=False)
    figure, axes = panels(claims.ngroups, 2, 1.75, sharey=True)
    datasets = list(effects["data set"].unique())
    for panel, ((paper, claim), rows) in zip(axes, claims, strict=True):
        panel.axvline(0, color="black", linewidth=0.7)
        panel.axvline(rows["printed"].fillna(0).iloc[0], color=COLOURS[2], linestyle="--").set(
            visible=rows["printed"].notna().all()
        )
        for k, (_, part) in enumerate(rows.groupby("folds", sort=False)):
            places = part["data set"].map(datasets.index) + 0.3 * k - 0.15
            panel.hlines(places, part["low"], part["high"], COLOURS[k], linewidth=1.2)
            panel.plot(part["gain"], places, "os"[k], color=COLOURS[k], markersize=3.5)
        measure = rows["measure"].iloc[0]
        panel.set_xlabel(f"{'Fall' if measure == 'MAE' else 'Gain'} in {measure}", fontsize=8)
        panel.set_title(f"{paper}\n{claim}", fontsize=8.5, loc="left")
        panel.set_yticks(range(len(datasets)), datasets, fontsize=8)
        panel.set_ylim(len(datasets) - 0.5, -0.5)
        panel.xaxis.set_major_locator(MaxNLocator(4))
    keys = [
        Line2D([], [], color=COLOURS[0], marker="o", label="spatial folds"),
        Line2D([], [], color=COLOURS[1], marker="s", label="random folds"),
        Line2D([], [], color=COLOURS[2], linestyle="--", label="the paper's own effect"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=3)
    return figure
