"""The five papers' tables, as printed."""

import pandas as pd

from lsmlib.core.errors import InputError
from lsmlib.core.folders import DATA

PUBLISHED = DATA / "published"


def published_table(paper: str, name: str, *, as_text: bool = False) -> pd.DataFrame:
    """Return one table of a paper, from ``data/published/``.

    Parameters
    ----------
    paper
        One of ``PAPERS``.
    name
        The table, such as ``"table_2"``. ``data/published/index.csv`` lists them.
    as_text
        Keep each number as its printed digits, which tell its rounding. An empty cell is ``""``.

    Examples
    --------
    >>> len(published_table("duwen", "table_2"))
    129
    """
    path = PUBLISHED / paper / f"{name}.csv"
    if not path.is_file():
        known = sorted(f"{file.parent.name}/{file.stem}" for file in PUBLISHED.glob("*/*.csv"))
        raise InputError(f"No published table is named {paper}/{name}. Use: {', '.join(known)}.")
    if as_text:
        return pd.read_csv(path, dtype=str, keep_default_na=False)
    return pd.read_csv(path)
