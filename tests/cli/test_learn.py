import os
import pty
import signal

import numpy as np
import pytest

import edgecl
from tests.rigs.command import Running, run, run_json
from tests.rigs.household import RATE, examples, hissing, sequence, write_examples
from tests.rigs.virtual_microphone import VirtualMicrophone


@pytest.fixture
def mic():
    with VirtualMicrophone(rate=RATE, channels=1) as mic:
        yield mic


def teacher(mic, model, *arguments, **options):
    return Running("learn-task", "--mic", "--model", model, *arguments, env=mic.env, **options)


def test_a_table_with_an_unreadable_file_and_a_list_of_background_files(model, tmp_path):
    write_examples(tmp_path / "knocks", "knock")
    noises = write_examples(tmp_path / "noise", "drill", 2)
    rows = ["File;Label", *(f"knocks\\{n}.wav;Tür" for n in range(4))]
    (table := tmp_path / "table.csv").write_text("\n".join(rows), encoding="utf-8-sig")
    done = run("learn-task", "--background", *noises, table, "--model", model)
    assert "3.wav" in done.stderr
    assert "still pass" in done.stdout
    (about,) = run_json("info", "--model", model)
    assert about["labels"] == ["doorbell", "bark", "Tür"]
    assert (about["sounds"][2]["examples"], about["background_examples"]) == (3, 2)


def test_folders_after_background_are_never_taken_for_the_sound(model, tmp_path):
    knocks = write_examples(tmp_path / "knocks", "knock", 2)
    for name in ("drill", "whistle"):
        write_examples(tmp_path / name, name, 1)
    noise = ("--background", tmp_path / "drill", tmp_path / "whistle")
    refused = run("learn-task", *noise, *knocks, "--label", "knock", "--model", model, status=1)
    assert "Put those first" in refused.stderr
    (learned,) = run_json("learn-task", *knocks, "--label", "knock", *noise, "--model", model)
    about = learned["model"]
    assert (about["sounds"][2]["examples"], about["background_examples"]) == (2, 2)


def test_a_sound_under_a_second_name_is_said_to_resemble_the_first(model, tmp_path):
    files = write_examples(tmp_path, "bark")
    (learned,) = run_json("learn-task", *files, "--label", "fox", "--model", model)
    assert learned["model"]["sounds"][2]["resembles"] == "bark"


def test_it_asks_for_a_name_counts_examples_and_warns_of_clipping(mic, model):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"knock\n")
    with teacher(mic, model, "--examples", 3, "--json", stdin=terminal) as run:
        run.wait_for_message("Now make the sound of 'knock'")
        knocks = [np.pad(x, (0, 3 * RATE // 2)) for x in examples("knock")]
        mic.play(np.clip(2.5 * np.concatenate(knocks), -1, 1))
        assert run.finish() == 0
    os.close(keyboard), os.close(terminal)
    assert "Examples: 3 of 3" in run.messages
    assert run.messages.count("clipping") == 1
    (result,) = edgecl.classify(examples("knock", 1, seed=7), model=model, rate=RATE)
    assert (result.label, result.known) == ("knock", True)


def test_a_steady_sound_is_learned_for_some_seconds(mic, model):
    hum = np.sin(2 * np.pi * np.outer(np.arange(30 * RATE) / RATE, [100, 200, 500])).mean(axis=1)
    with teacher(mic, model, "--label", "pump", "--seconds", 8) as run:
        run.wait_for_message("Now make")
        mic.play(hissing(0.2 * hum), wait=False)
        assert run.finish() == 0
    listener = edgecl.Listener(model, rate=RATE)
    events = listener.push(hissing(np.pad(0.1 * hum[: 12 * RATE], RATE))) + listener.close()
    assert [(x.type, x.label) for x in events] == [("start", "pump"), ("end", "pump")]


def test_the_background_is_recorded(mic, model):
    mic.play(sequence(*["drill"] * 10), wait=False)
    with teacher(mic, model, "--background", "--seconds", 2) as run:
        assert run.finish() == 0
    about = edgecl.info(model)
    assert (about.labels, about.background_examples) == (("doorbell", "bark"), 1)


@pytest.mark.parametrize(
    ("trouble", "seconds", "status", "message"),
    [
        (lambda mic, run: None, 1, 1, "gave no signal"),
        (lambda mic, run: mic.unplug(), 50, 1, "stopped sending"),
        (lambda mic, run: run.process.send_signal(signal.SIGINT), 50, 130, ""),
    ],
)
def test_dead_input_an_unplug_and_ctrl_c_leave_the_model(
    mic, model, trouble, seconds, status, message
):
    before = model.read_bytes()
    with teacher(mic, model, "--label", "x", "--seconds", seconds) as run:
        run.wait_for_message("Listening to the room")
        trouble(mic, run)
        assert run.finish() == status
    assert message in run.messages
    assert model.read_bytes() == before
