"""However a run ends, it says so in one line, leaves nothing running, and loses nothing."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest

import lsmlib as lsm
from lsmlib.cli import _value
from lsmlib.core.folders import PACKAGE
from lsmlib.report.display import skill_statement
from lsmlib.runs.parameters import check_parameters

COMMAND = Path(sys.executable).with_name("lsmlib")
QUICK = ("-p", "background", "2000", "-p", "folds", "2", "-p", "repeats", "1")


def command(*words, **environment):
    env = {**os.environ, **environment}
    return subprocess.run([COMMAND, *words], env=env, capture_output=True, text=True)


def living(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def workers_of(run):
    """The command's child does its work, and has the workers."""
    return [worker for child in run.children() for worker in child.children()]


def is_fitting(worker):
    return worker.cpu_times().user > 3  # The figures before the folds take less.


@pytest.mark.skipif(os.cpu_count() < 2, reason="one core starts no workers")
@pytest.mark.parametrize(
    ("victim", "number", "words", "in_folds"),
    [
        ("command", signal.SIGINT, "interrupted", True),
        ("command", signal.SIGKILL, None, True),
        ("child", signal.SIGKILL, "memory", True),
        ("child", signal.SIGKILL, "memory", False),
        ("worker", signal.SIGKILL, "memory", True),
    ],
)
def test_a_run_that_is_stopped(planted, tmp_path, victim, number, words, in_folds):
    line = [COMMAND, "run", "duwen", "--study", planted(), "--out", tmp_path, "-p", "repeats", "99"]
    line += ["-p", "background", "2000", "-p", "folds", "20"]  # More than any machine can finish.
    two = os.environ | {"LOKY_MAX_CPU_COUNT": "2"}
    run = psutil.Popen(line, stderr=subprocess.PIPE, text=True, env=two)
    while run.poll() is None and not (workers := workers_of(run)):
        time.sleep(0.2)
    while in_folds and run.poll() is None and not any(map(is_fitting, workers)):
        time.sleep(0.2)
    family = run.children(recursive=True)
    {"command": run, "child": run.children()[0], "worker": workers[0]}[victim].send_signal(number)
    said = run.communicate()[1].splitlines()
    for _ in range(150):
        time.sleep(0.2 * bool(living(family)))
    assert not living(family) and run.returncode != 0
    assert not (tmp_path / "metrics.json").exists()
    assert [words in line for line in said] == [True] * bool(words)


STUBBORN = """
import sys, time
from lsmlib import cli
from lsmlib.core import command

def work():
    try:
        print("ready", flush=True)
        time.sleep(600)
    except BaseException:
        time.sleep(float(sys.argv[2]))
    try:
        time.sleep(600)
    finally:
        time.sleep(0.5)
        print("tidied", flush=True)

cli.app, command.GRACE = work, int(sys.argv[3])
cli.main()
"""


@pytest.mark.parametrize(("stuck", "grace", "shown"), [("0", "60", "tidied\n"), ("600", "1", "")])
def test_an_interruption_that_is_swallowed_or_hangs_still_ends_a_command(stuck, grace, shown):
    line, pipe = [sys.executable, "-c", STUBBORN, "check", stuck, grace], subprocess.PIPE
    run = subprocess.Popen(line, stdout=pipe, stderr=pipe, text=True)
    run.stdout.readline()
    run.send_signal(signal.SIGINT)
    out, said = run.communicate(timeout=120)
    assert (run.returncode, out, said.count("\n")) == (130, shown, 1) and "interrupted" in said


def test_workers_end_while_their_results_are_on_the_way():
    script = """
from lsmlib.core.parallel import meanwhile, own_workers
import time
for turn in range(5):
    with own_workers():
        [meanwhile(bytes, 2**25) for _ in range(12)][0]()
        time.sleep(0.007 * turn)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_rerun_keeps_its_inputs_and_drops_stale_sidecars(planted, tmp_path):
    out, study = tmp_path / "run-José", planted(name="山谷")
    line = ("run", "duwen", "--out", out, *QUICK, "--study")
    out.mkdir()
    for stale in ("susceptibility.tif.ovr", "susceptibility.tif.aux.xml"):
        (out / stale).touch()
    done = command(*line, study, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, "")
    assert not list(out.glob("susceptibility.tif.*"))
    (cell,) = (
        c
        for c in nbformat.read(out / "report.ipynb", 4).cells
        if c.source.startswith("# Parameters\n")
    )
    exec(cell.source, found := {})
    assert found["study"] == "study.yml" and "output_dir" not in found

    before = (out / "classes.tif").read_bytes()
    entries = {"zones": str(out / "classes.tif"), "surveyed": "all"}
    assert "classes.tif is an input" in command(*line, planted(**entries)).stderr
    assert (out / "classes.tif").read_bytes() == before


def test_an_installation_that_can_write_nowhere_runs(planted, tmp_path):
    """A file in a folder's place stops even root."""
    shutil.copytree(PACKAGE, tmp_path / "lsmlib", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in (tmp_path / "lsmlib").glob("**/"):
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    script = "from lsmlib.studies.load import *; import sys; print(load_study(sys.argv[1]))"
    study = planted(factors={"slope": {"terrain": "slope"}})
    line, home = [sys.executable, "-c", script, study], {"HOME": str(tmp_path / "home")}
    done = subprocess.run(line, cwd=tmp_path, env=home, capture_output=True, text=True)
    assert "400 landslides" in done.stdout, done.stderr


def test_numbers_on_the_command_line():
    assert [_value("a", text) for text in ("1e-3", "[1e3, 2]", "gain", "None")] == [
        *(0.001, [1000, 2], "gain", None)
    ]
    assert [_value("scheduler", text) for text in ("None", "", "1e3")] == [None, None, "1e3"]


def test_sizes_without_end_are_refused(planted):
    with pytest.raises(lsm.InputError, match="penalty cannot be"):
        check_parameters("wushan", {"penalty": 1e12})
    study = planted(factors={"a": {"density_of": "copy.csv", "radius": 1e200}})
    shutil.copy(study.with_name("slides.csv"), study.with_name("copy.csv"))
    with pytest.raises(lsm.InputError, match="over the limit"):
        lsm.open_study(study)


def test_a_map_that_runs_backwards_is_called_so():
    assert "worse than a coin" in skill_statement(0.38, 0.31, 0.44)


@pytest.mark.parametrize(
    ("name", "is_road"),
    [("broadleaf", False), ("dist_railroad", False), ("DistRoads", True), ("道路距离", True)],
)
def test_roads_are_found_by_whole_words(planted, name, is_road):
    study = planted(factors={name: {"distance_to": "a.csv"}}, surveyed="all")
    study.with_name("a.csv").write_text("x,y\n401000,3398000\n")
    assert (lsm.road_factor(lsm.open_study(study)) == name) == is_road
