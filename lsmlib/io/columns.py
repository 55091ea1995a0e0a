"""Turning a column's text into numbers, angles, years, labels and classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsmlib.core.errors import InputError
from lsmlib.io.dates import span_of, spans, when
from lsmlib.io.entries import FIRST_YEAR, LAST_YEAR, Range
from lsmlib.io.tables import Table
from lsmlib.io.values import stray_value, untagged_nodata

_GROUPED = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_DECIMAL_COMMA = r"[+-]?(?:\d*|\d{1,3}(?:\.\d{3})+),\d+(?:[eE][+-]?\d+)?"
_DECIMAL_POINT = r"[+-]?(?:\d*|\d{1,3}(?:,\d{2,3})+)\.\d*(?:[eE][+-]?\d+)?"
_PART = r"(\d+(?:\.\d+)?)"
_GAP = r"""[\s°º˚度d:'’′分m"”″秒]"""
_ANGLE = re.compile(rf"([NSEW+-]?)\s*{_PART}(?:{_GAP}+{_PART})?(?:{_GAP}+{_PART})?{_GAP}*([NSEW]?)")
_DATE = r"^(19|20)\d\d[01]\d[0-3]\d$|^\d{4}[-/年]\d|\d[-/. ]\w+[-/. ]\d|^[A-Za-z]{3,9} .*\d{4}$"
_LABELS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "是", "wahr", "vrai"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n", "否", "falsch", "faux"), False),
}


def numbers(table: Table, name: str) -> NDArray:
    """Return a column as floats, with NaN for blanks and for the stated nodata value."""
    text = table.text(name)
    values = floats(table, text)
    if (bad := values.isna() & (text != "")).any():
        raise table.refuse(text[bad], "is not a number. Mend it, or leave it empty.")
    values = values.mask(_is_nodata(table, values))
    for suspect in (untagged_nodata, stray_value) if table.source.doubts_values else ():
        if (code := suspect(values.to_numpy())) is not None:
            where = f" in column {name!r}, {table.row_word} {text.index[values == code][0]}"
            raise InputError(table.source.untagged(code, where))
    return values.to_numpy()


def is_mostly_text(table: Table, name: str) -> bool:
    """Tell whether most of a column's entries are words."""
    text = table.text(name)
    return bool((~text[text != ""].head(1000).str.match(r"['+−-]?[.,]?\d[\d\W_eE]*$")).mean() > 0.5)


def _is_nodata(table: Table, values: pd.Series) -> pd.Series:
    return (values.isin(table.source.nodata) & values.notna()) | (values.abs() > 1e38)


def floats(table: Table, text: pd.Series) -> pd.Series:
    """Return the numbers in a column's text, and NaN for the rest."""
    # Most columns hold nothing but plain numbers with the table's one decimal mark.
    usual = table.delimiter in ("", ",") or _table_marks(table) != {","}
    swapped = text if usual else text.str.replace(".", "?").str.replace(",", ".")
    with suppress(ValueError):
        return swapped.mask(text == "", "nan").astype(float)
    text = text.str.normalize("NFKC").str.replace("[−–]", "-", regex=True)
    text = text.str.replace(r"^'|(?<=\d)[ '’](?=\d{3}(?!\d))", "", regex=True)
    comma = _has_decimal_comma(table, text)
    decimal = _DECIMAL_COMMA if comma else _DECIMAL_POINT
    group = "." if comma else ","
    whole = rf"[+-]?[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}"
    regular = text.str.fullmatch(f"{decimal}|{whole}")
    text = text.mask(regular, text.str.replace(group, "").str.replace(",", "."))
    # What is left, such as 1,5 typed among numbers with points, can be read in one way only.
    text = text.mask(text.str.fullmatch(r"[+-]?\d+,\d+"), text.str.replace(",", "."))
    return pd.to_numeric(text, errors="coerce").astype(float)


def _decimal_marks(text: pd.Series) -> set[str]:
    clear = text[~text.str.fullmatch(_GROUPED)]
    patterns = {",": _DECIMAL_COMMA, ".": _DECIMAL_POINT}
    return {mark for mark, pattern in patterns.items() if clear.str.fullmatch(pattern).any()}


