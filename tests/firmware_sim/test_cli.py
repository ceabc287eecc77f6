import json
import subprocess
import sys

import pytest


def simulate(*arguments):
    command = [sys.executable, "-c", "from firmware_sim.cli import main; main()", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("name", "sounds", "power_cuts"), [("home", 5, 1), ("workshop", 4, 0), ("robot", 4, 0)]
)
def test_the_shipped_scenarios_meet_their_expectations(tmp_path, name, sounds, power_cuts):
    run = simulate(name, "--json", "--plot", tmp_path / "run.png")
    assert run.returncode == 0, run.stdout + run.stderr
    report = json.loads(run.stdout)
    assert sum(source["verdict"] in ("found", "missed") for source in report["sources"]) == sounds
    assert len(report["limits"]) == 6
    assert [task["model_survived"] for task in report["teaching"]].count(True) == power_cuts
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")


def test_faults_take_the_audio_that_they_say(tmp_path, taught_model):
    barks = ", ".join(f'{{at_s = {s}, sound = "bark", position_m = [4, 3, 1]}}' for s in (1, 5, 9))
    (tmp_path / "faults.toml").write_text(
        f"seconds = 12\nmodel = {json.dumps(str(taught_model))}\nsource = [{barks}]\n"
        "room = {size_m = [5, 4, 3], rt60_s = 0}\nmicrophone = {position_m = [2, 2, 1]}\n"
        'fault = [{kind = "dropout", at_s = 0.9, seconds = 2}, '
        '{kind = "unplug", at_s = 4.9, seconds = 0.8}]\n'
    )
    run = simulate(tmp_path / "faults.toml", "--json", "--dcase", tmp_path / "scenes")
    *lost, after = json.loads(run.stdout)["sources"]
    assert [source["verdict"] for source in lost] == ["during an outage"] * 2
    assert 0 < after["delay_s"] < 1  # the clock went on through both gaps
    assert after["angle_error_deg"] < 10
    assert (tmp_path / "scenes/foa_dev/dev-test/faults_0.wav").is_file()


def test_a_device_that_knows_only_the_background_does_not_listen_yet(tmp_path):
    (scenario := tmp_path / "early.toml").write_text(
        "seconds = 2\nroom = {size_m = [5, 4, 3], rt60_s = 0}\n"
        'microphone = {format = "mono", position_m = [2, 2, 1]}\n'
        'teach = [{at_s = 0, sound = "drill", background = true, examples = 1}]\n'
    )
    run = simulate(scenario, "--json")
    assert run.returncode == 0, run.stderr
    assert [task["labels"] for task in json.loads(run.stdout)["teaching"]] == [[]]


def test_a_board_that_cannot_keep_up_exits_1_and_a_mistake_exits_2(tmp_path, taught_model):
    scenario = tmp_path / "slow.toml"
    scenario.write_text(
        f"seconds = 4\nmodel = {json.dumps(str(taught_model))}\n"
        "room = {size_m = [5, 4, 3], rt60_s = 0}\n"
        'microphone = {format = "mono", position_m = [2, 2, 1]}\n'
        "board = {slowdown = 1e6, buffer_s = 0.5, memory_mb = 10}\n"
        "expect = {missed_deadlines = 0}\n"
    )
    run = simulate(scenario)
    assert run.returncode == 1
    assert "FAILED: missed_deadlines" in run.stdout
    assert "FAILED: peak_memory_mb" in run.stdout
    scenario.write_text("secnds = 4")
    run = simulate(scenario)
    assert (run.returncode, run.stdout) == (2, "")
    assert run.stderr == "error: `secnds` is not a known key. The nearest is `seconds`.\n"
