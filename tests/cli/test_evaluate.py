import json
import os
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from edgecl.cli.evaluate import evaluate
from edgecl.errors import EdgeclError
from tests.rigs.dcase_scenes import write_rows


def run(*words):
    app = typer.Typer()
    app.command()(evaluate)
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("folder", "scoring", "official"),
    [
        ("output", 2021, [0.547096, 0.595329, 15.461198, 0.667936]),
        ("output", 2022, [0.547096, 0.525146, 15.257088, 0.675030]),
        ("output_cartesian", 2021, [0.804525, 0.157711, 36.489430, 0.323843]),
        ("output_cartesian", 2022, [0.804525, 0.123383, 51.034103, 0.323963]),
    ],
)
def test_the_official_scorers_figures(folder, scoring, official):
    data = Path(os.environ.get("EDGECL_DATA", "")) / "tau2021_scoring"
    if not data.is_dir():
        pytest.skip("EDGECL_DATA does not hold tau2021_scoring")
    result = json.loads(
        run(data / folder, data / "reference", "--scoring", scoring, "--json").stdout
    )
    assert [result[key] for key in ("er", "f", "le", "lr")] == pytest.approx(official, abs=1e-5)


@pytest.fixture
def folders(tmp_path):
    for name, index in (("a", 0), ("b", 1), ("c", 1)):
        write_rows(tmp_path / f"reference/dev-test/{name}.csv", [(0, index, 0, 90, 0)])
    write_rows(tmp_path / "output/a.csv", [(0, 0, 5, 0, 0.7, 0)])
    write_rows(tmp_path / "output/b.csv", [])
    return tmp_path / "output", tmp_path / "reference"


def test_an_empty_output_is_all_missed_and_an_absent_one_is_reported(folders):
    result = run(*folders, "--json")
    scores = json.loads(result.stdout)
    assert [scores[key] for key in ("er", "f", "le", "lr")] == pytest.approx([0.5, 0.5, 90, 0.5])
    assert [each["f"] for each in scores["classes"].values()] == [1, 0]
    assert "1 of 3 references had no output" in result.stderr


def test_listed_classes_are_named_and_all_averaged(folders, tmp_path):
    (tmp_path / "classes.txt").write_text("dog\ncat\x1b[2J\nbird\n")
    lines = run(*folders, "--classes", tmp_path / "classes.txt").stdout.splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:4]] for line in lines[4:7]]
    assert rows == [
        ["overall", "0.50", "33.3"],
        ["dog", "0.00", "100.0"],
        ["cat\\x1b[2J", "1.00", "0.0"],
    ]


def test_mistakes(folders, tmp_path):
    output, reference = folders
    (tmp_path / "none").mkdir()
    for words, message in [
        ((reference, output), "no reference for 1 of the 3"),
        ((tmp_path / "none", reference), "no .csv files"),
        ((output / "a.csv", reference), "not a folder"),
        ((output, reference, "--scoring", 2024), "2021 or 2022"),
        ((output, reference, "--output-columns", "frame,class"), "do not place a sound"),
    ]:
        with pytest.raises(EdgeclError, match=message):
            run(*words)
