"""Capture through the real PortAudio."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from edgecl.audio.layouts import spatial_layout
from edgecl.audio.sources import Notice, open_source
from edgecl.errors import EdgeclError
from tests.rigs.virtual_microphone import PATIENCE_S, VirtualMicrophone


@pytest.fixture
def plug_in(monkeypatch):
    with ExitStack() as stack:

        def plug(**options):
            mic = stack.enter_context(VirtualMicrophone(**options))
            mic.activate(monkeypatch)
            return mic

        yield plug


class Reader:
    """Reads a source as an engine does, keeping its clock."""

    def __init__(self, source):
        self._items, self._rate = iter(source), source.rate
        self.clock_s = 0.0
        self.blocks = []

    def until(self, wanted):
        deadline = time.monotonic() + PATIENCE_S
        for item in self._items:
            assert time.monotonic() < deadline
            if isinstance(item, Notice):
                self.clock_s += item.lost_s
            else:
                self.clock_s += len(item) / self._rate
                self.blocks.append(item)
            if wanted(item):
                return item
        raise AssertionError("the source ended")

    def block(self):
        return self.until(lambda item: not isinstance(item, Notice))

    def sound(self):
        return self.until(lambda item: not isinstance(item, Notice) and item.any())

    def notice(self, *statuses):
        return self.until(lambda item: isinstance(item, Notice) and item.status in statuses)


def noise(channels, frames=9_600):
    return np.random.default_rng(0).uniform(-0.5, 0.5, (frames, channels)).astype(np.float32)


def test_samples_arrive_exactly_and_in_channel_order(plug_in):
    mic = plug_in(channels=6, sink="usb-SEEED_ReSpeaker_4_Mic_Array__UAC1.0_-00")
    with open_source(None, device="VMI") as source:
        assert (source.rate, source.channels, source.declared) == (48_000, 6, "respeaker-usb")
        reader = Reader(source)
        reader.block()
        mic.play(noise(6), wait=False)
        reader.sound()
        reader.until(lambda item: not isinstance(item, Notice) and not item.any())
    heard = np.concatenate(reader.blocks)
    np.testing.assert_array_equal(heard[heard.any(axis=1)], noise(6))


def test_a_stereo_microphone_is_not_upmixed_into_ambisonics(plug_in):
    plug_in(channels=2)
    with (
        open_source(None, min_channels=4) as source,
        pytest.raises(EdgeclError, match="offers 2 channels, but ambix needs 4"),
    ):
        spatial_layout("ambix", channels=source.channels, name=source.name)
    with pytest.raises(EdgeclError, match="offers 2 channels, but --channels is 4"):
        open_source(None, channels=4)
    with pytest.raises(EdgeclError, match=r"(?s)No input is named 'zoom'.*'vmic'"):
        open_source(None, device="zoom")


@pytest.mark.parametrize(
    ("fail", "mend", "status"),
    [("unplug", "replug", "disconnected"), ("stall", "resume", "stalled")],
)
def test_it_reports_a_failure_and_reconnects(plug_in, fail, mend, status):
    mic = plug_in()
    with open_source(None, device=mic.name, min_channels=4) as source:
        reader = Reader(source)
        reader.block()
        getattr(mic, fail)()
        notice = reader.notice("disconnected", "stalled")
        assert (notice.status, notice.interrupts) == (status, True)
        mending = threading.Timer(0.3, getattr(mic, mend))
        mending.start()
        assert reader.notice("reconnected").lost_s >= 0.2
        mending.join()
        mic.play(noise(4), wait=False)
        assert reader.sound().shape[1] == 4


def test_a_sound_server_cannot_swap_in_another_microphone(plug_in):
    mic = plug_in()
    with open_source(None, min_channels=4) as source:
        reader = Reader(source)
        reader.block()
        mic.pactl("load-module", *mic.sink_module("webcam"))
        mic.pactl("unload-module", "0")
        reader.notice("disconnected")
        mending = threading.Timer(0.7, mic.pactl, ["load-module", *mic.sink_module("mic")])
        mending.start()
        reader.notice("reconnected")
        assert "mic.monitor" in mic.pactl("list", "short", "sources")
        mic.play(noise(4), wait=False)
        reader.sound()


def test_a_stalled_reader_is_told_of_exactly_the_audio_it_lost(plug_in, monkeypatch, tmp_path):
    from edgecl.audio import capture

    brief = Path(capture.__file__).read_text().replace("BUFFER_S = 5", "BUFFER_S = 1")
    (tmp_path / "capture.py").write_text(brief)
    monkeypatch.setattr(capture, "__file__", str(tmp_path / "capture.py"))
    mic = plug_in()
    ramp = np.arange(1, 8 * mic.rate, dtype=np.float32) / 2**19  # each sample tells its own time
    with open_source(None, min_channels=4) as source:
        reader = Reader(source)
        mic.play(ramp, wait=False)

        def ramp_start_s():
            return -float(reader.sound()[-1, 0]) * 2**19 / mic.rate + reader.clock_s

        before = ramp_start_s()
        time.sleep(2)
        assert reader.notice("gap").interrupts
        assert ramp_start_s() == pytest.approx(before, abs=1e-3)


READER = """
import signal
from edgecl.audio.sources import open_source
with open_source(None, min_channels=4) as source:
    signal.signal(signal.SIGTERM, lambda *_: source.stop())
    for item in source:
        print(getattr(item, "status", "block"), flush=True)
"""


def test_a_signal_ends_it_cleanly_while_the_sound_server_hangs(plug_in):
    mic = plug_in()
    with subprocess.Popen(
        [sys.executable, "-c", READER], stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as reader:
        assert reader.stdout.readline() == "block\n"
        mic.freeze()
        os.killpg(reader.pid, signal.SIGTERM)
        assert reader.wait(PATIENCE_S) == 0
        assert "disconnected" not in reader.stdout.read()
    with pytest.raises(ProcessLookupError):
        os.killpg(reader.pid, 0)  # the capture process has gone too


def install_sounddevice(monkeypatch, folder, code):
    (folder / "sounddevice.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(folder))


def test_missing_portaudio_says_what_to_install(monkeypatch, tmp_path):
    install_sounddevice(monkeypatch, tmp_path, "raise OSError('PortAudio library not found')")
    with pytest.raises(EdgeclError, match="apt install libportaudio2"):
        open_source(None)


def test_a_crash_in_portaudio_is_a_message(monkeypatch, tmp_path):
    install_sounddevice(monkeypatch, tmp_path, "import os; os.kill(os.getpid(), 9)")
    with pytest.raises(EdgeclError, match="failed to start"):
        open_source(None)


# PulseAudio accepts every rate, so hardware that refuses some has to be imitated.
FUSSY_HARDWARE = """
import types
class PortAudioError(Exception): pass
default = types.SimpleNamespace(device=(0, 0))
def query_devices():
    name = "ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:2,0)"
    return [dict(name=name, max_input_channels=1, default_samplerate=44100.0)]
def RawInputStream(rate, *_, **__):
    if rate != 16000:
        raise PortAudioError("Invalid sample rate", -9997)
    return types.SimpleNamespace(start=lambda: None, active=True)
"""


def test_it_finds_the_rate_that_hardware_accepts(monkeypatch, tmp_path):
    install_sounddevice(monkeypatch, tmp_path, FUSSY_HARDWARE)
    with open_source(None, device="respeaker") as source:
        assert (source.rate, source.channels, source.declared) == (16_000, 1, "respeaker-usb")
    with pytest.raises(EdgeclError, match="at 48000 Hz: Invalid sample rate"):
        open_source(None, rate=48_000)
