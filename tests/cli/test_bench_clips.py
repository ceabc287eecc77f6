import json
from dataclasses import replace

import pytest
import typer
from typer.testing import CliRunner

from edgecl.cli import bench_clips
from edgecl.errors import EdgeclError
from edgecl.evaluation.protocols.clip_tasks import PROTOCOLS
from tests.rigs.clip_sets import urbansound8k_tree

NARROW = ("--width", "0.03")


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Run the command on a made-up UrbanSound8K, without padding its short clips to 4 s."""
    monkeypatch.setitem(PROTOCOLS, "urbansound8k", replace(PROTOCOLS["urbansound8k"], clip_s=0.45))
    app, tree = typer.Typer(), urbansound8k_tree(tmp_path / "data")
    app.command()(bench_clips.urbansound8k)

    def run(*options):
        arguments = [str(tree), "--orders", "1", "--out", str(tmp_path / "out"), *options]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return run


def test_the_papers_variants_learn_and_a_stopped_run_resumes_to_the_same_figures(bench, tmp_path):
    pytest.importorskip("torch")
    pytest.importorskip("matplotlib")
    paper = ("--variant", "paper", *NARROW)
    whole = bench(*paper, "--json", "--plot")
    report = json.loads(whole.stdout)
    for name in ("plasticity", "no-plasticity", "float-statistics", "joint", "ewc"):
        just_learned = [task["mean"] for task in report["variants"][name]["last"]]
        assert sum(just_learned) / 5 >= 80, name  # chance is 50
    assert report["variants"]["common-head"]["one_head"][0]["mean"] >= 50  # chance is 10
    assert any(layer["mean"] for layer in report["variants"]["plasticity"]["fired"])
    assert not any(layer["mean"] for layer in report["variants"]["no-plasticity"]["fired"])
    assert report["quantization"]["bytes"] < report["quantization"]["float_bytes"] / 3
    assert (tmp_path / "out/urbansound8k.png").read_bytes().startswith(b"\x89PNG")

    (cut_short,) = (tmp_path / "out/runs").glob("float-statistics-*")
    cut_short.write_bytes(cut_short.read_bytes()[:20])
    resumed = bench(*paper, "--json")
    assert resumed.stderr == "Measuring float-statistics-order0\n"
    assert resumed.stdout == whole.stdout
    assert "| Layer 5 " in bench(*paper).stdout
    assert "Measuring" in bench("--variant", "common-head", "--width", "0.02").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--variant", "plastic"], "no variant 'plastic'.\nChoose from: paper, default"),
        (["--width", "0"], "above 0 and at most 1"),
        (["--width", "nan"], "above 0 and at most 1"),
        (["--out", __file__], "Cannot save results"),
    ],
)
def test_bad_options_are_refused_before_any_work(bench, options, message):
    with pytest.raises(EdgeclError, match=message):
        bench(*options)
