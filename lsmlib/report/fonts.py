"""The installed fonts that can draw a text, and how wide they draw it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font, LoadFlags

from lsmlib.core.errors import InputError
from lsmlib.core.language import Language

FIRST = "DejaVu Sans"
CHINESE = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "Microsoft YaHei", "SimHei"),
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "WenQuanYi Zen Hei"),
)
# A line may break round any Chinese character, but not before a closing mark.
_WORD = re.compile(r"[（“《]*(?:[⺀-鿿]|[^\s⺀-鿿（“《]+)[，。；：、）”》]*\s*|[（“《]+")


def usual_fonts() -> list[str]:
    """Return the families that every figure uses: ours, and a Chinese one if one is installed."""
    installed = set(font_manager.get_font_names())
    return [FIRST, *[name for name in CHINESE if name in installed][:1]]


def fonts_for(text: str) -> tuple[list[str], set[str]]:
    """Return the families that draw a text, and the letters that no installed one has."""
    missing, found = {c for c in text if unicodedata.category(c)[0] not in "CZ"}, list[str]()
    for name in _candidates():
        if not found or missing & _letters(name):
            found.append(name)
            missing -= _letters(name)
        if not missing:
            break
    return found, missing


def require_fonts(language: Language) -> None:
    """Stop unless the sheet can be drawn in a language."""
    if missing := fonts_for("".join([*language.words.values(), *language.class_names.values()]))[1]:
        script = unicodedata.name(letter := min(missing), "").partition(" ")[0]
        is_chinese = any(unicodedata.east_asian_width(c) == "W" for c in missing)
        font = f"{CHINESE[0]} (fonts-noto-cjk" if is_chinese else f"Noto Sans {script.title()} ("
        raise InputError(
            f"No installed font has the letter {letter!r}, which the sheet needs in the language "
            f"{language.code}. Install {font}{'' if is_chinese else 'fonts-noto-core'} in Debian)."
        )


def _candidates() -> Iterator[str]:
    yield from usual_fonts()
    _find_new_fonts()
    # Matplotlib's own font of last resort has a box for every letter.
    others = (name for name in font_manager.get_font_names() if not name.startswith("Last Resort"))
    yield from (*usual_fonts(), *sorted(others, key=lambda name: ("Sans" not in name, name)))


@cache
def _find_new_fonts() -> None:
    """Matplotlib lists the fonts once, and would miss one that was installed since."""
    known = {font.fname for font in font_manager.fontManager.ttflist}
    for path in set(font_manager.findSystemFonts()) - known:
        with suppress(OSError, RuntimeError, NotImplementedError):
            font_manager.fontManager.addfont(path)


@cache
def _letters(family: str) -> frozenset[str]:
    return frozenset(map(chr, _font(family).get_charmap()))


def _font(family: str) -> FT2Font:
    return font_manager.get_font(
        font_manager.findfont(font_manager.FontProperties(family=[family]))
    )


@cache
def _advance(letter: str) -> float:
    if letter not in _letters(FIRST):
        return 1.0
    (font := _font(FIRST)).set_size(100, 72)
    return font.load_char(ord(letter), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def width_of(text: Iterable[str]) -> float:
    """Return about how wide a text is, in the size of its letters."""
    return sum(map(_advance, text))


def wrapped(text: str, width: float) -> list[str]:
    """Break a text into lines of at most ``width`` times the size of its letters.

    >>> wrapped("滑坡易发，请注意。 A slope", 4.2)
    ['滑坡易', '发，请注', '意。 A', 'slope']
    """
    lines = [""]
    for word in _WORD.findall(" ".join(text.split())):
        for part in word if width_of(word.rstrip()) > width else [word]:
            if lines[-1] and width_of((lines[-1] + part).rstrip()) > width:
                lines.append("")
            lines[-1] += part
    return [line.strip() for line in lines]
