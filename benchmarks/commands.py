"""The commands that people wait for, against the same commands at a git revision."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import rasterio

from benchmarks.measure import Check, Result, agreement
from benchmarks.processes import ROOT, run_command

# Against another revision, only a loss counts that is larger than a shared machine's noise.
RELEASE, LEAST = "9389be7", 0.8
SMALL = "run duwen --study ecuador --out small"
# Each one's words, its runs, and how many times as fast as the release it must be.
COMMANDS = {
    "the first run": (SMALL, 1, 1.5),
    "duwen": (SMALL, 6, 2),
    "compare": ("run compare --study kaghan --out out", 3, 1.3),
    "apply": ("apply out --study kaghan --out applied", 8, 2),
    "--help": ("--help", 5, LEAST),
    "check": ("check ecuador", 4, LEAST),
}


def run(cells: int | None) -> Result:
    """Take each one's best time, with the two sides in turn. All caches start empty."""
    seconds, base = dict[str, float](), os.environ.get("BASE") or RELEASE
    with tempfile.TemporaryDirectory() as name:
        tree, git = Path(name, "tree"), ["git", "-C", ROOT, "worktree"]
        subprocess.run([*git, "add", "--quiet", "--detach", tree, base], check=True)
        sides = {"now": ROOT, base: tree}
        folders = {side: Path(tempfile.mkdtemp(dir=name)) for side in sides}
        try:
            for command, (words, repeats, _) in COMMANDS.items():
                for side, code in [*sides.items()] * repeats:
                    took = run_command(words.split(), folders[side], code, is_new=True).seconds
                    key = f"{command} {side}"
                    seconds[key] = min(took, seconds.get(key, took))
        finally:
            subprocess.run([*git, "remove", "--force", tree], check=True)
        checks = [
            Check(
                f"{n}: times as fast",
                seconds[f"{n} {base}"] / seconds[f"{n} now"],
                least if base == RELEASE else LEAST,
            )
            for n, (_, _, least) in COMMANDS.items()
        ]
        now, then = folders.values()
        checks += [_fall(now / out, then / out) for out in ("small", "out")]
        checks += [
            agreement("in Duwen's index", _index(now / "small"), _index(then / "small"), 1e-4),
            agreement("of apply from its run", _index(now / "applied"), _index(now / "out"), 1e-6),
        ]
    return Result(f"the commands, now and at {base}", seconds, checks)


def _index(folder: Path) -> np.ndarray:
    with rasterio.open(folder / "susceptibility.tif") as file:
        return np.nan_to_num(file.read(1))


def _fall(*folders: Path) -> Check:
    """Half the width of a 95% interval is the noise of an AUC."""
    now, then = (json.loads((f / "metrics.json").read_bytes())["models"] for f in folders)
    falls = [
        (then[name]["auc_spatial"] - own["auc_spatial"]) / np.ptp(own["auc_spatial_interval"]) * 2
        for name, own in now.items()
    ]
    return Check(f"largest fall among {len(now)} AUCs, over its noise", max(falls), most=1)
