"""Each notebook on a table of 2,000 rows, with 20 factors and with 200."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.measure import Check, Result
from benchmarks.processes import run_command
from lsmlib.core.chapters import CHAPTER_NAMES


def run(cells: int | None) -> Result:
    """Five of the factors drive the landslides, and the factors share a few hidden causes."""
    random, seconds = np.random.default_rng(0), {}
    values = random.normal(size=(2000, 200)) + random.normal(size=(2000, 10)) @ random.normal(
        0, 0.3, (10, 200)
    )
    table = pd.DataFrame(values).add_prefix("f")
    table["slide"] = (values[:, :5].sum(axis=1) / 2 + random.logistic(size=2000) > 0).astype(int)
    table[["x", "y"]] = random.uniform([4e5, 3.4e6], [4.3e5, 3.43e6], (2000, 2))
    with tempfile.TemporaryDirectory() as name:
        table.to_csv(Path(name, "rows.csv"), index=False)
        for count in (20, 200):
            study = {"samples": {"path": "rows.csv", "label": "slide", "crs": "EPSG:32648"}}
            study["factors"] = {f"f{k}": {"column": f"f{k}"} for k in range(count)}
            Path(name, "study.yml").write_text(yaml.safe_dump(study))
            for chapter in CHAPTER_NAMES:
                words = "run", chapter, "--study", "study.yml", "--out", f"{chapter}-{count}"
                seconds[f"{chapter} on {count}"] = run_command(words, Path(name))[0]
    ratios = {name: seconds[f"{name} on 200"] / seconds[f"{name} on 20"] for name in CHAPTER_NAMES}
    checks = [Check(f"{name}: times as long", ratio, most=30) for name, ratio in ratios.items()]
    return Result("six notebooks on 20 factors and on 200", seconds, checks)
