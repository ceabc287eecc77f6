import io
import os
import struct
import subprocess
import sys
import threading
from contextlib import suppress

import numpy as np
import pytest
import soundfile

from edgecl.audio.sources import Notice, open_source
from edgecl.errors import EdgeclError

SAMPLES = np.random.default_rng(0).integers(-128, 128, (5_000, 3)) / 128  # exact in every encoding


def encoded(format, subtype):
    buffer = io.BytesIO()
    soundfile.write(buffer, SAMPLES, 16_000, format=format, subtype=subtype)
    return buffer.getvalue()


def claiming(size):
    wav = encoded("WAV", "PCM_16")
    return wav[:40] + struct.pack("<I", size) + wav[44:]


@pytest.fixture
def pipe(tmp_path):
    def fed_with(*pieces):
        def write():
            with suppress(BrokenPipeError), (tmp_path / "pipe").open("wb", buffering=0) as out:
                for piece in pieces:
                    out.write(piece)

        os.mkfifo(tmp_path / "pipe")
        threading.Thread(target=write, daemon=True).start()
        return tmp_path / "pipe"

    return fed_with


def read(path, **options):
    with open_source(path, **options) as source:
        assert (source.rate, source.channels) == (16_000, 3)
        return np.concatenate(list(source))


@pytest.mark.parametrize(
    ("encoding", "subtype"),
    [
        ("u8", "PCM_U8"),
        (None, "PCM_16"),
        ("S24_3LE", "PCM_24"),
        ("s32le", "PCM_32"),
        ("f32le", "FLOAT"),
        ("f64le", "DOUBLE"),
    ],
)
def test_raw_pcm_in_ragged_pieces_with_a_cut_last_frame(pipe, encoding, subtype):
    data = encoded("RAW", subtype)
    path = pipe(data[:1], data[1:1001], data[1001:-1])
    heard = read(path, rate=16_000, channels=3, encoding=encoding)
    np.testing.assert_array_equal(heard, SAMPLES[:-1])


@pytest.mark.parametrize(
    "data",
    [
        encoded("WAVEX", "PCM_24") + b"LIST\x10\0\0\0INFO and no audio",
        encoded("WAV", "FLOAT"),
        encoded("RF64", "PCM_16"),
        claiming(0),
        claiming(0x7FFF_F000),
        claiming(0xFFFF_FFFF),
    ],
    ids=["tagged", "float", "rf64", "no length", "sox", "ffmpeg"],
)
def test_wav(pipe, data):
    np.testing.assert_array_equal(read(pipe(data)), SAMPLES)


@pytest.mark.parametrize("size", [0x7FFF_F000, 0x8000_0000])
def test_the_2_gb_that_sox_and_arecord_claim_mean_no_end(pipe, size):
    with open_source(pipe(claiming(size))) as source:
        assert source.live


def test_an_endless_wav_goes_on_past_its_claim(pipe, monkeypatch):
    monkeypatch.setattr("edgecl.audio.pipes.ENDLESS_BYTES", 600)
    np.testing.assert_array_equal(read(pipe(claiming(600))), SAMPLES)


def test_a_dead_feed_is_reported(pipe):
    with open_source(pipe(bytes(80_000)), rate=8_000, channels=1) as source:
        assert [item.status for item in source if isinstance(item, Notice)] == ["dead"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"", {}, "Nothing arrived"),
        (bytes(100), {"rate": 16_000}, "give --rate and --channels"),
        (encoded("FLAC", "PCM_16"), {"rate": 16_000, "channels": 3}, "ffmpeg"),
        (encoded("WAV", "ULAW"), {}, "must be PCM or float"),
        (claiming(0)[:30], {}, "damaged"),
        (bytes(100), {"rate": 16, "channels": 3}, "16 Hz"),
        (bytes(100), {"rate": 16_000, "channels": 0}, "0 channels"),
        (bytes(100), {"encoding": "S24_LE"}, "Choose from u8"),
        (claiming(0)[44:], {"rate": 16_000, "channels": 3, "encoding": "f32le"}, "--encoding"),
    ],
    ids=range(9),
)
def test_mistakes_are_named(pipe, data, options, message):
    with pytest.raises(EdgeclError, match=message):
        read(pipe(data), **options)


READER = """
import signal
from edgecl.audio.sources import open_source
with open_source("-") as source:
    signal.signal(signal.SIGINT, lambda *_: source.stop())
    for block in source:
        print(len(block), flush=True)
"""


def test_a_signal_ends_the_wait_for_a_silent_standard_input():
    command = [sys.executable, "-c", READER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        run.stdin.write(claiming(0))
        assert run.stdout.readline() == b"1600\n"
        run.send_signal(2)
        assert run.wait(60) == 0
