"""Sentences that know their own pattern, and the gettext catalogues that translate them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, reduce
from io import StringIO
from typing import Any, Self

from lsmlib.core.errors import InputError
from lsmlib.core.folders import PACKAGE
from lsmlib.core.percent import percent

CATALOGUES = PACKAGE / "locale"
TEMPLATE = CATALOGUES / "lsmlib.pot"
_GAP = re.compile(r"\{(\w+)\}")


class Number(str):
    """A number as English writes it."""


class Text(str):
    """English words that a `Language` can translate. Any other string is a name, and stays.

    >>> Text("Rows: {count}, in {files}.", count=1200, files=listed(["a.csv", "b.csv"]))
    'Rows: 1,200, in a.csv and b.csv.'
    """

    pattern: str
    values: dict[str, Any]

    def __new__(cls, pattern: str, /, **values: Any) -> Self:
        values = {k: v if isinstance(v, str) else Number(f"{v:,}") for k, v in values.items()}
        text = super().__new__(cls, _filled(pattern, values))
        text.pattern, text.values = pattern, values
        return text

    def given(self, **values: Any) -> Self:
        """Return the same words with their gaps filled."""
        return type(self)(self.pattern, **values)


def _filled(pattern: str, values: Mapping[str, str]) -> str:
    return _GAP.sub(lambda gap: values.get(gap[1], gap[0]), pattern)


def number(value: float, digits: int = 0) -> Number:
    """Return a number with so many decimals."""
    return Number(f"{value:,.{digits}f}")


def share(value: float) -> str:
    """Return `percent`, for translation."""
    text = percent(value)
    return {"under 1%": Text("under 1%"), "over 99%": Text("over 99%")}.get(text, text)


def in_degrees(lat: float, lon: float, digits: int) -> str:
    """Return a place as 34.61°N, 73.42°E."""
    return f"{abs(lat):.{digits}f}°{'NS'[int(lat < 0)]}, {abs(lon):.{digits}f}°{'EW'[int(lon < 0)]}"


def listed(names: Iterable[str]) -> str:
    """Join one name or more, as a sentence would."""
    *rest, last = names
    if not rest:
        return last
    first = reduce(lambda a, b: Text("{first}, {second}", first=a, second=b), rest)
    return Text("{first} and {last}", first=first, last=last)


def paragraph(*sentences: str) -> str:
    """Join sentences. Not every language puts a space between them."""
    return reduce(lambda a, b: Text("{sentence} {next}", sentence=a, next=b), sentences or [""])


@dataclass(frozen=True)
class Language:
    """A language by its ``code``, with an office's ``own`` translations and ``class_names``."""

    code: str = "en"
    own: dict[str, str] = field(default_factory=dict)
    class_names: dict[str, str] = field(default_factory=dict)

    def __call__(self, text: str) -> str:
        """Translate a `Text` or a `Number`."""
        if isinstance(text, Text):
            pattern = self.own.get(text.pattern) or ours(self.code).get(text.pattern, text.pattern)
            return _filled(pattern, {name: self(value) for name, value in text.values.items()})
        return text.translate(_separators(self.code)) if isinstance(text, Number) else str(text)

    @property
    def words(self) -> dict[str, str]:
        """All its translations, by their English."""
        return ours(self.code) | self.own

    @property
    def is_by_model(self) -> bool:
        """Whether some of its words are from our own catalogue, which a model translated."""
        return bool(ours(self.code).keys() - self.own.keys())


@cache
def ours(code: str) -> dict[str, str]:
    """Return our translations into a language; none if we have no catalogue for it."""
    path = CATALOGUES / f"{code.partition('_')[0]}.po"
    return read_catalogue(path.read_text("utf-8"), path.name)[1] if path.exists() else {}


@cache
def _separators(code: str) -> dict[int, str]:
    if code == "en":
        return {}
    from babel.numbers import get_decimal_symbol, get_group_symbol

    return {ord(","): get_group_symbol(code), ord("."): get_decimal_symbol(code)}


def known_code(code: str) -> str:
    """Return a language's code as gettext spells it, if we have its catalogue.

    >>> known_code("zh-CN"), known_code("ES_mx")
    ('zh_Hans_CN', 'es_MX')
    """
    from babel import Locale, UnknownLocaleError

    try:
        locale = Locale.parse(code.strip().replace("-", "_"))
        if locale.language == "en" or (ours(locale.language) and locale.script != "Hant"):
            return str(locale)
    except (UnknownLocaleError, ValueError):
        pass
    raise InputError(
        f"There is no catalogue for the language {code!r}. Write en, zh or es; or translate a "
        f"copy of {TEMPLATE}, and give that .po file."
    )


def offices_language(text: str, name: str, class_names: dict[str, str]) -> Language:
    """Return a user's catalogue. In a copy of ours with its mark, unchanged words stay ours."""
    code, words = read_catalogue(text, name)
    kept = ours(code) if "model-translated" in text else {}
    return Language(code, {k: own for k, own in words.items() if kept.get(k) != own}, class_names)


def read_catalogue(text: str, name: str) -> tuple[str, dict[str, str]]:
    """Return a ``.po`` file's language and translations. Fuzzy ones are drafts, and left out."""
    from babel.messages.pofile import PoFileError, read_po

    try:
        catalogue = read_po(StringIO(text, newline=None), abort_invalid=True)
    except (PoFileError, ValueError) as error:
        raise InputError(f"{name} is no gettext catalogue: {error}") from None
    if not catalogue.locale:
        raise InputError(f'{name}: its header needs a known language, as "Language: fr\\n".')
    lines = [line.strip() for line in text.splitlines()]
    if cut := [k for k, line in enumerate(lines, 1) if line[:1] not in "#" and line[-1] != '"']:
        raise InputError(f'{name}, line {cut[0]}: the closing " is missing.')
    if sum(line.startswith("msgid ") for line in lines) > len(catalogue) + 1:
        raise InputError(f"{name}: an entry stands twice. Change the first, and delete the second.")
    words = {str(m.id): str(m.string) for m in catalogue if m.id and m.string and not m.fuzzy}
    for english, translated in words.items():
        if odd := set(_GAP.findall(english)) ^ set(_GAP.findall(translated)):
            raise InputError(
                f"{name}: {translated!r} must have the gaps of {english!r}, each spelt as it is "
                f"there. It differs in {{{min(odd)}}}."
            )
    return str(catalogue.locale), words
