import json
import subprocess
import sys

import typer
from typer.testing import CliRunner

from edgecl.cli.bench_speed import speed
from edgecl.evaluation.protocols.speed import Speed, race


def test_a_race_gives_medians_without_the_warm_up():
    costs, spent = {"a": iter([100, 1, 9, 2]), "b": iter([100, 5, 5, 6])}, []
    works = {name: lambda name=name: spent.append(next(costs[name])) for name in costs}
    assert race(works, rounds=3, clock=lambda: sum(spent)) == {"a": 2, "b": 5}


def test_peak_memory_counts_what_was_freed_but_not_the_parents():
    code = (
        "from edgecl.evaluation.protocols.speed import peak_memory_mb\n"
        "before = peak_memory_mb(); len(b'x' * 200_000_000); print(peak_memory_mb() - before)"
    )
    assert 180 < float(subprocess.check_output([sys.executable, "-c", code])) < 220


def test_the_command_times_every_use_of_a_model(taught_model):
    app = typer.Typer()
    app.command()(speed)
    run = CliRunner().invoke(app, ["--model", str(taught_model), "--rounds", "1", "--json"])
    result = Speed(**json.loads(run.stdout))
    assert (result.classes, result.teach_s_per_class, len(result.cpu_share)) == (2, None, 4)
    assert min(result.classify_ms, *result.cpu_share.values()) > 0
    assert "localize, busy room" in result.as_text()
