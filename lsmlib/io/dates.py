"""A column's dates. Each is a span of days: a whole year, a month, or one day."""

import calendar
import re
import unicodedata
from contextlib import suppress
from datetime import date, timedelta

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.errors import Finding, InputError
from lsmlib.io.entries import FIRST_YEAR, LAST_YEAR
from lsmlib.io.tables import Table

Span = tuple[date, date]
_UNKNOWN = ("", "0", "-9999", "unknown", "none", "不详", "未知")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_TIME = r"[T ]+(at )?\d\d?:\d\d.*|(?<=^\d{8})(T\d{4,6}|\d{6})Z?$|(?<=\d)(st|nd|rd|th)\b"
_COMPACT = r"(1[89]\d\d|20\d\d)(\d\d)(\d\d)(?:\d\d){0,2}|(19\d\d|20\d\d)(\d\d)"
_ORDERS = {True: ["dmy"], False: ["mdy"], None: ["dmy", "mdy", "ymd"]}


def spans(table: Table, name: str, day_first: bool | None = None, exact: bool = False) -> NDArray:
    """Return the first and the last day that each row can mean; NaT where it has no date.

    One order of day, month and year holds for the whole column. If several would do, the years
    must agree, and the days too if they are to be ``exact``.
    """
    text = table.text(name).str.replace(r"^'|[.,]0+$", "", regex=True)
    nodata = pd.to_numeric(text, errors="coerce").isin(table.source.nodata) & (text != "")
    known = text[~text.str.lower().isin(_UNKNOWN) & ~nodata]
    rows, distinct = pd.factorize(known)
    readings = [[span_of(each, order) for each in distinct] for order in _ORDERS[day_first]]
    if not (whole := [reading for reading in readings if all(reading)]):
        # A column of mixed orders: each date may be any that it can be.
        possible = [list(filter(None, each)) for each in zip(*readings, strict=True)]
        if (bad := np.array([not each for each in possible])).any():
            raise table.refuse(known[bad[rows]], "is not a date. Write it as 2008 or 2008-06-07.")
        whole = [[each[end] for each in possible] for end in (0, -1)]
    each = np.array(whole, "M8[D]").reshape(len(whole), -1, 2)
    compared = each if exact else each.astype("M8[Y]")
    if (unclear := (compared != compared[0]).any(axis=(0, 2))).any():
        example = distinct[unclear.argmax()]
        remedies: dict[str, dict] = {
            "If they run day, month, year": {"day_first": True},
            "If month, day, year": {"day_first": False},
            "Otherwise write them as 2008-06-07": {},
        }
        evidence = f"has dates in column {name!r}, such as {example!r}, that can be read two ways."
        raise InputError(Finding(table.source, evidence, remedies))
    found = np.full((len(text), 2), "NaT", "M8[D]")
    found[text.index.isin(known.index)] = np.c_[each[..., 0].min(0), each[..., 1].max(0)][rows]
    return found


def when(found: NDArray) -> dict[str, NDArray]:
    """Return each span's ``year``, or NaN; and its ``date``, or NaT unless it is one day."""
    first, last = found.T
    years = np.where(np.isnat(first), np.nan, first.astype("M8[Y]").astype(int) + 1970)
    return {"year": years, "date": np.where(first == last, first, np.datetime64("NaT", "s"))}


def span_of(text: str, order: str = "ymd") -> Span | None:
    """Read one date. ``order`` settles only what the text leaves open.

    >>> [str(day) for day in span_of("February 2008")], str(span_of("1210550400000")[0])
    (['2008-02-01', '2008-02-29'], '2008-05-12')
    """
    text = re.sub(_TIME, "", unicodedata.normalize("NFKC", text)).lower()
    text = re.sub(r"^(\d)[ ,.'](\d{3})$", r"\1\2", text)
    with suppress(ValueError, OverflowError):
        if compact := re.fullmatch(_COMPACT, text):
            with suppress(ValueError):
                return _span(*map(int, filter(None, compact.groups())))
        if count := re.fullmatch(r"(\d{5})(?:[.,]\d+)?|(-?\d{9,13})", text):
            # Spreadsheets count days, and web services seconds or milliseconds.
            seconds = int(count[2] or 0) / (1000 if len(text) > 10 else 1)
            days = int(count[1]) - 25_569 if count[1] else seconds // 86_400
            return _span(*(date(1970, 1, 1) + timedelta(days)).timetuple()[:3])
        return _from_parts(text, order)
    return None


def _from_parts(text: str, order: str) -> Span | None:
    named = [k for k, month in enumerate(_MONTHS, 1) if re.search(rf"(?<![a-z]){month}", text)]
    parts = re.findall(r"\d\d" if re.fullmatch(r"\d{6}", text) else r"\d+", text)
    years, short = ([int(p) for p in parts if (len(p) > 2) == is_long] for is_long in (True, False))
    if len(years) > 1 or len(short) + len(named) > 3 - len(years):
        return None
    if not years:
        if len(short) + len(named) < 3:
            return None
        year = short.pop(0 if order == "ymd" and not named else -1)
        years = [year + (2000 if 2000 + year <= date.today().year else 1900)]
        if years[0] < 1950:
            return None
    elif len(parts[0]) > 2:
        order = "ymd"
    elif order == "ymd":
        order = "dmy"
    has_foreign_month = len(short) == 1 and not named and re.search("[a-z]", text)
    if has_foreign_month or re.fullmatch(r"\d{4}[.,]\d+", text):  # Or a year with its fraction.
        return _span(years[0])
    return _span(years[0], *named, *(short[::-1] if order == "dmy" else short))


def _span(year: int, month: int = 0, day: int = 0) -> Span:
    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise ValueError(year)
    last = day or calendar.monthrange(year, month or 12)[1]
    return date(year, month or 1, day or 1), date(year, month or 12, last)
