"""Mistakes that a user can mend: the error, findings, and gathering them all at once."""

import difflib
import json
import os
import tempfile
import textwrap
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

_diverted = threading.Lock()

KILLED = (
    "The run was killed, most likely for lack of memory, and no results were changed. "
    "Free some, or set a larger cell_size."
)


class InputError(ValueError):
    """One or more problems in a user's files or parameters.

    Each problem names the file or parameter, the cause and the remedy. The command line
    and the notebooks show it without a traceback.

    Parameters
    ----------
    problems
        One sentence or more for each problem.
    """

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n".join([f"{len(self.problems)} problems:", *(f"- {p}" for p in self.problems)])

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def write_errors() -> tuple[type[Exception], ...]:
    """Return all that Python, GDAL and pyogrio raise when a disk is full."""
    from pyogrio.errors import DataLayerError, DataSourceError
    from rasterio._err import CPLE_BaseError
    from rasterio.errors import RasterioError

    return OSError, RasterioError, CPLE_BaseError, DataSourceError, DataLayerError


def full_disk(error: Exception) -> str:
    """Return the end of the one line that reports a failed write."""
    return f"Is the disk full? The cause: {textwrap.shorten(str(error.__cause__ or error), 300)}"


@contextmanager
def without_tiff_noise() -> Iterator[None]:
    """Hold back standard error, and pass on all but what libtiff prints there, past Python."""
    with ExitStack() as stack:
        if _diverted.acquire(blocking=False):
            stack.callback(_diverted.release)
            held = stack.enter_context(tempfile.TemporaryFile())
            real = stack.enter_context(open(os.dup(2), "wb"))
            stack.callback(lambda: real.writelines(x for x in held if not x.startswith(b"_tiff")))
            stack.callback(held.seek, 0)
            stack.callback(os.dup2, real.fileno(), 2)
            os.dup2(held.fileno(), 2)
        yield


class Finding(str):
    """What the evidence says against a study, as a sentence that ends in its remedies.

    Parameters
    ----------
    about
        The file, as its entry in the study file; or words for several.
    evidence
        What was seen, as it follows the file's name.
    remedies
        For each condition, in words, the keys to add. Words alone are a remedy that takes no key.
    place
        Where the keys go: ``file``, beside its path; ``study``, at the top; or a factor's name.

    Examples
    --------
    >>> print(Finding("a.tif", "holds 0.", {"If that is no data": {"nodata": 0}}))
    a.tif holds 0. If that is no data, add `nodata: 0` beside its path.
    """

    about: Any
    evidence: str
    remedies: dict[str, dict[str, Any]]
    place: str
    found: Any = None  # What its picture shows, if it has one.

    def __new__(
        cls, about: Any, evidence: str, remedies: dict[str, dict[str, Any]], place: str = "file"
    ) -> Self:
        where = {"file": "beside its path", "study": "to the study file"}.get(
            place, "to the factor"
        )
        steps = (
            f"{when}, add `{inline(keys)[1:-1]}` {where}." if keys else f"{when}."
            for when, keys in remedies.items()
        )
        self = super().__new__(cls, " ".join([f"{about} {evidence}", *steps]))
        self.about, self.evidence, self.remedies, self.place = about, evidence, remedies, place
        return self

    def __reduce__(self) -> tuple:
        return str, (str(self),)


def inline(value: Any) -> str:
    """Return a value as one line of YAML."""
    import yaml

    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": 10**6}
    value = json.loads(json.dumps(value))  # YAML would write a repeated part as an alias.
    return yaml.safe_dump([value], default_flow_style=True, **options).strip()[1:-1]


class Problems(list[str]):
    """The problems found so far."""

    @contextmanager
    def gathered(self) -> Iterator[None]:
        """Note an ``InputError`` of the block, and go on after it."""
        try:
            yield
        except InputError as error:
            self.extend(error.problems)

    def stop_if_any(self) -> None:
        """Raise one ``InputError`` with each problem once."""
        if self:
            raise InputError(*dict.fromkeys(self))


def suggestion(wrong: str, names: Iterable[str]) -> str:
    """Return a sentence with the nearest name, or else with the names to choose from.

    >>> suggestion("slpoe", ["aspect", "slope"])
    "Did you mean 'slope'?"
    """
    by_folded = {name.casefold(): name for name in names}
    if nearest := difflib.get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from: {', '.join(list(by_folded.values())[:40]) or 'nothing'}."
