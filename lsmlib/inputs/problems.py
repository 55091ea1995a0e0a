"""Gathering a study's problems, so that a user sees them all at once."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from lsmlib.core.errors import InputError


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
