import json

import pytest
import torch
import typer
from typer.testing import CliRunner

from edgecl.api.evaluate import evaluate
from edgecl.cli.bench_seld import seld
from edgecl.errors import EdgeclError
from tests.rigs.dcase_scenes import write_scenes


@pytest.fixture
def bench(tmp_path):
    root = write_scenes(tmp_path / "scenes", train=1, val=1, test=2)
    app = typer.Typer()
    app.command()(seld)
    start = [str(root), "--out", str(tmp_path / "out"), "--old", "2"]
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield lambda *words: CliRunner().invoke(app, [*start, *words], catch_exceptions=False)
    torch.set_num_threads(threads)


def test_the_papers_tables_and_figures_are_made_once(bench, tmp_path):
    words = ["--system", "crnn", "--epochs", "1", "--added-epochs", "1", "--lambda", "0.9"]
    first, again = bench(*words, "--plot"), bench(*words, "--json")
    report = json.loads(again.stdout)
    assert first.stderr.count("Training") == 8
    assert "Training" not in again.stderr
    assert [*report["systems"]] == [
        "Joint",
        "FT",
        "IndL",
        "CIL-MSE",
        "CIL-KLD",
        "CIL-MSE, streamed",
    ]
    assert [*report["sweep"]["CIL-KLD"]] == ["0", "0.5", "0.9"]
    assert f"{report['systems']['FT']['weight_norms'][2]:.2f}" in first.stdout
    assert (tmp_path / "out/seld.png").read_bytes().startswith(b"\x89PNG")


def test_the_default_engine_is_taught_in_two_stages_and_scored(bench, tmp_path):
    first, again = bench("--system", "default", "--json"), bench("--system", "default")
    engine = json.loads(first.stdout)["systems"]["Default engine"]
    assert (first.stderr.count("Teaching the default"), again.stderr.count("Teaching")) == (2, 0)
    assert min(engine[part]["f"] for part in ("old_before", "old", "new")) > 0.3
    assert [*engine["conditions"]] == ["room 1", "room 2", "sources still", "1 at once"]
    outputs = first.stderr.splitlines()[-1].split(" into ")[1]
    assert evaluate(outputs, tmp_path / "scenes/metadata_dev").f == engine["overall"]["f"]
    assert "Default engine, by condition" in again.stdout


def test_mistakes(bench):
    for words, message in [
        (("--system", "yamnet"), "no system"),
        (("--old", "3"), "lists 3 classes"),
        (("--split", "eval"), "splits are"),
    ]:
        with pytest.raises(EdgeclError, match=message):
            bench(*words)
