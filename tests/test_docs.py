"""The manual's examples run as they are written, in order, in a folder of sample files.

Each page starts with `taught_model` as the default model. An `edgecl` command that needs a
microphone, a broker or a data set is only parsed, and Python that does is only compiled.
"""

import inspect
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer

import edgecl
from edgecl.cli.main import app
from edgecl.model.store import default_path
from tests.rigs.command import EDGECL
from tests.rigs.household import hissing, placed, sequence, write, write_examples

ROOT = Path(__file__).parents[1]
PAGES = ("README.md", "docs/teaching.md", "docs/python.md", "docs/model-file.md")
EXAMPLE = re.compile(r"^```(\w*)\n(.*?)^```|^    (edgecl .*?)$", re.MULTILINE | re.DOTALL)
LIVE_PYTHON = re.compile(r"mic=True|device=|mqtt=|sounddevice|(listen|localize)\((\)|\w+=)")
# `demo` has a test of its own.
ONLY_PARSED = ("bench", "check", "crnn", "demo", "devices", "evaluate")


def examples(page):
    """Yield ("python", source) and ("sh", one line that begins with `edgecl`)."""
    for language, block, indented in EXAMPLE.findall((ROOT / page).read_text()):
        if language == "python":
            yield language, block
        else:
            lines = (block or indented).replace("\\\n", " ").splitlines()
            commands = (line.removeprefix("$ ") for line in lines)
            yield from (("sh", line) for line in commands if line.startswith("edgecl "))


def can_run(line):
    """Parse a command, which fails if it has an option that edgecl lacks."""
    _, *words = shlex.split(re.split(r" [|&>]", line)[0], comments=True)
    name, command = words[0], typer.main.get_command(app)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    given = command.make_context(name, words).params
    live = given.get("mic") or given.get("mqtt") or given.get("file", "") in (None, "-")
    return not live and name not in ONLY_PARSED


@pytest.fixture
def samples(taught_model, tmp_path, monkeypatch):
    folders = {"sounds/doorbell": "doorbell", "sounds/bark": "bark", "knocks": "knock"}
    for folder, name in (folders | {"noise": "drill", "mistakes": "whistle"}).items():
        write_examples(tmp_path / folder, name, 2)
    write(tmp_path / "day.wav", sequence("doorbell", "drill"))
    write(tmp_path / "scene.wav", hissing(placed("doorbell", 40)))
    default_path().parent.mkdir()
    shutil.copy(taught_model, default_path())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(EDGECL.parent), prepend=os.pathsep)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, samples, capsys):
    for language, text in examples(page):
        if language == "python":
            code = compile(text, page, "exec")
            if not LIVE_PYTHON.search(text):
                exec(code, {})
                assert capsys.readouterr().out or "print(" not in text, text
        elif can_run(text):
            done = subprocess.run(["sh", "-c", text], capture_output=True, text=True)
            assert done.returncode == 0, f"{text}\n{done.stderr}"


@pytest.mark.parametrize("name", edgecl.__all__)
def test_the_reference_has_every_public_name_with_its_arguments_or_fields(name):
    page, thing = (ROOT / "docs/python.md").read_text(), getattr(edgecl, name)
    assert f"`{name}`" in page
    if name not in ("EdgeclError", "Events", "Guide"):
        (listed,) = re.findall(rf"^\| `{name}` \| (?:`(.*?)`)?", page, re.MULTILINE)
        parameters = inspect.signature(thing).parameters.values()
        assert listed == ", ".join(x.name for x in parameters if x.kind != x.VAR_KEYWORD)
