"""Passages of the Markdown pages that are computed, so that they cannot disagree with results."""

from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

import lsmlib
from lsmlib.replication.audit.summary import audit_counts, audit_findings
from lsmlib.replication.claims import contest, words
from lsmlib.replication.claims.verdicts import CLAIMS, SPLITS, TITLES
from lsmlib.replication.papers.registry import CHAPTER_NAMES
from lsmlib.replication.runs.display import format_value
from lsmlib.replication.runs.parameters import declared_parameters
from lsmlib.replication.runs.records import versions
from lsmlib.studies.datasets import DATASETS

SUBJECTS = {
    "catalog": "Opening a study",
    "core": "Shared types",
    "factors": "Terrain",
    "hillsides": "Slope units",
    "sampling": "Samples and splits",
    "statistics": "Statistics",
    "screening": "Classes, weights and screening",
    "models": "Models",
    "scores": "Scores",
    "maps": "Maps",
    "papers": "The papers and the contest",
    "plots": "Figures",
    "runs": "Notebook runs",
}


def passages(cover: Path | None) -> dict[str, str]:
    """Return each passage's Markdown, by the name that a page puts in double braces."""
    counts = audit_counts()
    return {
        **{f"verdict_{paper}": _paper_verdict(paper, row) for paper, row in counts.iterrows()},
        "headline": headline(),
        "cover": _cover(cover),
        "needs_kaghan": "" if cover else "**This page was not run**: this build had no real data.",
        "contest": markdown_table(contest.contest_table(), "entry"),
        "our_entry": markdown_table(contest.entry_table(), "against"),
        "our_entry_reading": contest.aim_sentence(),
        "contest_reading": contest.contest_sentence(),
        "parameters": _parameters(),
        "versions": markdown_table(pd.Series(versions()).to_frame("version"), "package"),
        "api": _api(),
    }


def headline(chapters: str = "") -> str:
    """Return each paper's two sentences, for the first page and the README."""
    papers = (
        f"- **[{title}]({chapters}{paper}/index.md).** {' '.join(words.advice(paper))}"
        for paper, title in TITLES.items()
    )
    return (
        f"Each paper's claims were tested on {len(DATASETS)} public data sets, first on a random "
        "split as in the paper, then on *unseen ground*: whole regions that the model was not "
        f"shown. On the papers' kind of split, {words.tally_sentence('random')}\n\n"
        + "\n".join(papers)
        + f"\n\n{contest.contest_sentence()}"
    )


def markdown_table(table: pd.DataFrame, corner: str) -> str:
    """Return a table of our own words and numbers as Markdown."""
    rows = [[corner, *table.columns], ["---"] * (table.shape[1] + 1)]
    rows += [[name, *map(format_value, values)] for name, *values in table.itertuples()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _paper_verdict(paper: Any, counts: pd.Series) -> str:
    rows = {
        claim.text[0].upper() + claim.text[1:]: {
            split.capitalize(): words.verdict_of(claim, scheme) for scheme, split in SPLITS.items()
        }
        for claim, name in CLAIMS.items()
        if name == paper
    }
    lines = [" ".join(words.advice(paper)), "", markdown_table(pd.DataFrame(rows).T, "The claim")]
    (matching, differing, unknown), findings = counts, len(audit_findings(paper))
    return "\n".join(lines) + (
        f"\n\nOf the paper's printed numbers, {matching} agree with the rest of it in our "
        f"[audit](audit.ipynb), and {unknown} need the original data. Another {differing} differ, "
        f"which makes {findings} findings. The replication is partial: "
        "the authors' data are not public, so the claims were [tested on other "
        "data](../verdicts.ipynb), and a verdict says how far a claim carries."
    )


def _cover(path: Path | None) -> str:
    if path is None:
        return "*The map that belongs here was not drawn: this build had no real data.*"
    caption = "Landslide susceptibility of the Kaghan and Siran valleys, Pakistan, in five classes"
    return (
        f"```{{figure}} /{path.as_posix()}\n:alt: {caption}.\n:width: 30em\n\n"
        f"{caption}, from a [public inventory](guide/datasets.md).\n```"
    )


def _parameters() -> str:
    declared = {chapter: declared_parameters(chapter) for chapter in CHAPTER_NAMES}
    first = declared[CHAPTER_NAMES[0]]
    shared = {k: v for k, v in first.items() if all(d.get(k) == v for d in declared.values())}
    parts = {"Every chapter": shared}
    parts |= {
        f"`{c}`": {k: v for k, v in d.items() if k not in shared} for c, d in declared.items()
    }
    sections = []
    for title, entries in parts.items():
        rows = {f"`{name}`": [f"`{e['default']}`", e["help"]] for name, e in entries.items()}
        table = pd.DataFrame(rows, ["Default", "Meaning"]).T
        sections.append(f"**{title}**\n\n{markdown_table(table, 'Name')}")
    return "\n\n".join(sections)


def _api() -> str:
    members = {name: getattr(lsmlib, name) for name in lsmlib.__all__}
    subject = {
        n: m.__module__.replace(".replication", "").split(".")[1]
        for n, m in members.items()
        if callable(m)
    }
    lines = [".. currentmodule:: lsmlib"]
    ordered = sorted(subject, key=lambda name: list(SUBJECTS).index(subject[name]))
    for key, names in groupby(ordered, subject.get):
        lines.append(f".. rubric:: {SUBJECTS[str(key)]}")
        for name in names:
            whole = f".. autoclass:: {name}\n   :members:"
            lines.append(whole if isinstance(members[name], type) else f".. autofunction:: {name}")
    return "```{eval-rst}\n" + "\n\n".join(lines) + "\n```"
