"""`listen` and `localize` through the real PortAudio."""

import os
import pty
import select
import signal
from datetime import datetime

import numpy as np
import pytest

import edgecl
from tests.rigs.command import Running
from tests.rigs.household import RATE, hissing, placed, sequence
from tests.rigs.virtual_microphone import VirtualMicrophone, wait_for


def live(mic, *arguments, **options):
    run = Running(*arguments, "--device", mic.name, env=mic.env | {"TERM": "xterm"}, **options)
    run.wait_for_message("Listening")
    return run


def test_listen_outlives_dead_input_a_new_model_an_unplug_and_a_stall(model):
    with (
        VirtualMicrophone(rate=RATE, channels=1) as mic,
        live(mic, "listen", "--json", "--model", model) as run,
    ):
        run.wait_for_event(status="dead")
        edgecl.rename("doorbell", "bell", model=model)
        run.wait_for_message("model has changed")
        mic.play(sequence("doorbell"), wait=False)
        run.wait_for_event(status="alive")
        first = run.wait_for_event(type="start", label="bell")
        mic.unplug()
        run.wait_for_event(type="end", id=first["id"])
        run.wait_for_event(status="disconnected")
        mic.replug()
        run.wait_for_event(status="reconnected")
        mic.stall()
        run.wait_for_event(status="stalled")
        mic.resume()
        run.wait_for_event(status="reconnected")
        mic.play(sequence("bark"), wait=False)
        run.wait_for_event(type="start", label="bark")
        assert run.finish(signal.SIGINT) == 0
    kinds, times = ([event[key] for event in run.results] for key in ("type", "time"))
    assert kinds.count("start") == kinds.count("end") == 2
    assert times == sorted(times)
    assert all(datetime.fromisoformat(event["utc"]).tzinfo for event in run.results)


def test_localize_gives_the_direction_and_ends_at_sigterm_with_the_server_frozen(taught_model):
    with (
        VirtualMicrophone(rate=RATE, channels=4) as mic,
        live(mic, "localize", "--format", "ambix", "--json", "--model", taught_model) as run,
    ):
        mic.play(hissing(placed("doorbell", -60, 30)), wait=False)
        run.wait_for_event(type="start", label="doorbell")
        mic.freeze()
        assert run.finish(signal.SIGTERM) == 0
    end = run.wait_for_event(type="end")
    assert (end["azimuth"], end["elevation"]) == pytest.approx((-60, 30), abs=5)


def test_in_a_terminal_localize_draws_a_compass_and_gives_the_cursor_back(taught_model):
    screen, terminal = pty.openpty()
    shown = bytearray()

    def shows(text):
        while select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 65_536))
        return text.encode() in shown

    with (
        VirtualMicrophone(rate=RATE, channels=4) as mic,
        live(mic, "localize", "--format", "ambix", "--model", taught_model, stdout=terminal) as run,
    ):
        mic.play(hissing(np.tile(placed("doorbell", 90), (2, 1))), wait=False)
        wait_for(lambda: shows("A  doorbell  +"), "the legend")
        run.process.send_signal(signal.SIGINT)
        wait_for(lambda: shows("\x1b[?25h"), "the cursor")
        assert run.finish() == 0
    os.close(screen), os.close(terminal)
