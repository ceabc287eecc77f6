import json

import soundfile
import typer
from typer.testing import CliRunner

from edgecl.cli.check import check
from tests.rigs.sound_fields import RATE, claps, unit


def test_the_exit_code_says_whether_anything_needs_changing(tmp_path):
    app, file = typer.Typer(), str(tmp_path / "claps.amb")
    app.command()(check)
    soundfile.write(file, claps("fuma", [unit(90), unit(180)]), RATE, format="WAV")
    turned = CliRunner().invoke(app, [file])
    assert (turned.exit_code, "--yaw -90" in turned.stdout) == (1, True)
    mended = CliRunner().invoke(app, [file, "--yaw", "-90", "--json"])
    assert (mended.exit_code, json.loads(mended.stdout)["problem"]) == (0, None)