@lru_cache(1)
def _table_marks(table: Table) -> set[str]:
    return _decimal_marks(pd.Series(table.rows.head(200).to_numpy().ravel()).astype(str))


def _has_decimal_comma(table: Table, text: pd.Series) -> bool:
    """Tell what 1,234 and 1.234 mean: by the rest of the column, or else of the table."""
    unclear = text[text.str.fullmatch(_GROUPED)]
    marks = _decimal_marks(text)
    if not (marks or unclear.empty):
        marks = _table_marks(table)
    if len(marks) == 1:
        return marks == {","}
    if (with_comma := unclear[unclear.str.contains(",")]).empty:
        return False
    if table.delimiter == ";" and not marks:
        return True
    why = "may have a decimal comma or a thousands mark. Save it without thousands marks."
    raise table.refuse(with_comma, why)


def coordinates(table: Table, name: str) -> NDArray:
    """Return a column of coordinates: numbers, or degrees, minutes and seconds."""
    text = table.text(name)
    values = floats(table, text)
    other = values.isna() & (text != "")
    values[other] = text[other].map(_degrees).astype(float)
    if (bad := values.isna() & other).any():
        raise table.refuse(text[bad], "is not a coordinate. Write it as 103.5 or 103°30'00\"E.")
    return values.mask(_is_nodata(table, values)).to_numpy()


def _degrees(text: str) -> float:
    """Read degrees, minutes and seconds.

    >>> _degrees("3°58′30″S")
    -3.975
    """
    match = _ANGLE.fullmatch(text.replace(",", ".").replace("−", "-"))
    if not match:
        return np.nan
    before, degrees, minutes, seconds, after = match.groups()
    parts = [float(part or 0) for part in (degrees, minutes, seconds)]
    if parts[0] > 360 or max(parts[1:]) > 60:
        return np.nan
    sign = -1 if {before, after} & {"-", "S", "W"} else 1
    return sign * (parts[0] + parts[1] / 60 + parts[2] / 3600)


def years(table: Table, name: str, day_first: bool | None = None) -> NDArray:
    """Return the year of each date in a column, or NaN where it is unknown."""
    return when(spans(table, name, day_first))["year"]


def labels(table: Table, name: str) -> NDArray:
    """Return True for each landslide and False for each other row.

    A column of counts or sizes marks a landslide wherever it is above 0.
    """
    text = table.text(name)
    found = text.str.lower().str.replace(r"^'|[.,]0+$", "", regex=True).map(_LABELS)
    if set(text) == {"1", "-1"}:
        found = text == "1"
    elif found.isna().any() and (amounts := floats(table, text)).min() == 0:
        found = (amounts > 0).where(amounts.notna())
        numbers(table, name)
    if (bad := found.isna()).any():
        remedy = "Use 1 and 0, true and false, yes and no, or counts."
        raise table.refuse(text[bad], f"is not a label. {remedy}")
    return found.to_numpy(bool)


def classes(table: Table, name: str, names: Mapping[str, str]) -> tuple[NDArray, tuple[str, ...]]:
    """Return each row's position among the column's classes, or NaN, and the classes' names.

    A class that is spelt in several ways takes its commonest spelling.
    """
    text = _tidy(table.text(name))
    codes = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    if codes[text != ""].notna().all():
        numbers(table, name)
        text = text.mask(_is_nodata(table, codes), "")
        found = list(text[text != ""].iloc[codes[text != ""].argsort()].unique())
    else:
        text = _tidy(table.text(name, symbols=True)).mask(_is_nodata(table, codes), "")
        usual: dict[str, str] = {}
        for spelling, _ in Counter(text).most_common():
            usual.setdefault(class_key(spelling), spelling)
        text = text.map({spelling: usual[class_key(spelling)] for spelling in text.unique()})
        found = sorted(set(usual.values()) - {""})
    given = {class_key(key): value for key, value in names.items()}
    shown = {value: given.get(class_key(value), value) for value in found}
    categories = tuple(dict.fromkeys(shown.values()))
    position = {category: index for index, category in enumerate(categories)}
    return text.map({value: position[shown[value]] for value in found}).to_numpy(float), categories


