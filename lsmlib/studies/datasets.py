"""The public data sets: fetched on first use, verified, and turned into study files."""

import csv
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from lsmlib.core import web
from lsmlib.core.cache import cached_folder
from lsmlib.core.errors import InputError, suggestion
from lsmlib.core.folders import DATA, cache_folder
from lsmlib.io.files import hash_file, online

SOURCES = DATA / "sources.tsv"
_REGISTRY = yaml.load((DATA / "datasets.yml").read_bytes(), yaml.CSafeLoader)


@dataclass(frozen=True)
class Dataset:
    """What a data set is, whom to credit, on what terms it is offered, and if it is a table.

    Attributes
    ----------
    ground
        Data sets on one piece of ground have the same name here, and count once in a verdict.
    files
        The data sets under which ``sources.tsv`` lists its files.
    flaw
        What makes it a doubtful test.
    later
        It played no part in designing our blend.
    is_part
        It is some rows of another, and enters no verdict.
    storm
        Study-file entries for a row's ``own`` rain and for the long-term ``mean``.
    """

    title: str
    credit: str
    terms: str
    table: bool
    ground: str
    files: list[str]
    flaw: str = ""
    later: bool = False
    is_part: bool = False
    storm: dict[str, dict] | None = None


def _dataset(name: str, study: dict, **about: Any) -> Dataset:
    return Dataset(table="samples" in study, **{"ground": name, "files": [name], **about})


DATASETS = {name: _dataset(name, **entry) for name, entry in _REGISTRY.items()}


class DataUnavailable(InputError):
    """A real data set is not on this computer, and cannot be downloaded."""


def dataset_files(name: str) -> dict[str, Path]:
    """Return a real data set's files by name, verified, downloading them if need be.

    Files are taken from ``LSMLIB_DATA`` if they are there, and nothing is written there.
    ``LSMLIB_OFFLINE=1`` forbids downloads, and ``LSMLIB_MIRROR`` sends them to another server.

    Raises
    ------
    DataUnavailable
        If a file is neither here nor can be downloaded.
    """
    return {source["file"]: _local(source) or _download(source) for source in _sources(name)}


def dataset_study(name: str) -> Path:
    """Return the study file of a real data set, made from :func:`dataset_files`."""
    files = dataset_files(name)
    digests = [source["sha256"] for source in _sources(name)]
    study = {"name": name, "credit": DATASETS[name].credit, **_REGISTRY[name]["study"]}

    def build(folder: Path) -> None:
        from lsmlib.studies.converters import convert

        convert(name, files, folder)
        text = yaml.safe_dump(study, sort_keys=False, allow_unicode=True, default_flow_style=None)
        (folder / "study.yml").write_text(text, encoding="utf-8")

    return cached_folder("datasets", repr((study, digests)), build) / "study.yml"


def _sources(name: str) -> list[dict[str, str]]:
    if name not in DATASETS:
        raise InputError(f"There is no data set {name!r}. {suggestion(name, DATASETS)}")
    with SOURCES.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [row for row in rows if row["dataset"] in DATASETS[name].files]


def _local(source: dict[str, str]) -> Path | None:
    """Return a file that is here and is the published one. A damaged download does not count."""
    name = Path(source["dataset"], source["file"])
    given = os.environ.get("LSMLIB_DATA")
    if given and (path := Path(given).expanduser() / name).is_file():
        if hash_file(path) != source["sha256"]:
            raise InputError(
                f"{path} is not the published file: its SHA-256 differs. Delete it, or replace it "
                f"with {source['url']}."
            )
        return path
    path = cache_folder() / "downloads" / name
    return path if path.is_file() and hash_file(path) == source["sha256"] else None


@online()
def _download(source: dict[str, str]) -> Path:
    name, file, url = source["dataset"], source["file"], source["url"]
    path = cache_folder() / "downloads" / name / file
    remedy = "Set LSMLIB_MIRROR to a server that has it"
    try:
        if hashlib.sha256(content := web.download(url)).hexdigest() == source["sha256"]:
            path.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=path.parent) as folder:
                Path(folder, file).write_bytes(content)
                return Path(folder, file).replace(path)
        why = f"{url} is not the published file: its SHA-256 differs"
    except web.Unreachable as error:
        when = "without LSMLIB_OFFLINE" if web.is_offline() else "with a network"
        why, remedy = str(error), f"Run again {when}"
    except web.WebError as error:
        why, remedy = str(error), "Run again later" if error.status in web.BUSY else remedy
    except OSError as error:
        why, remedy = f"it cannot be saved: {error}", "Set LSMLIB_CACHE to another folder"
    raise DataUnavailable(
        f"The data set {name!r} is not on this computer, and the download of {file} failed: {why}. "
        f"{remedy}, or put the files listed in data/sources.tsv into FOLDER/{name}/ and set "
        "LSMLIB_DATA to FOLDER."
    )
