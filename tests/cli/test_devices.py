import json

import typer
from typer.testing import CliRunner

from edgecl.cli.devices import devices
from tests.rigs.virtual_microphone import VirtualMicrophone


def test_it_lists_the_inputs_that_portaudio_finds(monkeypatch):
    app = typer.Typer()
    app.command()(devices)
    with VirtualMicrophone() as mic:
        mic.activate(monkeypatch)
        lines = CliRunner().invoke(app, ["--json"]).stdout.splitlines()
        text = CliRunner().invoke(app).stdout
    listed = {device["name"]: device for device in map(json.loads, lines)}
    assert (listed["default"]["default"], listed[mic.name]["default"]) == (True, False)
    assert f"{mic.name}\n" in text
    assert listed[mic.name]["use"] in text