def class_key(spelling: str) -> str:
    """Return what all spellings of a class share. In a short map symbol, case has a meaning.

    >>> [class_key(name) for name in ("ＳＨＡＬＥ", "Shale", "Qa", "QA", "TRsv", "08", "8.0")]
    ['shale', 'shale', 'Qa', 'QA', 'TRsv', '8', '8']
    """
    text = re.sub(r"^0*(\d+)(\.0+)?$", r"\1", unicodedata.normalize("NFKC", spelling))
    is_word = text.isalpha() and text in (text.lower(), text.upper(), text.title())
    is_symbol = len(text) <= 3 or (len(text) <= 5 and not is_word and " " not in text)
    return text if is_symbol else text.casefold()


def _tidy(text: pd.Series) -> pd.Series:
    text = text.str.normalize("NFC").str.replace(r"\s+", " ", regex=True)
    return text.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)


def matching(table: Table, name: str, wanted: tuple[str, ...] | Range) -> dict[str, NDArray]:
    """Return, for each value that ``where`` asks of a column, which rows hold it."""
    if not isinstance(wanted, Range):
        if _holds_dates(table, name, wanted):
            return {value: _dated_within(table, name, value, value) for value in wanted}
        return _spelt_like(table, name, wanted)
    if _holds_dates(table, name, [end for end in (wanted.min, wanted.max) if end]):
        first, last = wanted.min or str(FIRST_YEAR), wanted.max or str(LAST_YEAR)
        return {str(wanted): _dated_within(table, name, first, last)}
    low, high = floats(table, pd.Series([wanted.min or "-inf", wanted.max or "inf"]))
    values = numbers(table, name)
    return {str(wanted): (values >= low) & (values <= high)}


def _dated_within(table: Table, name: str, low: str, high: str) -> NDArray:
    """Return which rows lie wholly between two dates, each a year, a month or a day."""
    if bad := [text for text in (low, high) if not span_of(text)]:
        raise InputError(
            f"{table.source}: {name!r} holds dates, and {bad[0]!r} is none. Write it as 2008 "
            "or 2008-06-07."
        )
    start, end = np.array([span_of(low), span_of(high)], "M8[D]")
    exact = min(np.ptp(start), np.ptp(end)).astype(int) < 364
    first, last = spans(table, name, table.source.day_first, exact).T
    return (first >= start[0]) & (last <= end[1])


def _spelt_like(table: Table, name: str, wanted: tuple[str, ...]) -> dict[str, NDArray]:
    """Return which rows hold each value, in any of its spellings."""
    text = _tidy(table.text(name, symbols=True))
    # What is asked for by name, such as NA, is no blank.
    text = text.mask((raw := table.rows[text.name].astype(str).str.strip()).isin(wanted), raw)
    is_flag = text[text != ""].str.lower().isin(_LABELS).all()

    def key(spelling: str) -> object:
        word = unicodedata.normalize("NFKC", spelling).strip(" .,;。")
        if word.lower() in _LABELS and (is_flag or len(word) > 1):
            return _LABELS[word.lower()]
        return word.casefold() if len(word) == 3 and word.isalpha() else class_key(word)

    keys = text.map({spelling: key(spelling) for spelling in text.unique()})
    return {value: (keys == key(value)).to_numpy() for value in _tidy(pd.Series(wanted))}


def _holds_dates(table: Table, name: str, asked: Sequence[str]) -> bool:
    """A column holds dates if it is the `date`, or if it or the question is written as one."""
    stated = getattr(table.source, "date", None)
    if stated and table.find(stated) == table.find(name):
        return True
    given = _tidy(table.text(name))
    for texts in (given[given != ""].unique()[:200], asked):
        shaped = [text for text in texts if re.search(_DATE, text)]
        are_dates = all(any(span_of(t, order) for order in ("ymd", "dmy", "mdy")) for t in shaped)
        if len(shaped) > len(texts) / 2 and are_dates:
            return all(map(span_of, asked))
    return False
