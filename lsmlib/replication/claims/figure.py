"""A claim's forest plot."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lsmlib.plots.style import COLOURS, panels, styled
from lsmlib.replication.claims.verdicts import LATER, SPLITS, pooled
from lsmlib.replication.papers.base import Claim
from lsmlib.studies.datasets import DATASETS


@styled
def plot_claim(claim: Claim) -> Figure:
    """Draw each data set's gain, the pooled gains with their intervals, and the paper's own."""
    tested = {name for scheme in SPLITS for name in pooled(claim, scheme).gains.index}
    names = [name for name in DATASETS if name in tested]
    pools = {"Pooled": tuple(DATASETS), "Later sets alone": LATER}
    figure, axes = panels(2, 2, 1.35 + 0.185 * (len(names) + 2), 5.8, sharex=True, sharey=True)
    for panel, (scheme, split) in zip(axes, SPLITS.items(), strict=True):
        found = pooled(claim, scheme)
        panel.axvline(0, color="black", linewidth=0.7)
        if not np.isnan(claim.printed()):
            panel.axvline(claim.printed(), color=COLOURS[1], linestyle="--", label="the paper's")
        for later, label in ((False, "first sets"), (True, "later sets")):
            own = [name for name in found.gains.index if (name in LATER) == later]
            if own:
                places, colour = [names.index(name) for name in own], COLOURS[2 * later]
                gains, sizes = found.gains.loc[own, found.rival], 6 + 40 * found.weights[own]
                panel.scatter(
                    gains, places, sizes, colour, marker="os"[later], label=label, zorder=3
                )
        for row, datasets in enumerate(pools.values(), len(names)):
            each = pooled(claim, scheme, datasets)
            if np.isfinite(each.low):
                panel.plot([each.low, each.high], [row + 0.4] * 2, "k", linewidth=1.6)
                panel.plot(each.value, row + 0.4, "kD", markersize=4.5)
        panel.set_title(split.capitalize())
        panel.set_xlabel(f"{'Fall' if claim.measure == 'MAE' else 'Gain'} in {claim.measure}")
        panel.xaxis.set_major_locator(MaxNLocator(4))
        panel.grid(axis="y")
    axes[0].set_yticks([*range(len(names)), len(names) + 0.4, len(names) + 1.4], [*names, *pools])
    axes[0].set_ylim(len(names) + 2.1, -0.7)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
