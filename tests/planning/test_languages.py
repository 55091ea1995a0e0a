"""The catalogues, an office's own words, and the fonts."""

import ast
import html
import re
import subprocess

import pytest
from babel.messages.pofile import read_po, write_po

import lsmlib as lsm
from lsmlib.core.folders import PACKAGE
from lsmlib.core.language import TEMPLATE, Language, Text, number, offices_language, ours
from lsmlib.report import fonts
from lsmlib.runs.execute import execute_chapter

JARGON = r"AUC|ROC|EPSG|DEM|\b(model|fold|refit|held-out|interval|index|factor|raster|runout|tpi)"


def template():
    with TEMPLATE.open("rb") as file:
        return read_po(file)


def test_the_template_and_the_catalogues_have_every_sentence_and_no_other():
    found = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Text":
                found.add(node.args[0].value)
    for path in PACKAGE.rglob("*.html"):
        found |= set(re.findall(r'Text\("(.*?)"\)', path.read_text("utf-8")))
    assert found == {m.id for m in template() if m.id} == set(ours("zh")) == set(ours("es"))
    assert not [text for text in found if re.search(JARGON, text.replace("language model", ""))]


def test_numbers_are_the_languages_own_and_names_stay():
    text = Text("{layer} ({count})", layer="high 1,5 {count}", count=number(1234.5, 1))
    assert Language("es")(text) == "high 1,5 {count} (1.234,5)"
    assert Language("es_MX")(text) == str(text) == "high 1,5 {count} (1,234.5)"


def office(path, change=lambda english: None, language="fr"):
    catalogue = template()
    catalogue.locale = language
    for message in list(catalogue)[1:]:
        message.string = change(message.id) or ""
    with path.open("wb") as file:
        write_po(file, catalogue)
    return str(path)


def marked(english):
    return re.sub(r"\{\w+\}|[a-zA-Z]", lambda m: m[0] if len(m[0]) > 1 else "ж", english)


def test_an_offices_catalogue_and_class_names_leave_none_of_our_words(peopled, tmp_path):
    names = {"Very High": "<b>Жжж"}
    path = peopled(language=office(tmp_path / "own.po", marked), class_names=names, name="ж")
    given = {"study": str(path), "output_dir": str(tmp_path / "o"), "folds": 2, "repeats": 1}
    out, _ = execute_chapter("duwen", given)
    page = (out / "report.html").read_text("utf-8").partition('<div lang="en">')[0]
    assert '<html lang="fr">' in page and "<b>Ж" not in page
    shown = html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S))
    sheet = subprocess.check_output(["pdftotext", out / "map.pdf", "-"], text=True)
    for text in (shown, sheet):
        assert "<b>" in text and "Жжж" in text
        words = set(re.findall(r"[A-Za-z]{3,}", re.sub(r"\S+\.(tif|csv|gpkg)", "", text)))
        own = "Village script img src onerror aler alert fields frac drift noise WGS UTM zone EPSG"
        assert not [word for word in words if word not in own]  # The sheet has some in pieces.


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"language": "fr"}, "no catalogue for the language 'fr'.*lsmlib.pot"),
        ({"language": "zh-TW"}, "no catalogue"),
        ({"language": "lost.po"}, "does not exist"),
        ({"language": "slides.csv"}, "no gettext catalogue"),
        ({"class_names": {"highest": "Red"}}, "'highest' is no class"),
    ],
)
def test_a_bad_entry_is_named(planted, entries, message):
    with pytest.raises(lsm.InputError, match=message):
        lsm.open_study(planted(**entries))


def test_a_translation_that_loses_a_figure_is_refused(planted, tmp_path):
    path = office(tmp_path / "own.po", {"Date: {day}.": "Le {jour}."}.get)
    with pytest.raises(lsm.InputError, match=r"own\.po.*differs in \{day\}"):
        lsm.open_study(planted(language=path))


def test_a_missing_font_is_named_before_anything_is_fitted(planted, monkeypatch, tmp_path):
    monkeypatch.setattr(fonts, "_candidates", lambda: iter([fonts.FIRST]))
    with pytest.raises(lsm.InputError, match="Install Noto Sans CJK SC"):
        lsm.Run("mine", {"study": str(planted(language="zh")), "output_dir": str(tmp_path / "o")})
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text + '\nmsgid "Go"\nmsgstr "Vamos"\n', "stands twice"),
        (lambda text: text.replace('msgstr "Ir"', 'msgstr "Ir'), r'line \d+: the closing "'),
    ],
)
def test_a_slip_in_a_catalogue_is_named(edit, message):
    with pytest.raises(lsm.InputError, match=message):
        offices_language(edit(TEMPLATE.with_name("es.po").read_text("utf-8")), "own.po", {})


def test_a_copy_of_ours_is_a_models_until_its_mark_is_deleted():
    text = TEMPLATE.with_name("es.po").read_text("utf-8").replace('"Ir"', '"Vamos"')
    marked, checked = (offices_language(t, "", {}) for t in (text, text.partition("\n")[2]))
    assert marked.is_by_model and not checked.is_by_model and marked(Text("Go")) == "Vamos"


def test_a_score_is_in_the_studys_language(handed, planted, tmp_path):
    study = planted(language="zh", class_names={"high": "红区"})
    lsm.score_map(handed[1] / "classes.tif", study, tmp_path)
    part = (tmp_path / "report.html").read_text("utf-8").partition('id="record"')[0]
    assert "红区" in part and "本图" in part and "This map" not in part
