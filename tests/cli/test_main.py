import os
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import edgecl
from tests.rigs.command import run
from tests.rigs.household import RATE, hissing, placed, sequence, write


def imported(*arguments):
    report = run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}


def test_help_needs_no_numpy():
    modules = imported("learn-task", "--help")
    assert "typer" in modules
    assert "numpy" not in modules


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert run("--version").stdout == f"edgecl {project['version']}\n"


def test_the_demo_and_every_public_name_need_no_extra():
    script = """
import sys
for extra in ("torch", "scipy", "matplotlib", "paho", "pyroomacoustics"):
    sys.modules[extra] = None  # so that importing it fails
from edgecl import *
from edgecl.cli.main import main
main()
"""
    done = subprocess.run([sys.executable, "-c", script, "demo"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = [[cell.strip() for cell in line.split("|")] for line in done.stdout.splitlines()[4:]]
    pairs = {(row[1], row[5]) for row in rows}
    assert pairs >= {(name, name) for name in ("doorbell", "bark", "alarm")}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("learn-task absent.wav --label x", "No such file"),
        ("learn-task notes.wav --label x", "is not audio"),
        ("learn-task silent.wav --label x", "is silent"),
        ("listen notes.wav", "is not audio"),
        ("localize scene.wav", "Give --format"),
        ("classify scene.wav --task garden", "no task called"),
        ("forget cat", "no sound called 'cat'"),
        ("undo", "no earlier version"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_the_model(model, tmp_path, command, message):
    (tmp_path / "notes.wav").write_text("not a sound")
    write(tmp_path / "silent.wav", np.zeros(RATE))
    write(tmp_path / "scene.wav", hissing(placed("bark", 0)))
    before = model.read_bytes()
    done = run(*command.split(), "--model", model, cwd=tmp_path, status=1)
    assert (done.stdout, done.stderr.count("error: ")) == ("", 1)
    assert message in done.stderr
    assert model.read_bytes() == before


@pytest.mark.parametrize(
    "use",
    [
        lambda model: edgecl.classify("a.wav", model=model),
        lambda model: edgecl.listen(model=model),
        lambda model: edgecl.localize(model=model),
        lambda model: edgecl.export(model.with_suffix(".onnx"), model=model),
        lambda model: edgecl.forget("dog", model=model),
        lambda model: edgecl.undo(model=model),
        edgecl.info,
    ],
)
def test_a_missing_model_is_named_and_nothing_is_made(tmp_path, use):
    with pytest.raises(edgecl.EdgeclError, match="no model at"):
        use(tmp_path / "folder/model")
    assert not list(tmp_path.iterdir())


def test_a_missing_portaudio_is_named(model, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = run("learn-task", "--mic", "--label", "x", "--model", model, env=env, status=1)
    assert "apt install libportaudio2" in done.stderr


def test_results_that_cannot_be_written_give_a_message(taught_model, tmp_path):
    path = write(tmp_path / "day.wav", sequence("doorbell"))
    with Path("/dev/full").open("w") as full:
        done = run("listen", path, "--model", taught_model, stdout=full, status=1)
    assert done.stderr.count("No space left") == 1
