import shlex
import struct
import subprocess
import sys
import tracemalloc
import uuid

import numpy as np
import pytest
import soundfile

from edgecl.audio.files import AudioFile, duration_s, mono_blocks, read_mono
from edgecl.errors import EdgeclError


def chord(rate, seconds=0.5):
    time_s = np.arange(round(rate * seconds)) / rate
    return (
        np.sin(np.pi * time_s / seconds)
        * np.sin(2e3 * np.pi * np.outer(time_s, [0.44, 1.3])).sum(1)
        / 3
    )


def error_db(samples, clean):
    assert samples.shape == clean.shape
    return 20 * np.log10(np.abs(samples - clean).max() + 1e-12)


def chunk(tag, data):
    return tag + struct.pack("<I", len(data)) + data + b"\0" * (len(data) % 2)


def wav(samples, *, before=b"", after=b"", guid=None):
    channels = samples.shape[1]
    code = 0xFFFE if guid else 1
    fmt = struct.pack("<HHIIHH", code, channels, 24_000, 48_000 * channels, 2 * channels, 16)
    if guid:
        fmt += struct.pack("<HHI", 22, 16, 0) + uuid.UUID(guid).bytes_le
    data = chunk(b"data", (samples * 32768).round().astype("<i2").tobytes())
    return chunk(b"RIFF", b"WAVE" + before + chunk(b"fmt ", fmt) + data + after)


def bext(description):
    return chunk(b"bext", description.encode().ljust(602, b"\0"))


@pytest.mark.parametrize(
    ("format", "subtype", "rate", "limit_db"),
    [
        ("WAV", "PCM_U8", 8_000, -35),
        ("WAV", "PCM_16", 44_100, -70),
        ("WAV", "PCM_24", 96_000, -70),
        ("WAV", "PCM_32", 192_000, -70),
        ("WAV", "FLOAT", 22_050, -70),
        ("WAV", "DOUBLE", 11_025, -70),
        ("WAVEX", "PCM_24", 48_000, -70),
        ("RF64", "PCM_16", 48_000, -70),
        ("AIFF", "PCM_16", 44_100, -70),
        ("FLAC", "PCM_24", 16_000, -70),
        ("OGG", "VORBIS", 44_100, -25),
        ("OGG", "OPUS", 48_000, -25),
        ("MP3", "MPEG_LAYER_III", 44_100, -25),
    ],
)
def test_every_encoding_gives_the_same_sound(tmp_path, format, subtype, rate, limit_db):
    path = tmp_path / "whatever its name.raw"
    soundfile.write(path, chord(rate, 2), rate, format=format, subtype=subtype)
    assert error_db(read_mono(path), chord(24_000, 2)) < limit_db
    assert duration_s(path) == pytest.approx(2)


def test_mp3_in_blocks_equals_one_whole_read(tmp_path):
    soundfile.write(tmp_path / "a.mp3", chord(24_000, 6), 24_000)
    assert error_db(read_mono(tmp_path / "a.mp3"), soundfile.read(tmp_path / "a.mp3")[0]) < -100


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (1, 0, 0, -1)])
def test_channels_with_extra_chunks_give_clean_mono(tmp_path, gains):
    extras = {"before": bext("take 1") + chunk(b"JUNK", b"odd"), "after": chunk(b"LIST", b"INFOx")}
    (tmp_path / "a.wav").write_bytes(wav(np.outer(chord(24_000), gains), **extras))
    assert error_db(read_mono(tmp_path / "a.wav"), chord(24_000)) < -90


def test_a_cut_last_frame_and_a_50_ms_clip(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav(np.outer(chord(24_000, 0.05), [1, 1]))[:-3])
    assert error_db(read_mono(tmp_path / "a.wav"), chord(24_000, 0.05)[:-1]) < -90


def test_a_recording_whose_header_was_never_finished(tmp_path):
    data = wav(chord(24_000)[:, None])
    (tmp_path / "a.wav").write_bytes(data[:4] + b"\x24\0\0\0" + data[8:40] + bytes(4) + data[44:])
    with pytest.raises(EdgeclError, match=r"(?s)no samples.*ffmpeg -ignore_length 1 -i"):
        read_mono(tmp_path / "a.wav")


