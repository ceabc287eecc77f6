"""`classify`, `listen` and `localize` on files and pipes."""

import json
import os
import signal
import subprocess

import numpy as np
import pytest
import soundfile

import edgecl
from tests.rigs.command import Running, run, run_json
from tests.rigs.household import LEAD, RATE, SLOT, hissing, placed, sequence, write
from tests.rigs.mosquitto import Broker
from tests.rigs.sound_fields import unit

AXES = ((0, 0), (90, 0), (180, 0), (-90, 0), (0, 90), (0, -90))
RAW = ("-", "--rate", RATE, "--channels", 1, "--encoding", "f32le")


def ends(events):
    return sorted((x for x in events if x["type"] == "end"), key=lambda event: event["onset"])


def error_deg(event, *truth):
    cosine = unit(event["azimuth"], event["elevation"] or 0) @ unit(*truth)
    return np.degrees(np.arccos(min(cosine, 1)))


def test_classify_names_an_unreadable_file_and_goes_on(taught_model, tmp_path):
    for name in ("bark", "drill"):
        write(tmp_path / f"{name}.wav", sequence(name))
    files = ("./bark.wav", "absent.wav", "drill.wav")
    done = run("classify", *files, "--json", "--model", taught_model, cwd=tmp_path, status=1)
    bark, drill = map(json.loads, done.stdout.splitlines())
    assert bark == {"file": "./bark.wav", "label": "bark", "score": bark["score"], "known": True}
    assert (drill["file"], drill["known"]) == ("drill.wav", False)
    assert "absent.wav" in done.stderr


def test_a_resampled_stream_ends_with_nothing_on_standard_error(taught_model, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", hissing(np.zeros(16_000)), 16_000)
    assert run("listen", tmp_path / "quiet.wav", "--model", taught_model).stderr == ""


def test_a_file_a_piped_wav_and_raw_samples_give_one_start_and_end_a_sound(taught_model, tmp_path):
    audio = sequence("doorbell", "drill", "bark")
    path = write(tmp_path / "day.wav", audio)
    audio.tofile(tmp_path / "day.raw")
    events = run_json("listen", path, "--model", taught_model)
    assert sorted(x["type"] for x in events) == ["end", "end", "start", "start"]
    assert [x["label"] for x in ends(events)] == ["doorbell", "bark"]
    onsets = [x["onset"] for x in ends(events)]
    assert onsets == pytest.approx([LEAD / RATE, (2 * SLOT + LEAD) / RATE], abs=0.5)
    for name, arguments in (("day.wav", ["-"]), ("day.raw", RAW)):
        with (tmp_path / name).open("rb") as file:
            assert run_json("listen", *arguments, "--model", taught_model, stdin=file) == events


def test_a_plane_wave_from_each_axis_is_found_there_and_written_as_dcase(taught_model, tmp_path):
    scene = np.concatenate([placed("doorbell", *axis) for axis in AXES])
    (tmp_path / "classes.txt").write_text("cat\nDoorbell\nbark\n")
    options = ("--format", "ambix", "--dcase", "out.csv", "--classes", "classes.txt")
    with write(tmp_path / "axes.wav", hissing(scene)).open("rb") as file:
        events = run_json(
            "localize", "-", *options, "--model", taught_model, stdin=file, cwd=tmp_path
        )
    for event, axis in zip(ends(events), AXES, strict=True):
        assert event["label"] == "doorbell"
        assert error_deg(event, *axis) < 3
    rows = {row[0]: row for row in np.loadtxt(tmp_path / "out.csv", int, delimiter=",")}
    assert list(rows[42][[1, 3]]) == pytest.approx([1, 90], abs=3)


def test_two_sounds_at_once_each_get_their_own_direction(taught_model, tmp_path):
    path = write(tmp_path / "two.wav", hissing(placed("doorbell", 50, 10) + placed("bark", -100)))
    events = ends(run_json("localize", path, "--format", "ambix", "--model", taught_model))
    truth = {"doorbell": (50, 10), "bark": (-100, 0)}
    assert {event["label"] for event in events} == set(truth)
    assert all(error_deg(event, *truth[event["label"]]) < 5 for event in events)


def test_all_needs_no_model_and_a_flat_array_gives_no_elevation(tmp_path):
    path = write(tmp_path / "drill.wav", hissing(placed("drill", 30, 0, "respeaker-usb")))
    (event,) = ends(run_json("localize", path, "--format", "respeaker-usb", "--all", "--yaw", 90))
    assert (event["label"], event["elevation"]) == (None, None)
    assert error_deg(event, 120, 0) < 5


def test_escape_codes_in_a_label_never_reach_the_terminal(model, tmp_path):
    path = write(tmp_path / "\x1b[1m.wav", sequence("bark"))
    commands = (["rename", "bark", "\x1b[2J犬"], ["info"], ["classify", path], ["listen", path])
    for command in commands:
        done = run(*command, "--model", model, env=os.environ | {"PYTHONIOENCODING": "ascii"})
        assert "\x1b" not in done.stdout + done.stderr
        assert "\\x1b[2J\\u72ac" in done.stdout


def test_it_ends_when_its_reader_leaves_though_it_has_nothing_to_say(taught_model):
    reading, writing = os.pipe()
    streams = {"stdin": subprocess.PIPE, "stdout": writing}
    with Running("listen", *RAW, "--model", taught_model, **streams) as listen:
        os.close(writing)
        listen.process.stdin.write(sequence("doorbell").tobytes())
        listen.process.stdin.flush()
        with os.fdopen(reading) as lines:
            assert "doorbell" in lines.readline()
        assert (listen.finish(), listen.messages) == (0, "")


def test_mqtt_follows_a_renamed_sound_and_goes_offline_at_sigterm(model, tmp_path):
    broker = Broker(tmp_path)
    broker.start()
    try:
        watcher = broker.watch()
        options = ("--mqtt", f"{broker.url}/hall", "--model", model, "--json")
        with Running("listen", *RAW, *options, stdin=subprocess.PIPE) as listen:
            listen.process.stdin.write(hissing(np.zeros(RATE // 2)).tobytes())
            listen.process.stdin.flush()
            watcher.expect("edgecl/hall/sound/doorbell", "OFF")
            edgecl.rename("doorbell", "front door", model=model)
            listen.process.stdin.write(sequence("drill", "doorbell")[: SLOT + 2 * RATE].tobytes())
            listen.process.stdin.flush()
            watcher.expect("edgecl/hall/sound/front-door", "ON")
            assert listen.finish(signal.SIGTERM) == 0
        watcher.expect("edgecl/hall/availability", "offline")
        assert list(map(json.loads, watcher.history("edgecl/hall/event"))) == listen.results
        assert listen.results[-1]["type"] == "end"
        assert not any("doorbell" in topic for topic in watcher.latest())
    finally:
        broker.stop()
