"""What the names of files and columns say, in the languages that we know."""

import re
import unicodedata

LANDSLIDE = (
    r"(land|mud|rock)? ?slides?|landslips?|inventory|inventario|inventaire|inventar|scars?|scarps?"
    r"|(slope )?failures?|ls|lslpts|deslizamientos?|deslizamentos?|escorregamentos?|glissements?"
    r"|fran[ae]|(hang|erd)?rutsch(ung(en)?|e)?|osuwisk[ao]|heyelan(lar)?|(tanah )?longsor"
    r"|оползн[еиь]й?|оползень|滑坡|(地质)?灾害|崩塌|地すべり|산사태"
)
NEGATION = r"non?|not|without|un|sin|sem|sans|nao|nicht|keine?|bukan|не|без|非|无|不|未"
STABLE = (
    r"absen(ce|t)s?|negatives?|e?stables?|estave(l|is)|stabil[ei]?|background|random|controls?"
    r"|(?<!不)稳定|随机"
)
DEM = (
    r"(nasa|cop|g|fab|tan)?dem|dtm|dsm|dgm|mde|mdt|mnt|srtm\w*|aw3d\w*|alos|aster|astgtm\w*|elev(ation)?"
    r"|elevacion|elevacao|heights?|altitud[e]?|[ns] \d+ [ew] \d+|цмр|высот[аы]?|高程|海拔|標高"
)
DERIVED = (
    r"slope|aspect|\w*curv\w*|\w*shade\w*|twi|tpi|tri|spi|flow\w*|rough\w*|relief|dist\w*|density"
    r"|pendiente|pente|坡度|坡向|曲率|阴影|距离|密度"
)
BOUNDARY = (
    r"boundar(y|ies)|border|outline|aoi|study area|mask|extent|basin|catchment|watershed|cuenca"
    r"|bacia|bassin|limites?|grenze|границ[аы]|边界|研究区|流域"
)
SURVEYED = r"survey(ed)?|mapped area|field area|调查"
ZONES = r"zones?|regions?|分区"
CLASSES = (
    r"\w*cover|land ?use|lulc|lucl|geol\w*|lith\w*|litolog\w*|soils?|rocks?|class(es)?|type|code"
    r"|岩|地质|土地|土壤|类型"
)
CLASS_COLUMN = r"lith\w*|unit|name|class|type|zone|region|formation|岩|名称|类型"
RESULT = r"suscept\w*|lsm|hazard|predict\w*|truth|易发"
RAIN = r"rain\w*|precip\w*|mm|gauges?|lluvia|pluie|降雨|降水|雨量"
MEASURE = rf"{RAIN}|ndvi|evi|pga|temp\w*|moisture|population|canopy|trees?|vegetation"
PLACES = r"villages?|towns?|settle\w*|springs?|epicent\w*|schools?|wells?|buildings?|村|居民"
COURSES = r"rivers?|streams?|lakes?|water\w*|roads?|faults?|rail\w*|河|水系|道路|公路|断层"
DATE = r"date|year|yr|fecha|annee|jahr|datum|дата|год|日期|年|时间"
ID = r"(f|o|geo|object|unique)?id|no|index|编号|序号"
SIZE = r"count|area|volume|length|width|shape|perim\w*"
LABEL = r"label|class|target|presence|occurr?ence|response|标签"
ACCURACY = r"accura\w*|precis\w*|uncertain\w*|error|exactitud|\w*genauigkeit|точность|精度|误差"


def words_of(name: str) -> str:
    """Return a name in lower case and without accents, with a space between its words.

    >>> words_of("NonLandslides_2019"), words_of("Elevación.30m")
    ('non landslides 2019', 'elevacion 30 m')
    """
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not "\u0300" <= c <= "\u0304")
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)|(?<=\d)(?=\D)", " ", bare)
    joined = re.sub(r"aw 3 d", "aw3d", " ".join(re.split(r"[\W_]+", spaced.casefold())))
    return unicodedata.normalize("NFC", joined).strip()


def says(pattern: str, name: str) -> bool:
    """Tell whether a name holds one of a pattern's words."""
    return bool(re.search(_whole(pattern), words_of(name)))


def denies_landslides(name: str) -> bool:
    """Tell whether a name is that of stable points."""
    return says(rf"{STABLE}|({NEGATION}) ?(a |发生)?({LANDSLIDE})|({LANDSLIDE}) free", name)


def _whole(pattern: str) -> str:
    """Chinese and Japanese words have no spaces round them."""
    return rf"(?<![a-zа-я])(?:{pattern})(?![a-zа-я])"