def test_a_recording_whose_header_was_last_updated_halfway(tmp_path):
    whole, half = (wav(chord(24_000)[:length, None]) for length in (12_000, 6_000))
    (tmp_path / "a.wav").write_bytes(half[:44] + whole[44:])
    with pytest.raises(EdgeclError, match=r"(?s)fewer samples.*ffmpeg -ignore_length 1 -i"):
        read_mono(tmp_path / "a.wav")
    (tmp_path / "a.wav").write_bytes(wav(chord(24_000)[:, None], after=chunk(b"id3 ", bytes(9999))))
    assert len(read_mono(tmp_path / "a.wav")) == 12_000


def tracks(*names):
    return "".join(f"zTRK{number}={name}\r\n" for number, name in enumerate(names, 1))


@pytest.mark.parametrize(
    ("name", "options", "declared"),
    [
        ("a.wav", {}, None),
        ("a.AMB", {}, "fuma"),
        ("a.wav", {"guid": "00000001-0721-11d3-8644-c8c1ca000000"}, "fuma"),
        ("a.wav", {"guid": "00000001-0000-0010-8000-00aa00389b71"}, None),
        ("a.wav", {"before": bext(tracks(*"WYZX"))}, "ambix"),
        ("a.wav", {"before": bext(tracks(*"WXYZ"))}, "fuma"),
        ("a.wav", {"before": bext(tracks("FLU", "FRD", "BLD", "BRU"))}, "a-format"),
        ("a.wav", {"before": bext("zNOTE=Rec Mode=Ambisonics A;Mic Position=Upright")}, "a-format"),
        ("a.wav", {"before": bext(tracks("Boom", "Lav1", "Lav2", "Room"))}, None),
    ],
)
def test_declared_formats(tmp_path, name, options, declared):
    (tmp_path / name).write_bytes(wav(np.zeros((10, 4)), **options))
    with AudioFile(tmp_path / name) as file:
        assert (file.declared, file.channels) == (declared, 4)


@pytest.mark.parametrize("name", ["-y memo.m4a", "it's $(touch x) `a`;.M4A", "line\n\x1b[2J.m4a"])
def test_the_conversion_command_survives_a_shell(tmp_path, name):
    path = tmp_path / name
    path.write_bytes(b"\0\0\0\x1cftypM4A " + bytes(100))
    with pytest.raises(EdgeclError, match="is M4A") as caught:
        read_mono(path)
    _, command = str(caught.value).split("\n")
    assert command.isprintable()
    script = f"ffmpeg() {{ printf '%s\\0' \"$@\"; }}; {command}"
    words = subprocess.check_output(["bash", "-c", script], cwd=tmp_path, text=True).split("\0")
    assert words == ["-i", str(path), str(path.with_suffix(".wav")), ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"shopping list", "is not audio"),
        (b"RIFF" + bytes(100), "is not audio"),
        (wav(np.zeros((0, 1))), "no samples"),
        (wav(np.zeros((9, 100))), "100 channels"),
    ],
    ids=range(6),
)
def test_what_is_not_audio_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(EdgeclError, match=message) as caught:
        read_mono(tmp_path / "a.wav")
    assert "a.wav" in str(caught.value)


def test_a_damaged_flac_is_not_passed_off_as_shorter(tmp_path):
    path = tmp_path / "a.flac"
    soundfile.write(path, chord(24_000, 4), 24_000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(EdgeclError, match="cut short") as caught:
        read_mono(path)
    assert shlex.split(str(caught.value).splitlines()[-1])[:3] == ["ffmpeg", "-i", str(path)]


def test_joined_mp3s_are_not_passed_off_as_the_first_alone(tmp_path):
    path = tmp_path / "a.mp3"
    soundfile.write(path, chord(24_000, 3), 24_000)
    path.write_bytes(path.read_bytes() * 3)
    with pytest.raises(EdgeclError, match="after 3 s, goes on past"):
        read_mono(path)


def test_nan_never_gets_through(tmp_path):
    samples = chord(24_000, 4)
    samples[-5] = np.nan
    soundfile.write(tmp_path / "a.wav", samples, 24_000, subtype="FLOAT")
    with pytest.raises(EdgeclError, match="after 3 s, holds samples that are NaN"):
        read_mono(tmp_path / "a.wav")


def test_a_long_file_streams_in_little_memory(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.ones((8_000 * 600, 1), np.int16), 8_000)
    tracemalloc.start()
    samples = sum(len(block) for block in mono_blocks(tmp_path / "a.wav"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (samples, peak < 3e6) == (24_000 * 600, True)


def test_portaudio_is_never_loaded_into_the_main_process():
    code = "import sys, edgecl.audio.sources; sys.exit('sounddevice' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
